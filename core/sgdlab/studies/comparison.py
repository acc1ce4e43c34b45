"""An experiment, run: its current and pinned methods on one problem, with theory if it is asked for."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from sgdlab import theory
from sgdlab.display import Displayed
from sgdlab.engine.plan import Plan
from sgdlab.engine.status import Status
from sgdlab.errors import InputError, Slip
from sgdlab.interrupts import interruptible
from sgdlab.jobs.cache import NO_CACHE, Cache
from sgdlab.jobs.costs import in_turn
from sgdlab.jobs.source import Source
from sgdlab.jobs.tasks import CORES, Steps, Task
from sgdlab.problems.metrics import measure
from sgdlab.problems.problem import Problem
from sgdlab.problems.registry import MODELS
from sgdlab.settings import Experiment, Method, ProblemSettings, ViewSettings
from sgdlab.studies.repeats import THREADS, Repeats, RepeatSolver, Wanted, distinct_seeds
from sgdlab.theory.expectation import expected_cost
lazy from sgdlab.data.table import Table

_WITHOUT_MINIMISER = {"gap": "training_loss", "distance": "gradient_norm", "squared_distance": "gradient_norm"}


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
        seeds = distinct_seeds(self.method, repeats.plan.run, repeats.plan.problem.settings)
        return Status.RUNNING in repeats.statuses or len(repeats.runs) < seeds


@dataclass(frozen=True)
class Comparison(Displayed):
    experiment: Experiment
    problem: Problem
    outcomes: list[Outcome]  # the current method, then the pins
    view: ViewSettings  # the experiment's, adjusted to show what the theorems bound
    unmeasurable: dict[str, str]  # metrics in view that this problem lacks, and why
    bounds: list[theory.Bound]  # for `theory_subject`
    expectation: theory.Expectation | str | None  # the exact curve, or why there is none

    @property
    def theory_subject(self) -> Outcome:
        return self.outcomes[self.experiment.theory_place]

    @property
    def plan(self) -> Plan | None:
        """The current method's, if it can run."""
        repeats = self.outcomes[0].repeats
        return repeats.plan if repeats else None


def compare(experiment: Experiment, table: Table | None = None, threads: int = CORES) -> Comparison:
    """Run all that an experiment shows. One made on a file of your own needs that file, as `table`."""
    if not isinstance(experiment, Experiment):
        raise InputError("Pass an sgdlab.Experiment, such as sgdlab.Experiment.of({'model': 'ridge'}).")
    task = ComparisonTask(experiment, table)
    task.advance(threads=THREADS.check("threads", threads))
    return task.result()


def shown(view: ViewSettings, model: str = ProblemSettings.model) -> ViewSettings:
    """Theorems bound the mean gap and the mean squared distance, so with theory on those are what is drawn.

    Where no minimiser is known, what needs one gives way to the loss and the gradient.
    """
    if not MODELS[model].convex:
        return view.replace(
            left=_WITHOUT_MINIMISER.get(view.left, view.left), right=_WITHOUT_MINIMISER.get(view.right, view.right)
        )
    if not view.theory:
        return view
    left, right = ("squared_distance" if metric == "distance" else metric for metric in (view.left, view.right))
    return view.replace(left=left, right=right, summary="mean")


