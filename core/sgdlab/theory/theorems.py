"""The convergence theorems. In their statements r_t = ‖w_t − w*‖² and Δ_t = f(w_t) − f*."""

import dataclasses
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine.plan import Plan
from sgdlab.engine.sampling import gradient_noise
from sgdlab.errors import InputError
from sgdlab.methods.gradient_descent import GD, HEAVY_BALL, NESTEROV, accelerated_rate
from sgdlab.methods.schedules import Constant, Switch
from sgdlab.methods.sgd import SGD
from sgdlab.methods.variance_reduction import SAGA
from sgdlab.problems import metrics
from sgdlab.problems.needs import penalised, quadratic, strongly_convex
from sgdlab.problems.problem import Problem
from sgdlab.settings import Method, RunSettings
from sgdlab.theory import bound as needs
from sgdlab.theory.bound import Bound
from sgdlab.wording import latex_number

_GOWER = "Gower et al., “SGD: General Analysis and Improved Rates” (2019)"
_HANDBOOK = "Garrigos and Gower, “Handbook of Convergence Theorems for (Stochastic) Gradient Methods”"
_DISTANCE, _GAP = r"\|w_t - w^*\|^2", r"f(w_t) - f^*"
_MEAN_DISTANCE = r"\mathbb{E}" + _DISTANCE

#: The right-hand side in LaTeX with today's numbers, and as a function of t.
Filled = tuple[str, Callable[[Floats], Any]]


class _Case:
    """The numbers of one run that the theorems speak of."""

    def __init__(self, plan: Plan, w0: Any) -> None:
        self.plan, self.problem, self.method = plan, plan.problem, plan.method
        self.w0 = self.problem.start(w0)
        self.step, self.mu = float(plan.step_sizes(0, 1)[0]), self.problem.mu
        self.r0 = float(((self.w0 - self.problem.w_star) ** 2).sum())
        self.safe_step = 0.5 / plan.smoothness if plan.smoothness else math.inf
        self.not_plain_sgd = needs.independent_draws(self.method.sampling) or needs.no_momentum(plan)

    def noise(self) -> float:
        return gradient_noise(self.problem, self.method.sampling, self.plan.batch)

    def gap0(self) -> float:
        return float(self.problem.gaps(self.w0[None])[0])

    def bound(
        self, name: str, left: str, right: str, source: str, reason: str | None, fill: Callable[[], Filled], **more: Any
    ) -> Bound:
        """`fill` is called only where the conditions hold, so it may divide by what they keep above 0."""
        metric = "squared_distance" if _DISTANCE in left else "gap"
        bound = Bound(name, metric, rf"{left} \le {right}", source, reason=reason, **more)
        if reason:
            return bound
        (filled, curve), floor = fill(), metrics.floor(self.problem, metric)
        return dataclasses.replace(bound, filled=rf"{left} \le {filled}", _curve=lambda t: np.maximum(curve(t), floor))


def bounds(problem: Problem, method: Method, epochs: float = RunSettings.epochs, w0: Any = None) -> list[Bound]:
    """The theorems about this algorithm and schedule, including those whose conditions fail: see `Bound.reason`."""
    plan = Plan(problem, method, RunSettings(epochs=epochs), 2)
    theorems = _THEOREMS.get((method.parts, type(plan.schedule)))
    return list(theorems(_Case(plan, w0))) if theorems else []


def noise_floor(problem: Problem, method: Method) -> float:
    """2γσ²/μ: in the long run, constant-step SGD has a mean squared distance of at most this."""
    plan = Plan(problem, method, RunSettings(epochs=1e8), 2)  # enough for any batch; the floor ignores the budget
    if (method.parts, type(plan.schedule)) != (SGD, Constant):
        raise InputError(f"The noise floor belongs to SGD with the constant schedule, not to {method.label}.")
    _, floor, _ = _constant_sgd(_Case(plan, None))
    return float(floor.at(0))


def _power(rate: float, t: Any) -> Any:
    """(1 − rate)ᵗ, accurate for tiny rates too."""
    return np.exp(t * math.log1p(-rate)) if rate < 1 else 0.0**t


