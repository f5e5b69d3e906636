"""NumPy and SciPy arrays as the library's datasets, without a copy where their layout allows."""

from collections.abc import Callable
from ctypes import addressof, c_char
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ._library import DataError, Handle, call, lib

type Array = NDArray[Any]
type Matrix = Any  # an array, a data frame or a sparse matrix

REALS = {np.dtype("float32"): 1, np.dtype("float64"): 2}
_INTEGERS = {np.dtype("int32"): 3, np.dtype("int64"): 4}
_ROW_MAJOR, _COLUMN_MAJOR = 1, 2


def address(array: Any) -> int:
    """The first way takes a fifth of the time, but needs a writable array in C's order."""
    if array.flags.carray and array.size:
        return addressof(c_char.from_buffer(array))
    return int(array.ctypes.data)


def _describe_dense(x: Array) -> tuple[Any, tuple[int, ...]]:
    """What must stay alive, and the arguments that describe it. A slice keeps its strides."""
    (rows, columns), (down, across), size = x.shape, x.strides, x.itemsize
    if x.flags.aligned and across == size and down >= columns * size:
        return x, (address(x), REALS[x.dtype], _ROW_MAJOR, rows, columns, down // size)
    if x.flags.aligned and down == size and across >= rows * size:
        return x, (address(x), REALS[x.dtype], _COLUMN_MAJOR, rows, columns, across // size)
    x = x.copy()
    return x, (address(x), REALS[x.dtype], _ROW_MAJOR, rows, columns, 0)


def _describe_sparse(x: Matrix) -> tuple[Any, tuple[int, ...]]:
    """The same for compressed rows."""
    kind = np.promote_types(x.indices.dtype, x.indptr.dtype)
    values = np.ascontiguousarray(x.data)
    indices, starts = np.ascontiguousarray(x.indices, kind), np.ascontiguousarray(x.indptr, kind)
    if len(starts) != x.shape[0] + 1 or starts[-1] > min(len(values), len(indices)):
        raise ValueError("the sparse matrix's arrays do not fit its shape")
    arrays = address(values), REALS[values.dtype], address(indices), address(starts)
    return (values, indices, starts), (*arrays, _INTEGERS[kind], *x.shape)


def pass_rows[T](
    x: Matrix, use: Callable[[Any, Any, tuple[int, ...]], T], dense: Any, csr: Any
) -> T:
    """Gives `use` the function for rows of this form, their owner and the arguments for them.

    SciPy adds up a repeated entry, which the library refuses. Only then is a copy made.
    """
    if isinstance(x, np.ndarray):
        return use(dense, *_describe_dense(x))
    try:
        return use(csr, *_describe_sparse(x))
    except DataError:
        summed = x.copy()
        summed.check_format()
        summed.sum_duplicates()
        if summed.nnz == x.nnz:
            raise
    return use(csr, *_describe_sparse(summed))


def _unusable(labels: Array) -> ValueError:
    kinds = sorted({type(label).__name__ for label in labels.tolist()})
    found = "continuous" if labels.dtype.kind == "f" else f"{labels.dtype} ({', '.join(kinds)})"
    return ValueError(
        f"Unknown label type: {found}. Labels must be an array of whole numbers that fit int64, "
        "or all text, and none may be missing."
    )


class Dataset(Handle):
    owner: Any = None  # of the memory that it borrows

    @classmethod
    def borrow(cls, x: Matrix) -> Dataset:
        """Of a two-dimensional array, or of compressed rows, in single or double precision."""
        return pass_rows(x, cls._wrap, lib.lc_dataset_borrow_dense, lib.lc_dataset_borrow_csr)

    @classmethod
    def _wrap(cls, make: Any, owner: Any, described: tuple[int, ...]) -> Dataset:
        dataset = cls(lib.lc_dataset_free, make, *described)
        dataset.owner = owner
        return dataset

    def _set(self, function: Any, values: ArrayLike, kind: type, *more: int) -> None:
        array: Array = np.ascontiguousarray(values, kind)
        call(function, self, address(array), len(array), *more)

    def set_labels(self, y: Array) -> None:
        if y.dtype.kind in "uf":
            with np.errstate(invalid="ignore"):
                integers = y.astype(np.int64)
            if np.count_nonzero(integers != y):
                raise _unusable(y)
            y = integers
        if y.dtype.kind in "bi":
            self._set(lib.lc_dataset_set_integer_labels, y, np.int64)
        else:
            self._set_text_labels(y)

    def _set_text_labels(self, y: Array) -> None:
        """They go as one block, with a null byte before and after each."""
        try:
            block = np.frombuffer("\0".join(["", *y.tolist(), ""]).encode(), np.uint8)
        except TypeError:
            raise _unusable(y) from None
        starts = np.flatnonzero(block == 0)[:-1] + 1
        if len(starts) != len(y):
            raise ValueError("a label has a null character")
        self._set(lib.lc_dataset_set_string_labels, starts + address(block), np.uintp)

    def set_targets(self, y: Array) -> None:
        self._set(lib.lc_dataset_set_targets, y, np.float64, y.shape[1] if y.ndim == 2 else 1)

    def set_weights(self, weights: ArrayLike) -> None:
        """One for each row, or one for all."""
        given = np.asarray(weights)
        if given.ndim > 1:
            raise ValueError("sample_weight must have one dimension")
        each = given if given.ndim else np.full(lib.lc_dataset_rows(self), given)
        self._set(lib.lc_dataset_set_weights, each, np.float64)

    def set_sequences(self, lengths: ArrayLike | None) -> None:
        """Without lengths, each row is a sequence."""
        given = np.ones(lib.lc_dataset_rows(self), int) if lengths is None else np.asarray(lengths)
        self._set(
            lib.lc_dataset_set_sequences,
            given.astype(np.int64, casting="same_kind").ravel(),
            np.int64,
        )

    @property
    def shape(self) -> tuple[int, int]:
        return lib.lc_dataset_rows(self), lib.lc_dataset_columns(self)

    @property
    def lengths(self) -> Array:
        """The rows in each sequence."""
        each = range(lib.lc_dataset_sequences(self))
        return np.array([lib.lc_dataset_sequence_length(self, index) for index in each], np.int64)

    def to_csr(self) -> Matrix:
        shape, count = self.shape, lib.lc_dataset_entries(self)
        parts = np.empty(count), np.empty(count, np.int32), np.empty(shape[0] + 1, np.int64)
        call(lib.lc_dataset_export_csr, self, *map(address, parts), count)
        return sparse.csr_matrix(parts, shape)
