"""A fair race in words, for the page and the command line alike."""

import numpy as np

from sgdlab.present.report import spread_text
from sgdlab.settings.sweep import SCORES
from sgdlab.studies.repeats import Repeats
from sgdlab.studies.tuning import Tuned, Tuning
from sgdlab.wording import number

_NEAR = {"gap": 10.0, "objective": 1.1, "holdout_loss": 1.1}  # a score within this ratio of a method's best is good


def rows(tuning: Tuning) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each method."""
    header = ["Method", "Best first step γ₀", f"{SCORES[tuning.score]}, other seeds"]
    header += [f"Steps within {_NEAR[tuning.score]:g}× of its best", "Tuning runs", "Tuning epochs"]
    return header, [
        [
            tuned.label,
            "–" if tuned.step is None else number(tuned.step),
            spread_text(score, "diverged") if score else "cannot run",
            _good_steps(tuned, _NEAR[tuning.score]),
            f"{tuned.runs:,}",
            f"{tuned.epochs:,.0f}",
        ]
        for tuned, score in zip(tuning.results, tuning.scores, strict=True)
    ]


def _good_steps(tuned: Tuned, ratio: float) -> str:
    """The unbroken range around the best step."""
    if tuned.step is None:
        return "–"
    place, bad = tuned.steps.searchsorted(tuned.step), np.flatnonzero(tuned.scores > ratio * tuned.scores.min())
    first, last = bad[bad < place].max(initial=-1) + 1, bad[bad > place].min(initial=len(tuned.steps)) - 1
    if first == last:
        return "only the best"
    low, high = (number(tuned.steps[end]) for end in (first, last))
    return f"{'' if first else '≤ '}{low} to {'' if last < len(tuned.steps) - 1 else '≥ '}{high}"


def findings(tuning: Tuning) -> list[str]:
    """How the steps were chosen, what that cost, and which methods were not tuned."""
    runs, budget = sum(tuned.runs for tuned in tuning.results), tuning.experiment.run.epochs
    sentences = [
        f"Each step was chosen on {_seeds(tuning.tuning_seeds)} and is reported on {_seeds(tuning.report_seeds)}, "
        f"with the same rows and {budget:g} epochs for every run.",
        f"The tuning cost {runs:,} runs and {tuning.cost:,.0f} epochs.",
    ] * bool(runs)
    return sentences + [f"“{tuned.label}” {remark}" for tuned in tuning.results if (remark := _remark(tuned))]


def _remark(tuned: Tuned) -> str:
    if tuned.refusal:
        return f"cannot run: {tuned.refusal}"
    if tuned.report and (spent := _epochs_of(tuned.report)) > 1.05 * tuned.report.plan.run.epochs:
        return f"finishes the step that it has begun, and so spends {number(spent)} epochs."
    if not tuned.runs:
        return "has no step to tune."
    if tuned.step is None:
        return f"diverged at every step from {number(tuned.steps[0])} to {number(tuned.steps[-1])}, so its step stays."
    if tuned.report and tuned.report.diverged:
        return "diverged on a seed that it was not tuned on: its best step is at the edge of stability."
    if tuned.step in tuned.steps[[0, -1]]:
        return "does best at the end of the widest search, so a better step may lie beyond it."
    return ""


def _epochs_of(report: Repeats) -> float:
    return max(run.final_cost for run in report.runs) / report.problem.n


def _seeds(seeds: range) -> str:
    return f"seed {seeds[0]}" if len(seeds) == 1 else f"seeds {seeds[0]} to {seeds[-1]}"
