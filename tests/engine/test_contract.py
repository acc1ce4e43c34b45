"""What every registered algorithm must do."""

import itertools

import numpy as np
import pytest
from engine import naive
from engine.naive_others import READINGS
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from sgdlab import Dataset, InputError, Method, Problem, builtin, simulate, solve
from sgdlab.engine import loop
from sgdlab.engine.plan import Plan
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.problems.registry import CONSTRAINTS, MODELS
from sgdlab.settings import RunSettings
from sgdlab.settings.method import MOMENTUM_FORMS, SAMPLINGS, SCHEDULES

#: For each algorithm, the settings of its own to try, beside every schedule and sampling that it takes.
CONTRACTS = {
    "sgd": [{"momentum": 0.6, "momentum_form": form, "schedule": "switch"} for form in MOMENTUM_FORMS],
    "gd": [
        *({"momentum": 0.6, "momentum_form": form} for form in MOMENTUM_FORMS),
        {"schedule": "line-search", "bisections": 0, "step": 0.01},
        {"schedule": "backtracking", "armijo_c": 0.1},
    ],
    "nesterov": [],
    "heavy-ball": [],
    "sag": [],
    "saga": [],
    "svrg": [{"inner_epochs": 0.4}, {"inner_epochs": 3, "batch": 2}],
    "adagrad": [],
    "rmsprop": [{"square_decay": 0.5}],
    "adam": [{"beta1": 0.5, "beta2": 0.9, "step": 0.1}],
    "adamw": [{"weight_decay": 0.5, "beta1": 0.5, "step": 0.1}],
    "sign": [{"momentum": 0.7}],
    "muon": [{"muon_momentum": 0.5, "step": 0.05}],
    "sps": [{"polyak_c": 2, "step": 1}],
    "schedule-free": [{"interpolation": 0.5}],
    "subgradient": [],
    "fista": [{"restart": True}],
    "frank-wolfe": [],
    "coordinate": [{"selection": selection} for selection in ("cyclic", "importance", "greedy")],
    "sdca": [],
    "newton": [{"damped": False}],
    "lbfgs": [{"memory": 1}],
    "cg": [],
}
SHARED = [
    {},
    {"step_scale": 0.3},
    {"step": 0.02},
    {"average_from": 0},
    {"average_from": 0.5},
    {"average_from": 0.9999},
    {"average_from": 0.25, "weighted_average": True, "schedule": "shrinking", "step": 0.05},
    {"schedule": "shrinking", "decay": 0.8, "step": 0.05},
    {"schedule": "step-decay", "stages": 3, "stage_factor": 0.5},
    {"schedule": lambda t: 0.05 / (1 + t % 3), "step_scale": 0.5},
    {"batch": 7},
    {"warmup": 0.3},
    *({"schedule": schedule} for schedule in SCHEDULES),
    *({"sampling": sampling, "batch": batch} for sampling in SAMPLINGS for batch in (1, 3)),
]
PROBLEMS = {model: Problem(simulate(model, n=5, d=3, seed=1), lam=1) for model in ("ridge", "logistic")}
ALONG_A_GRADIENT = [algorithm for algorithm in ALGORITHMS if algorithm not in READINGS]


def small(model, sparse=False, n=12, d=6, **settings):
    """Half the entries are 0, one row is empty unless there is an intercept, and a classifier gets all it can take."""
    rng, intercept = np.random.default_rng(5), settings.pop("intercept", False)
    X = rng.standard_normal((n, d)) * (rng.random((n, d)) < 0.5)
    X[3] = 0
    X[:, -1] = 1 if intercept else X[:, -1]
    kind = MODELS[model]
    y = rng.standard_normal(n) if kind.classifies is False else np.arange(n) % (3 if kind.many_classes else 2)
    data = Dataset(csr_array(X) if sparse else X, y, intercept=intercept, labelled=kind.classifies is not False)
    return Problem(data, model, **{"lam": 0.1} | settings)


def suited(algorithm, **size):
    """The default problem, or the nearest that the algorithm can solve."""
    bounded = {"constraint": "l1-ball"} if algorithm == "frank-wolfe" else {}
    return Problem(simulate("ridge" if algorithm == "cg" else "logistic", **size), **bounded)


