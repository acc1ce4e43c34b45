"""A race with its multi-start, or runs with their plane, as one task that a page can watch and drop."""

import contextlib
import functools
import itertools
from collections.abc import Callable
from typing import Any

from sgdlab.errors import InputError
from sgdlab.interrupts import interruptible
from sgdlab.jobs.cache import NO_CACHE, Cache
from sgdlab.jobs.costs import Cost, in_turn
from sgdlab.jobs.tasks import Steps, Task
from sgdlab.landscape.races import Race, runner
from sgdlab.landscape.starts import SEARCH_STEPS, Survey, search, survey_of
from sgdlab.landscape.surfaces.plane import EigenPlane, grid_side
from sgdlab.landscape.surfaces.surface import Surface
from sgdlab.lazy import lazy
from sgdlab.problems import needs
from sgdlab.settings import Experiment
from sgdlab.settings.landscape import LandscapeSettings
from sgdlab.studies.comparison import Comparison, ComparisonTask
lazy from sgdlab.data.table import Table

_OPERATION_WORK = 200  # one operation of a formula, in the units of `Cost.work`
_TRIALS = 12  # a usual line search's
_HEIGHTS = 3000  # points of a path and its average that are lifted on to a surface in relief


class RaceTask(Task):
    """Each path and each search is cached on its own, so a new start repeats no multi-start."""

    def __init__(self, settings: LandscapeSettings, surface: Surface, seed: int, cache: Cache = NO_CACHE) -> None:
        self.settings, self.surface, self.seed, self._cache = settings, surface, seed, cache
        run, starts = runner(settings, surface, seed), settings.starts or 0
        key = (surface.formula, surface.window, surface.step, settings.goal, seed)
        walking = settings.replace(starts=None, curve="value", three_d=False, inspect=1)
        path_bytes = 200 * _TRIALS * settings.race_steps
        self._jobs: list[tuple[Any, Callable[[], Any], int]] = [
            *(((*key, walking, racer), functools.partial(run, racer), path_bytes) for racer in settings.racers),
            *(((*key, k), functools.partial(search, surface, settings.goal, seed, k), 0) for k in range(starts)),
        ]
        self._results: list[Any] = list(itertools.takewhile(bool, (cache.get((key,)) for key, *_ in self._jobs)))
        evaluations = settings.race_steps * (len(settings.racers) + 2 * _TRIALS) + starts * SEARCH_STEPS * _TRIALS
        super().__init__(evaluations * (surface.slope.length + 20) * _OPERATION_WORK, path_bytes * len(settings.racers))

    @property
    def progress(self) -> float:
        return len(self._results) / len(self._jobs)

    def steps(self) -> Steps:
        for key, job, nbytes in self._jobs[len(self._results) :]:
            self._results.append(self._cache((key,), job, lambda _, size=nbytes: size))  # type: ignore[misc]
            yield

    def result(self) -> tuple[Race | None, Survey | None]:
        """Each once it is whole. The race comes first, so it can be shown while the searches go on."""
        count = len(self.settings.racers)
        paths, searches = self._results[:count], self._results[count:]
        survey = survey_of(self.surface, self.settings.goal, searches) if searches and self.done else None
        return Race(self.settings, self.surface, paths, self.seed) if len(paths) == count else None, survey


class PlaneTask[T](Task):
    """An experiment's runs, then `draw` of them. That visits every row too, so it must be counted and queued.

    `draw` keeps its costly parts in `cache`: once anyone has drawn these settings, the task is done at once.
    """

    def __init__(
        self,
        experiment: Experiment,
        settings: LandscapeSettings,
        draw: Callable[[Comparison], T],
        table: Table | None = None,
        cache: Cache = NO_CACHE,
    ) -> None:
        self._runs, self._draw = ComparisonTask(experiment, table, cache), draw
        source = self._runs.source
        self._cache, self._drawn = cache, (*source.key, ("drawn", experiment, settings))
        costs, paths = self._runs.costs, len(experiment.compared)
        like = costs.like
        heights = grid_side(like, costs.n) ** 2 + paths * _HEIGHTS * settings.three_d
        ground = costs.curve("objective", heights)
        if like.convex:  # a score takes three numbers on the plane
            ground = Cost(heights * (costs.n * like.loss.width() * 15 + like.size * bool(like.l1)), 0, 2**24)
        axes = Cost(6e4 * like.size, 0, min(6000 * like.size, 2**26 + 1600 * like.size))  # principal directions
        if settings.plane in ("auto", "eigenvectors") and not needs.unmet(like, EigenPlane.needs):
            axes = costs.spectrum(
                min(costs.n, like.size) if like.size == like.d and not like.data.sparse else like.size
            )
        gradients = costs.curve("gradient_norm", paths * self._runs.points)
        drawing = in_turn([axes, ground, gradients])
        super().__init__(self._runs.work + drawing.work, self._runs.nbytes, drawing.scratch)
        self._share = self._runs.work / self.work

    @property
    def peak_bytes(self) -> int:
        return self._runs.peak_bytes + self.scratch

    @property
    def progress(self) -> float:
        runs = self._runs.progress
        return runs if self._ended or self._cache.get(self._drawn) else runs * self._share

    def steps(self) -> Steps:
        yield from self._runs
        with interruptible(), contextlib.suppress(InputError):  # asking for the drawing raises it again
            _ = self.drawing
        self._cache(self._drawn, lambda: True, lambda _: 0)

    @lazy
    def drawing(self) -> T:
        """Only once it is done."""
        return self._draw(self._runs.result())
