"""The part h of F = f + h that a proximal map handles: an L1 penalty, and a set to stay in."""

import math
from typing import Any, ClassVar

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.compiling import Part, inlined, kernel_for
from sgdlab.problems.rows import dot
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Number, log_ticks

_SLACK = 1e-9  # so far outside its set, relative to its size, a point is only rounded


@inlined
def soft(v: Any, level: Any) -> Any:
    """Soft thresholding: v moves this far towards 0, and stops there."""
    return v - np.minimum(np.maximum(v, -level), level)


class Constraint(Part):
    """"""

    label: ClassVar[str] = "None"
    bounded: ClassVar[bool] = False
    norm: ClassVar[int | None] = None  # of a ball. Any other set limits each weight by itself

    def limits(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def project(self, v: Floats) -> None:
        pass


class Nonnegative(Constraint):
    r"""w_j \ge 0"""

    label = "Nonnegative weights"

    def limits(self) -> tuple[float, float]:
        return 0.0, math.inf

    def project(self, v: Floats) -> None:
        low, high = self.limits()
        for j in range(len(v)):
            v[j] = low if v[j] < low else high if v[j] > high else v[j]


class Bounded(Constraint):
    bounded = True
    radius: float = setting(
        Number(1.0, "Radius", "The size of the set that the weights must stay in.",
               low=1e-12, high=1e12, ticks=log_ticks(0.01, 1000, (1, 1.5, 2, 3, 5, 7)), latex="R")
    )  # fmt: skip

    def vertex(self, gradient: Floats) -> Floats:
        """The s in the set that makes gradient·s least."""
        raise NotImplementedError

    def diameter(self, size: int) -> float:
        return 2 * self.radius


class Box(Bounded):
    r"""|w_j| \le R"""

    label, project = "Box", Nonnegative.project

    def limits(self) -> tuple[float, float]:
        return -self.radius, self.radius

    def vertex(self, gradient: Floats) -> Floats:
        return -self.radius * np.sign(gradient)

    def diameter(self, size: int) -> float:
        return 2 * self.radius * math.sqrt(size)


class L2Ball(Bounded):
    r"""\|w\| \le R"""

    label, norm = "L2 ball", 2

    def project(self, v: Floats) -> None:
        length = math.sqrt(dot(v, v))
        if length > self.radius:
            for j in range(len(v)):
                v[j] *= self.radius / length

    def vertex(self, gradient: Floats) -> Floats:
        return -self.radius * gradient / (np.linalg.norm(gradient) or 1.0)


class L1Ball(Bounded):
    r"""\|w\|_1 \le R"""

    label, norm = "L1 ball", 1

    def project(self, v: Floats) -> None:
        """Michelot's method: find the level as if all weights above the last level survive it, until they do."""
        level = 0.0
        while True:
            total, above = 0.0, 0
            for j in range(len(v)):
                total += abs(v[j]) if abs(v[j]) > level else 0.0
                above += abs(v[j]) > level
            if not (total - self.radius) / above > level:
                break
            level = (total - self.radius) / above
        for j in range(len(v)):
            v[j] = soft(v[j], level)

    def vertex(self, gradient: Floats) -> Floats:
        return -self.radius * np.sign(gradient) * (np.arange(len(gradient)) == np.abs(gradient).argmax())


CONSTRAINTS: dict[str, type[Constraint]] = {
    "none": Constraint,
    "l2-ball": L2Ball,
    "l1-ball": L1Ball,
    "box": Box,
    "nonnegative": Nonnegative,
}


class Penalty(Part):
    """For each of these sets, the proximal map of the sum is soft thresholding and then projection."""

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
