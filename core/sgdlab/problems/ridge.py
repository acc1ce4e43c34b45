"""Ridge regression: least squares."""

from typing import Any

from sgdlab.arrays import Floats
from sgdlab.problems.loss import Loss


class Squared(Loss):
    r"""\tfrac12 (x_i^\top w - y_i)^2"""

    label, least_curvature, most_curvature = "Ridge", 1.0, 1.0

    def loss_at(self, z: Any, y: Any) -> Any:
        return 0.5 * (z - y) ** 2

    def derivative(self, z: Any, y: Any) -> Any:
        return z - y

    def curvature(self, z: Any, y: Any) -> Any:
        return 1.0 + 0.0 * z

    def conjugate(self, a: Floats, y: Floats) -> Floats:
        return a * (a / 2 + y)
