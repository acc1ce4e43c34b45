"""A problem's objective on a plane through its minimiser."""

from typing import Any

import numpy as np

from sgdlab.arrays import Floats, read_only
from sgdlab.errors import InputError
from sgdlab.problems.objective import LinearObjective
from sgdlab.problems.problem import Problem
from sgdlab.settings.landscape import LandscapeSettings


class Plane:
    """The points w* + x·u + y·v, for two eigenvectors u and v of the Hessian at w*, counted from the stiffest.

    With two features this is the whole space, turned. With more, paths are shadows on it.
    """

    def __init__(self, problem: Problem, across: int | None = None, up: int = 1) -> None:
        chosen, d = LandscapeSettings(surface="problem", across=across, up=up), problem.d
        if d < 2:
            raise InputError("A plane needs two features, and this problem has one: raise d, or add a column.")
        self.problem, self.ranks = problem, (chosen.across or d, chosen.up)
        if max(self.ranks) > d or self.ranks[0] == self.ranks[1]:
            raise InputError(
                f"across = {self.ranks[0]} and up = {self.ranks[1]} do not make a plane: "
                f"choose two different directions from 1 to {d}."
            )
        curvatures, directions = _eigenvectors(problem, self.ranks)
        self.curvatures: Floats = np.maximum(curvatures, 0)
        # An eigenvector's sign is arbitrary; this one puts the usual start, w = 0, at the top left.
        self.directions: Floats = directions * np.where(problem.w_star @ directions < 0, -1, 1) * (1, -1)
        # On the plane each prediction needs three numbers, however many features there are.
        predictions = problem.X @ np.column_stack([problem.w_star, self.directions])
        self._loss = LinearObjective(problem.loss, read_only(predictions), problem.objective.y, 0.0)

    def coordinates(self, W: Floats) -> Floats:
        return (W - self.problem.w_star) @ self.directions

    def value(self, x: Any, y: Any) -> Any:
        """The gap f − f* at a point of the plane, or over arrays."""
        problem, points = self.problem, np.stack(np.broadcast_arrays(x, y), axis=-1).astype(float)
        if problem.quadratic:
            return points**2 @ self.curvatures / 2
        flat, w = points.reshape(-1, 2), problem.w_star
        losses = self._loss.values(np.column_stack([np.ones(len(flat)), flat]))
        penalties = problem.lam * (w @ w / 2 + flat @ (w @ self.directions) + (flat**2).sum(axis=1) / 2)
        return np.maximum(losses + penalties - problem.f_star, 0).reshape(points.shape[:-1])

    def row_gradients(self, W: Floats, rows: Any) -> Floats:
        """The shadow of ∇f_i, for each point of W and each of these rows."""
        problem, X = self.problem, self.problem.X[rows]
        slopes = problem.loss.derivative(W @ X.T, problem.y[rows])
        return slopes[..., None] * (X @ self.directions) + problem.lam * (W @ self.directions)[:, None]


def _eigenvectors(problem: Problem, ranks: tuple[int, int]) -> tuple[Floats, Floats]:
    places = [rank - 1 for rank in ranks]
    if problem.d <= problem.n:
        curvatures, directions = np.linalg.eigh(problem.hessian(problem.w_star))
        return curvatures[::-1][places], directions[:, ::-1][:, places]
    # No d × d matrix for wide data. Past the rows' span the curvature is λ in every direction, so any will do.
    weights = np.sqrt(problem.loss.curvature(problem.X @ problem.w_star, problem.y) / problem.n)
    _, singular, spanned = np.linalg.svd(problem.X * weights[:, None], full_matrices=False)
    spare = np.linalg.qr(np.column_stack([spanned.T, np.eye(problem.d, 2)]))[0][:, problem.n :]
    unspanned = iter(spare.T)
    chosen = [spanned[place] if place < problem.n else next(unspanned) for place in places]
    return np.append(singular**2, 0)[np.minimum(places, problem.n)] + problem.lam, np.column_stack(chosen)
