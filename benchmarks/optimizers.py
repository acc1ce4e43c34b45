"""A student's single-row SGD through the oracle, against the same loop in bare NumPy."""

import functools
import math
from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

import sgdlab
from benchmarks.timing import Row, best, duration
from sgdlab.engine.sampling import Sampler

EPOCHS, STEP = 30, 1e-3


@sgdlab.optimizer
def my_sgd(f, w, step=STEP):
    while True:
        w = w - step * f.gradient(w, f.draw())
        yield w


def bare_ridge(X, y, lam, rows):
    w = np.zeros(X.shape[1])
    for i in rows:
        x = X[i]
        w = w - STEP * ((x @ w - y[i]) * x + lam * w)
    return w


def bare_logistic(X, y, lam, rows):
    w = np.zeros(X.shape[1])
    for i in rows:
        x = X[i]
        w = w - STEP * (-y[i] / (1 + math.exp(y[i] * (x @ w))) * x + lam * w)
    return w


def measure() -> Iterator[Row]:
    """The bare loop gets its rows and labels as ready lists, and records nothing."""
    with threadpool_limits(1):
        for model, bare in (("ridge", bare_ridge), ("logistic", bare_logistic)):
            for d in (10, 50, 1000):
                problem = sgdlab.Problem(sgdlab.simulate(model, n=1000, d=d))
                rows = Sampler(problem, "iid", 1, 0).draw(EPOCHS * problem.n).tolist()
                ours = functools.partial(sgdlab.solve, problem, my_sgd, EPOCHS)
                theirs = functools.partial(bare, problem.X, problem.y.tolist(), problem.lam, rows)
                np.testing.assert_allclose(ours().w, theirs(), atol=1e-9)
                through, plain = best(ours, theirs, seconds=2)
                times = f"{through / plain:.2f}× the time ({duration(through)} against {duration(plain)})"
                yield f"Own SGD against a bare NumPy loop: {model}, 1,000 × {d:,}", times, "at most 1.5×"
