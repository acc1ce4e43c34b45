"""Figures for Python users and for files: real Plotly figures, with their own legend and stamp."""

import textwrap
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from sgdlab.landscape import Projection, Race
from sgdlab.present.charts import style
from sgdlab.present.charts.results import Result, charts_of
from sgdlab.present.charts.style import Figure


def plot(*results: Result, metric: str = "gap", labels: Sequence[str] | None = None, **view: Any) -> go.Figure:
    """One chart of runs or repeats, all the charts of one comparison, or a chart of one sweep, tuning or landscape.

    `metric` may also be "step". For runs, `view` takes x_axis, log_x, summary, slopes and raw; and theory, which draws
    what is promised for the first run's method. For a landscape it takes `chart` ("map", "curve", or "step" with its
    `step`), three_d, curve, inspect and close_up.
    """
    figures, stamp = charts_of(*results, metric=metric, labels=labels, **view)
    if not isinstance(results[0], Race | Projection):
        return side_by_side(figures, stamp)
    legend = {"orientation": "h", "yanchor": "bottom", "y": 1.06}
    return go.Figure(figures[0]).update_layout(template="plotly_white", height=560, showlegend=True, legend=legend)


def side_by_side(figures: Sequence[Figure], stamp: str = "") -> go.Figure:
    """Flat charts in a row, under one legend, with a line of settings below."""
    data, named = [], set()
    layout: dict[str, Any] = {"shapes": [], "annotations": [], "template": "plotly_white", "height": 560}
    for place, figure in enumerate(figures):
        suffix = str(place + 1) if place else ""
        for trace in figure["data"]:
            listed = trace.get("showlegend", True) and trace.get("name") not in named
            named |= {trace.get("name")} if listed else set()
            data.append(trace | {"xaxis": "x" + suffix, "yaxis": "y" + suffix, "showlegend": listed})
        own, width = figure["layout"], 1.09 / len(figures)
        domain = [place * width, min(1, (place + 1) * width - 0.09)]
        layout["xaxis" + suffix] = own["xaxis"] | {"domain": domain, "anchor": "y" + suffix}
        layout["yaxis" + suffix] = own["yaxis"] | {"anchor": "x" + suffix}
        for kind in ("shapes", "annotations"):
            layout[kind] += [_on_axes(item, suffix) for item in own.get(kind, ())]
    lines = [style.as_text(line) for line in textwrap.wrap(stamp, 170)]
    if lines:
        corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 0, "xanchor": "left", "yanchor": "top", "yshift": -52}
        note = {"text": "<br>".join(lines), "showarrow": False, "align": "left", "font": {"size": 10}}
        layout["annotations"].append(note | corner)
    layout["margin"] = {"l": 70, "r": 20, "t": 60, "b": 60 + 14 * len(lines)}
    layout["legend"] = {"orientation": "h", "yanchor": "bottom", "y": 1.09, "traceorder": "normal"}
    return go.Figure({"data": data, "layout": layout | {"showlegend": True}})


def _on_axes(item: dict[str, Any], suffix: str) -> dict[str, Any]:
    moved = dict(item)
    for letter in "xy":
        reference = item.get(letter + "ref", letter).replace("paper", letter + " domain")
        moved[letter + "ref"] = letter + suffix + reference[1:]
    return moved
