"""Optimisers as a student would write them."""

import numpy as np

import sgdlab


@sgdlab.optimizer
def my_sgd(f, w, step=0.01):
    while True:
        w = w - f.step(step) * f.gradient(w, f.draw())
        yield w


@sgdlab.optimizer
def my_momentum(f, w, step: float = 0.01, momentum: float = 0.9):
    velocity = np.zeros_like(w)
    while True:
        velocity *= momentum
        velocity -= step * f.gradient(w, f.draw())
        w += velocity
        yield w


@sgdlab.optimizer
def my_sag(f, w, step: float = 0.01):
    table = np.zeros((f.n, f.d))  # each row's last gradient, without the penalty
    total = np.zeros(f.d)
    while True:
        for i in f.draw():
            fresh = f.gradient(w, i) - f.lam * w
            total += fresh - table[i]
            table[i] = fresh
        w = w - step * (total / f.n + f.lam * w)
        yield w


@sgdlab.optimizer
def my_svrg(f, w, step: float = 0.01, inner: int = 1000):
    while True:
        anchor, full = w, f.gradient(w)
        for _ in range(inner):
            rows = f.draw()
            w = w - step * (f.gradient(w, rows) - f.gradient(anchor, rows) + full)
            yield w


@sgdlab.optimizer
def my_polyak(f, w, step: float = 1.0, c: float = 5.0):
    while True:
        value, g = f.value_and_gradient(w, f.draw())
        w = w - f.step(min(step, value / (c * g @ g))) * g
        yield w


@sgdlab.optimizer
def my_newton(f, w, tolerance: float = 1e-12):
    while np.linalg.norm(g := f.gradient(w)) > tolerance:
        w = w - np.linalg.solve(f.hessian(w), g)
        yield w


@sgdlab.optimizer
def my_line_search(f, w, step: float = 10.0, c: float = 0.5):
    while True:
        value, g = f.value(w), f.gradient(w)
        trial = step
        while f.value(w - trial * g) > value - c * trial * (g @ g):
            trial /= 2
        w = w - f.step(trial) * g
        yield w


@sgdlab.optimizer
def my_schedule_free(f, w, step: float = 0.01, beta: float = 0.9):
    z, x, t = w, w, 0
    while True:
        y = (1 - beta) * z + beta * x
        z = z - step * f.gradient(y, f.draw())
        t += 1
        x = x + (z - x) / t
        yield x
