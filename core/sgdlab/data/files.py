"""Your own file: CSV and its relatives, xlsx or LIBSVM, plain or compressed. The contents decide, not the name."""

import hashlib
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from sgdlab.data.dataset import Dataset
from sgdlab.data.limits import ReadLimits
from sgdlab.data.prepare import prepare
from sgdlab.data.reading import libsvm, raw
from sgdlab.data.reading.columns import typed_frame, unsuitable_columns
from sgdlab.data.reading.delimited import read_delimited
from sgdlab.data.reading.workbook import read_workbook
from sgdlab.data.table import Table
from sgdlab.errors import InputError
from sgdlab.settings import ProblemSettings, RunSettings
from sgdlab.wording import label

__all__ = ["ReadLimits", "Table", "load", "read_file", "read_table"]

_DEFAULT_LIMITS = ReadLimits()


def load(
    path: str | os.PathLike[str],
    model: str = "logistic",
    target: str | None = None,
    *,
    features: Sequence[str] | None = None,
    positive: str | float | None = None,
    standardize: bool | None = None,
    intercept: bool = True,
    holdout: float = 0.0,
    seed: int = 0,
) -> Dataset:
    """Rows ready for `model`, with a `.report` of what was done to them.

    `target` defaults to the last column, and `features` to all others but identifiers and dates.
    `positive` names the class to fit against the rest.
    """
    settings = ProblemSettings.of({
        "dataset": "file", "model": model, "target": "" if target is None else target,
        "features": () if features is None else features, "positive": "" if positive is None else label(positive),
        "standardize": standardize, "intercept": intercept, "holdout": holdout,
    })  # fmt: skip
    seed = RunSettings(seed=seed).seed
    return prepare(_table(*_file_content(path, _DEFAULT_LIMITS), "", _DEFAULT_LIMITS, settings), settings, seed)


def read_file(
    path: str | os.PathLike[str], limits: ReadLimits = _DEFAULT_LIMITS, settings: ProblemSettings | None = None
) -> Table:
    """The parsed file, for `compare` and `sweep` on an experiment that names it."""
    return read_table(*_file_content(path, limits), limits, settings)


def _file_content(path: str | os.PathLike[str], limits: ReadLimits) -> tuple[bytes, str]:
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


def _table(content: bytes, name: str, digest: str, limits: ReadLimits, settings: ProblemSettings) -> Table:
    notes: list[str] = []
    frame, unsuitable, scaled = _parsed(raw.decompressed(content, limits), limits, notes)
    return Table(
        name,
        frame,
        digest,
        tuple(notes),
        unsuitable,
        limits,
        scaled,
        settings,
        partial(_table, content, name, digest, limits),
    )


def _parsed(content: bytes, limits: ReadLimits, notes: list[str]) -> tuple[pd.DataFrame, dict[str, str], bool]:
    if content.startswith(b"PK\x03\x04"):
        grid = read_workbook(content, limits, notes)
    elif libsvm.recognises(text := raw.as_utf8(content, notes)):
        return libsvm.read_libsvm(text, limits, notes), {}, True  # sparse columns are features all the same
    else:
        grid = read_delimited(text, limits, notes)
    frame = typed_frame(grid, notes)
    return frame, unsuitable_columns(frame), False
