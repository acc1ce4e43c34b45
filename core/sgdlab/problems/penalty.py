"""The part h of F = f + h that a proximal map handles: an L1 penalty, and a set to stay in."""

import math
from typing import Any, ClassVar

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.compiling import Part, inlined, kernel_for

_SLACK = 1e-9  # so far outside its set, relative to its size, a point is only rounded


@inlined
def soft(v: Any, level: Any) -> Any:
    """Soft thresholding: v moves this far towards 0, and stops there."""
    return v - np.minimum(np.maximum(v, -level), level)


class Constraint(Part):
    """"""

    label: ClassVar[str] = "None"
    bounded: ClassVar[bool] = False
    norm: ClassVar[int | None] = None  # of a ball

    @property
    def separable(self) -> bool:
        """Whether `limits` says all, so that each weight can move by itself."""
        return type(self) is Constraint or type(self).limits is not Constraint.limits

    def limits(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def project(self, v: Floats) -> None:
        pass


class Penalty(Part):
    """The proximal map of the sum is soft thresholding and then projection, which is exact for every set here."""

    l1: float
    constraint: Any
    d: int  # weights for each score
    intercept: bool  # the last of them is exempt
    active: bool  # h is not 0

    def apply_prox(self, w: Floats, step: float, spare: Floats) -> None:
        """`spare` has room for a number for each score."""
        intercepts = len(w) // self.d * self.intercept
        for k in range(intercepts):  # at 0, it takes no part
            spare[k], w[(k + 1) * self.d - 1] = w[(k + 1) * self.d - 1], 0.0
        if self.l1:
            for j in range(len(w)):
                w[j] = soft(w[j], step * self.l1)
        self.constraint.project(w)
        for k in range(intercepts):
            w[(k + 1) * self.d - 1] = spare[k]

    def l1_of(self, column: int) -> float:
        return 0.0 if self.intercept and column == self.d - 1 else self.l1

    def prox_of_one(self, v: float, column: int, step: float) -> float:
        """For a set that limits each weight by itself."""
        if self.intercept and column == self.d - 1:
            return v
        low, high = self.constraint.limits()
        v = soft(v, step * self.l1)
        return low if v < low else high if v > high else v

    def prox(self, V: Floats, step: float) -> Floats:
        """Of a point, or of each row."""
        if not self.active:
            return V
        W = np.array(V, float, order="C", ndmin=2)
        kernel_for(_prox_each, self)(self, W, float(step), np.empty(W.shape[1]))
        return W.reshape(np.shape(V))

    def covers(self, size: int) -> Any:
        """Which weights it applies to."""
        return np.arange(1, size + 1) % self.d > 0 if self.intercept else np.ones(size, bool)

    def values(self, W: Floats) -> Floats:
        """h at each row, which is infinite outside the set."""
        if not self.active:
            return np.zeros(len(W))
        sizes = np.abs(W)
        outside = np.abs(W - self.prox(W, 0)).max(axis=1) > _SLACK * sizes.max(axis=1)
        return np.where(outside, np.inf, self.l1 * (sizes @ self.covers(W.shape[1])))


def _prox_each(penalty: Penalty, W: Floats, step: float, spare: Floats) -> None:
    for k in range(len(W)):
        penalty.apply_prox(W[k], step, spare)
