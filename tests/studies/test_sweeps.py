import multiprocessing
import pickle
import sys
import threading
import types
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, SGDClassifier

import sgdlab
from sgdlab import Experiment, InputError, Method, Problem
from sgdlab.interrupts import watched_by
from sgdlab.jobs.source import Source
from sgdlab.present import sweep_report as words
from sgdlab.settings.sweep import NUMBERS, SWEEPABLE, spaced
from sgdlab.studies.sweeps import Grid, SweepTask
from sgdlab.studies.sweeps.guides import guides

SMALL = Experiment.of({"n": 60, "d": 4, "epochs": 5})
RIDGE = Experiment.of({"n": 60, "d": 4, "epochs": 400, "model": "ridge", "algorithm": "gd"})


@pytest.fixture(scope="module")
def problem():
    return Problem(sgdlab.simulate(n=60, d=4))


def test_scores_equal_those_of_scikit_learn(problem):
    over = {"step": [0.01, 0.1, 0.3], "lam": [0.01, 0.5]}
    found = sgdlab.sweep(problem, Method(sampling="cyclic"), over, score="holdout_loss", epochs=5)
    held_out = problem.data.holdout
    for i, j in np.ndindex(3, 2):
        fit = SGDClassifier(
            "log_loss", alpha=over["lam"][j], eta0=over["step"][i], learning_rate="constant", shuffle=False,
            fit_intercept=False, max_iter=5, tol=None,
        ).fit(problem.X, problem.y)  # fmt: skip
        expected = np.logaddexp(0, -held_out.y * fit.decision_function(held_out.X)).mean()
        assert found.scores[i, j] == pytest.approx(expected, rel=1e-9)
    assert found.best.score == found.scores.min()


def test_gap_and_cost_of_gd_follow_the_closed_form():
    ridge, steps = Problem(sgdlab.simulate("ridge", n=60, d=4)), [1e-4, 0.1, 0.3]
    curvatures, directions = np.linalg.eigh(ridge.X.T @ ridge.X / 60 + ridge.lam * np.eye(4))
    error = directions.T @ ridge.X.T @ ridge.y / 60 / curvatures
    gaps = np.array([[curvatures * (1 - s * curvatures) ** (2 * t) @ error**2 / 2 for t in range(41)] for s in steps])
    run = {"subject": ridge, "method": Method("gd"), "over": {"step": steps}, "epochs": 40}
    assert sgdlab.sweep(**run).scores == pytest.approx(gaps[:, -1], rel=1e-6)
    costs = sgdlab.sweep(**run, score="cost", accuracy=0.02)
    assert list(costs.scores) == [np.inf, *(gaps[1:] <= 0.02).argmax(axis=1)]
    assert words.score_text(costs, (0,)) == "not reached"


@pytest.mark.parametrize(
    "over",
    [
        {"n": [20, 50], "momentum": [0, 0.5]},
        {"batch": [1, 4], "corr": [0, 0.9]},
        {"lam": [None, 0.1], "d": [2, 3]},
        {"epochs": [1, 2], "average_from": [None, 0.5]},
    ],
)
def test_each_cell_is_what_the_playground_shows_for_it(over):
    found = sgdlab.sweep(SMALL, over=over, repeats=3, seed=7)
    for place in np.ndindex(2, 2):
        experiment = SMALL.replace(
            repeats=3, seed=7, **{name: over[name][k] for name, k in zip(over, place, strict=True)}
        )
        finals = sgdlab.compare(experiment).outcomes[0].repeats.finals()
        assert found.by_seed[place] == pytest.approx(finals, rel=1e-9)
        assert found.scores[place] == pytest.approx(np.median(finals), rel=1e-9)


