import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sgdlab
from sgdlab import Experiment, InputError, Method, Problem
from sgdlab.cli import main
from sgdlab.present import tuning_report as words
from sgdlab.studies.tuning.search import best, search

LOGISTIC, RIDGE = (Problem(sgdlab.simulate(model, n=60, d=4)) for model in ("logistic", "ridge"))
SMALL = {"n": "50", "d": "3", "epochs": "3"}


@pytest.mark.parametrize("start", [None, 1e-9, 1e6])
def test_gd_finds_the_step_that_the_closed_form_says_is_best(start):
    curvatures, directions = np.linalg.eigh(RIDGE.X.T @ RIDGE.X / 60 + RIDGE.lam * np.eye(4))
    error, steps = directions.T @ RIDGE.X.T @ RIDGE.y / 60 / curvatures, np.linspace(0.01, 2, 4000)
    gaps = (curvatures * (1 - steps[:, None] * curvatures) ** 20) @ error**2 / 2
    tuned = sgdlab.tune(RIDGE, Method("gd", step=start), epochs=10)
    assert tuned.results[0].step == pytest.approx(steps[gaps.argmin()], rel=0.05)
    assert sgdlab.solve(RIDGE, tuned.methods[0], epochs=10).gap[-1] == pytest.approx(gaps.min(), rel=0.1)


@settings(derandomize=True, deadline=None)
@given(st.floats(-9, 9), st.floats(0.05, 3))
def test_the_search_finds_any_valley_even_beside_a_cliff(power, cliff):
    ranks = {}
    for steps in search(1.0, ranks):
        assert not ranks.keys() & steps
        heights = np.log10(steps) - power
        ranks |= {step: (abs(h) if h < cliff else math.inf, 0) for step, h in zip(steps, heights, strict=True)}
    assert math.log10(best(1.0, ranks)) == pytest.approx(power, abs=0.05) and len(ranks) < 60


def test_it_tunes_on_some_seeds_reports_on_others_and_counts_the_cost():
    tuned = sgdlab.tune(LOGISTIC, [Method("sgd"), Method("adam")], epochs=4, seed=7, tuning_seeds=2)
    assert list(tuned.report_seeds) == [7, 8, 9, 10, 11] and not set(tuned.tuning_seeds) & set(tuned.report_seeds)
    for result, score in zip(tuned.results, tuned.scores, strict=True):
        chosen_on = sgdlab.repeat(LOGISTIC, result.method, 2, epochs=4, seed=tuned.tuning_seeds[0])
        assert result.scores.min() == pytest.approx(np.median(chosen_on.finals()))
        assert result.step == pytest.approx(chosen_on.runs[0].step[0])
        reported = sgdlab.repeat(LOGISTIC, result.method, 5, epochs=4, seed=7)
        assert score.centre == pytest.approx(np.median(reported.finals()))
    assert tuned.cost == 2 * 4 * len(tuned.table()) and f"{tuned.cost:,.0f} epochs" in str(tuned)
    assert [trace.name for trace in sgdlab.plot(tuned).data if trace.showlegend] == ["SGD, constant", "Adam"]


def test_of_steps_that_all_reach_rounding_error_the_quickest_wins():
    tuned = sgdlab.tune(RIDGE, Method("gd"), epochs=400)
    assert tuned.results[0].step == pytest.approx(2 / (RIDGE.L + RIDGE.mu), rel=0.07)


def test_a_method_that_overruns_the_budget_is_named():
    tuning = sgdlab.tune(Problem(sgdlab.simulate(n=60, d=8)), [Method("newton"), Method("gd")], epochs=3)
    [remark] = [sentence for sentence in words.findings(tuning) if "spends" in sentence]
    assert remark.startswith("“Newton”") and f"{tuning.results[0].report.runs[0].final_cost / 60:g} epochs" in remark


def test_gd_on_a_network_is_tuned_over_several_starts():
    network = Problem(sgdlab.simulate(n=60, d=4), "network", hidden=3)
    [tuned] = sgdlab.tune(network, Method("gd"), epochs=3).results
    assert tuned.runs == 3 * len(tuned.steps) and len(set(tuned.report.finals("objective"))) == 5


