"""Full-gradient methods that are made for an L1 penalty or a constraint."""

import itertools
import math
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.methods.algorithm import Generated, Points
from sgdlab.methods.steps import over_smoothness, subgradient_step
from sgdlab.problems import needs
from sgdlab.schema.kinds import Flag


def subgradient(f: Any, w: Floats, step: float) -> Points:
    for t in itertools.count():
        g = f.gradient(w) + f.l1 * np.sign(w) * f.constrained
        w = f.prox(w - f.step(step / math.sqrt(t + 1)) * g, 0)  # with a step of 0, it only projects
        yield w


def fista(f: Any, w: Floats, step: float, restart: bool) -> Points:
    z, s = w, 1.0
    while True:
        before, w = w, f.prox(z - step * f.gradient(z), step)
        if restart and (z - w) @ (w - before) > 0:  # the momentum points uphill
            s = 1.0
        following = (1 + math.sqrt(1 + 4 * s**2)) / 2
        z, s = w + (s - 1) / following * (w - before), following
        yield w


def frank_wolfe(f: Any, w: Floats, line_search: bool) -> Points:
    for t in itertools.count():
        g, gamma = f.gradient(w), 2 / (t + 2)
        direction = f.linear_minimiser(g) - w
        if not f.constrained.all():  # the set does not bound an intercept, so that takes a gradient step
            direction = np.where(f.constrained, direction, -g / (gamma * f.L))
        if line_search:
            gamma, slope = 1.0, g @ direction
            if not slope < 0:
                return
            for _ in range(20):
                end = f.gradient(w + gamma * direction) @ direction
                if end <= -0.1 * slope:
                    break
                gamma *= slope / (slope - end)  # the chord's zero, which is exact on a quadratic
        w = w + f.step(gamma) * direction
        yield w


_RESTART = Flag(False, "Restart", "Drop the momentum whenever it points uphill.")
_LINE_SEARCH = Flag(False, "Line search", "Look along the way to the vertex for the step, instead of taking 2/(t + 2).")

SUBGRADIENT = Generated(
    "Subgradient method", family="Full gradient", generator=subgradient, decays=False, needs=(needs.convex,),
    step=lambda plan: over_smoothness(1) if plan.problem.smooth else subgradient_step(plan, shrinking=True),
    formula=r"w_{t+1} = \Pi_C(w_t - \tfrac{\gamma}{\sqrt{t + 1}} g_t) \\ "
    r"g_t = \nabla f(w_t) + \alpha\, \mathrm{sign}(w_t)",
)  # fmt: skip
FISTA = Generated(
    "FISTA", family="Full gradient", generator=fista, step=over_smoothness(1, proven=True), decays=False,
    safe_step=over_smoothness(1, proven=True), needs=(needs.smooth,), settings={"restart": _RESTART},
    formula=r"w_{t+1} = \mathrm{prox}_{\gamma h}(z_t - \gamma \nabla f(z_t)) \\ "
    r"z_{t+1} = w_{t+1} + \tfrac{s_t - 1}{s_{t+1}} (w_{t+1} - w_t), \quad s_{t+1} = \tfrac{1 + \sqrt{1 + 4 s_t^2}}{2}",
)  # fmt: skip
FRANK_WOLFE = Generated(
    "Frank–Wolfe", family="Full gradient", generator=frank_wolfe, decays=False,
    needs=(needs.smooth, needs.bounded, needs.no_l1), settings={"line_search": _LINE_SEARCH},
    formula=lambda plan: r"s_t = \arg\min_{s \in C} \nabla f(w_t)^\top s \\ w_{t+1} = w_t + \gamma_t (s_t - w_t) \\ "
    + (r"\gamma_t \text{ by a line search}" if plan.values["line_search"] else r"\gamma_t = \tfrac{2}{t + 2}"),
)  # fmt: skip
