"""A race as a scene: the map, the curve beside it, and the film of one method's steps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.landscape import CriticalPoint, Race, Surface
from sgdlab.landscape.racers import region_of, sign_of
from sgdlab.landscape.races import start_of
from sgdlab.present.charts import style
from sgdlab.present.charts.landscape_map import (
    MapMark,
    Relief,
    Track,
    exit_mark,
    map_figure,
    relief_figure,
    set_tracks,
    start_mark,
)
from sgdlab.present.charts.landscape_steps import Film, step_film
from sgdlab.present.charts.style import Figure
from sgdlab.present.charts.ticks import exponents, powers_of_ten
from sgdlab.settings.landscape import RACERS, LandscapeSettings, Racer

SYMBOLS = {"minimum": "cross-thin", "maximum": "triangle-up-open", "saddle": "x-thin", "inconclusive": "square-open"}
_CURVE_MARGIN = {"l": 72, "r": 14, "t": 10, "b": 42}
MOST_TICKS = 5  # the curve's chart is small
_COLOURS = (*style.PALETTE, "#00a0b0", "#5b9e2d", "#b08a00")
_OWN_COLOURS = ("#e0356f", "#7a52b3", "#c2681b", "#3f8f8a")
_GRID, _RELIEF_GRID = 130, 70


class Scene(NamedTuple):
    map: Figure
    curve: Figure
    film: Film
    place: int  # of the inspected method
    inspected: str
    unit: str  # of time: "Step" or "Epoch"
    off_map: Sequence[str] = ()  # the labels of the paths that leave the map


def colour_of(racer: Racer, racers: Sequence[Racer]) -> str:
    """A built-in racer's is fixed. Users' own take theirs in the order in which they entered."""
    if racer in RACERS:
        return _COLOURS[list(RACERS).index(str(racer))]
    return _OWN_COLOURS[[one for one in racers if one not in RACERS].index(racer) % len(_OWN_COLOURS)]


def inspected(settings: LandscapeSettings, count: int) -> int:
    return min(settings.inspect, count) - 1


def race_scene(race: Race, found: Sequence[CriticalPoint] = ()) -> Scene:
    """`found` are more critical points to mark."""
    place = inspected(race.settings, len(race.paths))
    path = race.paths[place]
    film = step_film(race, path, colour_of(path.racer, race.settings.racers))
    figure, off_map = _race_map(race.settings, race.surface, race, found)
    return Scene(figure, _race_curve(race), film, place, path.label, "Step", off_map)


def empty_scene(settings: LandscapeSettings, surface: Surface) -> Scene:
    """The map alone, so that a click can still choose a better start."""
    nothing = style.message("")
    return Scene(_race_map(settings, surface, None, ())[0], nothing, Film(nothing, [0], [""]), 0, "", "Step")


def _race_map(
    settings: LandscapeSettings, surface: Surface, race: Race | None, found: Sequence[CriticalPoint]
) -> tuple[Figure, list[str]]:
    """The map, and the labels of the paths that leave it."""
    paths, start = race.paths if race else [], start_of(settings, surface)
    tracks = [
        Track(path.label, colour_of(path.racer, settings.racers), np.arange(len(path.points)), path.points)
        for path in paths
    ]
    ends = [path.critical for path in paths if path.critical]
    known = [(*point, "minimum") for point in surface.minima] + [(end.x, end.y, end.kind) for end in (*found, *ends)]
    marks = list({f"{x:.4g} {y:.4g}": MapMark(x, y, SYMBOLS[kind], kind) for x, y, kind in known}.values())
    marks.append(start_mark(*start, tracks))
    # The map widens to hold the start, and any end that is not far off.
    near = [end[:2] for end in ends if np.hypot(end.x, end.y) < 5 * surface.window.size]
    x, y = np.array([start, *near]).T
    left, right, bottom, top = window = surface.window
    if x.min() < left or x.max() > right or y.min() < bottom or y.max() > top:
        middle_x, middle_y = (left + right) / 2, (bottom + top) / 2
        factor = max(np.abs(x - middle_x).max() / (right - middle_x), np.abs(y - middle_y).max() / (top - middle_y))
        window = window.grown(1.15 * float(factor))
    relief = Relief(surface.value, window, _RELIEF_GRID if settings.three_d else _GRID, "f")
    exits = [mark for track in tracks if (mark := exit_mark(track, window))]
    draw = relief_figure if settings.three_d else map_figure
    sets, corners = set_tracks([region] if (region := region_of(settings)) else [], window)
    return draw(relief, tracks + sets, corners + marks + exits, ("x", "y")), [mark.owner for mark in exits]


def _race_curve(race: Race) -> Figure:
    """On a log axis where there is a best value to measure from."""
    settings, sign = race.settings, sign_of(race.settings)
    lowest = min(float((sign * path.values).min()) for path in race.paths)
    ends = [sign * path.critical.value for path in race.paths if path.critical]
    region, surface = region_of(settings), race.surface
    ends += [float(surface.value(*point)) for point in surface.minima if sign > 0 and region.holds(point)]
    if region:
        ends.append(region.least_on_outline(lambda x, y: sign * surface.value(x, y), surface.window.size))
    best = min(ends, default=np.inf)
    if settings.curve == "gradient":
        curves = [path.gradient_norms for path in race.paths]
        curves, axis = _logarithmic(curves, "‖∇f‖", curves[0][0])
    elif best < np.inf and lowest >= best - 1e-12 * abs(best):
        shift = f"{'−' if sign * best > 0 else '+'} {abs(best):.6g}"
        title = f"{-best:.6g} − f" if sign < 0 else "f" if abs(best) < 1e-20 else f"f {shift}"
        curves = [sign * path.values - best for path in race.paths]
        curves, axis = _logarithmic(curves, title, max(abs(best), curves[0][0]))
    else:
        curves = [np.clip(path.values, -1e30, 1e30) for path in race.paths]
        heights = np.append(race.surface.samples[2], curves[0][0])
        seen = np.clip(np.concatenate(curves), heights.min() - np.ptp(heights), heights.max() + np.ptp(heights))
        margin = 0.05 * np.ptp(seen) or 1.0
        axis = style.axis("f", range=[float(seen.min() - margin), float(seen.max() + margin)], exponentformat="power")
    traces = [
        style.line(np.arange(len(curve)), curve, path.label, colour_of(path.racer, settings.racers), 2)
        | {"legendrank": rank}
        for rank, (path, curve) in enumerate(zip(race.paths, curves, strict=True))
    ]
    layout = style.layout(style.axis("Steps"), axis, f"{race.surface} {axis}", margin=_CURVE_MARGIN)
    return {"data": traces[::-1], "layout": layout}


def _logarithmic(curves: list[Floats], title: str, scale: float) -> tuple[list[Floats], dict[str, Any]]:
    """Rounding error is a floor, not a hole, and a path that blows up leaves through the top."""
    scale = float(scale) or 1.0
    curves = [np.clip(curve, 1e-16 * scale, 1e30) for curve in curves]
    ticks = powers_of_ten(exponents(np.minimum(curve, 1e4 * scale) for curve in curves), MOST_TICKS)
    return curves, style.axis(title, log=True, autorangeoptions={"clipmax": 1e4 * scale}, **ticks)
