import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from sgdlab import Dataset, InputError, Method, Problem, builtin, solve, theory
from sgdlab.data.builtin import CREDITS

rng = np.random.default_rng(0)
X = rng.standard_normal((150, 3))  # more rows than the compiled pass takes at once
TARGETS = {"cross-entropy": rng.integers(3, size=150), "auto": 5 + 3 * rng.standard_normal(150)}
TARGETS["squared"] = TARGETS["cross-entropy"]


def naive_value(w, hidden, activation, loss):
    y, units, rest = TARGETS[loss], X, w
    for place, width in enumerate([*hidden, 1 if loss == "auto" else 3]):
        matrix, biases, rest = np.split(rest, np.cumsum([width * units.shape[1], width]))
        units = units @ matrix.reshape(width, -1).T + biases
        if place < len(hidden):
            units = np.tanh(units) if activation == "tanh" else np.maximum(units, 0)
    if loss == "cross-entropy":
        losses = special.logsumexp(units, axis=1) - units[np.arange(150), y]
    else:
        wanted = np.eye(3)[y] if loss == "squared" else ((y - y.mean()) / y.std())[:, None]
        losses = ((units - wanted) ** 2).sum(axis=1) / 2
    return losses.mean() + 0.01 * w @ w / 2


def differences(function, w):
    return np.array([function(w + move) - function(w - move) for move in 1e-6 * np.eye(len(w))]) / 2e-6


@pytest.mark.parametrize("loss", TARGETS)
def test_value_gradient_hessian_and_sharpness_equal_finite_differences(loss):
    data = Dataset(X, TARGETS[loss], labelled=loss != "auto")
    for hidden, activation in itertools.product([(), (4,), (4, 2, 3)], ["tanh", "relu"]):
        problem = Problem(data, "network", 0.01, hidden=hidden, activation=activation, loss=loss)
        w, v = problem.start(seed=1), problem.start(seed=2)

        def value(w, shape=(hidden, activation, loss)):
            return naive_value(w, *shape)

        assert problem.value(w) == pytest.approx(value(w), rel=1e-12)
        assert_allclose(problem.gradient(w), differences(value, w), atol=1e-8)
        hessian = differences(problem.gradient, w)
        assert_allclose(problem.hessian_product(w, v), hessian @ v, atol=1e-7)
        assert problem.sharpness(w[None])[0] == pytest.approx(np.linalg.eigvalsh(hessian)[-1], rel=2e-3)


def test_starting_weights_have_variance_one_over_fan_in():
    problem = Problem(Dataset(X, TARGETS["auto"]), "network", hidden=(300, 300))
    for matrix, _ in problem.objective.layers(problem.start()):
        assert matrix.var() * matrix.shape[1] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("name", CREDITS)
def test_the_default_step_learns_on_every_built_in_set(name):
    loss = solve(Problem(builtin(name, model="network")), points=10).training_loss
    assert loss[-1] < 0.9 * loss[0]


def test_all_that_needs_convexity_says_so():
    problem = Problem(Dataset(X, TARGETS["auto"]), "network")
    run = solve(problem, epochs=1, points=2)
    for ask in (
        lambda: problem.f_star, lambda: problem.L, lambda: problem.t_star, lambda: run.gap,
        lambda: theory.bounds(problem, Method()), lambda: solve(problem, Method("saga")),
    ):  # fmt: skip
        with pytest.raises(InputError, match="needs a convex problem"):
            ask()
