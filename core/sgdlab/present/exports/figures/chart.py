"""Draws one chart's description on Matplotlib axes. It knows kinds of trace, and nothing of what they mean."""

import re
import textwrap
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.patheffects import withStroke

from sgdlab.arrays import Floats
from sgdlab.present.charts.style import INK, NEUTRAL, Figure, Trace
from sgdlab.present.exports.figures import look
from sgdlab.present.exports.figures.look import Preset, Signs, colour_of, text_of
from sgdlab.wording import superscript

_LARGEST = 1e100  # beyond it, fitting an axis overflows
_MARKS = 6  # on a line, to tell it from the others
_ANCHORS = {"middle": "center", "auto": "center"}


class Chart:
    """`drawn` pairs each trace that is a line, some marks or an area with its artist."""

    def __init__(self, axes: Any, figure: Figure, preset: Preset, signs: Signs) -> None:
        self.axes, self.layout, self.pixel, self.signs = axes, figure["layout"], preset.pixel, signs
        self.preset = preset
        self.letters = "xyz" if "scene" in self.layout else "xy"
        self.described = {letter: self.layout.get("scene", self.layout).get(f"{letter}axis", {}) for letter in "xyz"}
        self.drawn: list[tuple[Trace, Artist]] = []
        for letter in "xy":
            if self._is_log(letter):
                axes.set(**{f"{letter}scale": "log"})
        painters = {"heatmap": self._cells, "contour": self._contours, "surface": self._surface}
        painters |= {"scatter": self._scatter, "scatter3d": self._scatter}
        for trace in figure["data"]:
            painters[trace["type"]](trace)
        for letter in self.letters:
            self._axis(letter)
        for shape in self.layout.get("shapes", ()):
            self._shape(shape)
        for note in self.layout.get("annotations", ()):
            self._note(note)
        if "scene" in self.layout:
            axes.set_box_aspect([self.layout["scene"]["aspectratio"][letter] for letter in "xyz"], zoom=0.88)
            axes.view_init(elev=48, azim=-72)
        elif "scaleanchor" in self.described["y"]:
            axes.set_aspect("equal", "box" if "range" in self.described["y"] else "datalim")

    def points(self, trace: Trace) -> list[Floats]:
        """With a gap wherever there is nothing that an axis can show."""
        columns = [np.asarray(trace[letter], float) for letter in self.letters]
        return [
            np.where(np.isinf(values) | (values <= 0) & self._is_log(letter), np.nan, values).clip(-_LARGEST, _LARGEST)
            for letter, values in zip(self.letters, columns, strict=True)
        ]

    def _is_log(self, letter: str) -> bool:
        return self.described[letter].get("type") == "log"

    def _scatter(self, trace: Trace) -> None:
        axes, points, mode = self._axes_of(trace), self.points(trace), trace["mode"]
        line, marker = trace.get("line", {}), trace.get("marker", {})
        colour = INK if trace.get("meta") == "ink" else colour_of(line.get("color", marker.get("color", NEUTRAL)))
        style = {"color": colour, "alpha": trace.get("opacity", marker.get("opacity")), "linestyle": "none"}
        if trace.get("fill") == "toself":
            (area,) = axes.fill(*points, color=colour_of(trace["fillcolor"]), linewidth=0)
            if not line.get("width"):
                return self.drawn.append((trace, area))
        if "lines" in mode:
            width = line["width"] * self.pixel * (0.8 if len(points) == 2 else 0.3)
            style |= {"linewidth": width, "linestyle": look.dash_of(line.get("dash", "solid"))}
        if marker.get("symbol") == "arrow":
            head = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "linewidth": 0}
            axes.annotate("", *np.transpose(points)[::-1], arrowprops=head)
        elif "markers" in mode:
            style |= self._marker(marker, colour) | {"clip_on": trace.get("cliponaxis", True)}
        if look.is_method(trace) and "symbol" not in marker and (sign := self.signs.of(line["color"])):
            style |= {"marker": sign[1]} | ({"linestyle": sign[0]} if "lines" in mode else {})
            if "markers" not in mode:
                style |= {"markevery": self._spaced(points[0], sign[3]), "markersize": 8 * self.pixel}
                style |= {"markeredgecolor": "white", "markeredgewidth": 0.7 * self.pixel}
        self.drawn.append((trace, axes.plot(*points, **style)[0]))
        if error := trace.get("error_y"):
            reach = np.nan_to_num([error["arrayminus"], error["array"]], posinf=0).clip(0)
            axes.errorbar(*points, reach, fmt="none", color=colour, linewidth=1.5 * self.pixel)
        if "text" in mode:
            for words, *point in zip(trace["text"], *points, strict=True):
                self._label(text_of(words), point, above=trace["textposition"].startswith("top"))
        return None

    def _axes_of(self, trace: Trace) -> Any:
        """A second y axis is a strip below the first, with no scale of its own."""
        if trace.get("yaxis") != "y2":
            return self.axes
        strip = self.axes.inset_axes([0, 0, 1, self.layout["yaxis2"]["domain"][1]], sharex=self.axes)
        strip.set_axis_off()
        return strip

    def _marker(self, marker: Trace, colour: Any) -> dict[str, Any]:
        symbol, size, outline = marker.get("symbol", "circle"), marker.get("size", 6), marker.get("line", {})
        face = colour_of(marker["color"]) if "color" in marker else colour
        edge, width = outline.get("color", face), min(1, outline.get("width", 0))
        if symbol.endswith(("-open", "-thin")):
            face, edge, width = "none", INK if face == NEUTRAL else face, 1.4
        return {
            "marker": look.symbol_of(symbol), "markersize": np.max(size) * self.pixel,
            "markevery": np.flatnonzero(size).tolist() if np.ndim(size) else None,
            "markerfacecolor": face, "markeredgecolor": edge, "markeredgewidth": width * self.pixel,
            "zorder": 3 if "symbol" in marker else 2,
        }  # fmt: skip

    def _spaced(self, x: Floats, place: int) -> list[int]:
        """Where a line gets its markers. Each method's are shifted, so that they show where lines coincide."""
        known = np.flatnonzero(np.isfinite(x))
        along = np.log(x[known]) if self._is_log("x") else x[known]
        if not len(known):
            return []
        if (np.diff(along) < 0).any():  # a path, which moves most at first
            along = np.sqrt(known)
        shares = (np.arange(_MARKS) + (0.25 + 0.38 * place) % 1) / _MARKS
        return known[along.searchsorted(along[0] + shares * (along[-1] - along[0])).clip(max=len(known) - 1)].tolist()

    def _label(self, words: str, point: list[float], above: bool) -> None:
        style = {"ha": "center", "va": "bottom" if above else "top", "fontsize": 12 * self.pixel, **self._halo()}
        if len(point) == 3:
            self.axes.text(*point, words, **style)
        else:
            self.axes.annotate(
                words, point, (0, (7 if above else -7) * self.pixel), textcoords="offset points", **style
            )

    def _halo(self) -> dict[str, Any]:
        return {"path_effects": [withStroke(linewidth=2.5 * self.pixel, foreground="white")]}

    def _cells(self, trace: Trace) -> None:
        edges = [self._edges(np.asarray(trace[letter], float), self._is_log(letter)) for letter in "xy"]
        shading = {"cmap": look.colour_map(trace), "vmin": trace.get("zmin"), "vmax": trace.get("zmax")}
        # An edge in each cell's own colour closes the seams that PDF viewers leave.
        seams = {"edgecolors": "face", "linewidth": 0.2} if "opacity" not in trace else {"alpha": trace["opacity"]}
        self._colour_bar(trace, self.axes.pcolormesh(*edges, np.ma.masked_invalid(trace["z"]), **shading, **seams))
        for y, row in zip(trace["y"], trace["text"], strict=True) if "texttemplate" in trace else ():
            for x, words in zip(trace["x"], row, strict=True):
                size = trace["textfont"]["size"] * self.pixel
                self.axes.text(x, y, words, ha="center", va="center", fontsize=size, **self._halo())

    @staticmethod
    def _edges(centres: Floats, log: bool) -> Floats:
        along = np.log10(centres) if log else centres
        gaps = np.diff(along) if len(along) > 1 else np.ones(1)
        edges = np.concatenate([[along[0] - gaps[0] / 2], along[:-1] + np.diff(along) / 2, [along[-1] + gaps[-1] / 2]])
        return 10**edges if log else edges

    def _contours(self, trace: Trace) -> None:
        grid, steps = (trace["x"], trace["y"], np.ma.masked_invalid(trace["z"])), trace["contours"]
        levels = np.arange(steps["start"], steps["end"] + steps["size"] / 4, steps["size"])
        shading = {"cmap": look.colour_map(trace), "vmin": trace["zmin"], "vmax": trace["zmax"], "extend": "both"}
        bands = np.linspace(trace["zmin"], trace["zmax"], 17) if steps.get("coloring") == "heatmap" else levels
        self._colour_bar(trace, self.axes.contourf(*grid, bands, **shading))
        self._level_lines(grid, levels, colour_of(trace["line"]["color"]), trace["line"]["width"])

    def _surface(self, trace: Trace) -> None:
        grid, rings = (*np.meshgrid(trace["x"], trace["y"]), trace["z"]), trace["contours"]["z"]
        self.axes.computed_zorder = False  # paths stay in front of the ground
        every_cell = {"rstride": 1, "cstride": 1, "antialiased": False, "rasterized": True}
        self.axes.plot_surface(*grid, cmap=look.colour_map(trace), **every_cell)
        self._level_lines(grid, np.arange(rings["start"], rings["end"], rings["size"]), rings["color"], 0.5)

    def _level_lines(self, grid: Any, levels: Any, colour: Any, width: float) -> None:
        self.axes.contour(*grid, levels, colors=[colour], linewidths=width * self.pixel, linestyles="solid", zorder=1)

    def _colour_bar(self, trace: Trace, shaded: Any) -> None:
        if (described := trace.get("colorbar")) is None or not trace.get("showscale", True):
            return
        beside = self.axes.inset_axes([1.03, 0.05, 0.035, 0.9])  # it follows a map that is kept square
        bar = self.axes.figure.colorbar(shaded, beside, extendfrac=0)
        bar.outline.set_visible(False)
        bar.set_label(text_of(described.get("title", {}).get("text", "")))
        if "ticktext" in described:
            bar.set_ticks(described["tickvals"], labels=described["ticktext"])
        beside.tick_params(labelsize=12 * self.pixel)

    def _axis(self, letter: str) -> None:
        described, axis, log = self.described[letter], getattr(self.axes, f"{letter}axis"), self._is_log(letter)
        if not described.get("visible", True):
            return self.axes.set_axis_off()
        axis.set_label_text(self._fitted(text_of(described.get("title", {}).get("text", "")), letter))
        low, high = self._range(letter)
        if "ticktext" in described:
            self._listed_ticks(axis, described["tickvals"], list(map(text_of, described["ticktext"])), letter == "x")
        elif log and high / low > (100 if letter == "x" else 300):
            axis.set_major_locator(ticker.LogLocator(numticks=7))
            axis.set_major_formatter(lambda value, _: _power(value))
        else:
            even = ticker.MaxNLocator(5, steps=[1, 2, 5, 10])
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)) if log and high / low > 8 else even)
            axis.set_major_formatter(lambda value, _: _amount(value))
        axis.set_minor_locator(ticker.NullLocator())
        axis.grid(described.get("showgrid", True))
        if "z" in self.letters:
            axis.pane.set_visible(False)
            axis.labelpad = 6 * self.pixel
            axis.set_tick_params(labelsize="small", pad=self.pixel)
        return self.axes.set(**{f"{letter}lim": (low, high)})

    def _fitted(self, title: str, letter: str) -> str:
        """In as many lines as the side of this chart's share of the sheet calls for."""
        rows, columns = self.axes.get_gridspec().get_geometry()
        return textwrap.fill(title, self.preset.along(letter, rows, columns))

    @staticmethod
    def _listed_ticks(axis: Any, places: list[float], texts: list[str], across: bool) -> None:
        if not across or sum(map(len, texts)) <= 30:
            axis.set_ticks(places, texts)
        elif len(texts) <= 3:
            axis.set_ticks(places, [textwrap.fill(text, 12, break_long_words=False) for text in texts])
        else:
            slant = {"rotation": 30} if len(texts) <= 10 else {"rotation": 90, "va": "center"}
            axis.set_ticks(places, texts, ha="right", rotation_mode="anchor", fontsize="small", **slant)

    def _range(self, letter: str) -> tuple[float, float]:
        described = self.described[letter]
        if "range" in described:
            return tuple(np.power(10.0, described["range"]) if self._is_log(letter) else described["range"])
        low, high = getattr(self.axes, f"get_{letter}lim")()
        if described.get("autorange") == "reversed":
            return high, low
        low = min(low, 0) if described.get("rangemode") == "tozero" else low
        clips = described.get("autorangeoptions", {})
        if high > clips.get("clipmax", np.inf):  # the margin below was a share of all that is now cut off
            lowest = getattr(self.axes.dataLim, f"{letter}min")
            low, high = max(low, lowest / 3) if self._is_log(letter) else low, clips["clipmax"]
        low = max(low, clips.get("clipmin", -np.inf))
        return high - (high - low) / (1 - described["domain"][0]) if "domain" in described else low, high

    def _coordinates(self, item: dict[str, Any]) -> tuple[str, ...]:
        return tuple("data" if item.get(f"{letter}ref", letter) == letter else "axes fraction" for letter in "xy")

    def _shape(self, shape: dict[str, Any]) -> None:
        line, (across, up) = shape["line"], self._coordinates(shape)
        transform = self.axes.get_xaxis_transform() if up != "data" else self.axes.get_yaxis_transform()
        self.axes.plot(
            [shape["x0"], shape["x1"]], [shape["y0"], shape["y1"]], color=colour_of(line["color"]),
            linewidth=line["width"] * self.pixel, linestyle=look.dash_of(line.get("dash", "solid")), zorder=1.5,
            transform=self.axes.transData if across == up == "data" else transform, scalex=False, scaley=False,
        )  # fmt: skip

    def _note(self, note: dict[str, Any]) -> None:
        coordinates, markup = self._coordinates(note), note["text"]
        point = [  # on a logarithmic axis, a note's place is an exponent
            10.0 ** note[letter] if system == "data" and self._is_log(letter) else note.get(letter, 0.5)
            for letter, system in zip("xy", coordinates, strict=True)
        ]
        if (dot := re.match(r'<span style="color:(#\w+)">●', markup)) and (sign := self.signs.of(dot[1])):
            markup = markup.replace("●", sign[2])
        across, up = (_ANCHORS.get(anchor := note.get(f"{letter}anchor", "auto"), anchor) for letter in "xy")
        style: dict[str, Any] = {"ha": across, "va": up, "textcoords": "offset points", **self._halo()}
        offset = [note.get(f"{letter}shift", 0) * self.pixel for letter in "xy"]
        if "ay" in note:
            offset = [note["ax"] * self.pixel, note["ay"]]
            style |= {"textcoords": ("offset points", "data")}
            style["arrowprops"] = {"arrowstyle": "-", "color": NEUTRAL, "linewidth": self.pixel}
        size = note.get("font", {}).get("size", 13) * self.pixel
        self.axes.annotate(text_of(markup), point, offset, coordinates, fontsize=size, **style)


def _power(value: float) -> str:
    exponent = round(np.log10(value))
    return f"{value:g}" if exponent in (0, 1) else f"10{superscript(exponent)}"


def _amount(value: float) -> str:
    """Ticks that are close together keep the digits that tell them apart."""
    mantissa, _, exponent = f"{value + 0.0:,.10g}".partition("e")
    return (f"{mantissa}×10{superscript(int(exponent))}" if exponent else mantissa).replace("-", "−")
