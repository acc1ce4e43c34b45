"""Curves that follow a slider while it is held, in the browser."""

import json
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from looking import assert_like_a_fresh_page, come_to_rest, hold
from playwright.sync_api import expect

import sgdlab
from benchmarks.serving import settle
from sgdlab.ui.live import TOO_HEAVY
from sgdlab.wording import number

PLOT = "document.querySelector('.js-plotly-plot')"
SMALL = "/?n=100&d=5&epochs=5&algorithm=sgd&momentum=0.2&pin=algorithm%3Dgd"


class Wires:
    """What a page sends on each of its sockets."""

    def __init__(self, page):
        self.live, self.reruns = [], []
        page.on("websocket", self._watch)
        page.reload()
        settle(page)

    def _watch(self, socket):
        live = socket.url.endswith("/live")
        socket.on("framesent", lambda sent: self.live.append(json.loads(sent)) if live else self.reruns.append(sent))


def sketched(page):
    """The y values of each curve on the first chart's canvas."""
    return page.evaluate(f"""Object.fromEntries({PLOT}.sketch.figure.data.filter(({{y}}) => y.bdata).map(
        ({{name, y}}) => [name, [...new Float32Array(Uint8Array.fromBase64(y.bdata).buffer)]]))""")


def plotted(page):
    return page.evaluate(f"Object.fromEntries({PLOT}._fullData.filter(t => t.line).map(t => [t.name, [...t.y]]))")


def axes(page):
    return page.evaluate(f"[{PLOT}.layout.xaxis.range, {PLOT}.layout.yaxis.range, {PLOT}.getBoundingClientRect().top]")


def linked(page, name, text):
    page.wait_for_function("([name, value]) => +new URLSearchParams(location.search).get(name) === value",
                           arg=[name, float(text.replace(",", ""))])  # fmt: skip


def test_a_held_slider_shows_a_real_run_on_axes_that_stay(visit, network):
    page = visit(SMALL, through=network)
    before, link = axes(page), page.url
    corr = float(hold(page, "corr", -80))
    problem = sgdlab.Problem(sgdlab.simulate(n=100, d=5, corr=corr))
    expect(page.locator(".lab-facts")).to_contain_text(f"{problem.f_star:.6g}")
    frame, run = sketched(page), sgdlab.solve(problem, sgdlab.Method(momentum=0.2), epochs=5)
    np.testing.assert_allclose(frame["SGD, constant, β 0.2"], run.gap, rtol=1e-6)
    assert (axes(page), page.url) == (before, link)
    assert plotted(page) != frame  # where the drag began

    # The canvas is painted where the curve ends, in the colour of its method.
    assert page.evaluate(
        f"""gap => {{
            const {{pen, area}} = {PLOT}.sketch, [low, high] = area.yaxis.range;
            const y = area.top + area.height * (high - Math.log10(gap)) / (high - low);
            return [...pen.getImageData(area.left + area.width - 2, y, 1, 1).data.slice(0, 3)];
        }}""",
        frame["GD"][-1],
    ) == pytest.approx([0xE6, 0x9F, 0], abs=30)

    table = page.locator(".lab-table").inner_text()
    page.mouse.up()
    linked(page, "corr", str(corr))
    come_to_rest(page, network)
    assert (plotted(page), page.locator(".lab-table").inner_text()) == (frame, table)
    assert page.locator(".lab-sketch").count() == 0


def test_releases_need_no_rerun_and_are_kept_by_pins_back_and_other_pages(visit, network):
    page = visit(SMALL, through=network)
    wires = Wires(page)

    def move(name, pixels):
        text = hold(page, name, pixels)
        page.locator(".lab-sketch").first.wait_for()
        page.mouse.up()
        linked(page, name, text)
        come_to_rest(page, network)
        return text

    move("momentum", 20)  # shows the server that this browser follows
    reruns = len(wires.reruns)
    first, second = move("momentum", 20), move("momentum", 20)
    move("corr", -30)
    assert len(wires.reruns) == reruns
    assert_like_a_fresh_page(page, network)

    page.go_back()
    page.go_back()
    slider = page.locator(".st-key-momentum").get_by_role("slider")
    expect(slider).to_have_attribute("aria-valuetext", first, timeout=30_000)  # a busy server may be slow to begin
    come_to_rest(page, network)
    assert_like_a_fresh_page(page, network)
    assert move("momentum", 20) == second
    page.locator(".st-key-pin button:visible").click()
    page.wait_for_url(f"**momentum%3D{float(second)}")
    come_to_rest(page, network)

    network.delay = 0.3
    corr = hold(page, "corr", -30)
    page.mouse.up()
    page.get_by_role("link", name="Data", exact=True).click()
    page.wait_for_url("**/data**")
    assert come_to_rest(page, network)["controls"]["corr"] == [corr]


