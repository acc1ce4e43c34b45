"""LIBSVM text: a label, then index:value pairs. scikit-learn's reader names no line and refuses unsorted indices."""

import io
import re
from array import array

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from sgdlab import interrupts
from sgdlab.data.limits import ReadLimits
from sgdlab.data.reading.raw import count_lines
from sgdlab.data.sparse import SparseColumns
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


def read_libsvm(text: bytes, limits: ReadLimits, notes: list[str]) -> tuple[SparseColumns, pd.DataFrame]:
    """The features, and the label by line."""
    limits.check_sparse(count_lines(text), 1, text.count(b":"))
    lines, labels, ends, pairs = array("q"), array("d"), array("q", [0]), array("d")
    for line, content in enumerate(map(bytes.decode, io.BytesIO(text)), 1):
        if not (content := content.partition("#")[0].strip()):
            continue
        if not lines and _COUNTS.fullmatch(content):
            notes.append(f"Skipped line {line}, which holds counts and no example.")
            continue
        interrupts.check()
        if not (match := _ROW.fullmatch(content)):
            start = _ROW.match(content)
            raise InputError(
                f"Line {line} is not LIBSVM at {brief(content[start.end() if start else 0 :].split(None, 1)[0])}: "
                "write one number as the label, then pairs such as 3:0.5."
            )
        pairs.frombytes(np.fromstring(match[2].replace(":", " "), sep=" ").tobytes())
        lines.append(line)
        labels.append(float(match[1]))
        ends.append(len(pairs) // 2)
    indices, values = np.frombuffer(pairs).reshape(-1, 2).T
    first, last = int(indices.min(initial=1)), int(indices.max(initial=0))
    shape = len(lines), last - first + 1
    limits.check_sparse(*shape, len(values))
    matrix = csr_array((values.copy(), indices.astype(np.int32) - first, np.array(ends, np.int32)), shape)
    matrix.sum_duplicates()
    if matrix.nnz < len(values):
        line = lines[np.argmax(matrix.indptr != ends) - 1]
        raise InputError(f"Line {line} gives the same index twice: keep one value for each feature.")
    matrix.eliminate_zeros()
    notes.append(f"Read as LIBSVM, with features {first} to {last}; absent entries are 0.")
    frame = pd.DataFrame({"label": np.array(labels)}, pd.Index(np.array(lines), name="line"))
    return SparseColumns.numbered(matrix, first), frame
