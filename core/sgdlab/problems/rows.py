"""How compiled code reads a matrix, dense or sparse: one row at a time."""

from typing import Any

import numpy as np

from sgdlab.arrays import Floats, Ints, Matrix, RowNumbers, is_sparse, read_only
from sgdlab.compiling import Part, inlined, prefetch

_FLOATS_A_CACHE_LINE = 8
_MOST_PREFETCHED = 256  # further along a row, the processor has seen the pattern by itself


@inlined
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@inlined
def add_scaled(target: Floats, scale: float, source: Floats) -> None:
    for j in range(len(target)):
        target[j] += scale * source[j]


@inlined
def fill(target: Floats, value: float) -> None:
    for j in range(len(target)):
        target[j] = value


@inlined
def copy_into(target: Floats, source: Floats) -> None:
    for j in range(len(target)):
        target[j] = source[j]


class Row(Part):
    entries: Floats

    def column_of(self, place: int) -> Any:
        return place

    def times(self, w: Floats) -> float:
        total = 0.0
        for place in range(len(self.entries)):
            total += self.entries[place] * w[self.column_of(place)]
        return total

    def add_to(self, target: Floats, scale: float) -> None:
        for place in range(len(self.entries)):
            target[self.column_of(place)] += scale * self.entries[place]


class SparseRow(Row):
    columns: RowNumbers

    def column_of(self, place: int) -> Any:
        return self.columns[place]


class Dense(Part):
    matrix: Floats
    d: int

    def row(self, i: int) -> Row:
        return Row(self.matrix[i])

    def load_soon(self, i: int) -> None:
        for j in range(0, min(self.d + _FLOATS_A_CACHE_LINE - 1, _MOST_PREFETCHED), _FLOATS_A_CACHE_LINE):
            prefetch(self.matrix, i * self.d + j)


class Sparse(Part):
    entries: Floats
    columns: RowNumbers
    starts: Ints
    d: int

    def row(self, i: int) -> Row:
        first, end = self.starts[i], self.starts[i + 1]
        return SparseRow(self.entries[first:end], self.columns[first:end])

    def load_soon(self, i: int) -> None:
        first = self.starts[i]
        for place in range(first, min(self.starts[i + 1], first + _MOST_PREFETCHED), _FLOATS_A_CACHE_LINE):
            prefetch(self.entries, place)
            prefetch(self.columns, place)


def rows_of(X: Matrix) -> Dense | Sparse:
    if not is_sparse(X):
        return Dense(read_only(np.ascontiguousarray(X)), X.shape[1])
    X = X.tocsr()
    columns = X.indices.astype(np.int32, copy=False).view(np.uint32)
    return Sparse(read_only(X.data), read_only(columns), X.indptr.astype(np.int64), X.shape[1])
