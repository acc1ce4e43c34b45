"""Step rules: where a method's schedule starts before any scaling."""

from collections.abc import Callable
from typing import Any, NamedTuple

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
