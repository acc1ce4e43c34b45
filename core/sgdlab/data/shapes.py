"""Two classes of points in the plane that no straight line separates."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgdlab.arrays import Floats
from sgdlab.data.streams import Stream, generator

POINTS = 400
#: From how far along its curve a point lies, 0 to 1, and its class, −1 or +1, to its place as a complex number.
_CURVES: dict[str, Callable[[Floats, Floats], NDArray[Any]]] = {
    "moons": lambda t, sign: sign * (0.5 + 0.25j - np.exp(1j * np.pi * t)),
    "circles": lambda t, sign: (1.125 - 0.375 * sign) * np.exp(2j * np.pi * t),
    "spirals": lambda t, sign: sign * 2.5 * np.sqrt(0.02 + t) * np.exp(3j * np.pi * np.sqrt(0.02 + t)),
}


def points(shape: str, scatter: float) -> tuple[Floats, Floats]:
    """The same points under every seed, as with a real data set, and in a random order."""
    rng = generator(0, Stream.TRAINING)
    t, sign = np.tile(np.arange(POINTS // 2) / (POINTS // 2), 2), np.repeat([-1.0, 1.0], POINTS // 2)
    order, places = rng.permutation(POINTS), _CURVES[shape](t, sign)
    return np.c_[places.real, places.imag][order] + scatter * rng.standard_normal((POINTS, 2)), sign[order]
