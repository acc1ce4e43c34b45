"""Where the values of a swept setting lie along an axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.present.charts import style
from sgdlab.present.charts.ticks import powers_of_ten
from sgdlab.present.sweep_report import value_text
from sgdlab.settings.sweep import CHOICES, SWEEPABLE, SweptValues, is_amount

_MOST_UNEVEN = 20  # the widest gap between neighbours over the narrowest


class Scale:
    """Linear or logarithmic, whichever spreads the values more evenly. If neither will do, they are simply listed."""

    def __init__(self, name: str, values: SweptValues) -> None:
        self.name, self.texts = name, [value_text(name, value) for value in values]
        self.values = np.array([value if is_amount(value) else np.nan for value in values], float)
        distinct = np.unique(self.values)
        linear, log = _unevenness(distinct), _unevenness(np.log(distinct)) if distinct[0] > 0 else np.inf
        self.listed = not all(map(is_amount, values)) or min(linear, log) > _MOST_UNEVEN
        self.log = bool(not self.listed and log < linear)
        self.positions: Floats = np.arange(len(values), dtype=float) if self.listed else self.values

    def place(self, values: Sequence[float]) -> Floats:
        """The positions of any values; on a list, NaN for those beyond its ends."""
        if not self.listed:
            return np.array(values, float)
        order = np.argsort(self.values)[: np.count_nonzero(~np.isnan(self.values))]
        return np.interp(values, self.values[order], self.positions[order], np.nan, np.nan)

    def nearest(self, position: float) -> int:
        return int(np.abs(self._along(self.positions) - self._along(position)).argmin())

    def axis(self, **more: Any) -> dict[str, Any]:
        """Fixed, so that it stands still while results arrive."""
        along = np.unique(self._along(self.positions))
        before, after = np.diff(along)[[0, -1]] if len(along) > 1 else (1.0, 1.0)
        span = [float(along[0] - before / 2), float(along[-1] + after / 2)]
        axis = style.axis(SWEEPABLE[self.name].label, self.log, range=span, **more)
        if self.listed:
            every = slice(None, None, 1 if self.name in CHOICES else 1 + len(self.texts) // 12)
            axis |= {"tickvals": self.positions[every].tolist(), "ticktext": [*map(style.as_text, self.texts[every])]}
            axis["automargin"] = True
        return axis | (powers_of_ten(span) if self.log else {})

    def _along(self, positions: Any) -> Any:
        return np.log10(np.maximum(positions, 1e-320)) if self.log else positions


def _unevenness(ordered: Floats) -> float:
    gaps = np.diff(ordered)
    return 1.0 if not len(gaps) else float(gaps.max() / gaps.min()) if gaps.min() > 0 else np.inf
