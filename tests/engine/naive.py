"""Every method, written from its formula with no thought for speed and none of the solver's parts."""

import itertools
import math

import numpy as np

from sgdlab.arrays import dense
from sgdlab.engine.sampling import Sampler


class Terms:
    """A linear model. Of the problem it takes only the data and the settings."""

    def __init__(self, problem):
        self.X, self.y, self.lam, self.settings = dense(problem.X), problem.y, problem.lam, problem.settings
        self.n, self.model = len(self.y), problem.model
        self.K = len(set(problem.data.all_targets)) if self.model == "softmax" else 1
        self.d = self.K * self.X.shape[1]
        self.covered = np.tile(np.arange(self.X.shape[1]) < self.X.shape[1] - problem.data.intercept, self.K)
        spectrum = np.linalg.eigvalsh(self.X.T @ self.X / self.n)
        self.curvature = {"logistic": 1 / 4, "softmax": 1 / 2}.get(self.model, 1)
        self.L_i = self.curvature * (self.X**2).sum(axis=1) + self.lam
        self.L = self.curvature * spectrum[-1] + self.lam
        self.mu = self.lam + (spectrum[0] if self.model == "ridge" else 0)
        self.shapes = [(self.K, self.X.shape[1])]

    def loss(self, Z):
        """Each row's loss, and its slope in each score."""
        z, y, delta = Z[:, 0], self.y, self.settings.huber_delta
        if self.model == "softmax":
            hot, total = np.eye(self.K)[y.astype(int)], np.exp(Z).sum(axis=1)
            return np.log(total) - (hot * Z).sum(axis=1), np.exp(Z) / total[:, None] - hot
        r = z - y
        values, slopes = {
            "ridge": lambda: (r**2 / 2, r),
            "logistic": lambda: (np.log(1 + np.exp(-y * z)), -y / (1 + np.exp(y * z))),
            "huber": lambda: (
                np.where(abs(r) <= delta, r**2 / 2, delta * (abs(r) - delta / 2)),
                np.clip(r, -delta, delta),
            ),
            "hinge": lambda: (np.maximum(0, 1 - y * z), np.where(y * z < 1, -y, 0)),
        }[self.model]()
        return values, slopes[:, None]

    def values(self, w):
        return self.loss(self.X @ w.reshape(self.K, -1).T)[0] + self.lam / 2 * w @ w

    def loss_gradients(self, w):
        slopes = self.loss(self.X @ w.reshape(self.K, -1).T)[1]
        return np.array([np.outer(slope, x).ravel() for slope, x in zip(slopes, self.X, strict=True)])

    def gradients(self, w):
        return self.loss_gradients(w) + self.lam * w

    def prox(self, v, step):
        kind, radius, w = self.settings.constraint, self.settings.radius, v.copy()
        u = np.sign(v[self.covered]) * np.maximum(abs(v[self.covered]) - step * self.settings.l1, 0)
        if kind == "l1-ball" and abs(u).sum() > radius:
            level = max((np.cumsum(np.sort(abs(u))[::-1]) - radius) / np.arange(1, len(u) + 1))
            u = np.sign(u) * np.maximum(abs(u) - level, 0)
        elif kind == "l2-ball":
            u *= radius / max(radius, np.linalg.norm(u))
        w[self.covered] = {"box": np.clip(u, -radius, radius), "nonnegative": np.maximum(u, 0)}.get(kind, u)
        return w

    def smoothness(self, sampling, b):
        if sampling in ("iid", "importance"):
            return (1 - 1 / b) * self.L + (self.L_i.max() if sampling == "iid" else self.L_i.mean()) / b
        return (self.n * (b - 1) * self.L + (self.n - b) * self.L_i.max()) / (b * (self.n - 1))


class Network(Terms):
    """Gradients come from complex steps through the forward pass, so there is no backward pass to get wrong."""

    def __init__(self, problem):
        super().__init__(problem)
        self.K = len(set(problem.data.all_targets)) if problem.classifies else 1
        self.model = "softmax" if problem.classifies and self.settings.loss != "squared" else "ridge"
        sizes = [self.X.shape[1], *self.settings.hidden, self.K]
        self.shapes = [shape for a, b in itertools.pairwise(sizes) for shape in ((b, a), (1, b))]
        self.d = sum(a * b for a, b in self.shapes)
        self.covered = np.ones(self.d, bool)

    def losses(self, w):
        units, pieces = self.X, matrices(w, self.shapes)
        for layer in range(0, len(pieces), 2):
            if layer:
                units = np.tanh(units) if self.settings.activation == "tanh" else units * (units.real > 0)
            units = units @ pieces[layer].T + pieces[layer + 1]
        if self.model == "ridge" and self.K > 1:
            return ((units - np.eye(self.K)[self.y.astype(int)]) ** 2).sum(axis=1) / 2
        return self.loss(units)[0]

    def values(self, w):
        return self.losses(w) + self.lam / 2 * w @ w

    def loss_gradients(self, w):
        return np.array([self.losses(w + 1e-30j * unit).imag * 1e30 for unit in np.eye(self.d)]).T


def terms(problem):
    return Network(problem) if problem.model == "network" else Terms(problem)


def matrices(w, shapes):
    pieces = np.split(w, np.cumsum([a * b for a, b in shapes])[:-1])
    return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]


def muon_move(G):
    U = (G if len(G) <= len(G.T) else G.T) / (np.linalg.norm(G) or 1)
    for _ in range(5):
        A = U @ U.T
        U = 3.4445 * U + (-4.7750 * A + 2.0315 * A @ A) @ U
    return (U if len(G) <= len(G.T) else U.T).ravel() * math.sqrt(max(1, len(G) / len(G.T)))


