import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import toeplitz

from sgdlab import simulate


@pytest.mark.parametrize("corr", [0, 0.7, 0.99])
def test_rows_have_the_stated_covariance(corr):
    X = simulate(n=40_000, d=20, corr=corr).X
    assert_allclose(X.T @ X / len(X), toeplitz(corr ** np.arange(20)), atol=0.03)
    assert_allclose(X[1:].T @ X[:-1] / len(X), 0, atol=0.03)


@pytest.mark.parametrize(("spectrum", "power"), [("1/k", 1), ("1/k^2", 2)])
def test_spectra(spectrum, power):
    X = simulate(n=40_000, d=6, spectrum=spectrum).X
    assert_allclose(np.linalg.eigvalsh(X.T @ X / len(X))[::-1], 1 / np.arange(1, 7) ** power, rtol=0.03)


def test_targets_are_true_scores_plus_independent_noise():
    data = simulate("ridge", n=40_000, d=4, noise=2)
    assert_allclose(data.w_true, [1, -np.exp(-0.1), np.exp(-0.2), -np.exp(-0.3)])
    noise = data.y - data.X @ data.w_true
    assert noise.std() == pytest.approx(2, rel=0.02)
    assert_allclose(noise @ data.X / data.n, 0, atol=0.04)
    assert_array_equal(simulate("logistic", n=40_000, d=4, noise=2).y, np.sign(data.y))


def test_one_control_never_reshuffles_another():
    data = simulate("ridge", n=50, d=20)
    assert_array_equal(simulate("logistic", n=50, d=20, noise=3).X, data.X)
    assert_array_equal(simulate("ridge", n=80, d=33).X[:50, :20], data.X)
    assert_array_equal(simulate("ridge", n=80, d=20).holdout.y, data.holdout.y)
    other = simulate("ridge", n=50, d=20, corr=0.2)
    assert_allclose(other.y - other.X @ other.w_true, data.y - data.X @ data.w_true, atol=1e-12)


def test_seeds_and_held_out_rows_are_independent():
    first, second = (simulate(d=1, seed=seed) for seed in (0, 1))
    columns = [data.X[:, 0] for data in (first, first.holdout, second, second.holdout)]
    assert_allclose(np.corrcoef(columns), np.eye(4), atol=0.12)


def test_sparse_true_weights():
    data, full = simulate("ridge", d=20, support=4, noise=0), simulate("ridge", d=20)
    assert np.flatnonzero(data.w_true).tolist() == [0, 5, 10, 15]
    assert_allclose(data.y, full.X[:, ::5] @ full.w_true[:4])
    assert_array_equal(simulate("ridge", d=20, support=50).y, full.y)