def test_a_held_key_follows_and_nothing_queues_on_a_slow_link(visit, network):
    page = visit(SMALL, through=network)
    wires = Wires(page)
    come_to_rest(page, network)
    reruns, network.delay = len(wires.reruns), 1
    page.locator(".st-key-momentum").get_by_role("slider").focus()
    for _ in range(40):
        page.keyboard.down("ArrowRight")
    expect(page.locator(".lab-legend")).to_contain_text("β 0.6")
    assert len(wires.live) < 10 and len(wires.reruns) == reruns
    page.keyboard.up("ArrowRight")
    linked(page, "momentum", "0.6")
    expect(page.locator(".st-key-momentum").get_by_role("slider")).to_be_focused()


def test_a_drag_follows_on_an_upload_with_pins_repeats_and_theory(visit, network):
    page = visit("/data?epochs=3&algorithm=sgd&repeats=3&theory=true&pin=algorithm%3Dgd", through=network)
    rows = "a,b,y\n" + "".join(f"{i % 7},{i % 5},{i % 11}.5\n" for i in range(37))
    page.locator("input[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": rows.encode()})
    page.wait_for_url("**a.csv**")
    page.get_by_role("link", name="Playground").click()
    page.locator(".st-key-theorems").wait_for()
    come_to_rest(page, network)
    before, lam = plotted(page), hold(page, "lam", -60)
    expect(page.locator(".lab-facts dd").nth(1)).to_contain_text(number(float(lam)))
    frame = sketched(page)
    assert frame.keys() == before.keys() >= {"GD", "SGD, constant", "Exact expectation"}
    assert all(frame[name] != before[name] for name in frame if name)
    page.mouse.up()
    linked(page, "lam", lam)
    come_to_rest(page, network)
    assert plotted(page) == frame


def test_a_finger_drags_too(visit):
    page = visit(SMALL, has_touch=True)
    box = page.locator(".st-key-momentum input").locator("xpath=../..").bounding_box()
    touch = page.context.new_cdp_session(page)
    for kind, pixels in (("touchStart", 5), ("touchMove", 30), ("touchMove", 60)):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": box["x"] + pixels, "y": box["y"]}]})
    expect(page.locator(".lab-legend")).to_contain_text("β 0.4")
    assert "momentum=0.2&" in page.url
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_url("**momentum=0.4*")


def test_heavy_work_says_so_and_an_error_leaves_the_sliders_alive(visit):
    page = visit("/?n=10&d=1000&epochs=5&model=ridge&algorithm=gd")
    slider = page.locator(".st-key-n").get_by_role("slider")
    slider.focus()
    page.keyboard.down("End")
    expect(page.locator(".lab-live-note")).to_contain_text("n or d")
    page.keyboard.down("ArrowLeft")
    expect(page.locator(".lab-live-note")).to_have_text(TOO_HEAVY)
    page.keyboard.down("End")
    page.keyboard.up("End")
    expect(page.get_by_role("alert")).to_contain_text("n or d")
    slider.press("Home")
    settle(page, 2)
    assert parse_qs(urlsplit(page.url).query)["n"] == ["10"]


def test_the_page_answers_without_the_channel_and_the_channel_comes_back(visit, network):
    page, sockets, down = visit(SMALL, through=network), [], False

    def route(socket):
        sockets.append(socket)
        socket.close() if down else socket.connect_to_server()

    page.route_web_socket("**/live", route)
    page.reload()
    settle(page)
    for _ in range(2):
        momentum = hold(page, "momentum", 20)
        page.locator(".lab-sketch").first.wait_for()
        page.mouse.up()
        linked(page, "momentum", momentum)
        come_to_rest(page, network)
    down = True
    sockets[-1].close()
    corr = hold(page, "corr", -30)
    expect(page.locator(".lab-live-note")).to_have_text("Let go to see it.")
    page.mouse.up()
    linked(page, "corr", corr)
    linked(page, "momentum", momentum)
    hold(page, "corr", -30)
    down = False
    page.locator(".lab-sketch").first.wait_for()
    page.mouse.up()
    assert_like_a_fresh_page(page, network)


@pytest.mark.parametrize(("query", "name"), [("", "rotation"), ("surface=problem&n=100&d=2", "momentum")])
def test_the_landscape_follows(visit, network, query, name):
    page = visit(f"/landscape?{query}", charts=3, through=network)
    before, table = axes(page), page.locator(".lab-table").inner_text()
    text = hold(page, name, 60)
    expect(page.locator(".lab-table")).not_to_have_text(table, use_inner_text=True)
    expect(page.locator(".lab-sketch")).to_have_count(2)
    assert axes(page) == before
    page.mouse.up()
    linked(page, name, text)
    assert_like_a_fresh_page(page, network)
