"""A plan is a method made concrete for one problem and budget. Any number of seeds can share it."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats, Ints
from sgdlab.engine.sampling import WITH_REPLACEMENT, expected_smoothness, row_weights
from sgdlab.errors import InputError
from sgdlab.methods import estimators, rules, schedules, searches
from sgdlab.methods.rows import Terms
from sgdlab.methods.steps import StepRule
from sgdlab.problems.problem import Problem, switch_time
from sgdlab.schema.kinds import Number
from sgdlab.settings import Method, RunSettings
from sgdlab.settings.method import SEARCHES

POINTS = Number(500, "Points", "Most checkpoints on a curve.", low=2, high=1e7, integer=True)
# A chunk takes a few milliseconds and a few megabytes, however long the run is.
_CHUNK_ROWS = 2**16
_CHUNK_CELLS = 2**24
_CHUNK_RECORDED = 2**17


class Chunk(NamedTuple):
    start: int
    steps: Floats  # γ_t from t = start
    stops: Ints  # the step numbers at which the loop records
    kept: Ints  # which stops are checkpoints
    tested: Ints  # at which stops the status is tested


class Plan:
    def __init__(self, problem: Problem, method: Method, run: RunSettings, points: int = POINTS.default) -> None:
        if not isinstance(problem, Problem) or not isinstance(method, Method):
            raise InputError("Pass an sgdlab.Problem, then an sgdlab.Method.")
        self.problem, self.method, self.run = problem, method, run
        n, self.full_batch = problem.n, method.parts.full_batch
        self.batch = n if self.full_batch else method.batch
        if self.batch > n and method.sampling not in WITH_REPLACEMENT:
            raise InputError(
                f"batch = {self.batch} is more than the {n} rows, and {method.sampling} sampling draws each row once: "
                f"use a batch of at most {n}, or iid sampling."
            )
        self.budget = _floor(run.epochs * n)
        self.interval = -(-n // self.batch)  # steps between tests of the status
        self.period = max(1, round(method.inner_epochs * n / self.batch))
        self.estimator = getattr(estimators, method.parts.estimator)
        #: T. A line search stops sooner, when its trials have spent the budget.
        self.steps: int = self.estimator.steps_within(self.budget, n, self.batch, self.period)
        if self.steps < 1:
            raise InputError(
                f"epochs = {run.epochs:g} pays for {self.budget:,} row gradients, too few for one step of "
                f"{method.label}: raise epochs{' or lower batch' if method.batch > 1 else ''}."
            )
        #: t₀: the iterates after this one are averaged.
        self.average_start = (
            None if method.average_from is None else min(_floor(method.average_from * self.steps), self.steps - 1)
        )
        self.smoothness = problem.L if self.full_batch else expected_smoothness(problem, method.sampling, self.batch)
        self._course = schedules.Course(method, problem, self.smoothness, self.steps)
        self._scale = schedules.scale_of(self._course)
        self.rule, self.search = make_rule(method, problem), make_search(method)
        simple = isinstance(self.search, searches.Scheduled) and isinstance(self.rule, rules.Descent | rules.HeavyBall)
        strides = simple and self.batch == 1 and not self.full_batch
        self.stride_momentum = method.momentum if strides else math.nan  # see `loop.advance`
        self.terms = Terms(*problem.objective, row_weights(problem, method.sampling))
        self.points: int = POINTS.check("points", points)
        self.checkpoints = checkpoints(self.steps, self.points)

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's own rule is a class that pickle cannot find by name, so a plan travels as its settings."""
        return Plan, (self.problem, self.method, self.run, self.points)

    @property
    def t_star(self) -> float | None:
        """The step at which this run's schedule switches, if it has a switch."""
        return switch_time(self.smoothness, self.problem.mu) if self.method.schedule == "switch" else None

    @property
    def step_rule(self) -> StepRule:
        default, method = schedules.default_step(self.method), self.method
        if not callable(default):
            return StepRule(f"{default:g}", "", lambda _: default, False)
        proven = method.algorithm in ("sgd", "gd", "nesterov", "heavy-ball", "saga")
        proven = proven and method.schedule not in ("shrinking", *SEARCHES)
        return StepRule("the default step", "", lambda _: default(self.problem, self.smoothness), proven)

    @property
    def safe_step(self) -> tuple[float, str] | None:
        """The largest step that this method's own theory vouches for, and its name."""
        factor = {"sgd": 2, "gd": 1, "nesterov": 1, "sag": 16, "saga": 3, "svrg": 10}.get(self.method.algorithm)
        return (1 / (factor * self.smoothness), "1/L" if self.full_batch else f"1/({factor}𝓛)") if factor else None

    def step_sizes(self, start: int, stop: int) -> Floats:
        """The scheduled γ_t for start ≤ t < stop."""
        shape = schedules.shape_of(self.method)
        if shape is schedules.constant:
            return np.full(stop - start, self._scale)
        steps = shape(np.arange(start, stop, dtype=np.float64), self._course)
        steps *= self._scale
        return steps

    def new_estimator(self) -> Any:
        if "memory" not in self.estimator._fields:
            return self.estimator()
        return self.estimator(estimators.new_memory(self.problem.n, self.problem.d, self.batch, self.period))

    def chunk(self, start: int) -> Chunk:
        d = self.problem.d
        rows = min(_CHUNK_ROWS, _CHUNK_CELLS // d)
        length = max(1, min(rows // self.batch, self.interval * (_CHUNK_RECORDED // d)))
        end = min(self.steps, start + length)
        first, last = self.checkpoints.searchsorted((start, end), side="right")
        kept = self.checkpoints[first:last]
        tested = np.arange((start // self.interval + 1) * self.interval, end + 1, self.interval)
        if end == self.steps and end % self.interval:
            tested = np.append(tested, end)
        stops = np.sort(np.concatenate([kept, tested, [end]]))
        stops = stops[np.append(True, stops[1:] > stops[:-1])]
        return Chunk(start, self.step_sizes(start, end), stops, stops.searchsorted(kept), stops.searchsorted(tested))


def make_rule(method: Method, problem: Problem | None = None) -> Any:
    """The update rule, with its fields filled from the method's settings. Only tuned momentum needs the problem."""
    parts = method.parts
    if parts.rule is None:
        rule: Any = rules.MOMENTUM_RULES[method.momentum_form] if method.momentum else rules.Descent
    else:
        rule = getattr(rules, parts.rule) if isinstance(parts.rule, str) else parts.rule
    if parts.tuned_momentum:
        return rule(getattr(schedules, parts.tuned_momentum)(problem))
    return _filled(rule, method)


def make_search(method: Method) -> Any:
    return _filled(getattr(searches, SEARCHES.get(str(method.schedule), method.parts.search)), method)


def _filled(part: Any, method: Method) -> Any:
    return part(*(getattr(method, name) for name in part._fields if name not in part._field_defaults))


def _floor(x: float) -> int:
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
