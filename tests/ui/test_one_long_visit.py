"""A seeded walk in one visit, across pages, with uploads, pins and interruptions, on a connection that comes and goes.

SGDLAB_VISIT_STEPS makes it longer, and SGDLAB_WALK_SEED takes another way.
"""

import contextlib
import os
import random

import numpy as np
from looking import assert_like_a_fresh_page, come_to_rest
from playwright.sync_api import TimeoutError as Gone
from playwright.sync_api import expect

STEPS = int(os.environ.get("SGDLAB_VISIT_STEPS", "18"))
PAGES = ["Playground", "Landscape", "Lessons", "Tune", "Data"]
BETWEEN_CHECKS = 6
SOON = {"timeout": 3000}


class Visitor:
    """Acts without waiting for the page to answer."""

    def __init__(self, page, network, rng, folder):
        self.page, self.network, self.rng, self.folder = page, network, rng, folder
        self.sidebar, self.file = page.get_by_test_id("stSidebar"), None

    def any(self, locator):
        locator.first.wait_for(state="attached", **SOON)
        return locator.nth(self.rng.randrange(max(1, locator.count())))

    def go(self, name):
        here = self.page.locator(f'a[aria-current="page"]:has-text("{name}")')
        if not here.count():
            self.page.get_by_role("link", name=name, exact=True).click()
            here.wait_for()

    def change_page(self):
        self.go(self.rng.choice(PAGES))

    def press_keys(self):
        slider = self.any(self.page.locator('[data-testid="stSlider"] input:enabled, .lab-scrub input:enabled'))
        for _ in range(self.rng.randint(1, 3)):
            slider.press(self.rng.choice(["ArrowLeft", "ArrowRight"]), **SOON)

    def choose(self):
        self.any(self.sidebar.locator('[data-testid="stSelectbox"]:not(.st-key-dataset *) input:enabled')).click(**SOON)
        self.any(self.page.get_by_role("option")).click(**SOON)

    def change_model(self):
        self.go("Playground")
        self.sidebar.locator(".st-key-model input").click(**SOON)
        self.any(self.page.get_by_role("option")).click(**SOON)

    def take_remedy(self):
        self.page.locator(".st-key-remedy button").click(timeout=500)

    def drag(self):
        thumb = self.any(self.sidebar.locator('[data-testid="stSlider"] input:enabled')).locator("xpath=../..")
        thumb.hover(**SOON)
        box = thumb.bounding_box(**SOON)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + self.rng.randint(-40, 40), box["y"], steps=3)
        self.page.mouse.up()

    def go_back(self):
        if self.page.evaluate("navigation.canGoBack") and not self.file:  # an earlier link may name an earlier file
            self.page.go_back()

    def switch(self):
        self.any(self.page.locator('[data-testid="stCheckbox"] label:has(input:enabled)')).click(**SOON)

    def fold(self):
        self.any(self.sidebar.locator("summary")).click(**SOON)

    def pin(self):
        self.go("Playground")
        self.page.locator(".st-key-pin button:visible").click(**SOON)

    def use_or_remove_a_pin(self):
        self.go("Playground")
        self.page.get_by_role("button", name="Pins (").click(**SOON)
        self.any(self.page.get_by_role("button", name=self.rng.choice(["Use", "Remove"]), exact=True)).click(**SOON)
        come_to_rest(self.page, self.network)

    def upload(self):
        self.go("Data")
        come_to_rest(self.page, self.network)
        seed = self.rng.randrange(10**6)
        rows = np.random.default_rng(seed).normal(size=(80, 4))
        rows[:, -1] = rows[:, 0] + 2 * rows[:, -1] > 0
        self.file = self.folder / f"rows-{seed}.csv"
        np.savetxt(self.file, rows, "%.4g", ",", header="a,b,c,label", comments="")
        self.page.locator("input[type=file]").first.set_input_files(self.file)
        with contextlib.suppress(Gone):
            self.press_keys()
        self.page.wait_for_url(f"**{self.file.name}**")

    def interrupt(self):
        """Start a long run, move another control in the middle of it, and shorten the run again."""
        self.go("Playground")
        come_to_rest(self.page, self.network)
        epochs, repeats = (self.sidebar.locator(f".st-key-{name} input") for name in ("epochs", "repeats"))
        if "lecture=true" in self.page.url:
            return
        if not epochs.is_visible():
            self.sidebar.get_by_text("Epochs, seeds and stopping").click()
        epochs.press("End")
        repeats.press("End")
        with contextlib.suppress(Gone):  # a small problem may be done at once
            self.page.get_by_role("button", name="Stop", exact=True).wait_for(**SOON)
        self.sidebar.locator(".st-key-lam input").press("ArrowRight")
        for slider, key in ((repeats, "Home"), (epochs, "Home"), (epochs, "ArrowRight"), (epochs, "ArrowRight")):
            slider.press(key)


def test_a_long_visit_always_shows_what_its_link_does(visit, network, tmp_path):
    rng = random.Random(int(os.environ.get("SGDLAB_WALK_SEED", "0")))
    page = visit("/?n=200&d=5&epochs=5", through=network)
    visitor, acts = Visitor(page, network, rng, tmp_path), []
    each = ["change_page", "press_keys", "drag"] * 2 + [
        "choose", "change_model", "take_remedy", "switch", "fold", "pin", "use_or_remove_a_pin", "go_back", "upload",
        "interrupt",
    ]  # fmt: skip
    for step in range(1, STEPS + 1):
        acts = acts or rng.sample(each, len(each))
        act, network.delay = acts.pop(), rng.choice([0, 0, 0.05, 0.3])
        print(step, act, network.delay, page.url)
        with contextlib.suppress(Gone if act not in ("upload", "interrupt") else ()):  # the page had no such control
            getattr(visitor, act)()
        page.keyboard.press("Escape")
        if step % BETWEEN_CHECKS == 0:
            assert_like_a_fresh_page(page, network, visitor.file)
            expect(page.get_by_text("Something went wrong")).to_have_count(0)