def _geometric(rate: float, start: float, floor: float = 0.0) -> Filled:
    text = rf"(1 - {latex_number(rate)})^t \cdot {latex_number(start)}" + (f" + {latex_number(floor)}" if floor else "")
    return text, lambda t: _power(rate, t) * start + floor


def _constant_sgd(case: _Case) -> Iterable[Bound]:
    reason = case.not_plain_sgd or strongly_convex(case.problem) or needs.step_at_most(case.step, case.safe_step)
    floor = math.nan if reason else 2 * case.step * case.noise() / case.mu
    source, floor_latex = f"Theorem 3.1 of {_GOWER}", r"\frac{2\gamma\sigma^2}{\mu}"
    yield case.bound(
        "Constant-step bound", _MEAN_DISTANCE, rf"(1 - \gamma\mu)^t r_0 + {floor_latex}", source, reason,
        lambda: _geometric(case.step * case.mu, case.r0, floor),
    )  # fmt: skip
    yield case.bound(
        "Noise floor", r"\limsup_{t \to \infty} " + _MEAN_DISTANCE, floor_latex, source, reason,
        lambda: (latex_number(floor), lambda t: np.full_like(t, floor)),
    )  # fmt: skip
    yield _averaged_sgd(case)


def _averaged_sgd(case: _Case) -> Bound:
    """Each step has E r_{k+1} ≤ (1 − γμ) E r_k − 2γ(1 − 2γ𝓛) E Δ_k + 2γ²σ².

    Summing over the averaged steps k = t₀+1 … t leaves E r at t₀ + 1, which the same inequality bounds by R.
    """
    step, start = case.step, case.plan.average_start or 0

    def fill() -> Filled:
        noise, rate, slack = case.noise(), step * case.mu, 1 - step / case.safe_step
        remembered = min(start + 1, 1 / rate) if rate else start + 1
        radius = float(_power(rate, start + 1)) * case.r0 + 2 * step**2 * noise * remembered
        bias, floor = radius / (2 * step * slack), step * noise / slack
        text = rf"\frac{{{latex_number(bias)}}}{{t{f' - {start}' if start else ''}}} + {latex_number(floor)}"
        return text, lambda t: bias / (t - start) + floor

    unaveraged = "needs averaging; yours is off" if case.plan.average_start is None else None
    return case.bound(
        "Averaged bound", r"\mathbb{E} f(\bar w_t) - f^*",
        r"\frac{R}{2\gamma(1 - 2\gamma\mathcal{L})(t - t_0)} + \frac{\gamma\sigma^2}{1 - 2\gamma\mathcal{L}}, \quad "
        r"R = (1 - \gamma\mu)^{t_0+1} r_0 + 2\gamma^2\sigma^2 \min\{t_0 + 1, \tfrac{1}{\gamma\mu}\}",
        f"After {_HANDBOOK}, for an average that starts at step t₀ + 1",
        unaveraged or case.not_plain_sgd or needs.step_below(step, case.safe_step), fill, raw=False, first=start + 1,
    )  # fmt: skip


def _switch_sgd(case: _Case) -> Iterable[Bound]:
    t_star, steps = case.plan.t_star or 0, case.plan.steps

    def fill() -> Filled:
        noise, bias = 8 * case.noise() / case.mu / case.mu, (t_star / math.e) ** 2 * case.r0
        text = rf"\frac{{{latex_number(noise)}}}{{t}} + \frac{{{latex_number(bias)}}}{{t^2}}, \quad t \ge {t_star}"
        return text, lambda t: noise / t + bias / t**2

    too_short = f"needs t ≥ t* = {t_star:,.12g}; your run ends at step {steps:,}" if t_star > steps else None
    yield case.bound(
        "Switch bound", _MEAN_DISTANCE,
        r"\frac{8\sigma^2}{\mu^2 t} + \frac{16 \lceil \mathcal{L}/\mu \rceil^2 r_0}{e^2 t^2}, \quad t \ge t^*",
        f"Theorem 3.2 of {_GOWER}",
        case.not_plain_sgd or needs.step_equal(case.step, case.safe_step) or too_short, fill, first=float(t_star),
    )  # fmt: skip


