"""Logistic regression, with an exponential that vectorises."""

import math
from typing import Any

import numpy as np

from sgdlab.arrays import Floats, read_only
from sgdlab.compiling import Kernel, compiled_as
from sgdlab.problems.loss import Loss

_LARGEST_EXPONENT = 700.0  # eˣ overflows past 709
_SERIES = tuple(1 / math.factorial(power) for power in range(13))


def _one_plus_exp_inline(x: Any) -> Any:
    """eˣ = 2ᵏeʳ with |r| < 0.35, where 13 terms reach rounding error. Unlike the C library's, this vectorises."""
    x = x if x < _LARGEST_EXPONENT else _LARGEST_EXPONENT
    x = x if x > -_LARGEST_EXPONENT else -_LARGEST_EXPONENT
    k = np.rint(x * 1.4426950408889634)
    r, c = x - k * 0.6931471805599453, _SERIES
    r2 = r * r
    r4 = r2 * r2  # summed as a tree, so that few operations wait for one another
    low = (c[0] + r * c[1]) + r2 * (c[2] + r * c[3])
    middle = (c[4] + r * c[5]) + r2 * (c[6] + r * c[7])
    high = (c[8] + r * c[9]) + r2 * (c[10] + r * c[11]) + r4 * c[12]
    two_to_the_k = np.int64((np.int32(k) + 1023) << 52).view(np.float64)
    return 1.0 + (low + r4 * middle + r4 * r4 * high) * two_to_the_k


@compiled_as(_one_plus_exp_inline, exact=True)
def _one_plus_exp(x: Any) -> Any:
    return 1.0 + np.exp(np.minimum(x, _LARGEST_EXPONENT))


class Logistic(Loss):
    r"""\log(1 + e^{-y_i x_i^\top w})"""

    label, classifies, most_curvature, self_concordant = "Logistic", True, 0.25, True

    def loss_at(self, z: Any, y: Any) -> Any:
        return np.maximum(-y * z, 0.0) + np.log1p(np.exp(-np.abs(z)))

    def derivative(self, z: Any, y: Any) -> Any:
        return -y / _one_plus_exp(y * z)

    def curvature(self, z: Floats, y: Floats) -> Floats:
        tail = np.exp(-np.abs(z))
        return tail / (1.0 + tail) ** 2

    def at_zero(self, y: Floats) -> float:
        return math.log(2)

    def totals(self, Z: Floats, y: Floats) -> Floats:
        sums = np.zeros(len(Z))
        _add_logistic_losses(Z, read_only(y), sums)
        return sums


@Kernel
def _add_logistic_losses(Z: Floats, y: Floats, sums: Floats) -> None:
    """Σ log aᵢ = log Π aᵢ takes one logarithm a block. Each factor is at most 2, so 1,000 cannot overflow."""
    for k in range(len(Z)):
        for start in range(0, len(y), 1000):
            z, labels = Z[k, start : start + 1000], y[start : start + 1000]
            linear, product = 0.0, 1.0
            for i in range(len(z)):
                size = abs(z[i])
                linear += size - labels[i] * z[i]
                product *= _one_plus_exp(-size)
            sums[k] += 0.5 * linear + np.log(product)
