from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest

from benchmarks import serving

SMALL = {"n": "50", "d": "3", "epochs": "3"}
QUERY = "&".join(map("=".join, SMALL.items()))


def said(app):
    assert not app.exception and not app.error
    return " ".join(element.proto.body for element in app.get("html"))


def link(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


def test_every_example_finds_a_best(open_app):
    app = open_app("tune", **SMALL)
    for place in range(5):
        assert "Best: " in said(app.button(f"example-{place}").click().run())
    assert "2 + 2β" in said(app)
    assert "Best: Batch size" in said(app.button("example-1").click().run())  # GD has none


def test_every_setting_on_offer_can_be_swept(open_app):
    app = open_app("tune", **SMALL, algorithm="sgd", sweep_x_count="2")
    offered = app.selectbox("sweep_x").options
    assert "Batch size" in offered and "Adam's β₁" not in offered
    for label in (label for label in offered if label != "Algorithm"):  # which would compile every method
        assert f"Best: {label} = " in said(app.selectbox("sweep_x").select(label).run())
    assert "sweep_x_count" not in app.query_params


def test_a_method_is_offered_its_own_choices_and_no_schedule_that_it_lacks(open_app):
    app = open_app("tune", **SMALL, algorithm="coordinate", model="ridge", sweep_x="selection")
    assert "Best: Coordinate choice" in said(app) and "Step schedule" not in app.selectbox("sweep_x").options


def test_a_setting_that_the_method_lacks_waits_until_it_applies_again(open_app):
    app = open_app("tune", **SMALL, sweep_x="momentum").selectbox("algorithm").select("adam").run()
    assert "is not swept" in app.warning[0].value and "Best: Step scale" in said(app)
    assert "Best: Momentum" in said(app.selectbox("algorithm").select("sgd").run())


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"sweep_x": "n", "sweep_x_to": "100000000"}, "reduce n or d"),
        ({"sweep_x": "epochs", "sweep_x_to": "1e9"}, "units of work"),
        ({"sweep_x": "momentum", "sweep_x_to": "2"}, "is not allowed"),
        ({"dataset": "penguins", "sweep_score": "holdout_loss"}, "needs held-out rows"),
    ],
)
def test_a_sweep_that_cannot_run_says_why_and_keeps_its_controls(open_app, query, message):
    app = open_app("tune", **query)
    assert message in app.error[0].value and app.selectbox("sweep_x")


def test_a_picked_value_gives_way_to_the_best_of_the_next_sweep(open_app):
    app = open_app("tune", **SMALL, algorithm="sgd", sweep_x_at="0")
    assert app.button("open-cell").label.endswith("Step scale = 0.01")
    app.selectbox("algorithm").select("gd").run()
    assert f"Best: {app.button('open-cell').label.partition(': ')[2]}." in said(app)
    assert "sweep_x_at" not in app.query_params


def test_dragging_needs_no_server_and_release_reaches_the_link(visit):
    page = visit(f"/tune?{QUERY}", charts=2)
    look = """() => { const plot = document.querySelectorAll('.js-plotly-plot')[1];
        return [plot.data.at(-1).y.at(-1), plot.layout.yaxis.range] }"""
    slider, (before, axis), address = page.get_by_role("slider", name="Step scale"), page.evaluate(look), page.url
    slider.evaluate("slider => { slider.value = 0; slider.dispatchEvent(new Event('input')) }")
    after, still = page.evaluate(look)
    assert after > before and still == axis and page.url == address
    slider.press("ArrowRight")
    page.wait_for_url("**sweep_x_at=1*")
    assert visit(f"/tune?{urlsplit(page.url).query}", 2).get_by_role("slider", name="Step scale").input_value() == "1"
    slider.press("ArrowRight")  # and on at once, before the server has answered
    page.get_by_role("button", name="Open in the Playground").press("Enter")
    page.get_by_role("button", name="Pin this method").first.wait_for()
    serving.settle(page, 2)
    assert link(page)["step_scale"] == "0.0251"


@pytest.mark.parametrize("second", ["none", "momentum"])
def test_a_click_on_the_star_opens_the_best_row_of_the_table(visit, second):
    page = visit(f"/tune?{QUERY}&sweep_y={second}")
    page.get_by_text("Best: Step scale =").wait_for()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text().startswith("\ufeff")  # or Excel garbles the λ in a reason
    best = pd.read_csv(download.value.path()).query("best").iloc[0]
    star = page.locator(".js-plotly-plot").first.locator(".scatterlayer .point").last.bounding_box()
    page.mouse.click(star["x"] + star["width"] / 2, star["y"] + star["height"] / 2, delay=100)
    page.get_by_role("button", name="Pin this method").first.wait_for()
    serving.settle(page, 2)
    opened = {"step_scale": 1, "momentum": 0} | link(page)
    assert (float(opened["step_scale"]), float(opened["momentum"])) == (best.step_scale, best.get("momentum", 0))
