"""What methods, metrics and theorems may need of a problem. This is the one place where a mismatch is refused.

A need gives None where it is met, and otherwise the rest of a sentence that starts with whoever needs it.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

from sgdlab.errors import InputError

type Need = Callable[[Any], str | None]


def unmet(problem: Any, needs: Iterable[Need]) -> str | None:
    return next(filter(None, (need(problem) for need in needs)), None)


def require(problem: Any, who: str, needs: Iterable[Need]) -> None:
    if reason := unmet(problem, needs):
        raise InputError(f"{who} {reason}.")


def quadratic(problem: Any) -> str | None:
    return (
        None if problem.quadratic else f"needs a quadratic objective, as in the ridge model; yours is {problem.model}"
    )


def strongly_convex(problem: Any) -> str | None:
    return None if math.isfinite(problem.kappa) else "needs μ > 0; yours is 0, so raise λ"


def penalised(problem: Any) -> str | None:
    return None if problem.lam else "needs λ > 0; yours is 0"


def classes(problem: Any) -> str | None:
    return None if problem.loss.classifies else f"needs classes, and {problem.model} fits a number: choose the RMSE"


def numbers(problem: Any) -> str | None:
    return (
        f"needs a numeric target, and {problem.model} fits classes: choose accuracy"
        if problem.loss.classifies
        else None
    )


def held_out_rows(problem: Any) -> str | None:
    return None if problem.data.holdout else "needs held-out rows: set a held-out share (holdout) above 0"


def true_weights(problem: Any) -> str | None:
    known = problem.data.w_true is not None
    return None if known else "needs simulated data: choose another metric, such as the held-out loss"
