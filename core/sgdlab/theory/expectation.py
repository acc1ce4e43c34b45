"""The exact mean, over all seeds, of SGD's curves on ridge regression."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats, Ints
from sgdlab.engine.plan import POINTS, Plan
from sgdlab.errors import InputError
from sgdlab.methods.schedules import Constant, StepDecay
from sgdlab.methods.sgd import SGD
from sgdlab.problems import metrics, needs
from sgdlab.problems.problem import Problem
from sgdlab.settings import Method, RunSettings
from sgdlab.theory.conditions import no_momentum, plain_steps
from sgdlab.theory.moments import BLOCK_CELLS, Moments, curvatures

#: About a second, in multiply-adds of a matrix–vector product. A count, so every machine refuses the same requests.
MOST_WORK = 6e9
_STEPS_AT_ONCE, _STAGE_WORK = 2**16, 2**27
_WORST_CONDITION = 1e8  # diagonalising mixes the directions, which drowns the flat ones beyond this


class Expectation(NamedTuple):
    """Means for the raw iterates, at the checkpoints of a run with the same settings; infinite after an overflow."""

    iteration: Ints
    squared_distance: Floats
    gap: Floats


class _Stretch(NamedTuple):
    start: int
    end: int
    leap: bool
    work: float


def expected(
    problem: Problem, method: Method, epochs: float = RunSettings.epochs, points: int = POINTS.default, w0: Any = None
) -> Expectation:
    """The exact expected curves for ridge, iid sampling and no momentum, with any schedule and batch."""
    *_, whole = expected_in_stages(problem, method, epochs, points, w0)
    assert whole is not None
    return whole


def expected_in_stages(
    problem: Problem, method: Method, epochs: float, points: int, w0: Any = None
) -> Iterator[Expectation | None]:
    """None after each short stage of the work, so that a caller can pause; then the result."""
    if reason := expected_refusal(problem, method, epochs, points):
        raise InputError(f"The exact expectation {reason}.")
    plan = Plan(problem, method, RunSettings(epochs=epochs), points)
    moments = Moments(problem, plan.batch, problem.start(w0))
    pieces = [moments.measure()[None]]
    for start, end, leap, _ in _stretches(plan):
        length = end - start if leap else min(_STEPS_AT_ONCE, _STAGE_WORK // moments.noise.size + 1)
        for first, last in itertools.pairwise([*range(start, end, length), end]):
            yield None
            stops = plan.checkpoints[slice(*plan.checkpoints.searchsorted((first, last), side="right"))] - first
            with np.errstate(all="ignore"):
                pieces.append(
                    moments.leap(plan.step_sizes(first, first + 1)[0], length, stops)
                    if leap
                    else moments.walk(plan.step_sizes(first, last), stops)
                )
    measured = np.concatenate(pieces)
    measured[~np.isfinite(measured)] = np.inf
    floors = [metrics.floor(problem, name) for name in Expectation._fields[1:]]
    yield Expectation(plan.checkpoints.copy(), *np.maximum(measured, floors).T)


def expected_refusal(
    problem: Problem, method: Method, epochs: float = RunSettings.epochs, points: int = POINTS.default
) -> str | None:
    """Why `expected` would refuse, worded like `Bound.reason`; None if it would not."""
    plan = Plan(problem, method, RunSettings(epochs=epochs), points)
    if reason := needs.unmet(problem, [needs.quadratic, needs.no_prox, _few_features]):
        return reason
    if method.parts is not SGD:
        return f"needs SGD; yours is {method.parts.label}"
    if method.sampling != "iid":
        return f"needs iid sampling; yours is {method.sampling}"
    if reason := no_momentum(plan) or plain_steps(plan):
        return reason
    if (work := _work(plan)) > MOST_WORK:
        return (
            f"needs at most {MOST_WORK:.0e} operations (about a second); yours takes {work:.1e}: lower d, n or epochs"
        )
    return None


def _few_features(problem: Problem) -> str | None:
    return None if problem.factorisable else f"needs at most 1,000 features; yours has {problem.d:,}"


def expected_work(
    problem: Problem, method: Method, epochs: float = RunSettings.epochs, points: int = POINTS.default
) -> float:
    """The operations that `expected` needs. It refuses more than MOST_WORK."""
    return _work(Plan(problem, method, RunSettings(epochs=epochs), points))


def expected_cost(plan: Plan) -> tuple[float, int]:
    """The operations and the peak bytes that `expected` needs."""
    half, rest = _sizes(plan.problem)
    leaps = any(stretch.leap for stretch in _stretches(plan))  # diagonalising takes five more matrices
    matrices = half * (half + rest) + leaps * half * (5 * half + rest * plan.steps.bit_length())
    return _work(plan), 8 * (
        matrices + 6 * min(BLOCK_CELLS, max(plan.problem.n, half) * half) + 4 * min(plan.steps, _STEPS_AT_ONCE)
    )


def _sizes(problem: Problem) -> tuple[int, int]:
    """How many numbers M holds, and how many (m, 1)."""
    size = len(curvatures(problem))
    return size * (size + 1) // 2, size + 1


def _work(plan: Plan) -> float:
    half, rest = _sizes(plan.problem)
    building = plan.problem.n * (half * (half / 8 + 150) + rest * plan.problem.d / 4)
    return building + sum(stretch.work for stretch in _stretches(plan))


def _stretches(plan: Plan) -> list[_Stretch]:
    """The run, cut where a constant step ends, with the cheaper way through each piece."""
    method, steps = plan.method, plan.steps
    if isinstance(plan.schedule, StepDecay):
        constant_until = [-(-stage * steps // plan.schedule.stages) for stage in range(1, plan.schedule.stages + 1)]
    elif plan.t_star is not None:
        constant_until = [int(min(plan.t_star + 1, steps))]
    else:
        constant_until = [steps if isinstance(plan.schedule, Constant) else 0]
    half, rest = _sizes(plan.problem)
    curvature = curvatures(plan.problem)[: len(plan.problem.factors.singular) or 1] + plan.problem.lam
    may_leap = bool(curvature.max() <= _WORST_CONDITION * curvature.min())
    each_step = half * (half + rest + 40) + (2000 if callable(method.schedule) else 150)

    stretches = []
    for start, end in itertools.pairwise(sorted({0, *constant_until, steps})):
        stops = int(np.diff(plan.checkpoints.searchsorted((start, end), side="right"))[0]) + 1
        products = stops * ((end - start) // stops).bit_length() / 2 + stops
        walking, leaping = (end - start) * each_step, half**2 * (half + 500) + products * (half * rest + 25_000)
        leap = may_leap and end <= constant_until[-1] and leaping < walking
        stretches.append(_Stretch(start, end, leap, leaping if leap else walking))
    return stretches
