"""How large a file may be."""

from collections.abc import Iterable
from dataclasses import dataclass

from sgdlab.errors import InputError


@dataclass(frozen=True)
class ReadLimits:
    bytes: int = 2_000_000_000  # also after decompression
    rows: int = 5_000_000
    columns: int = 20_000
    cells: int = 100_000_000  # also after one-hot encoding; of sparse rows, only the nonzeros count

    def check_bytes(self, size: int, what: str = "The file") -> None:
        if size > self.bytes:
            raise InputError(f"{what} is larger than the limit of {self.bytes:,} bytes: keep fewer rows or columns.")

    def check_shape(
        self, rows: int, columns: int, what: str = "The table", remedy: str = "keep fewer rows or columns"
    ) -> None:
        sizes = (columns, self.columns, "columns"), (rows, self.rows, "rows"), (rows * columns, self.cells, "cells")
        _check(sizes, what, remedy)

    def check_sparse(self, rows: int, columns: int, nonzeros: int, what: str = "The table") -> None:
        """A sparse column costs only its name and its weight, so there may be a hundred times as many."""
        sizes = (columns, 100 * self.columns, "columns"), (rows, self.rows, "rows"), (nonzeros, self.cells, "nonzeros")
        _check(sizes, what, "keep fewer rows or columns")


def _check(sizes: Iterable[tuple[int, int, str]], what: str, remedy: str) -> None:
    for size, most, unit in sizes:
        if size > most:
            raise InputError(f"{what} has {size:,} {unit}, above the limit of {most:,}: {remedy}.")
