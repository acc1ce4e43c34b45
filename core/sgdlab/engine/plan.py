"""A plan is a method made concrete for one problem and budget. Any number of seeds can share it."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats, Ints
from sgdlab.engine.sampling import WITH_REPLACEMENT, expected_smoothness, row_weights
from sgdlab.errors import InputError
from sgdlab.methods.algorithm import picked
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.methods.schedules import Constant, Shrinking, Switch
from sgdlab.methods.steps import StepRule, fixed, subgradient_step
from sgdlab.problems import needs
from sgdlab.problems.problem import Problem, switch_time
from sgdlab.problems.terms import Terms
from sgdlab.schema.kinds import Number
from sgdlab.settings import Method, RunSettings

POINTS = Number(500, "Points", "Most checkpoints on a curve.", low=2, high=1e7, integer=True)
_MOST_KEPT = 2**23  # numbers in a run's checkpoints


class Plan:
    def __init__(self, problem: Problem, method: Method, run: RunSettings, points: int = POINTS.default) -> None:
        if not isinstance(problem, Problem) or not isinstance(method, Method):
            raise InputError("Pass an sgdlab.Problem, then an sgdlab.Method.")
        self.problem, self.method, self.run = problem, method, run
        algorithm, n, self.schedule = method.parts, problem.n, method.shape
        if unfit := mismatch(problem, method):
            raise InputError(unfit.reason)
        self.values: dict[str, Any] = vars(method) | dict(algorithm.tuned(problem))
        self.full_batch, self.warmup = algorithm.full_batch, 0.0 if algorithm.own else method.warmup
        self.batch = n if self.full_batch else method.batch
        if self.batch > n and method.sampling not in WITH_REPLACEMENT:
            raise InputError(
                f"batch = {self.batch} is more than the {n} rows, and {method.sampling} sampling draws each row once: "
                f"use a batch of at most {n}, or iid sampling."
            )
        self.budget = floor_on_paper(run.epochs * n)
        self.steps = algorithm.steps_within(self)
        if self.steps < 1:
            raise InputError(
                f"epochs = {run.epochs:g} pays for {self.budget:,} row gradients, too few for one step of "
                f"{method.label}: raise epochs{' or lower batch' if method.batch > 1 else ''}."
            )
        #: t₀: the iterates after this one are averaged.
        self.average_start = (
            None
            if method.average_from is None
            else min(floor_on_paper(method.average_from * self.steps), self.steps - 1)
        )
        self.values["step"] = self._scale()
        self._row_weights = row_weights(problem, method.sampling)
        self.points = most_points(POINTS.check("points", points), problem.size)
        self.checkpoints = checkpoints(self.steps, self.points)

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's own rule is a class that pickle cannot find by name, so a plan travels as its settings."""
        return Plan, (self.problem, self.method, self.run, self.points)

    @property
    def terms(self) -> Terms:
        """Made afresh, since each holds scratch memory."""
        return self.problem.objective.terms(self._row_weights)

    @functools.cached_property
    def smoothness(self) -> float:
        """𝓛. A network has none, so there it is a guess from the start, which serves only to choose a step."""
        problem = self.problem
        if not problem.convex:
            return problem.starting_sharpness + (
                0 if self.full_batch else problem.objective.row_curvature() / self.batch
            )
        return problem.L if self.full_batch else expected_smoothness(problem, self.method.sampling, self.batch)

    @property
    def t_star(self) -> float | None:
        """The step at which this run's schedule switches, if it has a switch."""
        return switch_time(self.smoothness, self.problem.mu) if isinstance(self.schedule, Switch) else None

    @property
    def safe_step(self) -> tuple[float, str] | None:
        """The largest step that this method's own theory vouches for, and its name."""
        rule = picked(self.method.parts.safe_step, self) if self.problem.smooth else None
        return (rule.size(self), rule.name.replace("𝓛", self.smoothness_name)) if rule else None

    @property
    def smoothness_name(self) -> str:
        return "L" if self.full_batch else "L_max" if self.smoothness == self.problem.L_max else "𝓛"

    def lasting(self, steps: int, **changes: Any) -> Plan:
        """This plan with another T."""
        plan = object.__new__(Plan)
        vars(plan).update(vars(self), steps=steps, **changes)
        return plan

    def shapes(self, t: Floats) -> Floats:
        """γ_t/γ₀ for an array of step numbers."""
        shapes = self.schedule.shape(t, self)
        return shapes * np.minimum(1, (t + 1) / (self.warmup * self.steps)) if self.warmup else shapes

    def step_sizes(self, start: int, stop: int) -> Floats:
        """The scheduled γ_t for start ≤ t < stop."""
        if isinstance(self.schedule, Constant) and not self.warmup:
            return np.full(stop - start, self.values["step"])
        steps = self.shapes(np.arange(start, stop, dtype=np.float64))
        steps *= self.values["step"]
        return steps

    @property
    def first_shape(self) -> float:
        """The schedule's shape at t = 0. Only a user's own may be other than 1."""
        return float(self.schedule.shape(np.zeros(1), self)[0])

    @property
    def first_step(self) -> float:
        """γ₀, as it would be with no warm-up."""
        return float(self.first_shape * self.values["step"])

    @functools.cached_property
    def step_rule(self) -> StepRule:
        """The default step. A network's takes several passes to find, so it waits until it is wanted."""
        rule = self.schedule.first or picked(self.method.parts.step, self) or fixed(1)
        if "𝓛" not in rule.name:
            return rule
        if needs.differentiable(self.problem):
            return subgradient_step(self, isinstance(self.schedule, Shrinking))
        if self.method.step is None and self.smoothness < 1e-300:
            raise InputError("Every feature is 0 and λ = 0, so f is constant and there is nothing to minimise.")
        return rule if self.problem.convex else fixed(float(f"{rule.size(self):.2g}"))

    def _scale(self) -> float:
        """The number that multiplies the schedule's shape."""
        first = self.first_shape  # also refuses a schedule that cannot work
        if self.method.step is None:
            return self.method.step_scale * self.step_rule.size(self)
        if first == 0:
            raise InputError("step rescales the schedule to start there, but schedule(0) = 0: use step_scale.")
        return self.method.step / first


