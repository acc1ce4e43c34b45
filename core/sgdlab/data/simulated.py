"""Simulated regression and classification data with known true weights."""

import math

import numpy as np
lazy from scipy.fft import idct

from sgdlab.arrays import Floats, blocks
from sgdlab.data.dataset import Dataset
from sgdlab.data.streams import Stream, generator
from sgdlab.errors import InputError
from sgdlab.settings import ProblemSettings, RunSettings

HOLDOUT_ROWS = 1000
MOST_CELLS = 1_000_000_000
_COLUMNS_AT_ONCE = 16


def simulate(
    model: str = "logistic",
    n: int = ProblemSettings.n,
    d: int = ProblemSettings.d,
    corr: float = ProblemSettings.corr,
    noise: float = ProblemSettings.noise,
    seed: int = 0,
    *,
    spectrum: str = ProblemSettings.spectrum,
    row_spread: float = 0.0,
    column_spread: float = 0.0,
    support: int | None = None,
    classes: int = ProblemSettings.classes,
) -> Dataset:
    """Gaussian rows with covariance corr^|j−k|, and y = Xw + noise, or its sign for two classes.

    Only `support` true weights are nonzero. Of more `classes`, each has its weights, and the highest noisy score wins.
    """
    settings = ProblemSettings(
        model=model, n=n, d=d, corr=corr, noise=noise, spectrum=spectrum, row_spread=row_spread,
        column_spread=column_spread, support=support, classes=classes,
    )  # fmt: skip
    return simulated(settings, RunSettings(seed=seed).seed)


def simulated(settings: ProblemSettings, seed: int) -> Dataset:
    if (cells := settings.n * max(settings.d, settings.classes * settings.model_type.many_classes)) > MOST_CELLS:
        raise InputError(f"n × d = {cells:,} is above the limit of {MOST_CELLS:,}: reduce n or d.")
    holdout = _draw(settings, HOLDOUT_ROWS, seed, Stream.HOLDOUT)
    return _draw(settings, settings.n, seed, Stream.TRAINING, holdout)


def _draw(settings: ProblemSettings, n: int, seed: int, stream: Stream, holdout: Dataset | None = None) -> Dataset:
    j, w_true = np.arange(settings.d), _true_weights(settings)
    rng = generator(seed, stream)
    if settings.spectrum == "correlated":
        X = _correlated_columns(rng, n, settings.d, settings.corr)
    else:
        X = _correlated_columns(rng, n, settings.d, 0.0)
        X *= (j + 1.0) ** {"1/k": -0.5, "1/k^2": -1.0}[settings.spectrum]
        X = idct(X, norm="ortho", overwrite_x=True)  # a rotation, or standardising would flatten the spectrum
    if settings.row_spread:
        X *= np.exp(settings.row_spread * generator(seed, stream, 2).standard_normal((n, 1)))
    y = X @ w_true.T + settings.noise * generator(seed, stream, 1).standard_normal((n, *w_true.shape[:-1]))
    if settings.column_spread:  # a change of units: the targets stay as they are
        scales = np.logspace(-settings.column_spread / 2, settings.column_spread / 2, settings.d)
        X *= scales
        w_true = w_true / scales
    if labelled := settings.model_type.classifies is not False:
        y = y.argmax(axis=1).astype(float) if y.ndim == 2 else np.where(y >= 0, 1.0, -1.0)
    if settings.model_type.many_classes and w_true.ndim == 1:  # two classes, with a row each
        w_true = np.outer([-0.5, 0.5], w_true)
    return Dataset(X, y, w_true if settings.model_type.convex else None, holdout, settings.model, labelled=labelled)


def _true_weights(settings: ProblemSettings) -> Floats:
    """They alternate and decay. For three classes or more there is a row each, and the rows sum to zero."""
    k = np.arange(min(settings.support or settings.d, settings.d))
    values = (-1.0) ** k * np.exp(-k / 10)
    if settings.model_type.many_classes and (classes := settings.classes) > 2:
        # Each pair of features sets the classes in a ring.
        angles = 2 * np.pi / classes * np.outer(np.arange(classes), k // 2 % (classes - 1) + 1)
        values = values * math.sqrt(2) * np.cos(angles + np.pi / 2 * (k % 2) + (k // 2 + 1) ** 2)
    weights = np.zeros((*values.shape[:-1], settings.d))
    weights[..., k * settings.d // len(k)] = values
    return weights


def _correlated_columns(rng: np.random.Generator, n: int, d: int, corr: float) -> Floats:
    """An AR(1) recursion over columns. Each has its own stretch of the stream, so more rows or columns only add."""
    X = np.empty((n, d))
    bits = rng.bit_generator
    start = bits.state
    block, previous = np.empty((min(d, _COLUMNS_AT_ONCE), n)), np.zeros(n)
    for places in blocks(d, len(block)):
        columns = block[: d - places.start]
        for j, column in enumerate(columns, places.start):
            bits.state = start
            bits.advance(j * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128)  # type: ignore[attr-defined]
            rng.standard_normal(out=column)
            if j:
                column *= math.sqrt(1 - corr**2)
                column += corr * previous
            previous = column
        X[:, places] = columns.T
    return X
