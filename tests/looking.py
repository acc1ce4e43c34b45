"""What a page shows, and whether a fresh page opened on its link shows the same."""

import time
from urllib.parse import urlsplit

from playwright.sync_api import expect

from benchmarks.serving import settle

_SHOWN = """() => {
    const valueOf = control => [...control.querySelectorAll('input, [aria-checked="true"]')].map(
        part => part.ariaValueText
            ?? (["checkbox", "radio"].includes(part.type) ? part.checked : part.value || part.textContent)
    );
    const controls = [...document.querySelectorAll('[data-testid="stElementContainer"][class*="st-key-"]')]
        .filter(control => control.checkVisibility() && !control.querySelector('[type="file"], .js-plotly-plot'))
        .map(control => [control.className.match(/st-key-(\\S+)/)[1], valueOf(control)]);
    const sum = numbers => Array.from(numbers ?? []).flat().reduce((total, number) => total + (+number || 0), 0);
    return {
        link: location.pathname + location.search,
        controls: Object.fromEntries(controls.filter(([, value]) => value.length)),
        parts: [...document.querySelectorAll("[data-part], .katex-mathml, [role=alert]")].map(part => part.textContent),
        curves: [...document.querySelectorAll(".js-plotly-plot")].map(plot => (plot._fullData ?? []).map(
            trace => [trace.name, trace.line?.color, sum(trace.x).toPrecision(5), sum(trace.y).toPrecision(5)]
        )),
    };
}"""


def hold(page, name, pixels):
    """Press the mouse on a slider's thumb and move it, without letting go. Returns the text that it then shows."""
    slider = page.locator(f".st-key-{name}").get_by_role("slider")
    (thumb := slider.locator("xpath=../..")).hover()
    former, box = slider.get_attribute("aria-valuetext"), thumb.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + pixels, box["y"] + box["height"] / 2, steps=4)
    expect(slider).not_to_have_attribute("aria-valuetext", former)
    page.evaluate("new Promise(requestAnimationFrame)")
    return slider.get_attribute("aria-valuetext")


def shown(page):
    return page.evaluate(_SHOWN)


def come_to_rest(page, network):
    """Wait until nothing runs, nothing is on its way, and the page has stopped changing."""
    deadline, before = time.monotonic() + 120, None
    while time.monotonic() < deadline:
        assert not page.get_by_role("dialog").filter(has_text="Connection error").count()
        settle(page, charts=0)
        if (now := shown(page) if network.quiet else None) and now == before:
            return now
        before = now
        page.wait_for_timeout(150)
    raise AssertionError("The page never came to rest.")


def _open_folds(page):
    return set(page.locator('[data-testid="stSidebar"] details[open] > summary p').all_inner_texts())


def assert_like_a_fresh_page(page, network, file=None):
    """`file` is the upload in use, which a link does not carry."""
    come_to_rest(page, network)
    delay, network.delay = network.delay, 0
    with page.context.new_page() as fresh:
        fresh.goto(page.url)
        settle(fresh, charts=0)
        if "dataset=file" in urlsplit(page.url).query and fresh.get_by_text("Upload it to go on").count():
            fresh.locator("input[type=file]").first.set_input_files(file)
            fresh.get_by_text("Upload it to go on").wait_for(state="detached")
        for fold in _open_folds(page) ^ _open_folds(fresh):
            fresh.get_by_test_id("stSidebar").locator("summary").filter(has_text=fold).click()
        deadline = time.monotonic() + 15  # charts are drawn a little after the script has ended
        while (expected := come_to_rest(fresh, network)) != shown(page) and time.monotonic() < deadline:
            pass
    network.delay = delay
    assert shown(page) == expected
