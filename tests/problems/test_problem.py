import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sgdlab import Dataset, InputError, Method, Problem, simulate, solve
from sgdlab.problems.objective import Objective

MODELS = ("ridge", "logistic")
X = np.random.default_rng(0).standard_normal((30, 3))
SIGNS = np.where(np.arange(30) % 3, 1.0, -1.0)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(MODELS), st.sampled_from([20, 65, 2300]), st.integers(1, 30), st.sampled_from([None, 1e-4, 3]))
def test_values_and_constants_match_their_definitions(model, n, d, lam):
    problem = Problem(simulate(model, n, d, seed=d), lam=lam)
    X, y, lam = problem.X, problem.y, lam or n**-0.5
    curvature, rows, W = 1 if model == "ridge" else 0.25, np.arange(n), np.random.default_rng(d).normal(size=(70, d))

    def values(w):
        return ((X @ w - y) ** 2 / 2 if model == "ridge" else np.logaddexp(0, -y * (X @ w))) + lam / 2 * w @ w

    def gradients(w):
        return (X @ w - y if model == "ridge" else -y / (1 + np.exp(y * (X @ w))))[:, None] * X + lam * w

    assert_allclose(problem.row_value(W[0], rows), values(W[0]))
    assert_allclose(problem.row_gradient(W[0], 3), gradients(W[0])[3])
    assert_allclose(problem.value(W[0]), values(W[0]).mean())
    assert_allclose(problem.objective.gradients(W), [gradients(w).mean(axis=0) for w in W], atol=1e-12)
    assert_allclose(problem.gaps(W), [values(w).mean() - values(problem.w_star).mean() for w in W], atol=1e-13)
    change = (problem.gradient(W[0] + 1e-6 * W[1]) - problem.gradient(W[0] - 1e-6 * W[1])) / 2e-6
    assert_allclose(problem.hessian(W[0]) @ W[1], change, atol=1e-6)

    mu = lam + (np.linalg.eigvalsh(X.T @ X / n)[0] if model == "ridge" else 0)
    L, L_max = curvature * np.linalg.norm(X, 2) ** 2 / n + lam, curvature * (X**2).sum(axis=1).max() + lam
    sigma2 = (gradients(problem.w_star) ** 2).sum(axis=1).mean()
    assert_allclose([problem.L, problem.L_max, problem.mu, problem.sigma2], [L, L_max, mu, sigma2], rtol=1e-6)
    assert problem.t_star == 4 * math.ceil(L_max / mu)
    assert problem.certificate < 1e-13
    assert problem.check_gradient() < 1e-8


@pytest.mark.parametrize("model", MODELS)
def test_the_gradient_check_notices_a_wrong_gradient(model, monkeypatch):
    right = Objective.gradient_at
    monkeypatch.setattr(Objective, "gradient_at", lambda self, w: 1.001 * right(self, w))
    assert Problem(simulate(model, 30, 3)).check_gradient() == pytest.approx(1e-3, rel=0.01)


def test_extreme_scores():
    problem = Problem(Dataset([[1], [-1]], [1, -1]), lam=0)
    assert (problem.value([-1000]), problem.gradient([-1000])[0]) == (1000, -1)
    assert (problem.value([1000]), problem.gradient([1000])[0]) == pytest.approx((0, 0), abs=1e-300)
    assert solve(problem, Method(step=1), epochs=0.5, w0=[-1000]).w[0] == -999
    scores = np.r_[-np.logspace(-12, 6, 500), 0, np.linspace(0, 50, 500), 1e6]
    assert_allclose(problem.objective.values(scores[:, None]), np.logaddexp(0, -scores), rtol=1e-14, atol=1e-15)


@pytest.mark.parametrize("labels", [(0, 1), (1, 2), ("no", "yes"), (False, True), (-7.5, -2)])
def test_the_larger_label_is_positive(labels):
    for signs in (SIGNS, -SIGNS):
        assert_array_equal(Problem(Dataset(X, np.where(signs > 0, labels[1], labels[0]))).y, signs)


def test_held_out_rows_of_one_class_keep_their_label():
    data = Dataset(X, SIGNS + 1, holdout=Dataset(X[:2], [0, 0]))
    assert Problem(data).holdout.y.tolist() == [-1, -1]


def spoilt(array, place, value):
    array = array.copy()
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("X", "y", "words"),
    [
        (X, np.ones(30), "has 1: 1"),
        (X, np.arange(30) % 3, "has 3: 0, 1, 2"),
        (spoilt(X, (4, 2), np.nan), SIGNS, "X holds nan at row 4, column 2"),
        (spoilt(X, (7, 0), -np.inf), SIGNS, "X holds -inf at row 7, column 0"),
        (spoilt(X, (7, 1), 1e200), SIGNS, "at row 7, column 1"),
        (X, spoilt(SIGNS, 5, np.nan), "y holds nan at row 5"),
        (X, spoilt(SIGNS, 6, np.inf), "y holds inf at row 6"),
        (X[:0], SIGNS[:0], "at least one row"),
        (X, SIGNS[:29], r"30 rows but y has shape \(29,\)"),
    ],
)
def test_bad_data_are_refused_with_the_place(X, y, words):
    with pytest.raises(InputError, match=words):
        Problem(Dataset(X, y))


@pytest.mark.parametrize("model", MODELS)
def test_rare_and_constant_columns(model):
    data = simulate(model, d=3)
    rare = spoilt(np.zeros(1000), 0, math.sqrt(1000))  # as large as standardising makes it
    problem = Problem(Dataset(np.c_[data.X, rare, np.ones(1000), np.zeros(1000)], data.y), model)
    assert problem.L_max > 20 * Problem(data).L_max
    assert problem.certificate < 1e-13
    assert np.isfinite(solve(problem).gap).all()


@pytest.mark.parametrize("model", MODELS)
def test_a_problem_survives_pickling(model):
    problem = Problem(simulate(model, 30, 3))
    fresh = pickle.dumps(problem)
    f_star = problem.f_star
    for copy in map(pickle.loads, (fresh, pickle.dumps(problem))):
        assert (copy.model, copy.lam, copy.f_star) == (model, problem.lam, f_star)


@pytest.mark.parametrize("model", ["logistic", "network"])
@pytest.mark.parametrize("shape", [(5, 1), (5, 6), (3,)])
def test_rows_to_predict_need_the_problem_s_features(model, shape):
    problem = Problem(Dataset(X, SIGNS), model)
    with pytest.raises(InputError, match="the 3 features"):
        problem.predict(np.ones(problem.size), np.ones(shape))


def test_rows_to_predict_may_be_lists():
    assert Problem(Dataset(X, SIGNS)).predict([1, 0, 0], [[2, 0, 0], [-2, 0, 0]]).tolist() == [1, 0]
