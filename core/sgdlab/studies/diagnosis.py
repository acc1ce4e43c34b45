"""What makes a problem easy or hard, measured on all of its rows and summed up in a bounded size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse.linalg import LinearOperator, eigsh

from sgdlab import interrupts
from sgdlab.arrays import EPS, Floats, Ints, Matrix, blocks, dense, squared_sums
from sgdlab.data.dataset import Dataset
from sgdlab.data.source import make_dataset
from sgdlab.data.streams import Stream, generator
from sgdlab.errors import InputError
from sgdlab.jobs.cache import NO_CACHE, Cache
from sgdlab.jobs.costs import in_turn
from sgdlab.jobs.source import Source
from sgdlab.jobs.tasks import Steps, Task
from sgdlab.problems.needs import MOST_IN_A_HESSIAN
from sgdlab.problems.problem import Problem
from sgdlab.settings import ProblemSettings
from sgdlab.wording import label
lazy from sgdlab.data.table import Table

MOST_CORRELATED = 65  # features in the heat map
_BINS = 40
_LARGEST = 20  # eigenvalues of a matrix that is too large to form


class Histogram(NamedTuple):
    edges: Floats
    counts: Ints
    log: bool  # the edges rise by a constant factor


class Classes(NamedTuple):
    labels: list[str]
    training: Ints
    held_out: Ints  # only rows that were split off from the same table


class Spectrum(NamedTuple):
    values: Floats  # falling; only the largest, if there are very many
    matrix: str  # whose they are


class Conditioning(NamedTuple):
    L_max: float
    mu: float
    kappa: float
    t_star: float


#: By the value of `standardize`. Simulated data have no automatic choice, and a problem with no L has none at all.
Standardising = dict[bool | None, Conditioning]


@dataclass(frozen=True)
class Diagnosis:
    problem: Problem
    no_minimiser: str  # why none is known; empty if one is
    spectrum: Spectrum
    correlations: Floats  # of the first features; NaN for a constant one
    smoothness: Histogram  # of the L_i, or of ‖x_i‖² where there are none
    targets: Classes | Histogram
    gradient_error: float
    standardising: Standardising


class DiagnosisTask(Task):
    """One finding at a time. The findings are kept in `cache`, and the user's table is not."""

    def __init__(
        self, settings: ProblemSettings, seed: int, table: Table | None = None, cache: Cache = NO_CACHE
    ) -> None:
        self._source = source = Source(settings, seed, table, cache)
        costs = source.costs
        d, both_scalings = costs.like.d, in_turn([costs.data, costs.constants()]).times(2)
        super().__init__(*in_turn([both_scalings, costs.spectrum(min(costs.like.size, MOST_IN_A_HESSIAN))]))
        key = (*source.key, "diagnosis")
        self._found: dict[str, Any] = cache(key, dict, lambda _: 8 * (d + MOST_CORRELATED**2 + 1000))
        self._stages: dict[str, Callable[[Problem], Any]] = {
            "no_minimiser": _why_no_minimiser,
            "spectrum": lambda problem: _spectrum(problem, at_optimum=not self._found["no_minimiser"]),
            "correlations": lambda problem: _correlations(problem.X),
            "smoothness": lambda problem: _histogram(_row_sizes(problem), may_be_log=True),
            "targets": lambda problem: _targets(problem, split=bool(settings.holdout)),
            "gradient_error": Problem.check_gradient,
            "standardising": lambda problem: _standardising(problem, settings, seed, table),
        }

    @property
    def progress(self) -> float:
        return len(self._found) / len(self._stages)

    def steps(self) -> Steps:
        for name, find in self._stages.items():
            if name not in self._found:
                with interrupts.interruptible():
                    self._found[name] = find(self._source.problem)
                yield

    def result(self) -> Diagnosis:
        self.advance()
        return Diagnosis(self._source.problem, **self._found)


def _why_no_minimiser(problem: Problem) -> str:
    try:
        _ = problem.f_star, problem.certificate  # every report shows these
        _ = problem.smooth and (problem.L, problem.sigma2)
    except InputError as error:
        return str(error)
    return ""


