"""Timing that is fair to both sides of a comparison."""

import functools
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator

from threadpoolctl import threadpool_limits

Row = tuple[str, str, str]  # what, measured, target


def best(*jobs: Callable[[], object], seconds: float = 1.0, rounds: int = 3) -> list[float]:
    """Each job's least time. The jobs take turns, so that a busy moment hits them alike; the first turn warms up."""
    times: list[list[float]] = [[] for _ in jobs]
    for job in jobs:
        job()
    end = time.perf_counter() + seconds
    while len(times[0]) < rounds or time.perf_counter() < end:
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


def on_one_thread(part: Callable[[], Iterator[Row]]) -> Callable[[], Iterator[Row]]:
    """It also hides the peers' warnings that they have not converged."""

    @functools.wraps(part)
    def limited() -> Iterator[Row]:
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            yield from part()

    return limited


def peak_megabytes(code: str, *arguments: str) -> float:
    """Through a shell, because a child forked from this large process would inherit its peak."""
    code += "\nimport resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    command = ["sh", "-c", '"$0" -c "$@"; exit $?', sys.executable, code, *arguments]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) * 1024 / 1e6


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def faster(ours: float, theirs: float) -> str:
    return f"{theirs / ours:.1f}× as fast ({duration(ours)} against {duration(theirs)})"
