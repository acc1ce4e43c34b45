"""The Hessian's largest eigenvalue along each run, against the most at which its step is stable."""

from collections.abc import Sequence

import numpy as np

from sgdlab import interrupts
from sgdlab.present.charts import style
from sgdlab.present.charts.curves import Series
from sgdlab.present.charts.stability import stability_limit, stability_trace
from sgdlab.present.pictures.picture import Drawing, Picture, evenly, time_axis
from sgdlab.problems import needs
from sgdlab.problems.problem import Problem
from sgdlab.settings import ViewSettings
from sgdlab.wording import number

_POINTS = 60


def _draw(problem: Problem, series: Sequence[Series], view: ViewSettings) -> Drawing:
    curves, limits, sentences = [], [], ["A step γ of GD is stable only while the sharpness stays under 2/γ."]
    for one in series:
        run = one.repeats.runs[0]
        x = run.axis(view.x_axis)
        kept = np.unique(x.searchsorted(np.linspace(0, x[-1], _POINTS)).clip(max=len(x) - 1))
        kept = evenly(len(x), _POINTS)[1:] if view.log_x else kept
        interrupts.check()
        heights = problem.sharpness(run.iterates[kept])
        curves.append(style.line(x[kept], heights, one.label, one.colour))
        limits += stability_trace(run.plan, x[kept], run.step[kept], one.label, one.colour)
        if len(kept) and (limit := stability_limit(run.plan)) and run.step[-1]:
            edge = number(limit.times_step / run.step[-1])
            sentences.append(f"“{one.label}” ends at {number(heights[-1])}, where {limit.name} is {edge}.")
        elif len(kept):
            sentences.append(f"“{one.label}” ends at {number(heights[-1])}; its step has no such line.")
    # A limit far above every curve, as that of a step that has decayed, would flatten them. So would a blow-up.
    usual = max((float(np.median(curve["y"])) for curve in curves if len(curve["y"])), default=1.0)
    top = max([usual, *(np.max(trace["y"], where=trace["y"] <= 20 * usual, initial=0) for trace in curves + limits)])
    y_axis = style.axis("Sharpness", range=[0, 1.1 * float(top) or 1.0])
    layout = style.layout(time_axis(view), y_axis, f"sharpness {view.x_axis} {view.log_x} {top}")
    return Drawing([[{"data": [*curves, *limits], "layout": layout}]], " ".join(sentences))


def _varies(problem: Problem) -> str | None:
    return "needs a Hessian that changes, and a quadratic's is the same everywhere" if problem.quadratic else None


SHARPNESS = Picture(
    _draw, (needs.differentiable, _varies), lambda costs: costs.curve("sharpness", _POINTS), paired=False
)
