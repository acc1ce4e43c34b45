from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.serving import ROOT, settle
from sgdlab.data.files import read_table
from sgdlab.settings import OPENING, files, links
from sgdlab.ui import memory
from sgdlab.ui.data import uploader

SAMPLES = ROOT / "tests" / "present" / "exports" / "samples"
CARS = (SAMPLES / "cars.csv").read_bytes()
OTHER = CARS + b"900,60,USA,30\n"
LINK = dict(parse_qsl((SAMPLES / "own-file.link").read_text().strip("?\n")))


def upload(app, content, name="cars.csv"):
    app.file_uploader[0].set_value((name, content, "text/csv")).run()
    assert not app.exception
    return app.session_state["state"]


def shown(app):
    assert not app.exception
    return "".join(element.proto.body for element in app.get("html"))


def test_the_bare_page_shows_the_default_problem(open_app):
    page = shown(open_app("data"))
    for words in (
        "1,000 rows of 50 features",
        "What standardising does",
        "Gradient check",
        "certificate",
        "First training",
    ):
        assert words in page


def test_an_upload_is_parsed_once_and_then_let_go(open_app, monkeypatch):
    parsed, left, release = [], [], uploader._release

    def watched_release(file_id):
        context = uploader.get_script_run_ctx()
        left.append(len(context.uploaded_file_mgr.get_files(context.session_id, [file_id])))
        release(file_id)
        left.append(len(context.uploaded_file_mgr.get_files(context.session_id, [file_id])))

    monkeypatch.setattr(memory, "read_table", lambda *given: parsed.append(1) or read_table(*given))
    monkeypatch.setattr(uploader, "_release", watched_release)
    state = upload(app := open_app("data"), CARS)
    app.slider("holdout").set_value(0.2).run()
    problem = state.experiment.problem
    assert (problem.dataset, problem.digest, problem.model, problem.target) == ("file", LINK["digest"], "ridge", "mpg")
    assert "24 rows of 5 features, and 6 held out" in shown(app)
    assert (parsed, left, state.pins) == ([1], [1, 0], OPENING.pins)


@pytest.mark.parametrize(
    "content", [b"", b"\x89PNG\r\n\x1a\n\0\0\0", b"a,kind\n1.5,x\n2.5,x\n0.5,x\n", b"Remember the milk.\n"], ids=len
)
def test_a_failed_upload_changes_nothing(open_app, content):
    state = upload(app := open_app("data"), CARS)
    app.selectbox("target").set_value("power").run().multiselect("features").set_value(["mpg"]).run()
    before = (state.experiment, state.table, shown(app))
    upload(app, content, "bad.csv")
    assert "'bad.csv' is not in use" in app.error[0].value
    assert (state.experiment, state.table, shown(app)) == before
    assert not app.button("discard").click().run().error
    assert (state.experiment, state.table, shown(app)) == before


def chosen(state):
    problem = state.experiment.problem
    return problem.model, problem.target, problem.features, problem.positive


def on_origin(app):
    app.selectbox("target").set_value("origin").run().selectbox("positive").set_value("Japan").run()
    return app.multiselect("features").set_value(["power", "mpg"]).run()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (OTHER, ("logistic", "origin", ("power", "mpg"), "Japan")),
        (CARS.replace(b"power", b"kw"), ("logistic", "origin", ("mpg",), "Japan")),
        (b"power,size,y\n1.5,2,3.5\n0.5,4,1\n7,1,2\n", ("ridge", "y", (), "")),
        (b"power,origin\n1.5,3.5\n0.5,1\n7,2\n", ("ridge", "origin", ("power",), "")),
    ],
    ids=["corrected", "a feature renamed", "another table", "another kind of target"],
)
def test_choices_stay_while_their_columns_exist(open_app, content, expected):
    state = upload(app := open_app("data"), CARS)
    upload(on_origin(app), content, "copy.csv")
    assert (state.table.name, chosen(state), list(app.error)) == ("copy.csv", expected, [])


@pytest.mark.parametrize("page", ["playground", "data"])
def test_a_file_that_needs_a_choice_is_settled_where_it_was_uploaded(open_app, page):
    state = upload(app := open_app(page, dataset="file"), CARS + b"900,-999,USA,30\n", "coded.csv")
    assert "−999 in column 'power'" in app.error[0].value and state.table is None
    app.button("new-answer-0").click().run()
    assert (state.table.name, dict(state.link)["missing"], list(app.error)) == ("coded.csv", "-999", [])


def test_numbered_classes_are_one_click_from_softmax_and_from_one_against_the_rest(open_app):
    content = b"size,kind\n" + b"".join(b"%d.5,%d\n" % (i % 7, i % 3) for i in range(30))
    state = upload(app := open_app("data"), content)
    assert chosen(state) == ("ridge", "kind", (), "")
    app.button("all-classes").click().run()
    assert chosen(state) == ("softmax", "kind", (), "") and "has 3 classes" in shown(app)
    app.selectbox("positive").set_value("2").run()
    assert (chosen(state), list(app.error)) == (("logistic", "kind", (), "2"), [])


def test_a_model_stays_while_it_suits_the_target(open_app):
    state = upload(app := open_app("data"), CARS)
    app.selectbox("model").set_value("huber").run().selectbox("target").set_value("power").run()
    assert chosen(state)[:2] == ("huber", "power")


def test_the_file_in_use_can_be_mended_on_the_playground(open_app):
    state = upload(app := open_app("playground", dataset="file"), CARS)
    state.update(model="logistic", target="origin")
    assert "3 classes" in app.run().error[0].value
    assert not app.selectbox("refused-positive").set_value("Japan").run().error


