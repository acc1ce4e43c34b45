"""Seeded combinations of data, model, penalty, method and view, and what must hold of any of them."""

import random
import re
from dataclasses import replace

import numpy as np

import sgdlab
from sgdlab.data.files import read_table
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.schema.kinds import Choice, Flag
from sgdlab.settings import Experiment, Method, Pin, ProblemSettings, RunSettings, ViewSettings

#: In place of a control's whole range: values that keep a run short, and a default step in reach of the minimiser.
VALUES = {
    "lam": [0, "1/n", 0.3], "l1": [0.003, 0.05, 30], "radius": [0.05, 1, 30], "huber_delta": [0.1, 1, 10],
    "hidden": ["3", "3,2"], "init_scale": [0, 0.5, 2], "n": [6, 20, 40], "d": [1, 3, 8], "corr": [0, 0.9],
    "noise": [0, 0.1, 1], "row_spread": [0.5], "column_spread": [1], "support": [1, 2], "classes": [2, 4],
    "holdout": [0.3], "step": [0.01, 30], "step_scale": [0.1, 100], "momentum": [0.5, 0.9], "batch": [2, 5, 32],
    "average_from": [0, 0.5], "epochs": [1, 4, 9], "seed": [1, 2, 3], "repeats": [1, 3], "tol_grad": [0.03],
    "tol_change": [0.03], "decay": [0.5, 1], "stages": [2], "stage_factor": [0.5], "bisections": [5], "scatter": [0.2],
}  # fmt: skip
_OFTEN = {
    "model": 1, "algorithm": 1, "n": 1, "d": 1, "hidden": 1, "epochs": 1, "seed": 1, "lam": 0.5, "theory": 0.5,
    "left": 0.5, "right": 0.7, "l1": 0.35, "constraint": 0.4, "radius": 0.7, "sampling": 0.5, "schedule": 0.4,
    "selection": 0.8, "restart": 0.5, "line_search": 0.5, "holdout": 0.5, "step": 0.05, "step_scale": 0.08,
    "tol_grad": 0.08, "tol_change": 0.08, "batch": 0.3, "activation": 0.5,
}  # fmt: skip


def _files():
    """Each has a last column of two classes, of three, or of numbers; as a table, and as LIBSVM with an empty row."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((24, 6)).round(2) * (rng.random((24, 6)) < 0.5)
    X[3], X[:, 2] = 0, 0
    score = X @ rng.standard_normal(6) + rng.standard_normal(24)
    targets = {"two": 1 * (score > 0), "three": np.digitize(score, [-0.6, 0.6]), "number": (5 + score).round(2)}
    for kind, y in targets.items():
        rows = [
            " ".join([str(label), *(f"{j + 1}:{x}" for j, x in enumerate(row) if x)])
            for row, label in zip(X, y, strict=True)
        ]
        yield f"{kind}.svm", "\n".join(rows).encode()
        y = y if kind == "number" else np.array(["ash", "birch", "cedar"])[y]
        rows = [f"{a},{10 * b + 50},{'uvw'[i % 3]},{y[i]}" for i, (a, b) in enumerate(X[:, :2])]
        yield f"{kind}.csv", "\n".join(["a,b,group,y", *rows]).encode()


FILES = dict(_files())


def _some(rng, group, values):
    """A value for some of the group's settings, among those that apply beside the earlier ones."""
    for name, kind in group.declared().items():
        options = VALUES.get(name) or (
            list(kind.options)
            if isinstance(kind, Choice)
            else [True, False] * isinstance(kind, Flag) or getattr(kind, "ticks", ())
        )
        if options and name not in values and rng.random() < _OFTEN.get(name, 0.2):
            values[name] = kind.check(name, rng.choice(options))
    return values


def combination(seed):
    """An experiment, and its file if it has one."""
    rng = random.Random(seed)
    dataset = rng.choice(["simulated"] * 5 + ["file"] * 6 + ["iris"])
    values, table = _some(rng, ProblemSettings, {"dataset": dataset, "decimal": "auto"}), None
    if dataset == "file":
        model = ProblemSettings.settle(values)[0].model_type
        suited = {None: ["three", "number"], False: ["number"], True: ["three" if model.many_classes else "two"]}
        kind = rng.choice(suited[model.classifies] * 6 + ["two", "three", "number"])
        name = kind + rng.choice([".svm", ".svm", ".csv"])
        table = read_table(FILES[name], name)
        values |= {"file": name, "digest": table.digest}
        if kind == "three" and rng.random() < 0.3:
            values["positive"] = table.classes("")[1]
    for group in (Method, RunSettings, ViewSettings):
        _some(rng, group, values)
    pins = [Pin(Method.settle(_some(rng, Method, {}))[0]) for _ in range(rng.choice([0, 0, 1]))]
    return Experiment.settle(values, tuple(pins))[0], table


def _kinked(settings):
    return settings.model == "hinge"


def _flat(problem, settings):
    if settings.model != "ridge":
        return problem.lam == 0
    X = problem.X.toarray() if problem.data.sparse else problem.X
    return problem.lam == 0 and np.linalg.matrix_rank(X) < problem.d


