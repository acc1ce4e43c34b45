import base64
import json

import numpy as np
import plotly.graph_objects as go
import pytest

import sgdlab
from sgdlab import Experiment, Method, Pin
from sgdlab.present.charts.curves import comparison_figures
from sgdlab.settings import OPENING
from sgdlab.settings.run import METRICS
from sgdlab.ui.chart import pack

SMALL = OPENING.replace(n=100, d=4, model="ridge")


def figures(experiment):
    return comparison_figures(sgdlab.compare(experiment))


@pytest.mark.parametrize(
    "changes",
    [
        {"repeats": 5, "raw": True, "log_x": True, "slopes": True, "show_steps": True},
        {"theory": True, "repeats": 3, "x_axis": "time"},
        {"step_scale": 1e6, "repeats": 3},
        *({"left": metric} for metric in METRICS),
    ],
)
def test_figures_are_valid_plotly_and_strict_json(changes):
    comparison = sgdlab.compare(SMALL.replace(**changes))
    for figure in comparison_figures(comparison):
        assert len(go.Figure(json.loads(json.dumps(pack(figure), allow_nan=False))).data) == len(figure["data"])
    assert "n = 100" in sgdlab.plot(comparison).layout.annotations[-1].text


@pytest.mark.parametrize(("x_axis", "per_step"), [("iteration", 1), ("epochs", 1 / 100)])
def test_markers_stand_at_t_star_and_the_start_of_averaging(x_axis, per_step):
    comparison = sgdlab.compare(SMALL.replace(x_axis=x_axis))
    layout = comparison_figures(comparison)[0]["layout"]
    expected = np.array([comparison.problem.t_star, 2250]) * per_step
    np.testing.assert_allclose([shape["x0"] for shape in layout["shapes"]], expected)
    assert [note["text"][:4] for note in layout["annotations"]] == ["t* =", "aver"]


def test_a_gap_at_rounding_level_is_a_labelled_floor_not_a_hole():
    figure = figures(Experiment.of({"algorithm": "saga", "epochs": 100}))[0]
    assert (figure["data"][0]["y"] > 0).all()
    assert figure["layout"]["annotations"][0]["text"] == "rounding error"


def test_a_bound_is_drawn_only_where_its_conditions_hold():
    experiment = Experiment.of({"n": 100, "d": 4, "theory": True})
    assert "Noise floor" in [trace["name"] for trace in figures(experiment)[1]["data"]]
    assert len(figures(experiment.replace(step_scale=2))[1]["data"]) == 1


def test_two_pins_with_one_name_stay_two_curves():
    experiment = Experiment.of({"n": 50}, (Pin(Method("gd"), "mine"), Pin(Method("saga"), "mine")))
    assert len({trace["name"] for trace in figures(experiment)[0]["data"]}) == 3


def test_plot_draws_runs_and_keeps_labels_as_text():
    run = sgdlab.solve(sgdlab.Problem(sgdlab.simulate(n=50, d=3)))
    (trace,) = sgdlab.plot(run, metric="distance", labels=["<b>$x$</b>"], x_axis="iteration").data
    np.testing.assert_array_equal([trace.x, trace.y], [run.iteration, run.distance])
    assert not set("<>$") & set(trace.name)
    with pytest.raises(sgdlab.InputError, match="Did you mean 'gap'"):
        sgdlab.plot(run, metric="gaps")


def test_numbers_too_small_or_large_for_single_precision_survive_packing():
    packed = pack(np.array([1e-60, 1e60]))
    assert np.frombuffer(base64.b64decode(packed["bdata"]), packed["dtype"]).tolist() == [1e-60, 1e60]


@pytest.mark.parametrize("metric", ["gap", "distance"])
def test_plot_draws_the_theory_of_a_run_from_its_own_start(metric):
    problem, method, w0 = sgdlab.Problem(sgdlab.simulate(n=50, d=3), model="ridge"), Method(), np.full(3, 9.0)
    run = sgdlab.solve(problem, method, w0=w0)
    drawn = {trace.name: trace.y for trace in sgdlab.plot(run, metric=metric, theory=True).data}
    start = run.gap[0] if metric == "gap" else ((w0 - problem.w_star) ** 2).sum()
    assert drawn["Exact expectation"][0] == pytest.approx(start)
    assert ("Noise floor" in drawn) == (metric == "distance")


def test_plot_says_why_it_draws_no_bound():
    run = sgdlab.solve(sgdlab.Problem(sgdlab.simulate(n=50, d=3)), Method(step_scale=3))
    assert "is not drawn: it needs γ" in sgdlab.plot(run, theory=True).layout.annotations[-1].text
