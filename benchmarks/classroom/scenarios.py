"""What a class does to a server. Each scenario returns rows of (what, measured, target)."""

import asyncio
import contextlib
import itertools
import random
import time
from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks.classroom.heavy import SWEEPS, largest_problem, largest_sweep
from benchmarks.classroom.student import Student
from benchmarks.serving import Server

Rows = list[tuple[str, str, str]]
PERIOD = 2.0  # seconds between one student's moves
MOST_STUDENTS = 400
#: No seed is used twice, so nobody is helped by another's cached runs.
SEEDS = itertools.count(1)
#: With time on the axis, two computations never draw the same chart.
SHARED_LINKS = {
    "a light": "model=ridge&n=2000&d=20&corr=0.9&schedule=switch&sampling=reshuffle&momentum=0.5&x_axis=time",
    "a 100-seed": "momentum=0.5&repeats=100&x_axis=time",
}


class Waits(NamedTuple):
    median: float  # milliseconds, like the next two
    p95: float
    cpu: float  # of the servers, for each move
    moves: int

    def __str__(self) -> str:
        return f"p95 {self.p95:.0f} ms (median {self.median:.0f} ms, {self.moves} moves, {self.cpu:.0f} ms of CPU each)"


def cpu_seconds(servers: Sequence[Server]) -> float:
    return sum(sum(psutil.Process(server.pid).cpu_times()[:2]) for server in servers)


@contextlib.asynccontextmanager
async def seated(url: str, size: int) -> AsyncIterator[list[Student]]:
    async with contextlib.AsyncExitStack() as room:
        yield [await room.enter_async_context(Student(url)) for _ in range(size)]


@contextlib.asynccontextmanager
async def in_playground(url: str, size: int) -> AsyncIterator[list[Student]]:
    """A class in which everyone has their own data."""
    async with seated(url, size) as students:
        await asyncio.gather(*(student.open("", f"seed={next(SEEDS)}") for student in students))
        yield students


async def keep_sliding(students: list[Student], servers: Sequence[Server], seconds: float) -> Waits:
    """Waits count from when a move was due, so a backlog is not hidden."""
    waits: list[float] = []

    async def slide(student: Student, rng: random.Random) -> None:
        (slider,) = (slider for slider in student.drawn("slider") if slider.id.endswith("-momentum"))
        values = np.arange(slider.min + slider.step, slider.max, slider.step).round(6).tolist()
        rng.shuffle(values)
        for due, value in zip(np.arange(rng.uniform(0, PERIOD), seconds, PERIOD), itertools.cycle(values)):
            await asyncio.sleep(start + due - time.perf_counter())
            await student.slide(slider, value)
            waits.append(1e3 * (time.perf_counter() - start - due))

    cpu, start = cpu_seconds(servers), time.perf_counter()
    await asyncio.gather(*(slide(student, random.Random(next(SEEDS))) for student in students))
    median, p95 = np.percentile(waits, [50, 95])
    return Waits(median, p95, 1e3 * (cpu_seconds(servers) - cpu) / len(waits), len(waits))


async def one_process(server: Server, size: int = 60, seconds: float = 20) -> Rows:
    async with in_playground(server.url, size) as students:
        waits = await keep_sliding(students, [server], seconds)
    what = f"{size} students on their own data, each moving a slider every {PERIOD:g} s, one process"
    return [(what, str(waits), "p95 at most 150 ms")]


async def two_replicas(url: str, replicas: list[Server], size: int = 120, seconds: float = 20) -> Rows:
    async with in_playground(url, size) as students:
        waits = await keep_sliding(students, replicas, seconds)
    return [(f"{size} such students, two replicas behind nginx", str(waits), "p95 at most 300 ms")]


async def largest_class(url: str, servers: list[Server], size: int = 240, seconds: float = 8) -> Rows:
    """Bisects up to `size`, to a sixteenth of it."""
    passed, failed, best = 0, size + 1, "none"
    while failed - passed > max(1, size // 16 + 1):
        trial = (passed + failed) // 2
        async with in_playground(url, trial) as students:
            try:
                waits = await asyncio.wait_for(keep_sliding(students, servers, seconds), seconds + 2)
            except TimeoutError:  # a backlog
                waits = None
        if waits and waits.p95 < 500:
            passed, best = trial, f"{trial} students: {waits}"
        else:
            failed = trial
    beyond = f"{failed} were too many" if failed <= size else "no larger class was tried"
    where = "one process" if len(servers) == 1 else f"{len(servers)} replicas"
    return [(f"Largest class with p95 under 500 ms, {where}", f"{best}; {beyond}", "reported")]


async def beside_sweeps(server: Server, size: int = 60, seconds: float = 16) -> Rows:
    what = f"{size} such students, while three others keep running the largest sweep allowed"
    return [
        (f"{what}, of {kind}", await _beside(server, largest_sweep(kind), size, seconds), "p95 under 500 ms")
        for kind in SWEEPS
    ]


async def _beside(server: Server, sweep: str, size: int, seconds: float) -> str:
    finished = []

    async def keep_sweeping() -> None:
        while True:
            async with Student(server.url) as student:
                await student.open("tune", f"{sweep}&seed={next(SEEDS)}")
                finished.append(student)

    async with in_playground(server.url, size) as students, asyncio.TaskGroup() as group:
        sweepers = [group.create_task(keep_sweeping()) for _ in range(3)]
        waits = await keep_sliding(students, [server], seconds)
        for sweeper in sweepers:
            sweeper.cancel()
    return f"{waits}; sweeps finished: {len(finished)}"


async def same_link(server: Server, size: int = 60) -> Rows:
    rows = []
    for name, link in SHARED_LINKS.items():
        async with seated(server.url, size) as students:
            query, start = f"{link}&seed={next(SEEDS)}", time.perf_counter()
            await asyncio.gather(*(student.open("", query) for student in students))
            seconds = time.perf_counter() - start
        measured = f"last answer after {seconds:.2f} s; computations: {computations(students)}"
        rows.append((f"{size} students open {name} uncached link at once", measured, "within 3 s; one computation"))
    return rows


def computations(students: list[Student]) -> int:
    """How many different charts they were sent."""
    return len({student.drawn("bidi_component")[-1].SerializeToString() for student in students})


async def abandoned(server: Server) -> Rows:
    rows = []
    for name, page, query in (("sweep", "tune", largest_sweep("long runs")), ("problem", "", largest_problem())):
        lags = [await work_after_leaving(server, page, query, stay) for stay in (1.5, 0.8, 0.4, 0.1)]
        what = f"Server CPU goes on after a student leaves the largest {name} allowed, worst of {len(lags)}"
        rows.append((what, f"under {max(lags) + 0.05:.2f} s", "at most 0.5 s"))
    return rows


async def work_after_leaving(server: Server, page: str, query: str, stay: float) -> float:
    async with Student(server.url) as student:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(student.open(page, f"{query}&seed={next(SEEDS)}"), stay)
            raise RuntimeError("The work was done before it could be abandoned.")
    left = busy = time.perf_counter()
    while time.perf_counter() < min(busy + 0.7, left + 30):
        before = cpu_seconds([server])
        await asyncio.sleep(0.05)
        if cpu_seconds([server]) - before > 0.015:  # an idle server gains one 10 ms tick at most
            busy = time.perf_counter()
    return busy - left
