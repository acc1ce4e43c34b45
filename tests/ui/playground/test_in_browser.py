import re

import pytest
from playwright.sync_api import expect

from benchmarks.serving import settle
from sgdlab import Experiment, Method, Pin
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.settings import links

PLOT = "document.querySelector('.js-plotly-plot')"
LAST_GAP = f"{PLOT}._fullData.at(-1).y.at(-1)"


def nudge(page, name):
    before = page.evaluate(LAST_GAP)
    page.locator(f".st-key-{name}").get_by_role("slider").press("ArrowRight")
    page.wait_for_function(f"before => {LAST_GAP} !== before", arg=before)
    settle(page)


def test_the_first_screen_shows_curves_and_both_markers(visit):
    page = visit(charts=2)
    for chart in page.locator(".js-plotly-plot").all():
        expect(chart).to_be_in_viewport(ratio=1)
        expect(chart.locator(".annotation")).to_have_text([re.compile(r"t\* = "), "averaging starts"])
        expect(chart.locator(".js-line")).to_have_count(3)


def test_a_slider_redraws_in_place_and_keeps_the_zoom(visit):
    page = visit(charts=2)
    box = page.locator(".nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + 60, box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 200, steps=3)
    page.mouse.up()
    page.wait_for_function(f"{PLOT}.layout.xaxis.autorange === false")
    zoom = page.evaluate(f"{PLOT}.marked = true, {PLOT}.layout.xaxis.range")
    nudge(page, "momentum")
    assert page.evaluate(f"[{PLOT}.marked, {PLOT}.layout.xaxis.range]") == [True, zoom]


def test_the_link_opens_the_same_view_elsewhere_and_back_undoes_a_change(visit, server):
    page = visit()
    opening = page.evaluate(LAST_GAP)
    nudge(page, "lam")
    page.wait_for_url("**lam=**")
    assert visit(page.url.removeprefix(server.url)).evaluate(LAST_GAP) == page.evaluate(LAST_GAP)
    page.go_back()
    page.wait_for_function(f"opening => {LAST_GAP} === opening", arg=opening)


def test_settings_survive_a_visit_to_another_page(visit):
    page = visit("/?model=ridge&momentum=0.3&pin=algorithm%3Dsaga")
    url, gap = page.url, page.evaluate(LAST_GAP)
    for name in ("Data", "Playground"):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page).to_have_title(f"{name} · SGD Lab")
        settle(page)
        expect(page.locator(".st-key-model input")).to_have_value("Ridge")
    expect(page.locator(".lab-legend")).to_contain_text("SAGA")
    assert (page.url, page.evaluate(LAST_GAP)) == (url, gap)


def test_pins_are_renamed_and_removed_and_a_name_stays_text(visit):
    page, name = visit(), "<b>x</b> **y** $z$ www.example.org :smile:"
    page.get_by_role("button", name="Pins (2)").click()
    page.get_by_label("Name of pin 1").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator(".lab-legend button").nth(1)).to_have_text(name)
    page.locator(".st-key-pin-remove-1").get_by_role("button").click()
    expect(page.locator(".lab-table tbody th")).to_have_text([re.compile("switch"), name])


def test_users_text_in_a_warning_stays_text(visit):
    name = "![a](x) <i>b</i> :red[c] $d$ http://e.example -> :smile: f@g.example"
    page = visit("/?" + links.to_query(Experiment.of({"model": "ridge"}, (Pin(Method(step_scale=1e3), name),))))
    warning = page.get_by_test_id("stAlert")
    assert name in warning.inner_text().replace("\u2060", "")
    assert warning.locator("a, img, i, .katex").count() == 0


def test_a_long_run_draws_as_it_goes_and_gives_way_when_a_control_moves(visit, server):
    page = visit()
    page.goto(f"{server.url}/?algorithm=sgd&epochs=2000000")
    expect(page.locator(".st-key-stop").get_by_role("button", name="Stop")).to_be_visible()
    page.wait_for_function(f"{PLOT}?._fullData")
    reached = page.evaluate(f"{PLOT}._fullData[0].x.at(-1)")
    page.wait_for_function(f"reached => {PLOT}._fullData[0].x.at(-1) > reached", arg=reached)
    page.locator(".st-key-n").get_by_role("slider").press("Home")
    expect(page.locator(".lab-table")).to_contain_text("finished", timeout=30_000)
    expect(page.get_by_role("progressbar")).to_have_count(0)


