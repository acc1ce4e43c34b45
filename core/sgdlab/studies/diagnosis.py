"""What makes a problem easy or hard, measured on all of its rows and summed up in a bounded size."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats, Ints, blocks
from sgdlab.data.dataset import Dataset
from sgdlab.data.source import make_dataset
from sgdlab.errors import InputError
from sgdlab.interrupts import interruptible
from sgdlab.jobs.cache import NO_CACHE, Cache
from sgdlab.jobs.source import Source
from sgdlab.jobs.tasks import Steps, Task, problem_work
from sgdlab.problems.problem import Problem
from sgdlab.settings import ProblemSettings
from sgdlab.wording import brief, number
lazy from sgdlab.data.table import Table

MOST_CORRELATED = 65  # features in the heat map
_BINS = 40
_NOTABLE = 1.2  # a smaller factor is not worth a word


class Histogram(NamedTuple):
    edges: Floats
    counts: Ints
    log: bool  # the edges rise by a constant factor


class Conditioning(NamedTuple):
    L_max: float
    mu: float
    kappa: float
    t_star: float


#: By the value of `standardize`. Simulated data have no automatic choice.
Standardising = dict[bool | None, Conditioning]


@dataclass(frozen=True)
class Diagnosis:
    problem: Problem
    no_minimiser: str  # why there is none; empty if there is one
    spectrum: Floats  # the Hessian's eigenvalues, falling; at w*, or at 0 if there is no minimiser
    correlations: Floats  # of the first features; NaN for a constant one
    smoothness: Histogram  # of the L_i
    targets: Histogram  # for logistic regression, of −1 and +1
    held_out: Ints  # how many of −1 and +1 were split off from the same rows
    gradient_error: float
    standardising: Standardising


class DiagnosisTask(Task):
    """One finding at a time. The findings are kept in `cache`, and the user's table is not."""

    def __init__(
        self, settings: ProblemSettings, seed: int, table: Table | None = None, cache: Cache = NO_CACHE
    ) -> None:
        self._source = source = Source(settings, seed, table, cache)
        n, d = source.shape
        super().__init__(3 * problem_work(n, d) + d**3 / 2, 2 * source.nbytes + 8 * d**2)
        key = (*source.key, "diagnosis")
        self._found: dict[str, Any] = cache(key, dict, lambda _: 8 * (d + MOST_CORRELATED**2 + 1000))
        self._stages: dict[str, Callable[[Problem], Any]] = {
            "no_minimiser": _why_no_minimiser,
            "spectrum": lambda problem: _spectrum(problem, at_optimum=not self._found["no_minimiser"]),
            "correlations": lambda problem: _correlations(problem.X[:, :MOST_CORRELATED]),
            "smoothness": lambda problem: _histogram(problem.row_smoothness, may_be_log=True),
            "targets": lambda problem: _histogram(problem.y, 2 if problem.model == "logistic" else _BINS),
            "held_out": lambda problem: _held_out_classes(problem, settings),
            "gradient_error": Problem.check_gradient,
            "standardising": lambda problem: _standardising(problem, settings, seed, table),
        }

    @property
    def progress(self) -> float:
        return len(self._found) / len(self._stages)

    def steps(self) -> Steps:
        for name, find in self._stages.items():
            if name not in self._found:
                with interruptible():
                    self._found[name] = find(self._source.problem)
                yield

    def result(self) -> Diagnosis:
        self.advance()
        return Diagnosis(self._source.problem, **self._found)


def feature_names(data: Dataset) -> tuple[str, ...]:
    return data.feature_names or tuple(f"x{j + 1}" for j in range(data.d))


def on_standardising(diagnosis: Diagnosis) -> str:
    sides = diagnosis.standardising
    if any(side.kappa == math.inf for side in sides.values()):
        return "Where μ = 0, κ and t* are infinite: raise λ to compare them."
    sentence = f"Standardising every feature {_effect(sides[False], sides[True])}."
    if None not in sides:
        return sentence
    if sides[None] == sides[True]:
        return f"{sentence} Automatic does just that here."
    if sides[None] == sides[False]:
        return f"{sentence} Automatic keeps the features' own scales here."
    spares = "which does not inflate indicators or nearly constant columns"
    return f"{sentence} Automatic, {spares}, {_effect(sides[False], sides[None])}."


def _effect(before: Conditioning, after: Conditioning) -> str:
    factor = max(before.kappa / after.kappa, after.kappa / before.kappa)
    if factor < _NOTABLE:
        return "hardly changes κ and t*"
    return f"{'divides' if after.kappa < before.kappa else 'multiplies'} κ and t* by about {number(factor)}"


