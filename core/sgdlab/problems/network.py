"""A small fully connected network. w holds each layer's matrix, a row for each unit, and then its biases."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sgdlab.arrays import Floats, Matrix, blocks, read_only, squared_sums
from sgdlab.compiling import kernel_for
from sgdlab.data.dataset import Dataset
from sgdlab.data.streams import Stream, generator
from sgdlab.problems.backpropagation import NetworkTerms
from sgdlab.problems.model import Model, count_classes
from sgdlab.problems.objective import Objective, Product
from sgdlab.problems.ridge import Squared
from sgdlab.problems.rows import rows_of
from sgdlab.problems.softmax import Softmax
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Choice, Number, Values, Widths, log_ticks

_LOSSES = {"auto": "As the target suggests", "cross-entropy": "Cross-entropy", "squared": "Squared"}


class OneHotSquared(Softmax):
    r"""\tfrac12 \|z_i - e_{y_i}\|^2"""

    most_curvature = 1.0

    def losses(self, Z: Floats, y: Floats) -> Floats:
        return 0.5 * (self.derivatives(Z, y) ** 2).sum(axis=0, keepdims=True)

    def derivatives(self, Z: Floats, y: Floats) -> Floats:
        return Z - self._one_hot(y)

    def curvature_times(self, Z: Floats, y: Floats) -> Callable[[Floats], Floats]:
        return lambda change: change

    def summed(self, scores: Floats, y: Floats) -> float:
        self.to_slopes(scores, y)
        total = 0.0
        for k in range(len(y) * self.classes):
            total += 0.5 * scores[k] ** 2
        return total

    def to_slopes(self, scores: Floats, y: Floats) -> None:
        for i in range(len(y)):
            scores[i * self.classes + int(y[i])] -= 1.0


class Network(Model):
    r"""\ell(\mathrm{network}_w(x_i),\ y_i)"""

    label, classifies, many_classes, convex, usual_lam = "Network", None, True, False, 1e-4
    output: Any  # the loss of the last layer
    centre: float  # a numeric target is standardised, since a network cannot make up for its units
    deviation: float
    hidden: tuple[int, ...] = setting(
        Widths((32,), "Hidden layers", "The units in each, such as 32 or 16,16. Empty for none.", most=3, widest=1024)
    )
    activation: str = setting(
        Choice(
            "tanh", "Activation", "What each hidden unit does to its input.", options={"tanh": "tanh", "relu": "ReLU"}
        )
    )
    loss: str = setting(
        Choice("auto", "Loss", "Cross-entropy fits classes. Squared fits a number, or classes as one-hot targets.",
               options=_LOSSES)
    )  # fmt: skip
    init_scale: float = setting(
        Number(1.0, "Starting scale", "Multiplies the starting weights, whose variance is 1/fan-in.",
               low=0, high=1000, ticks=(0, *log_ticks(0.01, 20)))
    )  # fmt: skip

    @classmethod
    def for_data(cls, values: Values, data: Dataset) -> Self:
        output: Model = Squared()
        centre, deviation = 0.0, 1.0
        if data.labelled or values["loss"] == "cross-entropy" or len(np.unique(data.y)) == 2:
            output = (OneHotSquared if values["loss"] == "squared" else Softmax)(count_classes(data))
        else:
            centre, deviation = float(data.y.mean()), float(data.y.std()) or 1.0
        return cls.filled({**values, "output": output, "centre": centre, "deviation": deviation})

    def encode(self, y: NDArray[Any]) -> Floats:
        return (self.output.encode(y) - self.centre) / self.deviation

    def decode(self, scores: Floats) -> Floats:
        return self.centre + self.deviation * scores

    def objective(self, X: Matrix, y: Floats, lam: float) -> Objective:
        sizes = (X.shape[1], *self.hidden, self.output.width())
        return NetworkObjective(self.output, X, y, lam, sizes, self.activation == "relu", self.init_scale)


@dataclass(frozen=True, eq=False)
class NetworkObjective(Objective):
    sizes: tuple[int, ...]  # of the input, each hidden layer and the output
    relu: bool
    init_scale: float

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.matrices()))

    def row_curvature(self) -> float:
        """A guess at one row's, near the start: the first layer sees the row, and the others see hidden units."""
        return float(self.loss.most_curvature * (squared_sums(self.X, 1).mean() + 1 + sum(self.sizes[1:-1]) / 4))

    def matrices(self) -> list[tuple[int, int]]:
        return [shape for inputs, units in itertools.pairwise(self.sizes) for shape in ((units, inputs), (1, units))]

    def layers(self, w: Floats) -> list[tuple[Floats, Floats]]:
        """Views of each layer's matrix and biases."""
        layers = []
        for inputs, units in itertools.pairwise(self.sizes):
            cells = units * inputs
            layers.append((w[:cells].reshape(units, inputs), w[cells : cells + units]))
            w = w[cells + units :]
        return layers

    def start(self, seed: int) -> Floats:
        w = self.init_scale * generator(seed, Stream.STARTING_WEIGHTS).standard_normal(self.size)
        for matrix, biases in self.layers(w):
            biases /= math.sqrt(matrix.shape[1])
            matrix /= math.sqrt(matrix.shape[1])
        return w

    def terms(self, weights: Floats) -> NetworkTerms:
        return NetworkTerms.over(
            self.loss, rows_of(self.X), read_only(self.y), self.lam, weights, self.sizes, self.relu
        )

    def values(self, W: Floats) -> Floats:
        losses = self._at_each(_mean_losses, W, np.empty(len(W)))
        return losses + 0.5 * self.lam * np.einsum("kj,kj->k", W, W)

    def gradients(self, W: Floats) -> Floats:
        return self._at_each(_mean_gradients, W, np.empty(W.shape)) + self.lam * W

    def scores(self, w: Floats) -> Floats:
        W = np.atleast_2d(w)
        by_row = self._at_each(_scores, W, np.empty((len(W), len(self.y), self.sizes[-1])))
        return np.ascontiguousarray(by_row.mT).reshape(-1, len(self.y))

    def _at_each(self, function: Callable[..., None], W: Floats, results: Floats) -> Floats:
        terms = self.terms(read_only(np.empty(0)))
        for points in blocks(len(W), 2**24 // (len(self.y) * self.size)):
            kernel_for(function, terms)(terms, np.array(W[points], order="C"), results[points])
        return results

    def hessian_times(self, w: Floats) -> Product:
        """Pearlmutter's method: differentiate the forward and the backward pass along v."""
        layers, inputs = self.layers(w), [self.X]
        for matrix, biases in layers[:-1]:
            z = inputs[-1] @ matrix.T + biases
            inputs.append(np.maximum(z, 0) if self.relu else np.tanh(z))
        scores = self.scores(w)
        curved = self.loss.curvature_times(scores, self.y)
        gains = [None, *(1.0 * (a > 0) if self.relu else 1 - a * a for a in inputs[1:])]
        errors, bends = [self.loss.derivatives(scores, self.y).T], {}
        for place in range(len(layers) - 1, 0, -1):
            back = errors[0] @ layers[place][0]
            errors.insert(0, back * gains[place])
            bends[place] = 0.0 if self.relu else -2 * inputs[place] * back

        def times(v: Floats) -> Floats:
            along, product = self.layers(v), np.zeros(len(v))
            changes: list[Any] = [None]  # of each layer's input
            for place, (matrix, biases) in enumerate(along):
                change = inputs[place] @ matrix.T + biases + (changes[place] @ layers[place][0].T if place else 0)
                changes.append(change * gains[place + 1] if place + 1 < len(layers) else change)
            error = curved(changes[-1].T).T
            for place, (matrix, biases) in reversed(list(enumerate(self.layers(product)))):
                matrix[:], biases[:] = error.T @ inputs[place], error.sum(axis=0)
                if place:
                    matrix += errors[place].T @ changes[place]
                    back = error @ layers[place][0] + errors[place] @ along[place][0]
                    error = back * gains[place] + bends[place] * changes[place]
            return product / len(self.y) + self.lam * v

        return times


def _mean_losses(terms: NetworkTerms, W: Floats, losses: Floats) -> None:
    for k in range(len(W)):
        losses[k] = terms.mean_loss(terms.every_row(), W[k])


def _mean_gradients(terms: NetworkTerms, W: Floats, gradients: Floats) -> None:
    for k in range(len(W)):
        terms.full_pass(W[k], terms.scores, gradients[k], terms.scores[:0])


def _scores(terms: NetworkTerms, W: Floats, scores: Floats) -> None:
    for k in range(len(W)):
        terms.score_all(W[k], scores[k].reshape(-1))
