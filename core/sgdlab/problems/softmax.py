"""Softmax regression: a row of weights, and so a score, for each class."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
lazy from scipy import special

from sgdlab.arrays import Floats
from sgdlab.data.dataset import Dataset
from sgdlab.problems.exponential import exp
from sgdlab.problems.model import Model, count_classes
from sgdlab.schema.kinds import Values


class Softmax(Model):
    r"""\log \textstyle\sum_k e^{x_i^\top w_k} - x_i^\top w_{y_i}"""

    # Z has a row for each class of each point, and a column for each row of the data. `scores` runs row by row.
    label, classifies, many_classes, most_curvature, self_concordant = "Softmax", True, True, 0.5, True
    classes: int

    @classmethod
    def for_data(cls, values: Values, data: Dataset) -> Self:
        return cls(count_classes(data))

    def width(self) -> int:
        return self.classes

    def at_zero(self, y: Floats) -> float:
        return math.log(self.classes)

    def losses(self, Z: Floats, y: Floats) -> Floats:
        shifted = self._shifted(Z)
        own = shifted[:, y.astype(int), np.arange(len(y))]
        return np.log(np.exp(shifted, out=shifted).sum(axis=1)) - own

    def totals(self, Z: Floats, y: Floats) -> Floats:
        return self.losses(Z, y).sum(axis=1)

    def derivatives(self, Z: Floats, y: Floats) -> Floats:
        return (self._probabilities(Z) - self._one_hot(y)).reshape(Z.shape)

    def curvature_times(self, Z: Floats, y: Floats) -> Callable[[Floats], Floats]:
        [p] = self._probabilities(Z)
        return lambda change: p * (change - (p * change).sum(axis=0))

    def conjugate(self, a: Floats, y: Floats) -> Floats:
        return -special.entr(np.maximum(a + self._one_hot(y), 0))

    def summed(self, scores: Floats, y: Floats) -> float:
        self.shift(scores, y)
        total = 0.0
        for i in range(len(y)):
            total -= scores[i * self.classes + int(y[i])]
        for k in range(len(y) * self.classes):
            scores[k] = exp(scores[k])
        for i in range(len(y)):
            total += np.log(scores[i * self.classes : (i + 1) * self.classes].sum())
        return total

    def to_slopes(self, scores: Floats, y: Floats) -> None:
        self.shift(scores, y)
        for k in range(len(y) * self.classes):
            scores[k] = exp(scores[k])
        for i in range(len(y)):
            row = scores[i * self.classes : (i + 1) * self.classes]
            share = 1 / row.sum()
            for k in range(len(row)):
                row[k] *= share
            row[int(y[i])] -= 1.0

    def shift(self, scores: Floats, y: Floats) -> None:
        """Each row's largest score becomes 0, so that no exponential overflows."""
        for i in range(len(y)):
            row = scores[i * self.classes : (i + 1) * self.classes]
            top = row[0]
            for k in range(len(row)):
                top = max(top, row[k])
            for k in range(len(row)):
                row[k] -= top

    def _shifted(self, Z: Floats) -> Floats:
        Z = Z.reshape(-1, self.classes, Z.shape[1])
        return Z - Z.max(axis=1, keepdims=True)

    def _probabilities(self, Z: Floats) -> Floats:
        powers = np.exp(self._shifted(Z))
        return powers / powers.sum(axis=1, keepdims=True)

    def _one_hot(self, y: Floats) -> Any:
        return np.arange(self.classes)[:, None] == y
