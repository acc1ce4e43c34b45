"""Pictures of a problem: its weights, curvature, rows, features and targets."""

from typing import Any

import numpy as np

from sgdlab.arrays import Floats, Ints
from sgdlab.present.charts import style
from sgdlab.present.charts.style import NEUTRAL, Figure
from sgdlab.present.charts.ticks import exponents, powers_of_ten
from sgdlab.studies.diagnosis import Diagnosis, Histogram, feature_names

_BLUE, _ORANGE, _RED = style.colour(0), style.colour(1), style.colour(3)
_SILENT = {"showlegend": False, "hoverinfo": "skip", "hovertemplate": ""}
Trace = dict[str, Any]


def weights_figure(diagnosis: Diagnosis) -> Figure:
    """Stems for the true weights, where they are known, and for w* beside them."""
    problem = diagnosis.problem
    truth, names = problem.data.w_true, [style.as_text(name[:60]) for name in feature_names(problem.data)]
    drawn = [("True weights", truth, _ORANGE, "circle-open")] if truth is not None else []
    drawn += [] if diagnosis.no_minimiser else [("Minimiser w*", problem.w_star, _BLUE, "circle")]
    if not drawn:
        return style.message("There is no minimiser to draw.")
    traces = []
    for place, (label, w, colour, symbol) in enumerate(drawn):
        x = np.arange(1, problem.d + 1) + 0.3 * (place - (len(drawn) - 1) / 2)
        stems = np.column_stack([0 * w, w, np.full(problem.d, np.nan)]).ravel()
        traces += [
            style.line(x.repeat(3), stems, label, colour, 1) | _SILENT,
            _dots(x, w, colour, symbol, "%{text}: %{y:.6g}") | {"name": label, "legendgroup": label, "text": names},
        ]
    y_axis = style.axis("Weight", zeroline=True, zerolinecolor=NEUTRAL)
    return _titled("Weights", traces, _counting("Feature", problem.d), y_axis)


def spectrum_figure(diagnosis: Diagnosis) -> Figure:
    values = diagnosis.spectrum[diagnosis.spectrum > 0]
    if not len(values):
        return style.message("Every eigenvalue of the Hessian is 0.")
    zeros = len(diagnosis.spectrum) - len(values)
    dots = _dots(np.arange(1, len(values) + 1), values, _BLUE, "circle", "Eigenvalue %{x}: %{y:.6g}")
    x_axis = _counting("Rank" + (f" ({zeros:,} more at 0)" if zeros else ""), len(values))
    y_axis = _spanning("Eigenvalue", values, log=bool(values[0] > 10 * values[-1]))
    return _titled(f"Hessian's spectrum at {'w = 0' if diagnosis.no_minimiser else 'w*'}", [dots], x_axis, y_axis)


def smoothness_figure(diagnosis: Diagnosis) -> Figure:
    """The worst row is marked, because a bar of one row in thousands cannot be seen."""
    histogram = diagnosis.smoothness
    worst = _dots(np.array([diagnosis.problem.L_max]), np.zeros(1), _RED, "diamond", "Worst row: %{x:.6g}")
    worst |= {"mode": "markers+text", "text": ["L<sub>max</sub>"], "textposition": "top center", "cliponaxis": False}
    x_axis = _spanning("L<sub>i</sub>", histogram.edges, histogram.log)
    return _titled("Smoothness of each row", [*_bars(histogram), worst], x_axis, style.axis("Rows", rangemode="tozero"))


