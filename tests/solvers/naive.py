"""Every method, written from its formula with no thought for speed and none of the solver's parts."""

import itertools
import math

import numpy as np

from sgdlab.engine.sampling import Sampler


class Terms:
    def __init__(self, problem):
        self.X, self.y, self.lam, self.ridge = problem.X, problem.y, problem.lam, problem.model == "ridge"
        self.n, self.d = self.X.shape
        spectrum, curvature = np.linalg.eigvalsh(self.X.T @ self.X / self.n), 1 if self.ridge else 1 / 4
        self.L_i = curvature * (self.X**2).sum(axis=1) + self.lam
        self.L, self.mu = curvature * spectrum[-1] + self.lam, self.lam + (spectrum[0] if self.ridge else 0)

    def values(self, w):
        z = self.X @ w
        return ((z - self.y) ** 2 / 2 if self.ridge else np.log(1 + np.exp(-self.y * z))) + self.lam / 2 * w @ w

    def loss_gradients(self, w):
        z = self.X @ w
        return (z - self.y if self.ridge else -self.y / (1 + np.exp(self.y * z)))[:, None] * self.X

    def gradients(self, w):
        return self.loss_gradients(w) + self.lam * w

    def smoothness(self, sampling, b):
        if sampling in ("iid", "importance"):
            return (1 - 1 / b) * self.L + (self.L_i.max() if sampling == "iid" else self.L_i.mean()) / b
        return (self.n * (b - 1) * self.L + (self.n - b) * self.L_i.max()) / (b * (self.n - 1))


FULL_BATCH = ("gd", "nesterov", "heavy-ball")


def step_sizes(f, m, count):
    smooth = f.L if m.algorithm in FULL_BATCH else f.smoothness(m.sampling, m.batch)
    first = {
        "sgd": 1 / (2 * smooth), "gd": 1 / smooth, "nesterov": 1 / smooth, "sag": 1 / smooth, "sps": 1 / smooth,
        "heavy-ball": 4 / (math.sqrt(f.L) + math.sqrt(f.mu)) ** 2, "saga": 1 / (3 * smooth), "svrg": 1 / (3 * smooth),
        "adagrad": 0.1, "rmsprop": 0.001, "adam": 0.001,
    }[m.algorithm]  # fmt: skip
    if m.algorithm == "sag" and m.delay_cap and m.sampling in ("reshuffle", "shuffle-once", "cyclic"):
        first = min(1 / (16 * smooth), 2 * m.batch / (f.n * f.L))
    schedule = {
        "constant": lambda t: first,
        "shrinking": lambda t: (2 / smooth if m.algorithm in ("sgd", "gd") else first) / (t + 1) ** m.decay,
        "switch": lambda t: first if t <= 4 * math.ceil(smooth / f.mu) else (2 * t + 1) / ((t + 1) ** 2 * f.mu),
        "step-decay": lambda t: first * m.stage_factor ** (m.stages * t // count),
        "cosine": lambda t: first * (1 + math.cos(math.pi * t / count)) / 2,
        "line-search": lambda t: 2 / smooth,
        "backtracking": lambda t: 8 / smooth,
    }.get(m.schedule, m.schedule)
    return [schedule(t) * (m.step_scale if m.step is None else m.step / schedule(0)) for t in range(count)]


def costs(f, m, budget):
    """The total cost after each step that the budget pays for, before any line search."""
    b = f.n if m.algorithm in FULL_BATCH else m.batch
    totals = itertools.accumulate(b + f.n * fills_table(f, m, t) for t in itertools.count())
    return list(itertools.takewhile(lambda total: total <= budget, totals))


def fills_table(f, m, t):
    if m.algorithm == "svrg":
        return t % max(1, round(m.inner_epochs * f.n / m.batch)) == 0
    return m.algorithm == "saga" and t == 0


def search(f, m, w, g, step):
    """The step, and the number of trial points."""
    if m.schedule == "backtracking":
        for trials in itertools.count(1):
            if f.values(w - step * g).mean() <= f.values(w).mean() - m.armijo_c * step * g @ g:
                return step, trials
            step /= 2

    def slope(step):
        return -f.gradients(w - step * g).mean(axis=0) @ g

    low, high, trials = 0, step, 1
    while slope(high) < 0:
        low, high, trials = high, 2 * high, trials + 1
    for _ in range(m.bisections):
        middle = (low + high) / 2
        low, high = (middle, high) if slope(middle) < 0 else (low, middle)
    return np.interp(0, [slope(low), slope(high)], [low, high]), trials + m.bisections


def run(problem, m, epochs, seed, w0):
    """Iterates, reported points and costs from the start on, and the steps between them."""
    f, name = Terms(problem), m.algorithm
    rho = (math.sqrt(f.L / f.mu) - 1) / (math.sqrt(f.L / f.mu) + 1)
    beta, form = {"nesterov": (rho, name), "heavy-ball": (rho**2, name)}.get(name, (m.momentum, m.momentum_form))
    weights = f.L_i.mean() / f.L_i if m.sampling == "importance" else np.ones(f.n)
    sampler, planned = Sampler(problem, m.sampling, m.batch, seed), costs(f, m, epochs * f.n)
    table, mean, squares, searched = np.zeros((f.n, f.d)), 0, 0, 0
    path, spent, steps = [w0], [0], []
    for t, step in enumerate(step_sizes(f, m, len(planned))):
        w, move = path[-1], path[-1] - path[max(t - 1, 0)]
        rows = np.arange(f.n) if name in FULL_BATCH else sampler.draw(m.batch)
        if fills_table(f, m, t):
            table = f.loss_gradients(w)
        if name == "sag":
            table[rows] = f.loss_gradients(w)[rows]
            g = table.mean(axis=0) + f.lam * w
        elif name in ("saga", "svrg"):
            g = weights[rows] @ (f.loss_gradients(w) - table)[rows] / len(rows) + table.mean(axis=0) + f.lam * w
            if name == "saga":
                table[rows] = f.loss_gradients(w)[rows]
        else:
            g = weights[rows] @ f.gradients(w + beta * move if form == "nesterov" else w)[rows] / len(rows)

        if name == "adagrad":
            squares = squares + g**2
            g = g / (np.sqrt(squares) + 1e-8)
        elif name == "rmsprop":
            squares = m.square_decay * squares + (1 - m.square_decay) * g**2
            g = g / (np.sqrt(squares) + 1e-8)
        elif name == "adam":
            mean, squares = m.beta1 * mean + (1 - m.beta1) * g, m.beta2 * squares + (1 - m.beta2) * g**2
            g = mean / (1 - m.beta1 ** (t + 1)) / (np.sqrt(squares / (1 - m.beta2 ** (t + 1))) + 1e-8)
        elif name == "sps":
            step = min(f.values(w)[rows].mean() / (m.polyak_c * g @ g), step)
        elif m.schedule in ("line-search", "backtracking"):
            step, trials = search(f, m, w, g, step)
            searched += trials * f.n

        path.append(w - step * g + (-step if form == "damped" else 1) * beta * move)
        steps.append(step)
        spent.append(planned[t] + searched)
        if spent[-1] >= epochs * f.n:
            break
    start = len(path) if m.average_from is None else math.floor(m.average_from * len(steps))
    reported = [w if t <= start else np.mean(path[start + 1 : t + 1], axis=0) for t, w in enumerate(path)]
    return np.array(path), np.array(reported), spent, steps
