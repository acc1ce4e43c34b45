"""From a table to training rows: missing values, labels, one-hot columns, the split, scaling and the intercept."""

from collections.abc import Iterator
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array, hstack

from sgdlab import interrupts
from sgdlab.arrays import Floats, Ints
from sgdlab.data.dataset import LARGEST_ENTRY, Dataset
from sgdlab.data.scaling import Scaling
from sgdlab.data.streams import Stream, generator
from sgdlab.data.table import LEFT_OUT, Table, has_gaps, numbers_in
from sgdlab.data.targets import centred, target_of
from sgdlab.errors import Doubt, InputError
from sgdlab.settings import ProblemSettings
from sgdlab.wording import brief, counted, listed, on_lines


def prepare(table: Table, settings: ProblemSettings, seed: int, credit: str = "") -> Dataset:
    report = list(table.notes)
    target = table.column(settings.target or table.default_target)
    features = _features(table, target, settings.features, report)
    for name in (target, *features):
        if doubt := table.doubts.get(name):
            raise Doubt(str(doubt), doubt.answers)
    # With the target centred too, the best intercept is 0 at every λ, so it needs no column and takes no penalty.
    by_centring = settings.intercept and settings.quadratic
    stays_sparse = _stays_sparse(table, len(features), settings.standardize, by_centring, report)
    by_centring &= not stays_sparse
    sparse = table.sparse_among(features) if stays_sparse else []
    dense = list(filterfalse(set(sparse).__contains__, features))
    frame, rows = _complete_rows(table.select([*dense, target]), report)
    y, classes, class_names = target_of(frame[target], settings, report)
    order, n = _split(y, classes, settings.holdout, seed, report)
    offset = settings.intercept and settings.model_type.convex  # a network has its own biases
    y = centred(y[order], n, settings, report) if offset and not classes else y[order]

    scaling = Scaling(settings.standardize, table.sparse is not None, by_centring, n)
    intercept = offset and not by_centring
    X, names = _matrix(table, [frame[name] for name in dense], order, scaling, intercept, report)
    if stays_sparse:
        X, names = hstack([_sparse_rows(table, sparse, rows[order]), csr_array(X)], format="csr"), (*sparse, *names)
        if intercept and settings.quadratic:
            report.append("It takes the penalty λ like any weight, since centring would fill in all the zeros.")
    about: dict[str, Any] = {
        "model": settings.model,
        "feature_names": names,
        "intercept": intercept,
        "labelled": classes > 0,
        "class_names": class_names,
    }
    if n == len(y):
        return Dataset(X, y, report=tuple(report), credit=credit, **about)
    return Dataset(X[:n], y[:n], None, Dataset(X[n:], y[n:], **about), report=tuple(report), credit=credit, **about)


def _stays_sparse(table: Table, d: int, standardize: bool | None, by_centring: bool, report: list[str]) -> bool:
    """Centring fills in the zeros. That is done where the user asks for it, and for an intercept where it is cheap."""
    if not table.sparse:
        return False
    if standardize:
        remedy = "leave `standardize` on automatic, which keeps the rows sparse"
        table.limits.check_shape(table.rows, d, "With its zeros filled in by standardising, the table", remedy)
    elif not (by_centring and table.sparse.cheap_to_write_out(d)):
        return True
    report.append("Wrote out the zeros, because centring fills them in.")
    return False


def _sparse_rows(table: Table, names: list[str], rows: Ints) -> csr_array:
    assert table.sparse
    matrix = table.sparse.select(names, rows)
    for j in matrix.indices[np.abs(matrix.data) > LARGEST_ENTRY][:1]:
        numbers_in(table.values(names[j]))  # it names the line
    return matrix


def _features(table: Table, target: str, chosen: tuple[str, ...], report: list[str]) -> tuple[str, ...]:
    features = tuple(dict.fromkeys(map(table.column, chosen))) or table.default_features(target)
    features = tuple(name for name in features if table.unsuitable.get(name) != LEFT_OUT)
    if table.unsuitable.get(target) == LEFT_OUT:
        raise InputError(f"The target {brief(target)} is in `left_out`: take it out, or choose another `target`.")
    if target in features:
        raise InputError(f"{brief(target)} is both the target and a feature: take it out of the features.")
    left_out: dict[str, list[str]] = {}
    used = {target, *features}
    for name in table.columns:
        if name not in used:
            reason = table.unsuitable.get(name, "")
            left_out.setdefault(reason if reason == LEFT_OUT or not chosen else "not chosen", []).append(name)
    sentences = [f"Left out {listed(names)}: {reason}." for reason, names in left_out.items()]
    if not features:
        raise InputError(" ".join(["No column is left to predict from: choose the features by name.", *sentences]))
    report += sentences
    return features


