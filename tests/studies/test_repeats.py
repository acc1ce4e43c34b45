import numpy as np
import pytest

import sgdlab
from sgdlab import Method
from sgdlab.engine.plan import Plan
from sgdlab.jobs.tasks import run_for
from sgdlab.settings import RunSettings
from sgdlab.studies.repeats import RepeatSolver, spread


@pytest.fixture(scope="module")
def problem():
    return sgdlab.Problem(sgdlab.simulate("ridge", n=100, d=5))


def test_each_seed_is_the_run_that_solve_gives_on_any_number_of_threads(problem):
    method = Method(schedule="switch", sampling="reshuffle")
    alone = np.array([sgdlab.solve(problem, method, seed=seed).gap for seed in range(7, 13)])
    for threads in (1, 3):
        repeats = sgdlab.repeat(problem, method, 6, seed=7, threads=threads)
        np.testing.assert_array_equal(repeats.curves(), alone)
    np.testing.assert_allclose(repeats.band(), np.quantile(alone, [0.5, 0.1, 0.9], axis=0), rtol=1e-12)
    np.testing.assert_allclose(repeats.band(summary="mean").centre, alone.mean(axis=0))


def test_diverged_seeds_are_counted_and_weigh_on_the_summary(problem):
    for scale in np.arange(8, 30, 0.25):
        repeats = sgdlab.repeat(problem, Method(step_scale=scale), 20)
        if 0 < repeats.diverged < 10:
            break
    assert 0 < repeats.diverged == np.isinf(repeats.finals()).sum() < 10
    assert np.isfinite(repeats.band().centre).all()
    assert repeats.band(summary="mean").centre[-1] == np.inf


def test_a_seed_that_stops_early_keeps_its_last_value(problem):
    repeats = sgdlab.repeat(problem, Method("saga"), 8, epochs=200, tol_grad=1e-6)
    assert len({run.iteration[-1] for run in repeats.runs}) > 1
    np.testing.assert_array_equal(repeats.curves()[:, -1], [run.gap[-1] for run in repeats.runs])


def test_quantiles_of_infinite_values_are_not_nan():
    assert spread(np.array([1.0, 2.0, np.inf, np.inf])) == (np.inf, pytest.approx(1.3), np.inf)


def test_the_tail_after_the_switch_falls_as_one_over_t(problem):
    repeats = sgdlab.repeat(problem, Method(schedule="switch"), 100, epochs=300)
    assert repeats.slope("squared_distance", "mean") == pytest.approx(-1, abs=0.15)


def test_a_task_can_be_watched_and_ends_with_the_same_run(problem):
    task = RepeatSolver(Plan(problem, Method(), RunSettings(epochs=3000)))
    run_for(task.steps(), seconds=0)
    partial = task.result().runs[0]
    assert partial.status == "running"
    assert 0 < task.progress() < 1
    run_for(task.steps())
    whole = sgdlab.solve(problem, epochs=3000)
    np.testing.assert_array_equal(task.result().runs[0].estimates, whole.estimates)
    np.testing.assert_array_equal(partial.estimates, whole.estimates[: len(partial.estimates)])


def test_a_seed_draws_a_networks_start_even_for_a_full_batch_method():
    network, linear = (sgdlab.Problem(sgdlab.simulate(n=12, d=2), model) for model in ("network", "logistic"))
    assert len({run.w[0] for run in sgdlab.repeat(network, Method("gd"), epochs=2, repeats=3).runs}) == 3
    assert len(sgdlab.repeat(linear, Method("gd"), epochs=2, repeats=3).runs) == 1
