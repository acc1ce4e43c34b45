"""A method's line on a chart, which is all that verdicts and marks may read."""

import math
from typing import NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine.run import cost_to_stay
from sgdlab.errors import InputError
from sgdlab.problems.metrics import floor
from sgdlab.studies.comparison import Comparison
from sgdlab.studies.repeats import Repeats, spread

ROUNDING = 100  # values within this factor of a metric's rounding floor are level


class Curve(NamedTuple):
    runs: Repeats
    values: Floats
    finals: Floats  # of each seed
    end: float  # infinite if the line diverged
    rounding: float  # values below this cannot be told apart

    def ratio_to(self, other: Curve) -> float:
        """Of their ends. Two at rounding error are a tie."""
        return 1.0 if max(self.end, other.end) <= self.rounding else ratio_of(self.end, other.end)

    def cost_to(self, target: float, axis: str = "epochs") -> float:
        return cost_to_stay(self.runs.axis(axis), self.values, target) if self.end < math.inf else math.inf

    def logs_at(self, epochs: Floats) -> Floats:
        """Between checkpoints, as a logarithmic chart draws it."""
        logs = np.log(self.values.clip(max(self.rounding, 1e-300), 1e300))
        return np.interp(epochs, self.runs.epochs, logs, right=math.log(1e300) if self.end == math.inf else None)


def runs_of(comparison: Comparison, name: str) -> Repeats:
    outcome = next(outcome for outcome in comparison.outcomes if outcome.label == name)
    if outcome.repeats is None:
        raise InputError(f"“{name}” cannot run. {outcome.refusal}")
    return outcome.repeats


def curve_of(comparison: Comparison, name: str, metric: str) -> Curve:
    runs, summary = runs_of(comparison, name), comparison.view.summary
    finals, rounding = runs.finals(metric), ROUNDING * floor(runs.problem, metric)
    return Curve(runs, runs.band(metric, summary).centre, finals, float(spread(finals, summary).centre), rounding)


def ratio_of(own: float, other: float) -> float:
    """Two infinities, or two zeros, are a tie."""
    return 1.0 if own == other else own / other if other else math.inf
