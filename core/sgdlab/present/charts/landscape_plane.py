"""Runs on data as a scene: their shadows on a plane, their curves, and the film of one method's row gradients."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.landscape import Projection
from sgdlab.landscape.surfaces.plane import grid_side, stayed
from sgdlab.landscape.surfaces.surface import Window
from sgdlab.present.charts import style
from sgdlab.present.charts.curves import Series, curves_figure
from sgdlab.present.charts.landscape import MOST_TICKS, SYMBOLS, Scene, inspected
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
from sgdlab.present.charts.landscape_steps import cloud_film
from sgdlab.present.charts.style import Figure
from sgdlab.present.charts.ticks import exponents, powers_of_ten
from sgdlab.settings import ViewSettings
from sgdlab.settings.landscape import LandscapeSettings
from sgdlab.studies.repeats import Repeats

_SHORT_NAMES = {"gap": "f − f*", "objective": "f", "gradient_norm": "‖∇f‖"}


def projection_scene(projection: Projection, settings: LandscapeSettings, colours: Sequence[str] = ()) -> Scene:
    shadows, place = projection.paths, inspected(settings, len(projection.paths))
    colours = colours or [style.colour(place) for place in range(len(shadows))]
    series = [Series(one.label, colour, Repeats([one.run])) for one, colour in zip(shadows, colours, strict=True)]
    metric = shadows[0].metric if settings.curve == "value" else "gradient_norm"
    curve = curves_figure(series, metric, ViewSettings())
    if (y_axis := curve["layout"]["yaxis"])["type"] == "log":
        y_axis |= powers_of_ten(exponents(trace["y"] for trace in curve["data"]), MOST_TICKS)
    y_axis["title"]["text"] = _SHORT_NAMES[metric]
    film = cloud_film(projection.plane, shadows[place], colours[place])
    figure, off_map = _plane_map(projection, settings, colours)
    return Scene(figure, curve, film, place, shadows[place].label, "Epoch", off_map)


def _plane_map(projection: Projection, settings: LandscapeSettings, colours: Sequence[str]) -> tuple[Figure, list[str]]:
    """The map, and the labels of the paths that end off it."""
    plane, window = projection.plane, _window(projection, settings.close_up)
    averages, balls = [], []
    tracks: list[Any] = []
    events: dict[str, MapMark] = {}
    for shadow, colour in zip(projection.paths, colours, strict=True):
        run, noisy = shadow.run, shadow.noisy
        tracks.append(
            Track(shadow.label, colour, run.epochs, shadow.iterates, *((1, 0.5 if tracks else 0.85) if noisy else ()))
        )
        if noisy and len(late := shadow.iterates[run.epochs >= 0.75 * run.epochs[-1]]) >= 10 and stayed(run):
            balls.append(_ball(late, shadow.label, colour))
        for name, t in (("t*", run.plan.t_star), ("averaging starts", run.plan.average_start)):
            if t is not None and t <= run.iteration[-1]:
                first = int(run.iteration.searchsorted(t))
                x, y = shadow.points[first].tolist()
                events.setdefault(name, MapMark(x, y, "diamond", name, colour=colour, owner=shadow.label))
                if name != "t*":
                    averages.append(Track(shadow.label, colour, run.epochs[first:], shadow.points[first:], 3.5))
    x, y = projection.paths[0].points[0].tolist()
    gone = [track for track in tracks if not window.holds(*track.points[-1])]
    (anchor_x, anchor_y), (sets, corners) = (
        plane.coordinates(plane.anchor).tolist(),
        set_tracks(plane.regions(), window),
    )
    symbol, name = (SYMBOLS["minimum"], "w*") if plane.has_minimiser else ("circle-open", "end")
    marks = [*corners, MapMark(anchor_x, anchor_y, symbol, name), *events.values(), start_mark(x, y, tracks)]
    marks = [mark for mark in marks if window.holds(mark.x, mark.y)]
    marks += filter(None, (exit_mark(track, window) for track in gone))
    off_map = [track.label for track in gone]

    height = _SHORT_NAMES[projection.paths[0].metric]
    relief = Relief(plane.value, window, grid_side(plane.problem, plane.problem.n), height)
    across, up = map(style.as_text, plane.titles)
    if settings.three_d:
        short = across.partition(" (curv")[0], up.partition(" (curv")[0]
        return relief_figure(relief, tracks + averages + balls + sets, marks, short), off_map
    figure = map_figure(relief, averages + tracks + balls + sets, marks, (across, up), plane.true_angles)
    if plane.true_angles and plane.problem.l1:
        figure["layout"]["shapes"] = _axes(window)
    # Events happen in the thick of the noise, so their labels stand off at the edges.
    low, high = window.grown(0.93)[2:]
    figure["layout"]["annotations"] = [
        {"text": name, "x": mark.x, "y": mark.y, "ax": -40, "ayref": "y", "ay": low if name == "t*" else high,
         "arrowwidth": 1, "arrowhead": 0, "standoff": 5, "arrowcolor": style.NEUTRAL, "font": {"weight": "bold"},
         "name": style.as_text(mark.owner)}
        for name, mark in events.items()
    ]  # fmt: skip
    return figure, off_map


def _axes(window: Window) -> list[dict[str, Any]]:
    """Where a weight is 0, and an L1 penalty has its kinks."""
    left, right, bottom, top = window
    ends = [(0, 0, bottom, top)] * (left < 0 < right) + [(left, right, 0, 0)] * (bottom < 0 < top)
    line = {"color": style.NEUTRAL, "width": 1, "dash": "dot"}
    return [{"type": "line", "x0": x0, "x1": x1, "y0": y0, "y1": y1, "line": line} for x0, x1, y0, y1 in ends]


def _ball(points: Floats, label: str, colour: str) -> Track:
    """The ellipse two standard deviations around these points."""
    variances, axes = np.linalg.eigh(np.cov(points.T))
    angles = np.linspace(0, 2 * np.pi, 49)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    outline = points.mean(axis=0) + 2 * circle * np.sqrt(np.maximum(variances, 0)) @ axes.T
    return Track(label, colour, angles, outline, region=True)


def _window(projection: Projection, close_up: bool) -> Window:
    """Around the anchor and the paths, leaving out those that blow up."""
    plane = projection.plane
    seen = [anchor := plane.coordinates(plane.anchor[None])]
    noisy = [shadow for shadow in projection.paths if shadow.noisy]
    for shadow in noisy if close_up and noisy else projection.paths:
        if stayed(shadow.run):
            epochs = shadow.run.epochs
            seen.append(shadow.iterates[epochs >= epochs[-1] / 2] if close_up else shadow.iterates)
    if len(seen) == 1:
        seen += [anchor + factor * (projection.paths[0].iterates[:1] - anchor) for factor in (-3, 3)]
    if not close_up:  # a set so large that it does not matter is left out
        seen += [
            one.outline().clip(-one.radius, one.radius)
            for one in plane.regions()
            if one.radius <= 4 * np.abs(np.vstack(seen)).max()
        ]
    points = np.vstack(seen)
    low, high = points.min(axis=0), points.max(axis=0)
    margin = 0.12 * np.maximum(high - low, 0.05 * (high - low).max()) + 1e-7
    if plane.true_angles:
        margin = (1.24 * (high - low).max() * np.array([1.15, 1]) - (high - low)) / 2 + 1e-7
    (left, bottom), (right, top) = (low - margin).tolist(), (high + margin).tolist()
    return Window(left, right, bottom, top)
