import tracemalloc

import numpy as np
import pytest

import sgdlab
from sgdlab import Experiment, Method, Pin
from sgdlab.jobs.cache import Cache
from sgdlab.present import report
from sgdlab.settings import OPENING
from sgdlab.studies.comparison import ComparisonTask


def finished(experiment, cache):
    task = ComparisonTask(experiment, None, cache)
    task.advance()
    assert task.done
    return task.result()


def test_it_gives_the_runs_that_python_gives():
    comparison = sgdlab.compare(OPENING.replace(seed=3))
    problem = sgdlab.Problem(sgdlab.simulate(seed=3))
    for outcome in comparison.outcomes:
        np.testing.assert_array_equal(outcome.repeats.runs[0].gap, sgdlab.solve(problem, outcome.method, seed=3).gap)


def test_changing_the_method_redoes_neither_problem_nor_pins_and_changing_lam_keeps_the_data():
    cache = Cache(2**26)
    before, after = finished(OPENING, cache), finished(OPENING.replace(momentum=0.5), cache)
    assert after.problem is before.problem
    assert [a.repeats is b.repeats for a, b in zip(after.outcomes, before.outcomes, strict=True)] == [False, True, True]
    other = finished(OPENING.replace(lam=1.0), cache).problem
    assert (other.lam, other.data is before.problem.data) == (1.0, True)


def test_reporting_the_constants_leaves_no_decomposition_outside_the_task(monkeypatch):
    comparison = sgdlab.compare(Experiment.of({"n": 60, "d": 4}))
    largest = np.linalg.norm(comparison.problem.X, 2) ** 2 / 240 + 60**-0.5
    monkeypatch.delattr(np.linalg, "eigvalsh")
    assert ("L", report.number(largest), "smoothness of f") in report.constants(comparison.problem)


def test_a_method_that_cannot_run_does_not_stop_the_others():
    experiment = Experiment.of({"lam": 0, "schedule": "switch"}, (Pin(Method("gd")),))
    comparison = sgdlab.compare(experiment)
    assert [row.status for row in report.rows(comparison)] == ["cannot run", "finished"]
    assert "raise λ" in report.troubles(comparison)[0]


def test_theory_turns_the_charts_to_what_it_bounds():
    comparison = sgdlab.compare(Experiment.of({"model": "ridge", "n": 50, "d": 3, "theory": True, "repeats": 5}))
    assert (comparison.view.right, comparison.view.summary) == ("squared_distance", "mean")
    assert comparison.expectation.gap[0] == pytest.approx(comparison.outcomes[0].repeats.runs[0].gap[0])


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"model": "ridge", "step_scale": 100}, "diverged in epoch 1: the step is 100× the 1/(2"),
        ({"model": "ridge", "momentum": 1, "repeats": 3}, "diverged in 3 of 3 seeds"),
        ({"schedule": "switch", "lam": 1e-4}, "lies beyond the run's 30,000 steps"),
        ({"algorithm": "saga", "tol_grad": 1e-3}, "converged after"),
        ({"algorithm": "saga", "epochs": 100}, "to rounding error"),
        ({"n": 10, "lam": 0}, "separable"),
    ],
)
def test_the_report_says_what_happened(values, said):
    comparison = sgdlab.compare(Experiment.of(values))
    assert said in " ".join(report.troubles(comparison) + report.findings(comparison, report.rows(comparison)))


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0"), (0.012345, "0.0123"), (4192, "4,190"), (1e-5, "10⁻⁵"), (-2.5e7, "−2.5×10⁷")]
)
def test_numbers_read_well(value, text):
    assert report.number(value) == text


