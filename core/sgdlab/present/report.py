"""A comparison in words and numbers, for the page and the command line alike."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sgdlab.engine.plan import Plan
from sgdlab.engine.status import Status
from sgdlab.errors import InputError
from sgdlab.present import advice
from sgdlab.present.advice import Spelling, as_controls
from sgdlab.problems.problem import Problem, switch_time
from sgdlab.settings.run import METRICS
from sgdlab.studies.comparison import Comparison, Outcome
from sgdlab.studies.repeats import Repeats, Spread, spread
from sgdlab.wording import number, whole

_LIKE_THE_GAP = ("distance", "squared_distance")  # they rank methods much as the gap does, so they get no column


class Standing(NamedTuple):
    """One method's row of the table. A value is None for a method that cannot run, or has not ended."""

    label: str
    finals: dict[str, Spread | None]  # by metric
    epochs_to_target: Spread | None
    status: str

    @property
    def final_gap(self) -> Spread | None:
        return self.finals.get("gap")


def spread_text(values: Spread | None, never: str = "∞") -> str:
    """The centre, and the 10–90% range where the seeds differ."""
    if values is None:
        return "–"
    centre, low, high = (never if value == math.inf else number(value) for value in values)
    return centre if low == high == centre else f"{centre} ({low} to {high})"


def rows(comparison: Comparison) -> list[Standing]:
    return [_row(comparison, outcome) for outcome in comparison.outcomes]


def _row(comparison: Comparison, outcome: Outcome) -> Standing:
    repeats, view, metrics = outcome.repeats, comparison.view, _tabled(comparison)
    if repeats is None:
        return Standing(outcome.label, dict.fromkeys(metrics), None, "cannot run")
    single = len(repeats.runs) == 1
    status = ", ".join(status if single else f"{count} {status}" for status, count in repeats.statuses.items())
    if Status.RUNNING in repeats.statuses:
        return Standing(
            outcome.label, dict.fromkeys(metrics), None, "unfinished" if repeats.cost[-1] else "not started"
        )
    costs = repeats.epochs_to_stay(view.accuracy, view.summary) if "gap" in metrics else None
    return Standing(
        outcome.label, {name: spread(repeats.finals(name), view.summary) for name in metrics}, costs, status
    )


def _tabled(comparison: Comparison) -> list[str]:
    """The gap, or the objective where there is no minimiser; then what the charts show."""
    view, lacking = comparison.view, comparison.unmeasurable
    metrics = dict.fromkeys(("objective" if "gap" in lacking else "gap", view.left, view.right))
    return [name for name in metrics if name not in (*lacking, *_LIKE_THE_GAP)]


def header(comparison: Comparison) -> list[str]:
    view, seeds = comparison.view, comparison.experiment.run.repeats
    first, *rest = _tabled(comparison)
    over = f": {view.summary} (10–90%)" if seeds > 1 else ""
    cost = [f"Epochs to a gap of {number(view.accuracy)}"] if first == "gap" else []
    return ["Method", f"Final {first}{over}", *cost, *(METRICS[name] for name in rest), "Status"]


def cells(row: Standing) -> list[str]:
    first, *rest = map(spread_text, row.finals.values())
    cost = [spread_text(row.epochs_to_target, "not reached")] if "gap" in row.finals else []
    return [row.label, first, *cost, *rest, row.status]


def t_star(plan: Plan) -> float:
    """Where this method's step switches, or would under the switch schedule."""
    return switch_time(plan.smoothness, plan.problem.mu)


def constants(problem: Problem, plan: Plan | None = None) -> list[tuple[str, str, str]]:
    """Symbol, value and meaning. 𝓛 and t* are those of the method that `plan` runs."""
    listed = [("n × d", f"{problem.n:,} × {problem.d:,}", "rows and features")]
    listed += [("nonzeros", f"{problem.data.entries:,}", "stored in X")] * problem.data.sparse
    listed += [("K", str(len(problem.classes)), "classes")] * (problem.loss.width() > 1)
    listed += [("weights", f"{problem.size:,}", "to learn")] * (problem.size != problem.d)
    listed.append(("λ", number(problem.lam), "regularisation"))
    if not problem.convex:
        return listed
    if problem.penalty.l1:
        listed.append(("α_max", number(problem.l1_max), "from here on every weight is 0"))
    mu = ("μ", number(problem.mu), "strong convexity")
    if problem.smooth:
        listed += [
            ("L", number(problem.L), "smoothness of f"),
            ("L_max", number(problem.L_max), "of the worst row"),
            mu,
        ]
        switch = t_star(plan) if plan else problem.t_star
        listed += [
            ("κ", number(problem.kappa), "L_max / μ"),
            *([("𝓛", number(plan.smoothness), "this method's smoothness")] if plan else []),
            ("t*", whole(switch), "4⌈𝓛/μ⌉" if plan else "4⌈κ⌉, for single rows"),
        ]
    else:
        listed.append(mu)
    try:
        return [*listed, *_of_the_optimum(problem)]
    except InputError:
        return [*listed, ("f*", "none", "no minimiser")]


