import csv
import html
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sgdlab
from sgdlab import Experiment, Method, Pin
from sgdlab.data.files import read_file
from sgdlab.present.exports import curves_table, summary_table, to_csv, to_html, to_python
from sgdlab.settings import OPENING, files

CARS = Path(__file__).parent / "samples" / "cars.csv"
AWKWARD = ('"""\nraise SystemExit #', "it's \\ γ {x}", "=1+1", "</script><script>window.ran=1</script>")
PINS = tuple(Pin(Method(batch=2 + place), name) for place, name in enumerate(AWKWARD))
SMALL = {"n": 60, "d": 4, "epochs": 5}
FILE = {"dataset": "file", "file": "cars.csv", "digest": read_file(CARS).digest, "target": "origin"}
EXPERIMENTS = {
    "opening": OPENING,
    "seeds and theory": Experiment.of(SMALL | {"model": "ridge", "repeats": 4, "seed": 7, "theory": True}, PINS),
    "built in": Experiment.of({"dataset": "penguins", "holdout": 0.3, "right": "holdout_accuracy", "sort_rows": True}),
    "own file": Experiment.of(FILE | {"positive": "USA", "features": ["mpg", "power"], "lam": 1 / 3}, PINS[:1]),
    "no minimiser": Experiment.of(
        SMALL | {"noise": 0, "lam": 0, "left": "objective"}, (Pin(Method(schedule="switch")),)
    ),
    "diverging": Experiment.of(SMALL | {"model": "ridge", "step_scale": 100, "repeats": 3, "show_steps": True}),
}


@pytest.mark.parametrize("experiment", EXPERIMENTS.values(), ids=EXPERIMENTS)
def test_the_script_repeats_the_numbers_and_the_charts(experiment, tmp_path, monkeypatch, capsys):
    shown = sgdlab.compare(experiment, read_file(CARS))
    shutil.copy(CARS, tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(to_python(experiment, shown.unmeasurable), names := {})
    again = names["comparison"]
    assert again.experiment == experiment
    pd.testing.assert_frame_equal(*(curves_table(c).drop(columns="time") for c in (again, shown)), check_exact=True)
    assert sgdlab.plot(again).to_json() == sgdlab.plot(shown).to_json()
    assert shown.outcomes[-1].label in capsys.readouterr().out
    assert len(summary_table(shown)) == len(experiment.compared)


def test_the_tables_hold_the_runs_to_the_last_digit():
    comparison = sgdlab.compare(Experiment.of(SMALL | {"repeats": 3, "seed": 5}, (Pin(Method("gd")),)))
    curves = pd.read_csv(io.StringIO(to_csv(curves_table(comparison))))
    problem = sgdlab.Problem(sgdlab.simulate(n=60, d=4, seed=5))
    runs = [sgdlab.solve(problem, epochs=5, seed=seed, points=250) for seed in (5, 6, 7)]
    for run in runs:
        rows = curves[(curves["pin"] == 0) & (curves["seed"] == run.seed)]
        assert (rows["gap"].tolist(), rows["cost"].tolist()) == (run.gap.tolist(), run.cost.tolist())
    table, finals = summary_table(comparison), [run.gap[-1] for run in runs]
    assert table["seeds"].tolist() == [3, 1]
    columns = ["final_gap_q10", "final_gap", "final_gap_q90"]
    assert table.loc[0, columns].tolist() == pytest.approx(np.quantile(finals, [0.1, 0.5, 0.9]))


def test_theory_goes_into_the_curves_for_the_current_method_only():
    curves = curves_table(sgdlab.compare(EXPERIMENTS["seeds and theory"]))
    assert curves["expected_gap"].notna().tolist() == (curves["pin"] == 0).tolist()
    assert curves["expected_gap"][0] == pytest.approx(curves["gap"][0])


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.text('=+-@ \t\r\n;,"a1', max_size=6), st.sampled_from(["str", "category", "object"]))
def test_text_never_becomes_a_formula(words, dtype):
    written = to_csv(pd.DataFrame({words: pd.Series([words], dtype=dtype), "number": [-1.5]}))
    header, row = csv.reader(io.StringIO(written, newline=""))
    assert [header[0].replace("'", ""), row[0].replace("'", ""), row[1]] == [words, words, "-1.5"]
    for cell in (header[0], row[0]):
        assert not any(part.strip().startswith(tuple("=+-@")) for part in re.split("[;\t\r\n]", cell))


def test_the_html_draws_offline_and_carries_its_settings(browser, tmp_path):
    experiment = EXPERIMENTS["seeds and theory"]
    (path := tmp_path / "figure.html").write_text(written := to_html(sgdlab.compare(experiment)), encoding="utf-8")
    assert files.from_json(html.unescape(written.rpartition("<pre>")[2].partition("</pre>")[0])) == experiment
    with browser.new_context(offline=True) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector(".scatterlayer .trace", state="attached")
        assert AWKWARD[3] in page.locator(".legendtext").all_text_contents()
        assert "seed = 7" in "".join(page.locator(".annotation-text").all_text_contents())
        assert (page.evaluate("window.ran"), requests) == (None, [path.as_uri()])
