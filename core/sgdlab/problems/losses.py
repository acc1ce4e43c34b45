"""Losses ℓ(z, y) of a prediction z and a target y. The same lines serve NumPy arrays and the compiled loop."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgdlab.arrays import Floats, read_only
from sgdlab.compiling import compiled_as, kernel, part
from sgdlab.errors import InputError
from sgdlab.wording import brief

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


@compiled_as(_one_plus_exp_inline)
def _one_plus_exp(x: Any) -> Any:
    return 1.0 + np.exp(np.minimum(x, _LARGEST_EXPONENT))


@part
class Squared(NamedTuple):
    r"""\tfrac12 (x_i^\top w - y_i)^2"""

    most_curvature: float

    def loss_at(self, z: Any, y: Any) -> Any:
        return 0.5 * (z - y) ** 2

    def derivative(self, z: Any, y: Any) -> Any:
        return z - y

    def curvature(self, z: Floats) -> Floats:
        return np.ones_like(z)

    def totals(self, Z: Floats, y: Floats) -> Floats:
        """The summed loss of each row of predictions."""
        residuals = Z - y
        return 0.5 * np.einsum("ki,ki->k", residuals, residuals)

    def derivatives(self, Z: Floats, y: Floats) -> Floats:
        """The derivative at each row of predictions, written over them."""
        return np.subtract(Z, y, out=Z)

    def encode(self, y: NDArray[Any]) -> Floats:
        if y.dtype.kind == "U":
            raise InputError(f"y holds text ({brief(str(y[0]))}), but ridge needs numbers: use model = 'logistic'.")
        return y


@part
class Logistic(NamedTuple):
    r"""\log(1 + e^{-y_i x_i^\top w})"""

    most_curvature: float

    def loss_at(self, z: Any, y: Any) -> Any:
        return np.maximum(-y * z, 0.0) + np.log1p(np.exp(-np.abs(z)))

    def derivative(self, z: Any, y: Any) -> Any:
        return -y / _one_plus_exp(y * z)

    def curvature(self, z: Floats) -> Floats:
        tail = np.exp(-np.abs(z))
        return tail / (1.0 + tail) ** 2

    def totals(self, Z: Floats, y: Floats) -> Floats:
        sums = np.zeros(len(Z))
        _add_logistic_losses(Z, read_only(y), sums)
        return sums

    def derivatives(self, Z: Floats, y: Floats) -> Floats:
        _to_derivatives(self, Z, read_only(y))
        return Z

    def encode(self, y: NDArray[Any]) -> Floats:
        """The larger of the two labels becomes +1."""
        first = y == y[0]
        others = y[~first]
        if len(others) == 0 or (others != others[0]).any():
            labels = np.unique(y).tolist()
            listed = ", ".join(brief(label).removesuffix(".0") for label in labels[:8])
            raise InputError(
                f"Logistic regression needs exactly two classes, but y has {len(labels)}: "
                f"{listed}{', …' if len(labels) > 8 else ''}. "
                + ("Add rows of another class" if len(labels) == 1 else "Fit one class against the rest")
                + ", or use model = 'ridge'."
            )
        return np.where(first == (y[0] > others[0]), 1.0, -1.0)


Loss = Squared | Logistic
LOSSES: dict[str, Loss] = {"ridge": Squared(1.0), "logistic": Logistic(0.25)}


@kernel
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


@kernel
def _to_derivatives(loss: Logistic, Z: Floats, y: Floats) -> None:
    for k in range(len(Z)):
        z = Z[k]
        for i in range(len(z)):
            z[i] = loss.derivative(z[i], y[i])
