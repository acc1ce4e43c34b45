"""The problem as the compiled loop sees it: the f_i, a batch at a time."""

from typing import Any, NamedTuple

from sgdlab.arrays import Floats, RowNumbers
from sgdlab.compiling import Part, prefetch
from sgdlab.problems.rows import Dense, Sparse, copy_into, dot, fill

BLOCK = 32  # rows that a full pass takes at once


class Batch(NamedTuple):
    """`rows[first : first + size]`. The rows after it are there to be prefetched."""

    rows: RowNumbers
    first: int
    size: int  # type: ignore[assignment]


class Terms(Part):
    """For a linear model: w holds d weights for each of a row's scores. Each thread needs its own, for `scores`."""

    loss: Any
    rows: Dense | Sparse
    y: Floats
    lam: float
    weights: Floats  # 1/(n p_i) under importance sampling; otherwise empty
    scores: Floats  # room for those of two blocks

    def row_share(self, i: int, batch: int) -> float:
        """Row i's part in the mean over a batch."""
        return (self.weights[i] if len(self.weights) else 1.0) / batch

    def score_row(self, i: int, w: Floats, scores: Floats) -> None:
        for k in range(self.loss.width()):
            scores[k] = self.rows.row(i).times(w[k * self.rows.d :])

    def slope_row(self, i: int, w: Floats, slopes: Floats) -> None:
        """The derivative of row i's loss in each of its scores."""
        self.score_row(i, w, slopes)
        self.loss.to_slopes(slopes, self.y[i : i + 1])

    def add_row(self, target: Floats, i: int, k: int, scale: float) -> None:
        self.rows.row(i).add_to(target[k * self.rows.d :], scale)

    def add_gradients(self, batch: Batch, w: Floats, gradient: Floats) -> None:
        """Adds the batch's mean gradient of the loss alone."""
        width, end = self.loss.width(), batch.first + batch.size
        for start in range(batch.first, end, BLOCK):  # in three sweeps, as in `full_pass`
            rows = batch.rows[start : min(start + BLOCK, end)]
            for place in range(len(rows)):
                self.prefetch_row(batch.rows, start + place)
                self.score_row(int(rows[place]), w, self.scores[place * width :])
            for place in range(len(rows)):
                self.loss.to_slopes(self.scores[place * width :], self.y[int(rows[place]) : int(rows[place]) + 1])
            for place in range(len(rows)):
                i = int(rows[place])
                for k in range(width):
                    self.add_row(gradient, i, k, self.scores[place * width + k] * self.row_share(i, batch.size))

    def batch_value(self, batch: Batch, w: Floats) -> float:
        total = 0.0
        for place in range(batch.first, batch.first + batch.size):
            i = int(batch.rows[place])
            self.score_row(i, w, self.scores)
            total += self.loss.summed(self.scores, self.y[i : i + 1]) * self.row_share(i, batch.size)
        return total + 0.5 * self.lam * dot(w, w)

    def full_pass(self, w: Floats, slopes: Floats, mean: Floats, losses: Floats) -> None:
        """The mean gradient of the loss alone; every slope unless `slopes` is empty; and each block's summed loss
        unless `losses` is.

        It makes three sweeps of each block, so that no row waits for another.
        """
        n, width, spare = len(self.y), self.loss.width(), self.scores[len(self.scores) // 2 :]
        fill(mean, 0.0)
        for start in range(0, n, BLOCK):
            block, y = slopes[start * width :] if len(slopes) else self.scores, self.y[start : start + BLOCK]
            for i in range(len(y)):
                self.score_row(start + i, w, block[i * width :])
            if len(losses):
                copy_into(spare[: len(y) * width], block)
                losses[start // BLOCK] = self.loss.summed(spare, y)
            self.loss.to_slopes(block, y)
            for i in range(len(y)):
                for k in range(width):
                    self.add_row(mean, start + i, k, block[i * width + k] * (1 / n))

    def prefetch_row(self, rows: RowNumbers, k: int) -> None:
        """Start loading the row that comes some draws after the k-th. Waiting for memory is most of a large run."""
        i = int(rows[min(k + (16 if self.rows.d < 32 else 6), len(rows) - 1)])
        prefetch(self.y, i)
        self.rows.load_soon(i)
