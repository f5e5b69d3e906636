"""Just enough of the C API, through ctypes, to race it and to judge what it fits."""

import ctypes
import os
from collections.abc import Mapping
from contextlib import ExitStack
from ctypes import POINTER, byref, c_char_p, c_double, c_int32, c_int64, c_void_p
from dataclasses import dataclass
from functools import cache, cached_property
from tempfile import NamedTemporaryFile
from typing import Any, Self

import numpy as np
from scipy import sparse

from . import python
from .data import Matrix, Vector

PREDICTION, SCORES, PROBABILITIES, MARGINS = range(4)
TYPES = {"float32": 1, "float64": 2, "int32": 3, "int64": 4}
ROW_MAJOR = 1
DATASET_SIZES = ("rows", "columns", "entries")


@dataclass(frozen=True)
class Extra:
    """What a fit may have beside its rows, labels and options."""

    lengths: Vector | None = None  # of a tagger's sequences
    prototypes: tuple[Matrix, Vector] | None = None  # from which LVQ starts, and their labels


@cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(os.environ["LINCLASS_LIBRARY"])
    for name in ("version", "instruction_set", "blas_core", "error_message", "model_stop_reason"):
        getattr(loaded, f"lc_{name}").restype = c_char_p
    for name in DATASET_SIZES:
        getattr(loaded, f"lc_dataset_{name}").restype = c_int64
    loaded.lc_model_objective.restype = c_double
    loaded.lc_model_iterations.restype = c_int64
    loaded.lc_model_output_width.restype = c_int64
    loaded.lc_model_class_integers.restype = POINTER(c_int64)
    return loaded


def convert(value: Any) -> Any:
    """Arrays and models go as pointers, and plain integers as 64 bits."""
    if isinstance(value, np.ndarray):
        return c_void_p(value.ctypes.data)
    if isinstance(value, Model):
        return value.handle
    if isinstance(value, str):
        return value.encode()
    return c_int64(value) if isinstance(value, int) else value


def call(name: str, *arguments: Any) -> None:
    error = c_void_p()
    if getattr(library(), f"lc_{name}")(*map(convert, arguments), byref(error)):
        raise RuntimeError(library().lc_error_message(error).decode())


def describe(x: Matrix) -> tuple[str, tuple[Any, ...]]:
    """The suffix of the functions that take this matrix, and their arguments."""
    element = c_int32(TYPES[x.dtype.name])
    if sparse.issparse(x):
        index = c_int32(TYPES[x.indices.dtype.name])
        return "csr", (x.data, element, x.indices, x.indptr, index, *x.shape)
    if not x.flags.c_contiguous:
        raise ValueError("the races use arrays in C order")
    return "dense", (x, element, c_int32(ROW_MAJOR), *x.shape, 0)


