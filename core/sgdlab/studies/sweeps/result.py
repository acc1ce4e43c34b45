"""The scores of a sweep, its best cell, and its tables."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgdlab.arrays import Floats
from sgdlab.engine.status import Status
from sgdlab.errors import InputError
from sgdlab.settings.sweep import SWEEPABLE
from sgdlab.studies.repeats import Repeats, Spread, spread
from sgdlab.studies.sweeps.grid import Grid, Place

if TYPE_CHECKING:
    import pandas as pd

STATUSES = ("pending", "refused", *map(str, Status))
PENDING, REFUSED, DIVERGED = map(STATUSES.index, ("pending", "refused", "diverged"))


class Cell(NamedTuple):
    place: Place
    values: dict[str, Any]  # of the swept settings
    score: float
    diverged: int  # seeds


class Sweep:
    """Arrays have one axis for each swept setting, in the order of `over`.

    over       the values of each swept setting
    scores     the median over seeds: infinite if it diverged or missed the accuracy, NaN if it did not run
    band       the same with its 10% and 90% quantiles
    by_seed    every seed's score, along one more axis
    diverged   how many seeds diverged
    refusals   why each cell that cannot run was refused, by place
    """

    def __init__(
        self,
        grid: Grid,
        by_seed: Floats,
        statuses: NDArray[np.int8],
        refusals: dict[Place, str],
        curves: dict[Place, Repeats],
    ) -> None:
        self.grid, self.over, self.by_seed, self.refusals, self.curves = grid, grid.over, by_seed, refusals, curves
        self._statuses = statuses
        self.band: Spread = spread(np.moveaxis(by_seed, -1, 0), grid.experiment.view.summary)
        self.scores: Floats = self.band.centre
        self.diverged = (statuses == DIVERGED).sum(axis=-1)
        self.pending, self.refused = statuses[..., 0] == PENDING, statuses[..., 0] == REFUSED

    def or_refusal(self) -> Sweep:
        """Itself, unless not one cell could run."""
        if self.refused.all():
            raise InputError(f"No cell of this sweep can run. {self.refusals[min(self.refusals)]}")
        return self

    def cell(self, place: Place) -> Cell:
        return Cell(place, self.grid.values(place), float(self.scores[place]), int(self.diverged[place]))

    @property
    def best(self) -> Cell | None:
        """The first cell with the lowest score; None if no score is finite."""
        lowest = _lowest(self.scores)
        return None if lowest is None else self.cell(tuple(map(int, np.unravel_index(lowest, self.scores.shape))))

    def best_of_each(self) -> list[Cell | None]:
        """For each value of the second setting, the cell with the best value of the first."""
        lowest = map(_lowest, self.scores.T)
        return [None if first is None else self.cell((first, second)) for second, first in enumerate(lowest)]

    def table(self) -> pd.DataFrame:
        """One row for each cell and seed."""
        import pandas as pd

        *places, seeds = np.indices(self.by_seed.shape).reshape(self.by_seed.ndim, -1)
        reasons, best = np.full(self.scores.shape, "", object), np.zeros(self.scores.shape, bool)
        for place, reason in self.refusals.items():
            reasons[place] = reason
        if cell := self.best:
            best[cell.place] = True
        columns = {
            name: np.array(values, int if SWEEPABLE[name].integer else float)[index]
            for (name, values), index in zip(self.over.items(), places, strict=True)
        }
        return pd.DataFrame(
            columns
            | {
                "seed": self.grid.experiment.run.seed + seeds,
                "epochs_to_accuracy" if self.grid.score == "cost" else self.grid.score: self.by_seed.ravel(),
                "status": np.array(STATUSES)[self._statuses.ravel()],
                "best": best[tuple(places)],
                "reason": reasons[tuple(places)],
            }
        )

    def __repr__(self) -> str:
        sizes = " × ".join(f"{len(values)} of {name}" for name, values in self.over.items())
        best = f"{self.grid.score} {cell.score:.3g} at {cell.values}" if (cell := self.best) else "none"
        return f"Sweep({sizes}; best: {best})"


def _lowest(scores: Floats) -> int | None:
    finite = np.isfinite(scores)
    return int(np.where(finite, scores, np.inf).argmin()) if finite.any() else None
