"""How runs end, what they keep and what they measure."""

import itertools
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import accuracy_score, log_loss, root_mean_squared_error

from sgdlab import Dataset, InputError, Method, Problem, Status, simulate, solve
from sgdlab.engine import loop, plan
from sgdlab.engine.solver import Solver
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.settings import RunSettings
from sgdlab.settings.run import METRICS

RIDGE, LOGISTIC = (Problem(simulate(model, n=50, d=4)) for model in ("ridge", "logistic"))
EVERY = 10**6


@pytest.mark.parametrize("method", [Method("gd"), Method("saga", batch=3), Method(average_from=0)], ids=str)
def test_stopping_rules_fire_at_the_first_test_that_they_pass(method):
    interval = 1 if method.algorithm == "gd" else -(-50 // method.batch)
    tested = solve(RIDGE, method, 200, points=EVERY).estimates[::interval]
    small = [np.linalg.norm(RIDGE.gradient(w)) <= 0.02 for w in tested[1:]]
    still = np.linalg.norm(np.diff(tested, axis=0), axis=1) <= 0.002
    for status, rule, passes in (("converged", {"tol_grad": 0.02}, small), ("stalled", {"tol_change": 0.002}, still)):
        run, first = solve(RIDGE, method, 200, **rule), 1 + list(passes).index(True)
        assert (run.status, run.iteration[-1]) == (status, first * interval)
        assert_array_equal(run.w, tested[first])


@pytest.mark.parametrize(
    ("status", "method", "rule"),
    [
        ("finished", Method(), {"tol_grad": 1e-9, "tol_change": 1e-9}),
        ("converged", Method("svrg"), {"tol_grad": 1e-5}),
        ("stalled", Method(schedule="cosine", batch=3), {"tol_change": 1e-3}),
        ("diverged", Method(step_scale=25), {}),
    ],
)
def test_the_ending_depends_on_neither_points_nor_chunks(status, method, rule, monkeypatch):
    endings = set()
    for points, rows in itertools.product((2, 33, EVERY), (7, 50, 2**16)):
        monkeypatch.setattr(loop, "_CHUNK_ROWS", rows)
        run = solve(RIDGE, method, 60, points=points, **rule)
        assert len(run.iteration) <= points
        endings.add((run.status, run.final_cost, run.w.tobytes()))
    assert [ending[0] for ending in endings] == [status]


def test_divergence_is_the_first_blow_up_of_f():
    run = solve(RIDGE, Method("gd", step_scale=3), 200)
    assert run.status is Status.DIVERGED
    assert run.objective[-2] <= 1e10 * run.objective[0] < run.objective[-1]


@pytest.mark.parametrize("problem", [RIDGE, LOGISTIC], ids=repr)
@pytest.mark.parametrize("algorithm", [name for name, algorithm in ALGORITHMS.items() if algorithm.has_step])
def test_huge_steps_leave_a_finite_curve(problem, algorithm):
    for step in (1e3, 1e30):
        run = solve(problem, Method.settle({"algorithm": algorithm, "step": step, "average_from": 0})[0])
        for metric in ("gap", "distance", "gradient_norm", "holdout_loss"):
            assert len(run.metric(metric)) == len(run.iteration) > 0
            assert np.isfinite([run.metric(metric), run.metric(metric, raw=True)]).all()
    assert run.status == "diverged" or algorithm in ("sps", "adagrad", "newton", "sign")  # these may come back


def test_a_run_needs_no_optimum():
    separable = Problem(Dataset([[-2], [-1], [1], [2]], [-1, -1, 1, 1]), lam=0)
    run = solve(separable, Method("gd"), 1000, tol_grad=0.01)
    assert run.status == "converged"
    with pytest.raises(InputError, match="separable"):
        run.metric("gap")


def test_a_row_with_no_gradient_does_not_stop_saga():
    problem = Problem(Dataset([[-1], [0], [1]], [-1, 0, 1]), "ridge", lam=0.5)
    for seed, rule in itertools.product(range(100), ("tol_grad", "tol_change")):
        run = solve(problem, Method("saga"), 1000, seed, points=2, **{rule: 1e-9})
        assert run.status != "finished"
        assert run.w == pytest.approx([4 / 7], abs=1e-4)


def test_a_run_can_be_watched():
    solver = Solver(plan.Plan(RIDGE, Method(), RunSettings(epochs=5000)), seed=0)
    solver.advance()
    early, progress = solver.result(), solver.progress
    assert early.status is Status.RUNNING
    assert 0 < progress < 1
    final = solver.finish()
    assert_array_equal(final.estimates[: len(early.iteration)], early.estimates)
    assert_array_equal(final.w, solve(RIDGE, epochs=5000).w)


def test_threads_do_not_change_a_run():
    def final(seed):
        return solve(LOGISTIC, Method(sampling="reshuffle"), 4000, seed, points=2).w.tobytes()

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(final, [0, 0, 1, 1]))
    assert together == [final(0)] * 2 + [final(1)] * 2
    assert together[0] != together[2]


@pytest.mark.parametrize("points", [2, 3, 10, 500])
def test_checkpoints_span_the_run(points):
    run = solve(RIDGE, epochs=2000, points=points)
    assert (run.iteration[0], run.iteration[-1]) == (0, 100_000)
    assert len(run.iteration) <= points
    assert (np.diff(run.iteration) > 0).all()
    assert (np.diff(run.time) >= 0).all()
    if points == 500:  # dense on a linear axis and on a logarithmic one
        assert np.diff(run.iteration).max() < 500
        assert (run.iteration[2:] / run.iteration[1:-1]).max() <= 2


