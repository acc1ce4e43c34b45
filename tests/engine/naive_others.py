"""The methods that are not a step along a gradient estimate, each read from its formula: (point, cost in epochs)."""

import itertools
from types import SimpleNamespace

import numpy as np
from scipy import optimize

from sgdlab.engine.sampling import Sampler


def full(f, w):
    return f.gradients(w).mean(axis=0)


def hessian(f, w):
    return np.array([full(f, w + 1e-6 * unit) - full(f, w - 1e-6 * unit) for unit in np.eye(f.d)]) / 2e-6


def subgradient(f, m, w, seed):
    for t in itertools.count(1):
        g = full(f, w) + f.settings.l1 * np.sign(w) * f.covered
        w = f.prox(w - (m.step or m.step_scale / f.L) / np.sqrt(t) * g, 0)
        yield w, t


def fista(f, m, w, seed):
    z, s, step = w, 1, m.step or m.step_scale / f.L
    for t in itertools.count(1):
        new = f.prox(z - step * full(f, z), step)
        s = 1 if m.restart and (z - new) @ (new - w) > 0 else s
        new_s = (1 + np.sqrt(1 + 4 * s * s)) / 2
        w, z, s = new, new + (s - 1) * (new - w) / new_s, new_s
        yield w, t


def frank_wolfe(f, m, w, seed):
    radius, cost = f.settings.radius, 0
    for t in itertools.count():
        g = full(f, w)
        inside = g * f.covered
        s = {
            "l2-ball": -radius * inside / np.linalg.norm(inside),
            "box": -radius * np.sign(inside),
            "l1-ball": -radius * np.sign(inside) * np.eye(f.d)[abs(inside).argmax()],
        }[f.settings.constraint]
        step, cost = 2 / (t + 2), cost + 1
        if m.line_search:  # exact, on the quadratics that it is tried on
            best = -g @ (s - w) / ((s - w) @ hessian(f, w) @ (s - w))
            step, cost = (1, cost + 1) if best >= 1 / 1.1 else (best, cost + 2)
        w = np.where(f.covered, w + step * (s - w), w - g / f.L)
        yield w, cost


def coordinate(f, m, w, seed):
    L_j = f.curvature * (f.X**2).mean(axis=0) + f.lam
    sampling = {"uniform": "iid", "greedy": "cyclic"}.get(m.selection, m.selection)
    sampler, step = Sampler(SimpleNamespace(n=f.d, row_smoothness=L_j), sampling, 1, seed), m.step or m.step_scale
    for t in itertools.count(1):
        moved = np.array([f.prox(w - step / L * full(f, w), step / L)[j] for j, L in enumerate(L_j)])
        j = np.argmax(L_j * abs(moved - w)) if m.selection == "greedy" else sampler.draw(1)[0]
        w = np.where(np.arange(f.d) == j, moved, w)
        yield w, t if m.selection == "greedy" else t * f.n // f.d / f.n


def sdca(f, m, w, seed):
    """Each step finds the a_i that is a slope of the loss at the point that it leads to."""
    a, sampler = np.zeros(f.n), Sampler(SimpleNamespace(n=f.n, row_smoothness=f.L_i), m.sampling, 1, seed)

    def excess(value, i):
        a[i] = value
        return value - f.loss((f.X @ (-a @ f.X) / (f.lam * f.n))[:, None])[1][i, 0]

    for t in itertools.count(1):
        [i] = sampler.draw(1)
        a[i] = optimize.bisect(excess, -100, 100, args=(i,), xtol=1e-14)
        yield -a @ f.X / (f.lam * f.n), t / f.n


def newton(f, m, w, seed):
    cost = 0
    while True:
        g, step, cost = full(f, w), m.step or m.step_scale, cost + 1 + f.d + m.damped
        direction = -np.linalg.solve(hessian(f, w), g)
        while m.damped and f.values(w + step * direction).mean() > f.values(w).mean() + step * g @ direction / 4:
            step, cost = step / 2, cost + 1
        w = w + step * direction
        yield w, cost


def lbfgs(f, m, w, seed):
    """With the inverse Hessian written out, in place of the two loops."""
    pairs, cost = [], 1
    while True:
        g = full(f, w)
        H = np.eye(f.d) * (pairs[-1][0] @ pairs[-1][1] / (pairs[-1][1] @ pairs[-1][1]) if pairs else (g @ g) ** -0.5)
        for s, y in pairs[-m.memory :]:
            V = np.eye(f.d) - np.outer(y, s) / (s @ y)
            H = V.T @ H @ V + np.outer(s, s) / (s @ y)
        step, low, high = 1, 0, np.inf
        while True:
            s, cost = -step * H @ g, cost + 1
            if f.values(w + s).mean() > f.values(w).mean() + 1e-4 * g @ s:
                high = step
            elif full(f, w + s) @ s < 0.9 * g @ s:
                low = step
            else:
                break
            step = min((low + high) / 2, 4 * step)
        pairs.append((s, full(f, w + s) - g))
        w = w + s
        yield w, cost


def cg(f, m, w, seed):
    """The best point in the span of g, Hg, H²g, …"""
    g, H = full(f, w), f.X.T @ f.X / f.n + f.lam * np.eye(f.d)
    for t in itertools.count(1):
        basis = np.linalg.qr(np.array([np.linalg.matrix_power(H, k) @ g for k in range(t)]).T)[0]
        yield w - basis @ np.linalg.solve(basis.T @ H @ basis, basis.T @ g), t + 1


READINGS = {
    reading.__name__.replace("_", "-"): reading
    for reading in (subgradient, fista, frank_wolfe, coordinate, sdca, newton, lbfgs, cg)
}
