"""The problem as the compiled loop sees it: one row at a time."""

from typing import Any, NamedTuple

from sgdlab.arrays import Floats, RowNumbers
from sgdlab.compiling import Part, inlined, prefetch

_FLOATS_A_CACHE_LINE = 8
_MOST_PREFETCHED = 256  # further along a row, the processor has seen the pattern by itself
_LONG_ROW = 64  # beyond it, a second dot product costs more than the wait that it saves


@inlined
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@inlined
def add_scaled(target: Floats, scale: float, source: Floats) -> None:
    for j in range(len(target)):
        target[j] += scale * source[j]


class Batch(NamedTuple):
    """`rows[first : first + size]`. The rows after it are there to be prefetched."""

    rows: RowNumbers
    first: int
    size: int  # type: ignore[assignment]


class Terms(Part):
    """The f_i, and the batches that they come in."""

    loss: Any
    X: Floats
    y: Floats
    lam: float
    weights: Floats  # 1/(n p_i) under importance sampling; otherwise empty

    def row_score(self, i: int, w: Floats) -> float:
        return dot(self.X[i], w)

    def row_slope(self, i: int, w: Floats) -> float:
        return self.loss.derivative(dot(self.X[i], w), self.y[i])

    def row_share(self, i: int, batch: int) -> float:
        """Row i's part in the mean over a batch."""
        return (self.weights[i] if len(self.weights) else 1.0) / batch

    def batch_value(self, batch: Batch, w: Floats) -> float:
        total = 0.0
        for k in range(batch.first, batch.first + batch.size):
            i = batch.rows[k]
            total += self.loss.loss_at(self.row_score(i, w), self.y[i]) * self.row_share(i, batch.size)
        return total + 0.5 * self.lam * dot(w, w)

    def full_pass(self, w: Floats, slopes: Floats, mean: Floats) -> None:
        """Every ℓ′_i and the mean of the ℓ′_i x_i, in three sweeps a block, so that no row waits for another."""
        n = len(self.y)
        for j in range(len(w)):
            mean[j] = 0.0
        for start in range(0, n, 32):
            block, y = slopes[start : start + 32], self.y[start : start + 32]
            for k in range(len(block)):
                block[k] = self.row_score(start + k, w)
            for k in range(len(block)):
                block[k] = self.loss.derivative(block[k], y[k])
            for k in range(len(block)):
                add_scaled(mean, block[k] * (1 / n), self.X[start + k])

    def prefetch_row(self, rows: RowNumbers, k: int) -> None:
        """Start loading the row that comes a few draws after the k-th. Waiting for memory is most of a large run."""
        d = self.X.shape[1]
        i = int(rows[min(k + 6, len(rows) - 1)])
        prefetch(self.y, i)
        for j in range(0, min(d + _FLOATS_A_CACHE_LINE - 1, _MOST_PREFETCHED), _FLOATS_A_CACHE_LINE):
            prefetch(self.X, i * d + j)


class Lookahead(Part):
    """A descent step on the single row x, which also returns the following row's score at the new w.

    The new w is (something known) + push·x, and only `push` waits for this row's slope. So the score comes from two
    dot products that the processor can start early, which overlaps consecutive steps and doubles the speed.
    Plain descent on long rows gains more from a single pass, and waits for the new w.
    """

    w: Floats
    x: Floats
    following: Floats
    momentum: float
    move: Floats  # the heavy ball's last move

    def descend(self, keep: float, push: float) -> float:
        """w ← keep·w + momentum·move + push·x."""
        w, x, following, momentum, move = self.w, self.x, self.following, self.momentum, self.move
        with_known, with_x = 0.0, 0.0
        if momentum:
            for j in range(len(w)):
                old, entry = w[j], x[j]
                known_move = momentum * move[j] + (keep - 1) * old
                with_known += following[j] * (old + known_move)
                with_x += following[j] * entry
                move[j] = whole_move = known_move + push * entry
                w[j] = old + whole_move
            return with_known + push * with_x
        if len(w) > _LONG_ROW:
            score = 0.0
            for j in range(len(w)):
                w[j] = new = keep * w[j] + push * x[j]
                score += following[j] * new
            return score
        for j in range(len(w)):
            with_known += following[j] * w[j]
            with_x += following[j] * x[j]
        for j in range(len(w)):
            w[j] = keep * w[j] + push * x[j]
        return keep * with_known + push * with_x

    def descend_along(self, keep: float, push: float, pull: float, direction: Floats) -> float:
        """w ← keep·w + pull·direction + push·x."""
        w, x, following = self.w, self.x, self.following
        with_known, with_x = 0.0, 0.0
        for j in range(len(w)):
            known, entry = keep * w[j] + pull * direction[j], x[j]
            with_known += following[j] * known
            with_x += following[j] * entry
            w[j] = known + push * entry
        return with_known + push * with_x
