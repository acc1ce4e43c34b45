"""A loss ℓ(z, y) of one score z and a target y. The same lines serve NumPy arrays and the compiled loop."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from sgdlab.arrays import Floats, read_only
from sgdlab.compiling import kernel_for
from sgdlab.problems.model import Model


class Loss(Model):
    """Convex in z. Z has a column for each row of the data; `scores` is flat."""

    @abstractmethod
    def loss_at(self, z: Any, y: Any) -> Any: ...

    @abstractmethod
    def derivative(self, z: Any, y: Any) -> Any: ...

    @abstractmethod
    def curvature(self, z: Any, y: Any) -> Any: ...

    def conjugate(self, a: Floats, y: Floats) -> Floats:
        """ℓ*(a) = sup over z of az − ℓ(z, y), for slopes a that ℓ can have. Duality gaps need it."""
        raise NotImplementedError

    def dual_step(self, a: float, z: float, y: float, reach: float) -> float:
        """The b that solves b = ℓ′(z − reach·(b − a)), by Newton's method within a bracket."""
        b, end = a, self.derivative(z, y)
        low, high = min(a, end), max(a, end)
        for _ in range(60):
            moved = z - reach * (b - a)
            excess = b - self.derivative(moved, y)
            low, high = (low, b) if excess > 0 else (b, high)
            change = excess / (1.0 + reach * self.curvature(moved, y))
            if abs(change) <= 1e-13 * (abs(a) + abs(end)):
                break
            b = b - change if low < b - change < high or b - change == end else (low + high) / 2
        return b

    def at_zero(self, y: Floats) -> float:
        return float(self.totals(np.zeros((1, len(y))), y)[0]) / len(y)

    def losses(self, Z: Floats, y: Floats) -> Floats:
        return self.loss_at(Z, y)

    def totals(self, Z: Floats, y: Floats) -> Floats:
        """The summed loss of each row of Z."""
        sums = np.zeros(len(Z))
        kernel_for(_add_losses, self)(self, Z, read_only(y), sums)
        return sums

    def derivatives(self, Z: Floats, y: Floats) -> Floats:
        """Written over Z."""
        kernel_for(_to_derivatives, self)(self, Z, read_only(y))
        return Z

    def curvature_times(self, Z: Floats, y: Floats) -> Callable[[Floats], Floats]:
        """How the derivatives change when the scores do."""
        curvature = self.curvature(Z, y)
        return lambda change: curvature * change

    def summed(self, scores: Floats, y: Floats) -> float:
        total = 0.0
        for i in range(len(y)):
            total += self.loss_at(scores[i], y[i])
        return total

    def to_slopes(self, scores: Floats, y: Floats) -> None:
        for i in range(len(y)):
            scores[i] = self.derivative(scores[i], y[i])


def _add_losses(loss: Loss, Z: Floats, y: Floats, sums: Floats) -> None:
    for k in range(len(Z)):
        sums[k] = loss.summed(Z[k], y)


def _to_derivatives(loss: Loss, Z: Floats, y: Floats) -> None:
    for k in range(len(Z)):
        loss.to_slopes(Z[k], y)
