"""Searching for each method's step, as a series of sweeps."""

import dataclasses
import math
from collections.abc import Generator, Sequence
from typing import Any

import numpy as np

from sgdlab.engine.plan import Plan
from sgdlab.errors import InputError
from sgdlab.interrupts import interruptible
from sgdlab.jobs.cache import NO_CACHE, Cache
from sgdlab.jobs.costs import Cost, Costs, in_turn
from sgdlab.jobs.tasks import Steps, Task
from sgdlab.problems.metrics import floor, measure
from sgdlab.problems.problem import Problem
from sgdlab.settings import Experiment, Method, Pin, RunSettings
from sgdlab.settings.tuning import TuningSettings
from sgdlab.studies.repeats import RepeatSolver
from sgdlab.studies.sweeps import Grid, Sweep, SweepTask
from sgdlab.studies.sweeps.guides import first_step
from sgdlab.studies.tuning.result import Tuned, Tuning
from sgdlab.studies.tuning.search import USUAL_TRIES, Rank, best, search
lazy from sgdlab.data.table import Table

_SEEDS_APART = 1000  # more than are ever reported on
_ROUNDING = 100  # times the floor: gaps below this tie


class TuningTask(Task):
    """Tunes the methods of `pins` on the experiment's problem, or on `source` if that is a problem."""

    def __init__(
        self,
        experiment: Experiment,
        pins: Sequence[Pin],
        settings: TuningSettings,
        source: Problem | Table | None = None,
        cache: Cache = NO_CACHE,
    ) -> None:
        self.experiment, self.pins, self.score = experiment, pins, settings.score
        seed, most = experiment.run.seed, RunSettings.declared()["seed"].high  # type: ignore[attr-defined]
        first = seed + (_SEEDS_APART if seed + 2 * _SEEDS_APART < most else -_SEEDS_APART)
        self._tuning_run = experiment.run.replace(seed=first, repeats=settings.tuning_seeds)
        self._methods = list(dict.fromkeys(pin.method for pin in pins))
        self._sweeps: dict[tuple[Any, ...], SweepTask] = {}  # so that a search that starts again repeats no run
        self._found: dict[Method, Tuned] = {}
        self._source, self._cache = source, cache
        likes = [self._sweep_like(method) for method in self._methods]
        costs, run = likes[0].costs, experiment.run
        points = costs.points(run.repeats)
        reports = [costs.run(method, run.epochs, points, [self.score]).times(run.repeats) for method in self._methods]
        searches = [Cost(like.work, like.nbytes, like.scratch) for like in likes]
        super().__init__(*in_turn([costs.data, *searches, *reports]))

    def _sweep_like(self, method: Method) -> SweepTask:
        """A sweep that is as wide as a whole search, for its estimates."""
        model = method if _has_step(method) else Method()
        run = self._tuning_run.replace(seed=self.experiment.run.seed)  # which draws the rows
        experiment = Experiment(self.experiment.problem, model, run)
        return SweepTask(Grid(experiment, {"step": [1.0] * USUAL_TRIES}, self.score, self._source), self._cache)

    @property
    def progress(self) -> float:
        sweeps = [task for key, task in list(self._sweeps.items()) if key[0] not in self._found]
        tried = sum(task.progress * task.grid.shape[0] for task in sweeps)
        return (len(self._found) + min(0.95, tried / USUAL_TRIES)) / len(self._methods)

    def result(self) -> Tuning:
        """Once it is done."""
        run = self._tuning_run
        results = [dataclasses.replace(self._found[pin.method], name=pin.name) for pin in self.pins]
        return Tuning(self.experiment, self.score, range(run.seed, run.seed + run.repeats), results)

    def steps(self) -> Steps:
        with interruptible():
            problem = self._sweep_like(self._methods[0]).base
            assert problem is not None
            try:
                measure(problem, self.score, problem.start()[None])
            except InputError:
                if self.score != "gap":
                    raise
                self.score = "objective"  # with no known minimum, it puts the steps in the order that the gap would
        for method in self._methods:
            if method not in self._found:
                try:
                    self._found[method] = yield from self._tune(problem, method)
                except InputError as error:
                    self._found[method] = Tuned(method, refusal=str(error))

    def _tune(self, problem: Problem, method: Method) -> Generator[None, None, Tuned]:
        run = self.experiment.run
        Plan(problem, method, run, 2)  # refuses what no step can mend
        tuned = (yield from self._search(problem, method)) if _has_step(method) else Tuned(method)
        solver = RepeatSolver(Plan(problem, tuned.method, run, Costs.of(problem).points(run.repeats)))
        yield from solver.steps([(self.score, False)])
        return dataclasses.replace(tuned, report=solver.result())

    def _search(self, problem: Problem, method: Method) -> Generator[None, None, Tuned]:
        """A step that was set directly is tuned directly. Otherwise its scale is, which follows the problem."""
        name, centre = ("step_scale", 1.0) if method.step is None else ("step", method.step)
        if method.step is None and method.declared()["step_scale"].unless(vars(method)):
            name, centre = "step", 0.01  # a user's own, with no default to scale
        ranks: dict[float, Rank] = {}
        sweeps, rounding = [], _ROUNDING * floor(problem, self.score)
        for values in search(centre, ranks):
            sweeps.append(sweep := (yield from self._sweep(problem, method, name, values, self.score)))
            scores = np.where((sweep.diverged > 0) | sweep.refused, math.inf, sweep.scores)
            ranks |= {value: (max(score, rounding), math.inf) for value, score in zip(values, scores, strict=True)}
            if self.score == "gap" and (solved := [value for value in values if ranks[value][0] == rounding]):
                sweeps.append((yield from self._sweep(problem, method, name, solved, "cost", accuracy=rounding)))
                ranks |= {value: (rounding, cost) for value, cost in zip(solved, sweeps[-1].scores, strict=True)}
        unit = 1.0 if name == "step" else first_step(Plan(problem, method.replace(step_scale=1.0), self._tuning_run, 2))
        value, values = best(centre, ranks), sorted(ranks)
        return Tuned(
            method if value is None else method.replace(**{name: value}),
            step=value and unit * value,
            steps=unit * np.array(values),
            scores=np.array([ranks[value][0] for value in values]),
            runs=sum(sweep.by_seed[~sweep.refused].size for sweep in sweeps),
            epochs=sum(float(sweep.epochs.sum()) for sweep in sweeps),
        )

    def _sweep(
        self, problem: Problem, method: Method, name: str, values: list[float], score: str, **view: float
    ) -> Generator[None, None, Sweep]:
        if (key := (method, score, *values)) not in self._sweeps:
            experiment = Experiment(method=method, run=self._tuning_run)
            experiment = dataclasses.replace(experiment, view=experiment.view.replace(**view))
            self._sweeps[key] = SweepTask(Grid(experiment, {name: values}, score, problem))
        yield from self._sweeps[key]
        sweep = self._sweeps[key].result()
        if sweep.refused.all():
            raise InputError(sweep.refusals[0,])
        return sweep


def _has_step(method: Method) -> bool:
    return not method.declared()["step"].unless(vars(method))
