"""A comparison in words and numbers, for the page and the command line alike."""

import math
from typing import NamedTuple

import numpy as np

from sgdlab.engine.status import Status
from sgdlab.errors import InputError
from sgdlab.problems.problem import Problem
from sgdlab.studies.comparison import Comparison, Outcome
from sgdlab.studies.repeats import Repeats, Spread, spread
from sgdlab.wording import number


class Row(NamedTuple):
    label: str
    final_gap: Spread | None
    epochs_to_target: Spread | None
    status: str


def spread_text(values: Spread | None, never: str = "∞") -> str:
    """The centre, and the 10–90% range where the seeds differ."""
    if values is None:
        return "–"
    centre, low, high = (never if value == math.inf else number(value) for value in values)
    return centre if low == high == centre else f"{centre} ({low} to {high})"


def rows(comparison: Comparison) -> list[Row]:
    return [_row(comparison, outcome) for outcome in comparison.outcomes]


def _row(comparison: Comparison, outcome: Outcome) -> Row:
    repeats, view = outcome.repeats, comparison.view
    if repeats is None:
        return Row(outcome.label, None, None, "cannot run")
    single = len(repeats.runs) == 1
    status = ", ".join(status if single else f"{count} {status}" for status, count in repeats.statuses.items())
    if "gap" in comparison.unmeasurable:
        return Row(outcome.label, None, None, status)
    costs = repeats.epochs_to_stay(view.accuracy, view.summary)
    return Row(outcome.label, spread(repeats.finals(), view.summary), costs, status)


def header(comparison: Comparison) -> list[str]:
    view, seeds = comparison.view, comparison.experiment.run.repeats
    over = f": {view.summary} (10–90%)" if seeds > 1 else ""
    return ["Method", f"Final gap{over}", f"Epochs to a gap of {number(view.accuracy)}", "Status"]


def cells(row: Row) -> list[str]:
    return [row.label, spread_text(row.final_gap), spread_text(row.epochs_to_target, "not reached"), row.status]


def constants(problem: Problem) -> list[tuple[str, str, str]]:
    """Symbol, value and meaning."""
    listed = [
        ("n × d", f"{problem.n:,} × {problem.d:,}", "rows and features"),
        ("λ", number(problem.lam), "regularisation"),
        ("L", number(problem.L), "smoothness of f"),
        ("L_max", number(problem.L_max), "of the worst row"),
        ("μ", number(problem.mu), "strong convexity"),
        ("κ", number(problem.kappa), "L_max / μ"),
        ("t*", f"{problem.t_star:,}" if problem.t_star < 1e9 else number(problem.t_star), "4⌈κ⌉"),
    ]
    try:
        return [
            *listed,
            ("σ²", number(problem.sigma2), "gradient noise at w*"),
            ("f*", f"{problem.f_star:.6g}", "least value"),
            ("‖∇f(w*)‖", number(problem.certificate), "certificate"),
        ]
    except InputError:
        return [*listed, ("f*", "none", "no minimiser")]


def troubles(comparison: Comparison) -> list[str]:
    """What could not be run or measured, and what diverged."""
    sentences = list(comparison.unmeasurable.values())
    for outcome in comparison.outcomes:
        if outcome.repeats is None:
            sentences.append(f"“{outcome.label}” cannot run. {outcome.refusal}")
        elif outcome.repeats.diverged:
            sentences.append(f"“{outcome.label}” {_divergence(outcome.repeats)}")
    return list(dict.fromkeys(sentences))


def findings(comparison: Comparison, table: list[Row]) -> list[str]:
    """Who ended lowest, what stopped early, and any t* that the run never reaches."""
    sentences = _lowest(comparison, table)
    for outcome in comparison.outcomes:
        if (repeats := outcome.repeats) is None:
            continue
        plan, run = repeats.plan, repeats.runs[0]
        if plan.t_star is not None and plan.t_star >= plan.steps:
            sentences.append(
                f"t* = {plan.t_star:,} lies beyond the run's {plan.steps:,} steps, so the step never switches: "
                "raise λ or the epochs."
            )
        if plan.method.algorithm == "sps" and (run.step == plan.step_sizes(0, 1)).all():
            sentences.append("The cap set every Polyak step shown: raise Polyak's c or the step scale to see it adapt.")
        if len(repeats.runs) == 1 and run.status in (Status.CONVERGED, Status.STALLED):
            sentences.append(f"“{outcome.label}” {run.status} after {number(run.epochs[-1])} epochs.")
    return list(dict.fromkeys(sentences))


def theorems(comparison: Comparison) -> list[str]:
    """Where each theorem about the current method ends, or the condition that it fails."""
    current, exact = comparison.outcomes[0], comparison.expectation
    if not comparison.view.theory or current.repeats is None:
        return []
    sentences = []
    for bound in comparison.bounds:
        if bound.reason:
            sentences.append(f"{bound.name}: {bound.reason}.")
        else:
            end = number(float(bound.at(current.repeats.plan.steps)))
            sentences.append(f"{bound.name} on the mean {bound.metric.replace('_', ' ')}: {end} at the last step.")
    if not sentences:
        sentences.append(f"SGD Lab has no theorem for “{current.label}” on this problem.")
    if isinstance(exact, str):
        sentences.append(exact)
    elif exact:
        sentences.append(f"The exact expectation of the last iterate's gap is {number(exact.gap[-1])}.")
    return sentences


def _lowest(comparison: Comparison, table: list[Row]) -> list[str]:
    gaps = {row.label: row.final_gap.centre for row in table if row.final_gap and row.final_gap.centre < math.inf}
    if not gaps:
        return []
    best, *rest = sorted(gaps, key=gaps.__getitem__)
    exact = [label for label, gap in gaps.items() if gap <= comparison.problem.gap_floor * 1.001]
    if exact:
        return [" and ".join(f"“{label}”" for label in exact) + " reached the optimum, to rounding error."]
    if not rest:
        return [f"“{best}” ends at a gap of {number(gaps[best])}."]
    ratio = gaps[rest[0]] / gaps[best]
    margin = "about level with" if ratio < 1.1 else f"{number(float(f'{ratio:.2g}'))} times lower than"
    return [f"“{best}” ends lowest, at a gap of {number(gaps[best])}: {margin} “{rest[0]}”."]


def _divergence(repeats: Repeats) -> str:
    plan, method = repeats.plan, repeats.method
    first = min(run.final_cost for run in repeats.runs if run.status is Status.DIVERGED)
    seeds = f"in {repeats.diverged} of {len(repeats.runs)} seeds, first " if len(repeats.runs) > 1 else ""
    causes = []
    safe, name = (1 / plan.smoothness, "1/L") if plan.full_batch else (1 / (2 * plan.smoothness), "1/(2𝓛)")
    if not plan.full_batch and plan.smoothness == plan.problem.L_max:
        name = "1/(2L_max)"
    ratio = float(np.max(plan.step_sizes(0, 1))) / safe
    if ratio > 1.01:
        causes.append(f"the step is {number(ratio)}× the {name} that theory allows")
    if method.momentum == 1 and method.momentum_form != "damped":
        causes.append("momentum 1 never forgets a move")
    elif method.momentum and method.momentum_form != "damped":
        causes.append(f"momentum {method.momentum:g} makes steps up to {number(1 / (1 - method.momentum))}× longer")
    cause = ": " + ", and ".join(causes) if causes else ""
    return f"diverged {seeds}in epoch {math.ceil(first / plan.problem.n):,}{cause}."
