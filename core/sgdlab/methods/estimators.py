"""Gradient estimators. For a linear model ∇f_i(w) = ℓ′_i(w) x_i + λw, so those with memory keep one slope ℓ′_i a row.

Each has these methods:
    refresh         whatever must happen before step t; returns its cost in single-row gradients
    estimate_into   writes g_t for a batch into `gradient`
    take_stride     the whole step for a single row, by the shortcut that `rows.Stride` explains
    steps_within    how many steps a budget pays for
"""

from typing import NamedTuple

import numpy as np

from sgdlab.arrays import Floats, aligned_zeros
from sgdlab.compiling import part
from sgdlab.methods.rows import Batch, Stride, Terms, add_scaled


@part
class Memory(NamedTuple):
    """A slope a_i for each row, and the mean of the a_i x_i."""

    slopes: Floats
    mean: Floats
    fresh: Floats  # the slopes of the batch in hand
    period: int  # steps between SVRG's snapshots

    def remember(self, terms: Terms, i: int, slope: float) -> None:
        add_scaled(self.mean, (slope - self.slopes[i]) * (1 / len(self.slopes)), terms.X[i])
        self.slopes[i] = slope

    def snapshot(self, terms: Terms, w: Floats) -> int:
        """In three sweeps over a block of rows, so that no row waits for the one before."""
        n = len(self.slopes)
        for j in range(len(w)):
            self.mean[j] = 0.0
        for start in range(0, n, 16):
            end = min(n, start + 16)
            for i in range(start, end):
                self.slopes[i] = terms.row_score(i, w)
            for i in range(start, end):
                self.slopes[i] = terms.loss.derivative(self.slopes[i], terms.y[i])
            for i in range(start, end):
                add_scaled(self.mean, self.slopes[i] * (1 / n), terms.X[i])
        return n

    def correct(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None:
        """The remembered gradient, plus what the batch says has changed."""
        for place in range(batch.size):
            terms.expect(batch.rows, batch.first + place)
            i = batch.rows[batch.first + place]
            self.fresh[place] = slope = terms.row_slope(i, w)
            change, x = (slope - self.slopes[i]) * terms.row_share(i, batch.size), terms.X[i]
            if place:
                add_scaled(gradient, change, x)
            else:
                for j in range(len(w)):
                    gradient[j] = change * x[j] + self.mean[j] + terms.lam * w[j]

    def corrected_stride(self, terms: Terms, i: int, slope: float, step: float, stride: Stride, share: float) -> float:
        return stride.drift(1 - step * terms.lam, -step * share * (slope - self.slopes[i]), -step, self.mean)


def new_memory(n: int, d: int, batch: int, period: int) -> Memory:
    return Memory(np.zeros(n), aligned_zeros(d), np.zeros(batch), period)


@part
class Minibatch(NamedTuple):
    r"""g_t = MEAN \nabla f_i(POINT)"""

    def refresh(self, terms: Terms, t: int, w: Floats) -> int:
        return 0

    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None:
        for place in range(batch.size):
            terms.expect(batch.rows, batch.first + place)
            i = batch.rows[batch.first + place]
            share = terms.row_share(i, batch.size)
            slope, x = terms.row_slope(i, w) * share, terms.X[i]
            shrink = terms.lam * share  # the penalty is part of f_i, so importance weights apply to it too
            if place:
                for j in range(len(w)):
                    gradient[j] += slope * x[j] + shrink * w[j]
            else:
                for j in range(len(w)):
                    gradient[j] = slope * x[j] + shrink * w[j]

    def take_stride(self, terms: Terms, i: int, slope: float, step: float, stride: Stride) -> float:
        step *= terms.row_share(i, 1)
        return stride.coast(1 - step * terms.lam, -step * slope)

    @staticmethod
    def steps_within(budget: int, n: int, batch: int, period: int) -> int:
        return budget // batch


@part
class Sag(NamedTuple):
    r"""a_i \leftarrow \ell_i'(w_t) \text{ for } i \in B_t, \quad a = 0 \text{ at first} \\
    g_t = \tfrac1n \textstyle\sum_j a_j x_j + \lambda w_t"""

    memory: Memory

    refresh = Minibatch.refresh  # type: ignore[misc]
    steps_within = staticmethod(Minibatch.steps_within)  # type: ignore[misc]

    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None:
        for k in range(batch.first, batch.first + batch.size):
            terms.expect(batch.rows, k)
            self.memory.remember(terms, batch.rows[k], terms.row_slope(batch.rows[k], w))
        for j in range(len(w)):
            gradient[j] = self.memory.mean[j] + terms.lam * w[j]

    def take_stride(self, terms: Terms, i: int, slope: float, step: float, stride: Stride) -> float:
        score = self.memory.corrected_stride(terms, i, slope, step, stride, 1 / len(terms.y))
        self.memory.remember(terms, i, slope)
        return score


@part
class Saga(NamedTuple):
    r"""g_t = MEAN (\ell_i'(w_t) - a_i) x_i + \tfrac1n \textstyle\sum_j a_j x_j + \lambda w_t \\
    \text{then } a_i \leftarrow \ell_i'(w_t), \quad a_j = \ell_j'(w_0) \text{ at first}"""

    memory: Memory

    def refresh(self, terms: Terms, t: int, w: Floats) -> int:
        return self.memory.snapshot(terms, w) if t == 0 else 0

    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None:
        self.memory.correct(terms, batch, w, gradient)
        for place in range(batch.size):
            self.memory.remember(terms, batch.rows[batch.first + place], self.memory.fresh[place])

    def take_stride(self, terms: Terms, i: int, slope: float, step: float, stride: Stride) -> float:
        score = self.memory.corrected_stride(terms, i, slope, step, stride, terms.row_share(i, 1))
        self.memory.remember(terms, i, slope)
        return score

    @staticmethod
    def steps_within(budget: int, n: int, batch: int, period: int) -> int:
        return (budget - n) // batch


@part
class Svrg(NamedTuple):
    r"""g_t = MEAN (\ell_i'(w_t) - a_i) x_i + \tfrac1n \textstyle\sum_j a_j x_j + \lambda w_t \\
    \text{every } m \text{ steps, first set all } a_j \leftarrow \ell_j'(w_t)"""

    memory: Memory

    def refresh(self, terms: Terms, t: int, w: Floats) -> int:
        return self.memory.snapshot(terms, w) if t % self.memory.period == 0 else 0

    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None:
        self.memory.correct(terms, batch, w, gradient)

    def take_stride(self, terms: Terms, i: int, slope: float, step: float, stride: Stride) -> float:
        return self.memory.corrected_stride(terms, i, slope, step, stride, terms.row_share(i, 1))

    @staticmethod
    def steps_within(budget: int, n: int, batch: int, period: int) -> int:
        rounds, rest = divmod(budget, n + period * batch)
        return rounds * period + max(0, rest - n) // batch
