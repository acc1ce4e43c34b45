"""The one compiled loop, and what feeds it. It only moves and records; every test and measurement happens outside."""

import numpy as np

from sgdlab.arrays import Floats, Ints, RowNumbers
from sgdlab.compiling import kernel_for
from sgdlab.engine.plan import Plan
from sgdlab.engine.run import Chunk, Records
from sgdlab.engine.sampling import Sampler
from sgdlab.methods.rows import Batch, add_scaled
from sgdlab.methods.steppers import Stepper

# A chunk takes a few milliseconds and a few megabytes, however long the run is.
_CHUNK_ROWS = 2**16
_CHUNK_CELLS = 2**24
_CHUNK_RECORDED = 2**17


class CompiledDriver:
    def __init__(self, plan: Plan, seed: int, stepper: Stepper) -> None:
        self._plan, self._stepper, self._loop = plan, stepper, kernel_for(_advance, stepper)
        self._sampler = Sampler(plan.problem, plan.method.sampling, plan.batch, seed)
        self._t, self._cost, self._score = 0, 0, 0.0
        if not self._loop.overloads:  # no steps, so that compiling never counts as running time
            self._run(np.empty(0, np.int64), 0)

    def advance(self) -> Chunk:
        plan, start, d = self._plan, self._t, self._plan.problem.d
        interval = -(-plan.problem.n // plan.batch)  # steps between tests of the status
        length = min(min(_CHUNK_ROWS, _CHUNK_CELLS // d) // plan.batch, interval * (_CHUNK_RECORDED // d))
        end = min(plan.steps, start + max(1, length))
        first, last = plan.checkpoints.searchsorted((start, end), side="right")
        kept, tested = plan.checkpoints[first:last], np.arange((start // interval + 1) * interval, end + 1, interval)
        stops = np.sort(np.concatenate([kept, tested, [end]]))
        stops = stops[np.append(True, stops[1:] > stops[:-1])]
        return Chunk(self._run(stops, end), stops.searchsorted(kept), stops.searchsorted(tested), end == plan.steps)

    def _run(self, stops: Ints, end: int) -> Records:
        plan, start, count = self._plan, self._t, len(stops)
        iterates = np.empty((count, plan.problem.d))
        estimates = iterates if plan.average_start is None else np.empty_like(iterates)
        records = Records(stops, np.zeros(count, np.int64), np.empty(count), estimates, iterates)
        self._t = end
        self._cost, self._score = self._loop(
            self._stepper, self._sampler.draw_and_peek((end - start) * plan.batch), plan.batch,
            plan.step_sizes(start, end), start, plan.steps if plan.average_start is None else plan.average_start,
            self._cost, self._score, records,
        )  # fmt: skip
        return records


def _advance(
    stepper: Stepper, rows: RowNumbers, batch: int, steps: Floats, start: int, average_start: int,
    cost: int, score: float, records: Records,
) -> tuple[int, float]:  # fmt: skip
    """Take steps from number `start`, and fill in `records` at each of its iterations."""
    w, total, t, step = stepper.w, stepper.total, start, 0.0
    if t == 0:
        score = stepper.first_score(rows[0])
    for stop in range(len(records.iteration)):
        end = records.iteration[stop]
        while t < end:
            score, step, paid = stepper.take_step(t, Batch(rows, (t - start) * batch, batch), steps[t - start], score)
            cost += paid
            t += 1
            if t > average_start:
                add_scaled(total, 1.0, w)
        for j in range(len(w)):
            records.iterates[stop, j] = w[j]
            records.estimates[stop, j] = total[j] / (t - average_start) if t > average_start else w[j]
        records.cost[stop], records.step[stop] = cost, step
    return cost, score
