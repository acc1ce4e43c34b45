"""Running the cells of a grid, a slice of time at a go."""

import collections
import contextlib
import itertools
import math
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine.plan import Plan
from sgdlab.errors import InputError
from sgdlab.interrupts import interruptible
from sgdlab.jobs.source import Source
from sgdlab.jobs.tasks import CORES, Remember, forget, on_threads
from sgdlab.lazy import lazy
from sgdlab.problems.metrics import measure
from sgdlab.problems.problem import Problem
from sgdlab.settings import Method
from sgdlab.studies.repeats import Repeats, RepeatTask, spread
from sgdlab.studies.sweeps.grid import Grid, Place, Size
from sgdlab.studies.sweeps.result import PENDING, REFUSED, STATUSES, Sweep

_LONGEST_SLICE = 0.1  # seconds on one cell between looks at whether to stop


class Outcome(NamedTuple):
    """One cell: an entry for each seed, or the reason that it cannot run."""

    scores: Floats | float
    statuses: list[int] | int  # places in STATUSES
    refusal: str = ""
    band: tuple[float, float, float] = (math.nan, math.nan, math.nan)  # the cell's score, and its range over seeds
    minimiser_score: float = math.nan


class _End:
    """One end of the waiting cells. They are in order of their problem, so only the latest problem is kept.

    Threads work from both ends, so that one runs while the other finds an optimum.
    """

    def __init__(self, take: Callable[[], Place], put_back: Callable[[Place], None]) -> None:
        self.take, self.put_back, self.lock = take, put_back, threading.Lock()
        self.changes: dict[str, Any] | None = None
        self.problem: Problem | str = ""


