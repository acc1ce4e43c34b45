"""What theorems share. In their statements r_t = ‖w_t − w*‖² and Δ_t = F(w_t) − F*."""

import dataclasses
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from sgdlab.arrays import EPS, Floats
from sgdlab.engine.plan import Plan
from sgdlab.engine.sampling import gradient_noise
from sgdlab.problems import metrics
from sgdlab.problems.needs import no_prox, smooth, unmet
from sgdlab.theory import conditions
from sgdlab.theory.bound import Bound
from sgdlab.wording import latex_number

GOWER = "Gower et al., “SGD: General Analysis and Improved Rates” (2019)"
HANDBOOK = "Garrigos and Gower, “Handbook of Convergence Theorems for (Stochastic) Gradient Methods”"
DISTANCE, GAP = r"\|w_t - w^*\|^2", r"f(w_t) - f^*"
MEAN_DISTANCE, MEAN_GAP = r"\mathbb{E}" + DISTANCE, r"\mathbb{E} " + GAP

#: The right-hand side in LaTeX with today's numbers, and as a function of t.
Filled = tuple[str, Callable[[Floats], Any]]


class Case:
    """The numbers of one run that the theorems speak of."""

    def __init__(self, plan: Plan, w0: Any) -> None:
        self.plan, self.problem, self.method = plan, plan.problem, plan.method
        self.w0 = self.problem.start(w0)
        self.step = plan.first_step

    @property
    def mu(self) -> float:
        return self.problem.mu

    @cached_property
    def r0(self) -> float:
        return float(((self.w0 - self.problem.w_star) ** 2).sum())

    @property
    def safe_step(self) -> float:
        """1/(2𝓛)."""
        return 0.5 / self.plan.smoothness if self.plan.smoothness else math.inf

    @property
    def not_plain(self) -> str | None:
        """Whatever makes a step other than w − γg on a smooth f."""
        return (
            unmet(self.problem, [smooth, no_prox])
            or conditions.no_momentum(self.plan)
            or conditions.plain_steps(self.plan)
        )

    @property
    def not_plain_sgd(self) -> str | None:
        return conditions.independent_draws(self.method.sampling) or self.not_plain

    def rounding(self, metric: str) -> float:
        """Each step rounds w, and the error fades only at the method's own rate, so slow methods stall further out."""
        problem, least = self.problem, metrics.floor(self.problem, metric)
        if not (problem.smooth and self.mu):
            return least
        scale = float(np.linalg.norm(problem.w_star)) + math.sqrt(problem.sigma2) / problem.L
        distance = scale * min(8 * EPS * max(1 / (self.step * self.mu), problem.L / self.mu), 1e-6)
        return max(least, distance**2 * (problem.L / 2 if metric == "gap" else 1))

    def noise(self) -> float:
        return gradient_noise(self.problem, self.method.sampling, self.plan.batch)

    def gap0(self) -> float:
        return float(self.problem.gaps(self.w0[None])[0])

    def bound(
        self, name: str, left: str, right: str, source: str, reason: str | None, fill: Callable[[], Filled], **more: Any
    ) -> Bound:
        """`fill` is called only where the conditions hold, so it may divide by what they keep above 0."""
        metric = "squared_distance" if DISTANCE in left else "gap"
        bound = Bound(name, metric, rf"{left} \le {right}", source, reason=reason, **more)
        if reason:
            return bound
        (filled, curve), floor = fill(), self.rounding(metric)
        return dataclasses.replace(bound, filled=rf"{left} \le {filled}", _curve=lambda t: np.maximum(curve(t), floor))


def power(rate: float, t: Any) -> Any:
    """(1 − rate)ᵗ, accurate for tiny rates too."""
    return np.exp(t * math.log1p(-rate)) if rate < 1 else 0.0**t


def geometric(rate: float, start: float, floor: float = 0.0) -> Filled:
    text = rf"(1 - {latex_number(rate)})^t \cdot {latex_number(start)}" + (f" + {latex_number(floor)}" if floor else "")
    return text, lambda t: power(rate, t) * start + floor
