"""An experiment, run: its current and pinned methods on one problem, with theory if it is asked for."""

import threading
from dataclasses import dataclass
from typing import NamedTuple

from sgdlab import theory
from sgdlab.engine.plan import POINTS, Plan
from sgdlab.engine.status import Status
from sgdlab.errors import InputError
from sgdlab.interrupts import interruptible
from sgdlab.jobs.cache import NO_CACHE, Cache
from sgdlab.jobs.source import Source
from sgdlab.jobs.tasks import CORES, Steps, Task, problem_work, run_work
from sgdlab.problems.metrics import measure
from sgdlab.problems.problem import Problem
from sgdlab.settings import Experiment, Method, ViewSettings
from sgdlab.studies.repeats import Repeats, RepeatSolver, Wanted, distinct_seeds
lazy from sgdlab.data.table import Table


class Outcome(NamedTuple):
    """One method's runs, or the reason that it cannot run."""

    label: str
    method: Method
    repeats: Repeats | None
    refusal: str = ""

    @property
    def unfinished(self) -> bool:
        """Whether this is a look at runs that have not all ended."""
        if (repeats := self.repeats) is None:
            return False
        return Status.RUNNING in repeats.statuses or len(repeats.runs) < distinct_seeds(self.method, repeats.plan.run)


@dataclass(frozen=True)
class Comparison:
    experiment: Experiment
    problem: Problem
    outcomes: list[Outcome]  # the current method, then the pins
    view: ViewSettings  # the experiment's, adjusted to show what the theorems bound
    unmeasurable: dict[str, str]  # metrics in view that this problem lacks, and why
    bounds: list[theory.Bound]  # for the current method
    expectation: theory.Expectation | str | None  # the exact curve, or why there is none

    @property
    def plan(self) -> Plan | None:
        """The current method's, if it can run."""
        repeats = self.outcomes[0].repeats
        return repeats.plan if repeats else None


def compare(experiment: Experiment, table: Table | None = None, threads: int = CORES) -> Comparison:
    """Run all that an experiment shows. One made on a file of your own needs that file, as `table`."""
    task = ComparisonTask(experiment, table)
    task.advance(threads=threads)
    return task.result()


def points_for(n: int, d: int, repeats: int) -> int:
    """Fewer checkpoints where measuring one is slow, and where a summary over seeds is smooth anyway."""
    return int(max(40, min(POINTS.default if repeats == 1 else 250, 2e9 / (n * (d + 50)))))


def shown(view: ViewSettings) -> ViewSettings:
    """Theorems bound the mean gap and the mean squared distance, so with theory on those are what is drawn."""
    if not view.theory:
        return view
    left, right = ("squared_distance" if metric == "distance" else metric for metric in (view.left, view.right))
    return view.replace(left=left, right=right, summary="mean")


class _ExactCurve(Task):
    """It ends as the exact expectation, or as the reason that there is none."""

    def __init__(self, problem: Problem, experiment: Experiment, points: int) -> None:
        super().__init__()
        self._asked = problem, experiment.method, experiment.run.epochs, points
        self.result: theory.Expectation | str | None = None

    def steps(self) -> Steps:
        try:
            for self.result in theory.expected_in_stages(*self._asked):  # noqa: B020
                yield
        except InputError as error:
            self.result = str(error)


