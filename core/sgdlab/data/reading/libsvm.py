"""LIBSVM text: a label, then index:value pairs. scikit-learn's reader names no line and refuses unsorted indices."""

import io
import re

import numpy as np
import pandas as pd

from sgdlab import interrupts
from sgdlab.data.limits import ReadLimits
from sgdlab.data.reading.raw import count_lines
from sgdlab.errors import InputError
from sgdlab.wording import brief

_NUMBER = r"[+-]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?+[0-9]++)?+"
_PAIR = rf"[0-9]{{1,15}}+:{_NUMBER}"
_ROW = re.compile(rf"({_NUMBER})(?:\s++qid:[0-9]++)?+((?:\s++{_PAIR})*+)", re.ASCII)
_COUNTS = re.compile(r"[0-9]++(?:[ \t]++[0-9]++){1,2}")  # of rows, features and classes
_OPENING = re.compile(
    rf"(?:\s*+(?:#.*+|(?:{_COUNTS.pattern}|{_NUMBER})[ \t]*+\n))*+\s*+{_NUMBER}(?:,[0-9]++)*+[ \t]++(?:qid|-?[0-9]++):"
    rf"|.*+\s++{_NUMBER}(?:[ \t]++{_PAIR}){{3}}"  # below a title, which is then named as the fault
)


def recognises(text: bytes) -> bool:
    return bool(_OPENING.match(text[:100_000].decode(errors="ignore")))


def read_libsvm(text: bytes, limits: ReadLimits, notes: list[str]) -> pd.DataFrame:
    limits.check_shape(count_lines(text), 1)
    lines, labels = [], []
    rows: list[tuple[np.ndarray, np.ndarray]] = []
    first, last = 1, 0
    for line, content in enumerate(map(bytes.decode, io.BytesIO(text)), 1):
        if not (content := content.partition("#")[0].strip()):
            continue
        if not rows and _COUNTS.fullmatch(content):
            notes.append(f"Skipped line {line}, which holds counts and no example.")
            continue
        interrupts.check()
        limits.check_shape(1, content.count(":"), f"Line {line}")
        if not (match := _ROW.fullmatch(content)):
            start = _ROW.match(content)
            raise InputError(
                f"Line {line} is not LIBSVM at {brief(content[start.end() if start else 0 :].split()[0])}: "
                "write one number as the label, then pairs such as 3:0.5."
            )
        words = match[2].replace(":", " ").split()
        indices = list(map(int, words[::2]))
        if len(set(indices)) < len(indices):
            raise InputError(f"Line {line} gives the same index twice: keep one value for each feature.")
        first, last = min([first, *indices]), max([last, *indices])
        limits.check_shape(len(rows) + 1, last - first + 2, f"With its zeros written out, up to line {line} the table")
        lines.append(line)
        labels.append(float(match[1]))
        rows.append((np.array(indices, np.int32), np.array(words[1::2], float)))
    dense = np.zeros((len(rows), last - first + 2), order="F")
    for row, (columns, values) in zip(dense, rows, strict=True):
        row[columns - first] = values
    dense[:, -1] = labels
    notes.append(f"Read as LIBSVM, with features {first} to {last}; absent entries are 0.")
    names = [*(f"x{j}" for j in range(first, last + 1)), "label"]
    return pd.DataFrame(dense, pd.Index(lines, name="line"), names, copy=False)