def _gradient_descent(case: _Case) -> Iterable[Bound]:
    reason = needs.no_momentum(case.plan) or needs.step_at_most(case.step, 2 * case.safe_step)
    linear, rate = reason or strongly_convex(case.problem), case.step * case.mu
    scale = case.r0 / (2 * case.step)
    yield case.bound(
        "Linear rate", _DISTANCE, r"(1 - \gamma\mu)^t r_0", _HANDBOOK, linear, lambda: _geometric(rate, case.r0)
    )
    yield case.bound(
        "Linear rate of the gap", _GAP, r"(1 - \gamma\mu)^t \Delta_0", _HANDBOOK, linear,
        lambda: _geometric(rate, case.gap0()),
    )  # fmt: skip
    yield case.bound(
        "Convex rate 1/t", _GAP, r"\frac{r_0}{2\gamma t}", _HANDBOOK, reason,
        lambda: (rf"\frac{{{latex_number(scale)}}}{{t}}", lambda t: scale / t), first=1,
    )  # fmt: skip


def _nesterov(case: _Case) -> Iterable[Bound]:
    yield case.bound(
        "Accelerated rate", _GAP, r"\left(1 - \sqrt{\mu/L}\right)^t \left(\Delta_0 + \tfrac{\mu}{2} r_0\right)",
        "Nesterov's rate for strongly convex functions",
        needs.step_equal(case.step, 1 / case.problem.L),
        lambda: _geometric(math.sqrt(case.mu / case.problem.L), case.gap0() + case.mu * case.r0 / 2),
    )  # fmt: skip


def _heavy_ball(case: _Case) -> Iterable[Bound]:
    problem, r0 = case.problem, case.r0
    rho = accelerated_rate(problem)
    text = rf"(1 + {latex_number(1 + rho)}\, t)^2 (1 - {latex_number(1 - rho)})^{{2t}} \cdot {latex_number(r0)}"
    yield case.bound(
        "Heavy-ball rate", _DISTANCE,
        r"(1 + (1 + \rho) t)^2 \rho^{2t} r_0, \quad \rho = \tfrac{\sqrt{L/\mu} - 1}{\sqrt{L/\mu} + 1}",
        "The rate is Polyak's (1964); the factor before it comes from solving the recursion at curvature L",
        quadratic(problem) or needs.step_equal(case.step, case.plan.step_rule.size(case.plan)),
        lambda: (text, lambda t: ((1 + (1 + rho) * t) * rho**t) ** 2 * r0),
    )  # fmt: skip


def _saga(case: _Case) -> Iterable[Bound]:
    """The paper's table holds whole gradients. Ours leaves out the penalty, which only lowers its Lyapunov function."""
    problem, method = case.problem, case.method
    n, lam = problem.n, problem.lam
    reason = (
        (None if method.sampling in ("iid", "subset") else f"needs iid sampling; yours is {method.sampling}")
        or (None if method.batch == 1 else f"needs a batch of 1; yours is {method.batch}")
        or penalised(problem)
        or needs.step_equal(case.step, 1 / (3 * problem.L_max))
    )
    yield case.bound(
        "SAGA rate", _MEAN_DISTANCE,
        r"\left(1 - \min\left\{\tfrac{1}{4n}, \tfrac{\lambda}{3 L_{\max}}\right\}\right)^t "
        r"\left(r_0 + \tfrac{2n}{3 L_{\max}} \Delta_0\right)",
        "Defazio, Bach and Lacoste-Julien, “SAGA” (2014)", reason,
        lambda: _geometric(min(1 / (4 * n), lam * case.step), case.r0 + 2 * n * case.step * case.gap0()),
    )  # fmt: skip


_THEOREMS = {
    (SGD, Constant): _constant_sgd,
    (SGD, Switch): _switch_sgd,
    (GD, Constant): _gradient_descent,
    (NESTEROV, Constant): _nesterov,
    (HEAVY_BALL, Constant): _heavy_ball,
    (SAGA, Constant): _saga,
}
