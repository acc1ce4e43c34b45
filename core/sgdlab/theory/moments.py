"""The first two moments of e = w − w* under SGD on ridge regression, in the eigenbasis of the Hessian H.

With A_i = x_i x_iᵀ + λI, g_i = ∇f_i(w*), m = E e, M = E eeᵀ and P = I − γH, one step with b iid rows is
    M ← PMP + (γ²/b) mean[((A_i − H)e + g_i)((A_i − H)e + g_i)ᵀ],    m ← Pm.
The bracket is linear in (M, m, 1), which is the state. M is kept as its upper half, with √2 on the entries off the
diagonal: that makes the map from M to M a symmetric matrix.
"""

import numpy as np

from sgdlab.arrays import Floats, Ints, blocks
from sgdlab.compiling import Kernel
from sgdlab.problems.problem import Problem

BLOCK_CELLS = 2**19
_NEGLIGIBLE = 1e-200  # flushed to zero, because subnormal numbers are a hundred times slower


def curvatures(problem: Problem) -> Floats:
    """The eigenvalues of XᵀX/n. All the directions that no row sees behave alike, so one stands for them."""
    seen = problem.factors.singular**2 / problem.n
    return seen if len(seen) == problem.d else np.append(seen, 0.0)


class Moments:
    def __init__(self, problem: Problem, batch: int, w0: Floats) -> None:
        spread, directions = curvatures(problem), problem.factors.directions
        size, rank = len(spread), len(directions)
        basis = np.vstack([directions, np.zeros((size - rank, problem.d))]).T
        error = w0 - problem.w_star
        mean = error @ basis
        mean[rank:] = np.linalg.norm(error - basis @ mean)

        j, k = np.triu_indices(size)
        weight, self.half = np.where(j == k, 1.0, np.sqrt(2)), len(j)
        self.state = np.concatenate([weight * mean[j] * mean[k], mean, [1.0]])
        curvature = spread + problem.lam
        # Each entry of the state shrinks by (1 − γ left)(1 − γ right) a step.
        self.left = np.concatenate([curvature[j], curvature, [0.0]])
        self.right = np.concatenate([curvature[k], np.zeros(size + 1)])
        self.readout = np.stack([j == k, (j == k) * curvature[j] / 2], axis=1)  # tr M and tr(HM)/2

        self.noise = np.zeros((self.half, len(self.state)))
        for rows in blocks(problem.n, BLOCK_CELLS // self.half):
            Z, residuals = problem.X[rows] @ basis, problem.X[rows] @ problem.w_star - problem.y[rows]
            G = residuals[:, None] * Z + problem.lam * (problem.w_star @ basis)
            squares = weight * Z[:, j] * Z[:, k]
            for part in blocks(self.half, BLOCK_CELLS // self.half):  # the whole product would double the memory
                self.noise[part, : self.half] += squares[:, part].T @ squares
            self.noise[:, self.half : -1] += (weight * (Z[:, j] * G[:, k] + G[:, j] * Z[:, k])).T @ Z
            self.noise[:, -1] += weight * (G.T @ G)[j, k]
        self.noise /= problem.n * batch
        self.noise[np.diag_indices(self.half)] -= spread[j] * spread[k] / batch

    def measure(self) -> Floats:
        """The expected squared distance and gap."""
        return self.state[: self.half] @ self.readout

    def walk(self, steps: Floats, stops: Ints) -> Floats:
        """Take each of `steps`, measuring once as many as each of `stops` are done."""
        measured = np.zeros((len(stops), 2))
        _walk(self.state, self.left, self.right, self.noise, self.readout, steps, stops, np.empty(self.half), measured)
        return measured

    def leap(self, step: float, count: int, stops: Ints) -> Floats:
        """The same for `count` equal steps, by powers of one step, with its M-to-M block diagonalised."""
        half, left, right = self.half, step * self.left, step * self.right
        loss = left + right - left * right  # one minus each factor, which keeps slow modes accurate
        block = np.diag(loss[:half]) - step**2 * self.noise[:, :half]
        if not np.isfinite(block).all():
            self.state[:] = np.inf
            return np.full((len(stops), 2), np.inf)
        loss[:half], modes = np.linalg.eigh(block)
        feeds = [modes.T @ (step**2 * self.noise[:, half:])]  # what (m, 1) adds to M in 1, 2, 4… steps
        factors = [1 - loss]
        while 2 ** len(feeds) <= count:
            feeds.append(feeds[-1] * (factors[-1][:half, None] + factors[-1][half:]))
            factors.append(factors[-1] ** 2)

        state, readout, measured = self.state, modes.T @ self.readout, []
        state[:half] = state[:half] @ modes
        for distance in np.diff(stops, prepend=0, append=count).tolist():
            for bit in range(distance.bit_length()):
                if distance >> bit & 1:
                    fed = feeds[bit] @ state[half:]
                    state *= factors[bit]
                    state[:half] += fed
            measured.append(state[:half] @ readout)
        state[:half] = modes @ state[:half]
        return np.array(measured)[:-1]


@Kernel
def _walk(
    state: Floats, left: Floats, right: Floats, noise: Floats, readout: Floats,
    steps: Floats, stops: Ints, fed: Floats, measured: Floats,
) -> None:  # fmt: skip
    stop = 0
    for t in range(len(steps)):
        step = steps[t]
        for a in range(len(fed)):
            total, row = 0.0, noise[a]
            for b in range(len(state)):
                total += row[b] * state[b]
            fed[a] = total
        for a in range(len(state)):
            kept = state[a] * (1 - step * left[a]) * (1 - step * right[a])
            state[a] = 0.0 if abs(kept) < _NEGLIGIBLE else kept
        for a in range(len(fed)):
            state[a] += step * step * fed[a]
        if stop < len(stops) and stops[stop] == t + 1:
            for a in range(len(fed)):
                measured[stop, 0] += state[a] * readout[a, 0]
                measured[stop, 1] += state[a] * readout[a, 1]
            stop += 1
