"""A constraint set in two dimensions. All that is known of it here comes from projecting on to it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.problems.penalty import Constraint, Penalty

_ANGLES = np.linspace(0, 2 * math.pi, 241)
_TOUCHING = 1e-5  # of the set's size


@dataclass(frozen=True)
class Region:
    """It is false where it is the whole plane."""

    constraint: Any
    covers: tuple[bool, ...] = (True, True)  # an intercept is free

    def __bool__(self) -> bool:
        return type(self.constraint) is not Constraint and any(self.covers)

    @property
    def penalty(self) -> Penalty:
        return Penalty(0.0, self.constraint, 2, False, bool(self))

    @property
    def radius(self) -> float:
        """0 for a set with no size of its own."""
        return self.constraint.radius if self.constraint.bounded else 0.0

    def nearest(self, points: Any) -> Floats:
        """To a point, or to each row."""
        points = np.asarray(points, float)
        return np.where(self.covers, self.penalty.prox(points * self.covers, 0), points)

    def holds(self, point: Any) -> bool:
        return math.dist(point, self.nearest(point)) <= 1e-9 * (self.radius or 1)

    def outline(self, reach: float = 0, angles: Floats = _ANGLES) -> Floats:
        """The projection of a circle around it. An endless set is cut off beyond `reach`."""
        far = 3 * (max(self.radius, reach) if not (self.radius and all(self.covers)) else self.radius)
        return self.nearest(far * np.column_stack([np.cos(angles), np.sin(angles)]))

    def corners(self) -> Floats:
        """A corner is the projection of a whole fan of points."""
        outline = self.outline(1).round(12 - math.ceil(math.log10(self.radius or 1)))[1:]
        points, counts = np.unique(outline + 0.0, axis=0, return_counts=True)
        return points[counts > 2]

    def touches(self, point: Any) -> bool:
        """Whether a point is on the boundary, or beyond it."""
        around = np.add(point, _TOUCHING * (self.radius or 1) * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]]))
        return not all(map(self.holds, around))

    def place_of(self, point: Any) -> str:
        if any(math.dist(point, corner) <= _TOUCHING * (self.radius or 1) for corner in self.corners()):
            return "at a corner of the set"
        if not self.holds(point):
            return "outside the set"
        return "on the edge of the set" if self.touches(point) else "inside the set"

    def least_on_outline(self, height: Callable[[Floats, Floats], Floats], reach: float) -> float:
        """By sampling it, and then again and again around the best sample."""
        angles, least = _ANGLES, math.inf
        for _ in range(6):
            points = self.outline(reach, angles)
            heights = np.nan_to_num(height(*points.T), nan=np.inf)
            best, gap = points[heights.argmin()], angles[1] - angles[0]
            fan = angles[(points == best).all(axis=1)]  # many, at a corner
            angles, least = np.linspace(fan[0] - gap, fan[-1] + gap, len(angles)), min(least, float(heights.min()))
        return least
