"""What methods, metrics and theorems may need of a problem. This is the one place where a mismatch is refused.

A need gives None where it is met, and otherwise the rest of a sentence that starts with whoever needs it.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

from sgdlab.errors import InputError

type Need = Callable[[Any], str | None]
MOST_IN_A_HESSIAN = 2000


def unmet(problem: Any, needs: Iterable[Need]) -> str | None:
    return next(filter(None, (need(problem) for need in needs)), None)


def require(problem: Any, who: str, needs: Iterable[Need]) -> None:
    if reason := unmet(problem, needs):
        raise InputError(f"{who} {reason}.")


def convex(problem: Any) -> str | None:
    return None if problem.convex else f"needs a convex problem, which a {problem.model} is not"


def differentiable(problem: Any) -> str | None:
    kinked = problem.loss.most_curvature == math.inf
    return f"needs a smooth loss, and the {problem.model} loss has a kink" if kinked else None


def smooth(problem: Any) -> str | None:
    """Convex, with a known L."""
    return convex(problem) or differentiable(problem)


def quadratic(problem: Any) -> str | None:
    return (
        None if problem.quadratic else f"needs a quadratic objective, as in the ridge model; yours is {problem.model}"
    )


def strongly_convex(problem: Any) -> str | None:
    return smooth(problem) or (None if math.isfinite(problem.kappa) else "needs μ > 0; yours is 0, so raise λ")


def curved(problem: Any) -> str | None:
    flat = not (problem.lam or problem.loss.least_curvature or problem.loss.self_concordant)
    return f"needs curvature, and the {problem.model} loss has flat stretches: raise λ above 0" if flat else None


def few_weights(problem: Any) -> str | None:
    many = problem.size > MOST_IN_A_HESSIAN
    return f"needs at most {MOST_IN_A_HESSIAN:,} weights for its Hessian; yours has {problem.size:,}" if many else None


def one_score(problem: Any) -> str | None:
    several = problem.loss.width() > 1
    return convex(problem) or (
        f"needs one score a row, and {problem.model} has one for each class" if several else None
    )


def penalised(problem: Any) -> str | None:
    return None if problem.lam else "needs λ > 0; yours is 0"


def no_l1(problem: Any) -> str | None:
    return "needs a problem with no L1 penalty" if problem.penalty.l1 else None


def no_prox(problem: Any) -> str | None:
    return no_l1(problem) or ("needs a problem with no constraint" if problem.penalty.active else None)


def separable(problem: Any) -> str | None:
    constraint = problem.penalty.constraint
    return None if constraint.separable else f"needs to move one weight at a time, and the {constraint.label} ties them"


def bounded(problem: Any) -> str | None:
    return (
        None if problem.penalty.constraint.bounded else "needs a bounded set: choose a ball or a box as the constraint"
    )


def dual(problem: Any) -> str | None:
    regular = problem.lam or problem.penalty.l1 or problem.penalty.constraint.bounded
    return convex(problem) or (None if regular else "needs λ > 0, an L1 penalty or a bounded set")


def classes(problem: Any) -> str | None:
    return None if problem.classifies else f"needs classes, and {problem.model} fits a number: choose the RMSE"


def numbers(problem: Any) -> str | None:
    return f"needs a numeric target, and {problem.model} fits classes: choose accuracy" if problem.classifies else None


def held_out_rows(problem: Any) -> str | None:
    return None if problem.data.holdout else "needs held-out rows: set a held-out share (holdout) above 0"


def true_weights(problem: Any) -> str | None:
    known = problem.data.w_true is not None and problem.data.w_true.size == problem.size
    return convex(problem) or (
        None if known else "needs simulated data: choose another metric, such as the held-out loss"
    )