FULL_BATCH = ("gd", "nesterov", "heavy-ball")


def step_sizes(f, m, count):
    smooth = f.L if m.algorithm in FULL_BATCH else f.smoothness(m.sampling, m.batch)
    first = {
        "sgd": 1 / (2 * smooth), "gd": 1 / smooth, "nesterov": 1 / smooth, "sag": 1 / smooth, "sps": 1 / smooth,
        "heavy-ball": 4 / (math.sqrt(f.L) + math.sqrt(f.mu)) ** 2, "saga": 1 / (3 * smooth), "svrg": 1 / (3 * smooth),
        "adagrad": 0.1, "rmsprop": 0.001, "adam": 0.001, "adamw": 0.001, "muon": min(0.02, m.batch / 1000),
        "sign": min(0.001, m.batch / ((1 - m.momentum) * count)), "schedule-free": 1 / (2 * smooth),
    }[m.algorithm]  # fmt: skip
    stale = {"reshuffle": ["sag"], "shuffle-once": ["sag", "saga"], "cyclic": ["sag", "saga", "svrg"]}
    if m.delay_cap and m.algorithm in stale.get(m.sampling, ()):
        first = min(1 / (16 * smooth), 2 * m.batch / (f.n * f.L))
    schedule = {
        "constant": lambda t: first,
        "shrinking": lambda t: (2 / smooth if m.algorithm in ("sgd", "gd") else first) / (t + 1) ** m.decay,
        "switch": lambda t: first if t <= 4 * math.ceil(smooth / f.mu) else (2 * t + 1) / ((t + 1) ** 2 * f.mu),
        "step-decay": lambda t: first * m.stage_factor ** (m.stages * t // count),
        "cosine": lambda t: first * (1 + math.cos(math.pi * t / count)) / 2,
        "linear": lambda t: first * (1 - t / count),
        "line-search": lambda t: 2 / smooth,
        "backtracking": lambda t: 8 / smooth,
    }.get(m.schedule, m.schedule)
    scale = m.step_scale if m.step is None else m.step / schedule(0)
    return [schedule(t) * scale * (min(1, (t + 1) / (m.warmup * count)) if m.warmup else 1) for t in range(count)]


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
    f, name = terms(problem), m.algorithm
    rho = (math.sqrt(f.L / f.mu) - 1) / (math.sqrt(f.L / f.mu) + 1)
    beta, form = {"nesterov": (rho, name), "heavy-ball": (rho**2, name)}.get(name, (m.momentum, m.momentum_form))
    weights = f.L_i.mean() / f.L_i if m.sampling == "importance" else np.ones(f.n)
    sampler, planned = Sampler(problem, m.sampling, m.batch, seed), costs(f, m, epochs * f.n)
    table, mean, squares, searched = np.zeros((f.n, f.d)), 0, 0, 0
    path, spent, steps = [f.prox(w0, 0)], [0], []
    plain = path[0]  # schedule-free SGD's other sequence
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
        elif name == "schedule-free":
            g = weights[rows] @ f.gradients((1 - m.interpolation) * plain + m.interpolation * w)[rows] / len(rows)
        else:
            g = weights[rows] @ f.gradients(w + beta * move if form == "nesterov" else w)[rows] / len(rows)
        if m.clip:
            g = g * m.clip / max(m.clip, np.linalg.norm(g))

        if name == "adagrad":
            squares = squares + g**2
            g = g / (np.sqrt(squares) + 1e-8)
        elif name == "rmsprop":
            squares = m.square_decay * squares + (1 - m.square_decay) * g**2
            g = g / (np.sqrt(squares) + 1e-8)
        elif name in ("adam", "adamw"):
            mean, squares = m.beta1 * mean + (1 - m.beta1) * g, m.beta2 * squares + (1 - m.beta2) * g**2
            g = mean / (1 - m.beta1 ** (t + 1)) / (np.sqrt(squares / (1 - m.beta2 ** (t + 1))) + 1e-8)
            g = g + (m.weight_decay * w if name == "adamw" else 0)
        elif name == "sign":
            mean = m.momentum * mean + (1 - m.momentum) * g
            g, move = np.sign(mean), 0
        elif name == "muon":
            mean = m.muon_momentum * mean + (1 - m.muon_momentum) * g
            ahead = (1 - m.muon_momentum) * g + m.muon_momentum * mean
            g = np.concatenate([muon_move(G) for G in matrices(ahead, f.shapes)])
        elif name == "sps":
            step = min(f.values(w)[rows].mean() / (m.polyak_c * g @ g), step)
        elif m.schedule in ("line-search", "backtracking"):
            step, trials = search(f, m, w, g, step)
            searched += trials * f.n

        if name == "schedule-free":
            plain = plain - step * g
            path.append(w + (plain - w) / (t + 1))
        else:
            path.append(f.prox(w - step * g + (-step if form == "damped" else 1) * beta * move, step))
        steps.append(step)
        spent.append(planned[t] + searched)
        if spent[-1] >= epochs * f.n:
            break
    start = len(path) if m.average_from is None else math.floor(m.average_from * len(steps))

    def average(t):
        if m.weighted_average:
            return np.average(path[start:t], axis=0, weights=steps[start:t])
        return np.mean(path[start + 1 : t + 1], axis=0)

    reported = [w if t <= start else average(t) for t, w in enumerate(path)]
    return np.array(path), np.array(reported), spent, steps
