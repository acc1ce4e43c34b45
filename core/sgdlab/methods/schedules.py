"""Step sizes: each algorithm's default, and the schedules that shape it over time."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.errors import InputError
from sgdlab.problems.problem import Problem, switch_time
from sgdlab.settings import Method


def half_inverse_smoothness(problem: Problem, smoothness: float) -> float:
    r"""\tfrac{1}{2 SMOOTH}"""
    return 1 / (2 * smoothness)


def inverse_smoothness(problem: Problem, smoothness: float) -> float:
    r"""\tfrac{1}{SMOOTH}"""
    return 1 / smoothness


def third_inverse_smoothness(problem: Problem, smoothness: float) -> float:
    r"""\tfrac{1}{3 SMOOTH}"""
    return 1 / (3 * smoothness)


def twice_inverse_smoothness(problem: Problem, smoothness: float) -> float:
    r"""\tfrac{2}{SMOOTH}"""
    return 2 / smoothness


def eight_inverse_smoothness(problem: Problem, smoothness: float) -> float:
    r"""\tfrac{8}{SMOOTH}"""
    return 8 / smoothness


def heavy_ball_step(problem: Problem, smoothness: float) -> float:
    r"""\tfrac{4}{(\sqrt L + \sqrt\mu)^2}"""
    return 4 / (math.sqrt(problem.L) + math.sqrt(problem.mu)) ** 2


def delayed_step(problem: Problem, smoothness: float, batch: int = 1) -> float:
    r"""\min\left\{\tfrac{1}{16 SMOOTH}, \tfrac{2b}{nL}\right\}"""
    return min(1 / (16 * smoothness), 2 * batch / (problem.n * problem.L))


def nesterov_momentum(problem: Problem) -> float:
    r"""\tfrac{\sqrt{L/\mu} - 1}{\sqrt{L/\mu} + 1}"""
    root = math.sqrt(problem.L / _positive_mu(problem, "Tuned momentum", "GD with a momentum of your own"))
    return max(0.0, (root - 1) / (root + 1))


def heavy_ball_momentum(problem: Problem) -> float:
    r"""\left(\tfrac{\sqrt{L/\mu} - 1}{\sqrt{L/\mu} + 1}\right)^2"""
    return nesterov_momentum(problem) ** 2


def _positive_mu(problem: Problem, who: str, instead: str) -> float:
    if not math.isfinite(problem.kappa):
        raise InputError(f"{who} needs μ > 0, and this problem has μ = 0: raise λ (lam), or pick {instead}.")
    return problem.mu


def default_step(method: Method) -> Callable[[Problem, float], float] | float:
    """Where the schedule starts before any scaling: a function from above, or a plain number."""
    if method.schedule == "backtracking":
        return eight_inverse_smoothness
    if method.schedule == "line-search" or (method.schedule == "shrinking" and method.algorithm in ("sgd", "gd")):
        return twice_inverse_smoothness
    if method.delay_cap and not Method.declared()["delay_cap"].unless(vars(method)):
        return functools.wraps(delayed_step)(functools.partial(delayed_step, batch=method.batch))
    step = method.parts.step
    return globals()[step] if isinstance(step, str) else step


class Course(NamedTuple):
    """What a schedule may know about its run."""

    method: Method
    problem: Problem
    smoothness: float
    steps: int


# A schedule gives γ_t/γ₀ for an array of step numbers t. Its docstring typesets it, with STEP for γ₀.


def constant(t: Floats, course: Course) -> Floats:
    """STEP"""
    return np.ones_like(t)


def shrinking(t: Floats, course: Course) -> Floats:
    r"""STEP \cdot \frac{1}{(t+1)^p}"""
    return (1 / (t + 1) ** course.method.decay).astype(np.float64, copy=False)


def switch(t: Floats, course: Course) -> Floats:
    r"""\begin{cases} STEP & t \le t^* \\ SCALE \frac{2t+1}{(t+1)^2 \mu} & t > t^* \end{cases}"""
    mu = _positive_mu(course.problem, "The switch schedule", "another schedule")
    shape = (2 * t + 1) / (t + 1) ** 2 * (2 * course.smoothness / mu)
    shape[t <= float(switch_time(course.smoothness, mu))] = 1.0
    return shape


def step_decay(t: Floats, course: Course) -> Floats:
    r"""STEP \cdot q^{\lfloor K t / T \rfloor}"""
    factors = np.power(course.method.stage_factor, np.arange(course.method.stages + 1), dtype=np.float64)
    return factors[t.astype(np.int64) * course.method.stages // course.steps]


def cosine(t: Floats, course: Course) -> Floats:
    r"""STEP \cdot \frac{1 + \cos(\pi t / T)}{2}"""
    return (1 + np.cos(np.pi / course.steps * t)) / 2


def own(t: Floats, course: Course) -> Floats:
    r"""SCALE\, \mathrm{schedule}(t)"""
    function = course.method.schedule
    assert callable(function)
    values = [function(step) for step in t.astype(np.int64).tolist()]
    try:
        steps = np.fromiter(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"schedule(t) must return one number for each t: {error}.") from None
    bad = np.flatnonzero(~(np.isfinite(steps) & (steps >= 0)))
    if len(bad):
        raise InputError(f"schedule({t[bad[0]]:.0f}) = {values[bad[0]]}: every step must be finite and at least 0.")
    return steps


def shape_of(method: Method) -> Callable[[Floats, Course], Floats]:
    if callable(method.schedule):
        return own
    return globals().get(method.schedule.replace("-", "_"), constant)  # a search starts from a constant


def scale_of(course: Course) -> float:
    """The number that multiplies the schedule's shape."""
    method = course.method
    first = float(shape_of(method)(np.zeros(1), course)[0])  # also refuses a schedule that cannot work
    if method.step is not None:
        if first == 0:
            raise InputError("step rescales the schedule to start there, but schedule(0) = 0: use step_scale.")
        return method.step / first
    if callable(method.schedule):
        return method.step_scale
    default = default_step(method)
    if not callable(default):
        return method.step_scale * default
    if course.smoothness < 1e-300:
        raise InputError("Every feature is 0 and λ = 0, so f is constant and there is nothing to minimise.")
    return method.step_scale * default(course.problem, course.smoothness)
