import decimal

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression, Ridge

from sgdlab import Dataset, InputError, Problem, simulate

rng = np.random.default_rng(0)
BASE = np.round(rng.standard_normal((30, 3)) * 64) / 64  # sums of these columns are exact
SCORES = BASE @ [1, -1, 0.5]
NOISY, SPLIT = np.sign(SCORES + 1.5 * rng.standard_normal(30)), np.where(SCORES > 0, 1.0, -1.0)
RARE = np.eye(30)[0]
HARD = {
    "scales 1 and 1e6": BASE * [1, 1e6, 1],
    "scales 1e-15 to 1e15": BASE * [1e-15, 1e15, 1],
    "all huge": BASE * 1e40,
    "a repeated column": BASE[:, [0, 1, 2, 0]],
    "a huge repeated column beside a tiny one": (BASE * [1e8, 1, 1e-8])[:, [0, 1, 2, 0]],
    "a sum of columns": np.c_[BASE, BASE[:, 0] + BASE[:, 1]],
    "nearly collinear": np.c_[BASE, BASE[:, 0] + 1e-7 * rng.standard_normal(30)],
    "a large offset": np.c_[BASE + 1e6, np.ones(30)],
    "one huge row": BASE * np.where(np.arange(30) == np.argmax(SCORES * NOISY), 1e8, 1)[:, None],
    "a column of zeros": np.c_[BASE, np.zeros(30)],
    "all zero": np.zeros((30, 2)),
}


def polished(problem):
    """Newton's method from w* in 150-digit arithmetic. A vanishing penalty picks the minimiser of least norm."""
    exact = np.vectorize(decimal.Decimal, otypes=[object])
    with decimal.localcontext(prec=150, Emax=10**15):
        X, y, w, lam = map(exact, (problem.X, problem.y, problem.w_star, (problem.lam or 1e-70) * problem.n))
        for _ in range(3):
            if problem.model == "ridge":
                slopes, curvatures = X @ w - y, 1
            else:
                wrong = 1 / (1 + np.exp(y * (X @ w)))
                slopes, curvatures = -y * wrong, wrong * (1 - wrong)
            system = np.c_[(X.T * curvatures) @ X + lam * exact(np.eye(len(w))), slopes @ X + lam * w]
            for j in range(len(w)):
                pivot = system[j] / system[j, j]
                system -= np.outer(system[:, j], pivot)
                system[j] = pivot
            w = w - system[:, -1]
    return w.astype(float)


def assert_exact(problem):
    w = polished(problem)
    assert_allclose(problem.w_star, w, rtol=1e-6, atol=1e-9 * np.abs(w).max())
    assert problem.f_star == pytest.approx(problem.value(w), rel=1e-8, abs=1e-14)


@pytest.mark.parametrize("lam", [0, 1e-30, 1e-12, 1e-3, 1e12])
@pytest.mark.parametrize("model", ["ridge", "logistic"])
@pytest.mark.parametrize("name", HARD)
def test_hard_columns(name, model, lam):
    assert_exact(Problem(Dataset(HARD[name], NOISY), model, lam))


@pytest.mark.parametrize("lam", [1e-12, 1e-3])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        (BASE, SPLIT),
        (BASE * 1e6, SPLIT),
        (np.c_[BASE, RARE], NOISY),
        (BASE.T, [1, -1, 1]),
        (BASE.T * np.logspace(-6, 6, 30), [1, -1, 1]),
        (BASE.T[[0, 0, 0, 1, 1], :8], [1, -1, 1, -1, -1]),
    ],
    ids=["separable", "separable and huge", "one row separable", "wide", "wide and uneven", "wide with repeats"],
)
def test_separable_data_need_a_penalty(X, y, lam):
    assert_exact(Problem(Dataset(X, y), lam=lam))
    with pytest.raises(InputError, match=r"separable.*no minimiser"):
        _ = Problem(Dataset(X, y), lam=0).w_star


@pytest.mark.parametrize("decades", [4, 9, 15])
@pytest.mark.parametrize("model", ["ridge", "logistic"])
def test_units_do_not_change_an_unpenalised_fit(model, decades):
    data, units = (
        simulate(model, d=60, noise=3),
        np.random.default_rng(0).permutation(np.logspace(-1, 1, 60)) ** decades,
    )
    even, uneven = (Problem(Dataset(X, data.y), model, 0) for X in (data.X, data.X * units))
    assert_allclose(uneven.w_star * units, even.w_star, atol=1e-10)
    assert_allclose(uneven.gaps(np.zeros((1, 60))), even.gaps(np.zeros((1, 60))), rtol=1e-9)


def test_separability_agrees_with_linear_programming():
    verdicts = set()
    for seed in range(150):
        rng = np.random.default_rng(seed)
        X, y = rng.integers(-2, 3, (8, 3)), np.r_[1, -1, rng.choice([-1, 1], 6)]
        margins = y[:, None] * X
        separable = linprog(-margins.sum(axis=0), A_ub=-margins, b_ub=np.zeros(8), bounds=(-1, 1)).fun < -1e-9
        verdicts.add(separable)
        problem = Problem(Dataset(X, y), lam=0)
        if separable:
            with pytest.raises(InputError, match="separable"):
                _ = problem.w_star
        else:
            assert problem.certificate < 1e-14
    assert verdicts == {True, False}


@pytest.mark.parametrize(("n", "d"), [(4, 12), (1, 1), (1, 5), (9000, 7)])
def test_unpenalised_ridge_has_the_least_norm(n, d):
    data = simulate("ridge", n, d)
    problem = Problem(Dataset(np.c_[data.X, data.X[:, 0]], data.y), "ridge", 0)
    assert (problem.mu, problem.t_star) == (0, np.inf)
    assert_allclose(problem.w_star, np.linalg.pinv(problem.X, rtol=1e-10) @ data.y, atol=1e-12)


@pytest.mark.parametrize(("n", "d"), [(300, 10), (300, 120), (40, 150)])
@pytest.mark.parametrize("model", ["ridge", "logistic"])
def test_equals_scikit_learn(model, n, d):
    problem = Problem(simulate(model, n, d))
    if model == "ridge":
        theirs = Ridge(n * problem.lam, fit_intercept=False)
    else:
        theirs = LogisticRegression(alpha=n * problem.lam, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    assert_allclose(problem.w_star, theirs.fit(problem.X, problem.y).coef_.ravel(), atol=1e-9)
