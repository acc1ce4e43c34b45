"""Testing a claim against the runs. Each kind of claim is a function here, named as in `lesson.KINDS`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.errors import InputError
from sgdlab.lessons.lesson import Claim, Part
from sgdlab.problems.metrics import floor
from sgdlab.settings.run import METRICS
from sgdlab.studies.comparison import Comparison
from sgdlab.studies.repeats import Repeats, spread
from sgdlab.wording import number

SHARE = 0.75  # of the seeds must agree; a fair coin wins 15 tosses of 20 once in 48 tries
TIE = 1.01  # values this close are level
SLOPE_TOLERANCE = 0.25
_ROUNDING = 100  # so are any within this factor of a metric's rounding floor


class Verdict(NamedTuple):
    holds: bool | None  # None: it cannot be tested here
    evidence: str


def judge(claim: Claim, comparison: Comparison) -> Verdict:
    try:
        holds, evidence = globals()[claim.kind](claim, comparison)
    except InputError as error:
        return Verdict(None, str(error))
    for outcome in comparison.outcomes:
        if outcome.label in (claim.method, claim.other) and outcome.repeats and outcome.repeats.diverged:
            count, runs = outcome.repeats.diverged, len(outcome.repeats.runs)
            evidence += f" “{outcome.label}” diverged{f' in {count} of {runs} seeds' if runs > 1 else ''}."
    return Verdict(None if holds is None else bool(holds), evidence)


def right_choices(part: Part, verdicts: Sequence[Verdict]) -> list[str]:
    """The predictions that the verdicts bear out; none if a claim that decides it could not be tested."""
    deciding = [
        (claim.choice, verdict.holds) for claim, verdict in zip(part.claims, verdicts, strict=True) if claim.choice
    ]
    held = list(dict.fromkeys(choice for choice, holds in deciding if holds))
    if held or any(holds is None for _, holds in deciding):
        return held
    return [choice for choice in part.choices if choice not in dict(deciding)]


def lower(claim: Claim, comparison: Comparison) -> Verdict:
    ratios = _ratios(*(_finals(comparison, name, claim.metric) for name in (claim.method, claim.other)))
    return _contest(claim, ratios, "ended lower than", "ended level with", "ended higher than")


def level(claim: Claim, comparison: Comparison) -> Verdict:
    own, other = (_finals(comparison, name, claim.metric) for name in (claim.method, claim.other))
    ratios = _ratios(own, other)
    near = (np.maximum(ratios, 1 / ratios.clip(1e-300)) <= claim.factor) & np.isfinite(own)
    ends = f"{number(_median(own))} against {number(_median(other))}{_in_the_median(near)}"
    lead = f"“{claim.method}” {_did(near, 'ended', 'did not end')} within {_margin(claim.factor)} of “{claim.other}”"
    return Verdict(_agree(near), f"{lead}{_seeds(near)}: {ends}.")


def sooner(claim: Claim, comparison: Comparison) -> Verdict:
    own, other = (_runs(comparison, name).epochs_to(claim.target) for name in (claim.method, claim.other))
    goal, budget = f"a gap of {number(claim.target)}", comparison.experiment.run.epochs
    if np.isinf(own).all() and np.isinf(other).all():
        return Verdict(None, f"Neither reached {goal} within the budget.")
    words = (f"reached {goal} {when}" for when in ("before", "together with", "after"))
    holds, evidence = _contest(claim, _ratios(own, other), *words)
    first, second = (number(cost) if (cost := _median(one)) < math.inf else f"over {budget:g}" for one in (own, other))
    evidence += f" That is {first} epochs against {second}."
    if holds and not _agree(own * claim.factor <= np.minimum(other, budget)):  # it might have arrived just afterwards
        return Verdict(None, f"{evidence} The budget is too short to measure the margin.")
    return Verdict(holds, evidence)


def overtakes(claim: Claim, comparison: Comparison) -> Verdict:
    """The crossover is the first checkpoint from which the method stays ahead, having been behind."""
    own, other = _runs(comparison, claim.method), _runs(comparison, claim.other)
    grid = min(own.epochs, other.epochs, key=len)[1:]
    lag = _logs_on(grid, own, claim.metric) - _logs_on(grid, other, claim.metric)
    behind, ends_ahead = lag > math.log(TIE), lag[:, -1] < -math.log(TIE)
    crossed = behind.any(axis=1) & ends_ahead
    if not crossed.any():
        why = "it was never behind" if ends_ahead.all() else f"it was not ahead after {number(grid[-1])} epochs"
        return Verdict(False, f"“{claim.method}” did not overtake “{claim.other}”{_any_seed(crossed)}: {why}.")
    epochs = grid[len(grid) - behind[crossed, ::-1].argmax(axis=1)]
    when = f"from epoch {number(_median(epochs))}{_in_the_median(epochs)}"
    return Verdict(
        _agree(crossed), f"“{claim.method}” overtook “{claim.other}” and stayed ahead{_seeds(crossed)}, {when}."
    )


def reaches(claim: Claim, comparison: Comparison) -> Verdict:
    finals = _runs(comparison, claim.method).finals(claim.metric)
    there = finals <= claim.target
    lead = f"“{claim.method}” {_did(there, 'ended', 'did not end')} below {number(claim.target)}{_seeds(there)}"
    return Verdict(_agree(there), f"{lead}: it ended at {number(_median(finals))}{_in_the_median(there)}.")


def descends(claim: Claim, comparison: Comparison) -> Verdict:
    runs = _runs(comparison, claim.method)
    curves = _curves(runs, claim.metric)
    rises = (curves[:, 1:] > curves[:, :-1] * (1 + 1e-9)) | np.isinf(curves[:, 1:])
    steady = ~rises.any(axis=1) & np.isfinite(runs.finals(claim.metric))
    if steady.all() or len(steady) > 1 or not rises.any():
        ends = f"from {number(curves[0, 0])} to {number(_median(runs.finals(claim.metric)))}{_in_the_median(steady)}"
        return Verdict(
            _agree(steady), f"“{claim.method}” {_did(steady, 'never rose', 'rose')}{_seeds(steady)}, going {ends}."
        )
    return Verdict(False, f"“{claim.method}” first rose at epoch {number(runs.epochs[rises.argmax() + 1])}.")


def plateau(claim: Claim, comparison: Comparison) -> Verdict:
    """Whether the metric comes within `factor` of its lowest value in the first half of the budget."""
    runs = _runs(comparison, claim.method)
    curves, gaps = _curves(runs, claim.metric), _curves(runs, "gap")
    seeds, at = np.arange(len(curves)), (curves <= claim.factor * curves.min(axis=1, keepdims=True)).argmax(axis=1)
    early = (runs.epochs[at] <= comparison.experiment.run.epochs / 2) & np.isfinite(runs.finals(claim.metric))
    gap, own = (_change(_median(_ratios(values[:, -1], values[seeds, at]))) for values in (gaps, curves))
    when = f"at epoch {number(_median(runs.epochs[at]))}{_in_the_median(at)}"
    halfway = f" (before halfway{_seeds(early)})" if len(early) > 1 else ""
    lead = f"“{claim.method}” came within {_margin(claim.factor)} of its best {when}{halfway}"
    name = METRICS[claim.metric][0].lower() + METRICS[claim.metric][1:]
    return Verdict(_agree(early), f"{lead}. After that, the {name} {own}, while the objective gap {gap}.")


def slope(claim: Claim, comparison: Comparison) -> Verdict:
    runs = _runs(comparison, claim.method)
    fitted = math.nan if runs.diverged else runs.slope(claim.metric, "mean")
    if math.isnan(fitted):
        return Verdict(False, f"“{claim.method}” has no tail to fit a slope to.")
    curve = f"mean of {len(runs.runs)} seeds" if len(runs.runs) > 1 else "curve"
    evidence = f"On log-log axes the {curve} ends with a slope of {fitted:.2f}.".replace("of -", "of −")
    return Verdict(abs(fitted - claim.slope) <= SLOPE_TOLERANCE, evidence)


def bound(claim: Claim, comparison: Comparison) -> Verdict:
    """The first method's mean stays under its theorem; with a factor, it also ends within that factor of it."""
    runs = _runs(comparison, comparison.outcomes[0].label)
    theorems = [theorem for theorem in comparison.bounds if theorem.metric == claim.metric]
    if not (theorem := next((one for one in theorems if one.reason is None), None)):
        raise InputError(f"The theorem {theorems[0].reason}." if theorems else "No theorem covers this method here.")
    mean, promised = runs.band(claim.metric, "mean", theorem.raw).centre, theorem.at(runs.iteration)
    crossed = mean > TIE * promised
    curve = f"The mean of {len(runs.runs)} seeds" if len(runs.runs) > 1 else "The curve"
    if crossed.any():
        return Verdict(False, f"{curve} is above the bound at epoch {number(runs.epochs[crossed.argmax()])}.")
    slack = promised[-1] / mean[-1]
    if claim.factor == 1:
        return Verdict(True, f"{curve} stays under the bound at every checkpoint.")
    evidence = f"{curve} ends at {number(mean[-1])} and the bound at {number(promised[-1])}: {_margin(slack)} higher."
    return Verdict(slack <= claim.factor, evidence)


