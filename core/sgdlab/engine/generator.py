"""Runs a generator over its oracle, and records its points as the compiled loop does."""

import math
import time
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats, Ints
from sgdlab.engine.oracle import HUGE, BudgetSpent, Oracle
from sgdlab.engine.plan import Plan
from sgdlab.engine.run import Chunk, Records, start_record
from sgdlab.engine.slips import Witness
from sgdlab.engine.status import is_stationary
from sgdlab.errors import Slip
from sgdlab.methods.schedules import Constant

_CHUNK_SECONDS = 0.003
_CHUNK_POINTS = 1024
_CHUNK_CELLS = 2**17


class Block(NamedTuple):
    points: Floats
    cost: Ints
    step: Floats


class Reader:
    """Copies a generator's points, so it may go on to change them in place.

    A user's generator is stopped by the first question that the budget cannot pay. A built-in one finishes its step.
    """

    def __init__(self, plan: Plan, seed: int, start: Floats) -> None:
        own = plan.method.parts.own
        self.f = Oracle(plan, seed, len(start), plan.budget if own else math.inf)
        self.ended = self.returned = False
        self.slip: Slip | None = None
        self._plan, self._last, self._begun, self._free = plan, start, False, 0
        self._most_steps: float = math.inf if own else plan.steps
        self._most_cost: float = math.inf if own else plan.budget
        self._points = plan.method.points(self.f, start.copy(), plan.values)
        self._witness = Witness(str(plan.method.parts), self.f, self._points) if own else None

    def read(self, deadline: float = math.inf, most: int = _CHUNK_POINTS) -> Block:
        """The next points. There may be none, if the run ends here."""
        f, witness, first, paid = self.f, self._witness, self.f.t, self.f.paid
        points = np.empty((int(min(most, max(1, _CHUNK_CELLS // f.d), self._most_steps - f.t)), f.d))
        costs: list[int] = []
        steps: list[float] = []
        try:
            with witness.watching() if witness else np.errstate(all="ignore"):
                self._fill(points, costs, steps, deadline)
            self.ended = f.t >= self._most_steps or f.cost >= self._most_cost
        except StopIteration as stop:
            self.ended = self.returned = True
            self.slip = witness.returned_at_once(stop.value) if witness and not self._begun else None
        except BudgetSpent as spent:
            self.ended = True
            self.slip = witness.never_yielded(spent) if witness and not f.t else None
        except (Exception, SystemExit) as error:
            if not witness:
                raise
            self.ended, self.slip = True, witness.raised(error)
            if f.blown_up:  # the error only follows from that
                points[len(costs)], f.t = np.inf, f.t + 1
                costs.append(f.cost)
                steps.append(f.last_step)
        block = Block(points[: len(costs)], np.array(costs, np.int64), np.array(steps, float))
        if witness and costs:
            block = self._vetted(block, witness, first, paid)
        if witness and self.ended and not (self.slip or f.follows_schedule or type(self._plan.schedule) is Constant):
            self.slip = witness.ignores_schedule()
        return block

    def _fill(self, points: Floats, costs: list[int], steps: list[float], deadline: float) -> None:
        """Every line here is paid at each step, so all else is left to be done for a block at once."""
        f, following, shape, clock, k = self.f, self._points.__next__, points.shape[1:], time.perf_counter, 0
        while k < len(points):
            w = following()
            if (type(w) is not np.ndarray or w.shape != shape) and self._witness:
                w = self._witness.vector(w)
            if not self._begun:
                self._begun = True
                if not f.cost and np.array_equal(w, self._last):  # the start is recorded already
                    continue
            points[k] = w
            k += 1
            f.t += 1
            f.paid = cost = f.cost
            costs.append(cost)
            steps.append(f.last_step)
            if cost >= self._most_cost or clock() > deadline:
                return

    def _vetted(self, block: Block, witness: Witness, first: int, paid: int) -> Block:
        """The block as far as the first point that is a slip."""
        f, finite = self.f, np.isfinite(block.points).all(axis=1)
        sound = np.append(np.abs(block.points).max(axis=1) < HUGE, False).argmin()
        outside = np.isinf(self._plan.problem.penalty.values(block.points[:sound]))
        if outside.any():
            k = int(outside.argmax())
            self.ended, self.returned, self.slip = True, False, witness.outside_the_set(first + k)
            return Block._make(array[:k] for array in block)
        if not finite.all():
            k = int(finite.argmin())
            before = block.points[k - 1] if k else self._last
            diverged = f.blown_up or np.abs(before).max() > HUGE
            self.ended, self.returned = True, False
            converged = not diverged and is_stationary(self._plan.problem, before)
            self.slip = None if diverged else witness.not_a_number(block.points[k], first + k, converged)
            return Block._make(array[: k + diverged] for array in block)
        free = int((np.append(paid, block.cost[:-1]) == block.cost[-1]).sum())
        self._last, self._free = block.points[-1], free + (self._free if free == len(block.cost) else 0)
        if not self.ended and self._free > max(1000, 10 * f.d):
            self.ended, self.slip = True, witness.yields_for_free(self._free)
        return block


class GeneratorDriver:
    """A step's cost is not known ahead, so a point is kept once its cost reaches that of a checkpoint."""

    def __init__(self, plan: Plan, seed: int, start: Floats) -> None:
        self._plan, self._reader = plan, Reader(plan, seed, start)
        self._marks = plan.checkpoints[1:-1] * plan.batch  # the last point is kept whatever it costs
        self._tested_at, self._averaged, self._total = 0, 0, np.zeros(len(start))
        self._last = start_record(start, self._reader.f.last_step)

    @property
    def plan(self) -> Plan:
        """With the number of steps, and the step at which averaging began, as they have turned out."""
        plan, steps = self._plan, int(self._last.iteration[0])
        if not plan.method.parts.own or not self._averaged:
            return plan
        return plan.lasting(steps, average_start=steps - self._averaged)

    def advance(self) -> Chunk:
        reader, last, none = self._reader, self._last, np.empty(0, np.int64)
        block = None if reader.ended else reader.read(time.perf_counter() + _CHUNK_SECONDS)
        if block is None or not len(block.cost):
            return Chunk(last, none, none, True, reader.returned, reader.slip)
        points, cost, step = block
        records = Records(last.iteration[0] + np.arange(1, len(cost) + 1), cost, step, self._estimates(block), points)
        passed = self._marks.searchsorted(np.append(last.cost, cost), side="right")
        self._last = Records._make(array[-1:] for array in records)
        kept = np.flatnonzero(passed[1:] > passed[:-1])
        return Chunk(records, kept, self._an_epoch_apart(cost), reader.ended, reader.returned, reader.slip)

    @np.errstate(all="ignore")
    def _estimates(self, block: Block) -> Floats:
        """Averaging starts at a share of the cost, which for steps of equal cost is that share of the steps."""
        if self._plan.average_start is None:
            return block.points
        first = int(block.cost.searchsorted(self._plan.average_start * self._plan.batch, side="right"))
        totals = np.cumsum(np.vstack([self._total, block.points[first:]]), axis=0)
        counts = self._averaged + np.arange(len(totals))
        self._total, self._averaged = totals[-1], int(counts[-1])
        return np.vstack([block.points[:first], totals[1:] / counts[1:, None]])

    def _an_epoch_apart(self, cost: Ints) -> Ints:
        places: list[Any] = []
        while (place := cost.searchsorted(self._tested_at + self._plan.problem.n)) < len(cost):
            places.append(place)
            self._tested_at = int(cost[place])
        return np.array(places, np.int64)