def _of_the_optimum(problem: Problem) -> list[tuple[str, str, str]]:
    least = f"{problem.f_star:.6g}", "least value"
    if problem.smooth and not problem.penalty.active:
        noise = "σ²", number(problem.sigma2), "gradient noise at w*"
        return [noise, ("f*", *least), ("‖∇f(w*)‖", number(problem.certificate), "certificate")]
    kept = f"{np.count_nonzero(problem.w_star[problem.constrained]):,} of {problem.constrained.sum():,}"
    proof = ("stationarity", problem.certificate) if problem.gap_bound is None else ("gap of w*", problem.gap_bound)
    return [("f*", *least), ("nonzero", kept, "weights in w*"), (proof[0], number(proof[1]), "certificate")]


def troubles(comparison: Comparison, spell: Spelling = as_controls) -> list[str]:
    """What could not be run or measured, and what diverged. `spell` names the settings to change."""
    asked = comparison.view.left, comparison.view.right
    sentences = [why for name, why in comparison.unmeasurable.items() if comparison.problem.convex or name in asked]
    for outcome in _distinct(comparison):
        if outcome.repeats is None:
            sentences.append(f"“{outcome.label}” cannot run. {outcome.refusal}")
        elif outcome.repeats.diverged:
            sentences.append(f"“{outcome.label}” {advice.on_divergence(outcome.repeats).text(spell)}")
    return list(dict.fromkeys(sentences))


def findings(comparison: Comparison, table: list[Standing], spell: Spelling = as_controls) -> list[str]:
    """Who ended lowest, then what there is to say of each method."""
    distinct = _distinct(comparison)
    labels = {outcome.label for outcome in distinct}
    sentences = _lowest(comparison, [row for row in table if row.label in labels])
    for outcome in distinct:
        if outcome.repeats and Status.RUNNING not in outcome.repeats.statuses:
            sentences += [f"“{outcome.label}” {remark}" for remark in _remarks(comparison, outcome.repeats, spell)]
    return sentences


def _distinct(comparison: Comparison) -> list[Outcome]:
    """Each method once: a fresh pin is the current method itself."""
    methods = [outcome.method for outcome in comparison.outcomes]
    return [outcome for place, outcome in enumerate(comparison.outcomes) if outcome.method not in methods[:place]]


def _remarks(comparison: Comparison, repeats: Repeats, spell: Spelling) -> Iterator[str]:
    plan, run = repeats.plan, repeats.runs[0]
    if len(repeats.runs) == 1 and run.status in (Status.CONVERGED, Status.STALLED):
        yield f"{run.status} after {number(run.epochs[-1])} epochs."
    if "gap" not in comparison.unmeasurable and (
        poor := advice.on_progress(repeats, comparison.experiment.problem, comparison.view.summary)
    ):
        yield poor.text(spell)
    if plan.t_star is not None and plan.t_star >= plan.steps:
        beyond = f"t* = {plan.t_star:,} lies beyond the run's {plan.steps:,} steps"
        yield f"never switches its step: {beyond}. Raise λ or the epochs."
    if "polyak_c" in plan.method.parts.takes and (run.step == plan.step_sizes(0, 1)).all():
        yield "took its cap at every step shown: raise Polyak's c or the step scale to see it adapt."


def theorems(comparison: Comparison) -> list[str]:
    """Where each theorem ends, or the condition that it fails."""
    current, exact = comparison.theory_subject, comparison.expectation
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


def _lowest(comparison: Comparison, table: list[Standing]) -> list[str]:
    metric = _tabled(comparison)[0]
    ends = {row.label: end.centre for row in table if (end := row.finals[metric]) and end.centre < math.inf}
    if not ends:
        return []
    best, *rest = sorted(ends, key=ends.__getitem__)
    if metric == "gap" and (exact := [name for name in ends if ends[name] <= comparison.problem.gap_floor * 1.001]):
        return [" and ".join(f"“{label}”" for label in exact) + " reached the optimum, to rounding error."]
    at = f"at {'a gap' if metric == 'gap' else 'an objective'} of {number(ends[best])}"
    if not rest:
        return [f"“{best}” ends {at}."]
    ratio = ends[rest[0]] / max(ends[best], 1e-300)
    margin = "about level with" if ratio < 1.1 else f"{number(float(f'{ratio:.2g}'))} times lower than"
    return [f"“{best}” ends lowest, {at}: {margin} “{rest[0]}”."]
