"""A theorem applied to one run, and the conditions that theorems ask for."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.data.dataset import numbers
from sgdlab.engine.plan import Plan
from sgdlab.errors import InputError
from sgdlab.methods.algorithm import INDEPENDENT

_SAME = 1e-9  # steps this close differ only by rounding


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


# Each condition is None where it holds, and otherwise says what is needed.


def independent_draws(sampling: str) -> str | None:
    return None if sampling in INDEPENDENT else f"needs iid, subset or importance sampling; yours is {sampling}"


def no_momentum(plan: Plan) -> str | None:
    return f"needs no momentum; yours is {plan.method.momentum:g}" if plan.method.momentum else None


def plain_steps(plan: Plan) -> str | None:
    if plan.method.clip:
        return f"needs no clipping; yours is at {plan.method.clip:g}"
    return f"needs no warm-up; yours is {plan.warmup:g}" if plan.warmup else None


def step_at_most(step: float, limit: float) -> str | None:
    return None if step <= limit * (1 + _SAME) else _needs_step("≤", limit, step)


def step_below(step: float, limit: float) -> str | None:
    if math.isclose(step, limit, rel_tol=_SAME):
        return f"needs γ < {limit:.3g}; yours is exactly that, so lower the step scale"
    return None if step < limit else _needs_step("<", limit, step)


def step_equal(step: float, wanted: float) -> str | None:
    return None if math.isclose(step, wanted, rel_tol=_SAME) else _needs_step("=", wanted, step)


def _needs_step(relation: str, limit: float, step: float) -> str:
    digits = next(digits for digits in range(3, 18) if f"{limit:.{digits}g}" != f"{step:.{digits}g}")
    return f"needs γ {relation} {limit:.{digits}g}; yours is {step:.{digits}g}"
