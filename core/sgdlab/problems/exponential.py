"""An exponential that vectorises in compiled code, which the C library's does not."""

import math
from typing import Any

import numpy as np

from sgdlab.compiling import compiled_as

_LARGEST_EXPONENT = 700.0  # eˣ overflows past 709
_SERIES = tuple(1 / math.factorial(power) for power in range(13))


def _by_series(x: Any) -> Any:
    """eˣ = 2ᵏeʳ with |r| < 0.35, where 13 terms reach rounding error."""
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
    return (low + r4 * middle + r4 * r4 * high) * two_to_the_k


@compiled_as(_by_series, exact=True)
def exp(x: Any) -> Any:
    return np.exp(np.minimum(x, _LARGEST_EXPONENT))
