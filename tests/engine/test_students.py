import dataclasses
import multiprocessing
import pickle
import sys
import types
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from students import my_line_search, my_momentum, my_newton, my_polyak, my_sag, my_schedule_free, my_sgd, my_svrg

import sgdlab
from sgdlab import InputError, Method, Problem, simulate, solve
from sgdlab.settings import files, links
from sgdlab.settings.method import SAMPLINGS

PROBLEM = Problem(simulate("logistic", n=30, d=4), lam=0.05)


def points(method, epochs=8, **more):
    return solve(PROBLEM, method, epochs=epochs, seed=3, points=10**6, **more).estimates


@pytest.mark.parametrize(
    ("mine", "twin"),
    [
        (my_momentum(step=0.02, momentum=0.7), Method(step=0.02, momentum=0.7)),
        (my_sag(step=0.05), Method("sag", step=0.05)),
        (my_svrg(step=0.05, inner=30), Method("svrg", step=0.05)),
        (my_polyak(step=0.5, c=2), Method("sps", step=0.5, polyak_c=2)),
        (my_schedule_free(step=0.1), Method("schedule-free", step=0.1)),
        (my_line_search(step=8), Method("gd", "backtracking", step=8)),
    ],
    ids=repr,
)
def test_each_equals_its_built_in_twin_step_by_step(mine, twin):
    ours, theirs = points(mine, 40), points(twin, 40)
    assert len(ours) > 5
    assert_allclose(ours[: len(theirs)], theirs[: len(ours)], atol=1e-11)
    assert sgdlab.check(mine, against=twin, problem=PROBLEM).ok


def test_newton_finds_scikit_learns_optimum_and_stops():
    run = solve(PROBLEM, my_newton, epochs=1000)
    model = LogisticRegression(alpha=30 * 0.05, fit_intercept=False, solver="newton-cg", tol=1e-13)
    assert_allclose(run.w, model.fit(PROBLEM.X, PROBLEM.y).coef_[0], atol=1e-9)
    assert run.status == "converged" and sgdlab.check(my_newton, Method("newton", damped=False), PROBLEM).ok
    assert_array_equal(run.cost, run.iteration * 30 * (1 + 4))
    assert solve(PROBLEM, my_newton(tolerance=0.1), epochs=1000).status == "finished"


@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize(
    "more", [{}, {"batch": 7, "schedule": "cosine", "average_from": 0.3}, {"schedule": "step-decay"}], ids=str
)
def test_it_gets_the_draws_schedule_and_checkpoints_of_a_built_in_method(sampling, more):
    settings = {"step": 0.05, "sampling": sampling, **more}
    mine, twin = (solve(PROBLEM, method, 150, 5, 50) for method in (my_sgd(**settings), Method(**settings)))
    assert_allclose(mine.estimates, twin.estimates, atol=1e-11)
    assert_allclose(mine.step, twin.step)
    assert_array_equal(mine.cost, twin.cost)


def test_a_schedule_spans_the_run_whatever_a_step_costs():
    @sgdlab.optimizer
    def gd(f, w, step=0.3):
        while True:
            w -= f.step(step) * f.gradient(w)
            yield w

    settings = {"schedule": "cosine", "average_from": 0.5, "step": 0.3}
    assert_allclose(points(gd(**settings), 20), points(Method("gd", **settings), 20), atol=1e-13)


def test_every_question_has_its_price_and_the_budget_is_never_passed():
    prices = []

    @sgdlab.optimizer
    def asks(f, w):
        for question in (f.value, f.gradient, f.value_and_gradient, f.hessian):
            for rows in (None, 2, [0, 1, 1], f.draw()):
                before = f.cost
                question(w, rows)
                prices.append(f.cost - before)
        while True:
            try:
                f.gradient(w)
            except Exception:
                pytest.fail("the end of the budget was caught")
            yield w

    run = solve(PROBLEM, asks(batch=5), epochs=12.5)
    assert prices == [30, 1, 3, 5] * 3 + [120, 4, 12, 20]
    assert (run.status, run.final_cost) == ("finished", 273 + 3 * 30)


