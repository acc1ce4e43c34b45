"""Figures for Python users and for files: real Plotly figures, with their own legend and stamp."""

import textwrap
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from sgdlab import theory
from sgdlab.engine.run import Run
from sgdlab.errors import InputError
from sgdlab.landscape import Projection, Race
from sgdlab.present import sweep_report
from sgdlab.present.charts import landscape_plot, style
from sgdlab.present.charts.curves import Series, comparison_figures, curves_figure, theory_traces
from sgdlab.present.charts.style import Figure
from sgdlab.present.charts.sweep import sweep_figure
from sgdlab.present.charts.tuning import tuning_figure
from sgdlab.settings import ViewSettings
from sgdlab.studies.comparison import Comparison, shown
from sgdlab.studies.repeats import Repeats
from sgdlab.studies.sweeps import Sweep
from sgdlab.studies.sweeps.guides import guides
from sgdlab.studies.tuning import Tuning


def plot(
    *results: Run | Repeats | Comparison | Sweep | Tuning | Race | Projection,
    metric: str = "gap",
    labels: Sequence[str] | None = None,
    **view: Any,
) -> go.Figure:
    """One chart of runs or repeats, all the charts of one comparison, or a chart of one sweep, tuning or landscape.

    `metric` may also be "step". For runs, `view` takes x_axis, log_x, summary, slopes and raw; and theory,
    which draws what is promised for the first run's method.
    """
    if len(results) == 1 and isinstance(results[0], Race | Projection):
        return landscape_plot.plot(results[0], **view)
    if len(results) == 1 and isinstance(results[0], Comparison):
        return side_by_side(comparison_figures(results[0]), results[0].experiment.stamp)
    if len(results) == 1 and isinstance(results[0], Sweep | Tuning) and (view or labels):
        raise InputError("A sweep or a tuning has one chart, so plot takes nothing beside it.")
    if len(results) == 1 and isinstance(sweep := results[0], Sweep):
        predicted = guides(sweep.grid, None if sweep.grid.of_problem else sweep.grid.base_problem())
        return side_by_side([sweep_figure(sweep, predicted)], sweep_report.stamp(sweep.grid))
    if len(results) == 1 and isinstance(results[0], Tuning):
        return side_by_side([tuning_figure(results[0])])
    repeats = [Repeats([result]) if isinstance(result, Run) else result for result in results]
    lined_up = [one for one in repeats if isinstance(one, Repeats)]
    if not results or len(lined_up) != len(results):
        raise InputError("Pass plot one or more runs or repeats, as in plot(a, b), or one comparison, sweep or tuning.")
    names = [one.method.label for one in lined_up] if labels is None else labels
    if len(names) != len(results):
        raise InputError(f"There are {len(names)} labels for {len(results)} results: give one for each.")
    series = [Series(names[place], style.colour(place), one) for place, one in enumerate(lined_up)]
    settings = ViewSettings.of(view)
    if settings.theory:
        return _with_theory(series, "squared_distance" if metric == "distance" else metric, shown(settings))
    return side_by_side([curves_figure(series, metric, settings)])


def _with_theory(series: Sequence[Series], metric: str, view: ViewSettings) -> go.Figure:
    """Whatever cannot be drawn is explained under the chart."""
    first = series[0].repeats
    case, w0 = (first.problem, first.method, first.plan.run.epochs), first.runs[0].iterates[0]
    bounds = theory.bounds(*case, w0=w0)
    exact = None if theory.expected_refusal(*case) else theory.expected(*case, w0=w0)
    overlay = theory_traces(series[0], metric, view, bounds, exact)
    notes = [f"{bound.name} is not drawn: it {bound.reason}." for bound in bounds if bound.reason]
    notes += [
        f'{bound.name} is drawn with metric="{bound.metric}".'
        for bound in bounds
        if not bound.reason and bound.metric != metric
    ]
    if not bounds:
        notes.append(f"SGD Lab has no theorem for “{first.method.label}” on this problem.")
    return side_by_side([curves_figure(series, metric, view, overlay)], " ".join(notes))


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
