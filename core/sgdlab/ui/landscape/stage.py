"""What is on the Landscape page's stage: finding it, and handing it to the player."""

import functools
from typing import Any, NamedTuple

from sgdlab.errors import InputError, MissingFile
from sgdlab.landscape import Projection, Race, Surface, Survey
from sgdlab.landscape.projection import onto
from sgdlab.landscape.surfaces.plane import Plane
from sgdlab.landscape.surfaces.surface import surface_of
from sgdlab.landscape.task import PlaneTask, RaceTask
from sgdlab.present.charts.landscape import Scene, empty_scene, projection_scene, race_scene
from sgdlab.present.charts.style import colour
from sgdlab.settings.landscape import LandscapeSettings
from sgdlab.studies.comparison import Comparison
from sgdlab.ui import chart
from sgdlab.ui.cache import CACHE
from sgdlab.ui.state import State
from sgdlab.ui.work import REDUCE_COMPARISON, source_of, work_on


class Stage(NamedTuple):
    """As much as could be made. With no scene and no error, the work is still going on."""

    scene: Scene | None = None
    surface: Surface | None = None
    result: Race | Projection | None = None
    survey: Survey | None = None
    comparison: Comparison | None = None
    error: InputError | None = None


def stage_of(state: State, settings: LandscapeSettings) -> Stage:
    try:
        return _plane(state, settings) if settings.surface == "problem" else _race(state, settings)
    except MissingFile:
        raise  # every page asks for it in the same way
    except InputError as error:
        return Stage(error=error)


def _race(state: State, settings: LandscapeSettings) -> Stage:
    seed, key = state.experiment.run.seed, (settings.surface, settings.formula, settings.reach)
    surface = CACHE(((*key, settings.condition, settings.rotation),), lambda: surface_of(settings), lambda _: 2**18)
    try:
        task = work_on(state, (settings, seed), lambda: RaceTask(settings, surface, seed, CACHE), "the steps or starts")
    except InputError as error:
        return Stage(empty_scene(settings, surface), surface, error=error)
    race, survey = task.result()
    if race is None:
        return Stage(surface=surface)
    return Stage(race_scene(race, survey.points if survey else ()), surface, race, survey)


def _plane(state: State, settings: LandscapeSettings) -> Stage:
    experiment, draw = state.experiment, functools.partial(_projected, state, settings)
    task = work_on(
        state,
        (experiment, source_of(state).key, settings),
        lambda: PlaneTask(experiment, settings, draw, state.table, CACHE),
        REDUCE_COMPARISON,
    )
    return task.drawing if task.done else Stage()


def _projected(state: State, settings: LandscapeSettings, comparison: Comparison) -> Stage:
    ran = [
        (colour(number), one.label, one.repeats.runs[0])
        for number, one in zip(comparison.experiment.colours, comparison.outcomes, strict=True)
        if one.repeats
    ]
    if not ran:
        raise InputError(comparison.outcomes[0].refusal)
    experiment, problem = state.experiment, comparison.problem
    key = (*source_of(state).key, ("plane", settings.across, settings.up))
    plane = CACHE(key, lambda: Plane(problem, settings.across, settings.up), lambda _: 24 * (problem.n + problem.d))
    colours, labels, runs = zip(*ran, strict=True)
    projection = onto(plane, runs, labels)
    # A method that cannot run has no path, so those after it move up.
    place = max(1, sum(one.repeats is not None for one in comparison.outcomes[: settings.inspect]))
    scene = CACHE(
        (*key, (experiment, settings)),
        lambda: projection_scene(projection, settings.replace(inspect=place), colours),
        lambda _: 2**20,
    )
    return Stage(scene, result=projection, comparison=comparison)


def player(state: State, settings: LandscapeSettings, stage: Stage) -> None:
    def start_at(point: Any) -> None:
        try:
            x, y = point
            state.update(**LandscapeSettings(start_x=x, start_y=y).changed())
        except (TypeError, ValueError) as error:
            state.ignored = [str(error)]

    stamp = state.experiment.stamp
    if stage.surface:
        written = (f"{name} = {settings.declared()[name].write(value)}" for name, value in settings.changed().items())
        stamp = " | ".join(["SGD Lab", f"f = {stage.surface.formula}", *written, f"seed = {state.experiment.run.seed}"])
    data = {"scene": stage.scene and stage.scene._asdict(), "stamp": stamp, "clickable": stage.surface is not None}
    chart.mount("player", "player", data, {"start": start_at})
