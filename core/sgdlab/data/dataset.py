"""Training rows, checked once and then trusted."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from sgdlab.arrays import Floats, Matrix, is_sparse, squared_sums
from sgdlab.errors import InputError

#: Squares and products of entries this large still fit in a float.
LARGEST_ENTRY = 1e50


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Arrays used exactly as given. `y` holds numbers, or labels for a classifier. A SciPy matrix stays sparse.

    A float64, row-major `X` is not copied, so leave it unchanged while a Problem uses it.
    """

    X: Matrix
    y: NDArray[Any]
    w_true: Floats | None = None
    holdout: Dataset | None = None
    model: str | None = None  # the model that the rows were prepared for
    feature_names: tuple[str, ...] = ()
    report: tuple[str, ...] = ()  # what was done to the data, a sentence each
    credit: str = ""
    intercept: bool = False  # the last column is the constant one, which takes no L1 penalty or constraint
    labelled: bool = False  # y names classes, even where it holds numbers
    class_names: tuple[str, ...] = ()  # in the order of y's values, where those only stand for them
    squared_norms: Floats = field(init=False)  # ‖x_i‖² for each row

    def __post_init__(self) -> None:
        X, y = as_matrix(self.X), np.asanyarray(self.y)
        if X.ndim != 2 or 0 in X.shape:
            raise InputError(f"X has shape {X.shape}: it needs two axes, with at least one row and one column.")
        y = y[:, 0] if y.shape[1:] == (1,) else y
        if y.shape != X.shape[:1]:
            raise InputError(f"X has {X.shape[0]} rows but y has shape {y.shape}: give one target for each row.")
        squared_norms = squared_sums(X, axis=1)
        if not squared_norms.max() <= LARGEST_ENTRY**2:  # one pass finds the L_i and any NaN
            require_finite("X", X)
        vars(self).update(X=X, y=_targets(y), squared_norms=squared_norms)
        vars(self)["labelled"] = self.labelled or self.y.dtype.kind == "U"
        if self.w_true is not None:  # for several classes, a row for each
            rows = [weights("w_true", row, self.d) for row in np.atleast_2d(self.w_true)]
            vars(self)["w_true"] = np.array(rows) if len(rows) > 1 else rows[0]
        if self.holdout is not None and self.holdout.d != self.d:
            raise InputError(f"The held-out rows have {self.holdout.d} columns and X has {self.d}: they must match.")

    @property
    def n(self) -> int:
        return self.X.shape[0]

    @property
    def d(self) -> int:
        return self.X.shape[1]

    @property
    def sparse(self) -> bool:
        return is_sparse(self.X)

    @property
    def entries(self) -> int:
        """How many numbers X stores: all of them, or the nonzeros."""
        return self.X.size

    @property
    def nbytes(self) -> int:
        stored = 12 * self.entries + 8 * self.n if self.sparse else self.X.nbytes
        return stored + self.y.nbytes + self.squared_norms.nbytes + (self.holdout.nbytes if self.holdout else 0)

    @property
    def all_targets(self) -> NDArray[Any]:
        """The training rows', then the held-out rows'. Classes are numbered over both, so that they agree."""
        return np.concatenate([self.y, self.holdout.y]) if self.holdout else self.y

    def sorted_by_target(self) -> Self:
        order = np.argsort(self.y, kind="stable")
        return replace(self, X=self.X[order], y=self.y[order])

    def __repr__(self) -> str:
        return f"Dataset({self.n} rows × {self.d} features)"


def as_matrix(X: Any) -> Matrix:
    if not hasattr(X, "tocsr"):
        return numbers("X", X)
    if np.iscomplexobj(X):
        raise InputError("X must hold real numbers: they are complex.")
    X = sparse.csr_array(X, dtype=np.float64)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def numbers(name: str, values: Any) -> Floats:
    if hasattr(values, "toarray"):
        raise InputError(f"{name} is a sparse matrix: pass {name}.toarray().")
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        floats, given = np.ascontiguousarray(values, dtype=np.float64), np.asarray(values)
        if np.ma.isMaskedArray(values) and values.mask.any():
            return np.where(values.mask, np.nan, floats)
        return np.where(given != given, np.nan, floats) if given.dtype.kind in "mMO" else floats  # NaT is like NaN
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers: {error}.") from None


def weights(name: str, values: Any, d: int) -> Floats:
    w = numbers(name, values)
    if w.shape != (d,):
        raise InputError(f"{name} has shape {w.shape}: give one number for each of the {d} weights.")
    require_finite(name, w)
    return w


def require_finite(name: str, values: Matrix) -> None:
    fine = np.abs(values.data if is_sparse(values) else values) <= LARGEST_ENTRY
    if not fine.all():
        first = np.argmin(fine)
        place = (
            tuple(axis[first] for axis in values.tocoo().coords)
            if is_sparse(values)
            else np.unravel_index(first, values.shape)
        )
        where = ", ".join(f"{axis} {index}" for axis, index in zip(("row", "column"), place, strict=False))
        raise InputError(
            f"{name} holds {values[place]} at {where} (counting from 0): "
            f"every entry must be finite and at most {LARGEST_ENTRY:g} in size."
        )


def _targets(y: NDArray[Any]) -> NDArray[Any]:
    if y.dtype.kind in "US" or (y.dtype.kind in "OT" and any(isinstance(label, str) for label in y)):
        labels = (y.astype(str) if y.dtype.kind == "S" else y).tolist()  # a masked label becomes None
        for row, label in enumerate(labels):
            if not isinstance(label, str):
                raise InputError(f"y holds {label} at row {row} (counting from 0): every row needs a label.")
        try:
            y = np.array([float(label.replace("−", "-")) for label in labels])  # as text, "+1" would sort below "-1"
        except ValueError:
            return np.array(labels)
    y = numbers("y", y)
    require_finite("y", y)
    return y
