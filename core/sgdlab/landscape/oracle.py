"""A surface as a method's generator sees it."""

import math
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.landscape.surfaces.surface import Point, Surface


class Trial(NamedTuple):
    step: float
    slope: float | None  # φ′(γ), where the search asked for it


class SurfaceOracle:
    """sign × f, tilted by the noise of the step in hand. It notes what the method asks, for the page to show."""

    def __init__(self, surface: Surface, sign: float, step: float) -> None:
        self._surface, self._sign, self.last_step = surface, sign, step
        self.begin_step(np.zeros(2))

    def begin_step(self, noise: Floats) -> None:
        self._noise = noise
        self.direction: Floats | None = None  # the step's first gradient; later questions are trials along it
        self.undefined_at: Point | None = None
        self.trials: list[Trial] = []

    def value(self, w: Floats, rows: Any = None) -> float:
        if self.direction is not None:
            self.trials.append(Trial(self.last_step, None))
        return self._sign * self._surface.height.at(*w.tolist())[0] + float(self._noise @ w)

    def gradient(self, w: Floats, rows: Any = None) -> Floats:
        value, fx, fy = self._surface.slope.at(*w.tolist())
        sign = math.nan if math.isnan(value) else self._sign  # log(x) has no value for x < 0, though 1/x does
        gradient = np.array([sign * fx, sign * fy]) + self._noise
        if self.direction is not None:
            self.trials.append(Trial(self.last_step, -float(self.direction @ gradient)))
        else:
            self.direction = gradient.copy()
            self.undefined_at = (float(w[0]), float(w[1])) if math.isnan(value + fx + fy) else None
        return gradient

    def value_and_gradient(self, w: Floats, rows: Any = None) -> tuple[float, Floats]:
        return self.value(w), self.gradient(w)

    def draw(self) -> Any:
        return np.zeros(1, int)

    def step(self, size: float) -> float:
        self.last_step = size
        return size
