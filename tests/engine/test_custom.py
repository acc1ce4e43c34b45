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


def fifth_row(w, gradient, step, state):
    state[4] = gradient


def rebinds_w(w, gradient, step, state):
    w = w - step * gradient


def clips_a_copy(w, gradient, step, state):
    w -= step * gradient
    if w[0] > 100:
        w = np.minimum(w, 100.0)


def rebinds_state(w, gradient, step, state):
    state = 0.9 * state + gradient
    w -= step * state[0]


@pytest.mark.parametrize(
    ("update", "words"),
    [
        (fifth_row, r"line \d+ .*`state\[4\] = gradient`.*rows 0 to 3"),
        (rebinds_w, r"a new w at line \d+ .*`w = w - step \* gradient`.*in place"),
        (clips_a_copy, "a new w at .*minimum"),
        (rebinds_state, "a new state at"),
    ],
)
def test_a_slip_is_named_with_its_line(update, words):
    with pytest.raises(InputError, match=words):
        register_rule("mine", update)


def test_an_index_that_leaves_the_state_late_in_a_run_is_named():
    def late(w, gradient, step, state):
        state[0, 0] += 1
        state[int(state[0, 0]) // 50, 1] = 1.0
        w -= step * gradient

    register_rule("late", late)
    assert solve(PROBLEM, Method("late"), epochs=19).status == "finished"
    with pytest.raises(InputError, match=r"'late' failed during the run: IndexError.*rows 0 to 3"):
        solve(PROBLEM, Method("late"), epochs=30)


SHRINK = 1.0


def test_an_outer_value_that_changes_is_named(monkeypatch):
    scales, factor = np.ones(1), 1.0

    def outer(w, gradient, step, state):
        w -= step * SHRINK * factor * scales[0] * gradient

    register_rule("outer", outer)
    assert_same(Method("outer"), Method())
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "SHRINK", 0.5)
        with pytest.raises(InputError, match=r"reads SHRINK, which has changed from 1\.0 to 0\.5"):
            solve(PROBLEM, Method("outer"))
    scales[0] = 2
    with pytest.raises(InputError, match="reads scales"):
        solve(PROBLEM, Method("outer"))
    scales[0], factor = 1, 0.5
    with pytest.raises(InputError, match=r"reads factor.*register_rule again"):
        solve(PROBLEM, Method("outer"))
    register_rule("outer", outer)
    assert_same(Method("outer"), Method(step_scale=0.5))