def gradient(claim: Claim, comparison: Comparison) -> Verdict:
    run = comparison.experiment.run
    errors = np.array([comparison.problem.check_gradient(seed=seed) for seed in range(run.repeats)])
    where = f"the worst of {len(errors)} random points" if len(errors) > 1 else "a random point"
    evidence = f"The relative error was {number(errors.max())} at {where}."
    return Verdict(errors.max() <= claim.target, evidence)


def certificate(claim: Claim, comparison: Comparison) -> Verdict:
    problem = comparison.problem
    if reason := comparison.unmeasurable.get("gap"):
        return Verdict(False, reason)
    size = problem.certificate
    proof = f", so f(w*) is within {number(size**2 / (2 * problem.mu))} of the minimum" if problem.mu else ""
    return Verdict(size <= claim.target, f"‖∇f(w*)‖ = {number(size)}{proof}.")


def _runs(comparison: Comparison, name: str) -> Repeats:
    outcome = next(outcome for outcome in comparison.outcomes if outcome.label == name)
    if outcome.repeats is None:
        raise InputError(f"“{name}” cannot run. {outcome.refusal}")
    return outcome.repeats


def _curves(runs: Repeats, metric: str) -> Floats:
    return np.maximum(runs.curves(metric), _ROUNDING * floor(runs.problem, metric))


