import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sgdlab import InputError, Method, Problem, register_rule, simulate, solve
from sgdlab.methods.registry import ALGORITHMS

PROBLEM = Problem(simulate("ridge", n=10, d=3))


@pytest.fixture(autouse=True)
def forget_rules():
    before = set(ALGORITHMS)
    yield
    for name in set(ALGORITHMS) - before:
        del ALGORITHMS[name]


def descent(w, gradient, step, state):
    w -= step * gradient


def heavy_ball(w, gradient, step, state):
    state[0] = 0.5 * state[0] - step * np.copy(gradient)
    w += state[0]


def assert_same(mine, built_in):
    assert_allclose(solve(PROBLEM, mine).estimates, solve(PROBLEM, built_in).estimates, atol=1e-12)


def test_rules_of_the_same_shape_stay_apart_and_can_be_replaced():
    register_rule("first", descent)
    register_rule("second", heavy_ball)
    settings = {"schedule": "cosine", "sampling": "subset", "batch": 2, "average_from": 0.5}
    assert_same(Method("first", **settings), Method(**settings))
    assert_same(Method("second"), Method(momentum=0.5))
    register_rule("first", heavy_ball, step=0.01)
    assert_same(Method("first"), Method(momentum=0.5, step=0.01))


def test_a_run_of_ones_own_rule_survives_pickling():
    register_rule("mine", descent)
    run = solve(PROBLEM, Method("mine"))
    assert_allclose(pickle.loads(pickle.dumps(run)).gap, run.gap)


@pytest.mark.parametrize(
    ("name", "update", "words"),
    [
        ("sgd", descent, "built-in"),
        ("two words", descent, "short word"),
        ("mine", lambda w, gradient, step, state: w - step * gradient, "in place"),
        ("mine", lambda w, gradient: None, r"must take \(w, gradient, step, state\)"),
        ("mine", lambda w, gradient, step, state: w.no_such_method(), "compile in numba"),
        ("mine", "descent", "must take"),
    ],
)
def test_bad_rules_are_refused(name, update, words):
    before = dict(ALGORITHMS)
    with pytest.raises(InputError, match=words):
        register_rule(name, update)
    assert before == ALGORITHMS
