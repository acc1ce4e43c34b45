"""Formats that declare their columns' names and types: data frames, arrays, Parquet and ARFF."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy from scipy.sparse import csr_array
lazy from sklearn.externals import _arff

from sgdlab.data.dataset import Dataset
from sgdlab.data.limits import ReadLimits
from sgdlab.data.reading.grid import Cells
from sgdlab.data.reading.layout import NO_ROWS
from sgdlab.data.reading.raw import count_lines
from sgdlab.data.sparse import SparseColumns
from sgdlab.errors import InputError
from sgdlab.wording import label

_ARFF = re.compile(rb"(?:\s*+%.*+)*+\s*+@relation\s", re.I)
_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*+@attribute[ \t]++('.*?'|".*?"|[^\s{]++)[ \t]*+(.*)""")


def read_frame(frame: pd.DataFrame, limits: ReadLimits) -> Cells:
    """Its index is no column."""
    limits.check_shape(*frame.shape)
    if not len(frame):
        raise InputError(NO_ROWS)
    columns = [_cells(column) for _, column in frame.items()]
    return Cells([str(name) for name in frame], columns, pd.RangeIndex(1, len(frame) + 1, name="row"))


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":
        return pa.array(column.to_numpy(float, na_value=np.nan))
    if column.dtype.kind == "m":
        return _cells(column.dt.total_seconds())
    words = column.astype(object).map(label, na_action="ignore").fillna("")
    cells = pa.array(words.tolist(), pa.string())
    return cells.dictionary_encode() if column.dtype == "category" else cells


def read_arrays(pair: tuple[Any, ...], limits: ReadLimits) -> tuple[SparseColumns, pd.DataFrame]:
    """A SciPy matrix and its targets, as if they had been saved as LIBSVM."""
    if len(pair) != 2 or not hasattr(pair[0], "tocsr"):
        raise InputError("A tuple must hold a SciPy sparse matrix and its targets. For arrays, use Dataset(X, y).")
    X, y = pair
    limits.check_sparse(X.shape[0], X.shape[-1], X.nnz)
    rows = Dataset(X, y)
    labels = pd.Categorical(rows.y) if rows.y.dtype.kind == "U" else rows.y
    frame = pd.DataFrame({"label": labels}, pd.RangeIndex(1, rows.n + 1, name="row"))
    return SparseColumns.numbered(csr_array(rows.X), 1), frame


def read_parquet(content: bytes, limits: ReadLimits) -> Cells:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        limits.check_shape(file.metadata.num_rows, len(file.schema_arrow))
        size = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
        limits.check_bytes(size, "Once decompressed, the file")
        batches, size = [], 0
        for batch in file.iter_batches(2048, use_threads=False):  # repeated text is stored once, and grows here
            batches.append(batch)
            size += sum(column.nbytes for column in batch.columns if not pa.types.is_primitive(column.type))
            limits.check_bytes(size, "With its repeated text written out, the file")
        frame = pa.Table.from_batches(batches, file.schema_arrow).to_pandas()
    except InputError:
        raise
    except pa.ArrowException, OSError, ValueError, LookupError, TypeError:
        raise InputError("The Parquet file is damaged or cut short: download or save it again.") from None
    return read_frame(frame, limits)


def is_arff(text: bytes) -> bool:
    return bool(_ARFF.match(text))


def read_arff(text: bytes, limits: ReadLimits) -> Cells:
    """By the reader that scikit-learn carries: SciPy's takes no text, no accents and no sparse rows."""
    source, attributes = _ATTRIBUTE.subn(_plain_attribute, text.decode())
    source = re.sub(r"(?im)^[ \t]*+@relation\s.*", "@relation table", source, count=1)
    limits.check_shape(count_lines(text) - attributes, attributes)
    try:
        content = _arff.loads(source)
    except (_arff.ArffException, ValueError, IndexError) as error:
        raise InputError(f"The ARFF file cannot be read: {str(error)[:200].rstrip('.')}.") from None
    kinds = dict(content["attributes"])
    types = {name: "category" if isinstance(kind, list) else float for name, kind in kinds.items() if kind != "STRING"}
    return read_frame(pd.DataFrame(content["data"], columns=list(kinds)).astype(types), limits)


def _plain_attribute(match: re.Match[str]) -> str:
    """The library takes no dates, and would cut the decimals off a column declared as integer."""
    kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", re.sub(r"(?i)^date\b.*", "string", match[2]))
    return f"@attribute {match[1]} {kind}"
