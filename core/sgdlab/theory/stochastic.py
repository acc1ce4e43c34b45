"""Theorems about methods that draw rows or coordinates."""

import math
from collections.abc import Iterable

import numpy as np

from sgdlab.problems.needs import no_prox, penalised, strongly_convex
from sgdlab.theory import conditions
from sgdlab.theory.bound import Bound
from sgdlab.theory.case import GOWER, HANDBOOK, MEAN_DISTANCE, MEAN_GAP, Case, Filled, geometric, power
from sgdlab.wording import latex_number

_MOST_SUMMED = 5_000_000


def constant_sgd(case: Case) -> Iterable[Bound]:
    reason = case.not_plain_sgd or strongly_convex(case.problem) or conditions.step_at_most(case.step, case.safe_step)
    floor = math.nan if reason else 2 * case.step * case.noise() / case.mu
    source, floor_latex = f"Theorem 3.1 of {GOWER}", r"\frac{2\gamma\sigma^2}{\mu}"
    yield case.bound(
        "Constant-step bound", MEAN_DISTANCE, rf"(1 - \gamma\mu)^t r_0 + {floor_latex}", source, reason,
        lambda: geometric(case.step * case.mu, case.r0, floor),
    )  # fmt: skip
    yield case.bound(
        "Noise floor", r"\limsup_{t \to \infty} " + MEAN_DISTANCE, floor_latex, source, reason,
        lambda: (latex_number(floor), lambda t: np.full_like(t, floor)),
    )  # fmt: skip
    yield _averaged_sgd(case)


def _averaged_sgd(case: Case) -> Bound:
    """Each step has E r_{k+1} ≤ (1 − γμ) E r_k − 2γ(1 − 2γ𝓛) E Δ_k + 2γ²σ².

    Summing over the averaged steps k = t₀+1 … t leaves E r at t₀ + 1, which the same inequality bounds by R.
    """
    step, start = case.step, case.plan.average_start or 0

    def fill() -> Filled:
        noise, rate, slack = case.noise(), step * case.mu, 1 - step / case.safe_step
        remembered = min(start + 1, 1 / rate) if rate else start + 1
        radius = float(power(rate, start + 1)) * case.r0 + 2 * step**2 * noise * remembered
        bias, floor = radius / (2 * step * slack), step * noise / slack
        text = rf"\frac{{{latex_number(bias)}}}{{t{f' - {start}' if start else ''}}} + {latex_number(floor)}"
        return text, lambda t: bias / (t - start) + floor

    unaveraged = "needs averaging; yours is off" if case.plan.average_start is None else None
    unaveraged = unaveraged or ("needs a plain average; yours is weighted" if case.method.weighted_average else None)
    return case.bound(
        "Averaged bound", r"\mathbb{E} f(\bar w_t) - f^*",
        r"\frac{R}{2\gamma(1 - 2\gamma\mathcal{L})(t - t_0)} + \frac{\gamma\sigma^2}{1 - 2\gamma\mathcal{L}}, \quad "
        r"R = (1 - \gamma\mu)^{t_0+1} r_0 + 2\gamma^2\sigma^2 \min\{t_0 + 1, \tfrac{1}{\gamma\mu}\}",
        f"After {HANDBOOK}, for an average that starts at step t₀ + 1",
        unaveraged or case.not_plain_sgd or conditions.step_below(step, case.safe_step), fill,
        raw=False, first=start + 1,
    )  # fmt: skip


def switch_sgd(case: Case) -> Iterable[Bound]:
    t_star, steps = case.plan.t_star or 0, case.plan.steps

    def fill() -> Filled:
        noise, bias = 8 * case.noise() / case.mu / case.mu, (t_star / math.e) ** 2 * case.r0
        text = rf"\frac{{{latex_number(noise)}}}{{t}} + \frac{{{latex_number(bias)}}}{{t^2}}, \quad t \ge {t_star}"
        return text, lambda t: noise / t + bias / t**2

    too_short = f"needs t ≥ t* = {t_star:,.12g}; your run ends at step {steps:,}" if t_star > steps else None
    yield case.bound(
        "Switch bound", MEAN_DISTANCE,
        r"\frac{8\sigma^2}{\mu^2 t} + \frac{16 \lceil \mathcal{L}/\mu \rceil^2 r_0}{e^2 t^2}, \quad t \ge t^*",
        f"Theorem 3.2 of {GOWER}",
        case.not_plain_sgd or conditions.step_equal(case.step, case.safe_step) or too_short, fill, first=float(t_star),
    )  # fmt: skip


