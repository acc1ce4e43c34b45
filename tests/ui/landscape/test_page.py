"""The page, without a browser and in one."""

import csv
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks import serving
from benchmarks.serving import settle
from sgdlab.settings.landscape import SURFACES

TRACES = "document.querySelector('.lab-map .lab-plot').data"


def html_of(app):
    return " ".join(element.proto.body for element in app.get("html"))


@pytest.mark.parametrize("surface", SURFACES)
def test_every_surface_opens(open_app, surface):
    app = open_app("landscape", surface=surface)
    assert not app.exception and not app.error and not app.warning
    assert "lab-table" in html_of(app)


def test_a_typo_is_pointed_at_and_stays_text(open_app):
    (error,) = open_app("landscape", surface="formula", formula="x + ![a](b)\n# y").error
    assert error.value.endswith("\n\n    f = x + ![a](b) # y\n            ^")


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"racers": ""}, "at least one"),
        ({"surface": "problem", "d": "1"}, "two features"),
        ({"surface": "problem", "up": "99"}, "from 1 to 50"),
        ({"surface": "problem", "lam": "0", "n": "20", "plane": "eigenvectors"}, "separable"),
    ],
)
def test_what_cannot_be_drawn_says_why(open_app, query, words):
    app = open_app("landscape", **query)
    assert not app.exception and words in app.error[0].value


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"race_constraint": "l1-ball", "race_radius": "0.5"}, "at a corner of the set"),
        ({"surface": "problem", "lam": "0", "n": "20"}, "distance from the end, the plane holds"),
    ],
)
def test_sets_and_shadows_are_put_into_words(open_app, query, words):
    assert any(words in html.proto.body for html in open_app("landscape", **query).get("html"))


def test_multi_start_lists_critical_points(open_app):
    app = open_app("landscape", surface="himmelblau", starts="50")
    assert list(app.dataframe[0].value["kind"]).count("minimum") == 4
    assert "Best of 50 starts" in html_of(app)


def test_a_new_surface_forgets_the_old_start_and_goal(open_app):
    app = open_app("landscape", start_x="2", goal="maximise")
    assert any("Maximise" in words.value for words in app.markdown)
    app.selectbox(key="surface").select("beale").run()
    assert not {"start_x", "goal"} & set(app.query_params)


def test_inspect_stays_with_its_method(open_app):
    app = open_app("landscape", v="1", racers="gd,nesterov,adam,adagrad", inspect="3")
    assert app.selectbox(key="inspect").value == "3. Adam"
    app.multiselect(key="racers").unselect("gd").run()
    assert app.selectbox(key="inspect").value == "2. Adam"
    assert app.query_params["inspect"] in ("2", ["2"])
    app.multiselect(key="racers").unselect("adam").run()
    assert app.selectbox(key="inspect").value == "1. Nesterov"


def test_the_table_gives_the_steps_that_a_search_took(open_app):
    # Exact steps on x² + 10y² from (2, 1) are ‖g‖²/gᵀHg: 416/8032, then 0.371.
    query = {"formula": "x^2 + 10y^2", "start_x": "2", "start_y": "1", "race_step": "0.04", "race_steps": "2"}
    html = html_of(open_app("landscape", surface="formula", racers="gd,line-search", **query))
    assert "<td>0.04</td>" in html and "<td>0.0518 to 0.371</td>" in html and "leaves the map" not in html


def test_paths_that_leave_the_map_are_named(open_app):
    assert "leaves the map: GD; Adam." in html_of(open_app("landscape", surface="saddle", racers="gd,adam"))


def choose(page, surface):
    page.locator(".st-key-surface input").click()
    page.get_by_role("option", name=SURFACES[surface]).click()
    page.wait_for_url(f"**surface={surface}*")
    serving.settle(page, 3)


def has_range(page, chart, test):
    plot = f"document.querySelector('.lab-{chart} .lab-plot')"
    page.wait_for_function(f"() => {{ const [low, high] = {plot}._fullLayout.xaxis.range; return {test} }}")


def test_a_new_surface_keeps_nothing_of_the_last_ones_axes(visit):
    page = visit("/landscape", charts=3)
    choose(page, "problem")
    expect(page.locator(".lab-clock")).to_contain_text("Epoch")
    choose(page, "himmelblau")
    expect(page.locator(".lab-clock")).to_contain_text("Step")
    page.wait_for_function("document.querySelector('.lab-step .lab-plot')._fullLayout.xaxis.autorange === true")
    has_range(page, "map", "low == -5 && high == 5")
    box = page.locator(".lab-map .nsewdrag").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 80, y + 80, steps=4)
    page.mouse.up()
    has_range(page, "map", "high - low < 5")
    page.mouse.dblclick(x, y)
    has_range(page, "map", "Math.abs(low + 5) + Math.abs(high - 5) < 0.01")
    assert "start_x" not in page.url


