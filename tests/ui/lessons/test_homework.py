"""A student's homework, from the first visit to the marks."""

import csv
import json
from pathlib import Path

from playwright.sync_api import expect

from benchmarks import serving
from benchmarks.grading import model_submission
from sgdlab.cli import main
from sgdlab.lessons import read_lesson

LONG = {"timeout": 90_000}


def test_the_work_outlives_the_server_and_stays_in_the_browser(browser, folder, homework_text, monkeypatch):
    monkeypatch.chdir(folder)
    text = homework_text.replace("tolerance = 0.02, feedback = true", "tolerance = 0.02")
    Path("steps.toml").write_text(text, "utf-8")
    challenge, number, *_ = model_submission(read_lesson("steps", text.encode()), "Ada")["answers"]
    port, sent, received, faults = serving.free_port(), [], [], []

    def listen(socket):
        socket.on("framesent", sent.append)
        socket.on("framereceived", received.append)

    def go_on(heading):
        page.get_by_role("button", name="Next ›").click()
        expect(page.get_by_role("heading", name=heading)).to_be_visible(**LONG)

    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(LONG["timeout"])
        page.on("websocket", listen)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: dialog.accept())
        verdict, status = page.locator(".lab-verdict"), page.locator(".lab-homework-bar p")
        step = page.get_by_label("First step")
        with serving.serve(port=port) as server:
            page.goto(f"{server.url}/lessons?lesson=steps")
            expect(step).to_be_disabled(**LONG)
            page.get_by_label("Your name").fill("Ada")
            expect(verdict).to_contain_text("Not met yet", **LONG)
            step.fill("11")
            expect(verdict).to_contain_text("must be from 0.001 to 10", **LONG)
        step.fill(challenge["settings"]["step"])  # with no server
        with serving.serve(port=port):
            expect(verdict).to_contain_text("✓ Met", **LONG)
            go_on("Above which step")
            page.get_by_label("Your answer").fill(f"{float(number['answer']):.2e}")
            expect(verdict).to_contain_text("Read as", **LONG)
            expect(verdict).not_to_contain_text("ight")
            expect(page.get_by_role("button", name="Check")).to_have_count(0)
            go_on("Which direction")
            page.get_by_label("The steepest").check()
            go_on("Why does")
            page.locator("textarea").fill("My own <b>words</b>")
            page.reload()
            expect(page.locator("textarea")).to_have_value("My own <b>words</b>", **LONG)
            expect(status).to_contain_text("4 of 4 answered")
            with page.expect_download() as download:
                page.get_by_role("button", name="Download submission").click()
            download.value.save_as("class/ada.json")

            page.get_by_label("Your name").fill("Ada ")
            page.get_by_role("button", name="Clear my work").click()
            expect(page.locator("textarea")).to_have_value("")
            assert "Ada" not in page.evaluate("JSON.stringify(localStorage)") + page.url
            page.locator(".lab-homework-bar [type=file]").set_input_files("class/ada.json")
            expect(page.locator("textarea")).to_have_value("My own <b>words</b>")
            page.locator(".lab-homework-bar [type=file]").set_input_files("steps.toml")
            expect(status).to_contain_text("4 of 4 answered. That is not a whole submission file.")

            Path("steps.toml").write_text(text.replace("Why does", "How does"), "utf-8")
            page.reload()
            expect(page.locator(".lab-notice")).to_contain_text("has changed", **LONG)
            expect(page.locator("textarea")).to_have_value("My own <b>words</b>")

    from_server, to_server = b"".join(received), b"".join(sent)
    assert b"Above which step" in from_server and b"Ada" in to_server and not faults
    for secret in ("1.8 / L", "2 / L", "Look for the factor", number["answer"][:7]):
        assert secret.encode() not in from_server
    assert b"My own" not in to_server
    assert json.loads(Path("class/ada.json").read_text("utf-8"))["answers"][0]["result"][0] <= 1e-6
    Path("steps.toml").write_text(text, "utf-8")
    assert main(["grade", "steps.toml", "class"]) == 0
    (row,) = csv.DictReader(Path("grades.csv").read_text("utf-8-sig").splitlines())
    assert (row["score"], row["flags"], row["q4_answer"]) == ("4.0", "", "My own <b>words</b>")


def test_a_number_is_checked_on_request_over_a_slow_network(visit, network):
    page = visit("/lessons?lesson=homework-steps", charts=0, through=network)
    page.get_by_label("Your name").fill("Ada Lovelace")
    expect(page.locator(".lab-given")).to_contain_text("L = 9.33", **LONG)
    network.delay = 0.3
    for typed, said in (("0,2", "Not right"), ("2/9.33", "✓ Right"), ("two", "is not a number")):
        page.get_by_label("Your answer").clear()
        page.get_by_label("Your answer").press_sequentially(f"{typed}\n", delay=150)
        expect(page.locator(".lab-verdict")).to_contain_text(said, **LONG)
        expect(page.get_by_label("Your answer")).to_have_value(typed)
