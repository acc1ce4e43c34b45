"""What is on the Landscape page's stage."""

import functools
from collections.abc import Hashable
from typing import NamedTuple

from sgdlab.errors import InputError, MissingFile
from sgdlab.landscape import Projection, Race, Surface, Survey
from sgdlab.landscape.projection import onto
from sgdlab.landscape.surfaces.plane import PathPlane, kind_of_plane, minimiser
from sgdlab.landscape.surfaces.surface import surface_of
from sgdlab.landscape.task import PlaneTask, RaceTask
from sgdlab.methods.registry import OFFERED
from sgdlab.present.charts.curves import series_of
from sgdlab.present.charts.landscape import Scene, empty_scene, race_scene
from sgdlab.present.charts.landscape_plane import projection_scene
from sgdlab.settings import Method
from sgdlab.settings.landscape import LandscapeSettings, Racer
from sgdlab.studies.comparison import Comparison
from sgdlab.ui.cache import CACHE
from sgdlab.ui.live import IN_THE_QUEUE, Worker
from sgdlab.ui.state import State
from sgdlab.ui.work import REDUCE_COMPARISON


class Stage(NamedTuple):
    """As much as could be made. With no scene and no error, the work is still going on."""

    scene: Scene | None = None
    surface: Surface | None = None
    result: Race | Projection | None = None
    survey: Survey | None = None
    comparison: Comparison | None = None
    error: InputError | None = None


def stage_of(state: State, settings: LandscapeSettings, worker: Worker = IN_THE_QUEUE) -> Stage:
    try:
        return (_plane if settings.surface == "problem" else _race)(state, settings, worker)
    except MissingFile:
        raise  # every page asks for it in the same way
    except InputError as error:
        return Stage(error=error)


def _entered(state: State, racer: Racer) -> Racer:
    """An optimiser of the user's own races as the Playground has it, but for what a race lacks."""
    if (algorithm := OFFERED.get(str(racer))) is None:
        return racer
    method = next((pin.method for pin in state.experiment.compared if pin.method.parts is algorithm), Method(algorithm))
    return method.replace(schedule="constant", average_from=None)


def _race(state: State, settings: LandscapeSettings, worker: Worker) -> Stage:
    settings = settings.replace(racers=[_entered(state, racer) for racer in settings.racers])
    seed, key = state.experiment.run.seed, (settings.surface, settings.formula, settings.reach)
    surface = CACHE(
        ((*key, settings.condition, settings.rotation, settings.race_constraint == "none"),),
        lambda: surface_of(settings),
        lambda _: 2**18,
    )
    try:
        task = worker.work_on(
            state, (settings, seed), lambda: RaceTask(settings, surface, seed, CACHE), "the steps or starts"
        )
    except InputError as error:
        return Stage(empty_scene(settings, surface), surface, error=error)
    race, survey = task.result()
    if race is None:
        return Stage(surface=surface)
    return Stage(race_scene(race, survey.points if survey else ()), surface, race, survey)


def _plane(state: State, settings: LandscapeSettings, worker: Worker) -> Stage:
    experiment, key = state.experiment, worker.source_of(state).key
    draw = functools.partial(_projected, key, settings)
    task = worker.work_on(
        state,
        (experiment, key, settings),
        lambda: PlaneTask(experiment, settings, draw, state.table, CACHE),
        REDUCE_COMPARISON,
    )
    return task.drawing if task.done else Stage()


def _projected(source: tuple[Hashable, ...], settings: LandscapeSettings, comparison: Comparison) -> Stage:
    ran = [(one.colour, one.label, one.repeats.runs[0]) for one in series_of(comparison)]
    if not ran:
        raise InputError(comparison.outcomes[0].refusal)
    experiment, problem = comparison.experiment, comparison.problem
    colours, labels, runs = zip(*ran, strict=True)
    kind = kind_of_plane(runs, settings)
    follows_runs = kind is PathPlane or minimiser(problem) is None
    key = (*source, ("plane", kind, settings.across, settings.up, experiment if follows_runs else None))
    plane = CACHE(key, lambda: kind(runs, settings.across, settings.up), lambda _: 32 * problem.size)
    projection = onto(plane, runs, labels)
    # A method that cannot run has no path, so those after it move up.
    place = max(1, sum(one.repeats is not None for one in comparison.outcomes[: settings.inspect]))
    scene = CACHE(
        (*key, (experiment, settings)),
        lambda: projection_scene(projection, settings.replace(inspect=place), colours),
        lambda _: 2**20,
    )
    return Stage(scene, result=projection, comparison=comparison)
