"""What every registered algorithm must do."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from solvers import naive

from sgdlab import Method, Problem, simulate, solve
from sgdlab.engine import loop
from sgdlab.methods.registry import ALGORITHMS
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
    "sps": [{"polyak_c": 2, "step": 1}],
}
SHARED = [
    {"step_scale": 0.3},
    {"step": 0.02},
    {"average_from": 0},
    {"average_from": 0.5},
    {"average_from": 0.9999},
    {"schedule": "shrinking", "decay": 0.8, "step": 0.05},
    {"schedule": "step-decay", "stages": 3, "stage_factor": 0.5},
    {"schedule": lambda t: 0.05 / (1 + t % 3), "step_scale": 0.5},
    {"batch": 7},
    *({"schedule": schedule} for schedule in SCHEDULES),
    *({"sampling": sampling, "batch": batch} for sampling in SAMPLINGS for batch in (1, 3)),
]
PROBLEMS = {model: Problem(simulate(model, n=5, d=3, seed=1), lam=1) for model in ("ridge", "logistic")}
DEFAULT = Problem(simulate())


def methods(algorithm):
    settled = (Method.settle(values | {"algorithm": algorithm}) for values in SHARED)
    own = [Method(algorithm, **values) for values in CONTRACTS[algorithm]]
    return own + [method for method, dropped in settled if not dropped]


def assert_follows_its_formula(problem, method, epochs, seed):
    w0 = np.linspace(-1, 2, problem.d)
    run = solve(problem, method, epochs, seed, points=10_000, w0=w0)
    iterates, reported, cost, steps = naive.run(problem, method, epochs, seed, w0)
    assert run.status == "finished", method
    assert run.iteration.tolist() == list(range(len(cost))), method
    assert run.cost.tolist() == cost, method
    assert_allclose(run.step[1:], steps, rtol=1e-7, err_msg=repr(method))
    assert_allclose(run.iterates, iterates, rtol=1e-9, atol=1e-11, err_msg=repr(method))
    assert_allclose(run.estimates, reported, rtol=1e-9, atol=1e-11, err_msg=repr(method))
    assert_array_equal(run.w, run.estimates[-1])


def test_every_registered_algorithm_has_a_contract():
    assert set(CONTRACTS) == set(ALGORITHMS)


@pytest.mark.parametrize("model", PROBLEMS)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_iterates_steps_and_costs_follow_the_formulas(algorithm, model):
    for method in methods(algorithm):
        assert_follows_its_formula(PROBLEMS[model], method, epochs=19, seed=3)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.fixed_dictionaries(
        {
            "algorithm": st.sampled_from([*["sgd"] * 10, *ALGORITHMS]),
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
    problem = Problem(simulate(n=23, d=19))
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
    run = solve(DEFAULT, Method(algorithm), points=2)
    assert run.status == "finished"
    assert run.gap[-1] < run.gap[0] / 2


@pytest.mark.parametrize("algorithm", [*naive.FULL_BATCH, "sag", "saga", "svrg"])
def test_methods_without_a_noise_floor_reach_the_optimum(algorithm):
    for problem in PROBLEMS.values():
        assert solve(problem, Method(algorithm), epochs=1000, points=2).distance[-1] < 1e-12