#: What a refusal may say, and how to tell from the settings and the rows alone that it is so.
REASONS = {
    "needs a convex problem": lambda p, s, m: s.model == "network",
    "has a kink": lambda p, s, m: _kinked(s),
    "needs a quadratic": lambda p, s, m: s.model != "ridge",
    "μ > 0|μ = 0": lambda p, s, m: _flat(p, s),
    "needs curvature": lambda p, s, m: s.lam == 0 and s.model in ("huber", "softmax"),
    "one score a row": lambda p, s, m: s.model == "softmax",
    "needs λ > 0; yours": lambda p, s, m: s.lam == 0,
    "no L1 penalty": lambda p, s, m: s.l1 > 0,
    "no constraint": lambda p, s, m: s.constraint != "none",
    "ties them": lambda p, s, m: s.constraint.endswith("ball"),
    "needs a bounded set": lambda p, s, m: s.constraint in ("none", "nonnegative"),
    "an L1 penalty or a bounded set": lambda p, s, m: not (p.lam or s.l1) and s.constraint in ("none", "nonnegative"),
    "is more than the": lambda p, s, m: m.batch > p.n,
    "too few for one step": lambda p, s, m: m.batch > 1 or m.algorithm in ("saga", "svrg"),
    "needs classes": lambda p, s, m: not p.classifies,
    "needs a numeric target": lambda p, s, m: p.classifies,
    "needs held-out rows": lambda p, s, m: s.dataset != "simulated" and not s.holdout,
    "needs simulated data": lambda p, s, m: s.dataset != "simulated",
    "no minimiser|separa": lambda p, s, m: s.lam == 0 and not s.l1 and s.model in ("logistic", "softmax"),
}


def assert_true(refusal, problem, settings, method=None):
    said = [holds for words, holds in REASONS.items() if re.search(words, refusal)]
    assert said, f"an unknown reason: {refusal}"
    assert all(holds(problem, settings, method) for holds in said), f"a false reason: {refusal}"


def assert_names_an_able_method(refusal, problem):
    named = re.search(r"\. ([^.]+) can solve this problem", refusal)
    assert named, f"no other method is named: {refusal}"
    able = next(name for name, algorithm in ALGORITHMS.items() if algorithm.label == named[1])
    run = sgdlab.solve(problem, Method(able), epochs=8, points=9)
    assert run.status != "diverged", refusal


def assert_sound(run, comparison):
    """What holds of every run that has not diverged, whatever its step."""
    problem, settings = run.problem, comparison.experiment.problem
    assert (np.diff(run.cost) >= 0).all() and (np.diff(run.iteration) > 0).all()
    assert (
        run.cost[-2 if run.plan.full_batch else -1] <= run.plan.budget
    )  # a search or a Hessian is finished once begun
    for metric in {comparison.view.left, comparison.view.right} - comparison.unmeasurable.keys():
        assert np.isfinite(run.metric(metric)).all(), metric
    if not problem.convex:
        return
    W = run.estimates.reshape(len(run.estimates), -1, problem.d)[..., : problem.d - problem.data.intercept]
    W, order = W.reshape(len(W), -1), {"l1-ball": 1, "l2-ball": 2, "box": np.inf}.get(settings.constraint)
    assert not order or np.linalg.norm(W, order, axis=1).max() <= settings.radius * (1 + 1e-9), "outside the set"
    assert settings.constraint != "nonnegative" or W.min() >= 0, "a negative weight"
    if "gap" not in comparison.unmeasurable:
        assert (problem.gap_bound or 0) <= 1e-7 * problem.value_at_zero + 1e-12, "the optimum is not certified"
        slack = 1e-9 * problem.value_at_zero + 2 * problem.gap_floor
        assert run.objective.min() >= problem.f_star - slack, "a run ends below the optimum"
        if "duality_gap" in {comparison.view.left, comparison.view.right} - comparison.unmeasurable.keys():
            assert (run.duality_gap >= run.gap * (1 - 1e-9) - slack).all(), "the duality gap is below the gap"


def assert_within_bounds(run):
    """With no randomness, a bound on the mean holds for the one run."""
    for bound in sgdlab.theory.bounds(run.problem, run.method, run.plan.run.epochs):
        if not bound.reason:
            assert not (run.metric(bound.metric, bound.raw) > bound.at(run.iteration) * (1 + 1e-9)).any(), bound.name


def assert_like_dense(run, settings):
    """The same rows, written out, give the same run on the same draws."""
    data = run.problem.data
    rows = replace(data, X=data.X.toarray(), holdout=data.holdout and replace(data.holdout, X=data.holdout.X.toarray()))
    problem = sgdlab.Problem(rows, **run.problem.settings.changed() | {"model": settings.model})
    limits = run.plan.run
    twin = sgdlab.solve(problem, run.method, limits.epochs, run.seed, 2, None, limits.tol_grad, limits.tol_change)
    np.testing.assert_allclose(twin.objective[-1], run.objective[-1], rtol=1e-5, atol=1e-9)
