"""A table's columns that are stored without their zeros."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from sgdlab.arrays import Floats
from sgdlab.data.limits import ReadLimits

NAME_BYTES = 140  # a column's name, with its entries in a dictionary and a tuple
_FEW_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class SparseColumns:
    matrix: csr_array
    places: dict[str, int]  # by name, in order

    @classmethod
    def numbered(cls, matrix: csr_array, first: int) -> Self:
        return cls(matrix, {f"x{first + j}": j for j in range(matrix.shape[1])})

    @property
    def nbytes(self) -> int:
        matrix = self.matrix
        return matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes + NAME_BYTES * len(self.places)

    def cheap_to_write_out(self, columns: int) -> bool:
        """Whether so many columns would be small with their zeros, or hardly larger than they are without."""
        return columns <= 2000 and self.matrix.shape[0] * columns <= max(_FEW_CELLS, 3 * self.matrix.nnz)

    def holding(self, values: Floats) -> list[str]:
        """The columns that may hold one of these values."""
        found = set(self.matrix.indices[np.isin(self.matrix.data, values)].tolist())
        return [name for name, j in self.places.items() if j in found] if 0 not in values else list(self.places)

    def select(self, names: Sequence[str], rows: slice | np.ndarray) -> csr_array:
        return self.matrix[rows][:, [self.places[name] for name in names]]

    def written_out(self, names: Sequence[str], lines: pd.Index, limits: ReadLimits) -> pd.DataFrame:
        """These columns of the first rows, with their zeros."""
        limits.check_shape(len(lines), len(names), "With its zeros written out, the table")
        return pd.DataFrame(self.select(names, slice(len(lines))).toarray("F"), lines, list(names), copy=False)