def _spectrum(problem: Problem, at_optimum: bool) -> Spectrum:
    """The Hessian's. Where there is none, or it is too large, that of the features, which shape it."""
    if not problem.smooth or problem.size > MOST_IN_A_HESSIAN:
        return Spectrum(_variances(problem.X), "XᵀX/n")
    exact = not problem.data.sparse and problem.size == problem.d  # singular values keep the small eigenvalues exact
    name = f"the Hessian at {'w*' if at_optimum else 'w = 0'}"
    if exact and problem.quadratic:
        curvatures = problem.factors.singular**2 / problem.n
        return Spectrum(np.pad(curvatures, (0, problem.d - len(curvatures))) + problem.lam, name)
    values = np.linalg.eigvalsh(problem.hessian(problem.w_star if at_optimum else np.zeros(problem.size)))[::-1]
    if not problem.lam:
        values[len(problem.factors.singular) if exact else _rank(values) :] = 0
    return Spectrum(np.maximum(values, problem.lam), name)


def _variances(X: Matrix) -> Floats:
    (n, d), tall = X.shape, X if X.shape[0] >= X.shape[1] else X.T

    def times(v: Floats) -> Floats:
        interrupts.check()
        return tall.T @ (tall @ v)

    if (order := min(n, d)) > MOST_IN_A_HESSIAN:
        if not squared_sums(X, axis=0).any():
            return np.zeros(_LARGEST)
        start = generator(0, Stream.PROBES).standard_normal(order)
        gram = LinearOperator((order, order), times, dtype=float)
        return np.sort(eigsh(gram, _LARGEST, v0=start, tol=1e-6, return_eigenvectors=False))[::-1] / n
    values = np.linalg.eigvalsh(dense(tall.T @ tall))[::-1] / n
    return np.pad(values[: (rank := _rank(values))], (0, d - rank))


def _rank(eigenvalues: Floats) -> int:
    return int(np.count_nonzero(eigenvalues > 10 * len(eigenvalues) * EPS * eigenvalues[0]))


def _row_sizes(problem: Problem) -> Floats:
    return problem.row_smoothness if problem.smooth else problem.data.squared_norms


def _correlations(X: Matrix) -> Floats:
    X = X[:, :MOST_CORRELATED]
    means, products = X.mean(axis=0), np.zeros((X.shape[1],) * 2)
    for rows in blocks(X.shape[0], 4096):
        centred = dense(X[rows]) - means
        products += centred.T @ centred
    sizes = np.sqrt(products.diagonal())
    sizes[(dense(X.max(axis=0)) == dense(X.min(axis=0))) | (sizes == 0)] = np.nan
    return np.clip(products / sizes / sizes[:, None], -1, 1)


def _histogram(values: Floats, may_be_log: bool = False) -> Histogram:
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-9 * max(-low, high):  # all equal, to rounding
        half = abs(high) / 100 or 0.5
        return Histogram(np.array([low - half, high + half]), np.array([len(values)]), False)
    log = may_be_log and 0 < 100 * low < high
    edges = (np.geomspace if log else np.linspace)(low, high, _BINS + 1)
    return Histogram(edges, np.histogram(values, edges)[0], log)


def _targets(problem: Problem, split: bool) -> Classes | Histogram:
    data = problem.data
    if not problem.classifies:
        return _histogram(data.y)
    labels, codes = np.unique(data.all_targets, return_inverse=True)
    training, held_out = (np.bincount(part, minlength=len(labels)) for part in np.split(codes, [data.n]))
    names = ["−1", "+1"] if labels.tolist() == [-1, 1] else list(map(label, labels.tolist()))
    return Classes(names, training, held_out * split)


def _standardising(problem: Problem, settings: ProblemSettings, seed: int, table: Table | None) -> Standardising:
    def conditioning(choice: bool | None) -> Conditioning:
        side = problem
        if choice is not scaling_in_use(settings):
            if settings.dataset == "simulated":
                rows = Dataset(_standardised(problem.X), problem.y)
            else:
                rows = make_dataset(settings.replace(standardize=choice), seed, table)
            if not np.array_equal(rows.squared_norms, problem.data.squared_norms):
                side = Problem(rows, problem.model, problem.lam)
        return Conditioning(side.L_max, side.mu, side.kappa, side.t_star)

    choices = [False, True] if settings.dataset == "simulated" else [False, None, True]
    if problem.data.sparse and table and table.sparse and not table.sparse.cheap_to_write_out(problem.d):
        choices = [scaling_in_use(settings)]
    return {choice: conditioning(choice) for choice in choices if problem.smooth}


def _standardised(X: Floats) -> Floats:
    X = X - X.mean(axis=0)
    deviations = np.sqrt(np.einsum("ij,ij->j", X, X) / len(X))
    X /= np.where(deviations > 0, deviations, 1.0)
    return X


def scaling_in_use(settings: ProblemSettings) -> bool | None:
    """Simulated data are always used as drawn."""
    return False if settings.dataset == "simulated" else settings.standardize
