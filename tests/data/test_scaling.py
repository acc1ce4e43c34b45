"""What standardising and the intercept do to the columns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import sgdlab

RNG = np.random.default_rng(0)
ROWS = np.arange(200)
FRAME = pd.DataFrame(
    {
        "height": RNG.normal(175, 10, 200),
        "rare": 1.0 * (ROWS == 7),
        "mostly 0": np.where(ROWS < 6, ROWS * 50.0, 0),
        "y": RNG.normal(75, 8, 200),
    }
)
X = FRAME.to_numpy()[:, :3]


def test_indicators_and_nearly_constant_columns_are_not_inflated():
    data = sgdlab.load(FRAME, "ridge")
    np.testing.assert_allclose(data.X, (X - X.mean(axis=0)) / [X[:, 0].std(), 1, 250], atol=1e-12)
    assert "'rare', 'mostly 0'" in " ".join(data.report)


def test_asking_to_standardise_scales_every_column():
    data = sgdlab.load(FRAME, "ridge", standardize=True)
    np.testing.assert_allclose(data.X, StandardScaler().fit_transform(X), atol=1e-12)


def test_libsvm_values_are_used_as_given(tmp_path):
    dump_svmlight_file(X, ROWS % 2, path := str(tmp_path / "rows"), zero_based=False)
    np.testing.assert_allclose(sgdlab.load(path).X.toarray(), np.c_[X, np.ones(200)], rtol=1e-14)
    np.testing.assert_allclose(sgdlab.load(path, standardize=True).X[:, :3].std(axis=0), 1)


def test_a5a_keeps_its_smoothness(shared):
    assert sgdlab.Problem(sgdlab.load(shared("data/a5a")), "logistic", 0).L_max == pytest.approx(3.75)


def test_rarely_inked_pixels_do_not_set_the_step():
    default, every = (sgdlab.builtin("digits", **options).squared_norms for options in ({}, {"standardize": True}))
    assert default.max() / default.mean() < 5 < every.max() / every.mean()


@pytest.mark.parametrize("standardize", [None, True])
def test_rounding_noise_is_constant(standardize):
    shares = RNG.dirichlet([1, 1, 1], 200).sum(axis=1)
    assert np.ptp(shares) > 0
    data = sgdlab.load(FRAME.assign(rare=shares), "ridge", standardize=standardize)
    assert not data.X[:, 1].any()
    assert "so now 0: 'rare'" in " ".join(data.report)


@pytest.mark.parametrize("lam", [0, 0.07, 30])
def test_the_intercept_of_ridge_takes_no_penalty(lam):
    problem = sgdlab.Problem(sgdlab.load(FRAME, "ridge", standardize=False), "ridge", lam)
    np.testing.assert_allclose(problem.w_star, Ridge(alpha=200 * lam).fit(X, FRAME["y"]).coef_, rtol=1e-7)


def test_without_a_penalty_standardising_leaves_the_least_loss():
    raw, scaled = (sgdlab.Problem(sgdlab.builtin("diabetes", standardize=on), "ridge", 0) for on in (False, True))
    assert raw.f_star == pytest.approx(scaled.f_star) == pytest.approx(1429.85, abs=0.01)
