"""On two features, what a model predicts everywhere, as training goes on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sgdlab import interrupts
from sgdlab.arrays import Floats, dense
from sgdlab.engine.status import Status
from sgdlab.jobs.costs import Cost, Costs
from sgdlab.present.charts import style
from sgdlab.present.charts.curves import Series
from sgdlab.present.charts.style import Trace
from sgdlab.present.pictures.picture import Drawing, Picture, class_names, classifies, evenly, span, titled
from sgdlab.problems.metrics import measure
from sgdlab.problems.problem import Problem
from sgdlab.settings import ViewSettings
from sgdlab.wording import number

_FRAMES, _GRID, _MOST_DOTS = 30, 48, 400
_CLASS_COLOURS = ("#2b6fd6", "#e8772e", "#1f9e6e", "#c2418f", "#8a6fdf", "#a58a00")
_FULL = 3  # the lead in score that gets the full shade: about 95% sure
_EVEN = 127.5  # leads travel as bytes, with a tie here


def _draw(problem: Problem, series: Sequence[Series], _: ViewSettings) -> Drawing:
    points = dense(problem.X)
    ranges = [span(column) for column in points.T[:2]]
    x, y = (np.linspace(low, high, _GRID) for low, high in ranges)
    grid = np.column_stack([*(axis.ravel() for axis in np.meshgrid(x, y)), np.tile(points[0, 2:], (_GRID**2, 1))])
    titles = [style.as_text(name) for name in problem.data.feature_names[:2]] or ["Feature 1", "Feature 2"]
    axes = [style.axis(title, range=ends, showgrid=False) for title, ends in zip(titles, ranges, strict=True)]
    layout, dots = style.layout(axes[0], axes[1], f"boundary {ranges}"), _dots(problem, points)
    # Time runs as a square, because most happens early.
    times = max(one.repeats.runs[0].epochs[-1] for one in series) * np.linspace(0, 1, _FRAMES) ** 2
    places = np.array([one.repeats.runs[0].epochs.searchsorted(times, "right") - 1 for one in series]).T
    new = np.append(True, (places[1:] != places[:-1]).any(axis=1))
    frames, ticks = [], []
    for moment in places[new]:
        interrupts.check()
        shown = [(one, one.repeats.runs[0], place) for one, place in zip(series, moment, strict=True)]
        ticks.append(number(max(run.epochs[place] for _, run, place in shown)))
        frames.append([
            titled(
                {"data": [*_regions(problem.scores(run.estimates[place], grid), x, y), *dots], "layout": layout},
                one._replace(label=f"{one.label}: {_right(problem, run.estimates[place])}"),
            )
            for one, run, place in shown
        ])  # fmt: skip
    caption = "Each region is shaded for the class that is predicted there, more strongly where the model is surer."
    caption += f" {_MOST_DOTS} of the {problem.n:,} training rows are drawn." if problem.n > _MOST_DOTS else ""
    caption += "".join(f" “{one.label}” diverged." for one in series if one.repeats.runs[0].status is Status.DIVERGED)
    return Drawing(frames, caption, ticks)


def _right(problem: Problem, w: Floats) -> str:
    metric, rows = ("holdout_accuracy", "held-out") if problem.data.holdout else ("training_accuracy", "training")
    return f"{measure(problem, metric, w[None])[0]:.0%} of {rows} rows right"


def leads(scores: Floats) -> Floats:
    """By how much each class's score exceeds the best of the others. With two classes, only the second's."""
    if len(scores) <= 2:
        return scores[-1:] - (scores[:1] if len(scores) == 2 else 0)
    second, first = np.sort(scores, axis=0)[-2:]
    return scores - np.where(scores == first, second, first)


def _regions(scores: Floats, x: Floats, y: Floats) -> list[Trace]:
    """The boundary is the contour where a lead is 0. A small lead is stretched, or bytes would make the line ragged."""
    traces, ahead = [], leads(scores)
    for k, lead in enumerate(ahead):
        reach = min(_FULL, float(np.abs(lead).max())) or 1.0
        z = (_EVEN * (1 + np.clip(lead / reach, -1, 1))).round().astype(np.uint8).reshape(_GRID, _GRID)
        strength, own = 0.14 + 0.3 * reach / _FULL, _CLASS_COLOURS[k if len(ahead) > 1 else 1]
        other, share = (own, 0) if len(ahead) > 1 else (_CLASS_COLOURS[0], 1)
        stops = [(0, other, strength * share), (0.5, other, 0.06 * share), (0.5, own, 0.06), (1, own, strength)]
        traces.append({
            "type": "contour", "x": x, "y": y, "z": z,
            "zmin": 0, "zmax": 255, "autocontour": False, "showscale": False, "hoverinfo": "skip", "showlegend": False,
            "contours": {"coloring": "heatmap", "start": _EVEN, "end": _EVEN, "size": 1},
            "colorscale": [[at, style.faint(colour, round(opacity, 3))] for at, colour, opacity in stops],
            "line": {"color": style.NEUTRAL, "width": 2},
        })  # fmt: skip
    return traces


def _dots(problem: Problem, points: Floats) -> list[Trace]:
    rows = evenly(problem.n, _MOST_DOTS)
    classes = np.unique(problem.data.all_targets, return_inverse=True)[1][rows]
    symbols = ("circle", "diamond", "square", "triangle-up", "cross", "triangle-down")
    return [
        style.line(points[rows[classes == k], 0], points[rows[classes == k], 1], name, colour)
        | {
            "mode": "markers",
            "marker": {"color": colour, "size": 6, "symbol": symbol},
            "hoverinfo": "skip",
            "hovertemplate": None,
        }
        for k, (name, colour, symbol) in enumerate(zip(class_names(problem), _CLASS_COLOURS, symbols, strict=False))
    ]


def _on_a_plane(problem: Problem) -> str | None:
    if (features := problem.d - problem.data.intercept) != 2:
        return f"needs exactly two features, and this problem has {features:,}"
    return f"needs at most {len(_CLASS_COLOURS)} classes" if len(problem.classes) > len(_CLASS_COLOURS) else None


def _cost(costs: Costs) -> Cost:
    """Each frame scores the grid and the rows."""
    return replace(costs, n=costs.n + _GRID**2).curve("training_accuracy", 1).times(4 * _FRAMES)


BOUNDARY = Picture(_draw, (classifies, _on_a_plane), _cost)
