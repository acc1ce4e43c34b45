"""Sweeps: one method's score at every value of one setting, or every pair of values of two."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from sgdlab.errors import InputError
from sgdlab.jobs.tasks import CORES
from sgdlab.problems.problem import Problem
from sgdlab.schema.kinds import Number
from sgdlab.settings import Experiment, Method, ProblemSettings
from sgdlab.studies.repeats import THREADS
from sgdlab.studies.sweeps.grid import Grid
from sgdlab.studies.sweeps.result import Cell, Sweep
from sgdlab.studies.sweeps.task import SweepTask, run_cells
lazy from sgdlab.data.table import Table

__all__ = ["Cell", "Grid", "Sweep", "SweepTask", "sweep", "with_settings"]
_JOBS = Number(32, "Jobs", "Pieces that a sweep is cut into for an executor.", low=1, high=1e7, integer=True)


def sweep(
    subject: Experiment | Problem,
    method: Method | None = None,
    over: Mapping[str, Iterable[Any]] = {},
    *,
    score: str = "gap",
    table: Table | None = None,
    threads: int = CORES,
    executor: Executor | None = None,
    jobs: int = _JOBS.default,
    **settings: Any,
) -> Sweep:
    """Score a method at each value in `over`, such as {"step_scale": [0.1, 1, 10], "momentum": [0, 0.5, 0.9]}.

    `score` is "gap", "holdout_loss", or "cost": the epochs to a gap of `accuracy`. `settings` are any others by name,
    such as epochs, repeats, seed and accuracy. An experiment made on a file of your own needs that file, as `table`.
    An `executor` gets the cells in `jobs` pieces; rows travel once with each piece, and simulated ones not at all.
    """
    if not isinstance(subject, Experiment | Problem) or not isinstance(method, Method | None):
        raise InputError("Pass an sgdlab.Experiment, or an sgdlab.Problem and an sgdlab.Method, then over={...}.")
    experiment = with_settings(subject, (method.values() if method else {}) | settings)
    task = SweepTask(Grid(experiment, over, score, subject if isinstance(subject, Problem) else table))
    if executor is None:
        task.advance(threads=THREADS.check("threads", threads))
    else:
        _share_out(task, executor, _JOBS.check("jobs", jobs))
    return task.result().or_refusal()


def with_settings(subject: Experiment | Problem, settings: Mapping[str, Any]) -> Experiment:
    if isinstance(subject, Problem) and (fixed := [name for name in settings if name in ProblemSettings.declared()]):
        raise InputError(f"{fixed[0]} is fixed by the Problem: set it there, or pass an sgdlab.Experiment.")
    return (subject if isinstance(subject, Experiment) else Experiment()).replace(**settings)


def _share_out(task: SweepTask, executor: Executor, jobs: int) -> None:
    places = task.grid.places()
    length = -(-len(places) // jobs)
    pieces = [places[start : start + length] for start in range(0, len(places), length)]
    futures = [executor.submit(run_cells, task.grid, piece) for piece in pieces]
    try:
        for piece, future in zip(pieces, futures, strict=True):
            for place, scores in zip(piece, future.result(), strict=True):
                task.record(place, scores)
    finally:
        for future in futures:
            future.cancel()
