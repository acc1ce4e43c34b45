"""Huber regression: least squares near the fit, and absolute errors far from it."""

from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.problems.loss import Loss
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Number, log_ticks


class Huber(Loss):
    r"""\begin{cases} r_i^2 / 2 & |r_i| \le \delta \\ \delta (|r_i| - \delta / 2) & \text{otherwise} \end{cases}
    \Bigg|_{r_i = x_i^\top w - y_i}"""

    label, most_curvature = "Huber", 1.0
    huber_delta: float = setting(
        Number(1.0, "Huber's δ", "Errors up to this size are squared; larger ones count only in proportion.",
               low=1e-6, high=1e12, ticks=log_ticks(0.01, 1000), latex=r"\delta")
    )  # fmt: skip

    def loss_at(self, z: Any, y: Any) -> Any:
        slope = self.derivative(z, y)
        return slope * (z - y - slope / 2)

    def derivative(self, z: Any, y: Any) -> Any:
        return np.minimum(np.maximum(z - y, -self.huber_delta), self.huber_delta)

    def curvature(self, z: Any, y: Any) -> Any:
        return 1.0 * (np.abs(z - y) <= self.huber_delta)

    def conjugate(self, a: Floats, y: Floats) -> Floats:
        return a * (a / 2 + y)
