"""Array types and helpers shared by the whole package."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgdlab import interrupts

Floats = NDArray[np.float64]
Matrix = Any  # a NumPy array, or a SciPy csr_array
Ints = NDArray[np.int64]
RowNumbers = NDArray[np.uint32]  # unsigned, so compiled code skips the test for negative indices
EPS = float(np.finfo(float).eps)


def read_only[A: NDArray[Any]](array: A) -> A:
    """A view that cannot be written. Kernels always get data this way, or each kind of array would compile anew."""
    view = array.view()
    view.flags.writeable = False
    return view


def blocks(count: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` that cover `count` items. Long work can be abandoned between them."""
    size = max(1, size)
    for start in range(0, count, size):
        interrupts.check()
        yield slice(start, start + size)


def aligned_zeros(d: int) -> Floats:
    """A vector that starts on a cache line. One that straddles lines is markedly slower to write and read back."""
    spare = np.zeros(d + 8)
    first = -spare.ctypes.data % 64 // 8
    return spare[first : first + d]


def is_sparse(X: Matrix) -> bool:
    return not isinstance(X, np.ndarray)


def dense(X: Matrix) -> Floats:
    return X.toarray() if is_sparse(X) else X


def transposed(X: Matrix) -> Matrix:
    """Laid out row by row. Copying strips that fit in the processor's cache is several times as fast as one copy."""
    if is_sparse(X):
        return X.T.tocsr()
    result = np.empty(X.shape[::-1])
    for rows in blocks(len(X), 128):
        result[:, rows] = X[rows].T
    return result


@np.errstate(all="ignore")
def squared_sums(X: Matrix, axis: int) -> Floats:
    """Of each column (axis 0), or of each row (axis 1)."""
    if not is_sparse(X):
        return np.vecdot(X, X) if axis else np.einsum("ij,ij->j", X, X)
    return type(X)((X.data**2, X.indices, X.indptr), X.shape).sum(axis=axis)