def can_run(problem, method):
    try:
        return bool(Plan(problem, method, RunSettings()))
    except InputError:
        return False


def methods(algorithm):
    settled = (Method.settle(values | {"algorithm": algorithm}) for values in SHARED)
    own = [Method(algorithm, **values) for values in CONTRACTS[algorithm]]
    return own + [method for method, dropped in settled if not dropped]


def assert_follows_its_formula(problem, method, epochs, seed):
    w0 = np.linspace(-1, 2, problem.size) * (method.algorithm != "sdca")
    if method.algorithm in READINGS:
        return assert_follows_its_reading(problem, method, seed, w0)
    run = solve(problem, method, epochs, seed, points=10_000, w0=w0)
    iterates, reported, cost, steps = naive.run(problem, method, epochs, seed, w0)
    assert run.status == "finished", method
    assert run.iteration.tolist() == list(range(len(cost))), method
    assert run.cost.tolist() == cost, method
    assert_allclose(run.step[1:], steps, rtol=1e-7, err_msg=repr(method))
    assert_allclose(run.iterates, iterates, rtol=1e-9, atol=1e-11, err_msg=repr(method))
    assert_allclose(run.estimates, reported, rtol=1e-9, atol=1e-11, err_msg=repr(method))
    assert_array_equal(run.w, run.estimates[-1])


def assert_follows_its_reading(problem, method, seed, w0):
    """The first few steps: later, a search's choices hang on rounding error."""
    run, f = solve(problem, method, 100, seed, points=10_000, w0=w0), naive.terms(problem)
    count = {"newton": 2, "lbfgs": 5, "cg": 3}.get(method.algorithm, 15)
    count = min(count, len(run.cost) - 2) if method.algorithm == "newton" else count
    points, costs = zip(
        *itertools.islice(READINGS[method.algorithm](f, method, f.prox(w0, 0), seed), count), strict=True
    )
    assert_allclose(run.iterates[1 : count + 1], points, rtol=1e-6, atol=1e-7, err_msg=repr(method))
    assert_allclose(run.epochs[1 : count + 1], costs, err_msg=repr(method))


def test_every_registered_algorithm_has_a_contract():
    assert set(CONTRACTS) == set(ALGORITHMS)


@pytest.mark.parametrize("model", PROBLEMS)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_iterates_steps_and_costs_follow_the_formulas(algorithm, model):
    problem = PROBLEMS[model]
    if algorithm == "frank-wolfe":
        problem = Problem(problem.data, lam=1, constraint="l1-ball", radius=0.3)
    elif algorithm == "cg":
        problem = small("ridge")
    for method in methods(algorithm):
        if algorithm in ALONG_A_GRADIENT or not callable(method.schedule):
            assert_follows_its_formula(problem, method, epochs=19, seed=3)


@pytest.mark.parametrize("model", [model for model in MODELS if model not in PROBLEMS])
def test_every_model_runs_under_each_kind_of_method(model):
    """Each pairing compiles anew, so one algorithm stands for each kind of part."""
    problem = small(model, **({"hidden": (4, 3)} if model == "network" else {}))
    tried = [
        *(Method(step=0.05, batch=batch) for batch in (1, 5)),
        *(Method(algorithm, step=0.05) for algorithm in ("gd", "saga", "coordinate")),
        *(Method(algorithm) for algorithm in ("sdca", "newton", "lbfgs")),
        *([Method("muon", step=0.05, batch=5), Method("sps", step=1)] if MODELS[model].many_classes else []),
    ]
    able = [method for method in tried if can_run(problem, method)]
    assert len(able) >= 4
    for method in able:
        assert_follows_its_formula(problem, method, epochs=4, seed=1)


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_proximal_steps_follow_the_formulas(constraint):
    radius = {"radius": 0.6} if CONSTRAINTS[constraint].bounded else {}
    tried = [
        Method(momentum=0.5, batch=2),
        Method("gd", momentum=0.5),
        *map(Method, ("subgradient", "fista", "frank-wolfe", "coordinate")),
    ]
    tried += [Method("saga"), Method("svrg", batch=2), Method(momentum=0.5, clip=0.3)] * (constraint == "none")
    for l1, intercept in itertools.product((0, 0.03), (False, True)):
        problem = small("ridge", constraint=constraint, l1=l1, intercept=intercept, **radius)
        for method in filter(lambda method: can_run(problem, method), tried):
            assert_follows_its_formula(problem, method, epochs=4, seed=1)


