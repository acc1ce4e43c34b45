import re

import pytest
from playwright.sync_api import expect

from benchmarks.serving import ROOT
from sgdlab.present.charts.style import as_text

PATHS = ["/", "/landscape", "/lessons", "/tune", "/data"]


@pytest.mark.parametrize("path", PATHS)
def test_a_bare_address_shows_a_chart_on_the_first_screen(visit, path):
    page = visit(path)
    expect(page.locator(".js-plotly-plot").first).to_be_in_viewport(ratio=0.95)
    expect(page.get_by_test_id("stAlert")).to_have_count(0)


@pytest.mark.parametrize("path", PATHS)
def test_nothing_spills_off_a_phone(visit, path):
    main = visit(path, viewport={"width": 390, "height": 844}).get_by_test_id("stMain")
    assert main.evaluate("main => main.scrollWidth - main.clientWidth") <= 0


@pytest.mark.parametrize("path", ["/", "/landscape?surface=problem&", "/tune?"])
def test_a_link_made_on_an_upload_asks_for_the_file(visit, path):
    page = visit(f"{path}{'?' * (path == '/')}dataset=file&file=cars.csv&digest=0123456789abcdef", charts=0)
    expect(page.get_by_text("were made on the file 'cars.csv'")).to_be_visible()
    expect(page.locator("input[type=file]")).to_be_attached()
    assert page.locator(".js-plotly-plot").count() == 0


def test_streamlit_still_has_the_names_that_our_styles_use(visit, server):
    styles = (ROOT / "core/sgdlab/ui/static/page.css").read_text()
    wanted = set(re.findall(r'data-testid="(\w+)"', styles))
    assert wanted
    page = visit(viewport={"width": 390, "height": 844})  # where the sidebar starts folded
    page.goto(f"{server.url}/?algorithm=sgd&epochs=2000000&picture=weights")  # shows progress, and a button group
    for name in wanted:
        expect(page.get_by_test_id(name).first).to_be_attached(timeout=30_000)


@pytest.mark.parametrize("automargin", [False, True], ids=["set by the page", "set by Plotly"])
def test_an_axis_title_stays_text(visit, automargin):
    title = "<img src=x> <b>a</b> <sub>b</sub> $c$ &amp;"
    axis = {"title": {"text": as_text(title) + "<sub>i</sub>"}, "automargin": automargin}
    page = visit()
    page.evaluate(
        """async layout => {
            const { draw } = await import(new URL("plot.js", document.querySelector('[href$="all.css"]').href));
            await draw(document.querySelector(".lab-plot"), { data: [{ type: "scatter", y: [1, 2] }], layout });
        }""",
        {"xaxis": axis, "yaxis": dict(axis)},
    )
    figure = page.locator("figure").first
    titles = figure.locator(".xtitle, .ytitle" if automargin else ".lab-titles > span")
    assert [text.replace("\u200b", "") for text in titles.all_text_contents()] == [title + "i"] * 2
    assert figure.locator("img, b").count() == 0


def test_a_chart_is_named_in_plain_words(visit):
    expect(visit("/data", charts=3).get_by_role("group", name="Chart: Rows against Li")).to_be_visible()
