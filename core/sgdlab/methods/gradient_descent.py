"""Gradient descent, plain and with the momentum that theory tunes."""

import math
from typing import Any

from sgdlab.arrays import Floats
from sgdlab.methods.algorithm import Generated, Points
from sgdlab.methods.line_search import Backtracking, Bisection
from sgdlab.methods.sgd import descent_step, with_momentum
from sgdlab.methods.steps import StepRule, over_smoothness
from sgdlab.problems import needs


def gradient_descent(f: Any, w: Floats, step: float, momentum: float, momentum_form: str) -> Points:
    move = 0 * w
    while True:
        gamma = f.step(step)
        carried = (-gamma * momentum if momentum_form == "damped" else momentum) * move
        g = f.gradient(w + carried if momentum_form == "nesterov" else w)
        before, w = w, f.prox(w + (carried - gamma * g), gamma)
        move = w - before
        yield w


def accelerated_rate(problem: Any) -> float:
    """ρ = (√L − √μ)/(√L + √μ)."""
    root = math.sqrt(problem.L / problem.mu)
    return max(0.0, (root - 1) / (root + 1))


def _heavy_ball_step(plan: Any) -> StepRule:
    return StepRule(
        "4/(√L + √μ)²", r"\tfrac{4}{(\sqrt L + \sqrt\mu)^2}",
        lambda _: 4 / (math.sqrt(plan.problem.L) + math.sqrt(plan.problem.mu)) ** 2, plan.problem.quadratic,
    )  # fmt: skip


_SAFE = over_smoothness(1, proven=True)
_DESCENT: dict[str, Any] = {
    "family": "Full gradient",
    "generator": gradient_descent,
    "update_formula": lambda plan: with_momentum(plan.values).latex(),
}
_TUNED: dict[str, Any] = _DESCENT | {
    "decays": False,
    "needs": (needs.strongly_convex, needs.no_prox),
    "shared": ("average_from",),
}

GD = Generated(
    "GD", step=descent_step, safe_step=_SAFE, schedules=(Bisection, Backtracking),
    shared=("momentum", "momentum_form", "average_from"), **_DESCENT,
)  # fmt: skip
NESTEROV = Generated(
    "Nesterov GD", step=_SAFE, safe_step=_SAFE, **_TUNED,
    tuned=lambda problem: {"momentum": accelerated_rate(problem), "momentum_form": "nesterov"},
)  # fmt: skip
HEAVY_BALL = Generated(
    "Heavy-ball GD", step=_heavy_ball_step, **_TUNED,
    safe_step=lambda plan: _heavy_ball_step(plan) if plan.problem.quadratic else None,
    tuned=lambda problem: {"momentum": accelerated_rate(problem) ** 2},
)  # fmt: skip
