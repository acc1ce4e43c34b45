"""What can be measured at a block of points, one row of W for each."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from sgdlab.arrays import EPS, Floats, blocks
from sgdlab.problems import needs
from sgdlab.problems.duality import dual_value
from sgdlab.problems.objective import Objective
from sgdlab.problems.problem import Problem
from sgdlab.schema.kinds import one_of


@dataclass(frozen=True)
class Metric:
    label: str
    at: Callable[[Problem, Floats], Floats]
    #: Below this it is rounding error. Values are raised to it, so that a logarithmic axis has no holes.
    floor: Callable[[Problem], float] = lambda _: 0.0
    needs: tuple[needs.Need, ...] = ()
    passes: float = 1  # over the rows, for each point
    log: bool = True  # whether it falls towards 0, and so is drawn on a logarithmic axis


def measure(problem: Problem, name: str, W: Floats) -> Floats:
    metric = METRICS[one_of("metric", name, METRICS)]
    needs.require(problem, metric.label, metric.needs)
    return np.maximum(metric.at(problem, W), metric.floor(problem))


def floor(problem: Problem, name: str) -> float:
    return METRICS[name].floor(problem)


def _relative_distance(W: Floats, target: Floats | None) -> Floats:
    assert target is not None
    return np.linalg.norm(W - target.ravel(), axis=1) / (np.linalg.norm(target) or 1.0)


def _gradient_floor(problem: Problem) -> float:
    slopes = 1.0 if problem.classifies else problem.y
    return EPS / 64 * float(np.sqrt(np.mean(slopes**2 * problem.data.squared_norms)) or 1.0)


def _scores(rows: Objective, W: Floats) -> Iterator[Floats]:
    """For a few points at a time: an array by point, score and row."""
    shape = rows.loss.width(), len(rows.y)
    for points in blocks(len(W), 2**18 // math.prod(shape)):
        yield rows.scores(W[points]).reshape(-1, *shape)


def _accuracy(rows: Objective, W: Floats) -> Floats:
    """A tie counts as a fair guess, so w = 0 scores one half with two classes."""

    def right(Z: Floats) -> Floats:
        if Z.shape[1] == 1:
            return 0.5 + 0.5 * np.sign(Z[:, 0]) * rows.y
        tops = Z.max(axis=1, keepdims=True) == Z
        return tops[:, rows.y.astype(int), np.arange(len(rows.y))] / np.maximum(tops.sum(axis=1), 1)

    return np.concatenate([right(Z).mean(axis=1) for Z in _scores(rows, W)])


def _rmse(problem: Problem, W: Floats) -> Floats:
    rows, decode = problem.holdout, problem.parts.decode
    return np.sqrt(np.concatenate([((decode(Z[:, 0]) - decode(rows.y)) ** 2).mean(axis=1) for Z in _scores(rows, W)]))


def _duality_gaps(problem: Problem, W: Floats) -> Floats:
    """Each point's own slopes give its lower bound."""
    f = problem.objective
    return problem.values(W) - [dual_value(f, problem.penalty, f.slopes(W[point])) for point in blocks(len(W), 1)]


METRICS: dict[str, Metric] = {
    "gap": Metric("Objective gap f(w) − f*", Problem.gaps, lambda problem: problem.gap_floor, (needs.convex,)),
    "distance": Metric(
        "Distance to the minimiser",
        lambda problem, W: _relative_distance(W, problem.w_star),
        lambda _: EPS,
        (needs.convex,),
        passes=0,
    ),
    "squared_distance": Metric(
        "Squared distance ‖w − w*‖²",
        lambda problem, W: ((W - problem.w_star) ** 2).sum(axis=1),
        lambda problem: EPS**2 * (float(problem.w_star @ problem.w_star) or 1.0),
        (needs.convex,),
        passes=0,
    ),
    "gradient_norm": Metric(
        "Gradient norm ‖∇f(w)‖",
        lambda problem, W: np.hypot.reduce(problem.objective.gradients(W), axis=1),
        _gradient_floor,
        passes=2.5,
    ),
    "objective": Metric("Objective f(w)", Problem.values, log=False),
    "true_distance": Metric(
        "Distance to the true weights",
        lambda problem, W: _relative_distance(W, problem.data.w_true),
        lambda _: EPS,
        (needs.true_weights,),
        passes=0,
    ),
    "training_loss": Metric(
        "Training loss", lambda problem, W: replace(problem.objective, lam=0.0).values(W), lambda _: EPS
    ),
    "training_accuracy": Metric(
        "Training accuracy", lambda problem, W: _accuracy(problem.objective, W), needs=(needs.classes,), log=False
    ),
    "holdout_loss": Metric(
        "Held-out loss", lambda problem, W: problem.holdout.values(W), needs=(needs.held_out_rows,), log=False
    ),
    "holdout_accuracy": Metric(
        "Held-out accuracy",
        lambda problem, W: _accuracy(problem.holdout, W),
        needs=(needs.classes, needs.held_out_rows),
        log=False,
    ),
    "holdout_rmse": Metric("Held-out RMSE", _rmse, needs=(needs.numbers, needs.held_out_rows), log=False),
    "stationarity": Metric(
        "Stationarity, by the proximal map", Problem.stationarity, _gradient_floor, (needs.differentiable,), passes=2.5
    ),
    "duality_gap": Metric(
        "Duality gap",
        _duality_gaps,
        lambda problem: 16 * EPS * (problem.value_at_zero or 1.0),
        (needs.dual,),
        passes=30,
    ),
    "nonzeros": Metric(
        "Nonzero weights", lambda problem, W: 1.0 * ((W != 0) @ (1 * problem.constrained)), passes=0, log=False
    ),
    "sharpness": Metric("Sharpness", Problem.sharpness, needs=(needs.differentiable,), passes=200, log=False),
}
