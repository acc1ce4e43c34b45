"""One method on one problem, over several seeds."""

import collections
import itertools
import math
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.display import Displayed
from sgdlab.engine.plan import POINTS, Plan
from sgdlab.engine.run import Run, cost_to_stay
from sgdlab.engine.solver import Solver
from sgdlab.engine.status import Status
from sgdlab.interrupts import interruptible
from sgdlab.jobs.tasks import CORES, Steps, run_for, side_by_side
from sgdlab.problems.metrics import floor
from sgdlab.problems.problem import Problem
from sgdlab.problems.registry import ModelSettings
from sgdlab.schema.kinds import Number, one_of
from sgdlab.settings import Method, RunSettings
from sgdlab.settings.run import SUMMARIES

THREADS = Number(CORES, "Threads", "Runs at once.", low=1, high=1024, integer=True)
Wanted = Sequence[tuple[str, bool]]  # metrics to measure, each with whether it is of the raw iterates


class Spread(NamedTuple):
    """A median or mean over seeds, and the 10% and 90% quantiles."""

    centre: Any
    low: Any
    high: Any


def repeat(
    problem: Problem,
    method: Method | None = None,
    repeats: int = 20,
    *,
    epochs: float = RunSettings.epochs,
    seed: int = 0,
    points: int = POINTS.default,
    w0: Any = None,
    tol_grad: float | None = None,
    tol_change: float | None = None,
    threads: int = CORES,
) -> Repeats:
    """`solve` with the seeds seed, seed + 1, …, on threads. The problem stays; only the sampler's draws vary."""
    run = RunSettings(epochs=epochs, seed=seed, repeats=repeats, tol_grad=tol_grad, tol_change=tol_change)
    solver = RepeatSolver(Plan(problem, Method() if method is None else method, run, points), w0)
    run_for(solver.steps(), threads=THREADS.check("threads", threads))
    return solver.result()


def spread(values: Floats, summary: str = "median") -> Spread:
    """Over the first axis. Infinite values, which stand for diverged seeds, count like any other."""
    ordered = np.sort(values, axis=0)

    def quantile(share: float) -> Any:
        below, part = divmod(share * (len(values) - 1), 1)
        lower = ordered[int(below)]
        return lower * (1 - part) + ordered[int(below) + 1] * part if part else lower

    mean = one_of("summary", summary, SUMMARIES) == "mean"
    return Spread(values.mean(axis=0) if mean else quantile(0.5), quantile(0.1), quantile(0.9))


class Repeats(Displayed):
    """Runs that differ only in their seed, lined up on the checkpoints of the longest.

    A method that draws nothing at random has one run, whatever the number of seeds.
    """

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list(runs)
        self.longest = max(self.runs, key=lambda run: (run.cost[-1], run.iteration[-1]))
        self.plan, self.problem, self.method = self.longest.plan, self.longest.problem, self.longest.method
        self.iteration, self.cost, self.epochs = self.longest.iteration, self.longest.cost, self.longest.epochs
        self.statuses = collections.Counter(run.status for run in self.runs)
        self._spreads: dict[tuple[str, str, bool], Spread] = {}

    @property
    def diverged(self) -> int:
        return self.statuses[Status.DIVERGED]

    def axis(self, name: str) -> Any:
        return self.longest.axis(name)

    def curves(self, metric: str = "gap", raw: bool = False) -> Floats:
        """A row for each seed. After its end, a run that stopped keeps its last value; a diverged one has the worst."""
        curves = np.empty((len(self.runs), len(self.iteration)))
        for curve, run in zip(curves, self.runs, strict=True):
            values = run.step if metric == "step" else run.metric(metric, raw)
            # Steps may cost more with one seed than another, so each cost gets the last point that it pays for.
            curve[:] = values[run.cost.searchsorted(self.cost, side="right") - 1]
            if run.status is Status.DIVERGED and metric != "step":
                curve[self.cost > run.cost[-1]] = _worst(metric)
            if run is self.longest or np.array_equal(run.cost, self.cost):  # free steps share a cost
                curve[:] = values
        return curves

    def band(self, metric: str = "gap", summary: str = "median", raw: bool = False) -> Spread:
        key = (metric, summary, raw)
        if key not in self._spreads:
            self._spreads[key] = spread(self.curves(metric, raw), summary)
        return self._spreads[key]

    def finals(self, metric: str = "gap") -> Floats:
        """Each seed's last value; the worst there is for a seed that diverged."""
        return np.array([_worst(metric) if r.status is Status.DIVERGED else r.metric(metric)[-1] for r in self.runs])

    def epochs_to(self, accuracy: float) -> Floats:
        """Each seed's own cost. Their median is not the median curve's cost: for that, see `epochs_to_stay`."""
        return np.array([run.epochs_to(accuracy) for run in self.runs])

    def epochs_to_stay(self, accuracy: float, summary: str = "median") -> Spread:
        """The epochs from which the gap's `band` stays at or below `accuracy`: its centre, then each of its edges."""
        ends = spread(self.finals(), summary)  # a diverged curve may be cut off before it rises
        return Spread._make(
            cost_to_stay(self.epochs, curve, accuracy) if end <= accuracy else math.inf
            for curve, end in zip(self.band("gap", summary), ends, strict=True)
        )

    def tail(self, metric: str = "gap", summary: str = "median") -> slice | None:
        """The checkpoints to fit a rate to: the last three quarters of the run, after any t* or start of averaging."""
        values, t = self.band(metric, summary).centre, self.iteration
        usable = np.isfinite(values) & (values > 4 * floor(self.problem, metric))
        end = int(np.logical_and.accumulate(usable).sum())
        last = t[max(end - 1, 0)]
        changes = [at for at in (self.plan.t_star, self.plan.average_start) if at is not None and at < last]
        start = int(t.searchsorted(max(1, last / 4, *changes)))
        return slice(start, end) if end - start >= 4 else None

    def slope(self, metric: str = "gap", summary: str = "median", x_axis: str = "iteration") -> float:
        """The least-squares slope of the tail on log-log axes: −1 for a rate of 1/t. NaN if the tail is too short."""
        tail = self.tail(metric, summary)
        if tail is None:
            return math.nan
        x, y = np.log(self.axis(x_axis)[tail]), np.log(self.band(metric, summary).centre[tail])
        return float((x - x.mean()) @ y / ((x - x.mean()) @ (x - x.mean())))

    def __repr__(self) -> str:
        return f"Repeats({self.method.label}: {', '.join(f'{count} {s}' for s, count in self.statuses.items())})"


