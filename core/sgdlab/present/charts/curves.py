"""Convergence curves: one metric against cost, for several methods, with markers and theory."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.present.charts import style
from sgdlab.present.charts.stability import stability_trace
from sgdlab.present.charts.style import NEUTRAL, Figure, Trace
from sgdlab.present.charts.ticks import exponents, powers_of_ten
from sgdlab.problems import metrics
from sgdlab.problems.metrics import floor
from sgdlab.settings import ViewSettings
from sgdlab.settings.run import AXES, METRICS
from sgdlab.studies.comparison import Comparison
from sgdlab.studies.repeats import Repeats
from sgdlab.theory import Bound, Expectation

_LINEAR = tuple(name for name, metric in metrics.METRICS.items() if not metric.log)
_UNCLIPPED = ("step", "holdout_accuracy", "training_accuracy", "nonzeros", "sharpness")  # these rightly rise
_DASHES = ("dash", "dot", "dashdot", "longdash")


class Series(NamedTuple):
    label: str
    colour: str
    repeats: Repeats
    unfinished: bool = False


def series_of(comparison: Comparison) -> list[Series]:
    """The methods that can run."""
    return [
        Series(outcome.label, style.colour(number), outcome.repeats, outcome.unfinished)
        for number, outcome in zip(comparison.experiment.colours, comparison.outcomes, strict=True)
        if outcome.repeats is not None
    ]


def comparison_figures(comparison: Comparison) -> list[Figure]:
    """The left and right charts, and the step sizes if they are asked for."""
    view, series, figures = comparison.view, series_of(comparison), []
    for metric in (view.left, view.right, *(["step"] if view.show_steps else [])):
        if reason := comparison.unmeasurable.get(metric, "" if series else comparison.outcomes[0].refusal):
            figures.append(style.message(reason))
        else:
            subject = next((one for one in series if one.label == comparison.theory_subject.label), series[0])
            overlay = theory_traces(subject, metric, view, comparison.bounds, comparison.expectation)
            figures.append(curves_figure(series, metric, view, overlay))
    return figures


def curves_figure(series: Sequence[Series], metric: str, view: ViewSettings, overlay: Sequence[Trace] = ()) -> Figure:
    """`metric` is a name from METRICS, or "step". Earlier series are drawn on top."""
    behind: list[Trace] = []
    front: list[Trace] = []
    for rank, one in enumerate(series):
        behind += _band(one, metric, view) + (_raw(one, metric, view) if view.raw else [])
        front.append(_centre(one, metric, view) | {"legendrank": rank})
        if metric == "sharpness":
            behind += _stability(one, view)
    slopes, slope_notes = _slopes(series, metric, view)
    shapes, notes = _markers(series, view)
    notes += slope_notes
    y_axis = _y_axis(series, metric, view, [*behind, *front, *overlay])
    if metric not in _LINEAR:
        y_axis |= powers_of_ten(exponents(trace["y"] for trace in front))
    rounding = 0.0 if metric == "step" else floor(series[0].repeats.problem, metric)
    if rounding and min(trace["y"].min() for trace in front) <= 2 * rounding:
        shapes.append(_rule("x domain", 0, 1, "y", rounding, rounding))
        under = {"y": math.log10(rounding), "yanchor": "top", "yshift": 2}  # where no curve goes
        notes.append(_note("rounding error", xref="x domain", x=0.01, xanchor="left", **under))
    x_axis = style.axis(AXES[view.x_axis], view.log_x)
    if view.log_x:
        x_axis |= powers_of_ten(exponents(trace["x"] for trace in front), most=4)
    layout = style.layout(x_axis, y_axis, f"{metric} {view.x_axis} {view.log_x}", shapes=shapes, annotations=notes)
    return {"data": [*behind, *reversed(front), *slopes, *overlay], "layout": layout}


def _y_axis(series: Sequence[Series], metric: str, view: ViewSettings, traces: Sequence[Trace]) -> dict[str, Any]:
    title = METRICS.get(metric, "Step size γ")
    if metric != "step" and any(len(one.repeats.runs) > 1 for one in series):
        title = f"{title}, {view.summary}"
    axis = style.axis(title, log=metric not in _LINEAR)
    if metric not in _UNCLIPPED:
        start = max(one.repeats.band(metric, view.summary).centre[0] for one in series)
        rounding = floor(series[0].repeats.problem, metric)
        if start > 1e3 * rounding:
            axis["autorangeoptions"] = _clips([trace["y"] for trace in traces], start, rounding, metric not in _LINEAR)
    return axis


def _clips(curves: Sequence[Floats], start: float, rounding: float, log: bool) -> dict[str, float]:
    """A curve that blows up leaves through the top, instead of flattening all the others."""
    curves = [curve[np.isfinite(curve) & (curve > 0)] for curve in curves]
    ceiling = start * (1e6 if log else 2)
    tame = [curve.max(initial=0) for curve in curves if curve.max(initial=0) <= ceiling]
    if len(tame) == len(curves):
        return {"clipmax": ceiling} | ({"clipmin": rounding / 30} if rounding else {})
    # Plotly pads both ends by a share of the whole range, clipped or not, so the bottom needs holding too.
    lowest = min(curve.min(initial=start) for curve in curves)
    if log:
        return {
            "clipmin": rounding / 30 if lowest <= 2 * rounding else lowest / 3,
            "clipmax": 2 * max([1e3 * start, *tame]),
        }
    return {"clipmin": lowest - 0.05 * (ceiling - lowest), "clipmax": ceiling}


def _x(repeats: Repeats, view: ViewSettings) -> Floats:
    """On a logarithmic axis Plotly would draw a line in from x = 0, as if it were data."""
    x = repeats.axis(view.x_axis)
    return np.where(x > 0, x, np.nan) if view.log_x else x


def _centre(series: Series, metric: str, view: ViewSettings) -> Trace:
    repeats = series.repeats
    name = series.label + (f" ({repeats.diverged} diverged)" if repeats.diverged and len(repeats.runs) > 1 else "")
    name += " (unfinished)" if series.unfinished else ""
    return style.line(_x(repeats, view), repeats.band(metric, view.summary).centre, name, series.colour) | {
        "legendgroup": style.as_text(series.label)
    }


def _band(series: Series, metric: str, view: ViewSettings) -> list[Trace]:
    if len(series.repeats.runs) == 1 or view.summary != "median":
        return []
    first = int(view.log_x)  # a filled shape cannot start at log 0
    x = series.repeats.axis(view.x_axis)[first:]
    _, low, high = (np.minimum(edge[first:], 1e30) for edge in series.repeats.band(metric))
    return [
        {
            "type": "scatter", "mode": "none",
            "x": np.concatenate([x, x[::-1]]), "y": np.concatenate([low, high[::-1]]),
            "fill": "toself", "fillcolor": style.faint(series.colour, 0.2), "hoverinfo": "skip",
            "name": f"10–90% of {len(series.repeats.runs)} seeds", "legendgroup": style.as_text(series.label),
            "legendrank": 100,
        }
    ]  # fmt: skip


def _raw(series: Series, metric: str, view: ViewSettings) -> list[Trace]:
    repeats = series.repeats
    if repeats.plan.average_start is None or metric == "step":
        return []
    y = repeats.band(metric, view.summary, raw=True).centre
    trace = style.line(_x(repeats, view), y, "Before averaging", series.colour, width=1.2)
    return [trace | {"opacity": 0.45, "legendgroup": style.as_text(series.label), "legendrank": 101}]


def _stability(series: Series, view: ViewSettings) -> list[Trace]:
    """It is left out where a step has decayed so far that the line would flatten the curve."""
    repeats, steps = series.repeats, series.repeats.longest.step
    least = 0.1 / (np.median(repeats.longest.sharpness) or 1.0)
    return stability_trace(repeats.plan, _x(repeats, view), steps * (steps >= least), series.label, series.colour)


def _slopes(series: Sequence[Series], metric: str, view: ViewSettings) -> tuple[list[Trace], list[dict[str, Any]]]:
    """The fitted lines, and their slopes listed in the corner that falling curves leave empty."""
    lines: list[Trace] = []
    notes: list[dict[str, Any]] = []
    for one in reversed(series):
        if not view.slopes or metric in (*_LINEAR, "step") or (tail := one.repeats.tail(metric, view.summary)) is None:
            continue
        slope = one.repeats.slope(metric, view.summary, view.x_axis)
        x, y = np.log(one.repeats.axis(view.x_axis)[tail]), np.log(one.repeats.band(metric, view.summary).centre[tail])
        ends = x[[0, -1]]
        fitted = style.line(np.exp(ends), np.exp(y.mean() + slope * (ends - x.mean())), one.label, NEUTRAL, 1.2)
        lines.append(fitted | {"meta": "ink", "showlegend": False})
        words = f'<span style="color:{one.colour}">●</span> ' + f"tail slope {slope:z.2f}".replace("-", "−")
        corner = {"xref": "paper", "yref": "paper", "x": 0.01, "y": 0.12, "xanchor": "left"}
        notes.append(_note(words, name=style.as_text(one.label), yshift=16 * len(notes), **corner))
    return lines, notes


def theory_traces(
    series: Series, metric: str, view: ViewSettings, bounds: Sequence[Bound], exact: Expectation | str | None
) -> list[Trace]:
    """A method's bounds and exact expectation, over the quantity that they are about."""
    repeats, traces = series.repeats, []
    x, of_raw = _x(repeats, view), False
    holding = [bound for bound in bounds if bound.reason is None]
    for place, bound in enumerate(holding):
        if bound.metric == metric:
            t = repeats.iteration // bound.period * bound.period
            at = x if bound.period == 1 else np.interp(t, repeats.iteration, x)
            traces.append(style.line(at, bound.at(t), bound.name, series.colour, 1.8, _DASHES[place % len(_DASHES)]))
            of_raw |= bound.raw
    if metric in ("gap", "squared_distance") and exact is not None and not isinstance(exact, str):
        y = np.interp(repeats.iteration, exact.iteration, getattr(exact, metric))
        traces.append(style.line(x, y, "Exact expectation", NEUTRAL, 1.8) | {"meta": "ink"})
        of_raw = True
    if of_raw and not view.raw:
        traces = _raw(series, metric, view) + traces
    return traces


