import math

import numpy as np
import pytest
import students
from students import my_momentum, my_sgd

import sgdlab
from sgdlab import InputError, Method, Problem, simulate, solve

PROBLEM = Problem(simulate("ridge", n=30, d=4), lam=0.05)


def column(f, w):
    while True:
        w = w - 0.1 * f.gradient(w)[:, None]
        yield w


def with_the_loss(f, w):
    while True:
        w = w - 0.1 * f.gradient(w)
        yield w, f.value(w)


def bare_yield(f, w):
    while True:
        w -= 0.1 * f.gradient(w)
        yield


def zero_over_zero(f, w):
    squares = np.zeros(f.d)
    while True:
        g = f.gradient(w, f.draw())
        scale = squares / np.sqrt(squares)
        w = w - 0.1 * scale * g
        yield w


def late_root(f, w):
    for t in range(10**6):
        w = w - 0.001 * np.sqrt(2500.0 - t) / 50 * f.gradient(w, f.draw())
        yield w


def plain_nan(f, w):
    while True:
        yield w - math.nan * f.gradient(w)


def past_the_optimum(f, w):
    w = w - np.linalg.solve(f.hessian(w), f.gradient(w))
    yield w
    yield w + (w - w) / (0 * f.gradient(w))


def for_free(f, w):
    g = f.gradient(w)
    while True:
        w = w - 1e-6 * g
        yield w


def yields_too_late(f, w):
    for _ in range(10**9):
        w = w - 0.01 * f.gradient(w, f.draw())
    yield w


def returns_first(f, w):
    for _ in range(0):
        yield w
    return w


def helper(g):
    return g.norm()


def raises_in_a_helper(f, w):
    while True:
        yield w - helper(f.gradient(w))


def raises_in_numpy(f, w):
    while True:
        yield w - np.linalg.solve(0 * f.hessian(w), f.gradient(w))


def exits(f, w):
    yield w - f.gradient(w)
    raise SystemExit


def swapped(f, w):
    while True:
        yield w - f.gradient(f.draw(), w)


def past_the_last_row(f, w):
    for i in range(1, f.n + 1):
        yield w - f.gradient(w, i)


def writes_to_its_draw(f, w):
    while True:
        rows = f.draw()
        rows += f.n
        yield w - f.gradient(w, rows)