def correlation_figure(diagnosis: Diagnosis) -> Figure:
    data, count = diagnosis.problem.data, len(diagnosis.correlations)
    names = [name if len(name) <= 18 else name[:17] + "…" for name in data.feature_names[:count]]
    if len(set(names)) < len(names):  # equal labels would share one row
        names = [f"{j + 1}: {name}" for j, name in enumerate(names)]
    labels = [style.as_text(name) for name in names] if names else np.arange(1, count + 1)
    cells = {
        "type": "heatmap", "x": labels, "y": labels, "z": diagnosis.correlations, "zmin": -1, "zmax": 1,
        "colorscale": [[0, _RED], [0.5, style.faint(NEUTRAL, 0.05)], [1, _BLUE]], "hoverongaps": False,
        "colorbar": {"len": 0.8, "thickness": 10, "outlinewidth": 0, "tickvals": [-1, 0, 1]},
        "hovertemplate": "%{y} and %{x}: %{z:.3f}<extra></extra>",
    }  # fmt: skip
    named = style.axis("", type="category", automargin=True, tickfont={"size": 11})
    axis = (named if names else _counting("Feature", count)) | {"showgrid": False}
    title = "Correlation of the " + ("features" if count == data.d else f"first {count} of {data.d:,} features")
    return _titled(title, [cells], axis | ({"tickangle": -40} if names else {}), axis | {"autorange": "reversed"})


def targets_figure(diagnosis: Diagnosis) -> Figure:
    """The class balance, or the spread of a numeric target."""
    rows = style.axis("Rows", rangemode="tozero")
    if diagnosis.problem.model != "logistic":
        return _titled("Spread of the target", _bars(diagnosis.targets), style.axis("Target y"), rows)
    training, held_out = diagnosis.targets.counts, diagnosis.held_out
    totals = training + held_out
    bars = [_class_bars(training, "training", 1.0)]
    if held_out.any():
        bars.append(_class_bars(held_out, "held out", 0.4) | {"base": training})
    bars[-1] |= {"text": [f"{count:,} ({count / totals.sum():.1%})" for count in totals], "textposition": "outside"}
    title = "Class balance" + (" (pale: held out)" if held_out.any() else "")
    return _titled(title, bars, style.axis("Class y", type="category"), rows)


def _class_bars(counts: Ints, part: str, opacity: float) -> Trace:
    return {
        "type": "bar", "x": ["−1", "+1"], "y": counts, "width": 0.5, "offset": -0.25, "customdata": counts,
        "marker": {"color": [_ORANGE, _BLUE], "opacity": opacity}, "cliponaxis": False, "showlegend": False,
        "hovertemplate": f"%{{customdata:,}} {part}<extra></extra>",
    }  # fmt: skip


def _dots(x: Any, y: Floats, colour: str, symbol: str, hover: str) -> Trace:
    marker = {"color": colour, "symbol": symbol, "size": 8 if len(y) <= 20 else 5 if len(y) <= 200 else 3}
    hover += "<extra></extra>"
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, "hovertemplate": hover}


def _bars(histogram: Histogram) -> list[Trace]:
    """An outline, because bars cannot take even widths on a logarithmic axis."""
    outline = style.line(histogram.edges.repeat(2), np.pad(histogram.counts.repeat(2), 1), "", _BLUE, 1.5)
    fill = {"fill": "tozeroy", "fillcolor": style.faint(_BLUE, 0.3), "showlegend": False}
    return [outline | fill | {"hovertemplate": "%{y:,} rows near %{x:.4g}<extra></extra>"}]


def _spanning(title: str, values: Floats, log: bool) -> dict[str, Any]:
    """On a logarithmic axis, ticks at whole powers of ten only: these charts are too small for more."""
    ticks = powers_of_ten(exponents([values]), most=5) if log else {}
    return style.axis(title, log, exponentformat="power") | ticks


def _counting(title: str, count: int) -> dict[str, Any]:
    return style.axis(title) | ({"dtick": 1} if count < 8 else {})


def _titled(title: str, traces: list[Trace], x: dict[str, Any], y: dict[str, Any]) -> Figure:
    heading = {
        "text": title,
        "x": 0,
        "xanchor": "left",
        "y": 0.97,
        "yanchor": "top",
        "font": {"size": 15, "weight": 600},
    }
    view = f"{title} {x['type']} {y['type']}"
    return {
        "data": traces,
        "layout": style.layout(x, y, view, title=heading, margin={"l": 76, "r": 14, "t": 36, "b": 46}),
    }
