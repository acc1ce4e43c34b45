"""A loss ℓ(z, y) of a score z and a target y. The same lines serve NumPy arrays and the compiled loop."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from sgdlab.arrays import Floats, read_only
from sgdlab.compiling import Part, kernel_for
from sgdlab.errors import InputError
from sgdlab.wording import brief


class Loss(Part):
    """Convex in z, and never below 0. Every constant of a problem follows from what its loss states here."""

    label: ClassVar[str]
    classifies: ClassVar[bool] = False  # y is −1 or +1
    most_curvature: ClassVar[float]  # of ℓ″, over all z
    least_curvature: ClassVar[float] = 0.0
    self_concordant: ClassVar[bool] = False  # |ℓ‴| ≤ ℓ″, so Newton's method can trust a short step

    @abstractmethod
    def loss_at(self, z: Any, y: Any) -> Any: ...

    @abstractmethod
    def derivative(self, z: Any, y: Any) -> Any: ...

    @abstractmethod
    def curvature(self, z: Floats, y: Floats) -> Floats: ...

    def at_zero(self, y: Floats) -> float:
        return float(self.totals(np.zeros((1, len(y))), y)[0]) / len(y)

    def totals(self, Z: Floats, y: Floats) -> Floats:
        """The summed loss of each row of scores."""
        sums = np.zeros(len(Z))
        kernel_for(_add_losses, self)(self, Z, read_only(y), sums)
        return sums

    def derivatives(self, Z: Floats, y: Floats) -> Floats:
        """The derivative at each row of scores, written over them."""
        kernel_for(_to_derivatives, self)(self, Z, read_only(y))
        return Z

    def encode(self, y: NDArray[Any]) -> Floats:
        """Of two classes, the larger label becomes +1."""
        if not self.classifies:
            if y.dtype.kind == "U":
                text = f"y holds text ({brief(str(y[0]))})"
                raise InputError(f"{text}, but {self.label.lower()} needs numbers: use model = 'logistic'.")
            return y
        first = y == y[0]
        others = y[~first]
        if len(others) == 0 or (others != others[0]).any():
            labels = np.unique(y).tolist()
            listed = ", ".join(brief(label).removesuffix(".0") for label in labels[:8])
            raise InputError(
                f"{self.label} regression needs exactly two classes, but y has {len(labels)}: "
                f"{listed}{', …' if len(labels) > 8 else ''}. "
                + ("Add rows of another class" if len(labels) == 1 else "Fit one class against the rest")
                + ", or use model = 'ridge'."
            )
        return np.where(first == (y[0] > others[0]), 1.0, -1.0)


def _add_losses(loss: Loss, Z: Floats, y: Floats, sums: Floats) -> None:
    for k in range(len(Z)):
        z, total = Z[k], 0.0
        for i in range(len(z)):
            total += loss.loss_at(z[i], y[i])
        sums[k] = total


def _to_derivatives(loss: Loss, Z: Floats, y: Floats) -> None:
    for k in range(len(Z)):
        z = Z[k]
        for i in range(len(z)):
            z[i] = loss.derivative(z[i], y[i])
