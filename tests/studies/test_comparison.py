import numpy as np
import pytest

import sgdlab
from sgdlab import Experiment, Method, Pin
from sgdlab.present import report
from sgdlab.settings import OPENING
from sgdlab.studies.comparison import ComparisonTask
from sgdlab.ui.cache import Cache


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
        ({"model": "ridge", "step_scale": 100}, "diverged in epoch 1: the step is 100× the 1/(2L_max) that theory"),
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
