import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sgdlab import Dataset, InputError, Method, Problem, simulate, solve, theory

RIDGE, LOGISTIC = (Problem(simulate(model, n=40, d=4, row_spread=0.3)) for model in ("ridge", "logistic"))
FLAT = Problem(simulate("ridge", n=4, d=12), lam=0)
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def problems(*models):
    def make(model, n, d, corr, noise, seed, lam):
        return Problem(simulate(model, n, d, corr, noise, seed), lam=lam)

    rows = st.integers(1 if models == ("ridge",) else 20, 40)
    return st.builds(
        make, st.sampled_from(models), rows, st.integers(1, 6), st.floats(0, 0.9), st.floats(0, 2),
        st.integers(0, 99), st.sampled_from([0.02, 0.3, 5, 100]),
    )  # fmt: skip


def named(problem, method, name, **more):
    (bound,) = [bound for bound in theory.bounds(problem, method, **more) if bound.name == name]
    return bound


def assert_above(bound, iteration, values):
    promised = bound.at(iteration)
    speaks = ~np.isnan(promised)
    assert speaks.any()
    assert (values[speaks] <= promised[speaks] * (1 + 1e-9) + 1e-14).all(), bound.name


@quick
@given(problems("ridge"), st.floats(0.01, 1), st.integers(1, 8), st.floats(-3, 3))
def test_sgd_bounds_lie_above_the_exact_expectation(problem, scale, batch, start):
    more = {"epochs": batch * (3 * problem.t_star + 50) / problem.n, "w0": np.full(problem.d, start)}
    for method in (Method(step_scale=scale, batch=batch), Method(schedule="switch", batch=batch)):
        exact = theory.expected(problem, method, **more)
        assert_above(theory.bounds(problem, method, **more)[0], exact.iteration, exact.squared_distance)
    method = Method(step_scale=scale, batch=batch)
    assert theory.expected(problem, method, epochs=1e9).squared_distance[-1] <= theory.noise_floor(problem, method)


@quick
@given(problems("ridge", "logistic"), st.floats(0.05, 1), st.floats(-3, 3))
def test_full_batch_bounds_lie_above_the_run(problem, scale, start):
    methods = [Method("gd", step_scale=scale), Method("nesterov"), Method("heavy-ball")]
    w0 = np.full(problem.d, start)
    for method in methods if problem.model == "ridge" else methods[:2]:
        run = solve(problem, method, epochs=60, w0=w0)
        for bound in theory.bounds(problem, method, epochs=60, w0=w0):
            assert_above(bound, run.iteration, run.metric(bound.metric, raw=bound.raw))


@pytest.mark.parametrize("problem", [RIDGE, LOGISTIC], ids=repr)
@pytest.mark.parametrize(
    "method",
    [
        Method(step_scale=0.5, average_from=0),
        Method(step_scale=0.2, average_from=0.5, sampling="subset", batch=30),
        Method(step_scale=0.9, average_from=0.75, sampling="importance", batch=2),
        Method(schedule="switch", sampling="importance", average_from=0.5),
        Method(schedule="switch", sampling="subset", batch=4),
        Method("saga"),
    ],
    ids=str,
)
def test_stochastic_bounds_lie_above_the_mean_of_many_runs(problem, method):
    runs = [solve(problem, method, seed=seed, points=40) for seed in range(60)]
    for bound in theory.bounds(problem, method):
        mean = np.mean([run.metric(bound.metric, raw=bound.raw) for run in runs], axis=0)
        if bound.name != "Noise floor":  # it speaks only of the limit
            assert_above(bound, runs[0].iteration, mean)


