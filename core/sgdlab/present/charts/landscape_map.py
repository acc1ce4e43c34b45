"""A surface from above or in relief, with paths on it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.landscape.paths import written
from sgdlab.landscape.surfaces.region import Region
from sgdlab.landscape.surfaces.surface import Window
from sgdlab.present.charts import style
from sgdlab.present.charts.style import NEUTRAL, Figure, Trace

Height = Callable[[Any, Any], Any]
_LEVELS = 18
_MARGIN = {"l": 52, "r": 10, "t": 10, "b": 42}
# Low ground is tinted. The second scale is for dark pages.
_SHADES = [[0, "#c3d3e6"], [0.55, "#e8eef5"], [1, "#fbfcfe"]]
_DARK_SHADES = [[0, "#364a66"], [0.55, "#1e2837"], [1, "#13171f"]]
_SYMBOLS_IN_RELIEF = {"cross-thin": "cross", "x-thin": "x", "triangle-up-open": "diamond-open"}  # 3-D has fewer
_HAZE = 0.15
_CLEARANCE = 0.015  # above the ground, whose heights run from 0 to 1


class Track(NamedTuple):
    """A path to draw. Tracks with the same label are one method's."""

    label: str
    colour: str
    times: Any
    points: Floats
    width: float = 2  # thinner for noisy iterates, thicker for their average
    opacity: float = 1
    region: bool = False  # an outline that stands still, such as a noise ball
    dash: str = "dash"  # of such an outline


class MapMark(NamedTuple):
    x: float
    y: float
    symbol: str
    name: str
    written: str = ""  # where its name goes: "top" or "bottom"
    colour: str | None = None
    owner: str = ""  # the label of the method that it is shown and hidden with
    size: float = 10


class Relief:
    """Heights on a grid, squeezed by a logarithm so that contours show the valleys as well as the walls."""

    def __init__(self, height: Height, window: Window, count: int, name: str) -> None:
        self.height, self.window, self.name = height, window, name
        self.x, self.y = window.axes(count)
        values = height(*np.meshgrid(self.x, self.y))
        values[~(np.abs(values) < 1e300)] = np.nan
        known = values[~np.isnan(values)]
        # Quantiles, not extremes, so that a pole does not take all the contours.
        self.low, middle, high = map(float, np.quantile(known if len(known) else [0], [0.002, 0.5, 0.998]))
        span = high - self.low or 1.0
        share = min(max((middle - self.low) / span, 1e-6), 0.5)
        self.knee = span * share**2 / (1 - 2 * share + 1e-3) / 2  # puts the median height a little above half-way
        self.top = float(np.log1p(span / self.knee))
        self.levels = self.level(values)

    def level(self, values: Any) -> Any:
        """About 0 for the lowest ground on the map, and 1 for the highest."""
        with np.errstate(all="ignore"):
            rise = (values - self.low) / self.knee
            return np.clip(np.sign(rise) * np.log1p(np.abs(rise)) / self.top, -0.15, 1.15)

    def ticks(self) -> dict[str, Any]:
        rough = self.low + self.knee * np.expm1(self.top * np.linspace(0.1, 0.9, 5))
        units = 10 ** np.floor(np.log10(np.maximum(np.gradient(rough) / 2, 1e-15 * np.abs(rough) + 1e-300)))
        values = np.round(rough / units) * units + 0.0
        return {"tickvals": self.level(values).tolist(), "ticktext": [f"{v:.8g}".replace("-", "−") for v in values]}


def map_figure(
    relief: Relief, tracks: Sequence[Track], marks: Sequence[MapMark], titles: tuple[str, str], true_angles: bool = True
) -> Figure:
    left, right, bottom, top = window = relief.window
    size = 1 / _LEVELS
    contours = {
        "type": "contour", "x": relief.x, "y": relief.y, "z": relief.levels, "hoverinfo": "skip", "connectgaps": False,
        "contours": {"start": size / 2, "end": 1, "size": size}, "autocontour": False, "zmin": 0, "zmax": 1,
        "line": {"color": style.faint(NEUTRAL, 0.4), "width": 0.7}, "showlegend": False, **_shading(),
        "colorbar": {"title": {"text": relief.name}, "thickness": 8, "len": 0.7, "outlinewidth": 0, "xpad": 6,
                     "tickfont": {"size": 11}, **relief.ticks()},
    }  # fmt: skip
    x_axis, y_axis = _side(titles[0], left, right), _side(titles[1], bottom, top)
    layout = style.layout(x_axis, y_axis | ({"scaleanchor": "x"} if true_angles else {}), f"{window} {titles}")
    paths = []
    for rank, track in reversed(list(enumerate(tracks))):
        path = _path(track, window) | {"legendrank": rank}
        outline = path | {"line": {"color": NEUTRAL, "width": track.width + 3}, "meta": "ink"}
        paths += [outline, path] if track.width > 2 else [path]  # an average stands out from its own iterates
    # A noise ball goes on top of its noise, and the constraint set under everything.
    paths.sort(key=lambda path: 0 if "fill" not in path else -1 if path["line"]["color"] == NEUTRAL else 1)
    return {"data": [contours, *paths, *map(_mark, marks)], "layout": layout | {"margin": _MARGIN}}