def test_the_multi_start_slider_keeps_its_focus_and_its_fold(visit):
    page = visit("/landscape?surface=himmelblau&starts=5", charts=3)
    slider = page.locator(".st-key-starts").get_by_role("slider")
    slider.focus()
    for key, starts in (("ArrowLeft", None), ("ArrowRight", 5), ("ArrowRight", 10)):
        page.keyboard.press(key)
        expect(page.get_by_text(f"Best of {starts or ''}")).to_have_count(int(bool(starts)), timeout=30_000)
        serving.settle(page, 3)
        expect(slider).to_be_focused()


def test_on_a_phone_a_finger_scrolls_and_the_step_is_beside_the_map(visit):
    page = visit("/landscape", charts=3, viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True)
    top, step = (page.locator(name).bounding_box() for name in (".lab-transport", ".lab-step"))
    assert step["y"] + step["height"] - top["y"] < 667 - 60  # under Streamlit's header
    touch = page.context.new_cdp_session(page)

    def swipe(chart):
        """How far the page scrolls."""
        figure = page.locator(chart)
        figure.evaluate("node => node.scrollIntoView({block: 'center'})")
        box = figure.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 3
        for kind, moved in [("Start", 0), *(("Move", pixels) for pixels in (20, 40, 60, 60, 60)), ("Cancel", None)]:
            points = [] if moved is None else [{"x": x + moved / 3, "y": y - moved}]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
            page.evaluate("new Promise(requestAnimationFrame)")
        return box["y"] - figure.bounding_box()["y"]

    assert all(swipe(chart) > 20 for chart in (".lab-map", ".lab-step", ".lab-curve"))
    assert "start_x" not in page.url
    page.locator(".lab-map .nsewdrag").tap()
    page.wait_for_url("**start_x*")
    page.get_by_role("button", name="Drag to zoom").tap()
    assert swipe(".lab-map") == 0


def test_a_click_sets_the_start_and_the_link(visit):
    page = visit("/landscape?surface=himmelblau", charts=3)
    box = page.locator(".lab-map .nsewdrag").bounding_box()
    page.mouse.click(box["x"] + 0.25 * box["width"], box["y"] + 0.5 * box["height"])
    page.wait_for_url("**start_x*")
    query = parse_qs(urlsplit(page.url).query)
    start = [float(query[name][0]) for name in ("start_x", "start_y")]
    assert start == pytest.approx([-2.5, 0], abs=0.05)
    page.wait_for_function(f"x => {TRACES}.find(trace => trace.name == 'start').x[0] == x", arg=start[0])


def test_playing_and_scrubbing_never_reach_the_server(visit):
    page = visit("/landscape", charts=3)
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    page.reload()
    serving.settle(page, 3)
    assert sent  # the listener hears the page load
    sent.clear()
    page.on("request", lambda request: sent.append(request.url))

    page.get_by_role("slider", name="Step", exact=True).focus()
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    assert page.locator(".lab-clock").inner_text() == "Step 5 of 150"
    assert "step 5 → 6" in page.locator(".lab-heading").inner_text()
    assert len(page.locator(".lab-map polyline").first.get_attribute("points").split()) == 6
    page.get_by_role("button", name="Play", exact=True).press("Enter")
    page.wait_for_function("document.querySelector('.lab-transport input').value > 12")
    page.get_by_role("button", name="Pause").click()
    step = int(page.locator(".lab-transport input").input_value())
    assert len(page.locator(".lab-map polyline").first.get_attribute("points").split()) == step + 1  # no part of a step
    assert not sent


def test_the_iteration_table_downloads(visit):
    page = visit(
        "/landscape?surface=formula&formula=x^2%2B10y^2&racers=gd&start_x=2&start_y=1&race_step=0.04", charts=3
    )
    page.get_by_text("Iteration table").click()
    page.get_by_role("button", name="Download the table").hover()  # waits until the fold has stopped moving
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the table").click()
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert [float(rows[1][name]) for name in ("t", "x", "y", "f")] == pytest.approx([1, 1.84, 0.2, 3.7856])
    assert rows[-1]["step"] == ""


def test_plotly_still_has_the_class_names_that_the_player_uses(visit):
    sources = "".join((serving.ROOT / f"core/sgdlab/ui/static/player.{kind}").read_text() for kind in ("js", "css"))
    page = visit("/landscape?surface=problem", charts=3)  # its noise balls are filled shapes
    for name in (".nsewdrag", ".modebar", ".scatterlayer .trace", ".js-line", ".js-fill"):
        assert name in sources and page.locator(f".lab-map {name}").count(), name
    area = page.locator(".lab-map .nsewdrag").bounding_box()
    assert page.locator(".lab-map .lab-sheet").bounding_box() == pytest.approx(area, abs=1)
    page.get_by_role("slider", name="Epoch", exact=True).press("ArrowRight")
    expect(page.locator(".lab-map .trace:has(.js-line):not(:has(.js-fill))").first).to_have_css("opacity", "0.14")
    expect(page.locator(".lab-map .trace:has(.js-fill)").first).not_to_have_css("opacity", "0.14")


def test_the_maps_axis_titles_give_way_to_the_3d_view(visit):
    page = visit("/landscape", charts=3)
    for titles in ("", "xy"):
        page.get_by_text("3-D view").click()
        expect(page.locator(".lab-map .lab-titles")).to_have_text(titles, timeout=30_000)
