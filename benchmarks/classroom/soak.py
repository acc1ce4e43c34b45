"""A long, mixed class: every page, uploads, lost connections, and students who come and go."""

import asyncio
import collections
import io
import random

import numpy as np

from benchmarks.classroom.memory import peak
from benchmarks.classroom.scenarios import PERIOD, SEEDS, Rows
from benchmarks.classroom.student import Student
from benchmarks.serving import Server

_PAGES = {"": 8, "landscape": 3, "lessons": 3, "tune": 1, "data": 2}  # with their shares of the visits
_UPLOAD_ROWS = {500: 12, 5000: 7, 50_000: 1}  # from 80 kB to 8 MB


async def soak(server: Server, size: int = 60, seconds: float = 60) -> Rows:
    done: collections.Counter[str] = collections.Counter()
    errors: collections.Counter[str] = collections.Counter()
    files = {rows: _table(rows) for rows in _UPLOAD_ROWS}

    async def attend(rng: random.Random) -> None:
        while True:
            await asyncio.sleep(rng.uniform(0, 2 * PERIOD))
            try:
                async with Student(server.url) as student:
                    await student.open("", f"seed={next(SEEDS)}")
                    for page in rng.choices(list(_PAGES), list(_PAGES.values()), k=4):
                        await _visit(student, page, rng, files, done)
            except Exception as error:
                errors[repr(error)] += 1

    peaks = []
    async with asyncio.TaskGroup() as group:
        students = [group.create_task(attend(random.Random(number))) for number in range(size)]
        for _ in range(10):
            await asyncio.sleep(seconds / 10)
            peaks.append(f"{peak(server):.0f}")
        for student in students:
            student.cancel()
    tracebacks = server.log.read_text().count("Traceback (most recent call last)")
    if tracebacks:
        print(server.log.read_text())
    what = f"Soak of {size} students for {seconds:g} s"
    counts = ", ".join(f"{count:,} {kind}" for kind, count in done.items())
    commonest = "".join(f"; {count} × {error}" for error, count in errors.most_common(3))
    return [
        (f"{what}: errors", f"{errors.total()} shown and {tracebacks} logged, in {counts}{commonest}", "none"),
        (f"{what}: peak resident memory in each tenth", f"{', '.join(peaks)} MB", "levels off under 1 GB"),
    ]


async def _visit(
    student: Student, page: str, rng: random.Random, files: dict[int, bytes], done: collections.Counter[str]
) -> None:
    await student.open(page)
    done["pages"] += 1
    if page == "data":
        (rows,) = rng.choices(list(_UPLOAD_ROWS), list(_UPLOAD_ROWS.values()))
        own_row = ",".join(f"{rng.gauss():.4f}" for _ in range(21))  # so that no two uploads are the same file
        await student.upload("measurements.csv", files[rows] + own_row.encode())
        done["uploads"] += 1
    for _ in range(4):
        await asyncio.sleep(rng.uniform(0.5, 1.5) * PERIOD)
        if rng.random() < 0.05:
            await student.reconnect()
            done["reconnects"] += 1
        elif sliders := [s for s in student.drawn("slider") if not s.disabled and not s.options]:
            slider = rng.choice(sliders)
            await student.slide(slider, rng.choice(np.arange(slider.min, slider.max, slider.step).round(6)))
            done["moves"] += 1


def _table(rows: int) -> bytes:
    features = np.random.default_rng(rows).standard_normal((rows, 20))
    header, text = ",".join([*(f"x{j}" for j in range(20)), "y"]), io.BytesIO()
    np.savetxt(text, np.c_[features, features[:, :3].sum(axis=1)], "%.4f", ",", header=header, comments="")
    return text.getvalue()