def _side(title: str, low: float, high: float) -> dict[str, Any]:
    """Zooming out comes back to the window, however far a path has flown."""
    limits = {"minallowed": low, "maxallowed": high}
    return style.axis(title, range=[low, high], autorangeoptions=limits, constrain="domain", showgrid=False)


def set_tracks(regions: Sequence[Region], window: Window) -> tuple[list[Track], list[MapMark]]:
    """The constraint set with its corners. Of several, the last is the one that lies in the plane."""
    tracks = []
    for region in regions:
        outline, dash = region.outline(max(map(abs, window))), "solid" if region is regions[-1] else "dash"
        tracks.append(Track("the set", NEUTRAL, np.arange(len(outline)), outline, 1.5, region=True, dash=dash))
    corners = regions[-1].corners().tolist() if regions else []
    return tracks, [MapMark(x, y, "square", "corner", size=5) for x, y in corners if window.holds(x, y)]


def start_mark(x: float, y: float, tracks: Sequence[Track]) -> MapMark:
    """Its name goes on the side that the paths do not leave by."""
    rising = sum(np.sign(track.points[:2, 1][-1] - y) for track in tracks) > 0
    return MapMark(x, y, "circle-open", "start", "bottom" if rising else "top")


def exit_mark(track: Track, window: Window) -> MapMark | None:
    """An arrowhead on the edge of the map, where the path last crosses it outwards."""
    inside = window.holds(*track.points.T)
    if not len(exits := np.flatnonzero(inside[:-1] & ~inside[1:])):
        return None
    before, after = track.points[exits[-1] : exits[-1] + 2]
    with np.errstate(all="ignore"):
        shares = np.subtract(window, before.repeat(2)) / (after - before).repeat(2)
    heading_for = (after - before).repeat(2) * (-1, 1, -1, 1) > 0  # the left, right, bottom and top edges
    edge = int(np.where(heading_for, shares, np.inf).argmin())
    x, y = np.clip(before + shares[edge] * (after - before), window[::2], window[1::2]).tolist()
    symbol = "triangle-" + ("left", "right", "down", "up")[edge]
    return MapMark(x, y, symbol, "leaves the map", colour=track.colour, owner=track.label)


def relief_figure(relief: Relief, tracks: Sequence[Track], marks: Sequence[MapMark], titles: tuple[str, str]) -> Figure:
    left, right, bottom, top = relief.window
    labels = list(dict.fromkeys(track.label for track in tracks))
    rings = {"show": True, "start": -1.2, "end": 1.2, "size": 1 / _LEVELS, "color": NEUTRAL, "highlight": False}
    ground = {
        "type": "surface", "x": relief.x, "y": relief.y, "z": relief.levels, "showscale": False, "opacity": 0.9,
        "hoverinfo": "skip", "lighting": {"ambient": 0.85, "diffuse": 0.3, "specular": 0},
        "contours": {"x": {"highlight": False}, "y": {"highlight": False}, "z": rings}, **_shading(),
    }  # fmt: skip
    plain = {"showbackground": False, "showspikes": False, "tickangle": 0, "zeroline": False}
    scene = {
        "xaxis": plain | {"title": {"text": titles[0]}, "range": [left, right], "nticks": 6},
        "yaxis": plain | {"title": {"text": titles[1]}, "range": [bottom, top], "nticks": 6},
        "zaxis": plain | {"title": {"text": relief.name}} | relief.ticks(),
        "aspectmode": "manual", "aspectratio": {"x": 1, "y": 1, "z": 0.55},
        "camera": {"eye": {"x": 0.35, "y": -1.45, "z": 1.3}, "center": {"x": -0.08, "y": 0, "z": -0.15}},
    }  # fmt: skip
    # Depth decides what hides what, so each method floats above those after it. Noise climbs the walls and would
    # still cover the first method, so the noise of the others is only a haze.
    paths = []
    for track in tracks:
        rank = labels.index(track.label)
        opacity = _HAZE if rank and track.opacity < 1 else 1
        paths.append(_lifted_path(track, relief, _CLEARANCE * (len(labels) - rank)) | {"opacity": opacity})
    layout = {"scene": scene, "uirevision": "relief", "margin": dict.fromkeys("lrtb", 0)}
    return {"data": [ground, *paths, *_flags(marks, relief)], "layout": layout}


