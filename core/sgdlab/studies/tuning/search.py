"""Which steps to try next: a wide grid, wider still while the best lies at an end, and then finer around the best."""

import math
from collections.abc import Generator

import numpy as np

from sgdlab.schema.kinds import log_ticks

#: Lower is better: the score, and then the epochs that it took to reach rounding error.
type Rank = tuple[float, float]
_REACH = 100  # of the first grid on each side of its centre, and of each widening
_WIDEST = 1e12
_REFINEMENTS, _FINER = 2, 6
USUAL_TRIES = len(log_ticks(1 / _REACH, _REACH)) + 6 + _REFINEMENTS * _FINER  # with one widening


def search(centre: float, ranks: dict[float, Rank]) -> Generator[list[float]]:
    """Yields steps, which the caller must put into `ranks` before it asks for more."""
    lowest, highest = max(centre / _WIDEST, 1e-300), min(centre * _WIDEST, 1e30)
    span, before = (centre / _REACH, centre * _REACH), None
    while new := [step for step in log_ticks(max(span[0], lowest), min(span[1], highest)) if step not in ranks]:
        yield new
        record, low, high = min(ranks.values()), min(ranks), max(ranks)
        if record == before and math.isfinite(record[0]):  # a plateau, as where a step is only a cap
            break
        before, upwards = record, ranks[high] == record and math.isfinite(record[0])
        span = (low / _REACH if ranks[low] == record else low, high * _REACH if upwards else high)
    for _ in range(_REFINEMENTS):
        if (step := best(centre, ranks)) is None or len(set(ranks.values())) == 1:
            return
        low = max((other for other in ranks if other < step), default=step)
        high = min((other for other in ranks if other > step), default=step)
        if new := sorted({float(f"{between:.2g}") for between in np.geomspace(low, high, _FINER + 2)} - ranks.keys()):
            yield new


def best(centre: float, ranks: dict[float, Rank]) -> float | None:
    """Of equally good steps, the nearest to where the search began."""
    finite = [step for step, rank in ranks.items() if math.isfinite(rank[0])]
    return min(finite, key=lambda step: (ranks[step], abs(math.log(step / centre))), default=None)