def borrow(stack: ExitStack, x: Matrix, y: Vector, regression: bool = False) -> c_void_p:
    dataset = c_void_p()
    form, arguments = describe(x)
    call(f"dataset_borrow_{form}", *arguments, byref(dataset))
    stack.callback(library().lc_dataset_free, dataset)
    if regression:
        call("dataset_set_targets", dataset, y, len(y), c_int32(y.size // len(y)))
    else:
        call("dataset_set_integer_labels", dataset, y.astype(np.int64), len(y))
    return dataset


def create_params(stack: ExitStack, kind: str, options: Mapping[str, object]) -> c_void_p:
    params = c_void_p()
    call("params_new", kind, byref(params))
    stack.callback(library().lc_params_free, params)
    for name, value in options.items():
        call(
            "params_set",
            params,
            name,
            str(value).lower() if isinstance(value, bool) else str(value),
        )
    return params


class File:
    """A data file, as the library reads it."""

    def __init__(self, path: str) -> None:
        self.handle = c_void_p()
        call("dataset_read", path, None, byref(self.handle))

    def __del__(self) -> None:
        library().lc_dataset_free(self.handle)

    def matrix(self) -> Matrix:
        rows, columns, entries = (
            getattr(library(), f"lc_dataset_{name}")(self.handle) for name in DATASET_SIZES
        )
        arrays = np.empty(entries), np.empty(entries, np.int32), np.empty(rows + 1, np.int64)
        call("dataset_export_csr", self.handle, *arrays, entries)
        return sparse.csr_matrix(arrays, (rows, columns))


class Model:
    """A fit, from wrapping the rows to the finished model."""

    through_python = False  # for this process, which runs one entrant

    def __init__(
        self,
        kind: str,
        x: Matrix,
        y: Vector,
        regression: bool = False,
        extra: Extra | None = None,
        **options: object,
    ) -> None:
        extra = extra or Extra()
        if self.through_python:
            start = {"initial_prototypes": extra.prototypes} if extra.prototypes else {}
            self.estimator = python.fit(kind, x, y, extra.lengths, options | start)
            return
        handle = c_void_p()
        with ExitStack() as stack:
            dataset = borrow(stack, x, y, regression)
            params = create_params(stack, kind, options)
            if extra.lengths is not None:
                call(
                    "dataset_set_sequences",
                    dataset,
                    extra.lengths.astype(np.int64),
                    len(extra.lengths),
                )
            if extra.prototypes:
                library().lc_params_borrow_prototypes(params, borrow(stack, *extra.prototypes))
            call("fit", dataset, params, byref(handle))
        self.handle = handle
        stop = library().lc_model_stop_reason(handle)
        if stop != b"converged" and "max_iter" not in options:
            raise RuntimeError(f"the fit ended with {stop.decode()}")

    @classmethod
    def wrap_fitted(cls, fitted: Any) -> Self:
        """Takes ownership of a handle, or of an estimator if `through_python` is set."""
        model = cls.__new__(cls)
        setattr(model, "estimator" if cls.through_python else "handle", fitted)
        return model

    @cached_property
    def handle(self) -> c_void_p:
        """A model from Python is judged through its file."""
        handle = c_void_p()
        with NamedTemporaryFile() as file:
            self.estimator.save(file.name)
            call("model_load", file.name, byref(handle))
        return handle

    def __del__(self) -> None:
        library().lc_model_free(vars(self).get("handle"))

    @property
    def iterations(self) -> int:
        return int(library().lc_model_iterations(self.handle))

    def array(self, name: str) -> Vector:
        rows, columns = c_int64(), c_int64()
        call("model_array_shape", self.handle, name, byref(rows), byref(columns))
        values = np.empty((rows.value, columns.value))
        call("model_array", self.handle, name, values, values.size)
        return values

    def output(self, x: Matrix, output: int) -> Vector:
        form, arguments = describe(x)
        out = np.empty((x.shape[0], library().lc_model_output_width(self.handle, output)))
        call(f"predict_{form}", self.handle, *arguments, c_int32(output), c_int32(0), out, out.size)
        return out

    def predict(self, x: Matrix) -> Vector:
        if self.through_python:
            return np.asarray(self.estimator.predict(x))
        count = library().lc_model_class_count(self.handle)
        if count == 0:
            return self.output(x, PREDICTION)[:, 0]
        classes = np.array(library().lc_model_class_integers(self.handle)[:count])
        return classes[self.output(x, PREDICTION)[:, 0].astype(np.intp)]

    def tag(self, x: Matrix, lengths: Vector) -> Vector:
        """Each row's class, as its index."""
        sequences = (
            x[end - length : end] for end, length in zip(np.cumsum(lengths), lengths, strict=True)
        )
        return np.concatenate([self.output(rows, PREDICTION)[:, 0] for rows in sequences]).astype(
            np.intp
        )


def fit_path(
    kind: str, x: Matrix, y: Vector, regression: bool, values: Vector, options: Mapping[str, object]
) -> list[Model]:
    if Model.through_python:
        return [Model.wrap_fitted(each) for each in python.fit_path(kind, x, y, values, options)]
    handles = (c_void_p * len(values))()
    with ExitStack() as stack:
        dataset, params = borrow(stack, x, y, regression), create_params(stack, kind, options)
        call("path_fit", dataset, params, values, c_int32(len(values)), handles)
    return [Model.wrap_fitted(c_void_p(handle)) for handle in handles]
