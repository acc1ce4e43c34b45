"""Pictures of a problem: its weights, curvature, rows, features and targets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sgdlab.arrays import Floats, Ints, dense
from sgdlab.present.charts import style
from sgdlab.present.charts.style import NEUTRAL, Figure, Trace
from sgdlab.present.charts.ticks import exponents, powers_of_ten
from sgdlab.present.diagnosis_report import feature_names
from sgdlab.studies.diagnosis import Classes, Diagnosis, Histogram
from sgdlab.wording import shortened

_BLUE, _ORANGE, _RED = style.colour(0), style.colour(1), style.colour(3)
_SILENT = {"showlegend": False, "hoverinfo": "skip", "hovertemplate": ""}
_MOST_WEIGHTS, _MOST_POINTS = 1000, 2000


def weights_figure(diagnosis: Diagnosis) -> Figure:
    """Stems for the true weights, where they are known, and for w* beside them."""
    problem = diagnosis.problem
    if not problem.convex:
        return style.message("A network has no known minimiser to draw.")
    truth = problem.data.w_true
    drawn = [("True weights", truth, _ORANGE, "circle-open")] if truth is not None and truth.ndim == 1 else []
    drawn += [] if diagnosis.no_minimiser else [("Minimiser w*", problem.w_star, _BLUE, "circle")]
    if not drawn:
        return style.message("There is no minimiser to draw.")
    sizes = np.abs(drawn[-1][1]).reshape(-1, problem.d).max(axis=0)
    shown, all_names = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_WEIGHTS]), feature_names(problem.data)
    names = [style.as_text(all_names[j][:60]) for j in shown]
    title = "Weights" if len(shown) == problem.d else f"The {len(shown):,} largest weights"
    if isinstance(classes := diagnosis.targets, Classes) and problem.size > problem.d:
        return _weights_by_class(title, problem.w_star.reshape(-1, problem.d)[:, shown], names, classes.labels)
    traces = []
    for place, (label, weights, colour, symbol) in enumerate(drawn):
        x, w = shown + 1 + 0.3 * (place - (len(drawn) - 1) / 2), weights[shown]
        stems = np.column_stack([0 * w, w, np.full(len(w), np.nan)]).ravel()
        traces += [
            style.line(x.repeat(3), stems, label, colour, 1) | _SILENT,
            _dots(x, w, colour, symbol, "%{text}: %{y:.6g}") | {"name": label, "legendgroup": label, "text": names},
        ]
    y_axis = style.axis("Weight", zeroline=True, zerolinecolor=NEUTRAL)
    return _titled(title, traces, _counting("Feature", problem.d), y_axis)


def _weights_by_class(title: str, W: Floats, features: list[str], classes: list[str]) -> Figure:
    cells = _heat_map(np.arange(1, len(features) + 1), _short(classes), W, float(np.abs(W).max()) or 1.0)
    cells |= {"text": [features] * len(classes), "hovertemplate": "%{text}, class %{y}: %{z:.4g}<extra></extra>"}
    by_class = style.axis("Class", type="category", automargin=True, autorange="reversed", showgrid=False)
    return _titled(f"{title} at w*", [cells], _counting("Feature", len(features)) | {"showgrid": False}, by_class)


def spectrum_figure(diagnosis: Diagnosis) -> Figure:
    every, matrix = diagnosis.spectrum
    if not len(values := every[every > 0]):
        return style.message(f"Every eigenvalue of {matrix} is 0.")
    zeros, problem = len(every) - len(values), diagnosis.problem
    dots = _dots(np.arange(1, len(values) + 1), values, _BLUE, "circle", "Eigenvalue %{x}: %{y:.6g}")
    rest = f" ({zeros:,} more at 0)" if zeros else f" (of {problem.d:,})" if len(every) < problem.d else ""
    y_axis = _spanning("Eigenvalue", values, log=bool(values[0] > 10 * values[-1]))
    return _titled(f"Spectrum of {matrix}", [dots], _counting(f"Rank{rest}", len(values)), y_axis)


def smoothness_figure(diagnosis: Diagnosis) -> Figure:
    """The worst row is marked, because a bar of one row in thousands cannot be seen."""
    histogram, rows = diagnosis.smoothness, style.axis("Rows", rangemode="tozero")
    if not diagnosis.problem.smooth:
        x_axis = _spanning("‖x<sub>i</sub>‖²", histogram.edges, histogram.log)
        return _titled("Squared length of each row", _bars(histogram), x_axis, rows)
    worst = _dots(np.array([diagnosis.problem.L_max]), np.zeros(1), _RED, "diamond", "Worst row: %{x:.6g}")
    worst |= {"mode": "markers+text", "text": ["L<sub>max</sub>"], "textposition": "top center", "cliponaxis": False}
    x_axis = _spanning("L<sub>i</sub>", histogram.edges, histogram.log)
    return _titled("Smoothness of each row", [*_bars(histogram), worst], x_axis, rows)


def features_figure(diagnosis: Diagnosis) -> Figure:
    """The points themselves, where classes lie in a plane; else how the features correlate."""
    data, classes = diagnosis.problem.data, diagnosis.targets
    if data.d - data.intercept != 2 or not isinstance(classes, Classes):
        return _correlations(diagnosis)
    some = slice(None, None, -(-data.n // _MOST_POINTS))
    X, codes = dense(data.X[some]), np.unique(data.all_targets, return_inverse=True)[1][: data.n][some]
    traces = [
        _dots(X[codes == k, 0], X[codes == k, 1], _class_colour(k, classes), "circle", "%{x:.4g}, %{y:.4g}")
        | {"name": name, "legendgroup": name}
        for k, name in enumerate(_short(classes.labels))
    ]
    x_name, y_name = _short(feature_names(data)[:2])
    title = "The training rows" if len(X) == data.n else f"{len(X):,} of the training rows"
    return _titled(title, traces, style.axis(x_name), style.axis(y_name))


def _correlations(diagnosis: Diagnosis) -> Figure:
    data, count = diagnosis.problem.data, len(diagnosis.correlations)
    names = _short(data.feature_names[:count])
    labels = names or np.arange(1, count + 1)
    cells = _heat_map(labels, labels, diagnosis.correlations, 1)
    cells["hovertemplate"] = "%{y} and %{x}: %{z:.3f}<extra></extra>"
    named = style.axis("", type="category", automargin=True, tickfont={"size": 11})
    axis = (named if names else _counting("Feature", count)) | {"showgrid": False}
    title = "Correlation of the " + ("features" if count == data.d else f"first {count} of {data.d:,} features")
    return _titled(title, [cells], axis | ({"tickangle": -40} if names else {}), axis | {"autorange": "reversed"})


def targets_figure(diagnosis: Diagnosis) -> Figure:
    """The class balance, or the spread of a numeric target."""
    rows = style.axis("Rows", rangemode="tozero")
    if not isinstance(classes := diagnosis.targets, Classes):
        return _titled("Spread of the target", _bars(classes), style.axis("Target y"), rows)
    _, training, held_out = classes
    totals = training + held_out
    bars = [_class_bars(classes, training, "training", 1.0)]
    if held_out.any():
        bars.append(_class_bars(classes, held_out, "held out", 0.4) | {"base": training})
    shares = [f"{count:,}" + f" ({count / totals.sum():.1%})" * (len(totals) <= 4) for count in totals]
    bars[-1] |= {"text": shares, "textposition": "outside"}
    title = "Class balance" + (" (pale: held out)" if held_out.any() else "")
    return _titled(title, bars, style.axis("Class y", type="category"), rows)


def _class_bars(classes: Classes, counts: Ints, part: str, opacity: float) -> Trace:
    colours = [_class_colour(k, classes) for k in range(len(counts))]
    return {
        "type": "bar", "x": _short(classes.labels), "y": counts, "width": 0.5, "offset": -0.25, "customdata": counts,
        "marker": {"color": colours, "opacity": opacity}, "cliponaxis": False, "showlegend": False,
        "hovertemplate": f"%{{customdata:,}} {part}<extra></extra>",
    }  # fmt: skip


def _class_colour(place: int, classes: Classes) -> str:
    """Of two classes, the positive one is blue."""
    return style.colour(1 - place if len(classes.labels) == 2 else place)


def _short(names: Sequence[str]) -> list[str]:
    """Labels for an axis. Equal ones would share one place, so they are numbered."""
    short = [shortened(name, 18) for name in names]
    numbered = len(set(short)) < len(short)
    return [style.as_text(f"{place}: " * numbered + name) for place, name in enumerate(short, 1)]


def _heat_map(x: Any, y: Any, z: Floats, most: float) -> Trace:
    ticks = {"tickvals": [-most, 0, most], "tickformat": ".2~g"}
    return {
        "type": "heatmap", "x": x, "y": y, "z": z, "zmin": -most, "zmax": most, "hoverongaps": False,
        "colorscale": [[0, _RED], [0.5, style.faint(NEUTRAL, 0.05)], [1, _BLUE]],
        "colorbar": {"len": 0.8, "thickness": 10, "outlinewidth": 0, **ticks},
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
