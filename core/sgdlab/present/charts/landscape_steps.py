"""One step under the magnifying glass. Each is a film: a figure whose traces hold a row of x and y for every step."""

from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.landscape import Race, Trajectory
from sgdlab.landscape.oracle import Trial
from sgdlab.landscape.paths import written
from sgdlab.landscape.projection import Shadow
from sgdlab.landscape.racers import region_of, sign_of
from sgdlab.landscape.surfaces.plane import Plane
from sgdlab.present.charts import style
from sgdlab.present.charts.style import NEUTRAL, Figure, Trace
from sgdlab.wording import counted

_CLOUD_ROWS = 80
_MOST_BRACKETS = 8
_MARGIN = {"l": 72, "r": 14, "t": 6, "b": 42}


class Film(NamedTuple):
    figure: Figure
    times: Any
    captions: list[str]

    def frame(self, index: int) -> Figure:
        traces = [trace | {"x": trace["x"][index], "y": trace["y"][index]} for trace in self.figure["data"]]
        return self.figure | {"data": traces}


def step_film(race: Race, path: Trajectory, colour: str) -> Film:
    if not len(path.steps):
        return Film(style.message(f"{path.label} took no step."), [0], [""])
    with np.errstate(all="ignore"):
        draw = _slices if path.trials[0] else _towards_vertex if path.method.algorithm == "frank-wolfe" else _arrows
        return draw(race, path, colour)


def _layout(x_title: str, y_title: str, true_angles: bool = False) -> dict[str, Any]:
    common: dict[str, Any] = {"exponentformat": "power", "nticks": 5, "fixedrange": True}
    y_axis = style.axis(y_title, **common) | ({"scaleanchor": "x"} if true_angles else {})
    return style.layout(style.axis(x_title, **common), y_axis, f"{x_title} {y_title}", margin=_MARGIN)


def _trace(x: Floats, y: Floats, name: str, colour: str, width: float = 2, dash: str = "solid") -> Trace:
    return style.line(x, y, name, colour, width, dash) | {"hovertemplate": "(%{x:.4g}, %{y:.4g})<extra></extra>"}


def _arrow(tail: Floats, vector: Floats, name: str, colour: str, width: float = 2, dash: str = "solid") -> Trace:
    x, y = np.stack([tail, tail + vector], axis=-1).transpose(1, 0, 2)
    head = {"symbol": "arrow", "angleref": "previous", "size": [0, 8 + 1.5 * width], "opacity": 1, "line": {"width": 0}}
    return _trace(x, y, name, colour, width, dash) | {"mode": "lines+markers", "marker": head}


def _arrows(race: Race, path: Trajectory, colour: str) -> Film:
    """The parts of each move, tip to tail."""
    moves, steps = np.diff(path.points, axis=0), path.steps[:, None]
    lengths, origin = np.hypot(*moves.T), np.zeros_like(moves)
    traces = [_arrow(origin, moves, "move", colour, 3.5)]
    slope = ("−" if sign_of(race.settings) > 0 else "") + ("γ∇f ahead" if path.racer == "nesterov" else "γ∇f")
    if path.method.algorithm == "gd":
        carried = path.method.momentum * np.vstack([origin[:1], moves[:-1]])
        pull = -steps * (path.directions - path.noise)
        if path.method.momentum:
            traces.append(_arrow(origin, carried, "momentum", style.colour(6)))
        traces.append(_arrow(carried, pull, slope, NEUTRAL) | {"meta": "ink"})
        if path.noise.any():
            traces.append(_arrow(carried + pull, -steps * path.noise, "noise", NEUTRAL, dash="dot"))
        if region_of(race.settings):
            free = carried - steps * path.directions
            back = np.where(
                np.hypot(*(moves - free).T)[:, None] > 1e-6 * np.hypot(*free.T)[:, None], moves - free, np.nan
            )
            traces.append(_arrow(free, back, "projection", style.colour(3), dash="dash"))
    else:  # an adaptive method rescales each part of g, so only the directions compare
        downhill = -path.directions * (lengths / np.hypot(*path.directions.T))[:, None]
        name = "direction of " + slope.replace("γ", "") + " + noise" * bool(path.noise.any())
        traces.append(_arrow(origin, downhill, name, NEUTRAL) | {"meta": "ink"})
    if path.method.algorithm == "newton":
        traces.append(_model_contour(race, path, colour))
    captions = [
        f"{'' if np.isnan(step) else f'γ = {step:.3g}, '}moves {length:.3g}"
        for step, length in zip(path.steps, lengths, strict=True)
    ]
    layout = _layout("Change in x", "Change in y", true_angles=True)
    return Film({"data": traces, "layout": layout}, np.arange(len(moves)), captions)


