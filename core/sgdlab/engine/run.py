"""The result of one run. It keeps the checkpoints, and measures each metric when first asked."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats, Ints, read_only
from sgdlab.display import Displayed
from sgdlab.engine.plan import Plan
from sgdlab.engine.status import Status
from sgdlab.problems.metrics import floor, measure
from sgdlab.schema.kinds import one_of
from sgdlab.settings.run import AXES, METRICS

_LARGEST_MEASURABLE = 1e90  # with larger weights a loss could overflow


class Records(NamedTuple):
    """One entry for each point recorded."""

    iteration: Ints
    cost: Ints
    step: Floats
    estimates: Floats  # what is reported: the iterate, or the average so far
    iterates: Floats


def start_record(start: Floats, step: float) -> Records:
    zero = np.zeros(1, np.int64)
    return Records(zero, zero, np.full(1, step), start[None], start[None])


class Chunk(NamedTuple):
    """A few milliseconds of a run."""

    records: Records
    kept: Ints  # which records are checkpoints
    tested: Ints  # which lie a whole epoch after the last test of the status
    ended: bool
    returned: bool = False  # the method stopped by itself
    slip: Exception | None = None  # what stopped it after these records
    lower: Floats | None = None  # for each record, the method's own lower bound on F*, or NaN


def cost_to_stay(costs: Floats, curve: Floats, target: float) -> float:
    """The cost at the first checkpoint after the last one above `target`. A lucky dip does not count."""
    settled = np.flatnonzero(~(curve <= target)).max(initial=-1) + 1
    return float(costs[settled]) if settled < len(curve) else math.inf


class Run(Displayed):
    """Arrays have one entry for each checkpoint. Every name in METRICS is such an array too: `run.gap` and so on.

    iteration   steps taken
    cost        single-row gradients used
    time        seconds of running, without compiling or measuring
    step        the step size that led here (for the start, the next checkpoint's)
    estimates   the reported points: the iterates, or their average
    iterates    the raw iterates
    """

    def __init__(
        self, plan: Plan, seed: int, status: Status, records: Records, time: Floats, lower: Floats | None = None
    ) -> None:
        self.plan, self.problem, self.method, self.seed, self.status = plan, plan.problem, plan.method, seed, status
        self.w: Floats = records.estimates[-1].copy()
        self.final_cost = int(records.cost[-1])
        if status in (Status.DIVERGED, Status.RUNNING):  # the curve is kept as far as it can be measured
            sizes = np.maximum(np.abs(records.iterates), np.abs(records.estimates)).max(axis=1)
            count = int(np.logical_and.accumulate(sizes <= _LARGEST_MEASURABLE).sum())
            records, time = Records._make(array[:count] for array in records), time[:count]
        records.step[0] = records.step[min(1, len(time) - 1)]
        (self.iteration, self.cost, self.step, self.estimates, self.iterates), self.time = records, time
        self._measured: dict[tuple[str, bool], Floats] = {}
        self._lower = None if lower is None or np.isnan(lower[-1]) else lower[: len(time)]

    @property
    def epochs(self) -> Floats:
        return self.cost / self.problem.n

    def axis(self, name: str) -> Any:
        """`epochs`, `iteration` or `time`."""
        return getattr(self, one_of("x_axis", name, AXES))

    def metric(self, name: str, raw: bool = False) -> Floats:
        """A metric at each checkpoint; with `raw`, of the iterates rather than their average."""
        key = self._key(name, raw)
        if key not in self._measured:
            W = self.iterates if key[1] else self.estimates
            if name == "duality_gap" and self._lower is not None:  # a dual method has better slopes than w's own
                values = np.maximum(self.problem.values(W) - self._lower, floor(self.problem, name))
            else:
                values = measure(self.problem, name, W)
            self._measured[key] = read_only(values)
        return self._measured[key]

    def has_measured(self, wanted: Iterable[tuple[str, bool]]) -> bool:
        return all(self._key(name, raw) in self._measured for name, raw in wanted)

    def _key(self, name: str, raw: bool) -> tuple[str, bool]:
        return name, raw and self.plan.average_start is not None

    def __getattr__(self, name: str) -> Floats:
        if name in METRICS:
            return self.metric(name)
        raise AttributeError(f"A run has no {name!r}; its metrics are {', '.join(METRICS)}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *METRICS]

    def epochs_to(self, accuracy: float) -> float:
        """The cost, in epochs, from which the gap stays at or below `accuracy`; infinite if it ends above."""
        return math.inf if self.status is Status.DIVERGED else cost_to_stay(self.epochs, self.gap, accuracy)

    def __repr__(self) -> str:
        return f"Run({self.method.label}: {self.status} after {self.final_cost / self.problem.n:g} epochs)"
