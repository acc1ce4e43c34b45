"""Long work as a generator: it moves only while someone advances it, so work that nobody waits for stops by itself."""

import collections
import contextlib
import functools
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

from sgdlab.interrupts import interruptible

CORES = os.process_cpu_count() or 1
#: Work that yields wherever it can be paused.
type Steps = Iterator[None]
_SLICE = 0.1  # seconds for which threads work, or a lock is awaited, between two yields
_turn = ContextVar("deadline and threads", default=(math.inf, 1))


class Task:
    """Wraps the generator `steps`. Several users may advance one task, and another generator may `yield from` it.

    An exception ends a generator, so the next advance calls `steps` anew. Keep results on the task or in the cache,
    and skip those that are there.
    """

    #: The progress from which there is something to show. A page draws that before it queues for the rest.
    first_look = 1.0

    def __init__(self, work: float = 0.0, nbytes: int = 0, scratch: int = 0) -> None:
        """Estimates: the whole work, the bytes that it keeps, and the bytes that it needs only meanwhile."""
        self.work, self.nbytes, self.scratch = work, nbytes, scratch
        self.spent = 0.0  # CPU seconds, for whoever limits them
        self._running: Steps | None = None
        self._stepping, self._ended = threading.Lock(), False

    def steps(self) -> Steps:
        raise NotImplementedError

    @property
    def progress(self) -> float:
        """From 0 to 1, which it reaches exactly when the result is whole."""
        return float(self._ended)

    @property
    def done(self) -> bool:
        return self.progress == 1

    @property
    def peak_bytes(self) -> int:
        return self.nbytes + self.scratch

    def advance(self, seconds: float = math.inf, threads: int = CORES) -> None:
        if not run_for(self, seconds, threads) and self.done:
            self._running = None  # a paused generator would keep its task alive

    def __iter__(self) -> Steps:
        while not self._ended:
            if self._stepping.acquire(timeout=_SLICE):
                try:
                    running, self._running = self._running or iter(() if self._ended else self.steps()), None
                    next(running)
                    self._running = running
                except StopIteration:
                    self._ended = True
                    return
                finally:
                    self._stepping.release()
            yield


class Call[T](Task):
    """A function that cannot be paused, but can be abandoned wherever it calls `interrupts.check`."""

    result: T

    def __init__(self, function: Callable[[], T], work: float, scratch: int) -> None:
        super().__init__(work, scratch=scratch)
        self._function = function

    def steps(self) -> Steps:
        with interruptible():
            self.result = self._function()
        yield from ()


def run_for(steps: Iterable[None], seconds: float = math.inf, threads: int = CORES) -> bool:
    """Take one step, and more until the time is up. Returns whether they ended."""
    deadline = time.perf_counter() + seconds
    with _turn.set((deadline, threads)):
        return all(time.perf_counter() < deadline for _ in steps)


def side_by_side(jobs: Iterable[Iterable[None]]) -> Steps:
    """Run the jobs in order, as many at once as the caller of `advance` gave threads."""
    waiting = collections.deque(map(iter, jobs))

    def work(until: float) -> None:
        while True:
            try:
                job = waiting.popleft()
            except IndexError:
                return
            if not run_for(job, until - time.perf_counter(), threads=1):
                return waiting.appendleft(job)

    while waiting:
        deadline, threads = _turn.get()
        _on_threads(functools.partial(work, min(deadline, time.perf_counter() + _SLICE)), min(threads, len(waiting)))
        yield


def _on_threads(job: Callable[[], object], threads: int) -> None:
    """Run `job` on this many threads at once, the calling one among them, and wait for all."""
    with contextlib.ExitStack() as ending:
        for _ in range(threads - 1):
            ending.callback(lambda other: other.cancel() or other.result(), _pool().submit(job))
        job()


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(CORES, 4), thread_name_prefix="sgdlab")