class SweepTask:
    """Several threads, and several users, may advance one task. `places` limits it to some of the cells."""

    def __init__(self, grid: Grid, remember: Remember = forget, places: Iterable[Place] | None = None) -> None:
        self.grid, self._remember = grid, remember
        settings = grid.experiment.problem
        sized = settings if settings.dataset == "simulated" and not isinstance(grid.source, Problem) else self._unswept
        self.work, self.nbytes = grid.cost(Size(sized.n, sized.d))
        self._waiting = collections.deque(grid.places() if places is None else places)
        self._total, self._wanted = len(self._waiting), [(grid.metric, False)]
        self._scores = np.full((*grid.shape, grid.seeds), np.nan)
        self._statuses = np.full(self._scores.shape, PENDING, np.int8)
        self._bands, self._minimiser_scores = np.full((*grid.shape, 3), np.nan), np.full(grid.shape, np.nan)
        self._minimiser_score_of = weakref.WeakKeyDictionary[Problem, float]()
        self._refusals: dict[Place, str] = {}
        self._curves: dict[Place, Repeats] = {}
        self._begun: dict[Place, RepeatTask] = {}
        self._ended = 0
        waiting = self._waiting
        self._ends = [_End(waiting.popleft, waiting.appendleft), _End(waiting.pop, waiting.append)]
        self._advancing, self._recording = threading.Lock(), threading.Lock()

    @lazy
    def _unswept(self) -> Problem:
        return self.grid.base_problem(self._remember)

    @property
    def base(self) -> Problem | None:
        """The problem of every cell, or None where it is swept: the unswept one may be larger than any of those."""
        return None if self.grid.of_problem else self._unswept

    @property
    def done(self) -> bool:
        return self._ended == self._total

    @property
    def progress(self) -> float:
        with self._recording:
            return (self._ended + sum(cell.progress(self._wanted) for cell in list(self._begun.values()))) / self._total

    def advance(self, seconds: float = math.inf, threads: int = CORES) -> None:
        deadline = time.perf_counter() + seconds
        ends, stop = itertools.cycle(self._ends), threading.Event()

        def work() -> None:
            end = next(ends)
            while self._advance_cell(end, deadline) and not stop.is_set() and time.perf_counter() < deadline:
                pass

        if self._advancing.acquire(timeout=-1 if seconds == math.inf else max(seconds, 0)):
            try:
                if self._waiting:
                    on_threads(work, min(threads, len(self._waiting)))
                if self.done:
                    self._ends = []
            finally:
                stop.set()  # after Ctrl-C or an error, the other threads must not carry on to the end
                self._advancing.release()

    def record(self, place: Place, outcome: Outcome) -> None:
        with self._recording:
            self._scores[place], self._statuses[place] = outcome.scores, outcome.statuses
            self._bands[place], self._minimiser_scores[place] = outcome.band, outcome.minimiser_score
            if outcome.refusal:
                self._refusals[place] = outcome.refusal
            self._begun.pop(place, None)
            self._ended += 1

    def outcome(self, place: Place) -> Outcome:
        seeds, refusal = (self._scores[place], self._statuses[place].tolist()), self._refusals.get(place, "")
        return Outcome(*seeds, refusal, tuple(self._bands[place]), self._minimiser_scores[place])

    def result(self) -> Sweep:
        """All that is ready so far."""
        with self._recording:
            return Sweep(
                self.grid, self._scores.copy(), self._statuses.copy(), self._bands.copy(),
                self._minimiser_scores.copy(), dict(self._refusals), dict(self._curves),
            )  # fmt: skip

    def _advance_cell(self, end: _End, deadline: float) -> bool:
        """Whether there was a cell to work on."""
        try:
            place = end.take()
        except IndexError:
            return False
        outcome = None
        try:
            cell = self._begun[place] = self._begun.get(place) or RepeatTask(self._plan(place, end))
            cell.advance(min(deadline - time.perf_counter(), _LONGEST_SLICE), 1, self._wanted)
            if cell.progress(self._wanted) == 1:
                outcome = self._score(place, cell.result(self._wanted))
        except InputError as error:
            outcome = Outcome(math.nan, REFUSED, str(error))
        finally:
            if outcome is None:
                end.put_back(place)
        if outcome is not None:
            self.record(place, outcome)
        return True

    def _plan(self, place: Place, end: _End) -> Plan:
        grid, values = self.grid, self.grid.values(place)
        changes, run = {name: values.pop(name) for name in grid.of_problem}, grid.experiment.run
        with end.lock:
            if end.changes != changes:
                end.problem, end.changes = self._problem_or_refusal(changes), changes
            problem = end.problem
        if isinstance(problem, str):
            raise InputError(problem)
        if "epochs" in values:
            run = run.replace(epochs=values.pop("epochs"))
        return Plan(problem, Method(**vars(grid.experiment.method) | values), run, grid.points(problem))

    def _problem_or_refusal(self, changes: dict[str, Any]) -> Problem | str:
        try:
            with interruptible():
                problem = self._make_problem(changes)
                measure(problem, self.grid.metric, np.zeros((1, problem.d)))  # refuse before running, not after
                if self.grid.scores_minimiser:
                    with contextlib.suppress(InputError):  # there may be none, and the runs still have their scores
                        self._minimiser_score_of[problem] = measure(problem, self.grid.metric, problem.w_star[None])[0]
        except InputError as error:
            return str(error)
        return problem

    def _make_problem(self, changes: dict[str, Any]) -> Problem:
        experiment, source = self.grid.experiment, self.grid.source
        if not changes:
            return self._unswept
        if list(changes) == ["lam"] or isinstance(source, Problem):
            return Problem(self._unswept.data, self._unswept.model, changes["lam"])
        return Source(experiment.problem.replace(**changes), experiment.run.seed, source).problem

    def _score(self, place: Place, repeats: Repeats) -> Outcome:
        grid, statuses = self.grid, [STATUSES.index(run.status) for run in repeats.runs]
        if grid.curves:
            self._curves[place] = repeats
        if grid.score == "cost":
            accuracy = grid.experiment.view.accuracy
            scores, band = repeats.epochs_to(accuracy), repeats.epochs_to_stay(accuracy, grid.summary)
        else:
            scores = repeats.finals(grid.metric)
            band = spread(scores, grid.summary)
        return Outcome(scores, statuses, "", band, self._minimiser_score_of.get(repeats.problem, math.nan))


def run_cells(grid: Grid, places: list[Place]) -> list[Outcome]:
    """One job for an executor."""
    task = SweepTask(grid, places=places)
    task.advance(threads=1)
    return [task.outcome(place) for place in places]
