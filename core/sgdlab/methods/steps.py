"""Step rules: where a method's schedule starts before any scaling."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sgdlab.wording import latex_number


class StepRule(NamedTuple):
    name: str  # 𝓛 stands for L, L_max or 𝓛, here and in `latex`
    latex: str
    size: Callable[[Any], float]  # of a plan
    proven: bool = False  # whether a theorem gives it


def over_smoothness(above: int, below: int = 1, proven: bool = False) -> StepRule:
    """above / (below · 𝓛)."""
    name, latex = (f"({below}𝓛)", f"{below} 𝓛") if below > 1 else ("𝓛", "𝓛")
    return StepRule(
        f"{above}/{name}", rf"\tfrac{{{above}}}{{{latex}}}", lambda plan: above / (below * plan.smoothness), proven
    )


def fixed(step: float) -> StepRule:
    return StepRule(f"{step:g}", latex_number(step), lambda _: step)


def subgradient_step(plan: Any, shrinking: bool) -> StepRule:
    """R/G, for subgradients of size G and a minimiser about R away; over √T unless the schedule shrinks it."""
    problem = plan.problem
    row = math.sqrt(problem.data.squared_norms.mean()) or 1.0
    whole = float(np.linalg.norm(problem.gradient(problem.start())))
    size = max(whole, row / math.sqrt(plan.batch))
    distance = min(math.sqrt(problem.d) / row, 1 / math.sqrt(problem.lam or 1e-300))  # scores of 1, and λ‖w*‖² ≤ 1
    step = min(distance / size / (1 if shrinking else math.sqrt(plan.steps)), 1 / (problem.lam or 1e-300))
    name, latex = ("R/G", r"\tfrac{R}{G}") if shrinking else ("R/(G√T)", r"\tfrac{R}{G \sqrt T}")
    return StepRule(name, latex, lambda _: step)
