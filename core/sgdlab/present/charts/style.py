"""The look that all figures share. Theme colours are left out: the page, or the export, supplies them."""

import html
import textwrap
from typing import Any

Figure = dict[str, Any]  # {"data": [...], "layout": {...}}, as Plotly takes it
Trace = dict[str, Any]  # one of its "data"

#: After Okabe and Ito's and Paul Tol's colour-blind-safe sets, at a lightness that shows on white and on near-black.
PALETTE = ("#1f7fd1", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#8a6fdf", "#999933", "#a5705a")
NEUTRAL, INK = "#7f8793", "#1f2733"
LINE_WIDTH = 2.5


def colour(place: int) -> str:
    return PALETTE[place % len(PALETTE)]


def faint(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def as_text(text: str) -> str:
    """Users' text for a chart, where Plotly would otherwise read tags, %{templates} and $TeX$."""
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def axis(title: str, log: bool = False, **more: Any) -> dict[str, Any]:
    powers = {"type": "log", "exponentformat": "power", "minexponent": 1, "minorloglabels": "complete", "nticks": 4}
    kind = powers if log else {"type": "linear"}
    return {
        "title": {"text": title, "standoff": 6},
        "zeroline": False,
        "ticks": "outside",
        "ticklen": 4,
        **kind,
        **more,
    }


def layout(x: dict[str, Any], y: dict[str, Any], view: str, **more: Any) -> dict[str, Any]:
    """The zoom is kept for as long as `view` stays the same."""
    margin = {"l": 80, "r": 14, "t": 36, "b": 46}
    return {"xaxis": x, "yaxis": y, "uirevision": view, "margin": margin, "hovermode": "closest", **more}


def line(x: Any, y: Any, name: str, hex_colour: str, width: float = LINE_WIDTH, dash: str = "solid") -> Trace:
    """A curve with exact values on hover. Curves that share a `legendgroup` are shown and hidden together."""
    return {
        "type": "scatter", "mode": "lines", "x": x, "y": y, "name": as_text(name), "legendgroup": as_text(name),
        "line": {"color": hex_colour, "width": width, "dash": dash},
        "hovertemplate": "%{y:.6g} at %{x:.6~g}<extra>%{fullData.name}</extra>",
    }  # fmt: skip


def message(text: str) -> Figure:
    """A figure that says why there is nothing to draw."""
    lines = textwrap.wrap(text, 42, break_long_words=False, break_on_hyphens=False)
    note = {"text": "<br>".join(map(as_text, lines)), "showarrow": False, "xref": "paper", "yref": "paper"}
    return {"data": [], "layout": {"xaxis": {"visible": False}, "yaxis": {"visible": False}, "annotations": [note]}}
