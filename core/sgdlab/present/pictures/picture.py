"""What a picture is, and the pieces that several share."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats, Ints
from sgdlab.jobs.costs import Cost, Costs
from sgdlab.present.charts import style
from sgdlab.present.charts.curves import Series
from sgdlab.present.charts.style import Figure
from sgdlab.problems.needs import Need
from sgdlab.problems.problem import Problem
from sgdlab.settings import ViewSettings
from sgdlab.settings.run import AXES
from sgdlab.wording import label


class Drawing(NamedTuple):
    rows: list[list[Figure]]  # one under another; or, with `ticks`, one after another as a film
    caption: str
    ticks: Sequence[str] = ()


class Picture(NamedTuple):
    draw: Callable[[Problem, Sequence[Series], ViewSettings], Drawing]
    needs: tuple[Need, ...] = ()
    cost: Callable[[Costs], Cost] = lambda _: Cost(0)  # for each method drawn
    paired: bool = True  # whether it has room for only two methods, side by side
    of_runs: bool = True  # else it is of the problem, and runs are at most marked on it


def evenly(count: int, most: int) -> Ints:
    """At most `most` places out of `count`, with both ends."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(np.int64))


def classifies(problem: Problem) -> str | None:
    return None if problem.classifies else f"needs classes, and here {problem.model} fits a number"


def class_names(problem: Problem) -> list[str]:
    return list(problem.data.class_names or map(label, problem.classes))


def time_axis(view: ViewSettings) -> dict[str, Any]:
    return style.axis(AXES[view.x_axis], view.log_x)


def titled(figure: Figure, series: Series) -> Figure:
    """With the method's name above it, in place of a legend."""
    words = f'<span style="color:{series.colour}">●</span> <b>{style.as_text(series.label)}</b>'
    corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 1, "xanchor": "left", "yanchor": "bottom"}
    notes = [*figure["layout"].get("annotations", ()), {"text": words, "showarrow": False, "yshift": 4, **corner}]
    return figure | {"layout": figure["layout"] | {"annotations": notes}}


def bundle(x: Floats, curves: Floats, name: str, colour: str, width: float = 1.4) -> dict[str, Any]:
    """Each column of `curves` against x, as one trace with gaps: many traces are slow to draw."""
    xs = np.tile(np.append(x, np.nan), curves.shape[1])
    ys = np.vstack([curves, np.full(curves.shape[1], np.nan)]).T.ravel()
    return style.line(xs, ys, name, colour, width)


def span(values: Floats, log: bool = False) -> list[float]:
    """An axis range that holds these, so that charts side by side compare."""
    low, high = (float(np.log10(end) if log else end) for end in (values.min(), values.max()))
    margin = 0.06 * (high - low) or 1.0
    return [low - margin, high + margin]