class Mismatch(NamedTuple):
    reason: str
    remedy: dict[str, str]  # the setting to change, and its new value


def mismatch(problem: Problem, method: Method) -> Mismatch | None:
    """Why a method cannot solve a problem, if it cannot."""
    algorithm = method.parts
    if reason := needs.unmet(problem, algorithm.needs):
        likeness = {
            name: (other.family == algorithm.family, other.full_batch == algorithm.full_batch)
            for name, other in ALGORITHMS.items()
            if not needs.unmet(problem, other.needs)
        }
        nearest = max(likeness, key=likeness.__getitem__)
        able = f"{ALGORITHMS[nearest]} can solve this problem as it is."
        return Mismatch(f"{algorithm} {reason}. {able}", {"algorithm": nearest})
    if reason := needs.unmet(problem, method.schedule_kind.needs):
        return Mismatch(f"The {method.schedule} schedule {reason}.", {"schedule": "constant"})
    if method.sampling == "importance" and (reason := needs.smooth(problem)):
        return Mismatch(f"Importance sampling {reason}.", {"sampling": "iid"})
    return None


def most_points(points: int, weights: int) -> int:
    """A wide run keeps fewer checkpoints. Asking for more than the default is a wish to have them all."""
    return points if points > POINTS.default else min(points, max(12, _MOST_KEPT // weights))


def floor_on_paper(x: float) -> int:
    """⌊x⌋ as on paper: 0.29 × 100 is 29, though floats make it 28.999…."""
    return math.floor(x * (1 + 1e-15))


@functools.lru_cache(maxsize=32)
def checkpoints(steps: int, points: int) -> Ints:
    """At most `points` step numbers from 0 to `steps`: even on a linear axis, and filled in for a logarithmic one."""
    if steps < points:
        return np.arange(steps + 1)
    logarithmic = (points - 2) * 2 // 5
    even = np.linspace(0, steps, points - logarithmic).round().astype(np.int64)
    even[-1] = steps
    return np.union1d(even, np.geomspace(1, max(1, steps / 8), logarithmic).astype(np.int64))
