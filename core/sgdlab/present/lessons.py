"""A lesson at one position of its controls: the charts, and the verdicts that are read off them."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from sgdlab.lessons import Claim, LessonPart, Verdict, judge
from sgdlab.lessons.family import ExperimentFamily
from sgdlab.present import report
from sgdlab.present.charts.curves import comparison_figures
from sgdlab.present.charts.style import Figure
from sgdlab.studies.comparison import Comparison

_IN_WORDS = {"nonzero": "nonzero weights in w*"}


@dataclass(frozen=True)
class Frame:
    """It keeps no runs, so a whole slider's frames take little memory."""

    figures: list[Figure]
    unfitted: list[Figure]  # without the fitted slopes, which would give an answer away
    verdicts: list[Verdict]  # one for each claim
    basis: str  # what the curves are
    facts: list[str]
    troubles: list[str]
    finding: str  # the evidence that bears most on the prediction

    def shown(self, revealed: bool) -> list[Figure]:
        return self.figures if revealed else self.unfitted

    def caption(self, revealed: bool) -> str:
        return " · ".join([*self.facts, *([self.finding] if revealed else self.troubles)])


def frame_of(part: LessonPart, comparison: Comparison) -> Frame:
    comparison = part.named(comparison)
    view, seeds = comparison.view, comparison.experiment.run.repeats
    figures = figures_of(comparison, part.claims)
    verdicts = [judge(claim, comparison) for claim in part.claims]
    troubled = [one for one in comparison.outcomes if one.repeats is None or one.repeats.diverged]
    return Frame(
        figures,
        figures_of(_viewed(comparison, slopes=False), part.claims) if view.slopes else figures,
        verdicts,
        f"Read off the curves above{f': the {view.summary} of {seeds} seeds' if seeds > 1 else ''}.",
        constants(part, comparison),
        [f"“{one.label}” {'diverged' if one.repeats else 'cannot run'}" for one in troubled],
        next(verdict.evidence for claim, verdict in zip(part.claims, verdicts, strict=True) if claim.choice),
    )


def constants(family: ExperimentFamily, comparison: Comparison) -> list[str]:
    listed = report.constants(comparison.problem) if family.constants else []
    return [
        f"{_IN_WORDS.get(symbol, symbol)} = {value}".replace("_max", "ₘₐₓ")
        for symbol, value, *_ in listed
        if symbol in family.constants
    ]


def figures_of(comparison: Comparison, claims: Sequence[Claim]) -> list[Figure]:
    """A claim may be about the gap when neither chart shows it. It then gets a chart of its own."""
    figures, view = comparison_figures(comparison), comparison.view
    if "gap" not in (view.left, view.right) and any(claim.reads_gap for claim in claims):
        figures.append(comparison_figures(_viewed(comparison, left="gap"))[0])
    return figures


def _viewed(comparison: Comparison, **changes: object) -> Comparison:
    return dataclasses.replace(comparison, view=comparison.view.replace(**changes))
