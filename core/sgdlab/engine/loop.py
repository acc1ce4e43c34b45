"""The one compiled loop, and what feeds it. It only moves and records; every test and measurement happens outside."""

from typing import Any

import numpy as np

from sgdlab.arrays import Floats, Ints, RowNumbers
from sgdlab.compiling import kernel_for
from sgdlab.engine.plan import Plan
from sgdlab.engine.run import Chunk, Records
from sgdlab.engine.sampling import Sampler
from sgdlab.methods.steppers import Stepper
from sgdlab.problems.terms import Batch

# A chunk takes a few milliseconds and a few megabytes, however long the run is.
_CHUNK_ROWS = 2**16
_CHUNK_CELLS = 2**24
_CHUNK_RECORDED = 2**17


class CompiledDriver:
    def __init__(self, plan: Plan, seed: int, stepper: Stepper) -> None:
        algorithm: Any = plan.method.parts
        self._plan, self._stepper, self._loop = plan, stepper, kernel_for(_advance, stepper)
        population, sampling = algorithm.population(plan)
        self._sampler = Sampler(population, sampling, plan.batch, seed)
        self._interval = algorithm.steps_an_epoch(plan)  # steps between tests of the status
        rows = min(_CHUNK_ROWS, int(_CHUNK_CELLS / stepper.weights_touched()))
        self._length = max(1, min(rows // plan.batch, self._interval * max(1, _CHUNK_RECORDED // len(stepper.w))))
        self._t, self._cost, self._score, self._mass = 0, 0, 0.0, 0.0
        if not self._loop.overloads:  # no steps, so that compiling never counts as running time
            self._run(np.empty(0, np.int64), 0)

    def advance(self) -> Chunk:
        plan, start, interval = self._plan, self._t, self._interval
        end = min(plan.steps, start + self._length)
        first, last = plan.checkpoints.searchsorted((start, end), side="right")
        kept, tested = plan.checkpoints[first:last], np.arange((start // interval + 1) * interval, end + 1, interval)
        stops = np.sort(np.concatenate([kept, tested, [end]]))
        stops = stops[np.append(True, stops[1:] > stops[:-1])]
        records, lower = self._run(stops, end)
        return Chunk(records, stops.searchsorted(kept), stops.searchsorted(tested), end == plan.steps, lower=lower)

    def _run(self, stops: Ints, end: int) -> tuple[Records, Floats]:
        plan, start, count = self._plan, self._t, len(stops)
        iterates, lower = np.empty((count, len(self._stepper.w))), np.empty(count)
        estimates = iterates if plan.average_start is None else np.empty_like(iterates)
        records = Records(stops, np.zeros(count, np.int64), np.empty(count), estimates, iterates)
        self._t, steps = end, plan.step_sizes(start, end)
        self._cost, self._score, self._mass = self._loop(
            self._stepper, self._sampler.draw_and_peek((end - start) * plan.batch), plan.batch,
            steps, start, plan.steps if plan.average_start is None else plan.average_start,
            steps if plan.method.weighted_average else steps[:0], self._cost, self._score, self._mass, records, lower,
        )  # fmt: skip
        return records, lower


def _advance(
    stepper: Stepper, rows: RowNumbers, batch: int, steps: Floats, start: int, average_start: int, weights: Floats,
    cost: int, score: float, mass: float, records: Records, lower: Floats,
) -> tuple[int, float, float]:  # fmt: skip
    """Take steps from number `start`, and fill in `records` at each of its iterations."""
    t, step = start, 0.0
    if t == 0:
        score = stepper.first_score(rows[0])
    for stop in range(len(records.iteration)):
        end = records.iteration[stop]
        while t < end:
            if len(weights) and t >= average_start:  # a weighted average is of the points that steps leave
                stepper.accumulate(weights[t - start])
                mass += weights[t - start]
            score, step, paid = stepper.take_step(t, Batch(rows, (t - start) * batch, batch), steps[t - start], score)
            cost += paid
            t += 1
            if t > average_start and not len(weights):
                stepper.accumulate(1.0)
                mass += 1.0
        stepper.report(records.iterates[stop], records.estimates[stop], mass)
        records.cost[stop], records.step[stop], lower[stop] = cost, step, stepper.lower_bound()
    return cost, score, mass
