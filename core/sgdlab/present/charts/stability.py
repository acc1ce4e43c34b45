"""The line on a chart of sharpness above which a method's step is unstable, as it would be on a quadratic."""

from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine.plan import Plan
from sgdlab.methods.line_search import Search
from sgdlab.present.charts import style


class Limit(NamedTuple):
    name: str
    times_step: float


def stability_limit(plan: Plan) -> Limit | None:
    """Only for descent, with or without momentum: a method that rescales its gradient has another."""
    parts, momentum, form = plan.method.parts, plan.values["momentum"], plan.values["momentum_form"]
    descends = "momentum_form" in parts.takes or "momentum" in parts.tuned(plan.problem)
    if parts.own or not descends or isinstance(plan.schedule, Search):
        return None
    if not momentum:
        return Limit("2/γ", 2.0)
    if form == "nesterov":
        return Limit("(2 + 2β)/((1 + 2β)γ)", (2 + 2 * momentum) / (1 + 2 * momentum))
    return Limit("(2 + 2β)/γ", 2 + 2 * momentum) if form == "heavy-ball" else None


def stability_trace(plan: Plan, x: Floats, steps: Floats, label: str, colour: str) -> list[dict[str, Any]]:
    if (limit := stability_limit(plan)) is None:
        return []
    heights = limit.times_step / np.where(steps > 0, steps, np.nan)
    return [
        style.line(x, heights, f"{limit.name} of {label}", colour, 1.6, "dash") | {"legendgroup": style.as_text(label)}
    ]