@pytest.mark.parametrize("summary", ["median", "mean"])
@pytest.mark.parametrize("accuracy", [0.1, 0.03, 0.02, 0.01])
def test_the_cost_is_where_the_drawn_curve_last_comes_down(summary, accuracy):
    values = {"n": 300, "d": 20, "epochs": 10, "repeats": 9, "summary": summary, "accuracy": accuracy}
    comparison = sgdlab.compare(Experiment.of(values | {"step_scale": 0.5}))
    runs = comparison.outcomes[0].repeats.runs
    gaps = np.array([run.gap for run in runs])
    curves = getattr(np, summary)(gaps, axis=0), *np.quantile(gaps, [0.1, 0.9], axis=0)
    expected = [
        next((cost for k, cost in enumerate(runs[0].epochs) if max(curve[k:]) <= accuracy), np.inf) for curve in curves
    ]
    assert list(report.rows(comparison)[0].epochs_to_target) == expected
    swept = sgdlab.sweep(comparison.experiment, over={"step_scale": [0.5]}, score="cost")
    assert [edge[0] for edge in swept.band] == expected


@pytest.mark.parametrize("values", [{}, {"sampling": "importance"}, {"batch": 16}])
def test_the_constants_give_the_t_star_at_which_the_step_switches(values):
    comparison = sgdlab.compare(Experiment.of({"n": 200, "d": 10, "schedule": "switch", "epochs": 100} | values))
    shown = {symbol: value for symbol, value, _ in report.constants(comparison.problem, comparison.plan)}
    steps = comparison.plan.step_sizes(0, comparison.plan.steps)
    assert shown["t*"] == f"{np.flatnonzero(steps < steps[0])[0] - 1:,}"
    assert shown["𝓛"] == report.number(0.5 / steps[0])


def test_a_fresh_pin_is_not_compared_with_itself():
    def verdict(*methods):
        comparison = sgdlab.compare(Experiment.of({"n": 60, "d": 4}, tuple(map(Pin, methods))))
        return report.findings(comparison, report.rows(comparison))

    assert verdict(Method()) == verdict()
    assert verdict(Method(), Method("gd")) == verdict(Method("gd"))


@pytest.mark.parametrize(
    ("values", "metric", "title"),
    [
        ({"right": "holdout_accuracy"}, "holdout_accuracy", "Held-out accuracy"),
        ({"left": "holdout_loss"}, "holdout_loss", "Held-out loss"),
        ({"n": 10, "lam": 0, "left": "objective"}, "objective", "Final objective"),
        ({"n": 10, "lam": 0}, "objective", "Final objective"),
    ],
)
def test_the_table_gives_what_the_charts_show_and_the_objective_where_there_is_no_gap(values, metric, title):
    comparison = sgdlab.compare(Experiment.of({"epochs": 3} | values))
    table = dict(zip(report.header(comparison), report.cells(report.rows(comparison)[0]), strict=True))
    assert table[title] == report.number(comparison.outcomes[0].repeats.runs[0].metric(metric)[-1])
    assert "–" not in table.values()


def test_a_run_that_has_not_ended_has_no_final_values():
    task = ComparisonTask(Experiment.of({"epochs": 1e4}, (Pin(Method("gd")),)))
    task.advance(0)
    assert [report.cells(row)[1:] for row in report.rows(task.result())] == [
        ["–", "–", "unfinished"],
        ["–", "–", "not started"],
    ]


def test_the_exact_expectation_is_counted_and_leaves_only_its_curve_behind():
    experiment = Experiment.of({"model": "ridge", "n": 50, "d": 50, "epochs": 1, "theory": True})
    finished(experiment.replace(d=3), Cache(2**28))  # so that nothing compiles below
    tracemalloc.start()
    task = ComparisonTask(experiment, None, Cache(2**28))
    task.advance()
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(task.result().expectation.gap) == 51
    assert held < 2e6 < 8 * 1275**2 < peak < task.peak_bytes < 3 * peak


def test_an_expectation_that_does_not_fit_is_left_out_with_its_reason():
    experiment = Experiment.of({"model": "ridge", "n": 150, "d": 100, "epochs": 1, "theory": True})
    comparison = finished(experiment, Cache(2**28))
    assert "this server has 127 MB for it: lower d" in comparison.expectation
    assert comparison.bounds and comparison.outcomes[0].repeats


def test_wrong_arguments_are_named():
    with pytest.raises(sgdlab.InputError, match="Pass an sgdlab"):
        sgdlab.compare(Method())
    with pytest.raises(sgdlab.InputError, match="threads = 0"):
        sgdlab.compare(Experiment(), threads=0)
