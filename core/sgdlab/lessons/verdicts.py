"""Testing a claim against the curves that are drawn: over several seeds, their median or mean.

Each kind of claim is a function here, named as in `claim.KINDS`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgdlab.errors import InputError
from sgdlab.lessons.claim import Claim
from sgdlab.lessons.curve import ROUNDING, Curve, curve_of, ratio_of, runs_of
from sgdlab.lessons.homework.question import Question
from sgdlab.lessons.lesson import LessonPart
from sgdlab.problems.metrics import floor, measure
from sgdlab.settings.run import METRICS
from sgdlab.studies.comparison import Comparison
from sgdlab.studies.repeats import spread
from sgdlab.wording import number

TIE = 1.01  # values this close are level
SLOPE_TOLERANCE = 0.25
_UNITS = {"epochs": "epochs", "iteration": "iterations", "time": "seconds"}
_GRADIENT_POINTS = 20
_STEEPEST_POWER = -5  # a steeper tail is an exponential, whose slope tells only where it was cut off


class Verdict(NamedTuple):
    holds: bool | None  # None: it cannot be tested here
    evidence: str


def judge(claim: Claim, comparison: Comparison) -> Verdict:
    """The comparison's methods must bear the claim's names: see `ExperimentFamily.named`."""
    try:
        holds, evidence = globals()[claim.kind](claim, comparison)
    except InputError as error:
        return Verdict(None, str(error))
    for outcome in comparison.outcomes:
        if outcome.label in (claim.method, claim.other) and outcome.repeats and outcome.repeats.diverged:
            count, runs = outcome.repeats.diverged, len(outcome.repeats.runs)
            evidence += f" “{outcome.label}” diverged{f' in {count} of {runs} seeds' if runs > 1 else ''}."
    return Verdict(None if holds is None else bool(holds), evidence)


def right_choices(part: LessonPart | Question, verdicts: Sequence[Verdict]) -> list[str]:
    """The predictions that the verdicts bear out; none if a claim that decides it could not be tested."""
    deciding = [
        (claim.choice, verdict.holds) for claim, verdict in zip(part.claims, verdicts, strict=True) if claim.choice
    ]
    held = list(dict.fromkeys(choice for choice, holds in deciding if holds))
    if held or any(holds is None for _, holds in deciding):
        return held
    return [choice for choice in part.choices if choice not in dict(deciding)]


def lower(claim: Claim, comparison: Comparison) -> Verdict:
    own, other = (curve_of(comparison, name, claim.metric) for name in (claim.method, claim.other))
    ratio = own.ratio_to(other)
    lead = _contest(claim, ratio, "ended lower than", "ended level with", "ended higher than")
    return Verdict(_wins(claim, ratio), f"{lead}: {_ends(own, other)}.{_seed_by_seed(own, other, ratio)}")


def level(claim: Claim, comparison: Comparison) -> Verdict:
    own, other = (curve_of(comparison, name, claim.metric) for name in (claim.method, claim.other))
    near = math.isfinite(own.end) and 1 / claim.factor <= own.ratio_to(other) <= claim.factor
    lead = f"“{claim.method}” {'ended' if near else 'did not end'} within {_margin(claim.factor)} of “{claim.other}”"
    return Verdict(near, f"{lead}: {_ends(own, other)}.")


def sooner(claim: Claim, comparison: Comparison) -> Verdict:
    axis = comparison.view.x_axis if claim.by == "axis" else "epochs"
    curves = [curve_of(comparison, name, claim.metric) for name in (claim.method, claim.other)]
    own, other = (curve.cost_to(claim.target, axis) for curve in curves)
    goal = f"a gap of {number(claim.target)}" if claim.metric == "gap" else number(claim.target)
    budgets = [comparison.experiment.run.epochs if axis == "epochs" else one.runs.axis(axis)[-1] for one in curves]
    if own == other == math.inf:
        return Verdict(None, f"Neither settled below {goal} within the budget.")
    ratio = ratio_of(own, other)
    lead = _contest(claim, ratio, *(f"settled below {goal} {when}" for when in ("before", "together with", "after")))
    first, second = (
        number(cost) if cost < math.inf else f"over {budget:,g}"
        for cost, budget in zip((own, other), budgets, strict=True)
    )
    evidence = f"{lead}: {first} {_UNITS[axis]} against {second}."
    # One that ran out of budget might have arrived just afterwards.
    if (other == math.inf and own * claim.factor > budgets[1]) or (own == math.inf and budgets[0] < other):
        return Verdict(None, f"{evidence} The budget is too short to measure the margin.")
    return Verdict(_wins(claim, ratio), evidence)


def overtakes(claim: Claim, comparison: Comparison) -> Verdict:
    """The crossover is the first checkpoint from which the method is never behind again."""
    own, other = (curve_of(comparison, name, claim.metric) for name in (claim.method, claim.other))
    grid = np.union1d(own.runs.epochs, other.runs.epochs)
    behind = own.logs_at(grid) - other.logs_at(grid) > math.log(TIE)
    failure = f"“{claim.method}” did not overtake “{claim.other}”"
    if behind[-1] or own.ratio_to(other) >= 1 / TIE:
        return Verdict(False, f"{failure}: it was not ahead after {number(grid[-1])} epochs.")
    if not behind.any():
        return Verdict(False, f"{failure}: it was never behind.")
    epoch = grid[np.flatnonzero(behind)[-1] + 1]
    return Verdict(True, f"“{claim.method}” overtook “{claim.other}” and stayed ahead, from epoch {number(epoch)}.")


def reaches(claim: Claim, comparison: Comparison) -> Verdict:
    end = curve_of(comparison, claim.method, claim.metric).end
    if claim.rises:
        side = "at or above" if end >= claim.target else "below"
        return Verdict(end >= claim.target, f"“{claim.method}” ended at {end:.1%} right, {side} {claim.target:.1%}.")
    side = "at or below" if end <= claim.target else "above"
    return Verdict(end <= claim.target, f"“{claim.method}” ended at {number(end)}, {side} {number(claim.target)}.")


def matches(claim: Claim, comparison: Comparison) -> Verdict:
    curve, problem = curve_of(comparison, claim.method, claim.metric), comparison.problem
    best = float(measure(problem, claim.metric, problem.w_star[None])[0])
    ratio, margin = curve.ratio_to(curve._replace(end=best)), max(claim.factor, TIE)
    evidence = f"“{claim.method}” ended at {number(curve.end)}, and the minimiser has {number(best)}."
    return Verdict(1 / margin <= ratio <= margin, evidence)


def agree(claim: Claim, comparison: Comparison) -> Verdict:
    curve = curve_of(comparison, claim.method, claim.metric)
    if len(curve.finals) == 1:
        return Verdict(None, f"“{claim.method}” has only one run.")
    _, low, high = spread(curve.finals)
    evidence = f"The middle 80% of {len(curve.finals)} seeds ended between {number(low)} and {number(high)}."
    return Verdict(high < math.inf and high <= max(claim.factor * low, curve.rounding), evidence)


def edge(claim: Claim, comparison: Comparison) -> Verdict:
    """The sharpness hops about, so its median over the last quarter of the run stands for its end."""
    curve = curve_of(comparison, claim.method, "sharpness")
    if curve.end == math.inf:
        return Verdict(False, f"“{claim.method}” has no sharpness to settle at.")
    late = float(np.median(curve.values[curve.runs.epochs >= 0.75 * curve.runs.epochs[-1]]))
    limit = 2 / curve.runs.longest.step[-1]
    evidence = f"The sharpness went from {number(curve.values[0])} to about {number(late)}; 2/γ is {number(limit)}."
    return Verdict(1 / claim.factor <= late / limit <= claim.factor, evidence)


def descends(claim: Claim, comparison: Comparison) -> Verdict:
    curve = curve_of(comparison, claim.method, claim.metric)
    values = np.maximum(curve.values, curve.rounding)
    if len(rises := np.flatnonzero(values[1:] > values[:-1] * (1 + 1e-9))):
        return Verdict(False, f"“{claim.method}” first rose at epoch {number(curve.runs.epochs[rises[0] + 1])}.")
    if curve.end == math.inf:
        return Verdict(False, f"“{claim.method}” left the chart.")
    return Verdict(True, f"“{claim.method}” never rose, going from {number(curve.values[0])} to {number(curve.end)}.")


def plateau(claim: Claim, comparison: Comparison) -> Verdict:
    """Whether the metric comes within `factor` of its lowest value in the first half of the budget."""
    curve, gaps = (curve_of(comparison, claim.method, metric) for metric in (claim.metric, "gap"))
    at = int((curve.values <= max(claim.factor * curve.values.min(), curve.rounding)).argmax())
    epoch, budget = curve.runs.epochs[at], comparison.experiment.run.epochs
    own, gap = (_change(one.ratio_to(one._replace(end=one.values[at]))) for one in (curve, gaps))
    lead = f"“{claim.method}” came within {_margin(claim.factor)} of its best at epoch {number(epoch)} of {budget:,g}"
    name = METRICS[claim.metric][0].lower() + METRICS[claim.metric][1:]
    beside = "" if claim.metric == "gap" else f", while the objective gap {gap}"
    return Verdict(epoch <= budget / 2 and curve.end < math.inf, f"{lead}. After that, the {name} {own}{beside}.")


def slope(claim: Claim, comparison: Comparison) -> Verdict:
    curve, view = curve_of(comparison, claim.method, claim.metric), comparison.view
    if curve.end <= curve.rounding:
        return Verdict(False, f"“{claim.method}” fell all the way to rounding error, so it has no tail to fit.")
    fitted = curve.runs.slope(claim.metric, view.summary, view.x_axis) if curve.end < math.inf else math.nan
    if math.isnan(fitted):
        return Verdict(False, f"“{claim.method}” has no tail to fit a slope to.")
    if fitted < min(_STEEPEST_POWER, claim.slope - SLOPE_TOLERANCE):
        return Verdict(False, f"“{claim.method}” is still falling at the end, faster than 1/t⁵.")
    written = f"{fitted:z.2f}".replace("-", "−")
    evidence = f"On log-log axes “{claim.method}” ends with a slope of {written}."
    return Verdict(abs(fitted - claim.slope) <= SLOPE_TOLERANCE, evidence)


def bound(claim: Claim, comparison: Comparison) -> Verdict:
    """The first method's mean stays under its theorem; with a factor, it also ends within that factor of it."""
    runs = runs_of(comparison, comparison.theory_subject.label)
    theorems = [theorem for theorem in comparison.bounds if theorem.metric == claim.metric]
    if not (theorem := next((one for one in theorems if one.reason is None), None)):
        raise InputError(f"The theorem {theorems[0].reason}." if theorems else "No theorem covers this method here.")
    mean, promised = runs.band(claim.metric, "mean", theorem.raw).centre, theorem.at(runs.iteration)
    crossed = mean > np.maximum(TIE * promised, ROUNDING * floor(runs.problem, claim.metric))
    curve = f"The mean of {len(runs.runs)} seeds" if len(runs.runs) > 1 else "The curve"
    if crossed.any():
        return Verdict(False, f"{curve} is above the bound at epoch {number(runs.epochs[crossed.argmax()])}.")
    slack = promised[-1] / mean[-1]
    if claim.factor == 1:
        return Verdict(True, f"{curve} stays under the bound at every checkpoint.")
    evidence = (
        f"{curve} ends at {number(mean[-1])} and the bound at {number(promised[-1])}: {_margin(max(slack, 1))} higher."
    )
    return Verdict(slack <= claim.factor, evidence)


