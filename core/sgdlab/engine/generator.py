"""Runs a generator over its oracle, and records its points as the compiled loop does."""

import time
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine.oracle import Oracle
from sgdlab.engine.plan import Plan
from sgdlab.engine.run import Chunk, Records

_CHUNK_SECONDS = 0.003


class GeneratorDriver:
    """A step's cost is not known ahead, so a point is kept once its cost reaches that of a checkpoint."""

    def __init__(self, plan: Plan, start: Floats) -> None:
        self._plan, self._f = plan, Oracle(plan)
        self._points = plan.method.points(self._f, start.copy(), plan.values)
        self._marks = iter((plan.checkpoints[1:] * plan.batch).tolist())
        self._t, self._mark, self._tested_at, self._total = 0, next(self._marks), 0, np.zeros(len(start))

    @np.errstate(all="ignore")
    def advance(self) -> Chunk:
        plan, f, deadline = self._plan, self._f, time.perf_counter() + _CHUNK_SECONDS
        rows: list[Any] = []
        kept, tested, ended, paused = [], [], False, False
        while not (ended or paused):
            estimate = w = next(self._points)
            self._t += 1
            if plan.average_start is not None and self._t > plan.average_start:
                self._total += w
                estimate = self._total / (self._t - plan.average_start)
            ended, paused = f.cost >= plan.budget or self._t == plan.steps, time.perf_counter() > deadline
            if f.cost >= self._mark:
                kept.append(len(rows))
                self._mark = next((mark for mark in self._marks if mark > f.cost), np.inf)
            if f.cost >= self._tested_at + f.n:
                tested.append(len(rows))
                self._tested_at = f.cost
            rows.append((self._t, f.cost, f.last_step, estimate, w))
            f.end_step()
        records = Records(*map(np.array, zip(*rows, strict=True)))
        return Chunk(records, np.array(kept, np.int64), np.array(tested, np.int64), ended)
