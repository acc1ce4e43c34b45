"""The sizes of each preset, and Plotly's colours, dashes, symbols and text in Matplotlib's terms."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from matplotlib import colormaps
from matplotlib.colors import Colormap, LinearSegmentedColormap

from sgdlab.present.charts.style import INK
from sgdlab.wording import printable

_PAGE_FONT = 14  # pixels: what the descriptions' sizes are relative to
_DASHES = {"dash": (0, (4, 2)), "dot": (0, (1, 1.6)), "dashdot": (0, (5, 1.6, 1, 1.6)), "longdash": (0, (8, 2))}
_SYMBOLS = {
    "circle": "o", "square": "s", "diamond": "D", "x": "X", "cross": "P", "star": "*", "x-thin": "x", "cross-thin": "+",
    "triangle-up": "^", "triangle-down": "v", "triangle-left": "<", "triangle-right": ">",
}  # fmt: skip
#: What tells methods apart in grey, in the legend's order: a dash, a marker, and that marker as a character.
_SIGNS: tuple[tuple[Any, str, str], ...] = (
    ("solid", "o", "●"), (_DASHES["dash"], "s", "■"), (_DASHES["dashdot"], "^", "▲"), (_DASHES["dot"], "D", "◆"),
    (_DASHES["longdash"], "v", "▼"), ("solid", "P", "✚"), (_DASHES["dash"], "X", "✖"), (_DASHES["dashdot"], "<", "◀"),
    (_DASHES["dot"], ">", "▶"),
)  # fmt: skip


@dataclass(frozen=True)
class Preset:
    width: float  # inches
    height: float  # of the whole, or where charts are stacked, of each
    stacked: bool
    font: float  # points
    small_font: float  # for the stamp
    dpi: int

    @property
    def pixel(self) -> float:
        """A page's pixel, in points."""
        return self.font / _PAGE_FONT

    def characters(self, font: float) -> int:
        """About how many fit across."""
        return int(self.width * 72 / (0.57 * font))

    def along(self, letter: str, rows: int, columns: int) -> int:
        """About how many characters fit along an axis, on a sheet of so many charts."""
        share = 1 / columns if letter == "x" else self.height / self.width * (1 if self.stacked else 0.85 / rows)
        return int(share * self.characters(self.font))

    @property
    def rc(self) -> dict[str, Any]:
        thin = 0.8 * self.pixel
        return {
            "font.family": ["DejaVu Sans", "STIXGeneral"], "font.size": self.font, "text.parse_math": False,
            "text.color": INK, "axes.labelcolor": INK, "axes.edgecolor": INK, "axes.linewidth": thin,
            "axes.spines.top": False, "axes.spines.right": False, "axes.axisbelow": True, "axes.xmargin": 0,
            "grid.color": "#e1e4e8", "grid.linewidth": thin, "legend.frameon": False, "legend.handlelength": 2.8,
            "legend.columnspacing": 1.2, "legend.labelspacing": 0.3, "legend.borderaxespad": 0.1,
            "pdf.fonttype": 42, "svg.hashsalt": "sgdlab",  # journals refuse Type 3 fonts
        } | {
            f"{axis}tick.{name}": value
            for axis in "xy"
            for name, value in {"color": INK, "major.width": thin, "major.size": 4 * self.pixel}.items()
        }  # fmt: skip


PRESETS = {"slide": Preset(40 / 3, 7.5, False, 18, 11, 144), "paper": Preset(3.4, 2.3, True, 8, 6, 600)}


class Signs:
    """Gives each colour in a legend its own dash and marker, the same on every chart."""

    def __init__(self, traces: Iterable[dict[str, Any]]) -> None:
        lines = [trace for trace in traces if is_listed(trace) and "line" in trace and "mode" in trace]
        own = [trace for trace in lines if is_method(trace)]
        self._places = {
            colour: place
            for place, colour in enumerate(dict.fromkeys(trace["line"]["color"] for trace in sorted(own, key=rank)))
        }
        #: Where theory has dashes of its own, the markers must do.
        self._dashed = all(trace["line"].get("dash", "solid") == "solid" for trace in lines)

    def of(self, colour: str) -> tuple[Any, str, str, int] | None:
        """The dash, the marker, its character, and the colour's place. One method alone needs none."""
        if colour not in self._places or len(self._places) == 1:
            return None
        dash, marker, character = _SIGNS[self._places[colour] % len(_SIGNS)]
        return dash if self._dashed else "solid", marker, character, self._places[colour]


def is_listed(trace: dict[str, Any]) -> bool:
    return bool(trace.get("showlegend", True) and trace.get("name"))


def is_method(trace: dict[str, Any]) -> bool:
    """Whether it is a method's own line, rather than theory, an outline or the faint iterates behind it."""
    solid = trace.get("line", {}).get("dash") == "solid" and trace.get("marker", {}).get("symbol") != "arrow"
    return solid and trace.get("meta") != "ink" and trace["name"].startswith(trace["legendgroup"])


def rank(trace: dict[str, Any]) -> int:
    return trace.get("legendrank", 1000)


def dash_of(name: str) -> Any:
    return _DASHES.get(name, "solid")


def symbol_of(name: str) -> str:
    return _SYMBOLS.get(name.removesuffix("-open"), "o")


def colour_of(text: str) -> Any:
    if not text.startswith("rgba("):
        return text
    *channels, opacity = map(float, text[5:-1].split(","))
    return (*(channel / 255 for channel in channels), opacity)


def colour_map(trace: dict[str, Any]) -> Colormap:
    scale = trace["colorscale"]
    if isinstance(scale, str):
        found = colormaps[scale.lower()]
    else:
        found = LinearSegmentedColormap.from_list("", [(share, colour_of(colour)) for share, colour in scale])
    return found.reversed() if trace.get("reversescale") else found


def text_of(markup: str) -> str:
    """Users' own < and & are escaped in a description, so they outlast the tags."""
    return "\n".join(printable(html.unescape(re.sub("<[^>]*>", "", line))) for line in markup.split("<br>"))
