"""The hinge loss, which makes a linear support vector machine."""

import math
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.problems.loss import Loss


class Hinge(Loss):
    r"""\max\{0,\ 1 - y_i x_i^\top w\}"""

    label, classifies, most_curvature = "Hinge", True, math.inf

    def loss_at(self, z: Any, y: Any) -> Any:
        return np.maximum(1.0 - y * z, 0.0)

    def derivative(self, z: Any, y: Any) -> Any:
        return -y * (y * z < 1.0)

    def curvature(self, z: Any, y: Any) -> Any:
        return 0.0 * z

    def conjugate(self, a: Floats, y: Floats) -> Floats:
        return a * y

    def dual_step(self, a: float, z: float, y: float, reach: float) -> float:
        return -y * min(max((1.0 - y * z) / reach - y * a, 0.0), 1.0)

    def rounded(self, y: Floats, slopes: Floats, curvature: float) -> tuple[Loss, Floats]:
        return RoundedHinge(curvature), y - slopes / curvature


class RoundedHinge(Loss):
    """The hinge with a parabola in its kink. Each row's margin is |y|, in place of 1."""

    most_curvature: float  # type: ignore[misc]

    def loss_at(self, z: Any, y: Any) -> Any:
        slope = np.abs(self.derivative(z, y))
        return slope * (np.abs(y) - np.sign(y) * z - slope / (2 * self.most_curvature))

    def derivative(self, z: Any, y: Any) -> Any:
        return -np.sign(y) * np.minimum(np.maximum(self.most_curvature * (np.abs(y) - np.sign(y) * z), 0.0), 1.0)

    def curvature(self, z: Any, y: Any) -> Any:
        slope = np.abs(self.derivative(z, y))
        return self.most_curvature * ((slope > 0) & (slope < 1))
