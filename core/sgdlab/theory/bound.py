"""A theorem applied to one run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.data.dataset import numbers
from sgdlab.errors import InputError


@dataclass(frozen=True)
class Bound:
    """An upper bound on the mean of `metric` over seeds."""

    name: str
    metric: str  # "squared_distance" or "gap"
    statement: str  # LaTeX
    source: str
    raw: bool = True  # on the raw iterates; otherwise on the reported average
    reason: str | None = None  # the condition that fails, if one does
    filled: str = ""  # LaTeX, with this run's numbers
    first: float = 0  # the first step that it speaks of
    period: int = 1  # it speaks only of the steps that are multiples of this
    _curve: Callable[[Floats], Any] | None = field(default=None, repr=False, compare=False)

    def at(self, t: Any) -> Floats:
        """The bound after t steps, never below the metric's rounding floor; NaN where it says nothing."""
        if self._curve is None:
            raise InputError(f"{self.name}: this {self.reason}.")
        steps = numbers("t", t).reshape(np.shape(t))
        return np.where(
            (steps >= self.first) & (self.period == 1 or steps % self.period == 0),
            self._curve(np.maximum(steps, self.first)),
            np.nan,
        )
