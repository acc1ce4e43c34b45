"""Logistic regression."""

import math
from typing import Any

import numpy as np
lazy from scipy import special

from sgdlab.arrays import Floats
from sgdlab.problems.exponential import exp
from sgdlab.problems.loss import Loss


class Logistic(Loss):
    r"""\log(1 + e^{-y_i x_i^\top w})"""

    label, classifies, most_curvature, self_concordant = "Logistic", True, 0.25, True

    def loss_at(self, z: Any, y: Any) -> Any:
        return np.maximum(-y * z, 0.0) + np.log1p(np.exp(-np.abs(z)))

    def derivative(self, z: Any, y: Any) -> Any:
        return -y / (1.0 + exp(y * z))

    def curvature(self, z: Any, y: Any) -> Any:
        tail = np.exp(-np.abs(z))
        return tail / (1.0 + tail) ** 2

    def conjugate(self, a: Floats, y: Floats) -> Floats:
        return -special.entr(-y * a) - special.entr(1 + y * a)

    def at_zero(self, y: Floats) -> float:
        return math.log(2)

    def summed(self, scores: Floats, y: Floats) -> float:
        """Σ log aᵢ = log Π aᵢ takes one logarithm a block. Each factor is at most 2, so 1,000 cannot overflow."""
        if len(y) == 1:  # a product would round a tiny loss to 0
            return self.loss_at(scores[0], y[0])
        total = 0.0
        for start in range(0, len(y), 1000):
            z, labels = scores[start:], y[start : start + 1000]
            linear, product = 0.0, 1.0
            for i in range(len(labels)):
                size = abs(z[i])
                linear += size - labels[i] * z[i]
                product *= 1.0 + exp(-size)
            total += 0.5 * linear + np.log(product)
        return total
