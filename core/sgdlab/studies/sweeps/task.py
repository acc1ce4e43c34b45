"""Running the cells of a grid: a coarse picture first, and side by side where they share their draws."""

import contextlib
import itertools
import math
import threading
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine import lanes
from sgdlab.engine.plan import Plan
from sgdlab.engine.run import Run
from sgdlab.engine.solver import Solver
from sgdlab.engine.status import Status
from sgdlab.errors import InputError
from sgdlab.interrupts import interruptible
from sgdlab.jobs.cache import NO_CACHE, Cache
from sgdlab.jobs.costs import Costs
from sgdlab.jobs.source import OBJECTIVE, Source
from sgdlab.jobs.tasks import CORES, Steps, Task, side_by_side
from sgdlab.lazy import lazy
from sgdlab.problems.metrics import measure
from sgdlab.problems.problem import Problem
from sgdlab.studies.repeats import Repeats, distinct_seeds, spread
from sgdlab.studies.sweeps.grid import Grid, Index
from sgdlab.studies.sweeps.result import REFUSED, STATUSES, CellScores, Sweep

_PACKS_AT_ONCE = 4 * CORES  # planned ahead, and shared out among threads
_FIRST_CELLS = 2 * lanes.WIDTH  # enough for a coarse picture
type Pack = dict[Index, Plan]