def test_with_no_minimum_the_objective_is_the_score():
    separable = Problem(sgdlab.Dataset([[1.0], [2.0], [-1.0]], [1, 1, 0]), lam=0)
    tuned = sgdlab.tune(separable, Method("gd"), epochs=5)
    assert tuned.score == "objective"
    assert tuned.scores[0].centre < sgdlab.solve(separable, Method("gd"), epochs=5).objective[-1]


def test_a_method_that_cannot_run_is_named_and_does_not_stop_the_rest():
    hopeless = Method(batch=99, sampling="cyclic")
    tuned = sgdlab.tune(LOGISTIC, [hopeless, Method("gd")], epochs=4)
    assert tuned.methods[0] == hopeless and tuned.results[1].step
    assert "cannot run: batch = 99" in words.findings(tuned)[-1]
    with pytest.raises(InputError, match="batch = 99"):
        sgdlab.tune(LOGISTIC, [hopeless])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["sgd"]}, "a list of sgdlab.Method"),
        ({"methods": []}, "is empty"),
        ({"momentum": 0.5}, "belongs to a method"),
        ({"score": "cost"}, "is unknown"),
        ({"lam": 1}, "fixed by the Problem"),
        ({"epoch": 1}, "Did you mean 'epochs'"),
    ],
)
def test_bad_requests_say_why(arguments, message):
    with pytest.raises(InputError, match=message):
        sgdlab.tune(LOGISTIC, **arguments)


def test_the_command_writes_an_experiment_that_runs_as_reported(tmp_path, capsys):
    saved, table = tmp_path / "tuned.json", tmp_path / "steps.csv"
    small = [word for name, value in SMALL.items() for word in (f"--{name}", value)]
    assert main(["tune", *small, "--pin", "algorithm=gd&name=Mine", "--json", f"--out={saved}", f"--out={table}"]) == 0
    tuned = json.loads(capsys.readouterr().out)["methods"]
    assert main(["run", str(saved), "--json"]) == 0
    ran = json.loads(capsys.readouterr().out)["methods"]
    assert [one["reported"]["centre"] for one in tuned] == pytest.approx([one["final_gap"] for one in ran])
    assert list(pd.read_csv(table).query("best").method) == ["SGD, constant", "Mine"]


def test_one_click_tunes_the_method_and_every_pin_and_can_be_undone(open_app):
    app = open_app("playground", **SMALL, algorithm="sgd", pin="algorithm=gd&name=Mine")
    before = app.session_state["state"].experiment
    app.button("tune-steps").click().run()
    after = app.session_state["state"].experiment
    assert not app.exception and after == sgdlab.tune(before, repeats=1).tuned_experiment != before
    assert any("The tuning cost" in element.proto.body for element in app.get("html"))
    assert app.button("tuning-undo").click().run().session_state["state"].experiment == before
    assert app.button("tuning-undo").click().run().session_state["state"].experiment == after
    app.slider("corr").set_value(0.1).run()
    assert not any("The tuning cost" in element.proto.body for element in app.get("html"))


def test_a_tuning_past_the_limit_is_refused_and_the_curves_stay(open_app, monkeypatch):
    from sgdlab.ui.limits import LIMITS

    monkeypatch.setitem(vars(LIMITS), "max_work", 0.01)
    app = open_app("playground", **SMALL, algorithm="sgd").button("tune-steps").click().run()
    assert "The steps were not tuned" in app.warning[0].value and not app.error


@pytest.mark.parametrize("over", [{"sampling": ["iid", "cyclic"]}, {"step": [0.1, 1], "momentum": np.arange(8) / 8}])
def test_plot_draws_a_sweep(over):
    found = sgdlab.sweep(Experiment.of({"n": 50, "d": 3, "epochs": 3}), over=over)
    drawn = sgdlab.plot(found).data[0]
    assert np.allclose(drawn.y if len(over) == 1 else 10 ** np.transpose(drawn.z), found.scores)
