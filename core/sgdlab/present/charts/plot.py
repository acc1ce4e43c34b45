"""Figures for Python users and for files: real Plotly figures, with their own legend and stamp."""

import textwrap
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from sgdlab.landscape import Projection, Race
from sgdlab.present.charts import style
from sgdlab.present.charts.results import Charts, Result, charts_of

_GAP = 0.09


def plot(*results: Result, metric: str | None = None, labels: Sequence[str] | None = None, **view: Any) -> go.Figure:
    """One chart of runs or repeats, all the charts of one comparison, or a chart of one sweep, tuning or landscape.

    `metric` is the gap, or for a network the training loss; it may also be "step". For runs, `view` takes x_axis,
    log_x, summary, slopes and raw; theory, which draws what is promised for the first run's method; and `picture`,
    which draws one of the further pictures instead. For a landscape it takes `chart` ("map", "curve", or "step" with
    its `step`), three_d, curve, inspect and close_up.
    """
    charts = charts_of(*results, metric=metric, labels=labels, **view)
    if isinstance(results[0], Race | Projection):
        legend = {"orientation": "h", "yanchor": "bottom", "y": 1.06}
        figure = go.Figure(charts.figures[0])
        return figure.update_layout(template="plotly_white", height=560, showlegend=True, legend=legend)
    whole = _grid(charts)
    if charts.film:
        whole["frames"] = [{"name": tick, **_grid(charts._replace(figures=row))} for tick, row in charts.film.items()]
        whole["layout"] |= _player(list(charts.film))
    return go.Figure(whole)


def _grid(charts: Charts) -> dict[str, Any]:
    """Flat charts under one legend, with a line of settings below."""
    data, named, rows, columns = [], set(), charts.rows, len(charts.figures) // charts.rows
    layout: dict[str, Any] = {"shapes": [], "annotations": [], "template": "plotly_white", "height": 240 + 320 * rows}
    for place, figure in enumerate(charts.figures):
        own, suffix = figure["layout"], str(place + 1) if place else ""
        for trace in figure["data"]:
            listed = trace.get("showlegend", "name" in trace) and trace.get("name") not in named
            named |= {trace.get("name")} if listed else set()
            data.append(trace | {"xaxis": "x" + suffix, "yaxis": "y" + suffix, "showlegend": listed})
        down, across = divmod(place, columns)
        layout["xaxis" + suffix] = own["xaxis"] | {"domain": _domain(across, columns), "anchor": "y" + suffix}
        up = {"domain": _domain(rows - 1 - down, rows, 2 * _GAP)} if rows > 1 else {}
        layout["yaxis" + suffix] = own["yaxis"] | up | {"anchor": "x" + suffix}
        for kind in ("shapes", "annotations"):
            layout[kind] += [_on_axes(item, suffix) for item in own.get(kind, ())]
    lines = [style.as_text(line) for line in textwrap.wrap(charts.stamp, 170)]
    if lines:
        corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 0, "xanchor": "left", "yanchor": "top", "yshift": -52}
        note = {"text": "<br>".join(lines), "showarrow": False, "align": "left", "font": {"size": 10}}
        layout["annotations"].append(note | corner)
    layout["margin"] = {"l": 70, "r": 20, "t": 60, "b": 60 + 14 * len(lines)}
    layout["legend"] = {"orientation": "h", "yanchor": "bottom", "y": 1 + 0.09 / rows, "traceorder": "normal"}
    return {"data": data, "layout": layout | {"showlegend": True}}


def _domain(place: int, count: int, gap: float = _GAP) -> list[float]:
    width = (1 + gap) / count
    return [place * width, min(1, (place + 1) * width - gap)]


def _on_axes(item: dict[str, Any], suffix: str) -> dict[str, Any]:
    moved = dict(item)
    for letter in "xy":
        reference = item.get(letter + "ref", letter).replace("paper", letter + " domain")
        moved[letter + "ref"] = letter + suffix + reference[1:]
    return moved


def _player(ticks: Sequence[str]) -> dict[str, Any]:
    def showing(frames: list[str] | None) -> dict[str, Any]:
        at_once = {"mode": "immediate", "frame": {"duration": 200, "redraw": True}, "transition": {"duration": 0}}
        return {"method": "animate", "args": [frames, at_once]}

    stops = [{"label": tick, **showing([tick])} for tick in ticks]
    slider = {"steps": stops, "active": len(ticks) - 1, "currentvalue": {"prefix": "Epoch "}, "pad": {"t": 100}}
    play = {"type": "buttons", "x": 0, "y": 0, "pad": {"t": 125}, "buttons": [{"label": "Play", **showing(None)}]}
    return {"sliders": [slider], "updatemenus": [play], "height": 680}
