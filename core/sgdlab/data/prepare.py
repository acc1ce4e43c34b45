"""From a table to training rows: missing values, labels, one-hot columns, the split, scaling and the intercept."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from sgdlab import interrupts
from sgdlab.arrays import Floats, Ints
from sgdlab.data.dataset import LARGEST_ENTRY, Dataset
from sgdlab.data.scaling import Scaling
from sgdlab.data.streams import Stream, generator
from sgdlab.data.table import LEFT_OUT, Table
from sgdlab.errors import Doubt, InputError
from sgdlab.settings import ProblemSettings
from sgdlab.wording import brief, counted, label, listed, on_lines


def prepare(table: Table, settings: ProblemSettings, seed: int, credit: str = "") -> Dataset:
    report = list(table.notes)
    target = table.column(settings.target or table.default_target)
    features = _features(table, target, settings.features, report)
    for name in (target, *features):
        if doubt := table.doubts.get(name):
            raise Doubt(str(doubt), doubt.answers)
    frame = _complete_rows(table.frame[[*features, target]], report)
    order, n = _split(len(frame), settings.holdout, seed, report)
    if settings.model == "logistic":
        y = _signs(frame[target], settings.positive, report)[order]
        if np.ptp(y[:n]) == 0:
            raise InputError("Only one class is left in the training rows: hold out fewer rows or change the seed.")
    else:
        y = _amounts(frame[target], report)[order]
        if settings.intercept:
            mean = y[:n].mean()
            y -= mean
            report.append(f"Centred the target by subtracting its training mean, {mean:.6g}.")
    X, names = _matrix(table, [frame[name] for name in features], order, n, settings, report)
    holdout = Dataset(X[n:], y[n:], model=settings.model, feature_names=names) if n < len(X) else None
    return Dataset(X[:n], y[:n], None, holdout, settings.model, names, tuple(report), credit)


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


def _complete_rows(frame: pd.DataFrame, report: list[str]) -> pd.DataFrame:
    if not any(column.hasnans for _, column in frame.items()):
        return frame
    missing = frame.isna()
    incomplete = missing.any(axis=1)
    counts = missing.sum().sort_values(ascending=False, kind="stable")
    columns = listed(counts.index[counts > 0])
    if incomplete.all():
        raise InputError(f"Every row has a missing value: fill in or leave out the columns with most gaps ({columns}).")
    lines = frame.index[incomplete]
    report.append(f"Left out {counted(len(lines), 'row')} of {len(frame):,} with missing values in {columns}"
                  + (f" ({on_lines(lines)})." if frame.index.name == "line" else "."))  # fmt: skip
    return frame[~incomplete]


def _split(rows: int, share: float, seed: int, report: list[str]) -> tuple[Ints, int]:
    """The rows with the training ones first, each part in the table's order, and how many are for training."""
    if not share:
        return np.arange(rows), rows
    n = rows - max(1, round(share * rows))
    if n < 1:
        raise InputError(f"holdout = {share:g} leaves none of the {counted(rows, 'row')} for training: lower it.")
    order = generator(seed, Stream.SPLIT).permutation(rows)
    order[:n].sort()
    order[n:].sort()
    report.append(f"Held out {counted(rows - n, 'row')} at random, leaving {n:,} for training.")
    return order, n


def _signs(column: pd.Series, positive: str, report: list[str]) -> Floats:
    if column.dtype == float:
        _numbers(column)
        with suppress(ValueError):
            positive = label(float(positive))  # +1 and 1.0 both name the class 1
    codes, values = pd.factorize(column, sort=True)
    classes, target = [label(value) for value in values], f"The target {brief(column.name)}"
    if len(classes) == 1:
        raise InputError(f"{target} has only one class, {listed(classes)}: choose a target with two.")
    if not positive and len(classes) > 2:
        raise InputError(
            f"{target} has {len(classes):,} classes ({listed(classes)}) and logistic regression needs two: "
            "set `positive` to fit one class against the rest, or use the ridge model for a number."
        )
    named = [name for name in classes if name.casefold() == positive.strip().casefold()]
    if positive and positive not in classes and len(named) != 1:
        raise InputError(f"{target} has no class {brief(positive)}: set `positive` to one of {listed(classes)}.")
    index = classes.index(positive if positive in classes else named[0]) if positive else 1
    chosen, is_positive = classes.pop(index), codes == index
    report.append(
        f"{target} is +1 for {brief(chosen)} ({counted(is_positive.sum(), 'row')}) "
        f"and −1 for {listed(classes)} ({counted((~is_positive).sum(), 'row')})."
    )
    return np.where(is_positive, 1.0, -1.0)


def _amounts(column: pd.Series, report: list[str]) -> Floats:
    if column.dtype == "category":
        raise InputError(
            f"The target {brief(column.name)} holds text ({listed(column.unique(), 4)}) and ridge regression needs "
            "numbers: use the logistic model or choose another target."
        )
    report.append(f"The target is {brief(column.name)}.")
    return _numbers(column)


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind == "M":
        return column.to_numpy("datetime64[s]").astype(float) / 86_400
    values = column.to_numpy(float)
    if max(values.max(), -values.min()) > LARGEST_ENTRY:
        i = np.argmax(np.abs(values) > LARGEST_ENTRY)
        place = (column.index.name or "row").capitalize()
        raise InputError(
            f"{place} {column.index[i]} holds {values[i]} in column {brief(column.name)}: "
            f"numbers must be finite and at most {LARGEST_ENTRY:g} in size. Correct the cell or empty it."
        )
    return values


def _matrix(
    table: Table, columns: list[pd.Series], order: Ints, n: int, settings: ProblemSettings, report: list[str]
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

    constant_column = settings.intercept and settings.model == "logistic"
    X = np.empty((len(order), d + constant_column))
    scaling = Scaling(settings, table.scaled, n)
    names = []
    for j, (name, values) in enumerate(_encoded(columns, levels, order)):
        interrupts.check()
        names.append(name)
        X[:, j] = scaling.apply(name, values)
    report += scaling.report()
    if constant_column:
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
            yield column.name, _numbers(column)[order]
