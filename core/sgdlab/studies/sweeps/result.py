"""The scores of a sweep, its best cell, and its tables."""

import copy
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from sgdlab.arrays import Floats
from sgdlab.engine.status import Status
from sgdlab.errors import InputError
from sgdlab.settings.sweep import SWEEPABLE, SweptValues, is_amount
from sgdlab.studies.repeats import Repeats, Spread
from sgdlab.studies.sweeps.grid import Grid, Index

STATUSES = ("pending", "refused", *map(str, Status))
PENDING, REFUSED, DIVERGED = map(STATUSES.index, ("pending", "refused", "diverged"))
_ALIKE = 1.1  # two held-out losses within this ratio tell the same story


class Cell(NamedTuple):
    place: Index
    values: dict[str, Any]  # of the swept settings
    score: float
    diverged: int  # seeds


class CellScores(NamedTuple):
    """An entry for each seed, or the reason that the cell cannot run."""

    by_seed: Floats | float
    statuses: list[int] | int  # places in STATUSES
    refusal: str = ""
    band: tuple[float, float, float] = (math.nan, math.nan, math.nan)  # the cell's score, and its range over seeds
    minimiser_score: float = math.nan
    epochs: float = 0.0  # spent by all seeds
    curves: Repeats | None = None


class Sweep:
    """Arrays have one axis for each swept setting, in the order of `over`.

    over               the values of each swept setting
    scores             of the median curve: infinite if it diverged or missed the accuracy, NaN if it did not run
    band               the same, and of the curve's 10% and 90% quantiles over seeds
    by_seed            every seed's score, along one more axis
    minimiser_scores   the held-out loss of each problem's minimiser, where problems are compared by it; else NaN
    diverged           how many seeds diverged
    epochs             what its runs spent in all
    refusals           why each cell that cannot run was refused, by place
    """

    def __init__(self, grid: Grid) -> None:
        self.grid, self.over = grid, grid.over
        self.by_seed = np.full((*grid.shape, grid.seeds), np.nan)
        self._statuses = np.full(self.by_seed.shape, PENDING, np.int8)
        self._bands, self.minimiser_scores = np.full((*grid.shape, 3), np.nan), np.full(grid.shape, np.nan)
        self.epochs = np.zeros(grid.shape)
        self.refusals: dict[Index, str] = {}
        self.curves: dict[Index, Repeats] = {}

    def record(self, place: Index, scores: CellScores) -> None:
        self.by_seed[place], self._statuses[place] = scores.by_seed, scores.statuses
        self._bands[place], self.minimiser_scores[place] = scores.band, scores.minimiser_score
        self.epochs[place] = scores.epochs
        if scores.refusal:
            self.refusals[place] = scores.refusal
        if scores.curves:
            self.curves[place] = scores.curves

    def scores_at(self, place: Index) -> CellScores:
        seeds, refusal = (self.by_seed[place], self._statuses[place].tolist()), self.refusals.get(place, "")
        return CellScores(*seeds, refusal, tuple(self._bands[place]), self.minimiser_scores[place], self.epochs[place])

    def pending_at(self, place: Index) -> bool:
        return self._statuses[*place, 0] == PENDING

    def copy(self) -> Sweep:
        other = copy.copy(self)
        vars(other).update({name: copy.copy(value) for name, value in vars(self).items() if name != "grid"})
        return other

    def scores_only(self) -> Sweep:
        """A copy that holds no runs and no rows."""
        other = copy.copy(self)
        other.curves, other.grid = {}, copy.copy(self.grid)
        other.grid.source = None
        return other

    @property
    def band(self) -> Spread:
        return Spread(*(self._bands[..., edge] for edge in range(3)))

    @property
    def scores(self) -> Floats:
        return self._bands[..., 0]

    @property
    def diverged(self) -> NDArray[np.int_]:
        return (self._statuses == DIVERGED).sum(axis=-1)

    @property
    def pending(self) -> NDArray[np.bool_]:
        return self._statuses[..., 0] == PENDING

    @property
    def refused(self) -> NDArray[np.bool_]:
        return self._statuses[..., 0] == REFUSED

    def or_refusal(self) -> Sweep:
        """Itself, unless not one cell could run."""
        if self.refused.all():
            raise InputError(f"No cell of this sweep can run. {self.refusals[min(self.refusals)]}")
        return self

    def cell(self, place: Index) -> Cell:
        return Cell(place, self.grid.values(place), float(self.scores[place]), int(self.diverged[place]))

    @property
    def best(self) -> Cell | None:
        """The first cell with the lowest score; None if no score is finite."""
        place = _lowest(self.scores)
        return None if place is None else self.cell(place)

    @property
    def best_minimiser(self) -> Cell | None:
        """The first cell whose minimiser has the lowest held-out loss, with that loss as its score."""
        place = _lowest(self.minimiser_scores)
        return None if place is None else self.cell(place)._replace(score=float(self.minimiser_scores[place]))

    @property
    def disagrees(self) -> bool:
        """Whether the best cell for the runs is clearly not the best for the minimiser, or has no minimiser."""
        best, exact = self.best, self.best_minimiser
        return bool(best and exact and not self.minimiser_scores[best.place] <= _ALIKE * exact.score)

    def best_of_each(self) -> list[Cell | None]:
        """For each value of the second setting, the cell with the best value of the first."""
        lowest = map(_lowest, self.scores.T)
        return [None if first is None else self.cell((*first, second)) for second, first in enumerate(lowest)]

    def table(self) -> pd.DataFrame:
        """One row for each cell and seed."""
        *places, seeds = np.indices(self.by_seed.shape).reshape(self.by_seed.ndim, -1)
        reasons, best = np.full(self.scores.shape, "", object), np.zeros(self.scores.shape, bool)
        for place, reason in self.refusals.items():
            reasons[place] = reason
        if cell := self.best:
            best[cell.place] = True
        columns = {
            name: _column(name, values)[index] for (name, values), index in zip(self.over.items(), places, strict=True)
        }
        of_cell = {"cell_epochs_to_accuracy": self.scores} if self.grid.score == "cost" else {}
        of_cell |= {"minimiser_holdout_loss": self.minimiser_scores} if self.grid.scores_minimiser else {}
        return pd.DataFrame(
            columns
            | {
                "seed": self.grid.experiment.run.seed + seeds,
                "epochs_to_accuracy" if self.grid.score == "cost" else self.grid.score: self.by_seed.ravel(),
                "status": np.array(STATUSES)[self._statuses.ravel()],
                "best": best[tuple(places)],
                "reason": reasons[tuple(places)],
            }
            | {name: values[tuple(places)] for name, values in of_cell.items()}
        )

    def __repr__(self) -> str:
        sizes = " × ".join(f"{len(values)} of {name}" for name, values in self.over.items())
        best = f"{self.grid.score} {cell.score:.3g} at {cell.values}" if (cell := self.best) else "none"
        if self.disagrees and (exact := self.best_minimiser):
            best += f"; but for the minimiser: {exact.score:.3g} at {exact.values}"
        return f"Sweep({sizes}; best: {best})"


def _lowest(scores: Floats) -> Index | None:
    finite = np.isfinite(scores)
    lowest = np.unravel_index(np.where(finite, scores, np.inf).argmin(), scores.shape)
    return tuple(map(int, lowest)) if finite.any() else None


def _column(name: str, values: SweptValues) -> NDArray[Any]:
    values = tuple(SWEEPABLE[name].write(value) if isinstance(value, tuple) else value for value in values)
    symbolic = not all(is_amount(value) or value is None for value in values)
    return np.array(values, object if symbolic else int if getattr(SWEEPABLE[name], "integer", False) else float)
