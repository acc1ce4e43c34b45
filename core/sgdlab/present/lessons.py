"""A lesson at one position of its controls: the charts, and the verdicts that are read off them."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sgdlab.errors import InputError
from sgdlab.lessons import Claim, LessonPart, Verdict, judge
from sgdlab.lessons.family import ExperimentFamily
from sgdlab.present import report
from sgdlab.present.charts.curves import Series, comparison_figures, series_of
from sgdlab.present.charts.style import Figure, message
from sgdlab.studies.comparison import Comparison
from sgdlab.studies.repeats import Repeats
lazy from sgdlab.present import pictures

_IN_WORDS = {"nonzero": "nonzero weights in w*"}


@dataclass(frozen=True)
class LessonFrame:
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


def frame_of(part: LessonPart, comparison: Comparison) -> LessonFrame:
    comparison = part.named(comparison)
    view, seeds = comparison.view, comparison.experiment.run.repeats
    figures = figures_of(comparison, part.claims)
    verdicts = [judge(claim, comparison) for claim in part.claims]
    troubled = [one for one in comparison.outcomes if one.repeats is None or one.repeats.diverged]
    return LessonFrame(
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
    """A picture takes the right chart's place. A claim about a gap that is not drawn gets a chart of its own."""
    view = comparison.view
    figures, drawn = comparison_figures(comparison), [view.left, view.right]
    if view.picture != "none":
        figures[1:2], drawn = _still(comparison), [view.left]
    if "gap" not in drawn and any(claim.reads_gap for claim in claims):
        figures.append(comparison_figures(_viewed(comparison, left="gap"))[0])
    return figures


def _still(comparison: Comparison) -> list[Figure]:
    """The picture's last row, which for a film is its end."""
    view = comparison.view
    try:
        series = pictures.chosen(view.picture, series_of(comparison), view.beside)
        series = [_middle_first(one, view.left) for one in series]
        return pictures.draw(view.picture, comparison.problem, series, view).rows[-1]
    except InputError as error:
        return [message(str(error))]


def _middle_first(series: Series, metric: str) -> Series:
    """A picture shows the first seed, which should be like the curve that is judged."""
    runs, order = series.repeats.runs, series.repeats.finals(metric).argsort()
    return series._replace(repeats=Repeats([runs[place] for place in np.roll(order, -(len(runs) // 2))]))


def _viewed(comparison: Comparison, **changes: object) -> Comparison:
    return dataclasses.replace(comparison, view=comparison.view.replace(**changes))
