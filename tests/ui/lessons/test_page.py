"""The Lessons page, without a browser and in one."""

import pytest
from looking import come_to_rest
from playwright.sync_api import expect

from benchmarks import serving
from sgdlab.engine.solver import Solver
from sgdlab.lessons import library
from sgdlab.settings import Method


def title(lesson):
    return library().lessons[lesson].parts[0].question


def words(app):
    """With the verdict asked for."""
    for button in app.button:
        if button.key == "lessons-reveal":
            button.click().run()
    assert not app.exception
    return "\n".join(element.value for element in app.markdown)


def test_the_verdict_and_its_reasons_wait_for_a_prediction_or_a_request(open_app):
    def shows(app):
        text = "\n".join(element.value for element in app.markdown)
        return "## Verdict" in text, "## Why" in text

    app = open_app("lessons", lesson="step-size")
    assert shows(app) == (False, False)
    assert shows(app.button(key="lessons-reveal").click().run()) == (True, True)
    assert shows(app.button(key="lessons-step1").click().run()) == (False, False)
    assert shows(app.pills[0].set_value("No").run()) == (True, True) and "✓ Right" in words(app)


def test_a_link_of_version_1_opens_its_lesson(open_app):
    app = open_app("lessons", v="1", algorithm="sgd", lesson="conditioning", lesson_part="2", lesson_second="true")
    assert not app.warning and words(app).count("✓ Holds") == 2


def test_a_link_holds_the_lesson_its_part_and_its_controls(open_app):
    app = open_app("lessons", lesson="step-size", lesson_part="1", lesson_first="2.1", lesson_second="ridge")
    assert app.title[0].value == "How long can a step be?" and not app.warning
    assert "first rose at epoch" in words(app) and "✓ Holds" not in words(app)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"lesson": "momentun"}, "Did you mean"),
        ({"lesson_part": "4"}, "no part 4"),
        ({"lesson_first": "7"}, "not offered"),
    ],
)
def test_what_a_link_asks_in_vain_is_reported(open_app, query, message):
    app = open_app("lessons", **query)
    assert message in app.warning[0].value and "✓ Holds" in words(app)


def test_visiting_leaves_the_playground_alone_and_opening_replaces_it(open_app):
    app = open_app("lessons", n="200", momentum="0.5", pin="algorithm=adam", lesson="shrinking")
    before = app.session_state["state"].experiment
    app.button(key="lessons-step1").click().run()
    assert "Switching at" in words(app) and app.session_state["state"].experiment == before
    assert (before.problem.n, before.method, before.pins[0].method) == (200, Method(momentum=0.5), Method("adam"))
    app.button(key="lessons-open").click().run()
    part = library().lessons["switching"].parts[0]
    assert app.session_state["state"].experiment == part.experiment(part.start)


def test_a_second_student_causes_no_runs(open_app, monkeypatch):
    first = words(open_app("lessons", lesson="batch"))
    monkeypatch.delattr(Solver, "advance")
    assert words(open_app("lessons", lesson="batch")) == first and "median of 20 seeds" in first


@pytest.mark.parametrize(("size", "message"), [("epochs = 1e9", "units of work"), ("n = 1_000_000", "This lesson")])
def test_the_limits_hold_for_a_teachers_lesson(open_app, folder, example, size, message):
    (folder / "huge.toml").write_text('chapter = "Gradient descent"\n' + example.replace("epochs = 10", size), "utf-8")
    (folder / "broken.toml").write_text("title =", "utf-8")
    app = open_app("lessons", lesson="huge")
    assert message in app.error[0].value and "broken.toml" in app.sidebar.warning[0].value
    app.button(key="lessons-step-1").click().run()
    assert not app.error and "Read off the curves" in words(app)


def test_a_student_predicts_drags_and_moves_on(visit):
    page = visit("/lessons?lesson=crossover", charts=2)
    box = page.locator(".lab-plot").last.bounding_box()
    assert box["y"] + box["height"] <= 768
    expect(page.locator(".st-key-lessons-verdicts")).to_have_count(0)
    expect(page.locator(".lab-caption")).not_to_contain_text("ended")
    page.locator(".st-key-lessons-choices").get_by_text("GD", exact=True).click()
    expect(page.locator(".st-key-lessons-mark")).to_contain_text("Right", timeout=30_000)
    expect(page.locator(".st-key-lessons-verdicts")).to_contain_text("overtook")
    main = page.get_by_test_id("stMain")
    main.evaluate("main => main.scrollTo(0, 120)")
    page.locator(".lab-scrub input").press("End")
    expect(page.locator(".st-key-lessons-mark")).to_contain_text("the runs say “SGD”", timeout=30_000)
    assert "lesson_first=0.95" in page.url and main.evaluate("main => main.scrollTop") > 0
    expect(visit(page.url[page.url.index("/lessons") :], charts=2).locator(".lab-scrub b")).to_have_text("0.95")
    page.get_by_role("button", name="Next: The noise floor").click()
    expect(page.get_by_role("heading", name=title("noise-floor"))).to_be_in_viewport(timeout=30_000)
    page.get_by_text("Gradient descent", exact=True).first.click()
    page.get_by_text("3 · Conditioning").click()
    expect(page.get_by_role("heading", name=title("conditioning"))).to_be_in_viewport(timeout=30_000)
    expect(page.get_by_text("5 · The noise floor")).to_be_hidden()


def test_the_axis_follows_a_slider_of_epochs(visit):
    page = visit("/lessons?lesson=shuffling&lesson_part=2", charts=2)
    ends_at = "end => Math.abs(document.querySelector('.js-plotly-plot').layout.xaxis.range[1] / end - 1) < 0.1"
    page.wait_for_function(ends_at, arg=10)
    page.locator(".lab-scrub input").press("Home")
    page.wait_for_function(ends_at, arg=2)


def test_a_teachers_text_is_markdown_and_never_html(browser, folder, example):
    tag = "<b class=smuggled>bold</b>"
    for text in ("Cosine steps", "Is a fading", "Both runs", "Which ends", "The noise floor", "The fading", "Constant"):
        example = example.replace(text, f"{text} {tag}")
    (folder / "tags.toml").write_text(example, "utf-8")
    with serving.serve() as server, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server.url}/lessons?lesson=tags")
        page.get_by_role("button", name="without predicting").click(timeout=60_000)
        expect(page.locator(".st-key-lessons-verdicts")).to_contain_text(f"lower than “Constant {tag}”", timeout=60_000)
        expect(page.locator(".st-key-lessons-why")).to_contain_text(tag)
        expect(page.locator(".st-key-lessons-why .katex-display")).to_be_visible()
        assert page.locator(".smuggled").count() == 0


def test_a_click_that_crosses_the_next_part_does_not_turn_back(visit, network):
    page = visit("/lessons?lesson=gradient", charts=2, through=network)
    pick = page.locator(".st-key-lessons-choices button").first
    network.delay = 0.5
    for part in library().lessons["step-size"].parts:  # into another lesson, then within it
        come_to_rest(page, network)
        page.get_by_role("button", name="Next ›").click()
        page.wait_for_timeout(700)
        pick.dispatch_event("click")
        come_to_rest(page, network)
        assert page.get_by_role("heading", name=part.question).is_visible()
    assert page.get_by_role("radio", name="2 · The 2/L limit").is_checked()