def test_every_rule_is_typeset(visit):
    page = visit("/?n=50&d=3")
    schedules = [f"schedule={name}&step_scale=2&batch=4&theory=true" for name in ALGORITHMS["sgd"].schedules]
    searches = ["algorithm=gd&schedule=line-search", "algorithm=gd&schedule=backtracking"]
    for query in (*(f"algorithm={name}&theory=true" for name in ALGORITHMS), *schedules, *searches):
        link = f"?model=ridge&n=50&d=3&{query}{'&constraint=l1-ball' * ('frank-wolfe' in query)}"
        # As Back does, which is far quicker than loading the page again.
        page.evaluate("link => (history.pushState({}, '', link), dispatchEvent(new PopStateEvent('popstate')))", link)
        page.wait_for_url("**?v=2&**")
        settle(page)
        expect(page.get_by_test_id("stColumn").locator(".katex").nth(1)).to_be_attached()
        assert page.locator(".katex-error").count() == 0, query
        assert not re.search("STEP|SCALE|SMOOTH|MEAN|POINT", page.get_by_test_id("stMain").inner_text()), query


@pytest.mark.parametrize(("kind", "content"), [("SVG", b"epochs = 30, seed = 0"), ("PNG", b"\x89PNG")])
def test_a_chart_is_saved_with_its_settings(visit, kind, content):
    page = visit()
    with page.expect_download() as download:
        page.get_by_role("button", name=kind).first.click()
    assert content in download.value.path().read_bytes()


def test_charts_follow_the_theme_and_the_window(visit):
    page = visit(color_scheme="dark", charts=2)
    assert page.evaluate(f"{PLOT}._fullLayout.paper_bgcolor") == "#11151c"
    page.set_viewport_size({"width": 1800, "height": 768})
    page.wait_for_function(f"{PLOT}._fullLayout.width > 650")


def test_log_ticks_are_powers_of_ten_or_plain_numbers(visit):
    gap, distance = visit(charts=2).locator(".js-plotly-plot").all()
    expect(gap.locator(".ytick text")).to_have_text([re.compile(r"^10\W*−\d\W*$")] * 3)
    expect(distance.locator(".ytick text")).to_have_text(["0.1", "0.2", "0.5", "1"])


def test_a_hidden_curve_takes_its_slope_with_it(visit):
    page = visit("/?log_x=true&slopes=true&algorithm=sgd&pin=algorithm%3Dgd")
    slopes = page.locator(".js-plotly-plot").first.get_by_text("tail slope")
    expect(slopes).to_have_count(2)
    page.get_by_role("button", name="GD", exact=True).click()
    expect(slopes).to_have_count(1)


def test_a_hidden_curve_takes_its_markers_with_it(visit):
    page = visit()
    marks = page.locator(".js-plotly-plot").first.locator(".annotation, .shapelayer path")
    expect(marks).to_have_count(4)
    page.locator(".lab-legend button").first.click()
    expect(marks).to_have_count(0)


def test_removing_a_pin_leaves_the_menu_open_and_the_others_their_colours(visit):
    page = visit("/?n=50&d=3&pin=algorithm%3Dgd&pin=algorithm%3Dsag&pin=algorithm%3Dsaga")
    colours = f"Object.fromEntries({PLOT}.data.map(trace => [trace.name, trace.line.color]))"
    before = page.evaluate(colours)
    page.get_by_role("button", name="Pins (3)").click()
    page.get_by_label("Name of pin 1").fill("typed, not entered")
    for left in (2, 1):
        page.get_by_role("button", name="Remove").first.click()
        expect(page.get_by_role("button", name=f"Pins ({left})")).to_be_visible()
        expect(page.get_by_role("button", name="Remove")).to_have_count(left)
    expect(page.locator(".lab-legend button")).to_have_count(2)
    assert page.evaluate(colours) == {name: before[name] for name in ("SGD, constant", "SAGA")}


def test_a_stopped_run_says_so_and_can_go_on(visit, server):
    page = visit()
    page.goto(f"{server.url}/?algorithm=sgd&epochs=2000000&seed=7&pin=algorithm%3Dgd")
    expect(page.locator(".lab-table")).to_contain_text("running", timeout=30_000)
    page.locator(".st-key-stop").get_by_role("button", name="Stop").click()
    expect(page.locator(".lab-table td")).to_have_text(["–", "–", "stopped", "–", "–", "not started"], timeout=30_000)
    settle(page)
    assert "running" not in page.locator("body").inner_text().lower()
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").first.click()
    assert "SGD, constant (unfinished)" in download.value.path().read_text()
    reached = page.evaluate(f"{PLOT}._fullData.at(-1).x.at(-1)")
    page.get_by_role("button", name="Continue").click()
    page.wait_for_function(f"reached => {PLOT}._fullData.at(-1).x.at(-1) > reached", arg=reached)


def test_a_diverging_step_does_not_stretch_the_axis(visit):
    page = visit("/?model=ridge&n=200&d=5&algorithm=sgd&step_scale=100&theory=true&repeats=20", charts=2)
    for chart in page.locator(".js-plotly-plot").all():
        (low, high), start = chart.evaluate(
            "plot => [plot._fullLayout.yaxis.range, Math.log10(plot._fullData[0].y[0])]"
        )
        assert start - 2 < low < start < high < start + 4
