"""Two optimisers to start from. Run `sgdlab --methods examples/my_methods.py`, edit this file, and watch the page."""

import numpy as np

import sgdlab


@sgdlab.optimizer
def my_momentum(f, w, step: float = 0.001, beta: float = 0.9):
    velocity = np.zeros_like(w)
    while True:
        velocity = beta * velocity - f.step(step) * f.gradient(w, f.draw())
        w = w + velocity
        yield w


@sgdlab.optimizer
def my_svrg(f, w, step: float = 0.01, inner: int = 1000):
    while True:
        anchor, full = w, f.gradient(w)
        for _ in range(inner):
            rows = f.draw()
            w = w - step * (f.gradient(w, rows) - f.gradient(anchor, rows) + full)
            yield w
