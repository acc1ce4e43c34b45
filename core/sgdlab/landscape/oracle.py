"""A surface as a method's generator sees it: a problem of one row, in two weights."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats, read_only
from sgdlab.data.streams import Stream, generator
from sgdlab.engine.oracle import BudgetSpent, point_of
from sgdlab.landscape.surfaces.region import Region
from sgdlab.landscape.surfaces.surface import Point, Surface
from sgdlab.problems import needs

_MOST_IN_A_STEP = 2000


class Trial(NamedTuple):
    step: float
    slope: float | None  # φ′(γ), where the search asked for it


class SurfaceOracle:
    """sign × f, tilted by the noise of the step in hand. It notes what the method asks, for the page to show."""

    n, d, batch, lam, l1, constrained = 1, 2, 1, 0.0, 0.0, read_only(np.ones(2, bool))

    def __init__(self, surface: Surface, region: Region, sign: float, step: float, seed: int = 0) -> None:
        self._surface, self._sign, self.last_step, self._seed = surface, sign, step, seed
        self.t, self.cost, self.penalty = -1, 0, region.penalty

    def begin_step(self, noise: Floats) -> None:
        """It must come before any question."""
        self._noise, self.t, self.limit = noise, self.t + 1, self.cost + _MOST_IN_A_STEP
        self.direction: Floats | None = None  # the step's first gradient; later questions are trials along it
        self.undefined_at: Point | None = None
        self.trials: list[Trial] = []

    def value(self, w: Floats, rows: Any = None) -> float:
        w = self._asked(w)
        if self.direction is not None:
            self.trials.append(Trial(self.last_step, None))
        return self._sign * self._surface.height.at(*w.tolist())[0] + float(self._noise @ w)

    def gradient(self, w: Floats, rows: Any = None) -> Floats:
        w = self._asked(w)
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
        self.cost -= 1
        return self.value(w), self.gradient(w)

    def hessian(self, w: Floats, rows: Any = None) -> Floats:
        return self._sign * self._surface.hessian(*self._asked(w))

    def hessian_product(self, w: Floats, v: Floats) -> Floats:
        return self.hessian(w) @ v

    def prox(self, v: Floats, step: float) -> Floats:
        return self.penalty.prox(point_of(v, (2,)), step)

    def linear_minimiser(self, gradient: Floats) -> Floats:
        needs.require(self, "The linear minimiser", [needs.bounded])
        return self.penalty.constraint.vertex(point_of(gradient, (2,)))

    def draw(self) -> Any:
        return np.zeros(1, int)

    def step(self, size: float) -> float:
        self.last_step = size
        return size

    @cached_property
    def random(self) -> np.random.Generator:
        return generator(self._seed, Stream.OPTIMIZER)

    @cached_property
    def L(self) -> float:
        """The largest curvature on the map."""
        return float(self._surface.samples[3].max(initial=0)) or 1.0

    L_max = property(lambda f: f.L)

    @cached_property
    def mu(self) -> float:
        convex = self._surface.convex and self._sign > 0  # only the bowl is known to be
        return float(np.linalg.eigvalsh(self._surface.hessian(0, 0))[0]) if convex else 0.0

    def _asked(self, w: Any) -> Floats:
        self.cost += 1
        if self.cost > self.limit:
            raise BudgetSpent
        return point_of(w, (2,))