def test_diverged_and_refused_cells_stay_in_the_table():
    experiment = SMALL.replace(model="ridge", sampling="reshuffle", repeats=2, seed=5, epochs=20)
    found = sgdlab.sweep(experiment, over={"step_scale": [0.1, 1000], "batch": [1, 61]})
    table = found.table()
    assert list(table.columns) == ["step_scale", "batch", "seed", "gap", "status", "best", "reason"]
    assert list(table.status[::2]) == ["finished", "refused", "diverged", "refused"]
    assert list(table.seed) == [5, 6] * 4
    assert list(table.best) == [True] * 2 + [False] * 6
    assert list(table.reason.str.contains("more than the 60 rows")) == list(table.batch == 61)
    assert np.isinf(found.scores[1, 0]) and np.isnan(found.scores[:, 1]).all()
    assert [cell and cell.place for cell in found.best_of_each()] == [(0, 0), None]
    assert "1 of 4 diverged" in " ".join(words.findings(found))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"over": {}}, "one or two"),
        ({"over": {"momentun": [0]}}, "Did you mean 'momentum'"),
        ({"over": {"momentum": [2]}}, "momentum = 2 is not allowed"),
        ({"over": {"momentum": 0.5}}, "not a list"),
        ({"over": {"momentum": []}}, "no values"),
        ({"over": {"beta1": [0.5]}}, "belongs to the adam or adamw algorithm"),
        ({"over": {"step": [1], "step_scale": [1]}}, "the same thing"),
        ({"over": {"n": [10]}}, "pass an sgdlab.Experiment"),
        ({"over": {"batch": [1]}, "lam": 1}, "fixed by the Problem"),
        ({"over": {"batch": [1]}, "score": "speed"}, "score = 'speed' is unknown"),
        ({"over": {"batch": [99]}, "sampling": "cyclic"}, "No cell of this sweep can run"),
        ({"over": {"batch": range(1, 5000), "epochs": range(1, 5000)}}, "the limit is"),
    ],
)
def test_bad_requests_say_why(problem, arguments, message):
    with pytest.raises(InputError, match=message):
        sgdlab.sweep(problem, **arguments)


@pytest.fixture
def fresh_main(monkeypatch):
    """New processes import __main__, and Streamlit's tests leave a page there."""
    monkeypatch.setitem(sys.modules, "__main__", types.ModuleType("__main__"))


def same_on(executor, problem):
    over = {"step_scale": [0.1, 1, 1e4], "batch": [1, 8, 61]}
    in_lanes = {"step_scale": [0.1, 1, 30], "momentum": [0, 0.5, 0.9]}
    for subject, varied in ((problem, over), (problem, in_lanes), (SMALL, {"n": [20, 40], "lam": [0.1, 1]})):
        run = {"subject": subject, "over": varied, "repeats": 2, "epochs": 5, "sampling": "reshuffle"}
        expected = sgdlab.sweep(**run, threads=1).table()
        pd.testing.assert_frame_equal(sgdlab.sweep(**run, threads=3).table(), expected, check_exact=True)
        pd.testing.assert_frame_equal(
            sgdlab.sweep(**run, executor=executor, jobs=4).table(), expected, check_exact=True
        )


def test_a_process_pool_gives_identical_results(problem, fresh_main):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        same_on(pool, problem)


def test_a_dask_cluster_gives_identical_results(problem, fresh_main):
    distributed = pytest.importorskip("distributed")
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster,
        distributed.Client(cluster) as client,
    ):
        same_on(client.get_executor(), problem)


def test_rows_travel_once_a_job_and_simulated_rows_never():
    sent = []

    class Weighing(ThreadPoolExecutor):
        def submit(self, *job):
            sent.append(len(pickle.dumps(job)))
            return super().submit(*job)

    data, over = sgdlab.simulate(), {"step_scale": np.linspace(0.1, 1, 40)}
    with Weighing(1) as executor:
        sgdlab.sweep(Problem(data), over=over, epochs=1, executor=executor, jobs=4)
        assert sum(sent) < 4.5 * data.nbytes
        sent.clear()
        sgdlab.sweep(Experiment(), over=over, epochs=1, executor=executor)
        assert max(sent) < data.nbytes / 100


