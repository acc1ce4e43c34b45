"""Lower bounds on F*, from Fenchel duality. Any slopes that the loss can have give one."""

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.problems.objective import LinearObjective
from sgdlab.problems.penalty import Penalty, soft


def dual_value(objective: LinearObjective, penalty: Penalty, slopes: Floats) -> float:
    """−mean ℓ*(a) − g*(−Xᵀa/n), where g = λ‖w‖²/2 + h. Where g* is infinite, the slopes a shrink until it is not."""
    lam, n, covered = objective.lam, len(objective.y), penalty.covers(objective.size)
    if lam == 0 and penalty.intercept:
        slopes = _balanced(slopes, objective.y)
    u = -objective.pulled_back(slopes)[0] / n
    if lam:
        best = penalty.prox(u / lam, 1 / lam)
        conjugate = u @ best - lam * (best @ best) / 2 - penalty.l1 * (np.abs(best) @ covered)
    elif penalty.constraint.bounded:
        u = soft(u, penalty.l1) * covered
        conjugate = u @ penalty.constraint.vertex(-u)
    else:
        largest = np.abs(penalty.prox(u, 0) * covered).max()
        slopes, conjugate = slopes * (penalty.l1 / max(largest, penalty.l1)), 0.0
    return float(-objective.loss.conjugate(slopes, objective.y).sum() / n - conjugate)


def _balanced(slopes: Floats, y: Floats) -> Floats:
    """A free intercept needs slopes that sum to 0. Shrinking rows, each by a factor in [0, 1], keeps them possible."""
    groups = slopes[0] > 0 if len(slopes) == 1 else y
    members = np.unique(groups)[:, None] == groups
    factors = np.abs(np.linalg.svd(slopes @ members.T)[2][-1]) if len(members) > 1 else np.zeros(1)
    return slopes * (factors / (factors.max() or 1.0) @ members)