def _model_contour(race: Race, path: Trajectory, colour: str) -> Trace:
    """The contour of the quadratic model through each point. Newton's step goes to its centre."""
    hessians = sign_of(race.settings) * np.array([race.surface.hessian(*point) for point in path.points[:-1]])
    # Rays are spread evenly in the model's own metric, or a thin ellipse would get none along its length.
    curvatures, axes = np.linalg.eigh(np.nan_to_num(hessians, posinf=0, neginf=0))
    angles = np.linspace(0, np.pi, 61)
    rays = axes / np.sqrt(np.abs(curvatures))[:, None] @ np.array([np.cos(angles), np.sin(angles)])
    along = -2 * np.einsum("ti,tik->tk", path.directions, rays) / np.einsum("tik,tij,tjk->tk", rays, hessians, rays)
    x, y = (along[:, None] * rays).transpose(1, 0, 2)
    reach = 4 * np.hypot(*np.diff(path.points, axis=0).T) / path.steps
    gap = np.where((curvatures.prod(axis=1) > 0)[:, None] | (np.hypot(x, y) <= reach[:, None]), 0, np.nan)
    return _trace(x + gap, y + gap, "contour of the quadratic model", colour, 1.2, "dash")


def _towards_vertex(race: Race, path: Trajectory, colour: str) -> Film:
    """The point of the set that lies furthest downhill, and the share of the way there that each step goes."""
    region, points, g = region_of(race.settings), path.points[:-1], path.directions
    vertices = np.array([region.constraint.vertex(one) for one in g])
    x, y = np.broadcast_to(region.outline()[::4, :, None], (61, 2, len(g))).transpose(1, 2, 0)
    downhill = -g * (0.5 * region.radius / np.hypot(*g.T))[:, None]
    traces = [
        _trace(x, y, "the set", NEUTRAL, 1.2) | {"showlegend": False},
        _arrow(points, vertices - points, "to the furthest point downhill", colour, 1.2, "dot"),
        _arrow(points, np.diff(path.points, axis=0), "move", colour, 3.5),
        _arrow(points, downhill, "downhill", NEUTRAL) | {"meta": "ink"},
    ]
    layout = _layout("x", "y", true_angles=True)
    for letter in "xy":
        layout[letter + "axis"]["range"] = [-1.5 * region.radius, 1.5 * region.radius]
    captions = [
        f"γ = {step:.3g} of the way to {written(s, 3)}" for step, s in zip(path.steps, vertices + 0.0, strict=True)
    ]
    return Film({"data": traces, "layout": layout}, np.arange(len(g)), captions)


