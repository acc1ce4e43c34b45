"""A model states its properties. Every constant of a problem, and all that may run on it, follows from them."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from sgdlab.arrays import Floats, Matrix
from sgdlab.compiling import Part
from sgdlab.data.dataset import Dataset
from sgdlab.errors import InputError
from sgdlab.problems.objective import LinearObjective, Objective
from sgdlab.schema.kinds import Values
from sgdlab.wording import brief, label, listed

MOST_CLASSES = 100


class Model(Part):
    """A loss of each row's scores, never below 0. Unless it says otherwise, the scores are linear in the weights."""

    label: ClassVar[str]
    classifies: ClassVar[bool | None] = False  # None: as the target suggests
    many_classes: ClassVar[bool] = False  # y numbers the classes from 0; otherwise they are −1 and +1
    convex: ClassVar[bool] = True
    most_curvature: ClassVar[float]  # of the loss in its scores; infinite where it has a kink
    least_curvature: ClassVar[float] = 0.0
    #: Its curvature changes slowly, so Newton's method can trust a short step; but it may fall for ever.
    self_concordant: ClassVar[bool] = False
    usual_lam: ClassVar[float | None] = None  # in place of 1/√n

    @classmethod
    def for_data(cls, values: Values, data: Dataset) -> Self:
        return cls.filled(values)

    def objective(self, X: Matrix, y: Floats, lam: float) -> Objective:
        return LinearObjective(self, X, y, lam)

    def width(self) -> int:
        """How many scores a row has."""
        return 1

    def encode(self, y: NDArray[Any]) -> Floats:
        """Of two classes, the larger label becomes +1."""
        if not self.classifies:
            if y.dtype.kind == "U":
                text = f"y holds text ({brief(str(y[0]))})"
                raise InputError(f"{text}, but {self.label.lower()} needs numbers: use model = 'logistic'.")
            return y
        if self.many_classes:
            return np.unique(y, return_inverse=True)[1].astype(float)
        first = y == y[0]
        others = y[~first]
        if len(others) == 0 or (others != others[0]).any():
            labels = np.unique(y).tolist()
            shown = ", ".join(brief(label).removesuffix(".0") for label in labels[:8])
            remedy = "Fit one class against the rest" + ", use model = 'softmax'" * (len(labels) <= MOST_CLASSES)
            raise InputError(
                f"{self.label} regression needs exactly two classes, but y has {len(labels)}: "
                f"{shown}{', …' if len(labels) > 8 else ''}. "
                f"{'Add rows of another class' if len(labels) == 1 else remedy}, or use model = 'ridge'."
            )
        return np.where(first == (y[0] > others[0]), 1.0, -1.0)

    def decode(self, scores: Floats) -> Floats:
        """Predicted numbers, in the target's own units."""
        return scores


def count_classes(data: Dataset) -> int:
    labels = np.unique(data.all_targets).tolist()
    if not 2 <= len(labels) <= MOST_CLASSES:
        raise InputError(
            f"Fitting classes needs from 2 to {MOST_CLASSES} of them, but y has {len(labels):,}: "
            f"{listed([label(one) for one in labels])}. To fit a number, use model = 'ridge'."
        )
    return len(labels)
