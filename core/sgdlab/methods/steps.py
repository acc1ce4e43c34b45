"""Step rules: where a method's schedule starts before any scaling."""

from collections.abc import Callable
from typing import Any, NamedTuple


class StepRule(NamedTuple):
    name: str
    latex: str  # SMOOTH stands for L, L_max or 𝓛
    size: Callable[[Any], float]  # of a plan
    proven: bool = True  # whether a theorem gives it
