"""On a quadratic, the error along each eigenvector of the Hessian: the flat ones are what takes the time."""

from collections.abc import Sequence

import numpy as np

from sgdlab.arrays import EPS, Floats
from sgdlab.present.charts import style
from sgdlab.present.charts.curves import Series
from sgdlab.present.charts.ticks import powers_of_ten
from sgdlab.present.pictures.picture import Drawing, Picture, evenly, span, time_axis, titled
from sgdlab.problems import needs
from sgdlab.problems.problem import Problem
from sgdlab.settings import ViewSettings
from sgdlab.studies.repeats import Repeats
from sgdlab.wording import number

#: From the stiffest to the flattest. Lightness stays in the range that shows on light and on dark pages.
_SHADES = ("#d9412b", "#e8772e", "#d9a520", "#7fb13c", "#27a685", "#2a93c4", "#5572d9", "#8a5cc9")
_MOST_TIMES = 250


def errors(repeats: Repeats, directions: Floats) -> Floats:
    """|qᵀ(w − w*)| for each row q of `directions`, at each checkpoint; over seeds, its root mean square."""
    squares = np.zeros((len(repeats.cost), len(directions)))
    for run in repeats.runs:
        along = (run.estimates - repeats.problem.w_star) @ directions.T
        squares += (along if run is repeats.longest else along[run.cost.searchsorted(repeats.cost, "right") - 1]) ** 2
    return np.sqrt(squares / len(repeats.runs))


def _draw(problem: Problem, series: Sequence[Series], view: ViewSettings) -> Drawing:
    factors = problem.factors
    ranks = evenly(len(factors.singular), len(_SHADES))
    curvatures = factors.singular[ranks] ** 2 / problem.n + problem.lam
    floor = EPS * (float(np.linalg.norm(problem.w_star)) or 1.0)
    curves = [np.maximum(errors(one.repeats, factors.directions[ranks]), floor) for one in series]
    heights = span(np.minimum(np.concatenate(curves), 1e3 * curves[0][0].max()), log=True)
    seeds = any(len(one.repeats.runs) > 1 for one in series)
    title = "Error along each eigenvector" + ", RMS" * seeds
    y_axis = style.axis(title, log=True, range=heights) | powers_of_ten(heights)
    names = [f"{rank + 1}: curvature {number(curvature)}" for rank, curvature in zip(ranks, curvatures, strict=True)]
    shades = [_SHADES[place] for place in evenly(len(_SHADES), len(ranks))]
    figures, sentences = [], []
    for one, along in zip(series, curves, strict=True):
        kept = evenly(len(along), _MOST_TIMES)[int(view.log_x) :]
        x = one.repeats.axis(view.x_axis)[kept]
        traces = [
            style.line(x, y, name, shade, 1.8) for y, name, shade in zip(along[kept].T, names, shades, strict=True)
        ]
        layout = style.layout(time_axis(view), y_axis, f"eigenvectors {view.x_axis} {view.log_x} {heights}")
        figures.append(titled({"data": traces, "layout": layout}, one))
        stiff, flat = ("rounding error" if end <= 4 * floor else number(end) for end in along[-1, [0, -1]])
        sentences.append(f"“{one.label}” ends with {stiff} along the stiffest and {flat} along the flattest.")
    some = f" Of {len(factors.singular):,}, {len(ranks)} are drawn." if len(ranks) < len(factors.singular) else ""
    rule = (
        "A step γ of GD multiplies the error along an eigenvector of curvature c by 1 − γc, and the stiffest limits γ."
    )
    return Drawing([figures], " ".join([rule + some, *sentences]))


def _factorised(problem: Problem) -> str | None:
    if not problem.factorisable:
        return "needs the Hessian's eigenvectors, and these sparse rows are too wide for that"
    return None if len(problem.factors.singular) else "needs a feature that is not 0"


EIGENVECTORS = Picture(_draw, (needs.quadratic, needs.no_prox, _factorised))