def test_frank_wolfes_search_is_exact_on_a_quadratic():
    problem = small("ridge", constraint="l1-ball", radius=0.6)
    assert_follows_its_formula(problem, Method("frank-wolfe", line_search=True), epochs=4, seed=1)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([("ridge", "sgd"), ("ridge", "sgd"), ("ridge", "saga"), ("ridge", "svrg"), ("softmax", "saga")]),
    st.fixed_dictionaries(
        {"lam": st.sampled_from([0, 0.1, 5]), "l1": st.sampled_from([0, 0.003, 0.05]), "intercept": st.booleans()}
    ),
    st.fixed_dictionaries(
        {
            "schedule": st.sampled_from(["constant", "shrinking"]),
            "step_scale": st.sampled_from([0.1, 1]),
            "average_from": st.sampled_from([None, 0, 0.5]),
            "weighted_average": st.booleans(),
            "sampling": st.sampled_from(["iid", "reshuffle", "importance"]),
        }
    ),
    st.integers(0, 1000),
)  # fmt: skip
def test_a_sparse_run_equals_the_dense_run(pair, objective, values, seed):
    method = Method.settle(values | {"algorithm": pair[1]})[0]
    problems = [small(pair[0], sparse, **objective) for sparse in (True, False)]
    w0 = np.linspace(-1, 1, problems[0].size)
    sparse, dense = (solve(problem, method, 400, seed, points=40, w0=w0) for problem in problems)
    assert_allclose(sparse.iterates, dense.iterates, rtol=1e-8, atol=1e-10)
    assert_allclose(sparse.estimates, dense.estimates, rtol=1e-8, atol=1e-9)
    assert_array_equal(sparse.cost, dense.cost)
    assert_array_equal(solve(problems[0], method, 400, seed, points=2, w0=w0).w, sparse.w)


@pytest.mark.parametrize("algorithm", ["sgd", "sag", "gd", "coordinate", "sdca", "newton", "cg"])
def test_other_ways_of_reading_sparse_rows_follow_the_formulas(algorithm):
    problem = small("ridge", sparse=True, lam=2)
    # At step 0.5 nothing of w is kept, and at 0.6 it changes sign.
    more = [Method(step=0.5), Method(step=0.6), Method(batch=3)] if algorithm == "sgd" else []
    for method in (Method(algorithm), *more):
        assert_follows_its_formula(problem, method, epochs=2, seed=1)


def test_proximal_saga_is_not_fooled_by_an_empty_row():
    problem = Problem(Dataset(csr_array([[-1.0], [0], [1]]), [-1, 0, 1]), "ridge", lam=0.35, l1=0.15)
    for seed in range(20):
        run = solve(problem, Method("saga"), 300, seed, points=2, tol_grad=1e-12)
        assert run.w[0] == pytest.approx(31 / 61)


def test_a_method_that_cannot_run_names_one_that_can():
    for problem in (small("hinge"), small("network"), small("softmax", l1=0.1), small("ridge", constraint="l2-ball")):
        for algorithm in ALGORITHMS:
            try:
                Plan(problem, Method(algorithm), RunSettings())
            except InputError as error:
                [named] = [name for name, other in ALGORITHMS.items() if f". {other} can solve" in str(error)]
                assert can_run(problem, Method(named))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.fixed_dictionaries(
        {
            "algorithm": st.sampled_from([*["sgd"] * 10, *(name for name in ALONG_A_GRADIENT if name != "sign")]),
            "schedule": st.sampled_from(["constant", "shrinking", "switch", "step-decay", "cosine"]),
            "step_scale": st.sampled_from([0.1, 0.5]),
            "momentum": st.sampled_from([0, 0.5]),
            "momentum_form": st.sampled_from(list(MOMENTUM_FORMS)),
            "average_from": st.sampled_from([None, 0, 0.25, 0.75]),
            "sampling": st.sampled_from(list(SAMPLINGS)),
            "batch": st.sampled_from([1, 2, 9]),
        }
    ),
    st.integers(9, 20),
    st.integers(1, 40),
    st.integers(0, 2**32 - 1),
)
def test_settings_combine_freely(values, n, d, seed):
    problem = Problem(simulate("ridge", n=n, d=d, seed=seed, row_spread=0.3), lam=2)
    assert_follows_its_formula(problem, Method.settle(values)[0], epochs=6, seed=seed)


