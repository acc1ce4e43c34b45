"""The reference optimum where there is no h and one score, to rounding error whatever the columns' scales."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import linalg, optimize

from sgdlab.arrays import EPS, Floats, Matrix, blocks, dense, squared_sums
from sgdlab.errors import InputError
from sgdlab.problems.objective import Objective

SEPARABLE = (
    "The data are separable, so with λ = 0 the loss keeps falling as w grows and no minimiser exists. "
    "Raise λ (lam) above 0."
)


class Factors(NamedTuple):
    """X = U diag(singular) directions, without the directions in which X is zero; `targets` is Uᵀy."""

    singular: Floats
    directions: Floats
    targets: Floats


def factorise(X: Matrix, y: Floats) -> Factors:
    """Through a QR decomposition in blocks, which neither squares the condition number nor copies X."""
    n, d = X.shape
    triangle: Any = np.empty((0, d + 1))
    for rows in blocks(n, max(4000, 8 * d)):
        triangle = np.linalg.qr(np.vstack([triangle, np.column_stack([dense(X[rows]), y[rows]])]), mode="r")
    # Rank is judged on columns of equal size, or a column in tiny units would count as zero.
    sizes, tolerance = np.linalg.norm(triangle[:, :d], axis=0), max(n, d) * EPS
    balanced = np.linalg.svd(triangle[:, :d] / np.where(sizes > 0, sizes, 1.0), compute_uv=False)
    rank = int((balanced > balanced[0] * tolerance).sum())
    order = np.argsort(-sizes)  # largest columns first keeps the small singular values accurate
    triangle = triangle[:, [*order, d]]
    if rank < min(n, d):  # the rounding error left of a large, redundant column must not pass for a small column
        triangle = np.linalg.qr(triangle, mode="r")
        triangle[np.abs(triangle) < np.append(sizes[order], 0) * min(tolerance, 64 * EPS)] = 0
    uneven = sizes.max() > 1e10 * sizes[sizes > 0].min(initial=np.inf)
    U, singular, Vt = _jacobi_svd(triangle[:, :d]) if uneven else np.linalg.svd(triangle[:, :d], full_matrices=False)
    return Factors(singular[:rank], Vt[:rank][:, np.argsort(order)], U[:, :rank].T @ triangle[:, d])


def _jacobi_svd(A: Floats) -> tuple[Floats, Floats, Floats]:
    """Slower than the usual SVD, but accurate however the rows and columns are scaled."""
    if len(A) < A.shape[1]:
        V, singular, Ut = _jacobi_svd(A.T)
        return Ut.T, singular, V.T
    singular, U, V, *_ = linalg.lapack.dgejsv(A, joba=2, jobr=0, jobp=0)  # full pivoting, no truncation
    return U, singular, V.T


def least_squares_optimum(objective: Objective, factors: Factors) -> Floats:
    """The minimiser; of minimum norm where there are many."""
    singular, directions, targets = factors
    curvature = singular**2 / len(objective.y) + objective.lam
    w = (singular * targets / len(objective.y) / curvature) @ directions
    # A Newton step restores what the decomposition rounds off between columns of very different sizes.
    return w - (directions @ objective.gradient_at(w) / curvature) @ directions


def self_concordant_optimum(objective: Objective) -> Floats:
    X, y, lam = objective.X, objective.y, objective.lam
    if lam == 0:
        try:
            return _unpenalised_optimum(objective, known_to_exist=False)
        except InputError:  # one huge row can make the loss look flat, but row sizes have no bearing on separability
            sizes = np.sqrt(squared_sums(X, axis=1))[:, None]
            _unpenalised_optimum(replace(objective, X=dense(X) / np.where(sizes > 0, sizes, 1.0)), known_to_exist=False)
            return _unpenalised_optimum(objective, known_to_exist=True)
    if lam < 1e-8 * squared_sums(X, axis=1).mean():  # too weak to tame collinear columns, so make them orthogonal
        basis = factorise(X, y).directions.T
        rotated = replace(objective, X=X @ basis)
        return basis @ _newton(rotated, _head_start(rotated))
    if X.shape[1] > len(y):  # w* lies in the span of the rows
        basis, triangle = np.linalg.qr(dense(X).T)
        return basis @ self_concordant_optimum(replace(objective, X=np.ascontiguousarray(triangle.T)))
    return _newton(objective, _head_start(objective))


def _unpenalised_optimum(objective: Objective, known_to_exist: bool) -> Floats:
    """In an orthonormal basis of the rows' span the minimiser is unique, and curvature is on a known scale."""
    singular, directions, _ = factorise(objective.X, objective.y)
    basis = directions.T * (np.sqrt(len(objective.y)) / singular)
    return basis @ _newton(replace(objective, X=objective.X @ basis), np.zeros(len(singular)), known_to_exist)


def _head_start(objective: Objective) -> Floats:
    """L-BFGS gets close cheaply. With few features, Newton steps cost so little that they need no help."""
    w = np.zeros(objective.X.shape[1])
    if len(w) <= 100:
        return w
    options = {"maxiter": 100, "ftol": 1e-14, "gtol": 1e-9}
    return optimize.minimize(objective.value_at, w, jac=objective.gradient_at, method="L-BFGS-B", options=options).x


def _newton(objective: Objective, w: Floats, exists: bool = True) -> Floats:
    """Damped Newton steps down to rounding error."""
    if len(w) == 0:
        return w
    last_move = np.inf
    for _ in range(500):
        gradient, hessian = objective.gradient_at(w), objective.hessian_at(w)
        if not exists:
            _refuse_separable(objective, w, hessian)
        direction = _solve(hessian, gradient)
        move = np.abs(objective.X @ direction).max()
        # A Newton step that moves no score by 1 yields positive p with Σ p_i y_i x_i = 0, so no hyperplane separates.
        exists = exists or move < 0.5
        step, value = 1.0, objective.value_at(w)
        while (
            step * move > 0.5 and objective.value_at(w - step * direction) > value - step * (gradient @ direction) / 4
        ):
            step /= 2
        w = w - step * direction
        if move < 1e-9 or last_move / 2 < move < 1e-5:  # the next step would be rounding error, or this one was
            break
        last_move = move
    return w


def _solve(hessian: Floats, gradient: Floats) -> Floats:
    """Scaled to a unit diagonal, so that the columns' units do not matter."""
    scale = 1 / np.sqrt(hessian.diagonal())
    balanced = hessian * scale * scale[:, None] + 4 * len(scale) * EPS * np.eye(len(scale))
    return scale * linalg.cho_solve(linalg.cho_factor(balanced), scale * gradient)


def _refuse_separable(objective: Objective, w: Floats, hessian: Floats) -> None:
    """Either w separates every row, or the loss has gone flat along a direction that separates some."""
    if (objective.y * (objective.X @ w)).min() > 0 or np.linalg.eigvalsh(hessian)[0] < 1e-13:
        raise InputError(SEPARABLE)
