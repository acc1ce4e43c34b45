"""What theorems ask of a method. Each condition is None where it holds, and otherwise says what is needed."""

import math

from sgdlab.engine.plan import Plan
from sgdlab.methods.algorithm import INDEPENDENT

_SAME = 1e-9  # steps this close differ only by rounding


def independent_draws(sampling: str) -> str | None:
    return None if sampling in INDEPENDENT else f"needs iid, subset or importance sampling; yours is {sampling}"


def no_momentum(plan: Plan) -> str | None:
    return f"needs no momentum; yours is {plan.method.momentum:g}" if plan.method.momentum else None


def single_rows(plan: Plan) -> str | None:
    return None if plan.batch == 1 else f"needs a batch of 1; yours is {plan.batch}"


def plain_steps(plan: Plan) -> str | None:
    if plan.method.clip:
        return f"needs no clipping; yours is at {plan.method.clip:g}"
    return f"needs no warm-up; yours is {plan.warmup:g}" if plan.warmup else None


def step_at_most(step: float, limit: float) -> str | None:
    return None if step <= limit * (1 + _SAME) else _needs_step("≤", limit, step)


def step_below(step: float, limit: float) -> str | None:
    if math.isclose(step, limit, rel_tol=_SAME):
        return f"needs γ < {limit:.3g}; yours is exactly that, so lower the step scale"
    return None if step < limit else _needs_step("<", limit, step)


def step_equal(step: float, wanted: float) -> str | None:
    return None if math.isclose(step, wanted, rel_tol=_SAME) else _needs_step("=", wanted, step)


def _needs_step(relation: str, limit: float, step: float) -> str:
    digits = next(digits for digits in range(3, 18) if f"{limit:.{digits}g}" != f"{step:.{digits}g}")
    return f"needs γ {relation} {limit:.{digits}g}; yours is {step:.{digits}g}"