def _logs_on(epochs: Floats, runs: Repeats, metric: str) -> Floats:
    """Each seed's curve at these epochs, as a logarithmic chart draws it."""
    logs = np.log(_curves(runs, metric).clip(1e-300, 1e300))
    return np.array([np.interp(epochs, runs.epochs, curve) for curve in logs])


def _finals(comparison: Comparison, name: str, metric: str) -> Floats:
    return np.maximum(_runs(comparison, name).finals(metric), _ROUNDING * floor(comparison.problem, metric))


def _ratios(own: Floats, other: Floats) -> Floats:
    """Seed by seed; a method that draws nothing has one run for all. Two infinities, or two zeros, are a tie."""
    with np.errstate(all="ignore"):
        return np.where(own == other, 1.0, own / other)


def _contest(claim: Claim, ratios: Floats, wins: str, ties: str, loses: str) -> Verdict:
    """The evidence speaks of whichever happened most often."""
    won, lost = ratios < 1 / TIE, ratios > TIE
    words, seeds = max((wins, won), (loses, lost), (ties, ~won & ~lost), key=lambda case: case[1].sum())
    middle = _median(ratios)
    size = 1 / middle if words == wins and middle else middle
    by = f", by {_margin(size)}{_in_the_median(ratios)}" if words != ties and TIE < size < math.inf else ""
    clear = ratios < 1 / max(TIE, claim.factor)
    short = (
        f" The margin of {_margin(claim.factor)} was met{_seeds(clear)}." if clear.sum() not in (0, won.sum()) else ""
    )
    return Verdict(_agree(clear), f"“{claim.method}” {words} “{claim.other}”{_seeds(seeds)}{by}.{short}")


def _median(values: Any) -> float:
    return float(spread(values).centre)


def _agree(seeds: Any) -> bool:
    return bool(seeds.mean() >= SHARE)


def _did(seeds: Any, yes: str, no: str) -> str:
    return yes if len(seeds) > 1 or seeds[0] else no


def _seeds(seeds: Any) -> str:
    return f" in {seeds.sum()} of {len(seeds)} seeds" if len(seeds) > 1 else ""


def _any_seed(seeds: Any) -> str:
    return f" in any of {len(seeds)} seeds" if len(seeds) > 1 else ""


def _in_the_median(seeds: Any) -> str:
    return " in the median" if len(seeds) > 1 else ""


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
