"""The estimates that the server's limits and queue rely on, against CPU time and memory, over random settings."""

import collections
import contextlib
import functools
import random
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import Row
from sgdlab import Experiment, InputError, Pin
from sgdlab.data.files import Table, read_table
from sgdlab.jobs.cache import Cache
from sgdlab.jobs.costs import UNITS_A_SECOND
from sgdlab.jobs.tasks import Task
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.present import pictures
from sgdlab.present.charts.curves import series_of
from sgdlab.problems.metrics import METRICS
from sgdlab.problems.registry import CONSTRAINTS, MODELS
from sgdlab.settings.tuning import TuningSettings
from sgdlab.studies.comparison import ComparisonTask, compare
from sgdlab.studies.diagnosis import DiagnosisTask
from sgdlab.studies.sweeps import Grid, SweepTask
from sgdlab.studies.tuning.task import TuningTask

_STEPS = {"step_scale": np.geomspace(0.01, 1, 12)}


def _picture(experiment: Experiment, table: Table | None, _: Cache) -> Task:
    comparison = compare(experiment, table, threads=1)
    name, series = experiment.view.picture, series_of(comparison)
    if not series or name not in pictures.offered(comparison.problem):
        raise InputError("This problem has no such picture.")
    return pictures.drawing(name, comparison.problem, series, comparison.view)


KINDS: dict[str, Callable[[Experiment, Table | None, Cache], Task]] = {
    "runs": ComparisonTask,
    "sweeps": lambda e, table, cache: SweepTask(Grid(e, _STEPS, "objective", table), cache),
    "tuning": lambda e, table, cache: TuningTask(e, [Pin(e.method)], TuningSettings(), table, cache),
    "the Data page": lambda e, table, cache: DiagnosisTask(e.problem, 0, table, cache),
    "pictures": _picture,
}


class Case(NamedTuple):
    kind: str
    experiment: Experiment
    table: Table | None

    def task(self) -> Task:
        return KINDS[self.kind](self.experiment, self.table, Cache(2**32))

    def __str__(self) -> str:
        return f"{self.kind} with {self.experiment.changed()}"


def measure(seconds: float = 60) -> Iterator[Row]:
    """Compiling takes most of the time at first, so a second run gets through more cases."""
    ratios: dict[str, list[tuple[float, float]]] = collections.defaultdict(list)
    end = time.perf_counter() + seconds
    with threadpool_limits(1):
        for case in random_cases(random.Random(0), 3e7, 1.5e9):
            case.task().advance(threads=1)  # this compiles
            (task, peak), taken = peak_memory(case), cpu_time(case)
            ratios[case.kind].append((taken * UNITS_A_SECOND / task.work, peak / task.peak_bytes))
            if time.perf_counter() > end:
                break
    for kind, found in ratios.items():
        for what, values in zip(("CPU time", "Peak memory"), np.transpose(found), strict=True):
            least, median, most = np.percentile(values, [0, 50, 100])
            measured = f"median {median:.2f}, from {least:.2f} to {most:.2f}"
            yield f"{what} over its estimate, {kind}, {len(values)} random settings", measured, "near 1"


def random_cases(
    rng: random.Random, least_work: float, most_work: float, kinds: Sequence[str] = ("runs", *KINDS), **fixed: Any
) -> Iterator[Case]:
    """Without end, and only those that can run."""
    while True:
        kind, n, d = rng.choice(kinds), round(10 ** rng.uniform(2, 4.7)), round(10 ** rng.uniform(0.5, 3))
        values = {
            "model": rng.choice(list(MODELS)), "lam": rng.choice([None, None, 0]), "l1": rng.choice([0, 0, 0, 0.01]),
            "constraint": rng.choice(["none"] * 12 + list(CONSTRAINTS)), "hidden": rng.choice([(16,), (64, 32)]),
            "algorithm": rng.choice(list(ALGORITHMS)), "batch": rng.choice([1, 1, 32]), "n": n, "d": d,
            "epochs": rng.choice([3, 10, 30, 100]), "repeats": rng.choice([1, 1, 5]), "right": rng.choice([*METRICS]),
            "classes": rng.choice([2, 5, 10]), "picture": rng.choice(["path", "sharpness", "confusion", "weights"]),
        } | fixed  # fmt: skip
        table = _sparse_file(2000 * rng.choice([1, 4]), rng.choice([500, 20_000])) if rng.random() < 0.2 else None
        if table:
            values |= {"dataset": "file", "file": table.name, "digest": table.digest}
        with contextlib.suppress(InputError):
            case = Case(kind, Experiment.settle(values)[0], table)
            runs = case._replace(kind="runs").task()  # a picture needs them first
            if runs.work < most_work and least_work < case.task().work < most_work and _runs(case):
                yield case


@functools.cache
def _sparse_file(n: int, d: int) -> Table:
    rng = np.random.default_rng(0)
    rows = (" ".join(f"{j}:1" for j in np.unique(rng.integers(1, d, 20))) for _ in range(n))
    return read_table("".join(f"{k % 2} {row}\n" for k, row in enumerate(rows)).encode(), "rows.svm")


def _runs(case: Case) -> bool:
    """Whether the method suits the problem, and the problem has what the task measures."""
    comparison = ComparisonTask(case.experiment, case.table).result()
    return not (comparison.outcomes[0].refusal or comparison.unmeasurable.keys() & {comparison.view.left})


def cpu_time(case: Case) -> float:
    task, start = case.task(), time.thread_time()
    task.advance(threads=1)
    return time.thread_time() - start


def peak_memory(case: Case) -> tuple[Task, int]:
    """The finished task, and the most bytes that it held. LAPACK's and the kernels' own allocations are not seen."""
    task = case.task()
    tracemalloc.start()
    try:
        task.advance(threads=1)
        return task, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
