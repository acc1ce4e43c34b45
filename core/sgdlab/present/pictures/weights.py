"""Each weight against time, and which are exactly 0."""

from collections.abc import Sequence

import numpy as np

from sgdlab.arrays import Floats, Ints
from sgdlab.landscape.surfaces.plane import minimiser
from sgdlab.present.charts import style
from sgdlab.present.charts.curves import Series
from sgdlab.present.charts.style import NEUTRAL, Figure
from sgdlab.present.pictures.picture import Drawing, Picture, bundle, evenly, span, time_axis, titled
from sgdlab.problems.problem import Problem
from sgdlab.settings import ViewSettings

MOST_WEIGHTS = 60
_MOST_TIMES = 120


def chosen_weights(w: Floats) -> Ints:
    """The largest first. Of too many, the largest half of the room, and then an even sample of the rest."""
    order, half = np.argsort(-np.abs(w), kind="stable"), MOST_WEIGHTS // 2
    return order if len(w) <= MOST_WEIGHTS else np.append(order[:half], order[half:][evenly(len(w) - half, half)])


def sample_note(size: int) -> str:
    half = MOST_WEIGHTS // 2
    return f" The {half} largest weights are drawn, and {half} of the rest." if size > MOST_WEIGHTS else ""


def _draw(problem: Problem, series: Sequence[Series], view: ViewSettings) -> Drawing:
    runs, best = [one.repeats.runs[0] for one in series], minimiser(problem)
    chosen = chosen_weights(runs[0].estimates[-1] if best is None else best)
    places = [evenly(len(run.cost), _MOST_TIMES)[int(view.log_x) :] for run in runs]
    times = [run.axis(view.x_axis)[kept] for run, kept in zip(runs, places, strict=True)]
    curves = [run.estimates[np.ix_(kept, chosen)] for run, kept in zip(runs, places, strict=True)]
    seen = np.concatenate([np.zeros(1), *(one.ravel() for one in curves)])
    if best is not None and best.any():  # a run that blows up leaves through the edges
        seen = np.clip(np.append(seen, best), -5 * np.abs(best).max(), 5 * np.abs(best).max())
    targets = None if best is None else best[chosen]
    panels = [one for one in zip(series, times, curves, strict=True) if len(one[1])]
    rows = [[_lines(*panel, targets, span(seen), view) for panel in panels]]
    counts = [f"“{one.label}” ends with {(run.w == 0).sum():,}" for one, run in zip(series, runs, strict=True)]
    counts += [] if best is None else [f"the minimiser has {(best == 0).sum():,}"]
    caption = "Each line is one weight."
    if problem.penalty.active or any((run.w == 0).any() for run in runs):
        rows.append([_zeros(*panel, view) for panel in panels])
        caption += f" Of {problem.size:,}, those that are exactly 0: {', '.join(counts)}."
        caption += " In the lower charts a weight is blank wherever it is exactly 0, and coloured however small it is."
    return Drawing(rows, caption + sample_note(problem.size))


def _lines(one: Series, x: Floats, curves: Floats, best: Floats | None, y: list[float], view: ViewSettings) -> Figure:
    ends_at_zero = curves[-1] == 0
    traces = [bundle(x, curves[:, ~ends_at_zero], one.label, one.colour) | {"showlegend": False}]
    if ends_at_zero.any():
        traces.append(bundle(x, curves[:, ends_at_zero], "Ends at exactly 0", NEUTRAL))
    if best is not None:
        ticks = style.line(np.full(len(best), x[-1]), best, "The minimiser's", NEUTRAL)
        marker = {"symbol": "circle-open", "size": 7, "color": NEUTRAL}
        traces.append(ticks | {"mode": "markers", "marker": marker, "meta": "ink", "cliponaxis": False})
    layout = style.layout(time_axis(view), style.axis("Weights", range=y), f"weights {view.x_axis} {view.log_x} {y}")
    return titled({"data": traces, "layout": layout}, one)


def _zeros(one: Series, x: Floats, curves: Floats, view: ViewSettings) -> Figure:
    """A stripe for each weight. It shows what the lines cannot: 10⁻⁶ looks like 0 there."""
    stripes = {
        "type": "heatmap", "x": x, "y": np.arange(1, curves.shape[1] + 1), "z": np.where(curves.T, curves.T, np.nan),
        "colorscale": [[0, one.colour], [1, one.colour]], "showscale": False, "ygap": 1, "hoverongaps": False,
        "hovertemplate": "%{z:.3g}<extra></extra>",
    }  # fmt: skip
    y_axis = style.axis("Weights that are not 0, the largest on top", autorange="reversed", showgrid=False)
    layout = style.layout(time_axis(view) | {"showgrid": False}, y_axis, f"zeros {view.x_axis} {view.log_x}")
    return titled({"data": [stripes], "layout": layout}, one)


WEIGHTS = Picture(_draw)
