"""The sets that weights can be held in."""

import math

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.problems.penalty import Constraint, soft
from sgdlab.problems.rows import dot
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Number, log_ticks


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
