"""The reference optimum of any convex problem, by Newton's method on the weights that are free to move."""

import contextlib
import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import linalg, optimize
lazy from scipy.sparse.linalg import LinearOperator, cg

from sgdlab import interrupts
from sgdlab.arrays import EPS, Floats, squared_sums
from sgdlab.errors import InputError
from sgdlab.problems.duality import dual_value
from sgdlab.problems.objective import LinearObjective, Product
from sgdlab.problems.optimum import SEPARABLE
from sgdlab.problems.penalty import Penalty, soft

MOST_FACTORISED = 700  # weights; more are left to conjugate gradients


class Separable(NamedTuple):
    """For each weight: l1·|w| + l2·w²/2, between two limits."""

    l1: Floats
    l2: Floats
    low: Floats
    high: Floats

    @classmethod
    def part_of(cls, penalty: Penalty, size: int) -> Separable:
        covered, (low, high) = penalty.covers(size), penalty.constraint.limits()
        return cls(
            penalty.l1 * covered, np.zeros(size), np.where(covered, low, -np.inf), np.where(covered, high, np.inf)
        )

    def shortest_subgradient(self, gradient: Floats, w: Floats) -> Floats:
        g = np.where(w == 0, soft(gradient, self.l1), gradient + self.l1 * np.sign(w) + self.l2 * w)
        return np.where(((w <= self.low) & (g > 0)) | ((w >= self.high) & (g < 0)), 0.0, g)


def kinked_optimum(objective: LinearObjective, penalty: Penalty) -> tuple[Floats, Floats]:
    """The minimiser and its slopes, by the method of multipliers: each round solves for a smoothed, shifted loss."""
    w, slopes = np.zeros(objective.size), np.zeros(len(objective.y))
    enough = 1e-14 if objective.size <= MOST_FACTORISED else 1e-9
    best = math.inf, 0, w, slopes
    for round_number in range(100):
        curvature = min(3.0**round_number, 1e6)
        loss, y = objective.loss.rounded(objective.y, slopes, curvature)
        smoothed = replace(objective, loss=loss, y=y)
        w = smooth_optimum(smoothed, penalty, w)
        before, slopes = slopes, smoothed.slopes(w)[0]
        gap = 0.0
        if penalty.constraint.norm:  # a ball's multiplier grows less exact as the curvature rises, so keep the best
            gap = objective.value_at(w) + penalty.values(w[None])[0] - dual_value(objective, penalty, slopes[None])
        if gap <= best[0]:
            best = gap, round_number, w, slopes
        if np.abs(slopes - before).mean() <= enough * curvature or round_number > best[1] + 8:
            break
    return best[2], best[3][None]


def smooth_optimum(objective: LinearObjective, penalty: Penalty, w: Floats) -> Floats:
    """A ball becomes the penalty, L1 or L2, whose minimiser lies on its surface."""
    h, ball, covered = Separable.part_of(penalty, len(w)), penalty.constraint, penalty.covers(len(w))
    if ball.separable:
        return minimise(objective, h, w)
    if not ball.norm:
        return _by_projections(objective, penalty, w)

    @functools.cache  # the root finder asks again for both ends, and a new search might end at another minimiser
    def excess(multiplier: float) -> float:
        nonlocal w
        more = multiplier * covered
        w = minimise(objective, h._replace(l1=h.l1 + more) if ball.norm == 1 else h._replace(l2=more), w)
        beyond = float(np.linalg.norm(w * covered, ball.norm) - ball.radius)
        latest[beyond > 0] = abs(beyond), w
        return beyond

    latest: dict[bool, tuple[float, Floats]] = {}  # inside the ball and outside: the distance to the surface, and w
    low = high = scale = float(np.abs(objective.gradient_at(0 * w)).max()) or 1.0
    while excess(high) > 0:
        low, high = high, 8 * high
    while excess(low) <= 0 and low > EPS * scale:
        low, high = low / (8 if low > 1e-3 * scale else 1000), low
    if excess(low) > 0:
        optimize.brentq(excess, low, high, xtol=1e-300, rtol=1e-14, disp=False)
        (near, w), (far, other) = sorted(latest.values(), key=lambda end: end[0])
        if near > 1e-9 * ball.radius:  # the minimisers form a flat piece, which crosses the surface
            w = w + near / (near + far) * (other - w)
    else:
        with contextlib.suppress(InputError):  # the loss is 0 to rounding error already
            excess(0.0)
        w = latest[False][1]
    return penalty.prox(w, 0)


def _by_projections(objective: LinearObjective, penalty: Penalty, w: Floats) -> Floats:
    """For a set that is known only by its projection: FISTA with restarts, until a step is rounding error."""
    step = 1 / (objective.loss.most_curvature * squared_sums(objective.X, axis=1).mean() + objective.lam)
    z, since = w, 0
    for _ in range(100_000):
        before, w = w, penalty.prox(z - step * objective.gradient_at(z), step)
        if np.abs(w - z).max() <= 4 * EPS * np.abs(w).max():
            break
        since = 0 if (z - w) @ (w - before) > 0 else since + 1
        z = w + since / (since + 3) * (w - before)
    return w


