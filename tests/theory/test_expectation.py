import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sgdlab import Dataset, InputError, Method, Problem, simulate, solve, theory
from sgdlab.engine.plan import Plan
from sgdlab.settings import RunSettings
from sgdlab.theory import expectation
from sgdlab.theory.moments import Moments


def ridge(n=20, d=4, lam=None, **more):
    return Problem(simulate("ridge", n=n, d=d, **more), lam=lam)


def step_sizes(problem, method, epochs):
    plan = Plan(problem, method, RunSettings(epochs=epochs))
    return plan.step_sizes(0, plan.steps)


def naive(problem, steps, batch, w0):
    """The recursion on whole matrices, row by row, in the original basis."""
    eye = np.eye(problem.d)
    A = problem.X[:, :, None] * problem.X[:, None, :] + problem.lam * eye
    G = A @ problem.w_star - problem.X * problem.y[:, None]
    H, m = A.mean(axis=0), w0 - problem.w_star
    M = np.outer(m, m)
    curve = [(np.trace(M), np.trace(H @ M) / 2)]
    for step in steps:
        P, C = eye - step * H, (A @ m).T @ G / problem.n
        M = P @ M @ P + step**2 / batch * ((A @ M @ A).mean(axis=0) - H @ M @ H + C + C.T + G.T @ G / problem.n)
        m = P @ m
        curve.append((np.trace(M), np.trace(H @ M) / 2))
    return np.array(curve)


@pytest.mark.parametrize("batch", [1, 2])
def test_equals_the_mean_over_every_possible_run(batch):
    problem, method, w0 = ridge(n=3, d=2), Method(schedule="shrinking", batch=batch), np.array([1.0, -2.0])
    steps, ends = step_sizes(problem, method, 2), []
    for rows in itertools.product(range(3), repeat=6):
        w = w0
        for step, drawn in zip(steps, np.reshape(rows, (-1, batch)), strict=True):
            w = w - step * problem.row_gradient(w, drawn).mean(axis=0)
        ends.append((np.sum((w - problem.w_star) ** 2), problem.value(w) - problem.f_star))
    exact = theory.expected(problem, method, epochs=2, w0=w0)
    assert_allclose([exact.squared_distance[-1], exact.gap[-1]], np.mean(ends, axis=0), rtol=1e-12)


SCHEDULES = ["constant", "shrinking", "switch", "step-decay", "cosine", lambda t: 0.02 / (1 + t % 3)]
PROBLEMS = {
    "tall": ridge(),
    "wide": ridge(n=5, d=9, lam=0.3),
    "wide, no penalty": ridge(n=8, d=9, lam=0),
    "one row": ridge(n=1, d=1),
    "uneven": ridge(column_spread=6, lam=1e-6),
    "all zero": Problem(Dataset(np.zeros((4, 3)), np.arange(4.0)), "ridge"),
}


@pytest.mark.parametrize("leap", [False, True], ids=["step by step", "by powers"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_equals_the_naive_recursion(name, leap, monkeypatch):
    problem, chosen = PROBLEMS[name], expectation._stretches

    def forced(plan):
        def constant(stretch):
            return np.ptp(plan.step_sizes(stretch.start, stretch.end)) == 0

        return [stretch._replace(leap=leap and constant(stretch)) for stretch in chosen(plan)]

    if name != "uneven":
        monkeypatch.setattr(expectation, "_stretches", forced)
    monkeypatch.setattr(expectation, "_STEPS_AT_ONCE", 37)
    w0 = np.random.default_rng(0).standard_normal(problem.d)
    for schedule, batch in itertools.product(SCHEDULES, (1, 3)):
        if (schedule == "switch" and problem.mu == 0) or (callable(schedule) and name == "uneven"):
            continue
        method = Method(schedule=schedule, batch=batch)
        exact = theory.expected(problem, method, epochs=10, points=25, w0=w0)
        curve = naive(problem, step_sizes(problem, method, 10), batch, w0)[exact.iteration]
        assert_allclose(np.c_[exact.squared_distance, exact.gap], curve, rtol=1e-7, atol=1e-25)


@pytest.mark.parametrize("schedule", ["constant", "switch", "step-decay"])
@pytest.mark.parametrize("column_spread", [0, 3, 6])
def test_long_runs_agree_with_single_steps(schedule, column_spread):
    problem, method = ridge(n=1000, d=8, lam=1e-3, column_spread=column_spread), Method(schedule=schedule, batch=2)
    exact = theory.expected(problem, method, epochs=200, points=50)
    walked = Moments(problem, 2, np.zeros(8)).walk(step_sizes(problem, method, 200), exact.iteration[1:])
    assert_allclose(np.c_[exact.squared_distance, exact.gap][1:], walked, rtol=1e-6)


@pytest.mark.parametrize("method", [Method(), Method(schedule="switch", batch=2, average_from=0.5)], ids=str)
def test_the_mean_of_many_runs_approaches_it(method):
    problem, settings = ridge(), {"epochs": 15, "points": 12}
    exact = theory.expected(problem, method, **settings)
    runs = [solve(problem, method, seed=seed, **settings) for seed in range(1500)]
    assert_array_equal(exact.iteration, runs[0].iteration)
    for metric in ("squared_distance", "gap"):
        values = np.array([run.metric(metric, raw=True) for run in runs])
        error = values.std(axis=0) / np.sqrt(len(runs))
        assert (error < 0.04 * values.mean(axis=0)).all()
        assert (np.abs(values.mean(axis=0) - getattr(exact, metric)) <= 4 * error + 1e-12).all()


@pytest.mark.parametrize("schedule", ["constant", "cosine"])
@pytest.mark.parametrize("scale", [100, 1e30])
def test_overflow_is_infinite(schedule, scale):
    exact = theory.expected(ridge(n=1000), Method(schedule=schedule, step_scale=scale), epochs=100)
    assert np.isfinite(exact.gap[0])
    assert exact.gap[-1] == exact.squared_distance[-1] == np.inf
    assert (np.diff(exact.gap[np.isfinite(exact.gap)]) > 0).all()


def test_without_noise_it_ends_on_the_rounding_floor():
    problem = ridge(n=1000, noise=0, lam=0)
    assert theory.expected(problem, Method()).gap[-1] == pytest.approx(problem.gap_floor, rel=10, abs=0)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_twenty_features_fit_for_every_schedule(schedule):
    problem, method = ridge(n=1000, d=20), Method(schedule=schedule)
    assert theory.expected_work(problem, method) < theory.MOST_WORK
    assert theory.expected_refusal(problem, method) is None


@pytest.mark.parametrize(
    ("problem", "method", "epochs", "reason"),
    [
        (Problem(simulate(n=20, d=2)), Method(), 30, "needs a quadratic"),
        (ridge(), Method(algorithm="saga"), 30, "needs SGD; yours is SAGA"),
        (ridge(), Method(sampling="reshuffle"), 30, "needs iid sampling"),
        (ridge(), Method(momentum=0.5), 30, "needs no momentum"),
        (ridge(n=300, d=200), Method(), 30, "lower d, n or epochs"),
        (ridge(), Method(schedule="cosine"), 1e9, "lower d, n or epochs"),
    ],
)
def test_refusals(problem, method, epochs, reason):
    assert reason in theory.expected_refusal(problem, method, epochs)
    with pytest.raises(InputError, match=reason):
        theory.expected(problem, method, epochs)