def gradient(claim: Claim, comparison: Comparison) -> Verdict:
    error = np.max([comparison.problem.check_gradient(seed=seed) for seed in range(_GRADIENT_POINTS)])
    evidence = f"The relative error was {number(error)} at the worst of {_GRADIENT_POINTS} random points."
    return Verdict(error <= claim.target, evidence)


def certificate(claim: Claim, comparison: Comparison) -> Verdict:
    problem = comparison.problem
    if reason := comparison.unmeasurable.get("gap"):
        return Verdict(False, reason)
    size = problem.certificate
    proof = f", so f(w*) is within {number(size**2 / (2 * problem.mu))} of the minimum" if problem.mu else ""
    return Verdict(size <= claim.target, f"‖∇f(w*)‖ = {number(size)}{proof}.")


def _wins(claim: Claim, ratio: float) -> bool:
    return ratio < 1 / TIE and ratio * claim.factor <= 1 + 1e-12


def _contest(claim: Claim, ratio: float, wins: str, ties: str, loses: str) -> str:
    size = max(ratio, ratio_of(1, ratio))
    words = ties if size <= TIE else wins if ratio < 1 else loses
    by = f", by {_margin(size)}" if TIE < size < math.inf else ""
    if words == wins and not _wins(claim, ratio):  # two digits could round up to the margin that it misses
        by = f", but by less than {_margin(claim.factor)}"
    return f"“{claim.method}” {words} “{claim.other}”{by}"


