"""Gradient descent that looks along the gradient for each step. Every trial costs a pass."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

from sgdlab.arrays import Floats
from sgdlab.methods.algorithm import Points
from sgdlab.methods.schedules import Constant
from sgdlab.methods.steps import over_smoothness
from sgdlab.problems.needs import differentiable, no_prox
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Number


def bisection(f: Any, w: Floats, step: float, bisections: int) -> Points:
    while True:
        g = f.gradient(w)
        low, low_slope = 0.0, -g @ g
        for high in (step * 2.0**doublings for doublings in range(60)):
            high_slope = -g @ f.gradient(w - f.step(high) * g)
            if not high_slope < 0:
                break
            low, low_slope = high, high_slope
        for _ in range(bisections if low < high else 0):
            middle = (low + high) / 2
            slope = -g @ f.gradient(w - f.step(middle) * g)
            if slope < 0:
                low, low_slope = middle, slope
            else:
                high, high_slope = middle, slope
        if 0 < high_slope - low_slope < math.inf:  # the chord's zero needs no trial, and is exact on a quadratic
            low -= low_slope * (high - low) / (high_slope - low_slope)
        w = w - f.step(low) * g
        yield w


def backtracking(f: Any, w: Floats, step: float, armijo_c: float) -> Points:
    while True:
        value, g = f.value_and_gradient(w)
        for halvings in range(60):
            gamma = f.step(step / 2**halvings)
            if f.value(w - gamma * g) <= value - gamma * armijo_c * (g @ g):
                break
        w = w - gamma * g
        yield w


class Search(Constant):
    """A schedule that looks at f, so it brings its own generator. STEP is its first trial."""

    only = "a line search needs the exact, plain gradient of GD"
    needs = (differentiable, no_prox)
    generator: ClassVar[Callable[..., Points]]


class Bisection(Search):
    r"""\gamma_t \approx \arg\min_\gamma f(w_t - \gamma g_t), \text{ by bisection from } \gamma = STEP"""

    label, first, generator = "Line search", over_smoothness(2), staticmethod(bisection)
    bisections: int = setting(
        Number(3, "Bisections", "Halvings of the bracket in each line search. Each costs one epoch.",
               low=0, high=50, integer=True, step=1)
    )  # fmt: skip


class Backtracking(Search):
    r"""\gamma_t = STEP, \text{ halved until } f(w_t - \gamma_t g_t) \le f(w_t) - c \gamma_t \|g_t\|^2"""

    label, first, generator = "Backtracking", over_smoothness(8), staticmethod(backtracking)
    armijo_c: float = setting(
        Number(0.5, "Armijo's c", "A step must win this share of the decrease that the gradient promises.",
               low=1e-6, high=0.9, ticks=(1e-4, 0.01, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9), latex="c")
    )  # fmt: skip
