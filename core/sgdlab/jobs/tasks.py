"""Long work as a task: it only moves while someone calls `advance`, so work that nobody waits for stops by itself."""

import functools
import math
import os
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Task(Protocol):
    @property
    def done(self) -> bool: ...

    @property
    def progress(self) -> float:
        """From 0 to 1."""

    @property
    def work(self) -> float:
        """An estimate of the whole job, in the units of `run_work`."""

    @property
    def nbytes(self) -> int:
        """An estimate of the memory that the results take."""

    def advance(self, seconds: float = math.inf, threads: int = CORES) -> None:
        """Work for about this long."""


class Remember(Protocol):
    """A cache. A key that extends another key's tuple holds something that depends on it."""

    def __call__(self, key: tuple[Hashable, ...], make: Callable[[], T], nbytes: Callable[[T], int]) -> T: ...


def forget[T](key: tuple[Hashable, ...], make: Callable[[], T], nbytes: Callable[[T], int]) -> T:
    """The cache that keeps nothing."""
    return make()


def run_work(n: int, d: int, epochs: float, points: int) -> float:
    """The work of one measured run. A core does about three billion units a second."""
    return epochs * n * (d + 50.0) + points * n * (d + 50.0) / 16 + 1e6


def problem_work(n: int, d: int) -> float:
    """The work of drawing a problem and finding its constants and optimum."""
    return n * d * (60 + min(n, d) / 2)


def on_threads(job: Callable[[], Any], threads: int) -> None:
    """Run `job` on this many threads at once, the calling one among them, and wait for all."""
    others = [_pool().submit(job) for _ in range(threads - 1)]
    job()
    for other in others:
        if not other.cancel():
            other.result()


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(CORES, 4), thread_name_prefix="sgdlab")
