"""What a class does to a server. Each scenario returns rows of (what, measured, target)."""

import asyncio
import contextlib
import itertools
import json
import random
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any, NamedTuple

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
    cpu: float  # of the servers in all, for each move
    moves: int
    reruns: int  # moves after which the whole page ran again

    def __str__(self) -> str:
        return f"p95 {self.p95:.0f} ms (median {self.median:.0f} ms, {self.moves} moves, {self.reruns} reruns)"

    @property
    def with_cpu(self) -> str:
        return f"{self}, {self.cpu:.1f} ms of CPU a move"


def cpu_seconds(servers: Sequence[Server]) -> float:
    return sum(sum(psutil.Process(server.pid).cpu_times()[:2]) for server in servers)


@contextlib.asynccontextmanager
async def seated(url: str, size: int) -> AsyncIterator[list[Student]]:
    async with contextlib.AsyncExitStack() as room:
        yield [await room.enter_async_context(Student(url)) for _ in range(size)]


@contextlib.asynccontextmanager
async def in_playground(url: str, size: int) -> AsyncIterator[list[Student]]:
    """A class in which everyone has their own data, and has made the first move, which always reruns the page."""

    async def arrive(student: Student) -> None:
        await student.open("", f"seed={next(SEEDS)}")
        await student.slide(student.slider("momentum"), 0.99)

    async with seated(url, size) as students:
        await asyncio.gather(*map(arrive, students))
        yield students


def _stops(slider: Any, rng: random.Random) -> Iterator[float]:
    """Its values but the ends, in a random order."""
    values = np.arange(slider.min + slider.step, slider.max, slider.step).round(6).tolist()
    return itertools.cycle(rng.sample(values, len(values)))


async def keep_sliding(students: list[Student], servers: Sequence[Server], seconds: float) -> Waits:
    """Waits count from when a move was due, so a backlog is not hidden. One that outlasts the time is cut short."""
    waits: list[float] = []

    async def slide(student: Student, rng: random.Random) -> None:
        slider = student.slider("momentum")
        for due, value in zip(np.arange(rng.uniform(0, PERIOD), seconds, PERIOD), _stops(slider, rng), strict=False):
            if time.perf_counter() < start + seconds + PERIOD:
                await asyncio.sleep(start + due - time.perf_counter())
                await student.slide(slider, value)
            waits.append(1e3 * (time.perf_counter() - start - due))

    runs, cpu, start = sum(student.runs for student in students), cpu_seconds(servers), time.perf_counter()
    await asyncio.gather(*(slide(student, random.Random(next(SEEDS))) for student in students))
    median, p95 = np.percentile(waits, [50, 95])
    reruns = sum(student.runs for student in students) - runs
    return Waits(median, p95, 1e3 * (cpu_seconds(servers) - cpu) / len(waits), len(waits), reruns)


async def keep_dragging(student: Student, name: str, seconds: float) -> float:
    """The updates a second of a hand that never rests, on a screen that draws 60 frames a second.

    Between drags it moves another slider, so that no frame comes from the cache.
    """
    rng, frames, end = random.Random(next(SEEDS)), 0, time.perf_counter() + seconds
    slider, other = student.slider(name), student.slider("momentum" if name == "corr" else "corr")
    others = _stops(other, rng)
    while time.perf_counter() < end:
        for value in itertools.islice(_stops(slider, rng), 50):
            frames += await student.drag(slider, value)
            await asyncio.sleep(1 / 60)
            if time.perf_counter() > end:
                return frames / seconds
        await student.release(slider, value)
        await student.slide(other, next(others))
    return frames / seconds


async def one_process(server: Server, size: int = 60, seconds: float = 20) -> Rows:
    async with in_playground(server.url, size) as students:
        waits = await keep_sliding(students, [server], seconds)
    what = f"{size} students on their own data, each moving a slider every {PERIOD:g} s, one process"
    return [(what, waits.with_cpu, "p95 at most 150 ms")]


async def dragging(server: Server, size: int = 60, seconds: float = 16) -> Rows:
    rows, hands = [], size // 3 + (size < 3)
    async with in_playground(server.url, max(size, 2)) as students:
        for name in ("momentum", "corr"):
            drags = (keep_dragging(student, name, seconds) for student in students[:hands])
            waits, *rates = await asyncio.gather(keep_sliding(students[hands:], [server], seconds), *drags)
            what = f"{size} students on one process, {hands} of them dragging {name} without rest"
            measured = f"{np.median(rates):.1f} updates a second (least {min(rates):.1f}); the rest {waits}"
            rows.append((what, measured, "5 a second; p95 at most 300 ms"))
    return rows


async def two_replicas(url: str, replicas: list[Server], size: int = 200, seconds: float = 20) -> Rows:
    async with in_playground(url, size) as students:
        waits = await keep_sliding(students, replicas, seconds)
    what = f"{size} students on their own data, each moving a slider every {PERIOD:g} s, two replicas behind nginx"
    return [(what, waits.with_cpu, "p95 at most 300 ms")]


async def largest_class(url: str, servers: list[Server], size: int = MOST_STUDENTS, seconds: float = 6) -> Rows:
    """Tries `size`, then bisects to a sixteenth of it. Those who take no part in a trial stay connected."""
    passed, failed, best, trial = 0, size + 1, "none", size
    async with in_playground(url, size) as students:
        while failed - passed > size // 16 + 1:
            if (waits := await keep_sliding(students[:trial], servers, seconds)).p95 <= 300:
                passed, best = trial, f"{trial} students: {waits.with_cpu}"
            else:
                failed = trial
            trial = (passed + failed) // 2
    beyond = f"{failed} were too many" if failed <= size else "no larger class was tried"
    where = "one process" if len(servers) == 1 else f"{len(servers)} replicas"
    return [(f"Largest class with p95 within 300 ms, {where}", f"{best}; {beyond}", f"{200 * len(servers)} at best")]


async def beside_sweeps(server: Server, size: int = 60, seconds: float = 16) -> Rows:
    what = f"{size} such students, while three others keep running the largest sweep allowed"
    return [
        (f"{what}, of {kind}", await _beside(server, largest_sweep(kind), size, seconds), "p95 under 500 ms")
        for kind in SWEEPS
    ]


async def _beside(server: Server, sweep: str, size: int, seconds: float) -> str:
    finished = []
    async with Student(server.url) as early:  # so that nothing is left to compile
        await early.open("tune", "algorithm=sgd&sweep_y=momentum&epochs=1")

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
    return len({json.dumps(student.frame["figures"]) for student in students})


async def abandoned(server: Server) -> Rows:
    rows = []
    for name, page, query in (("sweep", "tune", largest_sweep("long runs")), ("problem", "", largest_problem())):
        spent = [await work_after_leaving(server, page, query, stay) for stay in (1.5, 0.8, 0.4, 0.1)]
        what = f"Server CPU after a student leaves the largest {name} allowed, worst of {len(spent)}"
        rows.append((what, f"{max(spent):.2f} s", "at most 0.5 s"))
    return rows


async def work_after_leaving(server: Server, page: str, query: str, stay: float) -> float:
    """The CPU seconds until the server is idle, freeing the memory included."""
    async with Student(server.url) as student:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(student.open(page, f"{query}&seed={next(SEEDS)}"), stay)
            raise RuntimeError("The work was done before it could be abandoned.")
    left = cpu_seconds([server])
    for _ in range(30):
        before = cpu_seconds([server])
        await asyncio.sleep(1)
        if cpu_seconds([server]) - before < 0.025:
            break
    return cpu_seconds([server]) - left
