"""What can be measured at a block of points, one row of W for each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sgdlab.arrays import Floats, blocks
from sgdlab.problems import needs
from sgdlab.problems.optimum import EPS
from sgdlab.problems.problem import Problem
from sgdlab.schema.kinds import Choice


@dataclass(frozen=True)
class Metric:
    label: str
    at: Callable[[Problem, Floats], Floats]
    #: Below this it is rounding error. Values are raised to it, so that a logarithmic axis has no holes.
    floor: Callable[[Problem], float] = lambda _: 0.0
    needs: tuple[needs.Need, ...] = ()


def measure(problem: Problem, name: str, W: Floats) -> Floats:
    metric = METRICS[Choice(None, "", "", options=METRICS).check("metric", name)]
    needs.require(problem, metric.label, metric.needs)
    return np.maximum(metric.at(problem, W), metric.floor(problem))


def floor(problem: Problem, name: str) -> float:
    return METRICS[name].floor(problem)


def _relative_distance(W: Floats, target: Floats | None) -> Floats:
    assert target is not None
    return np.linalg.norm(W - target, axis=1) / (np.linalg.norm(target) or 1.0)


def _gradient_floor(problem: Problem) -> float:
    return EPS / 64 * float(np.sqrt(np.mean(problem.y**2 * problem.data.squared_norms)) or 1.0)


def _accuracy(problem: Problem, W: Floats) -> Floats:
    """A score of exactly 0 counts as half right, so w = 0 scores one half."""
    _, X, y, _ = problem.holdout
    right = sum(np.sign(W @ X[rows].T) @ y[rows] for rows in blocks(len(y), 2**18 // len(W)))
    return 0.5 + 0.5 * np.asarray(right) / len(y)


def _rmse(problem: Problem, W: Floats) -> Floats:
    _, X, y, _ = problem.holdout
    squares = sum(((W @ X[rows].T - y[rows]) ** 2).sum(axis=1) for rows in blocks(len(y), 2**16 // len(W)))
    return np.sqrt(np.asarray(squares) / len(y))


METRICS = {
    "gap": Metric("Objective gap f(w) − f*", Problem.gaps, lambda problem: problem.gap_floor),
    "distance": Metric(
        "Distance to the minimiser", lambda problem, W: _relative_distance(W, problem.w_star), lambda _: EPS
    ),
    "squared_distance": Metric(
        "Squared distance ‖w − w*‖²",
        lambda problem, W: ((W - problem.w_star) ** 2).sum(axis=1),
        lambda problem: EPS**2 * (float(problem.w_star @ problem.w_star) or 1.0),
    ),
    "gradient_norm": Metric("Gradient norm ‖∇f(w)‖", Problem.stationarity, _gradient_floor),
    "objective": Metric("Objective f(w)", lambda problem, W: problem.objective.values(W)),
    "true_distance": Metric(
        "Distance to the true weights",
        lambda problem, W: _relative_distance(W, problem.data.w_true),
        lambda _: EPS,
        (needs.true_weights,),
    ),
    "holdout_loss": Metric("Held-out loss", lambda problem, W: problem.holdout.values(W), needs=(needs.held_out_rows,)),
    "holdout_accuracy": Metric("Held-out accuracy", _accuracy, needs=(needs.classes, needs.held_out_rows)),
    "holdout_rmse": Metric("Held-out RMSE", _rmse, needs=(needs.numbers, needs.held_out_rows)),
}