@pytest.mark.parametrize("model", ["ridge", "logistic"])
def test_long_rows_follow_the_same_formula(model):
    assert_follows_its_formula(Problem(simulate(model, n=9, d=131, seed=2), lam=1), Method(), epochs=6, seed=1)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_points_and_chunks_do_not_change_a_run(algorithm, monkeypatch):
    problem = suited(algorithm, n=23, d=19)
    for method in methods(algorithm):
        whole = solve(problem, method, 9, points=1000)
        with monkeypatch.context() as patch:
            patch.setattr(loop, "_CHUNK_ROWS", 17)
            pieces = solve(problem, method, 9, points=7)
        assert_array_equal(pieces.estimates, whole.estimates[pieces.iteration], err_msg=repr(method))
        assert_array_equal(solve(problem, method, 9, points=2).w, whole.w, err_msg=repr(method))
        assert pieces.final_cost == whole.final_cost


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_default_works_on_the_default_problem(algorithm):
    run = solve(suited(algorithm), Method(algorithm), points=2)
    assert run.status in ("finished", "converged")
    assert run.gap[-1] < run.gap[0] * (0.7 if algorithm == "sign" else 0.5)


@pytest.mark.parametrize(
    "algorithm", [*naive.FULL_BATCH, "sag", "saga", "svrg", "fista", "coordinate", "sdca", "newton"]
)
def test_methods_without_a_noise_floor_reach_the_optimum(algorithm):
    for problem in PROBLEMS.values():
        assert solve(problem, Method(algorithm), epochs=1000, points=2).distance[-1] < 1e-12


@pytest.mark.parametrize("model", PROBLEMS)
@pytest.mark.parametrize("name", ["breast-cancer", "diabetes", "digits", "penguins"])
def test_every_default_descends_on_every_built_in_set(name, model):
    problem, tried = Problem(builtin(name, model=model)), 0
    for algorithm, sampling in itertools.product(ALGORITHMS, SAMPLINGS):
        method, dropped = Method.settle({"algorithm": algorithm, "sampling": sampling})
        if not dropped and can_run(problem, method):
            epochs = 100 if algorithm == "heavy-ball" else 30  # Polyak's tuning overshoots before it gains
            run, tried = solve(problem, method, epochs, points=2), tried + 1
            assert run.gap[-1] < run.gap[0], method
    assert tried > 70


@pytest.mark.parametrize("algorithm", ["sag", "saga", "svrg"])
def test_stale_gradients_do_not_spoil_a_long_run_in_stored_order(algorithm):
    for data in (builtin("penguins", model="ridge"), simulate("ridge", d=10).sorted_by_target()):
        run = solve(Problem(data), Method(algorithm, sampling="cyclic"), 1000, points=2)
        assert run.gap[-1] < 1e-12 * run.gap[0]


@pytest.mark.parametrize("selection", ["cyclic", "uniform", "greedy"])
def test_columns_that_the_lasso_skips_would_not_have_moved(selection):
    data = simulate("ridge", n=8, d=20)
    problem, method = Problem(data, lam=0, l1=0.1 * Problem(data).l1_max), Method("coordinate", selection=selection)
    run, f = solve(problem, method, 15, points=10_000), naive.terms(problem)
    reading = READINGS["coordinate"](f, method, np.zeros(20), 0)
    assert_allclose(run.iterates[1:], [w for w, _ in itertools.islice(reading, len(run.cost) - 1)], atol=1e-10)
