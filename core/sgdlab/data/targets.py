"""From the target column to y: two classes, several, or a number."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sgdlab.arrays import Floats, Ints
from sgdlab.data.table import class_count, names_classes, numbers_in
from sgdlab.errors import Doubt, InputError
from sgdlab.problems.model import MOST_CLASSES
from sgdlab.settings.problem import FOR_MANY_CLASSES, ProblemSettings
from sgdlab.wording import brief, counted, label, listed

_LONGEST = 40  # of a label: every row takes the room of the longest


class Target(NamedTuple):
    y: NDArray[Any]  # numbers; −1 and +1 for two classes; the labels themselves for more
    classes: int = 0
    names: tuple[str, ...] = ()  # of −1 and +1


def target_of(column: pd.Series, settings: ProblemSettings, report: list[str]) -> Target:
    classifies = settings.model_type.classifies
    if not (settings.positive or names_classes(column) if classifies is None else classifies):
        return _amounts(column, settings, report)
    positive = settings.positive
    if column.dtype == float:
        numbers_in(column)
        with suppress(ValueError):
            positive = label(float(positive))  # +1 and 1.0 both name the class 1
    codes, values = pd.factorize(column, sort=True)
    classes, target = [label(value) for value in values], f"The target {brief(column.name)}"
    if len(classes) == 1:
        raise InputError(f"{target} has only one class, {listed(classes)}: choose a target with two or more.")
    if positive or len(classes) == 2:
        return _against_the_rest(codes, classes, positive, target, report)
    has = f"{target} has {len(classes):,} classes ({listed(classes)})"
    if len(classes) > min(MOST_CLASSES, max(10, len(column) / 2)):
        raise InputError(
            f"{has}, too many to fit: use the ridge model for a number, or set `positive` "
            "to fit one class against the rest."
        )
    if not settings.model_type.many_classes:
        raise Doubt(
            f"{has} and this model takes two: set model = {FOR_MANY_CLASSES!r} to fit them all, set `positive` to fit "
            "one against the rest, or use the ridge model for a number.",
            [all_classes(len(classes))],
        )
    report.append(f"{has}.")
    labels = [name if len(name) <= _LONGEST else f"{name[:_LONGEST]}… {k}" for k, name in enumerate(classes)]
    return Target(column.to_numpy() if column.dtype == float else np.array(labels)[codes], len(classes))


def all_classes(count: int) -> tuple[str, dict[str, str]]:
    """An offer, as a label and the settings that take it up."""
    return f"Fit all {count:,} classes with {FOR_MANY_CLASSES}", {"model": FOR_MANY_CLASSES, "positive": ""}


def _against_the_rest(codes: Ints, classes: list[str], positive: str, target: str, report: list[str]) -> Target:
    named = [name for name in classes if name.casefold() == positive.strip().casefold()]
    if positive and positive not in classes and len(named) != 1:
        raise InputError(f"{target} has no class {brief(positive)}: set `positive` to one of {listed(classes)}.")
    index = classes.index(positive if positive in classes else named[0]) if positive else 1
    chosen, is_positive = classes.pop(index), codes == index
    report.append(
        f"{target} is +1 for {brief(chosen)} ({counted(is_positive.sum(), 'row')}) "
        f"and −1 for {listed(classes)} ({counted((~is_positive).sum(), 'row')})."
    )
    return Target(np.where(is_positive, 1.0, -1.0), 2, (classes[0] if len(classes) == 1 else "the rest", chosen))


def _amounts(column: pd.Series, settings: ProblemSettings, report: list[str]) -> Target:
    if column.dtype == "category":
        raise InputError(
            f"The target {brief(column.name)} holds text ({listed(column.unique(), 4)}) and this model needs "
            "numbers: choose a model for classes, or another target."
        )
    report.append(f"The target is {brief(column.name)}.")
    if count := class_count(column):
        remedy = "name it in `categorical`" if settings.model_type.many_classes else f"set model = {FOR_MANY_CLASSES!r}"
        report.append(f"It has only {count} whole values: if they name classes, {remedy}.")
    return Target(numbers_in(column))


def centred(y: Floats, n: int, settings: ProblemSettings, report: list[str]) -> Floats:
    """By the first `n` values. Outliers drag the mean, which a robust loss is there to prevent."""
    name, middle = ("mean", np.mean) if settings.quadratic else ("median", np.median)
    report.append(f"Centred the target by subtracting its training {name}, {(centre := middle(y[:n])):.6g}.")
    return y - centre
