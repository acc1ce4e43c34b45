"""Theorems about methods that use the whole gradient."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine.solver import solve
from sgdlab.methods.gradient_descent import accelerated_rate
from sgdlab.problems.needs import no_l1, quadratic, strongly_convex
from sgdlab.theory import conditions
from sgdlab.theory.bound import Bound
from sgdlab.theory.case import DISTANCE, GAP, HANDBOOK, Case, Filled, geometric
from sgdlab.wording import latex_number

_MOST_REPLAYED = 2**22  # weights, over all steps


def gradient_descent(case: Case) -> Iterable[Bound]:
    if not case.problem.smooth or case.problem.penalty.active:
        return
    reason = conditions.no_momentum(case.plan) or conditions.step_at_most(case.step, 2 * case.safe_step)
    linear, rate = reason or strongly_convex(case.problem), case.step * case.mu
    yield case.bound(
        "Linear rate", DISTANCE, r"(1 - \gamma\mu)^t r_0", HANDBOOK, linear, lambda: geometric(rate, case.r0)
    )
    yield case.bound(
        "Linear rate of the gap", GAP, r"(1 - \gamma\mu)^t \Delta_0", HANDBOOK, linear,
        lambda: geometric(rate, case.gap0()),
    )  # fmt: skip
    yield case.bound(
        "Convex rate 1/t", GAP, r"\frac{r_0}{2\gamma t}", HANDBOOK, reason,
        lambda: _over(case.r0 / (2 * case.step), "t", lambda t: t), first=1,
    )  # fmt: skip


def nesterov(case: Case) -> Iterable[Bound]:
    yield case.bound(
        "Accelerated rate", GAP, r"\left(1 - \sqrt{\mu/L}\right)^t \left(\Delta_0 + \tfrac{\mu}{2} r_0\right)",
        "Nesterov's rate for strongly convex functions",
        conditions.step_equal(case.step, 1 / case.problem.L),
        lambda: geometric(math.sqrt(case.mu / case.problem.L), case.gap0() + case.mu * case.r0 / 2),
    )  # fmt: skip


def heavy_ball(case: Case) -> Iterable[Bound]:
    problem, r0 = case.problem, case.r0
    rho = accelerated_rate(problem)
    text = rf"(1 + {latex_number(1 + rho)}\, t)^2 (1 - {latex_number(1 - rho)})^{{2t}} \cdot {latex_number(r0)}"
    yield case.bound(
        "Heavy-ball rate", DISTANCE,
        r"(1 + (1 + \rho) t)^2 \rho^{2t} r_0, \quad \rho = \tfrac{\sqrt{L/\mu} - 1}{\sqrt{L/\mu} + 1}",
        "The rate is Polyak's (1964); the factor before it comes from solving the recursion at curvature L",
        quadratic(problem) or conditions.step_equal(case.step, case.plan.step_rule.size(case.plan)),
        lambda: (text, lambda t: ((1 + (1 + rho) * t) * rho**t) ** 2 * r0),
    )  # fmt: skip


def proximal_descent(case: Case) -> Iterable[Bound]:
    if not (case.problem.smooth and case.problem.penalty.active):
        return
    reason = conditions.no_momentum(case.plan) or conditions.step_at_most(case.step, 1 / case.problem.L)
    source = "The rate of the proximal gradient method"
    yield case.bound(
        "Proximal linear rate", DISTANCE, r"(1 - \gamma\mu)^t r_0", source, reason or strongly_convex(case.problem),
        lambda: geometric(case.step * case.mu, case.r0),
    )  # fmt: skip
    yield case.bound(
        "Proximal rate 1/t", GAP, r"\frac{r_0}{2\gamma t}", source, reason,
        lambda: _over(case.r0 / (2 * case.step), "t", lambda t: t), first=1,
    )  # fmt: skip


def subgradient_descent(case: Case) -> Iterable[Bound]:
    """It speaks of the run's own subgradients, so the run is made again to measure them."""
    plan, problem = case.plan, case.problem
    if problem.smooth:
        return

    def fill() -> Filled:
        points = solve(problem, case.method, plan.run.epochs, points=plan.steps + 501, w0=case.w0).iterates[:-1]
        steps = plan.step_sizes(0, len(points))
        moves = steps**2 * (problem.objective.gradients(points) ** 2).sum(axis=1)
        curve = (case.r0 + np.cumsum(moves)) / (2 * np.cumsum(steps))
        text = rf"\frac{{{latex_number(case.r0)} + \sum \gamma_k^2 \|g_k\|^2}}{{2 \sum \gamma_k}}"
        return text, lambda t: np.interp(t, np.arange(len(curve)) + 1, curve)

    most = _MOST_REPLAYED // problem.size
    too_long = f"needs at most {most:,} steps to sum over" if plan.steps > most else None
    yield case.bound(
        "Bound on the least gap so far", r"\min_{k < t} f(w_k) - f^*",
        r"\frac{r_0 + \sum_{k < t} \gamma_k^2 \|g_k\|^2}{2 \sum_{k < t} \gamma_k}", "The subgradient method's bound",
        conditions.no_momentum(plan) or no_l1(problem) or too_long, fill, first=1,
    )  # fmt: skip


def fista(case: Case) -> Iterable[Bound]:
    restarted = "needs no restart" if case.method.restart else None
    yield case.bound(
        "FISTA rate 1/t²", GAP, r"\frac{2 r_0}{\gamma (t + 1)^2}", "The rate of FISTA",
        restarted or conditions.step_at_most(case.step, 2 * case.safe_step),
        lambda: _over(2 * case.r0 / case.step, "(t + 1)^2", lambda t: (t + 1) ** 2), first=1,
    )  # fmt: skip


def frank_wolfe(case: Case) -> Iterable[Bound]:
    problem = case.problem
    searched = "needs the step 2/(t + 2); yours is a line search" if case.method.line_search else None
    unbounded = "needs every weight in the set, and the intercept is free" if problem.data.intercept else None
    diameter = problem.penalty.constraint.diameter(problem.size)
    yield case.bound(
        "Frank–Wolfe rate 1/t", GAP, r"\frac{2 L D^2}{t + 2}", "The rate of Frank–Wolfe, on a set of diameter D",
        searched or unbounded, lambda: _over(2 * problem.L * diameter**2, "t + 2", lambda t: t + 2), first=1,
    )  # fmt: skip


def conjugate_gradients(case: Case) -> Iterable[Bound]:
    yield case.bound(
        "Chebyshev bound", GAP, r"4 \left(\tfrac{\sqrt{L/\mu} - 1}{\sqrt{L/\mu} + 1}\right)^{2t} \Delta_0",
        "The rate of conjugate gradients", strongly_convex(case.problem),
        lambda: geometric(1 - accelerated_rate(case.problem) ** 2, 4 * case.gap0()),
    )  # fmt: skip


def _over(scale: float, below: str, curve: Callable[[Floats], Floats]) -> Filled:
    return rf"\frac{{{latex_number(scale)}}}{{{below}}}", lambda t: scale / curve(t)
