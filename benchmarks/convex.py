"""Sparse rows, the lasso, L-BFGS and softmax against their fastest peers, on one thread."""

import functools
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy import optimize, special
from scipy.sparse import csr_array, save_npz
from sklearn.linear_model import Lasso
from sklearn.preprocessing import normalize
lazy import skglm

import sgdlab
from benchmarks.solvers import from_arrays, least_effort, scikit_logistic, scikit_sgd
from benchmarks.timing import Row, best, faster, on_one_thread, peak_megabytes
from sgdlab import Dataset, Method, Problem

_TOLERANCES = np.geomspace(1e-1, 1e-12, 45)


def word_counts(n: int, d: int, per_row: int) -> Dataset:
    """Like text: a few columns are in most rows, and most are in few."""
    rng = np.random.default_rng(0)
    columns = (d ** rng.random(n * per_row) - 1).astype(np.int32)
    X = normalize(csr_array((np.ones(n * per_row), (np.arange(n, dtype=np.int32).repeat(per_row), columns)), (n, d)))
    scores = X @ rng.standard_normal(d)
    return Dataset(X, 1 * (scores + 0.3 * rng.standard_normal(n) > np.median(scores)))


def _sparse_sets() -> Iterator[Dataset]:
    """A LIBSVM file that SPARSE_FILE names is timed too, with class 1 against the rest."""
    yield word_counts(2000, 5000, 30)
    yield word_counts(16_000, 60_000, 100)
    if path := os.environ.get("SPARSE_FILE"):
        yield sgdlab.load(path, model="logistic", positive="1")


@on_one_thread
def sparse() -> Iterator[Row]:
    for data in _sparse_sets():
        problem = Problem(data, "logistic", "1/n")
        shape = f"{data.n:,} × {data.d:,}, {data.entries:,} nonzeros, 10 epochs"
        times = best(from_arrays(problem, Method(sampling="reshuffle"), 10), scikit_sgd(problem, 10))
        yield f"Sparse SGD against scikit-learn's: {shape}", faster(*times), "1×, aim 2×"
        times = best(
            from_arrays(problem, Method("saga"), 11), functools.partial(scikit_logistic, problem, "saga", 0, 10)
        )
        yield f"Sparse SAGA against scikit-learn's: {shape}", faster(*times), "2×, aim 3×"
    with tempfile.TemporaryDirectory() as folder:
        save_npz(Path(folder, "X.npz"), data.X)
        np.save(Path(folder, "y.npy"), data.y)
        peak = peak_megabytes(_SPARSE_RUN, folder)
    yield "Peak memory of the last of these: the optimum, 30 epochs and the gap curve", f"{peak:.0f} MB", "under 500 MB"


_SPARSE_RUN = """
import sys, numpy, scipy.sparse, sgdlab
data = sgdlab.Dataset(scipy.sparse.load_npz(sys.argv[1] + "/X.npz"), numpy.load(sys.argv[1] + "/y.npy"))
sgdlab.solve(sgdlab.Problem(data), sgdlab.Method("saga")).gap
"""


def _to_a_gap(problem: Problem, method: Method, gap: float) -> Callable[[], object]:
    budgets = np.unique(np.geomspace(2, 5000, 160).astype(int)).tolist()
    return least_effort(problem, lambda epochs: from_arrays(problem, method, epochs)().w, budgets, gap)


@on_one_thread
def lasso() -> Iterator[Row]:
    for n, d, share in ((1000, 50, 0.05), (10_000, 200, 0.02), (200, 2000, 0.1), (1000, 5000, 0.05)):
        data = sgdlab.simulate("ridge", n, d)
        problem = Problem(data, lam=0, l1=share * Problem(data).l1_max)
        peers = {"scikit-learn": Lasso, "skglm": skglm.Lasso}
        ours, *theirs = best(
            _to_a_gap(problem, Method("coordinate", selection="cyclic"), 1e-8),
            *(
                least_effort(problem, functools.partial(_lasso, problem, peer), _TOLERANCES, 1e-8)
                for peer in peers.values()
            ),
        )
        seconds, name = min(zip(theirs, peers, strict=True))
        what = f"The lasso to a gap of 1e-8 against the faster peer, {name}: {n:,} × {d:,}"
        yield what, faster(ours, seconds), "1×, aim 2×"


def _lasso(problem: Problem, peer: type, tol: float) -> np.ndarray:
    return peer(alpha=problem.l1, fit_intercept=False, tol=tol, max_iter=100_000).fit(problem.X, problem.y).coef_


@on_one_thread
def lbfgs() -> Iterator[Row]:
    for n, d in ((1000, 50), (20_000, 100), (2000, 1000)):
        problem = Problem(sgdlab.simulate(n=n, d=d))
        theirs = least_effort(problem, functools.partial(_scipy_lbfgs, problem), range(1, 500), 1e-8)
        times = best(_to_a_gap(problem, Method("lbfgs"), 1e-8), theirs)
        yield f"L-BFGS to a gap of 1e-8 against SciPy's: {n:,} × {d:,}", faster(*times), "1×, aim 2×"


def _scipy_lbfgs(problem: Problem, iterations: int) -> np.ndarray:
    X, y, lam = problem.X, problem.y, problem.lam

    def both(w: np.ndarray) -> tuple[float, np.ndarray]:
        margins = y * (X @ w)
        value = -special.log_expit(margins).mean() + lam * w @ w / 2
        return value, lam * w - (y * special.expit(-margins)) @ X / len(y)

    options = {"maxiter": iterations, "ftol": 0, "gtol": 0}
    return optimize.minimize(both, np.zeros(problem.d), jac=True, method="L-BFGS-B", options=options).x


@on_one_thread
def softmax() -> Iterator[Row]:
    for data in (sgdlab.builtin("iris"), sgdlab.builtin("digits", model="softmax"),
                 sgdlab.simulate("softmax", 10_000, 100, classes=5)):  # fmt: skip
        problem = Problem(data, "softmax")
        times = best(
            from_arrays(problem, Method("saga"), 21), functools.partial(scikit_logistic, problem, "saga", 0, 20)
        )
        what = f"Softmax SAGA against scikit-learn's: {data.n:,} × {data.d}, {len(problem.classes)} classes, 20 epochs"
        yield what, faster(*times), "3×"
