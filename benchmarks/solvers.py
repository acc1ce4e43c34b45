"""The solvers against scikit-learn and skglm, on one thread unless said."""

import functools
import statistics
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression, SGDClassifier, SGDRegressor
lazy from skglm.datafits import Logistic
lazy from skglm.penalties import L2
lazy from skglm.solvers import LBFGS

import sgdlab
from benchmarks.timing import Row, best, faster, on_one_thread, peak_megabytes
from sgdlab import Method, Problem

#: n, d, epochs
SHAPES = [(1000, 10, 30), (1000, 50, 30), (1000, 1000, 30), (10_000, 10, 10), (10_000, 100, 10), (10_000, 1000, 5),
          (100_000, 10, 5), (100_000, 100, 5), (100_000, 1000, 3)]  # fmt: skip


@on_one_thread
def measure() -> Iterator[Row]:
    yield from _sgd()
    yield from _curves()
    yield _memory()


@on_one_thread
def variance_reduction() -> Iterator[Row]:
    for n, d in ((1000, 50), (20_000, 100)):
        problem = Problem(sgdlab.simulate(n=n, d=d))
        yield _saga(problem)
        yield _svrg(problem)


def scikit_sgd(problem: Problem, epochs: int = 30) -> Callable[[], object]:
    """A fit with the same loss, penalty, step, epochs and reshuffling."""
    model = functools.partial(SGDClassifier, loss="log_loss") if problem.model == "logistic" else SGDRegressor
    same = {"alpha": problem.lam, "learning_rate": "constant", "eta0": 1 / (2 * problem.L_max), "max_iter": epochs}
    return lambda: model(fit_intercept=False, tol=None, **same).fit(problem.X, problem.y)


def from_arrays(problem: Problem, method: Method, epochs: float) -> Callable[[], sgdlab.Run]:
    """Starts from the arrays, as a peer's `fit` does, so checking them and finding L_max are timed too."""
    X, y, settings = problem.X, problem.y, problem.settings.changed()
    made = functools.partial(sgdlab.Dataset, X, y, labelled=problem.classifies)
    return lambda: sgdlab.solve(Problem(made(), **settings), method, epochs, points=2)


def _sgd() -> Iterator[Row]:
    ratios = []
    for n, d, epochs in SHAPES:
        for model in ("logistic", "ridge"):
            problem = Problem(sgdlab.simulate(model, n, d))
            times = best(from_arrays(problem, Method(sampling="reshuffle"), epochs), scikit_sgd(problem, epochs))
            ratios.append(times[1] / times[0])
            yield f"SGD against scikit-learn: {model}, {n:,} × {d:,}, {epochs} epochs", faster(*times), "2×"
    yield "SGD against scikit-learn: geometric mean", f"{statistics.geometric_mean(ratios):.1f}× as fast", "5×"


def _curves() -> Iterator[Row]:
    problem = Problem(sgdlab.simulate())
    fit = scikit_sgd(problem)
    times = best(lambda: sgdlab.solve(problem).gap, fit)
    yield "The default run with its gap curve, against a bare fit", faster(*times), "2×"
    times = best(lambda: sgdlab.repeat(problem, repeats=20, threads=1).band(), lambda: [fit() for _ in range(20)])
    yield "20 seeds with bands, against 20 bare fits", faster(*times), "1×"
    two, one = (functools.partial(sgdlab.repeat, problem, repeats=32, threads=threads) for threads in (2, 1))
    yield "32 seeds on two threads, against one", faster(*best(two, one, seconds=3)), "1.7×"


def scikit_logistic(problem: Problem, solver: str, tol: float, epochs: int = 1000) -> np.ndarray:
    model = LogisticRegression(
        alpha=problem.n * problem.lam, solver=solver, fit_intercept=False, tol=tol, max_iter=epochs
    )
    return model.fit(problem.X, problem.y).coef_.ravel()


def _skglm_logistic(problem: Problem, tol: float) -> np.ndarray:
    return LBFGS(max_iter=1000, tol=tol).solve(problem.X, problem.y, Logistic(), L2(problem.lam))[0]


def _saga(problem: Problem) -> Row:
    # One more epoch for us, because filling the table counts against our budget.
    times = best(from_arrays(problem, Method("saga"), 31), lambda: scikit_logistic(problem, "saga", 0, epochs=30))
    return f"SAGA against scikit-learn's: {problem.n:,} × {problem.d}, 30 epochs", faster(*times), "5×"


def _svrg(problem: Problem) -> Row:
    """The peers take other ways to the same gap, because no other fast SVRG installs on Python 3.15."""
    peers = {
        "scikit-learn's Newton": functools.partial(scikit_logistic, problem, "newton-cholesky"),
        "scikit-learn's L-BFGS": functools.partial(scikit_logistic, problem, "lbfgs"),
        "skglm's L-BFGS": functools.partial(_skglm_logistic, problem),
    }
    ours, *theirs = best(
        least_effort(problem, lambda epochs: from_arrays(problem, Method("svrg"), epochs)().w, range(2, 400, 2)),
        *(least_effort(problem, fit, np.geomspace(1e-2, 1e-10, 33)) for fit in peers.values()),
    )
    seconds, name = min(zip(theirs, peers, strict=True))
    what = f"SVRG to a gap of 1e-10 against the fastest peer, {name}: {problem.n:,} × {problem.d}"
    return what, faster(ours, seconds), "2×"


def least_effort(
    problem: Problem, fit: Callable[[float], np.ndarray], efforts: Iterable[float], gap: float = 1e-10
) -> Callable[[], object]:
    """The fit with the first of these budgets or tolerances that reaches the gap."""
    return functools.partial(fit, next(e for e in efforts if problem.value(fit(e)) - problem.f_star <= gap))


_EVERYTHING = """
import sys, sgdlab
for model in ("logistic", "ridge"):
    shape = map(int, sys.argv[1:])
    run = sgdlab.solve(sgdlab.Problem(sgdlab.simulate(model, *shape)), sgdlab.Method(schedule="switch"))
    run.gap, run.distance, run.gradient_norm, run.problem.L, run.problem.sigma2
    del run
"""


def _memory() -> Row:
    ratio = (peak_megabytes(_EVERYTHING, "100000", "100") - peak_megabytes(_EVERYTHING, "20", "2")) / 80
    return "Peak memory at 100,000 × 100, above the interpreter's", f"{ratio:.2f}× the data", "under 3×"