def test_values_follow_the_statements():
    p, t = RIDGE, np.array([400.0, 1000.0])
    r0, gap0, step = p.w_star @ p.w_star, p.value(np.zeros(4)) - p.f_star, 1 / (4 * p.L_max)
    floor, rho = 2 * step * p.sigma2 / p.mu, (math.sqrt(p.L / p.mu) - 1) / (math.sqrt(p.L / p.mu) + 1)
    sgd, late = Method(step=step, average_from=0), t + p.t_star
    for method, name, at, value in [
        (sgd, "Constant-step bound", t, (1 - step * p.mu) ** t * r0 + floor),
        (sgd, "Noise floor", t, floor),
        (sgd, "Averaged bound", t, ((1 - step * p.mu) * r0 + 2 * step**2 * p.sigma2) / (step * t) + floor * p.mu),
        (Method(schedule="switch"), "Switch bound", late,
         8 * p.sigma2 / (p.mu**2 * late) + 16 * math.ceil(p.kappa) ** 2 * r0 / (math.e * late) ** 2),
        (Method("gd"), "Linear rate", 5, (1 - p.mu / p.L) ** 5 * r0),
        (Method("gd"), "Linear rate of the gap", 5, (1 - p.mu / p.L) ** 5 * gap0),
        (Method("gd"), "Convex rate 1/t", t, p.L * r0 / (2 * t)),
        (Method("nesterov"), "Accelerated rate", 5, (1 - math.sqrt(p.mu / p.L)) ** 5 * (gap0 + p.mu * r0 / 2)),
        (Method("heavy-ball"), "Heavy-ball rate", 5, ((1 + (1 + rho) * 5) * rho**5) ** 2 * r0),
        (Method("saga"), "SAGA rate", t,
         (1 - min(1 / 160, p.lam / (3 * p.L_max))) ** t * (r0 + 80 * gap0 / (3 * p.L_max))),
    ]:  # fmt: skip
        bound = named(p, method, name)
        assert_allclose(bound.at(at), value, rtol=1e-10)
        assert bound.filled.count("{") == bound.filled.count("}")
        assert bound.raw == (name != "Averaged bound")


def test_the_heavy_ball_bound_is_attained():
    problem = Problem(Dataset(np.diag([3.0, 1.0]), np.array([1.0, 0.0])), "ridge", 0)
    run = solve(problem, Method("heavy-ball"), epochs=15)
    assert_allclose(theory.bounds(problem, run.method)[0].at(run.iteration), run.squared_distance, rtol=1e-8)


def test_bounds_are_silent_before_they_start():
    switch = named(RIDGE, Method(schedule="switch"), "Switch bound")
    averaged = named(RIDGE, Method(step_scale=0.5, average_from=0.5), "Averaged bound")
    for bound, first in ((switch, RIDGE.t_star), (averaged, 601), (named(FLAT, Method("gd"), "Convex rate 1/t"), 1)):
        assert np.isnan(bound.at([0, first - 1, first])).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("problem", "method", "name", "reason"),
    [
        (RIDGE, Method(step=0.5), "Constant-step bound", f"needs γ ≤ {0.5 / RIDGE.L_max:.3g}; yours is 0.5"),
        (RIDGE, Method(step_scale=1.00001), "Noise floor", "needs γ ≤"),
        (RIDGE, Method(momentum=0.1), "Constant-step bound", "needs no momentum"),
        (RIDGE, Method(sampling="reshuffle"), "Noise floor", "yours is reshuffle"),
        (FLAT, Method(), "Constant-step bound", "needs μ > 0"),
        (RIDGE, Method(step_scale=0.5), "Averaged bound", "needs averaging"),
        (RIDGE, Method(average_from=0), "Averaged bound", "yours is exactly that"),
        (RIDGE, Method(average_from=0, step_scale=2), "Averaged bound", "needs γ <"),
        (RIDGE, Method(average_from=0, step_scale=0.5, sampling="cyclic"), "Averaged bound", "yours is cyclic"),
        (RIDGE, Method(schedule="switch", step_scale=0.5), "Switch bound", "needs γ ="),
        (RIDGE, Method(schedule="switch", sampling="shuffle-once"), "Switch bound", "yours is shuffle-once"),
        (Problem(LOGISTIC.data, lam=1e-4), Method(schedule="switch"), "Switch bound", "run ends at step 1,200"),
        (RIDGE, Method("gd", step_scale=1.5), "Convex rate 1/t", "needs γ ≤"),
        (RIDGE, Method("gd", momentum=0.5), "Linear rate of the gap", "needs no momentum"),
        (FLAT, Method("gd"), "Linear rate", "needs μ > 0"),
        (RIDGE, Method("nesterov", step_scale=0.5), "Accelerated rate", "needs γ ="),
        (RIDGE, Method("heavy-ball", step_scale=0.5), "Heavy-ball rate", "needs γ ="),
        (LOGISTIC, Method("heavy-ball"), "Heavy-ball rate", "needs a quadratic"),
        (RIDGE, Method("saga", step_scale=0.5), "SAGA rate", "needs γ ="),
        (RIDGE, Method("saga", batch=2), "SAGA rate", "needs a batch of 1"),
        (RIDGE, Method("saga", sampling="importance"), "SAGA rate", "needs iid sampling"),
        (FLAT, Method("saga"), "SAGA rate", "needs λ > 0"),
    ],
)
def test_each_condition_is_checked(problem, method, name, reason):
    bound = named(problem, method, name)
    assert reason in bound.reason
    assert bound.statement
    assert bound.filled == ""
    with pytest.raises(InputError, match=name):
        bound.at([1])