def test_memory_does_not_grow_with_the_steps():
    def peak(epochs):
        tracemalloc.start()
        try:
            solve(RIDGE, Method(schedule="switch", average_from=0.5), epochs)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    solve(RIDGE)
    assert peak(100_000) < 1.2 * peak(5000)


def test_every_metric_matches_its_definition():
    checked = set()
    for problem in (RIDGE, LOGISTIC):
        run, held, w_true = solve(problem, Method(average_from=0), 3), problem.data.holdout, problem.data.w_true
        for raw, w in ((False, run.w), (True, run.iterates[-1])):
            z = held.X @ w
            wanted = {
                "objective": problem.value(w),
                "gap": problem.value(w) - problem.value(problem.w_star),
                "distance": np.linalg.norm(w - problem.w_star) / np.linalg.norm(problem.w_star),
                "squared_distance": np.sum((w - problem.w_star) ** 2),
                "true_distance": np.linalg.norm(w - w_true) / np.linalg.norm(w_true),
                "gradient_norm": np.linalg.norm(problem.gradient(w)),
                "stationarity": np.linalg.norm(problem.gradient(w)),
                "duality_gap": np.sum(problem.gradient(w) ** 2) / (2 * problem.lam),
                "training_loss": problem.value(w) - problem.lam * w @ w / 2,
                "nonzeros": np.count_nonzero(w),
            }
            if problem is RIDGE:
                rmse = root_mean_squared_error(held.y, z)
                wanted |= {"holdout_loss": rmse**2 / 2, "holdout_rmse": rmse}
            else:
                wanted["holdout_loss"] = log_loss(held.y, 1 / (1 + np.exp(-z)))
                wanted["holdout_accuracy"] = accuracy_score(held.y, np.sign(z))
                wanted["training_accuracy"] = accuracy_score(problem.y, np.sign(problem.X @ w))
            assert {name: run.metric(name, raw)[-1] for name in wanted} == pytest.approx(wanted, rel=1e-9)
            assert run.metric("sharpness", raw)[-1] == pytest.approx(np.linalg.eigvalsh(problem.hessian(w))[-1], 2e-3)
            checked |= {*wanted, "sharpness"}
    assert checked == set(METRICS)


def test_rounding_is_a_floor_and_not_a_hole():
    for problem in (RIDGE, LOGISTIC):
        run = solve(problem, Method("gd"), 2000)
        assert run.gap.min() == problem.gap_floor
        assert min(run.gap.min(), run.distance.min(), run.gradient_norm.min()) > 0


def test_distance_is_absolute_where_the_optimum_is_zero():
    problem = Problem(Dataset(np.eye(2), np.zeros(2)), "ridge")
    assert solve(problem, w0=[3, 4]).distance[0] == 5


def test_epochs_to_an_accuracy():
    run = solve(RIDGE, Method("gd"))
    assert (run.epochs_to(run.gap[7]), run.epochs_to(0)) == (7, np.inf)


def test_the_start_is_left_alone():
    w0 = np.ones(4)
    assert_array_equal(solve(RIDGE, w0=w0).estimates[0], np.ones(4))
    assert_array_equal(w0, np.ones(4))


@pytest.mark.parametrize("method", [Method(average_from=0.5), Method("saga"), Method("gd", "line-search")], ids=str)
def test_a_run_survives_pickling(method):
    run = solve(LOGISTIC, method)
    copy = pickle.loads(pickle.dumps(run))
    assert (copy.status, copy.method) == (run.status, method)
    assert_allclose(copy.gap, run.gap, rtol=1e-12)
    assert_array_equal(solve(copy.problem, copy.method).w, run.w)


FLAT = Problem(simulate("ridge", n=4, d=12), lam=0)
BARE = Problem(Dataset(RIDGE.X, RIDGE.y), "ridge")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: solve(FLAT, Method(schedule="switch")), "switch schedule needs μ > 0.*raise λ"),
        (lambda: solve(FLAT, Method("nesterov")), "needs μ > 0"),
        (lambda: solve(Problem(Dataset(np.zeros((3, 2)), np.ones(3)), "ridge", 0)), "nothing to minimise"),
        (lambda: solve(RIDGE, Method(batch=51, sampling="reshuffle")), "at most 50"),
        (lambda: solve(RIDGE, Method("saga"), epochs=1), "raise epochs"),
        (lambda: solve(RIDGE, points=1), "points = 1"),
        (lambda: solve(RIDGE, w0=[1, 2]), "4 weights"),
        (lambda: solve(RIDGE, w0=[0, np.nan, 0, 0]), "w0 holds nan"),
        (lambda: solve(RIDGE.data), "sgdlab.Problem"),
        (lambda: solve(RIDGE, Method(schedule=lambda t: 0.01 if t < 70 else -1)), r"schedule\(70\) = -1"),
        (lambda: solve(RIDGE, Method(schedule=lambda t: "small")), "one number"),
        (lambda: solve(RIDGE, Method(schedule=lambda t: t, step=0.1)), "use step_scale"),
        (lambda: solve(RIDGE).metric("gaps"), "Did you mean 'gap'"),
        (lambda: solve(RIDGE).holdout_accuracy, "needs classes"),
        (lambda: solve(LOGISTIC).holdout_rmse, "numeric target"),
        (lambda: solve(BARE).holdout_loss, "needs held-out rows"),
        (lambda: solve(BARE).true_distance, "needs simulated data"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(InputError, match=words):
        call()