@pytest.mark.parametrize("sampling", ["iid", "importance"])
def test_answers_about_rows_are_weighted_means(sampling):
    w, rows, answers = np.array([0.3, -1, 0.5, 2]), [4, 9, 4], []

    @sgdlab.optimizer
    def asks(f, _):
        answers.extend([f.value(w, rows), f.gradient(w, rows), f.hessian(w, rows), hasattr(f, "w_star")])
        yield w

    solve(PROBLEM, asks(sampling=sampling))
    X, y, smoothness = PROBLEM.X[rows], PROBLEM.y[rows], PROBLEM.row_smoothness
    share = (smoothness.mean() / smoothness[rows] if sampling == "importance" else np.ones(3)) / 3
    p = 1 / (1 + np.exp(y * (X @ w)))
    assert_allclose(answers[0], share @ (-np.log(1 - p) + 0.025 * w @ w))
    assert_allclose(answers[1], X.T @ (share * -y * p) + share.sum() * 0.05 * w)
    assert_allclose(answers[2], X.T * (share * p * (1 - p)) @ X + share.sum() * 0.05 * np.eye(4))
    assert not answers[3]


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (sgdlab.builtin("moons", model="network"), {"model": "network", "hidden": (4,)}),
        (simulate("softmax", n=30, d=4), {}),
        (sgdlab.Dataset(sparse.csr_array(PROBLEM.X * (PROBLEM.X > 0)), PROBLEM.y), {}),
    ],
    ids=["network", "softmax", "sparse"],
)
def test_it_runs_unchanged_on_other_kinds_of_problem(data, settings):
    problem = Problem(data, **settings)
    assert sgdlab.check(my_momentum(batch=3), Method(step=0.01, momentum=0.9, batch=3), problem, seed=2).ok
    assert sgdlab.check_gradient(lambda w, rows: problem.row_gradient(w, rows).mean(axis=0), problem).ok
    title = sgdlab.plot(solve(problem, my_sgd, epochs=1)).layout.yaxis.title.text
    assert title.startswith("Objective gap" if problem.convex else "Training loss")


def test_a_first_yield_of_the_start_is_not_a_step():
    @sgdlab.optimizer
    def reports_first(f, w, step=0.01):
        while True:
            yield w
            w -= step * f.gradient(w, f.draw())

    assert_array_equal(points(reports_first), points(my_sgd))


def test_seeds_whose_steps_cost_differently_are_lined_up_by_cost():
    @sgdlab.optimizer
    def loopless_svrg(f, w, step=0.1):
        anchor, full = w, f.gradient(w)
        while True:
            rows = f.draw()
            w = w - step * (f.gradient(w, rows) - f.gradient(anchor, rows) + full)
            if f.random.random() < 1 / f.n:
                anchor, full = w, f.gradient(w)
            yield w

    repeats = sgdlab.repeat(PROBLEM, loopless_svrg(sampling="cyclic"), 5, epochs=20, points=60)
    assert len({run.iteration[-1] for run in repeats.runs}) > 1
    for curve, run in zip(repeats.curves(), repeats.runs, strict=True):
        assert curve[:-1].tolist() == [run.gap[run.cost <= cost][-1] for cost in repeats.cost[:-1]]
        assert curve[-1] == run.gap[-1]
    assert_array_equal(repeats.runs[1].w, solve(PROBLEM, repeats.method, epochs=20, seed=1).w)


def test_it_is_a_method_with_settings_of_its_own():
    mine = my_svrg(0.02, inner=50, batch=2)
    assert (repr(mine), mine.label) == ("my_svrg(step=0.02, batch=2, inner=50)", "my_svrg, γ₀ 0.02, batch 2, inner 50")
    assert mine == my_svrg(batch=2)(inner=50.0, step=0.02) == dataclasses.replace(mine) != my_svrg
    assert mine == Method(my_svrg, step=0.02, batch=2, inner=50) == pickle.loads(pickle.dumps(mine))
    assert my_momentum.replace(algorithm="sgd") == Method()
    assert_array_equal(points(my_sgd(step_scale=3)), points(my_sgd(step=0.03)))
    for change, words in [
        ({"iner": 5}, "Did you mean 'inner'"),
        ({"inner": 2.5}, "whole number"),
        ({"momentum": 0.5}, "not to my_svrg"),
        ({"schedule": "line-search"}, "does not apply"),
    ]:
        with pytest.raises(InputError, match=words):
            my_svrg(**change)
    with pytest.raises(InputError, match="no argument called step"):
        my_newton(step=0.1)


