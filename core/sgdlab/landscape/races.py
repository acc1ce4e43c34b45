"""Several methods, from one start on one surface."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgdlab.data.streams import Stream, generator
from sgdlab.errors import InputError
from sgdlab.landscape.paths import Trajectory, walk
from sgdlab.landscape.racers import region_of
from sgdlab.landscape.surfaces.surface import Point, Surface, surface_of
from sgdlab.landscape.surfaces.tokens import FormulaError
from sgdlab.settings import Method, RunSettings
from sgdlab.settings.landscape import SURFACES, LandscapeSettings, Racer
from sgdlab.wording import brief, suggest


@dataclass(frozen=True)
class Race:
    settings: LandscapeSettings
    surface: Surface
    paths: list[Trajectory]
    seed: int = 0  # of the gradient noise

    def __getitem__(self, racer: Racer) -> Trajectory:
        if racer not in self.settings.racers:
            raise InputError(f"{brief(racer)} is not in this race: use {', '.join(map(str, self.settings.racers))}.")
        return self.paths[self.settings.racers.index(racer)]

    def __iter__(self) -> Iterator[Trajectory]:
        return iter(self.paths)

    def __repr__(self) -> str:
        return "\n".join(f"{path.label} {path.outcome}." for path in self.paths)


def race(
    surface: str = LandscapeSettings.surface,
    racers: Racer | Sequence[Racer] = LandscapeSettings.racers,
    start: Point | None = None,
    seed: int = 0,
    **settings: Any,
) -> Race:
    """Race methods on a named surface or a formula. `settings` are those of the page's link, such as `race_step`."""
    settings["racers"] = [racers] if isinstance(racers, str | Method) else racers
    if start is not None:
        if np.shape(start) != (2,):
            raise InputError(f"start = {brief(start)} is not a point: give two numbers, as (x, y).")
        settings["start_x"], settings["start_y"] = start
    settled, made = chosen(surface, settings)
    if settled.starts:
        raise InputError("starts is not a setting of race: call multi_start.")
    paths = list(map(runner(settled, made, RunSettings(seed=seed).seed), settled.racers))
    if all(path.refusal for path in paths):
        raise InputError(f"{paths[0].label} {paths[0].outcome}.")
    return Race(settled, made, paths, seed)


def chosen(surface: str, values: dict[str, Any]) -> tuple[LandscapeSettings, Surface]:
    named = not isinstance(surface, str) or surface in SURFACES
    settings = LandscapeSettings.of(
        values | ({"surface": surface} if named else {"surface": "formula", "formula": surface})
    )
    try:
        return settings, surface_of(settings)
    except FormulaError:
        if not named and surface.isalpha() and (hint := suggest(surface, list(SURFACES))):
            raise InputError(f"{brief(surface)} is neither a surface nor a formula.{hint}") from None
        raise


def start_of(settings: LandscapeSettings, surface: Surface) -> Point:
    x, y = surface.start
    x, y = x if settings.start_x is None else settings.start_x, y if settings.start_y is None else settings.start_y
    x, y = region_of(settings).nearest((x, y)).tolist()
    return x, y


def defined_at(surface: Surface, point: Point) -> bool:
    return all(map(math.isfinite, surface.slope.at(*point)))


def runner(settings: LandscapeSettings, surface: Surface, seed: int) -> Callable[[Racer], Trajectory]:
    """Checks that the race can start, and returns what runs one method of it."""
    start = start_of(settings, surface)
    if not settings.racers:
        raise InputError("No method is in the race: choose at least one.")
    if not defined_at(surface, start):
        way_out = (
            "choose another start" if surface.samples.size else "it has no value anywhere on the map, so change it"
        )
        raise InputError(f"f or its gradient is undefined at the start, ({start[0]:g}, {start[1]:g}): {way_out}.")
    # Every method meets the same noise, so their differences are their own.
    noise = settings.gradient_noise * generator(seed, Stream.LANDSCAPE).standard_normal((settings.race_steps, 2))
    return lambda racer: walk(racer, surface, start, settings, noise, seed)