class ComparisonTask(Task):
    """Each piece is looked up in `cache` on its own, so changing one method redoes nothing else."""

    def __init__(self, experiment: Experiment, table: Table | None = None, cache: Cache = NO_CACHE) -> None:
        self.experiment, self._cache, self.view = experiment, cache, shown(experiment.view, experiment.problem.model)
        run = experiment.run
        self.source = source = Source(experiment.problem, run.seed, table, cache)
        self.costs = costs = source.costs
        self.points = costs.points(run.repeats, run.epochs)
        metrics = list({"gap", self.view.left, self.view.right})
        seeds = {pin.method: distinct_seeds(pin.method, run, experiment.problem) for pin in experiment.compared}
        self._methods = {
            method: costs.run(method, run.epochs, self.points, metrics).times(count) for method, count in seeds.items()
        }
        super().__init__(*in_turn([costs.data, costs.constants(), *self._methods.values()]))
        self._solvers: dict[Method, RepeatSolver | str] = {}
        self._wanted: Wanted = ()
        self._unmeasurable: dict[str, str] = {}
        self._bounds: list[theory.Bound] = []
        self._exact: theory.Expectation | str | None = None
        self._exact_work = 0.0
        self._set_up_key = (*source.key, "set up")
        self._subject = experiment.compared[experiment.theory_place].method  # of the theory
        self._exact_key = (*source.key, ("exact", self._subject, run.epochs, self.points))

    @property
    def problem(self) -> Problem:
        return self.source.problem

    @property
    def progress(self) -> float:
        """It counts what others have put in the cache, so finished work never waits in the queue."""
        if not self._solvers and self._cache.get(self._set_up_key):
            self._set_up()
        if not self._solvers:
            return 0.0
        left = sum(
            self._methods[method].work * (1 - solver.progress(self._wanted))
            for method, solver in self._solvers.items()
            if isinstance(solver, RepeatSolver)
        )
        if self._exact_work and not self._exact:
            self._exact = self._cache.get(self._exact_key)
            left += 0 if self._exact else self._exact_work
        return 1 - left / self.work

    def steps(self) -> Steps:
        if not self._solvers:
            self._set_up()
        for method, solver in self._solvers.items():
            try:
                yield from solver.steps(self._wanted) if isinstance(solver, RepeatSolver) else ()
            except Slip as slip:
                self._solvers[method] = str(slip)
        if self._exact_work and not self._exact:
            yield from self._find_expectation()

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
        return Comparison(
            self.experiment, self.problem, outcomes, self.view, self._unmeasurable, self._bounds, self._exact
        )

    def _set_up(self) -> None:
        view, run = self.view, self.experiment.run
        metrics = dict.fromkeys(("gap", view.left, view.right))
        with interruptible():
            self._unmeasurable = {metric: reason for metric in metrics if (reason := self._why_not(metric))}
            metrics |= {"objective": None} if "gap" in self._unmeasurable else {}  # it takes the gap's place
            _ = self.problem.smooth and self.problem.L  # reports show it, and later it would be work outside the task
        kinds = (False, True) if view.raw or view.theory else (False,)
        self._wanted = [(metric, raw) for metric in metrics if metric not in self._unmeasurable for raw in kinds]
        solvers = {method: self._solver_for(method) for method in self._methods}
        subject = solvers[self._subject]
        if view.theory and "gap" not in self._unmeasurable and isinstance(subject, RepeatSolver):
            self._bounds = theory.bounds(self.problem, self._subject, run.epochs)
            self._plan_expectation(subject.plan)
        self._solvers = solvers
        self._cache(self._set_up_key, lambda: True, lambda _: 0)

    def _plan_expectation(self, plan: Plan) -> None:
        """Its cost depends on the rank of X, so the task's estimates take it in only now."""
        if reason := theory.expected_refusal(plan.problem, plan.method, plan.run.epochs, plan.points):
            self._exact = f"The exact expectation {reason}."
            return
        work, nbytes = expected_cost(plan)
        room = self._cache.budget / 2 - self.nbytes if self._cache.budget else math.inf
        if nbytes > room:
            self._exact = (
                f"The exact expectation needs {nbytes / 2**20:,.0f} MB, and this server has "
                f"{room / 2**20:,.0f} MB for it: lower d."
            )
            return
        self._exact_work = work / 2
        self.work, self.scratch = self.work + self._exact_work, max(self.scratch, nbytes)

    def _find_expectation(self) -> Steps:
        """Only the curve is cached. The matrix behind it goes with this generator."""
        stages = theory.expected_in_stages(self.problem, self._subject, self.experiment.run.epochs, self.points)
        while True:
            with interruptible():
                found = next(stages)
            if found:
                break
            yield
        self._exact = self._cache(self._exact_key, lambda: found, lambda _: 32 * self.points)

    def _why_not(self, metric: str) -> str:
        problem = self.problem  # a fault in the data ends the whole comparison, not just one metric

        def attempt() -> str:
            try:
                measure(problem, metric, problem.start()[None])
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

        key = (*self.source.key, (method, self.experiment.run))
        return self._cache(key, start, lambda _: self._methods[method].nbytes)