@pytest.mark.parametrize(
    "method",
    [Method("adam"), Method(schedule="cosine"), Method("gd", "line-search"), Method(schedule=lambda t: 0.01)],
    ids=lambda method: method.label,
)
def test_methods_without_a_theorem(method):
    assert theory.bounds(RIDGE, method) == []
    with pytest.raises(InputError, match="constant schedule"):
        theory.noise_floor(RIDGE, method)


@quick
@given(problems("ridge"), st.sampled_from([1e-1, 1e-3]), st.integers(1, 5))
def test_the_promised_steps_reach_epsilon(problem, epsilon, batch):
    steps = theory.steps_to_reach(problem, epsilon, batch=batch)
    method = Method(step=theory.step_size_for(problem, epsilon, batch=batch), batch=batch)
    exact = theory.expected(problem, method, epochs=(steps + 1) * batch / problem.n, points=2)
    assert exact.squared_distance[-1 if steps else 0] <= epsilon


def test_steps_to_reach_follows_its_formula():
    p = LOGISTIC
    rate = max(2 * p.L_max / p.mu, 4 * p.sigma2 / (1e-3 * p.mu**2))
    assert theory.steps_to_reach(p, 1e-3) == math.ceil(rate * math.log(2 * (p.w_star @ p.w_star) / 1e-3))
    assert theory.steps_to_reach(p, 1e-3, w0=p.w_star) == 0


@pytest.mark.parametrize("sampling", ["iid", "subset", "importance"])
@pytest.mark.parametrize("epsilon", [10, 0.3, 0.1, 1e-6])
def test_best_batch_equals_a_search_of_all(sampling, epsilon):
    costs = np.array([b / theory.step_size_for(RIDGE, epsilon, sampling, b) for b in range(1, 41)])
    assert theory.best_batch(RIDGE, epsilon, sampling) == 1 + np.argmax(costs <= costs.min() * (1 + 1e-9))


@pytest.mark.parametrize("momentum", [0, 0.5, 0.9])
def test_the_stability_limit_is_sharp(momentum):
    limit = theory.stable_step_limit(RIDGE, momentum)
    below, above = (solve(RIDGE, Method("gd", step=limit * k, momentum=momentum), 3000) for k in (0.99, 1.01))
    assert below.gap[-1] < 1e-20
    assert above.status == "diverged"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: theory.steps_to_reach(RIDGE, 0), "epsilon = 0"),
        (lambda: theory.steps_to_reach(FLAT, 0.1), "μ > 0"),
        (lambda: theory.steps_to_reach(RIDGE, 0.1, "subset", 41), "at most the 40 rows"),
        (lambda: theory.best_batch(RIDGE, 0.1, "cyclic"), "yours is cyclic"),
        (lambda: theory.stable_step_limit(LOGISTIC, 0.5), "ridge"),
        (lambda: theory.stable_step_limit(RIDGE, 2), "momentum = 2"),
        (lambda: theory.noise_floor(RIDGE, Method(step_scale=2)), "needs γ ≤"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(InputError, match=words):
        call()