def _markers(series: Sequence[Series], view: ViewSettings) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """t* and the start of averaging, for the first method that has each. Each kind has its own row of labels."""
    shapes, notes = [], []
    widest = max(one.repeats.axis(view.x_axis)[-1] for one in series)
    for row, (attribute, words) in enumerate((("t_star", "t* = {:,} steps"), ("average_start", "averaging starts"))):
        for one in series:
            t, repeats = getattr(one.repeats.plan, attribute), one.repeats
            if t is None or t > repeats.iteration[-1] or (view.log_x and t == 0):
                continue
            x = _position(repeats, view.x_axis, t)
            owner = {"name": style.as_text(one.label)}  # so that it is hidden with its curve
            near_right = x > (0.3 if view.log_x else 0.6) * widest
            shapes.append(_rule("x", x, x, "paper", 0, 1, one.colour) | owner)
            notes.append(
                _note(words.format(t), x=math.log10(x) if view.log_x else x, yref="paper", y=1, yshift=15 * row)
                | {"xanchor": "right" if near_right else "left", "xshift": 4 if near_right else -4, **owner}
            )
            break
    return shapes, notes


def _position(repeats: Repeats, x_axis: str, t: float) -> float:
    x: Floats = repeats.axis(x_axis)
    return float(np.interp(t, repeats.iteration, x))


def _rule(xref: str, x0: float, x1: float, yref: str, y0: float, y1: float, colour: str = NEUTRAL) -> dict[str, Any]:
    line = {"color": colour, "width": 1.2, "dash": "dot"}
    return {"type": "line", "xref": xref, "x0": x0, "x1": x1, "yref": yref, "y0": y0, "y1": y1, "line": line}


def _note(text: str, **place: Any) -> dict[str, Any]:
    return {"text": text, "showarrow": False, "yanchor": "bottom", "font": {"size": 12}, **place}