def on_worst_row(diagnosis: Diagnosis) -> str:
    """The worst row sets L_max, and with it the step for all; often one column sets that row."""
    problem, smoothness = diagnosis.problem, diagnosis.problem.row_smoothness
    squares = problem.X[np.argmax(smoothness)] ** 2
    if not squares.any():
        return "Every feature is 0 in every row."
    ratio, worst = problem.L_max / smoothness.mean(), np.count_nonzero(smoothness >= smoothness.max() * (1 - 1e-9))
    if worst == problem.n:
        return "Every row has the same Lᵢ, so none holds the step back."
    if ratio < _NOTABLE:
        return f"No row holds the step back much: the largest Lᵢ is within {math.ceil(100 * (ratio - 1))}% of the mean."
    if worst > 1:
        return f"{worst:,} rows set the step for all: their Lᵢ, the largest, is {number(ratio)}× the mean."
    sentence = f"One row sets the step for all: the largest Lᵢ is {number(ratio)}× the mean"
    if problem.d == 1 or (share := squares.max() / squares.sum()) <= 0.5:
        return sentence + "."
    name = feature_names(problem.data)[np.argmax(squares)]
    return f"{sentence}, and {share:.0%} of that row's squared length comes from {brief(name)}."


def _why_no_minimiser(problem: Problem) -> str:
    try:
        _ = problem.L, problem.sigma2, problem.f_star, problem.certificate  # every report shows these
    except InputError as error:
        return str(error)
    return ""


def _spectrum(problem: Problem, at_optimum: bool) -> Floats:
    if problem.model == "ridge":  # singular values keep the small eigenvalues exact
        curvatures = problem.factors.singular**2 / problem.n
        return np.pad(curvatures, (0, problem.d - len(curvatures))) + problem.lam
    values = np.linalg.eigvalsh(problem.hessian(problem.w_star if at_optimum else np.zeros(problem.d)))[::-1]
    if not problem.lam:
        values[len(problem.factors.singular) :] = 0
    return np.maximum(values, problem.lam)


def _correlations(X: Floats) -> Floats:
    means, products = X.mean(axis=0), np.zeros((X.shape[1],) * 2)
    for rows in blocks(len(X), 4096):
        centred = X[rows] - means
        products += centred.T @ centred
    sizes = np.sqrt(products.diagonal())
    sizes[(np.ptp(X, axis=0) == 0) | (sizes == 0)] = np.nan
    return np.clip(products / sizes / sizes[:, None], -1, 1)


def _histogram(values: Floats, bins: int = _BINS, may_be_log: bool = False) -> Histogram:
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-9 * max(-low, high):  # all equal, to rounding
        half = abs(high) / 100 or 0.5
        return Histogram(np.array([low - half, high + half]), np.array([len(values)]), False)
    log = may_be_log and 0 < 100 * low < high
    edges = (np.geomspace if log else np.linspace)(low, high, bins + 1)
    return Histogram(edges, np.histogram(values, edges)[0], log)


def _held_out_classes(problem: Problem, settings: ProblemSettings) -> Ints:
    rows = problem.data.holdout
    y = rows.y if rows and settings.holdout and problem.model == "logistic" else np.zeros(0)
    return np.array([np.count_nonzero(y < 0), np.count_nonzero(y > 0)])


def _standardising(problem: Problem, settings: ProblemSettings, seed: int, table: Table | None) -> Standardising:
    def conditioning(choice: bool | None) -> Conditioning:
        side = problem
        if choice is not scaling_in_use(settings):
            if settings.dataset == "simulated":
                rows = Dataset(_standardised(problem.X), problem.y)
            else:
                rows = make_dataset(settings.replace(standardize=choice), seed, table)
            if not np.array_equal(rows.X, problem.X):
                side = Problem(rows, problem.model, problem.lam)
        return Conditioning(side.L_max, side.mu, side.kappa, side.t_star)

    choices = (False, True) if settings.dataset == "simulated" else (False, None, True)
    return {choice: conditioning(choice) for choice in choices}


def _standardised(X: Floats) -> Floats:
    X = X - X.mean(axis=0)
    deviations = np.sqrt(np.einsum("ij,ij->j", X, X) / len(X))
    X /= np.where(deviations > 0, deviations, 1.0)
    return X


def scaling_in_use(settings: ProblemSettings) -> bool | None:
    """Simulated data are always used as drawn."""
    return False if settings.dataset == "simulated" else settings.standardize
