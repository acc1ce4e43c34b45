"""What can be measured at a block of points, one row of W for each. Named as in `settings.run.METRICS`."""

import numpy as np

from sgdlab.arrays import Floats, blocks
from sgdlab.errors import InputError
from sgdlab.problems.objective import Objective
from sgdlab.problems.optimum import EPS
from sgdlab.problems.problem import Problem
from sgdlab.settings import ViewSettings


def measure(problem: Problem, metric: str, W: Floats) -> Floats:
    ViewSettings.declared()["left"].check("metric", metric)
    return np.maximum(globals()[metric](problem, W), floor(problem, metric))


def floor(problem: Problem, metric: str) -> float:
    """Below this a metric is rounding error. Values are raised to it, so that a logarithmic axis has no holes."""
    if metric == "gap":
        return problem.gap_floor
    if metric == "squared_distance":
        return EPS**2 * (float(problem.w_star @ problem.w_star) or 1.0)
    if metric == "gradient_norm":
        return EPS / 64 * float(np.sqrt(np.mean(problem.y**2 * problem.data.squared_norms)) or 1.0)
    return EPS if metric in ("distance", "true_distance") else 0.0


def gap(problem: Problem, W: Floats) -> Floats:
    return problem.gaps(W)


def objective(problem: Problem, W: Floats) -> Floats:
    return problem.objective.values(W)


def distance(problem: Problem, W: Floats) -> Floats:
    return _relative_distance(W, problem.w_star)


def squared_distance(problem: Problem, W: Floats) -> Floats:
    return ((W - problem.w_star) ** 2).sum(axis=1)


def true_distance(problem: Problem, W: Floats) -> Floats:
    if problem.data.w_true is None:
        raise InputError("Only simulated data have true weights: choose another metric, such as the held-out loss.")
    return _relative_distance(W, problem.data.w_true)


def gradient_norm(problem: Problem, W: Floats) -> Floats:
    return np.hypot.reduce(problem.objective.gradients(W), axis=1)


def holdout_loss(problem: Problem, W: Floats) -> Floats:
    return _holdout(problem).values(W)


def holdout_accuracy(problem: Problem, W: Floats) -> Floats:
    """A score of exactly 0 counts as half right, so w = 0 scores one half."""
    if problem.model != "logistic":
        raise InputError("Accuracy needs classes: for ridge, choose the held-out RMSE.")
    _, X, y, _ = _holdout(problem)
    right = sum(np.sign(W @ X[rows].T) @ y[rows] for rows in blocks(len(y), 2**18 // len(W)))
    return 0.5 + 0.5 * np.asarray(right) / len(y)


def holdout_rmse(problem: Problem, W: Floats) -> Floats:
    if problem.model != "ridge":
        raise InputError("RMSE needs a numeric target: for logistic regression, choose the held-out accuracy.")
    return np.sqrt(2 * holdout_loss(problem, W))


def _holdout(problem: Problem) -> Objective:
    if problem.holdout is None:
        raise InputError("No rows are held out: set a held-out share (holdout) above 0.")
    return problem.holdout


def _relative_distance(W: Floats, target: Floats) -> Floats:
    return np.linalg.norm(W - target, axis=1) / (np.linalg.norm(target) or 1.0)