def _slices(race: Race, path: Trajectory, colour: str) -> Film:
    """f along the search's line, with what the search tried."""
    sign, chosen, g = sign_of(race.settings), path.steps[:, None], path.directions
    tried = _padded([[trial.step for trial in trials] for trials in path.trials])
    along = np.nanmax(tried, axis=1, keepdims=True) * np.linspace(0, 1.08, 40)
    if path.racer == "backtracking":  # the first trials may be far up the wall
        along = np.minimum(along, chosen * np.linspace(0, 4.3, 40))
        tried[tried > along[:, -1:]] = np.nan

    def change(steps: Floats) -> Floats:
        x, y = (path.points[:-1, [axis]] - steps * g[:, [axis]] for axis in (0, 1))
        tilt = sign * (path.noise * g).sum(axis=1, keepdims=True)
        changes = race.surface.value(x, y) - path.values[:-1, None] - steps * tilt
        return np.where(np.abs(changes) < 1e30, changes, np.nan)

    traces = [
        _trace(along, change(along), "f", NEUTRAL) | {"meta": "ink", "showlegend": False},
        _trace(tried, change(tried), "trials", NEUTRAL) | {"mode": "markers", "marker": {"size": 6}},
        _trace(chosen, change(chosen), "chosen", colour) | {"mode": "markers", "marker": {"size": 11}},
    ]
    layout = _layout(f"Step γ along {'−' if sign > 0 else ''}{'g' if path.noise.any() else '∇f'}", "Change in f")
    if path.racer == "backtracking":
        ends = along[:, [0, -1]]
        promised = -sign * path.method.values()["armijo_c"] * ends * (g**2).sum(axis=1, keepdims=True)
        traces.append(_trace(ends, promised, "Armijo's line", colour, 1.5, "dash"))
    else:
        bars = _padded([_brackets(trials) for trials in path.trials])
        rows = np.broadcast_to(-(np.arange(bars.shape[1]) // 3), bars.shape).astype(float)
        traces.append(_trace(bars, rows, "brackets", colour, 3) | {"yaxis": "y2"})
        layout["yaxis"] |= {"domain": [0.3, 1], "nticks": 4}
        layout["yaxis2"] = {"domain": [0, 0.27], "visible": False, "fixedrange": True}
        layout["xaxis"]["anchor"] = "y2"
    captions = [
        f"γ = {step:.4g} after {counted(len(trials), 'trial')}"
        for step, trials in zip(path.steps, path.trials, strict=True)
    ]
    return Film({"data": traces, "layout": layout}, np.arange(len(chosen)), captions)


def _brackets(trials: list[Trial]) -> list[float]:
    """The ends of each bracket, with a gap after it. A trial that still slopes down becomes the lower end."""
    low, high, ends = 0.0, np.nan, []
    for step, slope in trials:
        low, high = (step, high) if slope is not None and slope < 0 else (low, step)
        ends += [] if np.isnan(high) else [low, high, np.nan]
    return ends[: 3 * _MOST_BRACKETS] or [np.nan]


def _padded(rows: list[list[float]]) -> Floats:
    width = max(map(len, rows))
    return np.array([row + [np.nan] * (width - len(row)) for row in rows])


def cloud_film(plane: Plane, shadow: Shadow, colour: str) -> Film:
    """Where single rows pull, around their mean. The axes stay put: the mean shrinks to nothing, the cloud does not."""
    problem, run = plane.problem, shadow.run
    rows = np.linspace(0, problem.n - 1, min(problem.n, _CLOUD_ROWS)).astype(int)
    pulls = -np.clip(plane.row_gradients(run.iterates, rows), -1e30, 1e30)
    means = -np.clip(problem.objective.gradients(run.iterates) @ plane.directions, -1e30, 1e30)
    name = "−∇fᵢ" + (f" of {len(rows)} rows" if len(rows) < problem.n else "")
    dots = {"mode": "markers", "marker": {"size": 5, "opacity": 0.6}}
    traces = [
        _trace(pulls[..., 0], pulls[..., 1], name, colour) | dots,
        _arrow(0 * means, means, "mean of all, −∇f", NEUTRAL, 2.5) | {"meta": "ink"},
    ]
    layout = _layout("Across", "Up")
    for letter, reach in zip("xy", 1.1 * np.abs(pulls[0]).max(axis=0) + 1e-12, strict=True):
        layout[letter + "axis"] |= {"range": [-float(reach), float(reach)], "zeroline": True, "showgrid": False}
    spreads = np.sqrt(((pulls - means[:, None]) ** 2).sum(axis=2).mean(axis=1))
    captions = [
        f"mean {mean:.2g}, spread {spread:.2g}" for mean, spread in zip(np.hypot(*means.T), spreads, strict=True)
    ]
    return Film({"data": traces, "layout": layout}, run.epochs, captions)