def test_a_task_pauses_inside_a_cell_and_users_can_share_it():
    grid = Grid(SMALL.replace(epochs=5000), {"step_scale": [0.1, 1, 2]})
    task = SweepTask(grid)
    task.advance(0, threads=1)
    assert 0 < task.progress < 1 / 3 and task.result().pending.all() and task.result().best is None

    def user():
        while not task.done:
            task.advance(0.001, threads=2)
            task.result()

    users = [threading.Thread(target=user) for _ in range(4)]
    for act in (threading.Thread.start, threading.Thread.join):
        list(map(act, users))
    assert task.progress == 1
    assert list(task.result().scores) == list(sgdlab.sweep(grid.experiment, over=grid.over).scores)


def test_a_coarse_picture_comes_first():
    task = SweepTask(Grid(SMALL, {"step_scale": spaced("step_scale"), "momentum": np.linspace(0.1, 0.9, 17)}))
    while task.progress < task.first_look:
        task.advance(0, threads=1)
    done = ~task.result().pending
    assert 20 <= done.sum() <= 50 and done[::10, ::8].all() and done[::5, ::4].sum() >= 24
    task.advance()
    assert np.array_equal(task.result().scores, sgdlab.sweep(SMALL, over=task.grid.over).scores)


def test_a_sweep_goes_on_after_it_is_abandoned_mid_step():
    task = SweepTask(Grid(SMALL, {"step_scale": spaced("step_scale"), "lam": [0.1, 0.2, 0.3]}))
    while task.progress < 0.3:
        task.advance(0, threads=1)
    with pytest.raises(ZeroDivisionError), watched_by(lambda: 1 / 0):
        task.advance(threads=1)
    assert not task.done
    task.advance()
    assert task.progress == 1
    assert np.array_equal(task.result().scores, sgdlab.sweep(SMALL, over=task.grid.over).scores)


def test_a_choice_is_swept_with_whatever_applies_under_each_option(problem):
    over = {"algorithm": ["sgd", "gd", "adam"], "step_scale": [0.5, 1]}
    found = sgdlab.sweep(problem, Method(momentum=0.5, batch=2), over, epochs=5, repeats=3)
    for row, kept in enumerate([{"momentum": 0.5, "batch": 2}, {"momentum": 0.5}, {"batch": 2}]):
        method = Method(over["algorithm"][row], step_scale=0.5, **kept)
        assert found.scores[row, 0] == pytest.approx(np.median(sgdlab.repeat(problem, method, 3, epochs=5).finals()))
        assert found.grid.experiment_at((row, 0)).method == method
    assert "does not apply: Momentum β and Batch size." in " ".join(words.findings(found))
    assert list(found.table().algorithm[::6]) == over["algorithm"]


def test_a_setting_swept_beside_a_choice_is_refused_under_options_that_lack_it(problem):
    found = sgdlab.sweep(problem, over={"algorithm": ["sgd", "adam"], "beta1": [0.1, 0.5]}, epochs=2)
    assert found.refused.tolist() == [[True, True], [False, False]]
    assert found.scores[1, 0] != found.scores[1, 1]


@pytest.mark.parametrize(
    ("shared", "over"),
    [
        ({"algorithm": "coordinate", "model": "ridge"}, {"selection": ["cyclic", "greedy"], "lam": ["1/n", None, 1]}),
        ({"algorithm": "fista", "epochs": 60}, {"restart": [False, True]}),
        ({"algorithm": "gd", "model": "network"}, {"hidden": [(), (3, 2)], "activation": ["tanh", "relu"]}),
        ({"algorithm": "muon"}, {"step_scale": [0.1, 0.2, 0.5, 1, 2], "average_from": [None, 0.5]}),
    ],
)
def test_switches_layers_and_a_methods_own_choices_are_swept(shared, over):
    experiment = SMALL.replace(**shared)
    found = sgdlab.sweep(experiment, over=over, score="objective")
    assert len(found.table()) == found.scores.size and np.ptp(found.scores) > 0
    for place in np.ndindex(found.scores.shape):
        cell = experiment.replace(**found.grid.values(place))
        run = sgdlab.solve(Source(cell.problem, 0).problem, cell.method, cell.run.epochs)
        assert found.scores[place] == pytest.approx(run.metric("objective")[-1], rel=1e-9)
    assert words.findings(found)[0].startswith("Best") and sgdlab.plot(found).data