def test_settings_arrive_as_they_were_written():
    seen = []

    @sgdlab.optimizer
    def sgd(f, w, step=None, count=10, c=1, betas=(0.9, 0.99), decay=0.9, batch=3, *, rule=np.sign, on=True):
        seen.append((step, count, c, betas, decay, batch, len(f.draw()), rule, on, f.step(1.0)))
        yield w + 1

    solve(PROBLEM, sgd)
    solve(PROBLEM, sgd(step=2, count=20.0, c=0.5, betas=(0, 0), batch=4, rule=abs, on=False))
    assert seen == [
        (None, 10, 1, (0.9, 0.99), 0.9, 3, 3, np.sign, True, 1),
        (2, 20, 0.5, (0, 0), 0.9, 4, 4, abs, False, 1),
    ]
    assert type(seen[1][1]) is int
    assert sgd(schedule="shrinking").shape.decay == Method().decay
    assert sgd(rule=abs).label == "sgd, rule abs" and sgd != Method("sgd")


def test_pins_plots_and_sweeps_take_it():
    experiment = sgdlab.Experiment.of({"n": 50, "d": 3, "algorithm": my_svrg, "inner": 20}, (sgdlab.Pin(my_newton),))
    comparison = sgdlab.compare(experiment.replace(theory=True, show_steps=True))
    assert {"my_svrg, inner 20", "my_newton"} <= {trace.name for trace in sgdlab.plot(comparison).data}
    sweep = sgdlab.sweep(PROBLEM, my_svrg, {"step": [0.01, 0.1], "inner": [10, 30]}, epochs=10)
    assert sweep.best.score == solve(PROBLEM, my_svrg(**sweep.best.values), epochs=10).gap[-1]


def test_tune_varies_its_step_where_it_has_one():
    @sgdlab.optimizer
    def no_default(f, w, step=None):
        while True:
            w = w - (step or 1 / f.L_max) * f.gradient(w, f.draw())
            yield w

    tuned = sgdlab.tune(PROBLEM, [my_sgd, no_default, Method(step=0.01), my_newton], epochs=5, repeats=1)
    mine, other, twin, newton = tuned.results
    assert mine.step == pytest.approx(twin.step) == other.step and newton.method == my_newton


def test_it_races_on_the_landscape():
    settings = {"start": (1, 2), "race_step": 0.001, "gradient_noise": 0.1}
    race = sgdlab.landscape.race("rosenbrock", [my_momentum(momentum=0.8), "heavy-ball"], **settings)
    assert_allclose(race.paths[0].points, race["heavy-ball"].points)
    race = sgdlab.landscape.race("rosenbrock", [my_newton, my_line_search, my_svrg(step=0.001), my_sag(step=0.001)])
    assert race[my_newton].status == "converged" and race[my_newton].critical[:2] == pytest.approx((1, 1))
    assert all(path.values[-1] < path.values[0] / 10 for path in race)
    for place in (1, 2):
        assert "move" in {trace.name for trace in sgdlab.plot(race, chart="step", inspect=place).data}


def test_a_function_that_cannot_be_imported_travels_to_another_process(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", types.ModuleType("__main__"))  # a page test may have left its own
    shrink = 0.99

    @sgdlab.optimizer
    def local(f, w, step=0.01):
        while True:
            w = shrink * w - step * f.gradient(w, f.draw())
            yield w

    over = {"step": [0.01, 0.1]}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        apart = sgdlab.sweep(PROBLEM, local, over, epochs=3, executor=pool)
    assert apart.table().equals(sgdlab.sweep(PROBLEM, local, over, epochs=3).table())


def test_links_and_files_hold_a_name_and_never_code():
    experiment = sgdlab.Experiment(method=my_svrg(inner=7))
    assert links.to_query(experiment) == "v=2&algorithm=my_svrg&inner=7"
    assert "--methods" in links.from_query(links.to_query(experiment)).ignored[0]
    with pytest.raises(InputError, match="--methods"):
        files.from_json(files.to_json(experiment))
