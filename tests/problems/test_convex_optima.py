"""The reference optimum of every convex model, penalty and constraint, against other solvers and known answers."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special
from scipy.sparse import csr_array
from sklearn.datasets import load_digits, load_svmlight_file
from sklearn.linear_model import ElasticNet
from sklearn.svm import LinearSVC

from sgdlab import Dataset, InputError, Method, Problem, simulate, solve
from sgdlab.problems.constraints import L2Ball
from sgdlab.problems.metrics import measure

#: Each loss as a plain function of the scores, a row for each row of the data.
LOSSES = {
    "ridge": lambda z, y: (z[:, 0] - y) ** 2 / 2,
    "huber": lambda z, y: special.huber(1.0, z[:, 0] - y),
    "logistic": lambda z, y: np.logaddexp(0, -(2 * y - 1) * z[:, 0]),
    "softmax": lambda z, y: special.logsumexp(z, axis=1) - z[np.arange(len(y)), y],
}


def public(shared, name):
    if name == "digits":
        X, y = load_digits(return_X_y=True)
        return Dataset(X / 16, y)
    if name == "heart_scale":
        return Dataset(*load_svmlight_file(shared(f"data/{name}")))
    table = np.loadtxt(shared(f"data/{name}"), delimiter=",")
    table -= table.mean(axis=0)
    return Dataset(table[:, :-1] / table[:, :-1].std(axis=0), table[:, -1])


@pytest.mark.parametrize(
    ("name", "model", "settings", "least", "nonzeros"),
    [
        ("concrete.csv", "ridge", {"lam": 0, "l1": 1}, 83.5095846336, 6),
        ("concrete.csv", "ridge", {"lam": 0.1, "l1": 1}, 88.6747799845, 7),
        ("concrete.csv", "ridge", {"lam": 0, "constraint": "l1-ball", "radius": 23.25339566663}, 60.2561889670, 6),
        ("concrete.csv", "ridge", {"lam": 0, "constraint": "nonnegative"}, 54.3295585884, 7),
        ("concrete.csv", "huber", {"lam": 0.01}, 8.7277085610, 8),
        ("heart_scale", "hinge", {"lam": 0.01}, 0.3657335767, 13),
        ("heart_scale", "logistic", {"lam": 0, "l1": 0.02}, 0.4629125304, 9),
        ("digits", "softmax", {"lam": 0.01}, 0.7414620874, None),
    ],
)
def test_known_answers(shared, name, model, settings, least, nonzeros):
    problem = Problem(public(shared, name), model, **settings)
    assert problem.f_star == pytest.approx(least, abs=1e-10)
    assert nonzeros in (None, np.count_nonzero(problem.w_star))
    assert problem.gap_bound < 1e-12


def random_data(model, intercept=False, sparse=False):
    rng = np.random.default_rng(3)
    X = rng.standard_normal((40, 4)) * (rng.random((40, 4)) < 0.7)
    X[:, -1] = 1 if intercept else X[:, -1]
    scores = X @ [2, -1, 0, 1] + rng.standard_normal(40)
    y = {"softmax": np.digitize(scores, [0, 1.5]), "ridge": scores, "huber": scores}.get(model, 1 * (scores > 0))
    return Dataset(csr_array(X) if sparse else X, y, intercept=intercept), X, y


def by_slsqp(model, X, y, size, covered, lam, l1, constraint, radius):
    """With w = p − q and p, q ≥ 0, the L1 norm is linear."""

    def objective(u):
        w = u[:size] - u[size:]
        return LOSSES[model](X @ w.reshape(-1, X.shape[1]).T, y).mean() + lam * w @ w / 2 + l1 * u @ np.tile(covered, 2)

    def slack(u):
        w = (u[:size] - u[size:])[covered]
        return {
            "none": np.ones(1), "nonnegative": w, "box": np.append(radius - w, radius + w),
            "l2-ball": radius**2 - w @ w, "l1-ball": radius - u @ np.tile(covered, 2),
        }[constraint]  # fmt: skip

    return optimize.minimize(
        objective, np.zeros(2 * size), method="SLSQP", bounds=[(0, None)] * 2 * size,
        constraints={"type": "ineq", "fun": slack}, options={"ftol": 1e-13, "maxiter": 1000},
    ).fun  # fmt: skip


@pytest.mark.parametrize("constraint", ["none", "nonnegative", "box", "l2-ball", "l1-ball"])
@pytest.mark.parametrize("model", LOSSES)
def test_the_optimum_equals_scipys_and_its_certificate_is_true(model, constraint):
    radius = {} if constraint in ("none", "nonnegative") else {"radius": 0.7}
    for (lam, l1), intercept in itertools.product(((0.05, 0), (0, 0.03), (0.05, 0.03)), (False, True)):
        data, X, y = random_data(model, intercept, sparse=bool(lam and l1))
        problem = Problem(data, model, lam, l1=l1, constraint=constraint, **radius)
        theirs = by_slsqp(model, X, y, problem.size, problem.constrained, lam, l1, constraint, 0.7)
        assert problem.f_star == pytest.approx(theirs, abs=2e-8)
        assert max(problem.certificate, problem.gap_bound) < 1e-10
        W = problem.prox(problem.w_star + np.random.default_rng(0).standard_normal((5, problem.size)) / 3, 0)
        assert (measure(problem, "duality_gap", W) >= problem.values(W) - theirs - 2e-8).all()


@pytest.mark.parametrize(("n", "d"), [(200, 30), (30, 200), (60, 900)])
def test_the_elastic_net_equals_scikit_learns(n, d):
    data = simulate("ridge", n, d)
    for lam, l1 in ((0, 0.05), (0.1, 0.02)):
        problem = Problem(data, lam=lam, l1=l1)
        fit = ElasticNet(alpha=lam + l1, l1_ratio=l1 / (lam + l1), fit_intercept=False, tol=1e-13, max_iter=10**6)
        assert_allclose(problem.w_star, fit.fit(data.X, data.y).coef_, atol=1e-8)
        assert np.array_equal(problem.w_star != 0, fit.coef_ != 0)


def test_the_hinge_optimum_equals_liblinears_and_a_linear_programmes():
    data, X, y = random_data("hinge")
    problem = Problem(data, "hinge", 0.05)
    theirs = LinearSVC(C=1 / (0.05 * 40), loss="hinge", fit_intercept=False, tol=1e-12, max_iter=10**6).fit(X, y)
    assert_allclose(problem.w_star, theirs.coef_[0], atol=1e-7)
    margins = (2 * y - 1)[:, None] * X
    programme = optimize.linprog([0.03] * 8 + [1 / 40] * 40, np.hstack([-margins, margins, -np.eye(40)]), -np.ones(40))
    lasso = Problem(data, "hinge", 0, l1=0.03)
    assert lasso.f_star == pytest.approx(programme.fun, abs=1e-10)
    assert max(problem.gap_bound, lasso.gap_bound) < 1e-10


def test_the_hinge_optimum_in_an_l1_ball_where_the_penalised_minimiser_jumps():
    """Two rows ask for a weight of 1, and one for less: at some penalty every weight from 0 to 1 is a minimiser."""
    data = Dataset([[1.0], [-1.0], [0.5]], [1, -1, -1])
    problem = Problem(data, "hinge", 0, constraint="l1-ball", radius=0.4)
    assert problem.w_star == pytest.approx([0.4]) and problem.f_star == pytest.approx((0.6 + 0.6 + 1.2) / 3)
    assert problem.gap_bound < 1e-10


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("model", LOSSES)
def test_every_weight_is_zero_from_the_largest_useful_penalty_on(model, intercept):
    data = random_data(model, intercept)[0]
    largest = Problem(data, model).l1_max
    below, above = (Problem(data, model, l1=share * largest) for share in (0.99, 1.001))
    assert below.w_star[below.constrained].any()
    assert not above.w_star[above.constrained].any()


def test_huber_has_only_the_penaltys_strong_convexity():
    data = random_data("huber")[0]
    assert Problem(data, "huber", 0.01).mu == 0.01 < Problem(data, "ridge", 0.01).mu


@pytest.mark.parametrize("name", ["L", "L_max", "t_star", "sigma2"])
def test_a_constant_that_does_not_exist_is_refused(name):
    with pytest.raises(InputError, match="kink"):
        getattr(Problem(random_data("hinge")[0], "hinge"), name)


def test_sdcas_duality_gap_lies_above_its_gap_and_closes():
    run = solve(Problem(random_data("hinge")[0], "hinge", 0.05), Method("sdca"), epochs=300)
    assert (run.duality_gap >= run.gap - 1e-14).all()
    assert run.duality_gap[-1] < 1e-9 < run.duality_gap[1]


def test_the_proximal_metrics_follow_their_formulas():
    data, X, y = random_data("ridge")
    problem, w = Problem(data, "ridge", 0, l1=0.3), np.array([0.5, 0, -2, 0])
    a = X @ w - y
    v = X.T @ a / 40
    moved = w - v / problem.L
    stationarity = problem.L * np.linalg.norm(w - np.sign(moved) * np.maximum(np.abs(moved) - 0.3 / problem.L, 0))
    scaled = a * min(1, 0.3 / np.abs(v).max())
    duality_gap = np.mean(a**2) / 2 + 0.3 * np.abs(w).sum() + np.mean(scaled**2 / 2 + scaled * y)
    for name, value in {"stationarity": stationarity, "duality_gap": duality_gap, "nonzeros": 2}.items():
        assert measure(problem, name, w[None])[0] == pytest.approx(value, rel=1e-12)


def test_a_set_that_only_projects_gets_its_own_optimum(monkeypatch):
    data = random_data("logistic")[0]
    expected = Problem(data, constraint="l2-ball", radius=0.3).w_star
    monkeypatch.setattr(L2Ball, "norm", None)
    assert_allclose(Problem(data, constraint="l2-ball", radius=0.3).w_star, expected, atol=1e-10)