def test_a_wider_network_is_estimated_dearer():
    narrow, wide = (SweepTask(Grid(SMALL.replace(model="network"), {"hidden": [2, most]})) for most in (4, 200))
    assert wide.work > narrow.work and wide.scratch > narrow.scratch


def test_the_cost_is_known_before_any_rows_are_drawn():
    huge = SweepTask(Grid(SMALL, {"n": [10, 10**8], "d": [2, 10**5]}))
    assert huge.work > 5 * 1e13 and huge.peak_bytes > 8e13
    assert (huge.grid.largest_problem().n, huge.grid.largest_problem().d) == (10**8, 10**5)


@pytest.mark.parametrize("score", ["gap", "cost"])
def test_the_estimate_covers_the_curves_that_are_kept(score):
    task = SweepTask(Grid(SMALL.replace(repeats=3, average_from=0.5), {"n": [100, 2000]}, score, curves=True))
    task.advance()
    kept = task.result().curves.values()
    held = sum(one.problem.data.nbytes + sum(2 * run.iterates.nbytes for run in one.runs) for one in kept)
    assert held < task.nbytes < 6 * held


def test_the_stability_limit_separates_the_cells_that_diverge():
    found = sgdlab.sweep(RIDGE, over={"step_scale": np.arange(0.3, 5, 0.4), "momentum": [0, 0.4, 0.8]})
    step, limit = guides(found.grid, found.grid.base_problem())
    assert (step.at, limit.at) == ([1, 1, 1], pytest.approx([2, 2.8, 3.6]))
    assert ((found.diverged > 0) == (np.array(found.over["step_scale"])[:, None] > limit.at)).all()


@pytest.mark.parametrize(
    ("changes", "over", "labels"),
    [
        ({"algorithm": "sgd"}, ("step_scale", "momentum"), ["Theory's step"]),
        ({"model": "logistic"}, ("step", "momentum"), ["Theory's step"]),
        ({"momentum_form": "nesterov"}, ("step", "momentum"), ["Theory's step"]),
        ({}, ("step", "lam"), []),
        ({"algorithm": "adam"}, ("step_scale",), ["Default step"]),
        ({"algorithm": "sag"}, ("step_scale",), ["Default step"]),
        ({"algorithm": "svrg"}, ("step",), ["Default step"]),
        ({"algorithm": "sgd", "sampling": "subset"}, ("batch",), ["Theory's best batch"]),
        ({"algorithm": "sgd", "sampling": "reshuffle"}, ("batch",), []),
        ({"algorithm": "sgd", "average_from": 0.5}, ("batch",), []),
    ],
)
def test_theory_is_drawn_only_where_it_applies(changes, over, labels):
    grid = Grid(RIDGE.replace(**changes), {name: spaced(name) for name in over})
    assert [guide.label for guide in guides(grid, SweepTask(grid).base)] == labels


def test_theory_draws_no_rows_beyond_those_of_the_cells():
    def remember(key, make, nbytes):
        pytest.fail("The unswept problem has 50 features, which no limit was checked against.")

    task = SweepTask(Grid(SMALL, {"step_scale": [0.5, 1], "d": [2, 3]}), remember)
    task.advance()
    assert [guide.at for guide in guides(task.grid, task.base)] == [[1, 1]]


def test_the_theory_step_moves_with_the_batch(problem):
    guide, _ = guides(Grid(SMALL, {"step": [0.1], "batch": [1, 4]}), problem)
    assert guide.at == pytest.approx([0.5 / problem.L_max, 0.5 / (0.75 * problem.L + problem.L_max / 4)])