class SweepTask(Task):
    """`places` limits it to some of the cells."""

    def __init__(self, grid: Grid, cache: Cache = NO_CACHE, places: Sequence[Index] | None = None) -> None:
        self.grid, self._cache, self._places = grid, cache, places
        settings = grid.experiment.problem
        simulated = settings.dataset == "simulated" and not isinstance(grid.source, Problem)
        self.costs = Costs.of_simulated(settings) if simulated else Costs.of(self._unswept)
        super().__init__(*grid.cost(self.costs))
        self._total = math.prod(grid.shape) if places is None else len(places)
        self.first_look = _FIRST_CELLS / self._total if self._total > 3 * _FIRST_CELLS else 1.0
        self._sweep, self._recorded, self._recording = Sweep(grid), 0, threading.Lock()
        self._solvers: dict[Index, dict[int, Solver]] = {}  # of the cells in progress, by seed

    @lazy
    def _unswept(self) -> Problem:
        return self.grid.base_problem(self._cache)

    @property
    def base(self) -> Problem | None:
        """The problem of every cell, or None where it is swept: the unswept one may be larger than any of those."""
        return None if self.grid.of_problem else self._unswept

    @property
    def progress(self) -> float:
        with self._recording:
            begun = sum(solver.progress for seeds in self._solvers.values() for solver in seeds.values())
            return (self._recorded + 0.9 * begun / self.grid.seeds) / self._total

    def result(self) -> Sweep:
        """All that is ready so far."""
        with self._recording:
            return self._sweep.copy()

    def record(self, place: Index, scores: CellScores) -> None:
        with self._recording:
            self._recorded += bool(self._sweep.pending_at(place))
            self._sweep.record(place, scores)
            self._solvers.pop(place, None)

    def steps(self) -> Steps:
        waiting = filter(self._sweep.pending_at, self.grid.places() if self._places is None else self._places)
        by_problem = itertools.groupby(waiting, self.grid.problem_values)
        jobs = [self._run_problem(changes, list(places)) for changes, places in by_problem]
        yield from jobs[0] if len(jobs) == 1 else side_by_side(jobs)

    def _run_problem(self, changes: dict[str, Any], places: list[Index]) -> Steps:
        try:
            with interruptible():
                problem = self._problem(changes)
                measure(problem, self.grid.metric, problem.start()[None])  # refuse before running, not after
                exact = self._minimiser_score(problem)
        except InputError as error:
            return self._refuse(places, error)
        plans = self._plans(problem, places)
        packs = lanes.packed(plans) if self.grid.in_lanes else ({place: plan} for place, plan in plans)
        for some in itertools.batched(packs, _PACKS_AT_ONCE, strict=False):
            yield from side_by_side(job for pack in some for job in self._jobs(pack, exact))

    def _problem(self, changes: dict[str, Any]) -> Problem:
        if not changes:
            return self._unswept
        if changes.keys() <= set(OBJECTIVE):
            return self._unswept.replace(**changes)
        experiment, table = self.grid.experiment, self.grid.source
        assert not isinstance(table, Problem)
        return Source(experiment.problem.replace(**changes), experiment.run.seed, table).problem

    def _minimiser_score(self, problem: Problem) -> float:
        if self.grid.scores_minimiser:
            with contextlib.suppress(InputError):  # there may be none, and the runs still have their scores
                return float(measure(problem, self.grid.metric, problem.w_star[None])[0])
        return math.nan

    def _plans(self, problem: Problem, places: list[Index]) -> Iterator[tuple[Index, Plan]]:
        for place in places:
            try:
                yield place, self.grid.plan_at(place, problem)
            except InputError as error:
                self._refuse([place], error)

    def _jobs(self, pack: Pack, exact: float) -> list[Steps]:
        """One for each seed. The last to end scores the pack."""
        plans, ended = list(pack.values()), itertools.count(1)
        run = plans[0].run
        seeds = range(run.seed, run.seed + distinct_seeds(plans[0].method, run, plans[0].problem.settings))
        found: dict[int, list[Solver]] = {}

        def job(seed: int) -> Steps:
            try:
                found[seed] = lanes.solvers(plans, seed) if self.grid.in_lanes else [Solver(plans[0], seed)]
                with self._recording:
                    for place, solver in zip(pack, found[seed], strict=True):
                        if self._sweep.pending_at(place):  # unless another seed was refused
                            self._solvers.setdefault(place, {})[seed] = solver
                while running := [solver for solver in found[seed] if not solver.done]:
                    for solver in running:
                        solver.advance()
                    yield None
                if next(ended) == len(seeds):
                    runs = [[solver.result() for solver in found[seed]] for seed in seeds]
                    finals = np.array([_finals(of_seed, self.grid.metric) for of_seed in runs])
                    for place, of_cell, scores in zip(pack, zip(*runs, strict=True), finals.T, strict=True):
                        self.record(place, (yield from self._score(Repeats(of_cell), scores, exact)))
            except InputError as error:
                self._refuse(list(pack), error)

        return list(map(job, seeds))

    def _score(self, repeats: Repeats, scores: Floats, exact: float) -> Generator[None, None, CellScores]:
        """Measures whole curves only where they are drawn, or where one ends near enough the target to reach it."""
        grid, accuracy = self.grid, self.grid.experiment.view.accuracy
        reached = grid.score == "cost" and scores.min() <= 2 * accuracy
        for run in repeats.runs if grid.curves or reached else ():
            run.metric(grid.metric)
            yield None
        if reached:
            scores, band = repeats.epochs_to(accuracy), repeats.epochs_to_stay(accuracy, grid.summary)
        else:
            scores = np.full_like(scores, np.inf) if grid.score == "cost" else scores
            band = spread(scores, grid.summary)
        statuses = [STATUSES.index(run.status) for run in repeats.runs]
        epochs = sum(run.final_cost for run in repeats.runs) / repeats.problem.n
        return CellScores(scores, statuses, "", band, exact, epochs, repeats if grid.curves else None)

    def _refuse(self, places: list[Index], error: InputError) -> None:
        for place in places:
            self.record(place, CellScores(math.nan, REFUSED, str(error)))


def _finals(runs: list[Run], metric: str) -> Floats:
    """Of runs on one problem, in one product."""
    finals, ended = np.full(len(runs), np.inf), [run.status is not Status.DIVERGED for run in runs]
    if any(ended):
        finals[ended] = measure(runs[0].problem, metric, np.array([run.w for run in runs])[ended])
    return finals


def run_cells(grid: Grid, places: list[Index]) -> list[CellScores]:
    """One job for an executor."""
    task = SweepTask(grid, places=places)
    task.advance(threads=1)
    return list(map(task.result().scores_at, places))