def _worst(metric: str) -> float:
    return 0.0 if metric.endswith("accuracy") else math.inf


def distinct_seeds(method: Method, run: RunSettings, model: ModelSettings) -> int:
    """A seed fixes the draws, and a network's starting weights."""
    return run.repeats if model.random_start or method.parts.draws_at_random(method) else 1


class RepeatSolver:
    """The runs in progress. Several threads, and several users, may take its steps."""

    def __init__(self, plan: Plan, w0: Any = None) -> None:
        self.plan, self.w0, self.seeds = plan, w0, distinct_seeds(plan.method, plan.run, plan.problem.settings)
        self._runs: dict[int, Run] = {}
        self._solvers: dict[int, Solver] = {}
        self._locks = [threading.Lock() for _ in range(self.seeds)]
        self._result: Repeats | None = None

    def progress(self, wanted: Wanted = ()) -> float:
        """1 exactly when every seed has run and has been measured."""
        ended = sum(1.0 if run.has_measured(wanted) else 0.9 for run in list(self._runs.values()))
        return (ended + 0.9 * sum(solver.progress for solver in list(self._solvers.values()))) / self.seeds

    def steps(self, wanted: Wanted = ()) -> Steps:
        seeds = (self._seed(k, wanted) for k in range(self.seeds))
        # A user's code holds the GIL, and was not written for threads.
        return itertools.chain.from_iterable(seeds) if self.plan.method.parts.own else side_by_side(seeds)

    def _seed(self, k: int, wanted: Wanted) -> Steps:
        while k not in self._runs or not self._runs[k].has_measured(wanted):
            with self._locks[k]:
                if k not in self._runs:
                    solver = self._solver(k)
                    solver.advance()
                    if solver.done:
                        self._runs[k] = self._solvers.pop(k).result()
                if k in self._runs:
                    with interruptible():
                        for metric, raw in wanted:
                            self._runs[k].metric(metric, raw)
            yield

    def _solver(self, k: int) -> Solver:
        if k not in self._solvers:
            self._solvers[k] = Solver(self.plan, self.plan.run.seed + k, self.w0)
        return self._solvers[k]

    def result(self, wanted: Wanted = ()) -> Repeats:
        """The seeds that are ready; before there is one, the first as far as it has come."""
        ready = [run for _, run in sorted(self._runs.copy().items()) if run.has_measured(wanted)]
        if len(ready) == self.seeds:
            self._result = self._result or Repeats(ready)
            return self._result
        with self._locks[0]:
            return Repeats(ready or [self._runs.get(0) or self._solver(0).result()])
