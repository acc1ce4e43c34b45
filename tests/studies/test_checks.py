import itertools

import numpy as np
import pytest
from students import my_line_search, my_momentum, my_newton, my_sgd, my_svrg

import sgdlab
from sgdlab import InputError, Method, Problem, check, check_gradient, simulate

SGD = Method(step=0.05)


def sgd_with(update):
    def mine(f, w, step=0.05):
        last = w
        for t in itertools.count():
            last, w = w, update(f, w, step, t, w - last)
            yield w

    return sgdlab.optimizer(mine)


def g(f, w):
    return f.gradient(w, f.draw())


@pytest.mark.parametrize(
    ("update", "against", "step", "words"),
    [
        (lambda f, w, s, t, m: w + s * g(f, w), SGD, 1, "The sign is wrong"),
        (lambda f, w, s, t, m: w - 2 * s * g(f, w), SGD, 1, "constant factor: every step goes 2 times as far"),
        (lambda f, w, s, t, m: w - s * g(f, w) / f.n, SGD, 1, "1 over n"),
        (lambda f, w, s, t, m: w - s * g(f, w), Method(step=0.02), 1, "its step is 0.05, and the other's 0.02"),
        (lambda f, w, s, t, m: w - s * (g(f, w) - f.lam * w), SGD, 2, "λw is missing"),
        (lambda f, w, s, t, m: w - s * (g(f, w) + f.lam * w), SGD, 2, "λw is counted twice"),
        (lambda f, w, s, t, m: w - s * (g(f, w) - 2 * f.lam * w), SGD, 2, "a multiple of w"),
        (lambda f, w, s, t, m: w - s / (t + 2) ** 0.5 * g(f, w), SGD.replace(schedule="shrinking"), 1, "not from 1"),
        (lambda f, w, s, t, m: w - s * g(f, w), SGD.replace(schedule="step-decay"), 76, "should change here"),
        (lambda f, w, s, t, m: w - s * f.gradient(w), SGD, 1, "use f.draw()"),
        (lambda f, w, s, t, m: w - s * g(f, w), SGD.replace(batch=4), 1, "`batch` is 1 here, and 4 there"),
        (lambda f, w, s, t, m: w - s * g(f, w) + 0 * g(f, w), SGD, 2, "draw once a step"),
        (lambda f, w, s, t, m: w + 0 * g(f, w), SGD, 1, "does not move"),
        (lambda f, w, s, t, m: w - s * g(f, w) - 0.5 * m * (t > 1), SGD, 3, "the momentum term"),
        (lambda f, w, s, t, m: w - s * g(f, w) + 1e-8 * (t == 250), SGD, 251, ""),
    ],
)
def test_the_first_step_that_differs_and_the_slip_are_named(update, against, step, words):
    report = check(sgd_with(update), against=against)
    assert (report.ok, bool(report), report.step) == (False, False, step)
    assert words in str(report) and f"first differ at step {step}" in str(report)
    assert report.difference == np.abs(report.mine - report.theirs).max()


def adam(f, w, step=0.01, first=1, penalty=1):
    m = v = 0
    for t in itertools.count(first):
        gradient = g(f, w) - (1 - penalty) * f.lam * w
        m, v = 0.9 * m + 0.1 * gradient, 0.999 * v + 0.001 * gradient**2
        w = w - step * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        yield w


def test_a_missing_proximal_step_is_named():
    report = check(my_sgd(step=0.05), SGD, Problem(simulate("logistic", n=30, d=4), l1=0.1))
    assert report.step == 1 and "f.prox" in report.slip


def test_slips_are_found_through_adams_scaling():
    mine, theirs = sgdlab.optimizer(adam), Method("adam", step=0.01)
    assert check(adam, theirs).ok
    assert "step counter" in check(mine(first=2), theirs).slip
    assert "λw is missing" in check(mine(penalty=0), theirs).slip
    assert "divides by zero" in str(check(mine(first=0), theirs))


