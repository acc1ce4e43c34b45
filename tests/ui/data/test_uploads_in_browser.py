"""Uploads that go wrong on the way, on a server whose reader waits for as long as a gate is shut."""

import re
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from benchmarks import serving

CARS = (serving.ROOT / "tests" / "present" / "exports" / "samples" / "cars.csv").read_bytes()
GATED = """
import os, time
from streamlit.web import cli
from sgdlab import interrupts
from sgdlab.data import files

def gated(*given, read=files.read_table):
    while os.path.exists(os.environ["GATE"]):
        interrupts.check()
        time.sleep(0.02)
    return read(*given)

files.read_table = gated
cli.main()
"""


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    return tmp_path_factory.mktemp("reader") / "gate"


@pytest.fixture(scope="module")
def server(browser, gate):
    env = {"GATE": str(gate), "SGDLAB_MAX_UPLOAD_MB": "3", "STREAMLIT_SERVER_MAX_UPLOAD_SIZE": "1"}
    with serving.serve(command=[sys.executable, "-c", GATED, "run", "app.py"], env=env) as server:
        yield server


def send(page, name, content):
    page.set_input_files("input[type=file]", {"name": name, "mimeType": "text/csv", "buffer": content})


def in_use(page, name):
    expect(page.get_by_role("heading", name=name)).to_be_visible(timeout=60_000)
    serving.settle(page, 5)
    expect(page).to_have_url(re.compile(f"file={name}"))


def test_an_upload_survives_a_slider_that_moves_while_it_is_read(visit, gate):
    page = visit("/data?dataset=penguins", 5)
    gate.touch()
    try:
        send(page, "cars.csv", CARS)
        expect(page.get_by_text("Reading 'cars.csv'")).to_be_visible(timeout=30_000)
        slider = page.get_by_role("slider", name="Held-out share")
        for _ in range(4):
            slider.press("ArrowRight")
    finally:
        gate.unlink()
    expect(page.get_by_text("24 rows of 5 features, and 6 held out")).to_be_visible(timeout=60_000)
    in_use(page, "cars.csv")


def test_a_long_read_can_be_stopped(visit, gate):
    page = visit("/data?dataset=penguins", 5)
    gate.touch()
    try:
        send(page, "stopped.csv", CARS)
        page.get_by_role("button", name="Stop reading").click()
        expect(page.get_by_text("Reading 'stopped.csv'")).to_have_count(0, timeout=30_000)
        serving.settle(page, 5)
    finally:
        gate.unlink()
    expect(page.get_by_role("heading", name="Palmer penguins")).to_be_visible()


class BreakingNetwork(serving.SlowNetwork):
    """Drops a connection once the browser has sent 300 kB on it."""

    async def _connect(self, from_browser, to_browser):
        sent = 0

        async def read(size):
            nonlocal sent
            sent += len(data := await from_browser.read(size))
            return data if sent < 300_000 else b""

        await super()._connect(SimpleNamespace(read=read), to_browser)


@pytest.fixture
def network(server):
    with BreakingNetwork(server) as network:
        yield network


def test_an_upload_that_is_cut_off_changes_nothing(visit, network):
    page = visit("/data", 5, through=network)
    send(page, "cars.csv", CARS)
    in_use(page, "cars.csv")
    before = page.url

    send(page, "long.csv", CARS + b"900,60,USA,30\n" * 100_000)
    expect(page.get_by_text("“long.csv” did not arrive whole")).to_be_visible(timeout=30_000)
    in_use(page, "cars.csv")
    assert page.url == before

    send(page, "again.csv", CARS)
    in_use(page, "again.csv")
    expect(page.get_by_text("did not arrive")).to_have_count(0)


def test_the_one_size_limit_admits_and_refuses(visit):
    page = visit("/data", 5)
    send(page, "huge.csv", b"1" * 4_000_000)
    expect(page.get_by_text("“huge.csv” takes 4 MB, and the limit here is 3 MB")).to_be_visible()
    send(page, "large.csv", CARS + (b"900,60,USA,30." + b"0" * 200 + b"\n") * 10_000)
    in_use(page, "large.csv")
