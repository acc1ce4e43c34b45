"""Step searches: how far to move. Each sees only f along the line φ(γ) = f(w − γg), and runs in plain Python too.

`choose` returns the step and the number of trial points that it paid for.
"""

import math
from typing import NamedTuple, Protocol

from sgdlab.compiling import part

_MOST_TRIALS = 60


class Line(Protocol):
    def height_at(self, step: float) -> float:
        """φ(γ)."""

    def slope_at(self, step: float) -> float:
        """φ′(γ)."""

    def steepness(self) -> float:
        """‖g‖², which is −φ′(0)."""


@part
class Scheduled(NamedTuple):
    def choose(self, line: Line, scheduled: float) -> tuple[float, int]:
        return scheduled, 0


@part
class Bisection(NamedTuple):
    r"""\gamma_t \approx \arg\min_\gamma f(w_t - \gamma g_t), \text{ by bisection from } \gamma = STEP"""

    bisections: int

    def choose(self, line: Line, scheduled: float) -> tuple[float, int]:
        low, low_slope = 0.0, -line.steepness()
        high, high_slope, trials = scheduled, line.slope_at(scheduled), 1
        while high_slope < 0 and trials < _MOST_TRIALS:
            low, low_slope, high = high, high_slope, 2 * high
            high_slope, trials = line.slope_at(high), trials + 1
        if high_slope < 0:
            return high, trials
        for _ in range(self.bisections):
            middle = (low + high) / 2
            slope, trials = line.slope_at(middle), trials + 1
            if slope < 0:
                low, low_slope = middle, slope
            else:
                high, high_slope = middle, slope
        if not 0 < high_slope - low_slope < math.inf:
            return low, trials
        # The chord's zero needs no further trial, and is exact on a quadratic.
        return low - low_slope * (high - low) / (high_slope - low_slope), trials


@part
class Backtracking(NamedTuple):
    r"""\gamma_t = STEP, \text{ halved until } f(w_t - \gamma_t g_t) \le f(w_t) - c \gamma_t \|g_t\|^2"""

    armijo_c: float

    def choose(self, line: Line, scheduled: float) -> tuple[float, int]:
        start, promised = line.height_at(0.0), self.armijo_c * line.steepness()
        step, trials = scheduled, 1
        while not line.height_at(step) <= start - step * promised and trials < _MOST_TRIALS:
            step, trials = step / 2, trials + 1
        return step, trials


@part
class Polyak(NamedTuple):
    r"""\gamma_t = \min\left\{\frac{f_{B_t}(w_t) - f^*_{B_t}}{c \|g_t\|^2},\ STEP\right\},
    \text{ with the lower bound } 0 \text{ for } f^*_{B_t}"""

    polyak_c: float

    def choose(self, line: Line, scheduled: float) -> tuple[float, int]:
        height, scale = line.height_at(0.0), self.polyak_c * line.steepness()
        return (height / scale if height < scheduled * scale else scheduled), 0
