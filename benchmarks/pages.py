"""The dashboard in Chromium: from start to first chart, and from a key press to the redrawn frame."""

import contextlib
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from benchmarks.catalogue import AT_SIZES, METHODS, SIZES
from benchmarks.serving import chromium, serve, settle
from benchmarks.timing import Row, duration, faster
from sgdlab.settings.run import METRICS

#: Resolves just after the first frame in which the first `count` charts have all changed since the next key press.
_WATCH = """count => {
  const charts = () => [...document.querySelectorAll('.js-plotly-plot')].filter(c => c.calcdata).slice(0, count);
  // A held slider's curves are painted on a canvas, from arrays that are still packed.
  const drawn = chart => (chart.sketch?.figure ?? chart.figure)?.data.map(({y}) => y?.bdata).join()
    ?? chart._fullData.map(({y = []}) => [y.length, y[0], y[y.length >> 1], y.at(-1)]).join();
  const before = charts().map(drawn);
  window.redrawn = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error('The charts did not change.')), 20000);
    addEventListener('keydown', press => {
      let blank = 0;
      const look = () => {
        const now = charts();
        blank += now.length < count;
        if (now.length < count || now.some((chart, k) => drawn(chart) === before[k])) requestAnimationFrame(look);
        else setTimeout(() => resolve([(performance.now() - press.timeStamp) / 1000, blank]));
      };
      requestAnimationFrame(look);
    }, {once: true, capture: true});
  });
}"""
_NO_STATISTICS = {"STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false"}
_VIEWPORT = {"width": 1400, "height": 1000}


def starting() -> Iterator[Row]:
    with chromium() as browser, tempfile.TemporaryDirectory() as empty:
        fresh = {"env": {"NUMBA_CACHE_DIR": empty, "PYTHONDONTWRITEBYTECODE": ""}}
        what = "From starting to the first chart"
        yield f"{what}, with nothing compiled", duration(_first_chart(browser, fresh)), "10 s"
        turns = [(_first_chart(browser, fresh), _first_chart(browser, _baseline(empty))) for _ in range(3)]
        ours, theirs = map(min, zip(*turns, strict=True))
        measured = f"{ours / theirs:.2f}× its time ({duration(ours)} against {duration(theirs)})"
        yield f"{what} once compiled, against a page that solves nothing", measured, "at most 1.1×"


def redraws() -> Iterator[Row]:
    with chromium() as browser, tempfile.TemporaryDirectory() as empty:
        page = browser.new_page(viewport=_VIEWPORT)
        with serve(**_baseline(empty)) as baseline:
            theirs, _ = redraw(page, baseline.url, "momentum", presses=20)
        with serve() as server:
            ours, blank = redraw(page, server.url, "momentum", presses=20)
            yield "Key press to redraw, against a page that solves nothing", faster(ours, theirs), "3×, aim 5×"
            yield "Blank frames in those redraws", str(blank), "0"
            yield from _landscape(page, server.url, ours)


def _baseline(folder: str) -> dict[str, Any]:
    """Started in an empty folder, it gets none of our configuration."""
    return {"script": Path(__file__).with_name("baseline_app.py"), "cwd": folder, "env": _NO_STATISTICS}


@contextlib.contextmanager
def _dashboard() -> Iterator[tuple[Any, str]]:
    """A browser's page, and a server's address."""
    with chromium() as browser, serve() as server:
        yield browser.new_page(viewport=_VIEWPORT), server.url


def _first_chart(browser: Any, options: dict[str, Any]) -> float:
    with browser.new_page() as page:
        start = time.perf_counter()
        with serve(**options) as server:
            page.goto(server.url)
            settle(page, 2)
            return time.perf_counter() - start


def redraw(page: Any, url: str, slider: str, charts: int = 2, presses: int = 3) -> tuple[float, int]:
    """The median time, each press being a cache miss, and the number of frames with a chart missing."""
    page.goto(url)
    settle(page, charts)
    results = []
    for _ in range(presses + 1):
        page.wait_for_timeout(300)
        page.locator(f".st-key-{slider}").get_by_role("slider").focus()
        page.evaluate(_WATCH, charts)
        page.keyboard.press("ArrowRight")
        results.append(page.evaluate("redrawn"))
    return statistics.median(seconds for seconds, _ in results[1:]), sum(blank for _, blank in results)


def _landscape(page: Any, url: str, playground: float) -> Iterator[Row]:
    step, _ = redraw(page, f"{url}/landscape", "race_scale", presses=10)
    yield "Landscape: a new step", f"{step / playground:.1f}× the Playground's time ({duration(step)})", "at most 2×"
    page.goto(f"{url}/landscape?surface=formula")
    settle(page, 2)
    times = []
    for formula in ("x^4 + 3y^2 - x*y", "sin(x)*cos(y) + x^2/9", "(1-x)^2 + 50(y-x^2)^2", "exp(x/3) + log(1+y^2) - x"):
        page.locator(".st-key-formula input").fill(formula)
        page.evaluate(_WATCH, 2)
        page.keyboard.press("Enter")
        times.append(page.evaluate("redrawn")[0])
    yield "Landscape: a new formula, slowest of four", duration(max(times)), "1 s"


def every_page() -> Iterator[Row]:
    with _dashboard() as (page, url):

        def at_sizes(path: str, slider: str) -> str:
            return " / ".join(duration(redraw(page, f"{url}{path}n={n}", slider)[0]) for n in SIZES)

        yield f"Playground redraw, {AT_SIZES}: a method setting", at_sizes("/?seed=1&", "momentum"), ""
        yield "Playground redraw: a problem setting, so new data and all three runs", at_sizes("/?", "corr"), ""
        for name in ("landscape", "lessons", "tune", "data"):
            yield f"Opening /{name} in a loaded browser, until done, {AT_SIZES}", _openings(page, f"{url}/{name}"), ""


def every_method() -> Iterator[Row]:
    with _dashboard() as (page, url):
        queries = {name: urlencode(values) for name, values in METHODS.items()}
        each = {name: redraw(page, f"{url}/?{query}", "corr", presses=1)[0] for name, query in queries.items()}
        yield "Playground redraw on new data, each method at n = 1,000", _span(each), ""
        metrics = [metric for metric in METRICS if not metric.endswith(("accuracy", "nonzeros"))]  # they move in jumps
        each = {metric: redraw(page, f"{url}/?model=ridge&right={metric}", "corr", presses=1)[0] for metric in metrics}
        yield "Playground redraw on new data, each metric at n = 1,000", _span(each), ""


def _span(times: dict[str, float]) -> str:
    slowest = max(times, key=times.__getitem__)
    return f"{duration(min(times.values()))} to {duration(times[slowest])} ({slowest})"


def _openings(page: Any, url: str) -> str:
    times = []
    for n in (SIZES[0] // 2, *SIZES):  # the first pays for imports
        start = time.perf_counter()
        page.goto(f"{url}?n={n}&seed=7")
        settle(page)
        times.append(time.perf_counter() - start)
    return " / ".join(map(duration, times[1:]))