def _complete_rows(frame: pd.DataFrame, report: list[str]) -> tuple[pd.DataFrame, Ints]:
    """With their places in the table."""
    if not any(has_gaps(column) for _, column in frame.items()):
        return frame, np.arange(len(frame))
    missing = frame.isna()
    incomplete = missing.any(axis=1)
    counts = missing.sum().sort_values(ascending=False, kind="stable")
    columns = listed(counts.index[counts > 0])
    if incomplete.all():
        raise InputError(f"Every row has a missing value: fill in or leave out the columns with most gaps ({columns}).")
    lines = frame.index[incomplete]
    report.append(f"Left out {counted(len(lines), 'row')} of {len(frame):,} with missing values in {columns}"
                  + (f" ({on_lines(lines)})." if frame.index.name == "line" else "."))  # fmt: skip
    return frame[~incomplete], np.flatnonzero(~incomplete)


def _split(y: Floats, classes: int, share: float, seed: int, report: list[str]) -> tuple[Ints, int]:
    """The rows with the training ones first, each part in the table's order, and how many are for training."""
    rows = len(y)
    if not share:
        return np.arange(rows), rows
    n = rows - max(1, round(share * rows))
    if n < 1:
        raise InputError(f"holdout = {share:g} leaves none of the {counted(rows, 'row')} for training: lower it.")
    order = generator(seed, Stream.SPLIT).permutation(rows)
    if classes == 2 and np.ptp(y[order[:n]]) == 0:
        raise InputError("Only one class is left in the training rows: hold out fewer rows or change the seed.")
    if classes > 2:  # a class that was never seen could never be predicted, so each keeps a row for training
        late = (firsts := np.unique(y[order], return_index=True)[1])[firsts >= n]
        order, n = np.r_[order[late], np.delete(order, late)], n + len(late)
    order[:n].sort()
    order[n:].sort()
    report.append(f"Held out {counted(rows - n, 'row')} at random, leaving {n:,} for training.")
    return order, n


def _matrix(
    table: Table, columns: list[pd.Series], order: Ints, scaling: Scaling, intercept: bool, report: list[str]
) -> tuple[Floats, tuple[str, ...]]:
    levels = {column.name: _levels(column) for column in columns if column.dtype == "category"}
    d = len(columns) + sum(len(found) - 1 for found in levels.values())
    if levels:
        widest = max(levels, key=lambda name: len(levels[name]))
        remedy = f"leave out {brief(widest)}, which needs {counted(len(levels[widest]), 'column')}"
        table.limits.check_shape(len(order), d, "After one-hot encoding the table", remedy)
        report.append(f"One-hot encoded {listed(levels)} as {counted(d - len(columns) + len(levels), 'column')}.")
    if dates := [column.name for column in columns if column.dtype.kind == "M"]:
        report.append(f"Turned {listed(dates)} into days since 1970.")

    X = np.empty((len(order), d + intercept))
    names = []
    for j, (name, values) in enumerate(_encoded(columns, levels, order)):
        interrupts.check()
        names.append(name)
        X[:, j] = scaling.apply(name, values)
    report += scaling.report()
    if intercept:
        X[:, -1] = 1.0
        names.append("intercept")
        report.append("Appended a constant column as the intercept.")
    return X, tuple(names)


def _levels(column: pd.Series) -> Ints:
    """The codes of the categories that get a column. Of two, one says it all."""
    present = np.unique(column.cat.codes)
    return present[1:] if len(present) == 2 else present


def _encoded(columns: list[pd.Series], levels: dict[str, Ints], order: Ints) -> Iterator[tuple[str, Floats]]:
    for column in columns:
        if column.name in levels:
            codes = column.cat.codes.to_numpy()[order]
            for code in levels[column.name]:
                yield f"{column.name} = {column.cat.categories[code]}", (codes == code).astype(float)
        else:
            yield column.name, numbers_in(column)[order]