@pytest.mark.parametrize(
    ("generator", "words", "line"),
    [
        (column, "an array of shape (4, 4)", "yield w"),
        (with_the_loss, "a tuple of 2", "yield w, f.value(w)"),
        (bare_yield, "yielded None", "yield"),
        (zero_over_zero, "NaN in step 1", "scale = squares / np.sqrt(squares)"),
        (late_root, "NaN in step 2,502", "w = w - 0.001 * np.sqrt(2500.0 - t) / 50 * f.gradient(w, f.draw())"),
        (plain_nan, "NaN in step 1", "yield w - math.nan * f.gradient(w)"),
        (past_the_optimum, "It had converged", "yield w + (w - w) / (0 * f.gradient(w))"),
        (for_free, "at no cost", "yield w"),
        (yields_too_late, "`yield w` inside the loop", "w = w - 0.01 * f.gradient(w, f.draw())"),
        (returns_first, "returned a value before its first point", "def returns_first(f, w):"),
        (raises_in_a_helper, "AttributeError", "return g.norm()"),
        (raises_in_numpy, "Singular matrix", "yield w - np.linalg.solve(0 * f.hessian(w), f.gradient(w))"),
        (exits, "SystemExit", "raise SystemExit"),
        (swapped, "a vector of shape (4,) first", "yield w - f.gradient(f.draw(), w)"),
        (past_the_last_row, "from 0 to 29, and is 30", "yield w - f.gradient(w, i)"),
        (writes_to_its_draw, "from 0 to 29", "yield w - f.gradient(w, rows)"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_slip_is_named_with_its_line(generator, words, line):
    with pytest.raises(InputError) as raised:
        solve(PROBLEM, sgdlab.optimizer(generator), epochs=100)
    assert words in str(raised.value)
    assert f"of test_slips.py (`{line}`)" in str(raised.value)


@pytest.mark.parametrize(
    ("generator", "words"),
    [
        (column, "an array of shape (2, 2)"),
        (zero_over_zero, "`scale = squares / np.sqrt(squares)`"),
        (yields_too_late, "inside the loop"),
        (raises_in_a_helper, "`return g.norm()`"),
    ],
)
def test_on_the_landscape_a_slip_stops_only_its_own_method(generator, words):
    mine, other = sgdlab.landscape.race("quadratic", [sgdlab.optimizer(generator), "gd"])
    assert words in mine.outcome and len(other.steps) > 100


def no_yield(f, w):
    return w - f.gradient(w)


def yield_after_the_loop(f, w):
    while True:
        w = w - 1
    yield w


@pytest.mark.parametrize(
    ("generator", "words"),
    [
        (no_yield, r"line \d+ .*def no_yield.* has no `yield`"),
        (yield_after_the_loop, "never reaches its `yield`"),
        (lambda w, step=0.1: (yield w), "the oracle and the start first"),
        (lambda f, w, **more: (yield w), "name each of its settings"),
        (lambda f, w, beta: (yield w), "`beta` needs a default"),
        (lambda f, w, lam=0.1: (yield w), "already uses the name `lam`.*`f.lam`"),
        (lambda f, w, epochs=3: (yield w), "already uses the name `epochs`"),
        (lambda f, w, label="": (yield w), "already uses the name `label`"),
        (lambda f, w, step=-1: (yield w), "step = -1 is not allowed"),
        (lambda f, w, past=[]: (yield w), "could change during a run"),
        (0.1, "above a function"),
    ],
)
def test_what_can_be_seen_without_running_is_refused_at_once(generator, words):
    with pytest.raises(InputError, match=words):
        sgdlab.optimizer(generator)


def test_leaving_the_constraint_set_is_a_slip():
    ball = sgdlab.Problem(PROBLEM.data, constraint="l2-ball", radius=0.05)
    with pytest.raises(InputError, match=r"outside the constraint set at .*`yield w`.*f\.prox"):
        solve(ball, students.my_sgd)


def test_a_hessian_that_the_budget_cannot_pay_names_the_epochs_that_would():
    with pytest.raises(InputError, match=r"costs 4 epochs.* at least 5\."):
        solve(PROBLEM, students.my_newton, epochs=4)
    assert solve(PROBLEM, students.my_newton, epochs=5).iteration[-1] == 1


def test_a_schedule_that_is_never_asked_for_is_refused():
    with pytest.raises(InputError, match=r"write `f.step\(step\)`"):
        solve(PROBLEM, my_momentum(schedule="cosine"))


def once_an_epoch(f, w):
    while True:
        for _ in range(20 * f.n):
            w = w - 50 * f.gradient(w, f.draw())
        yield w


def overflows_in_python(f, w):
    while True:
        w = w - 50 * f.gradient(w, f.draw())
        math.exp(np.abs(w).max() * 1e-30)
        yield w


@pytest.mark.parametrize(
    "method",
    [my_sgd(step=3), my_sgd(step=1e30), sgdlab.optimizer(once_an_epoch), sgdlab.optimizer(overflows_in_python)],
    ids=repr,
)
def test_divergence_is_no_slip(method):
    run = solve(PROBLEM, method, epochs=100)
    assert run.status == "diverged"
    assert np.isfinite(run.gap).all()


def test_in_a_comparison_a_slip_stops_only_its_own_method():
    pins = (sgdlab.Pin(sgdlab.optimizer(late_root)),)
    current, pinned = sgdlab.compare(sgdlab.Experiment.of({"n": 100, "d": 3, "repeats": 3}, pins)).outcomes
    assert current.method == Method() and len(current.repeats.runs) == 3
    assert "NaN in step 2,502" in pinned.refusal
