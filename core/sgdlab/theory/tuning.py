"""The steps and batches that theory recommends."""

import bisect
import math
from typing import Any

from sgdlab.engine.sampling import expected_smoothness, gradient_noise
from sgdlab.errors import InputError
from sgdlab.problems.needs import no_prox, quadratic, require, strongly_convex
from sgdlab.problems.problem import Problem
from sgdlab.schema.kinds import Number
from sgdlab.settings import Method
from sgdlab.theory.conditions import independent_draws

_EPSILON = Number(None, "ε", "The mean squared distance to reach.", low=1e-100, high=1e100)


def step_size_for(problem: Problem, epsilon: float, sampling: str = "iid", batch: int = 1) -> float:
    """γ = min{1/(2𝓛), εμ/(4σ²)}: the largest safe constant step whose noise floor is at most ε/2."""
    epsilon, batch = _EPSILON.check("epsilon", epsilon), Method(sampling=sampling, batch=batch).batch
    too_many = sampling == "subset" and batch > problem.n
    if reason := (
        independent_draws(sampling)
        or strongly_convex(problem)
        or no_prox(problem)
        or (f"needs a batch of at most the {problem.n} rows; yours is {batch}" if too_many else None)
    ):
        raise InputError(f"The constant-step theorem {reason}.")
    smoothness, noise = expected_smoothness(problem, sampling, batch), gradient_noise(problem, sampling, batch)
    return 1 / max(2 * smoothness, 4 * noise / epsilon / problem.mu)


def steps_to_reach(problem: Problem, epsilon: float, sampling: str = "iid", batch: int = 1, w0: Any = None) -> int:
    """This many steps of SGD, each of size `step_size_for(...)`, are sure to give E‖w − w*‖² ≤ ε."""
    step = step_size_for(problem, epsilon, sampling, batch)
    r0 = float(((problem.start(w0) - problem.w_star) ** 2).sum())
    if r0 <= epsilon:
        return 0
    if step * problem.mu < 1e-300:
        raise InputError(f"With μ = {problem.mu:.3g} the number of steps overflows: raise λ (lam) or epsilon.")
    return math.ceil(math.log(2 * r0 / epsilon) / (step * problem.mu))


def best_batch(problem: Problem, epsilon: float, sampling: str = "iid") -> int:
    """The smallest batch that minimises the promised cost, batch × steps. With replacement that is always 1."""

    def cost(batch: int) -> float:
        return batch / step_size_for(problem, epsilon, sampling, batch)

    def no_gain_after(batch: int) -> bool:
        return cost(batch) * (1 - 1e-12) <= (cost(batch + 1) if batch < problem.n else math.inf)

    # The cost is the larger of two straight lines in the batch, so it is convex.
    return 1 + bisect.bisect_left(range(1, problem.n + 1), True, key=no_gain_after)


def stable_step_limit(problem: Problem, momentum: float) -> float:
    """Full-batch heavy ball on ridge converges exactly for steps below this. SGD's limit is far lower."""
    momentum = Method(momentum=momentum).momentum
    require(problem, "The stability limit", [quadratic, no_prox])
    if momentum == 1:
        return 0.0  # nothing damps the oscillation
    return (2 + 2 * momentum) / problem.L if problem.L else math.inf
