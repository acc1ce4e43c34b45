"""What a check found, and the arithmetic that both checks use to name a slip."""

import math
from dataclasses import dataclass

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.display import Displayed


@dataclass(frozen=True, repr=False)
class Report(Displayed):
    ok: bool
    finding: str
    step: int | None = None  # the first that differs, counted from 1
    difference: float = math.nan  # the largest in any weight: there, or over all steps if none differs
    slip: str = ""  # the likely cause, where it can be told
    mine: Floats | None = None  # the two answers where they differ
    theirs: Floats | None = None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return f"{self.finding} {self.slip}".strip()

    __repr__ = __str__


def near(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-9)


def multiples(target: Floats, *directions: Floats) -> list[float] | None:
    """The amounts of each direction that add up to the target, if any do and that could not be chance."""
    columns = np.column_stack([direction.ravel() for direction in directions])
    if len(columns) <= len(directions) or not columns.any(axis=0).all():
        return None
    amounts = np.linalg.lstsq(columns, target.ravel())[0]
    fits = np.linalg.norm(columns @ amounts - target.ravel()) <= 1e-5 * np.linalg.norm(target)
    return amounts.tolist() if fits else None


def factor_hint(factor: float, counts: dict[str, int]) -> str:
    """What a factor usually means. `counts` are the sizes that a mean divides by."""
    for name, count in counts.items():
        if count > 1 and near(abs(factor), count):
            return f" That is {name}: take the mean over the rows, not the sum."
        if count > 1 and near(abs(factor), 1 / count):
            return f" That is 1 over {name}: the mean over the rows has been divided by it again."
    return " Look for a ½ that is missing or extra." if near(factor, 2) or near(factor, 0.5) else ""
