"""A sweep in words, for the page and the command line alike."""

from typing import Any

import numpy as np

from sgdlab.present.report import spread_text
from sgdlab.settings import SETTINGS
from sgdlab.settings.sweep import CHOICES, SCORES, SWEEPABLE, is_amount
from sgdlab.studies.repeats import Spread
from sgdlab.studies.sweeps.grid import Grid, Index
from sgdlab.studies.sweeps.result import Cell, Sweep
from sgdlab.wording import number

MINIMISER = "Held-out loss of the minimiser"


def value_text(name: str, value: Any) -> str:
    if name in CHOICES:
        unusual = SWEEPABLE[name].write(value) if isinstance(value, tuple) else value
        return str(CHOICES[name].get(value, "Your own" if name == "schedule" else unusual))
    if not is_amount(value):
        return value or SWEEPABLE[name].none
    return number(value) if float(f"{value:.3g}") == value else f"{value:,.12g}"


def values_text(values: dict[str, Any]) -> str:
    return " and ".join(f"{SWEEPABLE[name].label} = {value_text(name, value)}" for name, value in values.items())


def score_name(grid: Grid) -> str:
    view = grid.experiment.view
    name = f"Epochs to a gap of {number(view.accuracy)}" if grid.score == "cost" else SCORES[grid.score]
    return f"{name}, {grid.summary} of {grid.seeds} seeds" if grid.seeds > 1 else name


def score_text(sweep: Sweep, place: Index) -> str:
    """The score with its 10–90% range, or why there is none."""
    seeds, diverged = sweep.grid.seeds, sweep.diverged[place]
    if sweep.pending[place] or sweep.refused[place]:
        return "not run yet" if sweep.pending[place] else "cannot run"
    if diverged == seeds:
        return "diverged"
    never = "not reached" if sweep.grid.score == "cost" else "∞"
    text = spread_text(Spread(*(edge[place] for edge in sweep.band)), never)
    return f"{text}; {diverged} of {seeds} seeds diverged" if diverged else text


def caption(sweep: Sweep, place: Index) -> str:
    exact = "".join(f" Of the minimiser: {text}." for text in _minimiser_text(sweep, place))
    return sweep.refusals.get(place) or f"{score_name(sweep.grid)}: {score_text(sweep, place)}.{exact}"


def _minimiser_text(sweep: Sweep, place: Index) -> list[str]:
    """One cell for a table's row, or none where the minimiser is not scored."""
    if not sweep.grid.scores_minimiser:
        return []
    if sweep.pending[place] or sweep.refused[place]:
        return ["–"]
    score = sweep.minimiser_scores[place]
    return ["there is none" if np.isnan(score) else number(score)]


def findings(sweep: Sweep) -> list[str]:
    """The best cell, how far to trust it, and what went wrong in others."""
    cells, best = sweep.scores.size, sweep.best
    if best is None:
        missed = sweep.grid.score == "cost" and (np.isinf(sweep.scores) & (sweep.diverged == 0)).any()
        way_out = "raise the epochs or the target gap" if missed else "try smaller steps or less momentum"
        sentences = [f"No value {'reached the target' if missed else 'has a finite score'}: {way_out}."]
    else:
        sentences = [f"Best{' for these runs' * sweep.disagrees}: {values_text(best.values)}."]
        sentences += [caption(sweep, best.place), *(_disagreement(sweep, best) or _cautions(sweep, best))]
    if diverged := np.count_nonzero(sweep.diverged):
        sentences.append(f"{diverged:,} of {cells:,} diverged{' in some seed' if sweep.grid.seeds > 1 else ''}.")
    if sweep.refusals:
        sentences.append(f"{len(sweep.refusals):,} of {cells:,} cannot run: {sweep.refusals[min(sweep.refusals)]}")
    unused = {name for _, dropped in sweep.grid.variants() for name in dropped} - sweep.over.keys()
    if unused:
        labels = " and ".join(SETTINGS[name].label for name in SETTINGS if name in unused)
        sentences.append(f"Left at the default where it does not apply: {labels}.")
    return sentences


def _disagreement(sweep: Sweep, best: Cell) -> list[str]:
    if not sweep.disagrees or not (exact := sweep.best_minimiser):
        return []
    values = {name: value for name, value in exact.values.items() if name in sweep.grid.of_problem}
    return [
        "The runs and the minimiser disagree, because the runs have not converged: they score where they stopped.",
        f"For the minimiser the best is {values_text(values)}, with a held-out loss of {number(exact.score)}.",
    ]


def _cautions(sweep: Sweep, best: Cell) -> list[str]:
    sentences = []
    if ties := np.count_nonzero(sweep.scores == best.score) - 1:
        sentences.append(f"{ties:,} more {'ties' if ties == 1 else 'tie'} with it.")
    elif close := np.count_nonzero(sweep.scores <= sweep.band.high[best.place]) - 1:
        sentences.append(f"{close:,} more {'is' if close == 1 else 'are'} within its spread over seeds.")
    for name, value in best.values.items():
        kind, tried = SWEEPABLE[name], list(filter(is_amount, sweep.over[name]))
        if not ties and len(tried) > 2 and value in (min(tried), max(tried)) and value not in (kind.low, kind.high):
            sentences.append(f"That is the end of the range for {kind.label}, so a better value may lie beyond it.")
    if sweep.grid.of_problem and sweep.grid.metric == "gap":
        sentences.append(
            "Each problem has its own optimum, so the gap shows which is easiest, not which predicts best."
        )
    if set(sweep.grid.of_problem) - {"init_scale"} and sweep.grid.metric == "objective":
        sentences.append("Each problem has its own objective, so choose between them by the held-out loss.")
    return sentences


def score_rows(sweep: Sweep) -> tuple[list[str], list[list[str]]]:
    """A header and rows: the score at each value of the only setting."""
    [(name, values)] = sweep.over.items()
    rows = [[value_text(name, value), *_score_cells(sweep, (index,))] for index, value in enumerate(values)]
    return [SWEEPABLE[name].label, *_score_header(sweep.grid)], rows


def best_rows(sweep: Sweep) -> tuple[list[str], list[list[str]]]:
    """A header and rows: the best value of the first setting for each value of the second."""
    first, second = sweep.over
    scores = _score_header(sweep.grid)
    rows = [
        [value_text(first, cell.values[first]), *_score_cells(sweep, cell.place)]
        if cell
        else ["none", *["–"] * len(scores)]
        for cell in sweep.best_of_each()
    ]
    header = [SWEEPABLE[second].label, f"Best: {SWEEPABLE[first].label}", *scores]
    return header, [[value_text(second, value), *row] for value, row in zip(sweep.over[second], rows, strict=True)]


def _score_header(grid: Grid) -> list[str]:
    return [score_name(grid), *[MINIMISER] * grid.scores_minimiser]


def _score_cells(sweep: Sweep, place: Index) -> list[str]:
    return [score_text(sweep, place), *_minimiser_text(sweep, place)]