@pytest.mark.parametrize("changes", [{"model": "hinge"}, {"algorithm": "sign"}])
def test_the_default_step_is_that_of_a_run_as_long_as_the_cells(changes):
    def guide_at(**over):
        grid = Grid(experiment, {"step": [0.1]} | over)
        return guides(grid, problem)[0].at

    experiment = SMALL.replace(epochs=50, **changes)
    problem = Source(experiment.problem, 0).problem
    taken = [sgdlab.solve(problem, experiment.method, epochs).step[1] for epochs in (50, 200)]
    assert taken[0] > taken[1]
    assert (guide_at(), guide_at(epochs=[50, 200])) == (pytest.approx(taken[:1]), pytest.approx(taken))


@pytest.mark.parametrize("name", NUMBERS)
def test_every_setting_has_a_usual_range(name):
    values = [SWEEPABLE[name].check(name, value) for value in spaced(name) if value is not None]
    assert 5 <= len(values) <= 50 and values == sorted(set(values))


@settings(derandomize=True, deadline=None)
@given(st.floats(1e-9, 1e3), st.floats(1.0001, 1e6), st.integers(2, 50), st.sampled_from(["linear", "log"]))
def test_rounding_keeps_the_values_evenly_apart(low, ratio, count, spacing):
    values = np.array(spaced("step", low, low * ratio, count, spacing))
    assert (len(values), values[0], values[-1]) == (count, low, low * ratio)
    gaps = np.diff(np.log(values) if spacing == "log" else values)
    assert gaps.max() < 1.25 * gaps.min()


def test_a_range_from_zero_stays_logarithmic_where_ratios_matter():
    assert spaced("lam", 0, 1, 5) == (0, 1e-6, 1e-4, 0.01, 1)
    assert spaced("lam", 0, 1e-6, 4) == (0, 1e-8, 1e-7, 1e-6)
    assert spaced("lam", 0, 1, 3, "linear") == spaced("momentum", 0, 1, 3) == (0, 0.5, 1)


def test_one_over_n_follows_n_and_can_be_one_of_the_values():
    across_n = sgdlab.sweep(SMALL, over={"n": [20, 50]}, lam="1/n")
    assert list(across_n.scores) == [sgdlab.sweep(SMALL, over={"lam": [1 / n]}, n=n).scores[0] for n in (20, 50)]
    among = sgdlab.sweep(SMALL, over={"lam": ["1/n", 1 / 60, 1]})
    assert among.scores[0] == among.scores[1] and list(among.table().lam) == ["1/n", 1 / 60, 1]
    assert words.score_rows(among)[1][0][0] == "1/n"


def test_runs_that_have_not_converged_are_set_beside_the_minimiser():
    experiment = Experiment.of({"dataset": "breast-cancer", "holdout": 0.3})
    found = sgdlab.sweep(experiment, over={"lam": [1e-6, 0.002, 1]}, score="holdout_loss")
    data = found.grid.base_problem().data
    for lam, score in zip(found.over["lam"], found.minimiser_scores, strict=True):
        fit = LogisticRegression(alpha=lam * data.n, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
        margins = data.holdout.y * fit.fit(data.X, data.y).decision_function(data.holdout.X)
        assert score == pytest.approx(np.logaddexp(0, -margins).mean(), rel=1e-4)
    assert (found.best.values, found.best_minimiser.values, found.disagrees) == ({"lam": 1e-6}, {"lam": 0.002}, True)
    assert "disagree" in " ".join(words.findings(found)) and "for the minimiser" in repr(found)
    assert list(found.table().minimiser_holdout_loss) == list(found.minimiser_scores)

    with ThreadPoolExecutor(1) as executor:
        from_zero = sgdlab.sweep(experiment, over={"lam": [0, 0.1, 1]}, score="holdout_loss", executor=executor)
    assert np.isnan(from_zero.minimiser_scores[0]) and from_zero.disagrees  # the training rows are separable
    assert not sgdlab.sweep(experiment, over={"lam": [0.1, 1]}, score="holdout_loss").disagrees
