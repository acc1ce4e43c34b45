"""Takes a run forward chunk by chunk, so that it can be watched, paused or dropped."""

import time
from typing import Any

import numpy as np

from sgdlab.engine.generator import GeneratorDriver
from sgdlab.engine.loop import CompiledDriver
from sgdlab.engine.plan import POINTS, Plan
from sgdlab.engine.run import Records, Run, start_record
from sgdlab.engine.status import Judge, Status, is_stationary
from sgdlab.methods.algorithm import Stepped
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
        start, algorithm = plan.problem.start(w0, seed), plan.method.parts
        self.plan, self.seed, self.status = plan, seed, Status.RUNNING
        self.t, self.cost, self.seconds, self._kept = 0, 0, 0.0, 0
        self._driver = (
            CompiledDriver(plan, seed, algorithm.stepper(plan, start))
            if isinstance(algorithm, Stepped)
            else GeneratorDriver(plan, seed, start)
        )
        self._judge = Judge(plan.problem, plan.run, start)
        self._pieces = [(np.zeros(1), start_record(start, np.nan))]
        self._lower = [np.zeros(1)]  # no loss is below 0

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
        began = time.perf_counter()
        try:
            records, kept, tested, ended, returned, slip, lower = self._driver.advance()
        except Exception as error:
            self.plan.method.parts.explain(error)
            raise
        elapsed, last = time.perf_counter() - began, len(records.cost) - 1
        seconds = self.seconds + elapsed * (records.cost - self.cost) / max(1, records.cost[last] - self.cost)
        whole_epochs = len(tested)
        if ended:
            self.status, tested = Status.FINISHED, tested if last in tested[-1:] else np.append(tested, last)
        if ending := self._judge.first_ending(records.iterates[tested], records.estimates[tested], whole_epochs):
            last, self.status = tested[ending[0]], ending[1]
        elif slip:
            self.status = Status.RUNNING
            raise slip
        elif returned and is_stationary(self.plan.problem, records.iterates[last]):
            self.status = Status.CONVERGED
        kept = np.append(kept[kept < last], last) if self.done else kept
        kept = kept[records.iteration[kept] > self._kept]  # a generator that ends may repeat its last point
        *small, estimates = [array[kept] for array in records[:-1]]
        self._kept = int(small[0][-1]) if len(kept) else self._kept
        iterates = estimates if self.plan.average_start is None else records.iterates[kept]
        self._pieces.append((seconds[kept], Records._make([*small, estimates, iterates])))
        self._lower.append(np.full(len(kept), np.nan) if lower is None else lower[kept])
        self.t, self.cost, self.seconds = int(records.iteration[last]), int(records.cost[last]), float(seconds[last])

    def result(self) -> Run:
        """The run so far."""
        seconds, pieces = zip(*self._pieces, strict=True)
        *columns, iterates = zip(*pieces, strict=True)
        joined = list(map(np.concatenate, columns))
        raw = joined[-1] if self.plan.average_start is None else np.concatenate(iterates)
        plan = self._driver.plan if isinstance(self._driver, GeneratorDriver) else self.plan
        lower = np.concatenate(self._lower[: len(pieces)]) if len(joined[0]) > 1 else None
        return Run(plan, self.seed, self.status, Records._make([*joined, raw]), np.concatenate(seconds), lower)
