import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sgdlab import Dataset, InputError, Method, Problem, simulate, solve, theory

RIDGE, LOGISTIC = (Problem(simulate(model, n=40, d=4, row_spread=0.3)) for model in ("ridge", "logistic"))
FLAT = Problem(simulate("ridge", n=4, d=12), lam=0)
LASSO = Problem(RIDGE.data, l1=0.1)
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
        (LASSO, Method(), "Constant-step bound", "no L1 penalty"),
        (LASSO, Method("gd", step_scale=1.5), "Proximal rate 1/t", "needs γ ≤"),
        (LASSO, Method("fista", restart=True), "FISTA rate 1/t²", "needs no restart"),
        (LASSO, Method("coordinate"), "Coordinate rate", "no L1 penalty"),
        (RIDGE, Method("coordinate", selection="cyclic"), "Coordinate rate", "yours is cyclic"),
        (RIDGE, Method(clip=1), "Constant-step bound", "needs no clipping"),
        (RIDGE, Method(sampling="reshuffle", batch=2), "Reshuffling bound", "needs a batch of 1"),
        (RIDGE, Method(average_from=0, weighted_average=True), "Weighted-average bound", "needs γ ≤"),
        (FLAT, Method("cg"), "Chebyshev bound", "needs μ > 0"),
        (Problem(RIDGE.data, "huber", 0), Method(), "Constant-step bound", "needs μ > 0"),
        (Problem(LOGISTIC.data, "hinge"), Method(), "Constant-step bound", "has a kink"),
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


BOUNDED = st.fixed_dictionaries(
    {"constraint": st.sampled_from(["l2-ball", "l1-ball", "box"]), "radius": st.sampled_from([0.2, 5])}
)


def assert_all_above(problem, method, epochs, seeds=1, count=1):
    """At least `count` theorems apply, and the mean run stays under each."""
    runs = [solve(problem, method, epochs, seed, points=200) for seed in range(seeds)]
    applying = [bound for bound in theory.bounds(problem, method, epochs) if not bound.reason]
    assert len(applying) >= count
    for bound in applying:
        mean = np.mean([run.metric(bound.metric, raw=bound.raw) for run in runs], axis=0)
        if bound.name == "Bound on the least gap so far":
            mean = np.append(np.nan, np.minimum.accumulate(mean)[:-1])
        assert_above(bound, runs[0].iteration, mean)


@quick
@given(problems("ridge", "logistic", "huber"), BOUNDED | st.sampled_from([{"l1": 0.05}, {"constraint": "nonnegative"}]))
def test_proximal_bounds_lie_above_the_run(plain, penalty):
    problem = Problem(plain.data, lam=plain.lam, **penalty)
    assert_all_above(problem, Method("gd"), 60, count=2)
    assert_all_above(problem, Method("fista"), 60)


@quick
@given(problems("ridge", "logistic"), BOUNDED)
def test_frank_wolfes_bound_lies_above_the_run(plain, penalty):
    assert_all_above(Problem(plain.data, lam=plain.lam, **penalty), Method("frank-wolfe"), 60)


@quick
@given(problems("ridge"))
def test_the_bounds_of_conjugate_gradients_and_greedy_coordinates_lie_above_the_run(problem):
    assert_all_above(problem, Method("cg"), 20)
    assert_all_above(problem, Method("coordinate", selection="greedy"), 60)


@quick
@given(problems("hinge"), st.sampled_from(["constant", "shrinking"]), st.sampled_from([0.1, 1]))
def test_the_subgradient_bound_lies_above_the_least_gap(problem, schedule, scale):
    assert_all_above(problem, Method("gd", schedule, step_scale=scale), 60)


@settings(quick, max_examples=12)
@given(problems("ridge", "logistic"))
def test_bounds_on_random_draws_lie_above_the_mean_of_many_runs(problem):
    assert_all_above(problem, Method(sampling="reshuffle"), 4, seeds=30)
    assert_all_above(
        problem, Method("sgd", "shrinking", step_scale=0.125, average_from=0, weighted_average=True), 4, seeds=30
    )
    # Later, the mean hangs on seeds so unlucky that a sample of them misleads.
    for selection in ("uniform", "importance"):
        assert_all_above(problem, Method("coordinate", selection=selection), 2, seeds=150)


def test_values_of_the_proximal_and_coordinate_bounds_follow_the_statements():
    p, t = RIDGE, np.array([40.0, 80.0])
    lasso, boxed = Problem(p.data, l1=0.1), Problem(p.data, constraint="box", radius=0.5)
    r0, gap0, L_j = lasso.w_star @ lasso.w_star, p.value(np.zeros(4)) - p.f_star, (p.X**2).mean(axis=0) + p.lam
    rho, step = (math.sqrt(p.L / p.mu) - 1) / (math.sqrt(p.L / p.mu) + 1), 1 / (2 * p.L_max)
    for problem, method, name, at, value in [
        (lasso, Method("gd"), "Proximal rate 1/t", t, p.L * r0 / (2 * t)),
        (lasso, Method("gd"), "Proximal linear rate", t, (1 - p.mu / p.L) ** t * r0),
        (lasso, Method("fista"), "FISTA rate 1/t²", t, 2 * p.L * r0 / (t + 1) ** 2),
        (boxed, Method("frank-wolfe"), "Frank–Wolfe rate 1/t", t, 2 * p.L * 4 / (t + 2)),
        (p, Method("coordinate"), "Coordinate rate", t, (1 - p.mu / (4 * L_j.max())) ** t * gap0),
        (p, Method("coordinate", selection="importance"), "Coordinate rate", t, (1 - p.mu / L_j.sum()) ** t * gap0),
        (p, Method("cg"), "Chebyshev bound", 3, 4 * rho**6 * gap0),
        (p, Method(sampling="reshuffle"), "Reshuffling bound", t,
         (1 - step * p.lam) ** t * (p.w_star @ p.w_star) + step**2 * p.L_max * 40 * p.sigma2 / (2 * p.lam)),
    ]:  # fmt: skip
        assert_allclose(named(problem, method, name).at(at), value, rtol=1e-10)


@pytest.mark.parametrize(("model", "algorithm"), [("ridge", "heavy-ball"), ("logistic", "saga"), ("ridge", "gd")])
def test_a_run_at_rounding_level_stays_under_its_bound(model, algorithm):
    problem, method = Problem(simulate(model)), Method(algorithm)
    run = solve(problem, method, 1000)
    assert run.distance[-1] < 1e-12
    for bound in theory.bounds(problem, method, 1000):
        late = run.iteration > 0.8 * run.iteration[-1]
        assert (run.metric(bound.metric)[late] <= bound.at(run.iteration[late])).all()