def test_right_methods_pass_whatever_they_are_charged():
    report = check(my_svrg(step=0.02, inner=40), against=Method("svrg", step=0.02))
    assert (report.ok, report.step) == (True, None) and "all 300 steps" in str(report)
    assert check(my_svrg(step=0.02), against=Method("svrg", step=0.02)).step == 41
    settings = {"step": 0.1, "schedule": "cosine", "average_from": 0.4, "sampling": "importance", "batch": 50}
    assert check(my_sgd(**settings), Method(**settings)).ok
    assert check(my_line_search(step=4), Method("gd", "backtracking", step=4)).ok
    assert check(my_newton, my_newton(tolerance=1e-7)).ok and check(my_newton(tolerance=1e-7), my_newton).ok
    assert "`momentum` is 0.9 here, and 0.5 there" in check(my_momentum, Method(step=0.01, momentum=0.5)).slip


def test_the_wrong_number_of_points_is_a_difference():
    def stops(f, w):
        for _ in range(10):
            w = w - 0.05 * g(f, w)
            yield w

    def by_epochs(f, w):
        while True:
            for _ in range(f.n):
                w = w - 0.05 * g(f, w)
            yield w

    def early(f, w):
        while True:
            gradient = g(f, w)
            yield w
            w = w - 0.05 * gradient

    def never(f, w):
        while f.n:
            w = w - 0.05 * g(f, w)
        yield w

    assert (check(stops, SGD).ok, check(stops, SGD).step) == (False, 11)
    assert "the other's point at step 40" in check(by_epochs, SGD).slip
    assert "a step behind" in check(early, SGD).slip
    assert "inside the loop" in str(check(never, SGD))
    with pytest.raises(InputError, match="check_gradient"):
        check(lambda w: w, SGD)


RIDGE, LOGISTIC = (Problem(simulate(model, n=25, d=3), lam=0.2) for model in ("ridge", "logistic"))


@pytest.mark.parametrize(
    ("gradient", "words"),
    [
        (lambda w, X, y, lam: X.T @ (X @ w - y) / 25 + lam * w, "agrees"),
        (lambda X, y, theta, i: (X[i] @ theta - y[i]) * X[i] + 0.2 * theta, "agrees"),
        (lambda w, X, y, rows: X[rows].T @ (X[rows] @ w - y[rows]) / len(rows) + 0.2 * w, "agrees"),
        (lambda w: -RIDGE.gradient(w), "The sign is wrong"),
        (lambda w: 2 * RIDGE.gradient(w), "2 times the gradient"),
        (lambda w, X, y: X.T @ (X @ w - y) / 25, "The penalty's λw is missing."),
        (lambda w, X, y, lam: X.T @ (X @ w - y) + lam * w, "take the mean"),
        (lambda w, X, y, lam: X.T @ (y - X @ w) / 25 + lam * w, "The loss's part has the wrong sign."),
        (lambda w, X, y, lam: X.T @ (X @ w - y) / 25 + 2 * lam * w, "2 times λw"),
        (lambda w: RIDGE.gradient(w) * [1, 1, 0], "counted from 0: 2."),
        (lambda w, X, y: X @ w - y, "returned an array of shape (25,)"),
        (lambda w: None, "returned None"),
        (lambda w: np.log(w - 5), "NaN"),
        (lambda w, X, y: X @ (X @ w - y), "of test_checks.py (`(lambda w, X, y: X @ (X @ w - y)"),
    ],
)
def test_a_gradient_is_checked_against_the_problems(gradient, words):
    report = check_gradient(gradient, against=RIDGE)
    assert words in str(report) and report.ok == (words == "agrees")


def test_labels_of_the_other_convention_are_suspected():
    report = check_gradient(lambda w, X, y, lam: X.T @ (1 / (1 + np.exp(-X @ w)) - y) / 25 + lam * w, LOGISTIC)
    assert "−1 and +1" in report.slip


def test_a_gradient_is_checked_against_ones_own_function():
    def f(w):
        return np.sum(w * np.log(w)) + w @ w

    assert check_gradient(lambda w: np.log(w) + 1 + 2 * w, f, [0.1, 2, 30]).ok
    assert "multiple of w" in check_gradient(lambda w: np.log(w) + 1, f, [0.1, 2, 30]).slip
    assert check_gradient(lambda w: 2 * w + 1, lambda w: 5 + w @ w + w.sum(), [0, 0]).ok
    with pytest.raises(InputError, match="with a point"):
        check_gradient(lambda w: w, f)