def test_a_link_asks_for_its_file_and_keeps_its_settings(open_app):
    upload(open_app("data", **LINK), CARS)  # someone else's copy is in the cache
    app = open_app("data", **LINK)
    assert "cars.csv" in app.info[0].value
    assert upload(app, OTHER).table is None
    assert "differ" in app.error[0].value
    assert "rows of" not in shown(app)
    assert upload(app, CARS).experiment == files.from_json((SAMPLES / "own-file.json").read_bytes())
    assert "24 rows of 4 features" in shown(app)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"target": "absent"}, "no column 'absent'"),
        ({"features": "mpg,absent"}, "no column 'absent'"),
        ({"model": "logistic", "target": "ORIGIN", "features": "mpg", "positive": "Mars"}, "no class 'Mars'"),
    ],
)
def test_a_link_that_names_what_the_file_lacks_says_so(open_app, edit, words):
    upload(app := open_app("data", **LINK | edit), CARS)
    assert words in app.error[0].value
    assert not app.selectbox("new-target").set_value("power").run().error


def test_a_link_can_be_given_up_for_another_file(open_app):
    app = open_app("data", **LINK).button("other-file").click().run()
    assert upload(app, OTHER).experiment.problem.features == ()
    assert "25 rows of 5 features" in shown(app)


def test_a_link_takes_a_corrected_copy_when_told_to(open_app):
    state = upload(app := open_app("data", **LINK), OTHER)
    wanted = chosen(state)
    app.button("new-answer-0").click().run()
    assert (state.experiment.problem.digest, chosen(state)) == (read_table(OTHER, "").digest, wanted)


def test_going_back_to_an_upload_brings_back_its_digest_and_choices(open_app):
    state = upload(app := open_app("data"), CARS)
    on_origin(app)
    state.load(OPENING)
    app.run().selectbox("dataset").set_value("file").run()
    assert dict(state.link)["digest"] == LINK["digest"]
    assert chosen(state) == ("logistic", "origin", ("power", "mpg"), "Japan")


def test_one_class_against_the_rest(open_app):
    state = upload(app := open_app("data"), CARS)
    app.multiselect("features").set_value(["origin", "power"]).run().selectbox("target").set_value("origin").run()
    assert state.experiment.problem.model == "softmax" and "3 classes" in shown(app)
    app.selectbox("positive").set_value("Japan").run()
    assert "(10 rows) and −1" in shown(app)
    assert (state.experiment.problem.features, list(app.error)) == (("power",), [])


def test_names_stay_text_and_the_file_reaches_the_playground(visit):
    name = "<img src=x>**$a$**"
    page = visit("/data", 5)
    content = CARS.replace(b"power", name.encode())
    page.set_input_files("input[type=file]", {"name": "_cars_.csv", "mimeType": "text/csv", "buffer": content})
    expect(page.get_by_role("columnheader", name=name)).to_be_visible(timeout=30_000)
    expect(page.locator(".ytick text", has_text=name)).to_have_count(1)
    page.get_by_role("combobox", name="Target").click()
    page.get_by_role("option", name=name).click()
    expect(page.get_by_text(f"The target is '{name}'")).to_be_visible()
    page.get_by_role("link", name="Playground").click()
    expect(page.get_by_text("30 × 5")).to_be_visible(timeout=30_000)


def test_sharing_from_the_playground(visit):
    page = visit("/?n=50&d=3&momentum=0.5", 2)
    mine = links.from_query("n=50&d=3&momentum=0.5").experiment
    page.get_by_role("button", name="Share").click()

    def download(label):
        with page.expect_download() as started:
            page.get_by_role("button", name=label).click()
        return started.value.path()

    def link(place):
        return urlsplit(page.locator("code", has_text="http://").nth(place).text_content()).query

    assert links.from_query(link(0)).experiment == files.from_json(download("Save the experiment").read_bytes()) == mine
    curves, table = pd.read_csv(download("Curves (CSV)")), pd.read_csv(download("Table (CSV)"))
    assert table[["method", "final_gap"]].to_numpy().tolist() == [["SGD, constant, β 0.5", curves["gap"].iloc[-1]]]

    page.get_by_text("Link for a class").click()
    chooser = page.get_by_role("combobox", name="Controls that the class sees")
    chooser.wait_for()
    page.wait_for_function("document.getAnimations().every(animation => animation.playState !== 'running')")
    chooser.fill("Momentum β")
    page.get_by_role("option", name="Momentum β").click()
    assert links.from_query(link(1)).experiment == mine.replace(controls=["momentum"])
    page.get_by_text("The link holds").click()
    assert "controls" not in page.url

    page.get_by_text("Open an experiment").click()
    before = page.url
    page.set_input_files("input[type=file]", {"name": "bad.json", "mimeType": "application/json", "buffer": b"{"})
    expect(page.get_by_text("not valid JSON")).to_be_visible()
    assert page.url == before
    page.set_input_files("input[type=file]", SAMPLES / "simulated.json")
    expect(page.get_by_role("rowheader", name="Baseline, 100% & more")).to_be_attached(timeout=90_000)  # it may compile
    settle(page, 2)


def test_a_refused_run_can_still_be_shared(visit):
    page = visit("/?n=100000000", 0)
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_role("button", name="Save the experiment").first).to_be_enabled()
    expect(page.get_by_role("button", name="Curves (CSV)").first).to_be_disabled()


def test_tune_leaves_the_reading_of_a_file_to_the_data_page(open_app):
    app = open_app("data", epochs="1", sweep_x_count="2")
    upload(app, CARS).update(missing=("-999",), sweep_x_count=2)
    app.session_state["page_under_test"], app.session_state["fold-tune-1"] = "tune", True
    app.switch_page(str(ROOT / "pages" / "tune.py")).run()
    assert "Best: " in shown(app)
    assert app.select_slider("lam") and not app.multiselect
