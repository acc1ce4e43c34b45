"""Drives the compiled loop chunk by chunk, so that a run can be watched, paused or dropped."""

import time
from typing import Any

import numpy as np

from sgdlab.arrays import Floats, Ints, aligned_zeros
from sgdlab.data.dataset import weights
from sgdlab.engine.loop import Records, Walker, loop_for
from sgdlab.engine.plan import POINTS, Chunk, Plan
from sgdlab.engine.run import Path, Run
from sgdlab.engine.sampling import Sampler
from sgdlab.engine.status import Judge, Status
from sgdlab.methods.rules import new_state
from sgdlab.problems.problem import Problem
from sgdlab.settings import Method, RunSettings


def solve(
    problem: Problem,
    method: Method | None = None,
    epochs: float = RunSettings.epochs,
    seed: int = 0,
    points: int = POINTS.default,
    w0: Any = None,
    tol_grad: float | None = None,
    tol_change: float | None = None,
) -> Run:
    """Run a method for `epochs` × n single-row gradients, keeping at most `points` checkpoints.

    The seed fixes the run, whatever the thread and `points`.
    """
    run = RunSettings(epochs=epochs, seed=seed, tol_grad=tol_grad, tol_change=tol_change)
    return Solver(Plan(problem, Method() if method is None else method, run, points), run.seed, w0).finish()


class Solver:
    """One run in progress."""

    def __init__(self, plan: Plan, seed: int, w0: Any = None) -> None:
        problem, d = plan.problem, plan.problem.d
        start = np.zeros(d) if w0 is None else weights("w0", w0, d).copy()
        self.plan, self.seed, self.status = plan, seed, Status.RUNNING
        self.t, self.cost, self.seconds = 0, 0, 0.0
        self._walker = Walker(aligned_zeros(d), new_state(d), aligned_zeros(d), aligned_zeros(d), *np.zeros((2, d)))
        self._walker.w[:] = start
        self._estimator = plan.new_estimator()
        self._sampler = None if plan.full_batch else Sampler(problem, plan.method.sampling, plan.batch, seed)
        self._judge = Judge(problem, plan.run, start)
        zero = np.zeros(1, np.int64)
        self._pieces = [Path(zero, zero, np.zeros(1), np.full(1, np.nan), start[None], start[None])]
        self._loop = loop_for(*map(type, (plan.terms.loss, self._estimator, plan.search, plan.rule)))
        if not self._loop.overloads:  # an empty chunk, so that compiling never counts as running time
            self._run(Chunk(0, np.empty(0), *np.empty((3, 0), np.int64)))

    @property
    def done(self) -> bool:
        return self.status is not Status.RUNNING

    @property
    def progress(self) -> float:
        return 1.0 if self.done else self.cost / self.plan.budget

    def finish(self) -> Run:
        while not self.done:
            self.advance()
        return self.result()

    def advance(self) -> None:
        """Run one chunk: a few milliseconds, or one step where a step takes longer."""
        plan, chunk = self.plan, self.plan.chunk(self.t)
        began = time.perf_counter()
        records, reached = self._run(chunk)
        elapsed = time.perf_counter() - began
        seconds = self.seconds + elapsed * (records.cost - self.cost) / (records.cost[reached - 1] - self.cost)

        last, tested = reached - 1, chunk.tested[chunk.tested < reached]
        if chunk.stops[last] == plan.steps or records.cost[last] >= plan.budget:
            self.status = Status.FINISHED
        if len(tested):
            on_interval = len(tested) - bool(chunk.stops[tested[-1]] % plan.interval)
            if ending := self._judge.first_ending(records.iterates[tested], records.estimates[tested], on_interval):
                last, self.status = tested[ending[0]], ending[1]

        kept = np.append(chunk.kept[chunk.kept < last], last) if self.done else chunk.kept
        if len(kept):
            self._pieces.append(self._piece(chunk.stops, records, seconds, kept))
        self.t, self.cost, self.seconds = int(chunk.stops[last]), int(records.cost[last]), float(seconds[last])

    def result(self) -> Run:
        """The run so far."""
        *small, estimates, iterates = zip(*self._pieces, strict=True)
        joined = np.concatenate(estimates)
        raw = joined if self.plan.average_start is None else np.concatenate(iterates)
        path = Path._make([*map(np.concatenate, small), joined, raw])
        return Run(self.plan, self.seed, self.status, path)

    def _piece(self, stops: Ints, records: Records, seconds: Floats, kept: Ints) -> Path:
        estimates = records.estimates[kept]
        iterates = estimates if self.plan.average_start is None else records.iterates[kept]
        return Path(stops[kept], records.cost[kept], seconds[kept], records.step[kept], estimates, iterates)

    def _run(self, chunk: Chunk) -> tuple[Records, int]:
        plan, count = self.plan, len(chunk.stops)
        iterates = np.empty((count, plan.problem.d))
        estimates = iterates if plan.average_start is None else np.empty_like(iterates)
        records = Records(iterates, estimates, np.zeros(count, np.int64), np.empty(count))
        if self._sampler is None:
            rows, shift = np.arange(plan.problem.n, dtype=np.uint32), 0
        else:
            rows, shift = self._sampler.draw_and_peek(len(chunk.steps) * plan.batch), plan.batch
        reached = self._loop(
            plan.terms, self._estimator, plan.search, plan.rule, self._walker,
            rows, plan.batch, shift,
            chunk.steps, chunk.stops, chunk.start, plan.steps if plan.average_start is None else plan.average_start,
            self.cost, plan.budget, plan.stride_momentum, records,
        )  # fmt: skip
        return records, reached