def minimise(objective: LinearObjective, h: Separable, w: Floats) -> Floats:
    """Damping, which fades as whole steps succeed, keeps a singular Hessian usable."""
    loss, n = objective.loss, len(objective.y)
    scales = np.tile(squared_sums(objective.X, axis=0), loss.width()) * loss.most_curvature / n + objective.lam + h.l2
    scales[scales == 0] = 1.0
    may_fall_for_ever = loss.self_concordant and not (
        objective.lam or h.l1.any() or h.l2.any() or h.high.min() < np.inf
    )

    def total(w: Floats) -> float:
        return float(objective.value_at(w) + h.l1 @ np.abs(w) + h.l2 @ w**2 / 2)

    value, height = total(w), loss.at_zero(objective.y) or 1.0
    damping, last_residual = 1e-3 if not w.any() else 1e-9, math.inf
    for _ in range(1000):
        g = h.shortest_subgradient(objective.gradient_at(w), w)
        residual = math.sqrt(g @ (g / scales) / height)
        if residual < EPS or residual > last_residual / 2:
            break
        tolerance = min(0.1, max(math.sqrt(residual), EPS / residual))  # no step can get below rounding error
        move = _newton_step(objective, h, w, g, damping * scales + h.l2, scales, tolerance)
        promised = -g @ move
        if may_fall_for_ever and promised < 1e-11 and np.ptp(objective.scores(move)) > 0.5:
            raise InputError(SEPARABLE)
        step, lost_in_rounding = 1.0, abs(promised) < 64 * EPS * max(height, value)
        while (
            not lost_in_rounding and step > 1e-9 and not total(w + step * move) <= value - 1e-4 * step * abs(promised)
        ):
            step /= 2 if promised > 0 else 1e10
        w = np.clip(w + step * move, h.low, h.high) if step > 1e-9 else w
        value, last_residual = total(w), residual if lost_in_rounding and damping < 1e-12 else math.inf
        damping = max(damping / 30, 1e-14) if step == 1 else min(damping / math.sqrt(step), 1e3)
    return w


def _newton_step(
    objective: LinearObjective, h: Separable, w: Floats, g: Floats, extra: Floats, scales: Floats, tolerance: float
) -> Floats:
    """A weight that would cross 0 or a limit is held there, and the others are solved for again."""
    side = np.where(w == 0, -np.sign(g), np.sign(w)) * (h.l1 > 0)
    low, high = np.where(side > 0, 0, h.low) - w, np.where(side < 0, 0, h.high) - w
    free, move = (g != 0) | ((h.low < w) & (w < h.high) & ((w != 0) | (h.l1 == 0))), np.zeros(len(w))
    times, solve = (
        _factorised(objective, w, extra)
        if len(w) <= MOST_FACTORISED
        else _iterative(objective, w, extra, scales, tolerance)
    )
    for _ in range(8):
        if free.any():
            move[free] += solve(free, -(g + times(move))[free] if move.any() else -g[free])
        crossed, move = (move < low) | (move > high), np.clip(move, low, high)
        if not crossed.any():
            break
        free &= ~crossed
    return move


type Solve = Callable[[Any, Floats], Floats]  # given which weights are free


def _factorised(objective: LinearObjective, w: Floats, extra: Floats) -> tuple[Product, Solve]:
    hessian = objective.hessian_at(w)
    hessian[np.diag_indices(len(w))] = hessian.diagonal() * (1 + 4 * len(w) * EPS) + extra

    def solve(free: Any, target: Floats) -> Floats:
        return linalg.cho_solve(
            linalg.cho_factor(hessian[free][:, free], check_finite=False), target, check_finite=False
        )

    return hessian.dot, solve


def _iterative(
    objective: LinearObjective, w: Floats, extra: Floats, scales: Floats, tolerance: float
) -> tuple[Product, Solve]:
    """Scaling by the diagonal alone would spread out the eigenvalues that wide data leave clustered at λ."""
    product, scales = objective.hessian_times(w), scales + 100 * objective.lam

    def times(v: Floats) -> Floats:
        interrupts.check()
        return product(v) + extra * v

    def solve(free: Any, target: Floats) -> Floats:
        whole, units = np.zeros(len(w)), 1 / np.sqrt(scales[free])

        def balanced(v: Floats) -> Floats:
            whole[free] = units * v
            return units * times(whole)[free]

        operator = LinearOperator((len(target), len(target)), balanced, dtype=float)
        return units * cg(operator, units * target, rtol=tolerance, maxiter=500)[0]

    return times, solve
