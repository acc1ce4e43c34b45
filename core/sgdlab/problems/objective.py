"""f(w) = mean ℓ(x_iᵀw, y_i) + λ‖w‖²/2 and its derivatives, by matrix products."""

from typing import NamedTuple

import numpy as np

from sgdlab.arrays import Floats, blocks
from sgdlab.problems.loss import Loss

_ROWS_AT_ONCE = 1000
_POINTS_AT_ONCE = 64  # a block of predictions stays in the processor's cache


class Objective(NamedTuple):
    loss: Loss
    X: Floats
    y: Floats
    lam: float

    def values(self, W: Floats) -> Floats:
        """f at each row of W."""
        totals, lost = np.zeros(len(W)), np.zeros(len(W))
        for rows in blocks(len(self.y), _ROWS_AT_ONCE):
            X, y = self.X[rows], self.y[rows]
            sums = [self.loss.totals(W[points] @ X.T, y) for points in blocks(len(W), _POINTS_AT_ONCE)]
            # Kahan's summation keeps the rounding floor of the gap from rising with n.
            addition = np.concatenate(sums) - lost
            before, totals = totals, totals + addition
            lost = (totals - before) - addition
        return totals / len(self.y) + 0.5 * self.lam * np.einsum("kj,kj->k", W, W)

    def gradients(self, W: Floats) -> Floats:
        """∇f at each row of W."""
        totals = np.zeros_like(W)
        for rows in blocks(len(self.y), max(_ROWS_AT_ONCE, 65_536 // len(W))):
            X, y = self.X[rows], self.y[rows]
            for points in blocks(len(W), _POINTS_AT_ONCE):
                totals[points] += self.loss.derivatives(W[points] @ X.T, y) @ X
        return totals / len(self.y) + self.lam * W

    def value_at(self, w: Floats) -> float:
        return float(self.loss.loss_at(self.X @ w, self.y).mean() + 0.5 * self.lam * (w @ w))

    def gradient_at(self, w: Floats) -> Floats:
        return self.gradients(w[None])[0]

    def hessian_at(self, w: Floats) -> Floats:
        n, d = self.X.shape
        hessian = np.zeros((d, d))
        for rows in blocks(n, 4 * _ROWS_AT_ONCE):
            weighted = self.X[rows] * np.sqrt(self.loss.curvature(self.X[rows] @ w, self.y[rows]))[:, None]
            hessian += weighted.T @ weighted
        return hessian / n + self.lam * np.eye(d)