def saga(case: Case) -> Iterable[Bound]:
    """The paper's table holds whole gradients. Ours leaves out the penalty, which only lowers its Lyapunov function."""
    problem, method = case.problem, case.method
    n, lam = problem.n, problem.lam
    reason = (
        (None if method.sampling in ("iid", "subset") else f"needs iid sampling; yours is {method.sampling}")
        or conditions.single_rows(case.plan)
        or case.not_plain
        or penalised(problem)
        or conditions.step_equal(case.step, 1 / (3 * problem.L_max))
    )
    yield case.bound(
        "SAGA rate", MEAN_DISTANCE,
        r"\left(1 - \min\left\{\tfrac{1}{4n}, \tfrac{\lambda}{3 L_{\max}}\right\}\right)^t "
        r"\left(r_0 + \tfrac{2n}{3 L_{\max}} \Delta_0\right)",
        "Defazio, Bach and Lacoste-Julien, “SAGA” (2014)", reason,
        lambda: geometric(min(1 / (4 * n), lam * case.step), case.r0 + 2 * n * case.step * case.gap0()),
    )  # fmt: skip


def reshuffled_sgd(case: Case) -> Iterable[Bound]:
    problem, n = case.problem, case.problem.n
    if case.method.sampling != "reshuffle":
        return
    reason = (
        conditions.single_rows(case.plan)
        or case.not_plain
        or penalised(problem)
        or conditions.step_at_most(case.step, 1 / problem.L_max)
    )
    yield case.bound(
        "Reshuffling bound", MEAN_DISTANCE,
        r"(1 - \gamma\lambda)^t r_0 + \frac{\gamma^2 L_{\max} n \sigma^2}{2\lambda}, \quad t = n, 2n, \ldots",
        "The rate of random reshuffling, for strongly convex f_i", reason,
        lambda: geometric(
            case.step * problem.lam, case.r0, case.step**2 * problem.L_max * n * problem.sigma2 / (2 * problem.lam)
        ),
        period=n,
    )  # fmt: skip


def weighted_sgd(case: Case) -> Iterable[Bound]:
    """Sum E r_{k+1} ≤ E r_k − γ_k E Δ_k + 2γ_k²σ² over the steps, and use convexity."""
    plan, start = case.plan, case.plan.average_start
    if start is None or not case.method.weighted_average:
        return
    steps = plan.step_sizes(0, plan.steps if plan.steps <= _MOST_SUMMED else 1)

    def fill() -> Filled:
        above, below = case.r0 + 2 * case.noise() * np.cumsum(steps**2)[start:], np.cumsum(steps[start:])
        text = rf"\frac{{{latex_number(case.r0)} + {latex_number(2 * case.noise())} \sum \gamma_k^2}}{{\sum \gamma_k}}"
        return text, lambda t: np.interp(t, np.arange(start, plan.steps) + 1, above / below)

    too_long = f"needs at most {_MOST_SUMMED:,} steps to sum over" if plan.steps > _MOST_SUMMED else None
    yield case.bound(
        "Weighted-average bound", r"\mathbb{E} f(\bar w_t) - f^*",
        r"\frac{r_0 + 2\sigma^2 \sum_{k < t} \gamma_k^2}{\sum_{t_0 \le k < t} \gamma_k}", f"After {HANDBOOK}",
        case.not_plain_sgd or too_long or conditions.step_at_most(steps.max(), case.safe_step / 2), fill,
        raw=False, first=start + 1,
    )  # fmt: skip


def coordinate_descent(case: Case) -> Iterable[Bound]:
    selection, smoothness = case.method.selection, case.problem.column_smoothness
    total, latex = (
        (smoothness.sum(), r"\sum_j L_j")
        if selection == "importance"
        else (len(smoothness) * smoothness.max(), r"d \max_j L_j")
    )
    reason = "needs a random or greedy choice; yours is cyclic" if selection == "cyclic" else None
    yield case.bound(
        "Coordinate rate", MEAN_GAP, rf"\left(1 - \tfrac{{\mu}}{{{latex}}}\right)^t \Delta_0",
        "Each step gains at least (∂ⱼf)²/(2Lⱼ), and ‖∇f‖² ≥ 2μΔ",
        reason or no_prox(case.problem) or strongly_convex(case.problem) or conditions.step_equal(case.step, 1),
        lambda: geometric(case.mu / total, case.gap0()),
    )  # fmt: skip
