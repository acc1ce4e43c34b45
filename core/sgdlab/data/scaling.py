"""Centring and scaling feature columns, by their training rows."""

import numpy as np

from sgdlab.arrays import EPS, Floats
from sgdlab.wording import listed

_ROUNDING = 32 * EPS  # a relative spread this small comes from arithmetic, not from measurement
_NEARLY_ALL = 0.9


class Scaling:
    """Treats one column after another, and then says what it did. The first `n` values are the training ones."""

    def __init__(self, standardize: bool | None, already_scaled: bool, centre: bool, n: int) -> None:
        self._n, self._automatic = n, standardize is None
        self._scales = not already_scaled if standardize is None else standardize
        self._centres = self._scales or centre
        self._constant: list[str] = []
        self._by_range: list[str] = []

    def apply(self, name: str, values: Floats) -> Floats:
        """Changes `values` in place."""
        training = values[: self._n]
        low, high = training.min(), training.max()
        if high - low <= _ROUNDING * max(-low, high):
            self._constant.append(name)
            training[:] = low
            return values - low * self._centres
        by_range = self._scales and self._automatic and _is_mostly_one_value(training, low, high)
        if self._centres:
            values -= training.mean()
        if by_range:  # dividing by its small deviation would blow up the rare values, and L_max with them
            self._by_range.append(name)
            values /= high - low
        elif self._scales:
            values /= np.sqrt(np.einsum("i,i", training, training) / self._n) or 1.0
        return values

    def report(self) -> list[str]:
        sentences = []
        if self._scales:
            but = f", but gave indicators and nearly constant ones a range of 1 ({listed(self._by_range, 4)})"
            standardised = "Standardised each feature to mean 0 and deviation 1 on the training rows"
            sentences.append(standardised + but * bool(self._by_range) + ".")
        elif self._centres:
            sentences.append("Centred each feature on its training mean, for the intercept, and kept its scale.")
        elif self._automatic:
            sentences.append("Used the features as given.")
        if self._constant:
            sentences.append(f"Constant on the training rows{', so now 0' * self._centres}: {listed(self._constant)}.")
        return sentences


def _is_mostly_one_value(values: Floats, low: float, high: float) -> bool:
    """An indicator, which has two values, or a column in which nearly all are the same."""
    if np.count_nonzero(values == low) + np.count_nonzero(values == high) == len(values):
        return True
    sample = np.sort(values[:: len(values) // 1000 + 1])
    median = sample[len(sample) // 2]  # a value that fills nearly all rows is the median of a sample
    return bool(np.mean(values == median) >= _NEARLY_ALL)
