"""A real mouse on a slider: how often the curves move while it is held, and what letting go costs the server."""

import statistics
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from benchmarks.serving import ROOT, Server, chromium, serve, settle
from benchmarks.timing import Row, duration

RELEASE = "822dfee"
_VIEWPORT = {"width": 1366, "height": 768}
#: Notes the time of each of the browser's frames in which the first chart's canvas has new curves.
_COUNT = """() => {
  let last;
  window.painted = [];
  (function look() {
    const figure = document.querySelector('.js-plotly-plot').sketch?.figure;
    const curves = figure?.data.map(({y}) => y.bdata).join();
    if (curves && curves !== last) painted.push(performance.now() / 1000);
    last = curves;
    requestAnimationFrame(look);
  })();
}"""
#: What is dragged, on which view, in how many seconds, and the target. The hand passes about 40 stops a second.
_DRAGS = [
    ("a method setting, on the opening view", "momentum", "/?", 2.0, "20, aim 30"),
    ("a data setting, on the opening view", "corr", "/?", 2.0, "20, aim 30"),
    (
        "the step, on moons with the default network",
        "step_scale",
        "/?dataset=moons&model=network&algorithm=sgd&controls=step_scale&",
        0.8,
        "10, aim 20",
    ),
    ("the momentum, on the Landscape", "race_momentum", "/landscape?", 2.0, ""),
]


def updates() -> Iterator[Row]:
    with chromium() as browser, serve() as server:
        page = browser.new_page(viewport=_VIEWPORT)
        for what, slider, view, seconds, target in _DRAGS:
            # Each drag has its own seed, so that nothing comes from the cache. The first warms up.
            rates = [_rate(page, f"{server.url}{view}seed={seed}", slider, seconds) for seed in range(4)]
            yield f"Updates a second while dragging {what}", f"{statistics.median(rates[1:]):.0f}", target


def _rate(page: Any, url: str, slider: str, seconds: float) -> float:
    page.goto(url)
    settle(page, 2)
    page.evaluate(_COUNT)
    _press(page, slider)
    page.mouse.move(*_along(page, slider, 0.05))
    page.locator(".lab-sketch").first.wait_for()
    (left, y), (right, _) = _along(page, slider, 0.05), _along(page, slider, 0.85)
    since, began = page.evaluate("performance.now() / 1000"), time.perf_counter()
    while (share := (time.perf_counter() - began) / seconds) < 1:
        page.mouse.move(left + share * (right - left), y)
    count, took = page.evaluate("t => [painted.filter(at => at > t).length, performance.now() / 1000 - t]", since)
    page.mouse.up()
    return count / took


def _press(page: Any, slider: str) -> None:
    page.locator(f".st-key-{slider}").get_by_role("slider").locator("xpath=../..").hover()
    page.mouse.down()


def _along(page: Any, slider: str, share: float) -> tuple[float, float]:
    track = page.locator(f".st-key-{slider}").get_by_role("slider").locator("xpath=../../..").bounding_box()
    return track["x"] + share * track["width"], track["y"] + track["height"] / 2


def released_moves() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        with subprocess.Popen(["git", "archive", RELEASE], cwd=ROOT, stdout=subprocess.PIPE) as git:
            tarfile.open(fileobj=git.stdout, mode="r|").extractall(folder)  # noqa: SIM115
        released = {"script": Path(folder, "app.py"), "cwd": folder, "env": {"PYTHONPATH": f"{folder}/core"}}
        page, costs = browser.new_page(viewport=_VIEWPORT), []
        for options in ({}, released):
            with serve(**options) as server:
                costs.append([_cpu_of_a_move(page, server, slider) for slider in ("momentum", "corr")])
    for what, ours, theirs in zip(("a method setting", "a data setting"), *costs, strict=True):
        measured = f"{theirs / ours:.1f}× less ({duration(ours)} against {duration(theirs)})"
        yield f"Server CPU for one released move of {what}, against the release", measured, "2.5× less"


def _cpu_of_a_move(page: Any, server: Server, slider: str, moves: int = 20) -> float:
    """The mouse takes the thumb to one new stop and lets go. The first moves warm up."""
    page.goto(server.url)
    settle(page, 2)
    process, used = psutil.Process(server.pid), []
    for move in range(1, moves + 4):
        link = page.url
        _press(page, slider)
        page.mouse.move(*_along(page, slider, 0.028 * move))
        page.mouse.up()
        page.wait_for_function("link => location.href !== link", arg=link)
        page.wait_for_timeout(200)
        settle(page, 2)
        used.append(sum(process.cpu_times()[:2]))
    return (used[-1] - used[-1 - moves]) / moves
