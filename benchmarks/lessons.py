"""How long the slowest lesson takes to draw in a browser: for the first student, and for the next."""

import time
from typing import Any

from benchmarks import serving
from sgdlab.lessons import library
from sgdlab.warm import warm_all

_DRAWN = """question => document.querySelector('.st-key-lessons-question')?.textContent.includes(question)
    && document.querySelector('[data-test-script-state="notRunning"]')
    && !document.querySelector('.lab-stale, [data-stale="true"]')
    && [...document.querySelectorAll('.js-plotly-plot:not([data-old])')].filter(plot => plot.calcdata).length >= 2"""
_CLICK = """button => {
    document.querySelectorAll('.js-plotly-plot').forEach(plot => { plot.dataset.old = 1; });
    button.click();
}"""


def measure() -> list[tuple[str, str, str]]:
    """Rows of (what, measured, target). The server is new, and its kernels are in the disk cache, as in the image."""
    warm_all()
    with serving.serve() as server, serving.chromium() as browser:
        first, cached = (_walk(browser, server.url) for _ in range(2))
    return [
        ("Slowest lesson, from click to charts and verdict, first time", _slowest(first), "under 1 s"),
        ("Slowest lesson, from the shared cache", _slowest(cached), "under 1 s, with no new runs"),
    ]


def _walk(browser: Any, url: str) -> dict[str, float]:
    """Seconds for each part of each lesson, as a new student goes from the Playground through them all."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(url)
    serving.settle(page, 2)
    button, seconds = page.get_by_role("link", name="Lessons"), {}
    for lesson in (one for one in library().lessons.values() if not one.questions):
        for number, part in enumerate(lesson.parts, 1):
            start = time.perf_counter()
            button.evaluate(_CLICK)
            page.wait_for_function(_DRAWN, arg=part.question, polling=20)
            seconds[f"{lesson.name}, part {number}"] = time.perf_counter() - start
            button = page.locator(".st-key-lessons-step1 button:visible")
    page.close()
    return seconds


def _slowest(seconds: dict[str, float]) -> str:
    name, median = max(seconds, key=seconds.__getitem__), sorted(seconds.values())[len(seconds) // 2]
    return f"{seconds[name]:.2f} s ({name}); median {median:.2f} s"


if __name__ == "__main__":
    for what, measured, target in measure():
        print(f"{what}: {measured}; target {target}")
