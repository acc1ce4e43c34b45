"""f(w) = mean loss + λ‖w‖²/2 and its derivatives. W has a row for each point."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
lazy from scipy import sparse

from sgdlab.arrays import Floats, Matrix, blocks, dense, is_sparse, read_only
from sgdlab.problems.rows import rows_of
from sgdlab.problems.terms import BLOCK, Terms

_ROWS_AT_ONCE = 1000
_POINTS_AT_ONCE = 64  # a block of predictions stays in the processor's cache
type Product = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    loss: Any
    X: Matrix
    y: Floats
    lam: float

    @property
    @abstractmethod
    def size(self) -> int:
        """How many weights there are."""

    @abstractmethod
    def values(self, W: Floats) -> Floats: ...

    @abstractmethod
    def gradients(self, W: Floats) -> Floats: ...

    @abstractmethod
    def scores(self, w: Floats) -> Floats:
        """At one point or several: a row for each score, and a column for each row of X."""

    @abstractmethod
    def hessian_times(self, w: Floats) -> Product:
        """The function v ↦ ∇²f(w)v."""

    @abstractmethod
    def terms(self, weights: Floats) -> Terms: ...

    @abstractmethod
    def matrices(self) -> list[tuple[int, int]]:
        """The shapes of the matrices that w holds, one after another."""

    def start(self, seed: int) -> Floats:
        return np.zeros(self.size)

    def value_at(self, w: Floats) -> float:
        return float(self.loss.losses(self.scores(w), self.y).mean() + 0.5 * self.lam * (w @ w))

    def gradient_at(self, w: Floats) -> Floats:
        return self.gradients(w[None])[0]

    def hessian_at(self, w: Floats) -> Floats:
        return np.array(list(map(self.hessian_times(w), np.eye(self.size))))

    def row_values(self, w: Floats) -> Floats:
        return self.loss.losses(self.scores(w), self.y)[0] + 0.5 * self.lam * (w @ w)

    def row_gradients(self, w: Floats) -> Floats:
        return np.array([self.on_rows([i]).gradient_at(w) for i in range(len(self.y))])

    def on_rows(self, rows: Any) -> Self:
        return replace(self, X=self.X[rows], y=self.y[rows])


class LinearObjective(Objective):
    """By matrix products."""

    @property
    def size(self) -> int:
        return self.loss.width() * self.X.shape[1]

    def scores(self, w: Floats) -> Floats:
        return np.ascontiguousarray(w.reshape(-1, self.X.shape[1]) @ self.X.T)

    def pulled_back(self, slopes: Floats) -> Floats:
        """Σ slopes_i x_i, for each point whose slopes these are."""
        return (slopes @ self.X).reshape(-1, self.size)

    def slopes(self, w: Floats) -> Floats:
        return self.loss.derivatives(self.scores(w), self.y)

    def values(self, W: Floats) -> Floats:
        totals, lost = np.zeros(len(W)), np.zeros(len(W))
        for part, points in self._blocks(W, _ROWS_AT_ONCE):
            # Kahan's summation keeps the rounding floor of the gap from rising with n.
            addition = self.loss.totals(part.scores(W[points]), part.y) - lost[points]
            after = totals[points] + addition
            totals[points], lost[points] = after, (after - totals[points]) - addition
        return totals / len(self.y) + 0.5 * self.lam * np.einsum("kj,kj->k", W, W)

    def gradients(self, W: Floats) -> Floats:
        totals = np.zeros_like(W)
        for part, points in self._blocks(W, max(_ROWS_AT_ONCE, 65_536 // len(W))):
            totals[points] += part.pulled_back(part.slopes(W[points]))
        return totals / len(self.y) + self.lam * W

    def _blocks(self, W: Floats, rows_at_once: int) -> Iterator[tuple[Self, slice]]:
        n, points_at_once = len(self.y), _POINTS_AT_ONCE // self.loss.width()
        if is_sparse(self.X):  # slicing would copy it
            rows_at_once, points_at_once = n, min(points_at_once, 2**20 // max(n, self.size))
        for rows in blocks(n, rows_at_once):
            part = self.on_rows(rows) if rows_at_once < n else self
            for points in blocks(len(W), points_at_once):
                yield part, points

    def hessian_times(self, w: Floats) -> Product:
        curved = self.loss.curvature_times(self.scores(w), self.y)
        return lambda v: self.pulled_back(curved(self.scores(v)))[0] / len(self.y) + self.lam * v

    def hessian_at(self, w: Floats) -> Floats:
        (n, d), width = self.X.shape, self.loss.width()
        hessian = np.zeros((width, d, width, d))
        for rows in blocks(n, 4 * _ROWS_AT_ONCE):
            part = self.on_rows(rows)
            curved = self.loss.curvature_times(part.scores(w), part.y)
            for k, unit in enumerate(np.eye(width)):
                for other, curvature in enumerate(curved(unit[:, None])[: k + 1]):
                    gram = _weighted_gram(part.X, curvature)
                    hessian[k, :, other] += gram
                    hessian[other, :, k] = hessian[k, :, other]
        return hessian.reshape(self.size, -1) / n + self.lam * np.eye(self.size)

    def row_gradients(self, w: Floats) -> Floats:
        return (self.slopes(w).T[:, :, None] * dense(self.X)[:, None]).reshape(len(self.y), -1) + self.lam * w

    def terms(self, weights: Floats) -> Terms:
        scores = np.zeros(2 * BLOCK * self.loss.width())
        return Terms(self.loss, rows_of(self.X), read_only(self.y), self.lam, weights, scores)

    def matrices(self) -> list[tuple[int, int]]:
        return [(self.loss.width(), self.X.shape[1])]


def _weighted_gram(X: Matrix, weights: Floats) -> Floats:
    """XᵀDX for weights of one sign. The product of a matrix with itself takes half the time of any other."""
    roots = np.sqrt(np.abs(weights))
    scaled = sparse.diags_array(roots) @ X if is_sparse(X) else X * roots[:, None]
    return np.sign(weights.sum()) * dense(scaled.T @ scaled)