def _lifted_path(track: Track, relief: Relief, lift: float) -> Trace:
    """A long step is cut into pieces, which follow the ground instead of tunnelling through it."""
    flat, count = _path(track, relief.window), len(track.points)
    fine = np.linspace(0, count - 1, (count - 1) * max(1, min(16, 1500 // count)) + 1)
    x, y, times = (np.interp(fine, np.arange(count), flat[name]) for name in ("x", "y", "customdata"))
    z = np.where(relief.window.holds(x, y), relief.level(relief.height(x, y)) + lift, np.nan)
    line = flat["line"] | {"width": 3 * track.width, "dash": "solid"}
    kept = {name: value for name, value in flat.items() if name not in ("fill", "fillcolor")}
    return kept | {"type": "scatter3d", "mode": "lines", "x": x, "y": y, "z": z, "customdata": times, "line": line}


def _flags(marks: Sequence[MapMark], relief: Relief) -> list[Trace]:
    """The first mark of each name has a line up to its label. The lines fan out, because marks crowd together."""
    left, right = relief.window[:2]
    names, flags = list(dict.fromkeys(mark.name for mark in marks)), []
    for mark in marks:
        foot = float(np.nan_to_num(relief.level(relief.height(mark.x, mark.y)))) + _CLEARANCE
        first = next(other for other in marks if other.name == mark.name) is mark
        rise, lean = first * max(0.2, 1.1 - foot), (0, -0.3, 0.2)[names.index(mark.name) % 3]
        tip = float(np.clip(mark.x + lean * rise * (right - left), left, right))
        flat = _mark(mark)
        symbol = _SYMBOLS_IN_RELIEF.get(mark.symbol, "diamond" if mark.symbol.startswith("triangle") else mark.symbol)
        size = 5 if symbol == "x" else mark.size
        flags.append({name: value for name, value in flat.items() if name != "cliponaxis"} | {
            "type": "scatter3d", "mode": "lines+markers+text", "x": [mark.x, tip], "y": [mark.y] * 2,
            "z": [foot, foot + rise], "text": ["", mark.name * first], "textposition": "top center",
            "line": {"color": NEUTRAL, "width": 2}, "hovertemplate": f"{mark.name}: {written(mark)}<extra></extra>",
            "marker": {"symbol": symbol, "color": flat["marker"]["color"], "size": [size, 0]},
        })  # fmt: skip
    return flags


def _shading() -> Trace:
    return {"colorscale": _SHADES, "meta": {"dark": {"colorscale": _DARK_SHADES}}}


def _path(track: Track, window: Window) -> Trace:
    """`customdata` holds the times, which the player follows."""
    # Far points are pulled in along their direction, to where a browser can still draw them.
    centre = np.array([window.left + window.right, window.bottom + window.top]) / 2
    away = np.abs(track.points - centre).max(axis=1, keepdims=True) / (1000 * window.size)
    x, y = np.where(away > 1, centre + (track.points - centre) / np.maximum(away, 1), track.points).T
    dotted = len(x) <= 160 and track.width == 2
    if track.region:
        return style.line(x, y, track.label, track.colour, track.width, track.dash) | {
            "fill": "toself", "fillcolor": style.faint(track.colour, 0.14), "customdata": track.times,
            "showlegend": False, "meta": {"still": True}, "hoverinfo": "skip", "hovertemplate": None,
        }  # fmt: skip
    return style.line(x, y, track.label, track.colour, track.width) | {
        "mode": "lines+markers" if dotted else "lines", "marker": {"color": track.colour, "size": 4.5},
        "opacity": track.opacity, "customdata": track.times, "showlegend": track.width <= 2,
        "hovertemplate": "(%{x:.6g}, %{y:.6g}) at %{customdata:.6~g}<extra>%{fullData.name}</extra>",
    }  # fmt: skip


def _mark(mark: MapMark) -> Trace:
    marker = {
        "symbol": mark.symbol,
        "size": mark.size,
        "color": mark.colour or NEUTRAL,
        "line": {"width": 2, "color": NEUTRAL},
    }
    return {
        "type": "scatter", "mode": "markers+text" if mark.written else "markers", "x": [mark.x], "y": [mark.y],
        "name": mark.name, "text": [mark.name], "textposition": f"{mark.written or 'top'} center",
        "showlegend": False, "legendgroup": style.as_text(mark.owner or mark.name), "marker": marker,
        "cliponaxis": not mark.owner,
        "textfont": {"size": 12, "weight": "bold"}, "meta": {"mark": True, "still": True},
        "hovertemplate": "%{fullData.name}: (%{x:.6g}, %{y:.6g})<extra></extra>",
    }  # fmt: skip