class ComparisonTask(Task):
    """Each piece is looked up in `cache` on its own, so changing one method redoes nothing else."""

    def __init__(self, experiment: Experiment, table: Table | None = None, cache: Cache = NO_CACHE) -> None:
        self.experiment, self._cache, self.view = experiment, cache, shown(experiment.view)
        run = experiment.run
        self.source = source = Source(experiment.problem, run.seed, table, cache)
        n, d = source.shape
        self.points = points_for(n, d, run.repeats)
        self._methods = list(dict.fromkeys(pin.method for pin in experiment.compared))
        seeds = sum(distinct_seeds(method, run) for method in self._methods)
        work = problem_work(n, d) + seeds * run_work(n, d, run.epochs, self.points)
        if self.view.theory and source.quadratic:
            work += min(theory.MOST_WORK, run.epochs * n * d**4 / 4) / 2
        super().__init__(work, source.nbytes + sum(map(self._run_bytes, self._methods)))
        self._solved = cache((*source.key, "solved"), threading.Event, lambda _: 0)
        self._solvers: dict[Method, RepeatSolver | str] = {}
        self._wanted: Wanted = ()
        self._unmeasurable: dict[str, str] = {}
        self._bounds: list[theory.Bound] = []
        self._exact: _ExactCurve | None = None

    @property
    def problem(self) -> Problem:
        return self.source.problem

    @property
    def progress(self) -> float:
        if not self._solvers and self._solved.is_set():
            self._set_up()  # now a mere look in the cache, so finished work never waits in line
        running = [one.progress(self._wanted) for one in self._solvers.values() if isinstance(one, RepeatSolver)]
        running += [self._exact.progress] if self._exact else []
        return sum(running) / len(running) if running else float(bool(self._solvers))

    def steps(self) -> Steps:
        if not self._solvers:
            self._set_up()
        for solver in self._solvers.values():
            if isinstance(solver, RepeatSolver):
                yield from solver.steps(self._wanted)
        yield from self._exact or ()

    def result(self) -> Comparison:
        """All that is ready so far."""
        if not self._solvers:
            self._set_up()
        outcomes = [
            Outcome(label, pin.method, None, solver)
            if isinstance(solver := self._solvers[pin.method], str)
            else Outcome(label, pin.method, solver.result(self._wanted))
            for label, pin in zip(self.experiment.labels, self.experiment.compared, strict=True)
        ]
        exact = self._exact.result if self._exact else None
        return Comparison(self.experiment, self.problem, outcomes, self.view, self._unmeasurable, self._bounds, exact)

    def _set_up(self) -> None:
        view, run = self.view, self.experiment.run
        metrics = dict.fromkeys(("gap", view.left, view.right))
        with interruptible():
            self._unmeasurable = {metric: reason for metric in metrics if (reason := self._why_not(metric))}
            metrics |= {"objective": None} if "gap" in self._unmeasurable else {}  # it takes the gap's place
            _ = self.problem.L  # every report shows it, and finding it later would be work outside the task
        self._solved.set()
        kinds = (False, True) if view.raw or view.theory else (False,)
        self._wanted = [(metric, raw) for metric in metrics if metric not in self._unmeasurable for raw in kinds]
        self._solvers = {method: self._solver_for(method) for method in self._methods}
        if view.theory and "gap" not in self._unmeasurable and not isinstance(self._solvers[self._methods[0]], str):
            self._bounds = theory.bounds(self.problem, self.experiment.method, run.epochs)
            self._exact = self._cache(
                (*self.source.key, ("exact", self.experiment.method, run.epochs, self.points)),
                lambda: _ExactCurve(self.problem, self.experiment, self.points),
                lambda _: 32 * self.points + (6 * min(self.problem.d, 50) ** 4 if self.problem.quadratic else 0),
            )

    def _why_not(self, metric: str) -> str:
        problem = self.problem  # a fault in the data ends the whole comparison, not just one metric

        def attempt() -> str:
            try:
                measure(problem, metric, 0 * problem.X[:1])
            except InputError as error:
                return str(error)
            return ""

        return self._cache((*self.source.key, metric), attempt, lambda _: 0)

    def _solver_for(self, method: Method) -> RepeatSolver | str:
        def start() -> RepeatSolver | str:
            try:
                return RepeatSolver(Plan(self.problem, method, self.experiment.run, self.points))
            except InputError as error:
                return str(error)

        return self._cache((*self.source.key, (method, self.experiment.run)), start, lambda _: self._run_bytes(method))

    def _run_bytes(self, method: Method) -> int:
        run, copies = self.experiment.run, 1 if method.average_from is None else 2
        points = min(self.points, run.epochs + 1) if method.parts.full_batch else self.points
        n, d = self.source.shape
        return int(distinct_seeds(method, run) * 8 * (points * (copies * d + 12) + 500) + 8 * n)
