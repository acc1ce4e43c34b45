"""Your own file or data frame. A file's contents decide its format, not its name."""

import hashlib
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sgdlab import interrupts
from sgdlab.data.dataset import Dataset
from sgdlab.data.limits import ReadLimits
from sgdlab.data.prepare import prepare
from sgdlab.data.reading import declared, libsvm, raw, workbook
from sgdlab.data.reading.choices import Choices
from sgdlab.data.reading.columns import column_names, typed_frame
from sgdlab.data.reading.delimited import read_delimited
from sgdlab.data.reading.grid import Cells
from sgdlab.data.reading.suitability import unsuitable_columns
from sgdlab.data.sparse import SparseColumns
from sgdlab.data.table import LEFT_OUT, Table
from sgdlab.errors import InputError
from sgdlab.settings import ProblemSettings, RunSettings
from sgdlab.settings.problem import FOR_MANY_CLASSES
from sgdlab.wording import label

__all__ = ["ReadLimits", "Table", "load", "read_file", "read_table"]

type InMemory = pd.DataFrame | tuple[Any, Any]
_DEFAULT_LIMITS = ReadLimits()


def load(
    path: str | os.PathLike[str] | InMemory,
    model: str | None = None,
    target: str | None = None,
    *,
    features: Sequence[str] | None = None,
    positive: str | float | None = None,
    standardize: bool | None = None,
    intercept: bool = True,
    holdout: float = 0.0,
    seed: int = 0,
    header: int | None = None,
    decimal: str = "auto",
    missing: str | float | Sequence[str | float] = (),
    numeric: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    left_out: str | Sequence[str] = (),
) -> Dataset:
    """Rows ready for `model`, with a `.report` of what was done to them.

    `path` may also be a data frame, or a pair of a SciPy sparse matrix and its targets.
    `model` defaults to softmax where the target names three classes or more, and else to logistic.
    `target` defaults to the last column, and `features` to all others but identifiers and dates.
    `positive` names the class to fit against the rest.

    The last six overrule the reader: the header's line (from 1, or 0 for none), the decimal mark ("point" or "comma"),
    more codes for missing values, and the columns that are numbers, categories or not to be used.
    """
    settings = ProblemSettings.of({
        "dataset": "file", "model": model or ProblemSettings.model, "target": "" if target is None else label(target),
        "features": () if features is None else _names(features), "standardize": standardize, "intercept": intercept,
        "positive": "" if positive is None else label(positive), "holdout": holdout,
        "header": header, "decimal": "point" if decimal == "." else "comma" if decimal == "," else decimal,
        "missing": _names(missing), "numeric": _names(numeric), "categorical": _names(categorical),
        "left_out": _names(left_out),
    })  # fmt: skip
    seed = RunSettings(seed=seed).seed
    source, name = (path, "data") if isinstance(path, pd.DataFrame | tuple) else _file_content(path, _DEFAULT_LIMITS)
    table = _table(source, name, "", _DEFAULT_LIMITS, settings)
    if not (model or settings.positive) and table.suggested_model(settings.target) == FOR_MANY_CLASSES:
        settings = settings.replace(model=FOR_MANY_CLASSES)
    return prepare(table, settings, seed)


def _names(names: Any) -> list[str]:
    return [label(name) for name in (names if np.iterable(names) and not isinstance(names, str) else [names])]


def read_file(
    path: str | os.PathLike[str], limits: ReadLimits = _DEFAULT_LIMITS, settings: ProblemSettings | None = None
) -> Table:
    """The parsed file, for `compare` and `sweep` on an experiment that names it."""
    return read_table(*_file_content(path, limits), limits, settings)


def _file_content(path: str | os.PathLike[str], limits: ReadLimits) -> tuple[bytes, str]:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A path is needed, not a {type(path).__name__}. For arrays, use Dataset(X, y).")
    try:
        path = Path(path).expanduser()
        limits.check_bytes(size := path.stat().st_size)
        with path.open("rb") as file:
            content = file.read() if size else raw.read_within(file, limits)  # a pipe tells no size
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from None
    return content, path.name


def read_table(
    content: bytes, name: str, limits: ReadLimits = _DEFAULT_LIMITS, settings: ProblemSettings | None = None
) -> Table:
    limits.check_bytes(len(content))
    return _table(content, name, hashlib.sha256(content).hexdigest()[:16], limits, settings or ProblemSettings())


def _table(source: bytes | InMemory, name: str, digest: str, limits: ReadLimits, settings: ProblemSettings) -> Table:
    notes: list[str] = []
    parsed = _parsed(source, settings.header, limits, notes)
    interrupts.check()
    if isinstance(parsed, Cells):
        if len(parsed.columns) < 2:
            raise InputError("The file has only one column: it needs at least one feature and a target.")
        choices = Choices(settings, column_names(parsed, notes))
        frame = choices.applied(typed_frame(parsed, choices, notes), notes)
        choices.doubt_codes(frame)
        unsuitable, sparse = unsuitable_columns(frame, choices), None
    else:  # LIBSVM was written for fitting, so every column is a feature as it stands
        sparse, frame = parsed
        choices = Choices(settings, [*sparse.places, *frame])
        changed = choices.categorical.union(sparse.holding(choices.codes)) - set(frame)
        frame = choices.applied(
            pd.concat([sparse.written_out(sorted(changed), frame.index, limits), frame], axis=1), notes
        )
        unsuitable = dict.fromkeys(choices.left_out, LEFT_OUT)
    again = partial(_table, source, name, digest, limits)
    return Table(
        name, frame, digest, tuple(notes), unsuitable, limits, sparse, settings, choices.doubts, again, len(source)
    )


def _parsed(
    source: bytes | InMemory, header: int | None, limits: ReadLimits, notes: list[str]
) -> Cells | tuple[SparseColumns, pd.DataFrame]:
    if isinstance(source, pd.DataFrame):
        return declared.read_frame(source, limits)
    if isinstance(source, tuple):
        return declared.read_arrays(source, limits)
    content = raw.unpacked(source, limits, notes)
    if content.startswith(workbook.SIGNATURES):
        return workbook.read_workbook(content, header, limits, notes)
    if content.startswith(b"PAR1\x15"):
        return declared.read_parquet(content, limits)
    text = raw.as_utf8(content, notes)
    interrupts.check()
    if declared.is_arff(text):
        return declared.read_arff(text, limits)
    if libsvm.recognises(text):
        return libsvm.read_libsvm(text, limits, notes)
    return read_delimited(text, header, limits, notes)
