"""A network's forward and backward pass, compiled, on a block of rows at a time. BLAS does the products."""

import itertools
from typing import Any, Self

import numpy as np

from sgdlab.arrays import Floats, Ints, RowNumbers, aligned_zeros
from sgdlab.compiling import multiply
from sgdlab.problems.exponential import exp
from sgdlab.problems.rows import add_scaled, copy_into, dot, fill
from sgdlab.problems.terms import Batch, Terms


class NetworkTerms(Terms):
    """Layer 0 is the input. `scores` holds every layer's units for a block; going back, errors replace them."""

    sizes: Ints
    unit_starts: Ints  # where each layer begins in `scores`
    weight_starts: Ints  # where the weights that lead out of each layer begin in w
    relu: bool
    order: RowNumbers  # every row
    targets: Floats  # the block's
    spare: Floats

    @classmethod
    def over(cls, loss: Any, rows: Any, y: Floats, lam: float, weights: Floats, sizes: Any, relu: bool) -> Self:
        block = max(4, min(128, 2**17 // sum(sizes)))
        unit_starts = np.cumsum([0, *sizes]) * block
        weight_starts = np.cumsum([0, *((inputs + 1) * units for inputs, units in itertools.pairwise(sizes))])
        spare = aligned_zeros(max(np.diff(weight_starts).max(), block * max(sizes)))
        return cls(
            loss, rows, y, lam, weights, aligned_zeros(unit_starts[-1]), np.array(sizes), unit_starts, weight_starts,
            relu, np.arange(len(y), dtype=np.uint32), np.zeros(block), spare,
        )  # fmt: skip

    def every_row(self) -> Batch:
        return Batch(self.order, 0, len(self.y))

    def units(self, layer: int, count: int) -> slice:
        return slice(self.unit_starts[layer], self.unit_starts[layer] + count * self.sizes[layer])

    def forward(self, batch: Batch, done: int, w: Floats) -> int:
        """Takes the next block of the batch through the layers, and returns its length."""
        count, d = min(len(self.targets), batch.size - done), self.sizes[0]
        inputs = self.scores[self.units(0, count)]
        fill(inputs, 0.0)
        for place in range(count):
            i = int(batch.rows[batch.first + done + place])
            self.rows.row(i).add_to(inputs[place * d : (place + 1) * d], 1.0)
            self.targets[place] = self.y[i]
        for layer in range(len(self.sizes) - 1):
            before, after, own = self.sizes[layer], self.sizes[layer + 1], w[self.weight_starts[layer] :]
            out = self.scores[self.units(layer + 1, count)]
            matrix, biases = own[: after * before].reshape(after, before), own[after * before :]
            multiply(self.scores[self.units(layer, count)].reshape(count, before), matrix.T, out.reshape(count, after))
            for place in range(count):
                add_scaled(out[place * after : (place + 1) * after], 1.0, biases)
            if layer + 2 < len(self.sizes):
                self.activate(out)
        return count

    def activate(self, out: Floats) -> None:
        if self.relu:
            for k in range(len(out)):
                out[k] = 0.0 if out[k] < 0 else out[k]
        else:
            for k in range(len(out)):
                out[k] = 1.0 - 2.0 / (exp(2.0 * out[k]) + 1.0)

    def backward(self, count: int, w: Floats, share: float, gradient: Floats) -> None:
        self.loss.to_slopes(self.scores[self.units(len(self.sizes) - 1, count)], self.targets[:count])
        for layer in range(len(self.sizes) - 2, -1, -1):
            before, after, first = self.sizes[layer], self.sizes[layer + 1], self.weight_starts[layer]
            inputs, errors = (
                self.scores[self.units(layer, count)],
                self.scores[self.units(layer + 1, count)].reshape(count, after),
            )
            cells = after * before
            multiply(errors.T, inputs.reshape(count, before), self.spare[:cells].reshape(after, before))
            add_scaled(gradient[first : first + cells], share, self.spare)
            for place in range(count):
                add_scaled(gradient[first + cells : first + cells + after], share, errors[place])
            if layer:
                back = self.spare[: count * before]
                multiply(errors, w[first : first + cells].reshape(after, before), back.reshape(count, before))
                for k in range(len(back)):
                    inputs[k] = back[k] * (1.0 * (inputs[k] > 0) if self.relu else 1.0 - inputs[k] ** 2)

    def add_gradients(self, batch: Batch, w: Floats, gradient: Floats) -> None:
        for done in range(0, batch.size, len(self.targets)):
            self.backward(self.forward(batch, done, w), w, 1 / batch.size, gradient)

    def mean_loss(self, batch: Batch, w: Floats) -> float:
        total = 0.0
        for done in range(0, batch.size, len(self.targets)):
            count = self.forward(batch, done, w)
            total += self.loss.summed(self.scores[self.units(len(self.sizes) - 1, count)], self.targets[:count])
        return total / batch.size

    def batch_value(self, batch: Batch, w: Floats) -> float:
        return self.mean_loss(batch, w) + 0.5 * self.lam * dot(w, w)

    def full_pass(self, w: Floats, slopes: Floats, mean: Floats, losses: Floats) -> None:
        if len(losses):
            losses[0] = len(self.y) * self.mean_loss(self.every_row(), w)
        fill(mean, 0.0)
        self.add_gradients(self.every_row(), w, mean)

    def score_all(self, w: Floats, scores: Floats) -> None:
        for done in range(0, len(self.y), len(self.targets)):
            count = self.forward(self.every_row(), done, w)
            out = self.scores[self.units(len(self.sizes) - 1, count)]
            copy_into(scores[done * self.sizes[-1] :][: len(out)], out)
