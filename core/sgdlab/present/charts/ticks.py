"""Ticks for logarithmic axes."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sgdlab.arrays import Floats

_DECADES_TO_A_TICK = 0.7  # above this, Plotly keeps to whole powers


def powers_of_ten(span: Iterable[float], most: int = 8) -> dict[str, Any]:
    """Whole powers where this range of exponents has several, else 2 and 5 as well.

    It sets a count, which unlike a spacing suits any zoom.
    """
    low, high = span
    count = int((high - low) / _DECADES_TO_A_TICK)
    # Between the powers, Plotly's own format has a letter x, as in 5x10⁻².
    return {"nticks": min(count, most), "tickformat": ""} if count >= 3 else {"nticks": 4, "tickformat": "~g"}


def exponents(curves: Iterable[Floats]) -> tuple[float, float]:
    """The range of exponents that these curves cover on a logarithmic axis."""
    values = np.concatenate(list(curves))
    powers = np.log10(values[np.isfinite(values) & (values > 0)])
    return (float(powers.min()), float(powers.max())) if len(powers) else (0.0, 0.0)
