"""How fast a sweep runs, and how fast the scrubber redraws."""

import asyncio
import contextlib
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import SGDClassifier
from threadpoolctl import threadpool_limits

import sgdlab
from benchmarks import serving
from benchmarks.classroom import servers
from benchmarks.classroom.scenarios import SEEDS, cpu_seconds
from benchmarks.classroom.student import Student
from benchmarks.timing import Row, best, faster

EPOCHS = 30
STEPS = np.geomspace(1e-4, 0.05, 20)
#: One input event for each animation frame, timed until the browser has painted it.
_DRAG = """async () => {
    const slider = document.querySelector('.lab-scrub input'), times = [];
    for (let move = 0; move < 100; move++) {
        await new Promise(requestAnimationFrame);
        const start = performance.now();
        slider.value = move % (Number(slider.max) + 1);
        slider.dispatchEvent(new Event('input'));
        await new Promise((done) => setTimeout(done));
        times.push(performance.now() - start);
    }
    return times;
}"""


def measure() -> list[Row]:
    """Rows of (what, measured, target)."""
    return [*_against_scikit_learn(), *_frames()]


def _against_scikit_learn() -> list[Row]:
    """Each cell against one plain fit. A sweep of λ also has to find a reference optimum for each λ."""
    data, lams = sgdlab.simulate(), np.geomspace(1e-3, 1, 20)
    fixed = {"learning_rate": "constant", "fit_intercept": False, "max_iter": EPOCHS, "tol": None, "random_state": 0}

    def loop() -> None:
        for lam in lams:
            for step in STEPS:
                SGDClassifier("log_loss", alpha=lam, eta0=step, **fixed).fit(data.X, data.y)

    def sweep(second: dict[str, Any], **settings: Any) -> Callable[[], object]:
        method, over = sgdlab.Method(sampling="reshuffle", **settings), {"step": STEPS} | second  # as it draws
        return lambda: sgdlab.sweep(sgdlab.Problem(data), method, over, epochs=EPOCHS, threads=1)

    momenta = {"momentum": np.arange(20) / 20}
    sweeps = {
        "step × momentum": sweep(momenta),
        "step × momentum, switching and averaged": sweep(momenta, schedule="switch", average_from=0.75),
        "step × λ": sweep({"lam": lams}),
        "step × batch size": sweep({"batch": range(1, 21)}),
    }
    with threadpool_limits(1):
        theirs, *ours = best(loop, *sweeps.values(), rounds=4)
    what = "20 × 20 sweep of {} on one thread, against 400 plain SGD fits in scikit-learn"
    return [
        (what.format(name), faster(taken, theirs), "at least 8×, aim 12×")
        for name, taken in zip(sweeps, ours, strict=True)
    ]


def in_class(size: int = 30) -> list[Row]:
    """SGDLAB_RELEASE names a checkout of the last release, with its own .venv, to measure beside this one."""
    what = f"{size} students each start their own step × momentum sweep"
    with servers.dashboard() as server:
        first, last, cpu = asyncio.run(_all_sweep(server, size))
    against = "the release was not measured"
    if release := os.environ.get("SGDLAB_RELEASE"):
        command = [str(Path(release, ".venv/bin/python")), "deploy/start.py"]
        with (
            tempfile.TemporaryDirectory() as own,
            serving.serve(command=command, cwd=Path(release), env=servers.image_limits() | {"TMPDIR": own}) as server,
        ):
            _, before, cpu_before = asyncio.run(_all_sweep(server, size))
        against = f"{before / last:.1f}× sooner than the release's {before:.1f} s and {cpu_before:.1f} s of CPU"
    return [
        (f"{what}: the last first picture", f"{first:.1f} s", "within 3 s"),
        (f"{what}: all done", f"{last:.1f} s, with {cpu:.1f} s of CPU; {against}", "3× sooner, aim 5 s"),
    ]


class _Watcher(Student):
    pictured = 0.0  # when a chart first had a best cell to mark

    def _take(self, message: Any) -> bool:
        if not self.pictured and b'"star"' in message.delta.new_element.bidi_component.SerializeToString():
            self.pictured = time.perf_counter()
        return super()._take(message)


async def _all_sweep(server: serving.Server, size: int) -> tuple[float, float, float]:
    """Seconds to the last first picture and to the last whole one, and the server's CPU seconds."""

    async def sweep(student: Student) -> None:
        await student.open("tune", f"algorithm=sgd&sweep_y=momentum&seed={next(SEEDS)}")

    async with contextlib.AsyncExitStack() as room:
        early, *students = [await room.enter_async_context(_Watcher(server.url)) for _ in range(size + 1)]
        await sweep(early)  # so that nothing is left to compile
        cpu, start = cpu_seconds([server]), time.perf_counter()
        await asyncio.gather(*map(sweep, students))
        last, cpu = time.perf_counter() - start, cpu_seconds([server]) - cpu
    assert all(student.pictured for student in students)
    return max(student.pictured for student in students) - start, last, cpu


def _frames() -> list[Row]:
    what, target = "One frame of the scrubber, two charts, in Chromium", "under 33 ms"
    if serving.CHROMIUM is None:
        return [(what, "not measured: Chromium is not installed", target)]
    with serving.serve() as server, serving.chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(f"{server.url}/tune")
        page.get_by_text("Best: ").wait_for(timeout=90_000)
        serving.settle(page, 2)
        times = page.evaluate(_DRAG)
    return [(what, f"median {statistics.median(times):.0f} ms, p95 {np.quantile(times, 0.95):.0f} ms", target)]