def _ends(own: Curve, other: Curve) -> str:
    if max(own.end, other.end) <= own.rounding:
        return "both are at rounding error"
    return f"{number(own.end)} against {number(other.end)}"


def _seed_by_seed(own: Curve, other: Curve, ratio: float) -> str:
    """How many single seeds went the way of the curves. A method that draws nothing has one run for all."""
    ahead, behind = (own, other) if ratio < 1 else (other, own)
    alike = ahead.finals < behind.finals
    if len(alike) == 1 or 1 / TIE <= ratio <= TIE:
        return ""
    return f" It was {'lower' if ratio < 1 else 'higher'} in {alike.sum()} of {len(alike)} seeds."


def _margin(ratio: float) -> str:
    """A ratio above 1, to two digits: 12% or 9.3×."""
    if ratio < 1.5:
        return f"{(ratio - 1) * 100:.2g}%"
    rounded = float(f"{ratio:.2g}")
    return f"{number(rounded)}×" if rounded < 1e6 else f"a factor of {number(rounded)}"


def _change(ratio: float) -> str:
    if 1 / TIE <= ratio <= TIE:
        return f"moved by under {_margin(TIE)}"
    return f"rose by {_margin(ratio)}" if ratio > 1 else f"fell by {_margin(1 / ratio)}" if ratio else "fell to 0"
