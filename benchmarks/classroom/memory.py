"""The most that one student can make a server hold, request after request, and what is left when they go."""

import asyncio
import io
import re
from collections.abc import Awaitable, Callable
from pathlib import Path

import numpy as np
import openpyxl
import psutil

from benchmarks.classroom.heavy import LIMITS
from benchmarks.classroom.scenarios import SEEDS, Rows, cpu_seconds, seated, work_after_leaving
from benchmarks.classroom.student import PageError, Student
from benchmarks.serving import Server

GRACE = 5  # seconds for which this server keeps a closed tab
ENVIRONMENT = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": str(GRACE)}


def resident(server: Server) -> float:
    return psutil.Process(server.pid).memory_info().rss / 1e6


def peak(server: Server) -> float:
    """The most megabytes resident since the last call, as Linux records it."""
    folder = Path("/proc", str(server.pid))
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", (folder / "status").read_text())
    (folder / "clear_refs").write_text("5")
    return int(kilobytes) * 1024 / 1e6


async def exhausting(server: Server) -> Rows:
    """One server takes them all, in turn."""
    rows, peaks = [], []
    for what, request in _REQUESTS.items():
        cpu = cpu_seconds([server])
        said = await request(server)
        peaks.append(peak(server))
        rows.append((what, f"{said}; {cpu_seconds([server]) - cpu:.1f} s of CPU, peak {peaks[-1]:.0f} MB", ""))
    return [*rows, ("Peak memory over all of these", f"{max(peaks):.0f} MB", "under 1 GB")]


async def _full_cache(server: Server) -> str:
    """With small arrays, which the C library is slowest to give back."""
    async with Student(server.url) as student:
        for _ in range(LIMITS.cache_mb // 3):
            await student.open("", f"seed={next(SEEDS)}")
    return f"{resident(server):.0f} MB resident"


async def _expectations(server: Server) -> str:
    before = resident(server)
    async with Student(server.url) as student:
        for size, scale in [(100, 1), (100, 0.5), (100, 0.2), (150, 1)]:
            theory = f"algorithm=sgd&model=ridge&epochs=1&theory=true&step_scale={scale}"
            await student.open("", f"{theory}&n={size}&d={size}")
        return f"{resident(server) - before:+.0f} MB stay"


async def _stray_cell(server: Server) -> str:
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["a", "b", "y"], *np.random.default_rng(0).standard_normal((50, 3)).tolist()]:
        book.active.append(row)
    book.active["X499999"] = "x"
    book.save(file)
    async with Student(server.url) as student:
        return await upload(student, "stray.xlsx", file.getvalue())


async def _sparse_tabs(server: Server) -> str:
    def rows(seed: int) -> bytes:
        columns = np.random.default_rng(seed).integers(1, 500, (12_000, 2))
        return "".join(f"{k % 2} {a}:1 {b + 500}:1\n" for k, (a, b) in enumerate(columns)).encode()

    before = resident(server)
    async with seated(server.url, 10) as tabs:
        said = {await upload(tab, "rows.svm", rows(seed)) for seed, tab in enumerate(tabs)}
        return f"{' or '.join(said)}, {(resident(server) - before) / 10:.0f} MB a tab"


async def _separable(server: Server) -> str:
    spent = await work_after_leaving(server, "", "algorithm=sgd&n=1000&d=500&lam=0&row_spread=2&repeats=4", 0.3)
    return f"{spent:.2f} s of CPU after it"


async def _largest_files(server: Server) -> str:
    def table(seed: int) -> bytes:
        rows = LIMITS.max_cells // 100
        cells = np.full((rows, 100, 4), ord(","), np.uint8)
        cells[..., :3] = np.random.default_rng(seed).integers(ord("1"), ord("9") + 1, (rows, 100, 3), np.uint8)
        cells[:, -1, -1] = ord("\n")
        return ",".join(f"x{j}" for j in range(100)).encode() + b"\n" + cells.tobytes()

    async with seated(server.url, 2) as tabs:
        said = [await upload(tab, "large.csv", table(seed)) for seed, tab in enumerate(tabs)]
        held = resident(server)
    await asyncio.sleep(GRACE)
    return f"{' and '.join(said)}; closing frees {held - resident(server):.0f} MB"


async def _largest_problems(server: Server) -> str:
    size = f"algorithm=sgd&n={LIMITS.max_cells // 100}&d=100&epochs=1"
    visits = {"": "", "tune": "&sweep_x_count=3", "data": "", "landscape": "&surface=problem"}
    async with seated(server.url, len(visits)) as tabs:
        queries = [f"{size}{more}&seed={next(SEEDS)}" for more in visits.values()]
        await asyncio.gather(*map(Student.open, tabs, visits, queries, strict=True))
    return "all answered"


async def upload(student: Student, name: str, content: bytes) -> str:
    await student.open("data", "n=100")
    try:
        await student.upload(name, content)
    except PageError as error:
        if not re.search("is not in use|was not opened", str(error)):
            raise
        return "refused for want of room" if "has room for" in str(error) else "refused with a reason"
    return "shown"


_REQUESTS: dict[str, Callable[[Server], Awaitable[str]]] = {
    "A class fills the cache with its runs": _full_cache,
    "The exact expectation at n = d = 100, for three steps, then at 150": _expectations,
    "A small workbook with one stray cell in row 499,999": _stray_cell,
    "Ten tabs, each with its own sparse file of 12,000 × 1,000": _sparse_tabs,
    "A tab closes while the server looks for the optimum of separable data": _separable,
    "Two tabs each upload a table of the most cells allowed": _largest_files,
    "Four tabs at once, each on its own problem of the most cells allowed": _largest_problems,
}
