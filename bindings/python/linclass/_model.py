"""The library's models."""

from collections.abc import Callable
from ctypes import byref, c_int64, c_void_p, sizeof
from functools import partial
from typing import Any

import numpy as np

from ._callbacks import Kernel, run_fit, run_prediction
from ._dataset import Array, Dataset, Matrix, address, pass_rows
from ._library import DataError, Field, Handle, Output, call, lib, names
from ._metrics import Metrics
from ._params import Params, read_options
from ._table import Table


class Model(Handle):
    kernel: Kernel | None = None

    def __init__(self, make: Any, *arguments: Any) -> None:
        super().__init__(lib.lc_model_free, make, *arguments)

    def bind(self, kernel: Kernel | None) -> Model:
        if kernel:
            call(lib.lc_model_set_kernel, self, kernel, None)
            self.kernel = kernel
        return self

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        params: Params,
        earlier: Model | None,
        kernel: Kernel | None,
        verbose: bool,
    ) -> Model:
        make = (lib.lc_fit_continue, earlier) if earlier else (lib.lc_fit,)
        return run_fit(params, partial(cls, *make, dataset, params), kernel, verbose).bind(kernel)

    @classmethod
    def fit_path(cls, dataset: Dataset, params: Params, values: Array) -> list[Model]:
        """Returns a model for each of `values`, a contiguous float64 vector."""
        pointers = (c_void_p * len(values))()
        models = [cls.__new__(cls) for _ in range(len(values))]
        for index, model in enumerate(models):
            model._own(lib.lc_model_free, c_void_p.from_buffer(pointers, index * sizeof(c_void_p)))
        call(lib.lc_path_fit, dataset, params, address(values), len(values), pointers)
        return models

    @classmethod
    def from_bytes(cls, data: bytes, function: Any = None) -> Model:
        return cls(lib.lc_model_from_bytes, data, len(data)).bind(function and Kernel(function))

    def __reduce__(self) -> tuple[Any, ...]:
        data = np.empty(lib.lc_model_byte_count(self), np.uint8)
        call(lib.lc_model_to_bytes, self, address(data), len(data))
        return Model.from_bytes, (data.tobytes(), self.kernel and self.kernel.function)

    @property
    def options(self) -> dict[str, Any]:
        return read_options(lib.lc_model_params(self), Field.VALUE)

    @property
    def classes(self) -> Array:
        if integers := lib.lc_model_class_integers(self):
            return np.array(integers[: lib.lc_model_class_count(self)], np.int64)
        return np.array(names(lib.lc_model_class_name, self))

    @property
    def plan(self) -> str | None:
        plan: bytes | None = lib.lc_model_plan(self)
        return None if plan is None else plan.decode()

    @property
    def alpha(self) -> float | Array:
        """The penalty of a ridge model: a vector if it was given one for each target."""
        given = self.options["alpha"]
        return np.array(given) if isinstance(given, tuple) else float(self.array("alpha").item())

    def width(self, output: Output) -> int:
        return int(lib.lc_model_output_width(self, output))

    @property
    def from_table(self) -> bool:
        return lib.lc_model_table_column(self, 0) is not None

    def has(self, name: str) -> bool:
        return name in names(lib.lc_model_array_name, self)

    def _require(self, name: str) -> bytes:
        if not self.has(name):
            raise AttributeError(f"this model has no {name}")
        return name.encode()

    def array(self, name: str) -> Array:
        rows, columns = c_int64(), c_int64()
        call(lib.lc_model_array_shape, self, self._require(name), byref(rows), byref(columns))
        values = np.empty((rows.value, columns.value))
        call(lib.lc_model_array, self, name.encode(), address(values), values.size)
        return values

    def sparse_array(self, name: str) -> Matrix:
        return Dataset(
            lib.lc_dataset_free, lib.lc_model_borrow_array, self, self._require(name)
        ).to_csr()

    def output(self, x: Matrix, output: Output, threads: int) -> Array:
        def predict(function: Any, _owner: Any, described: tuple[Any, ...]) -> Array:
            out = np.empty((x.shape[0], self.width(output)))
            call(function, self, *described, output, threads, address(out), out.size)
            return out

        if isinstance(x, Table):
            return self._apply(partial(predict, lib.lc_predict, x, (x,)), x)
        return self._apply(
            partial(pass_rows, x, predict, lib.lc_predict_dense, lib.lc_predict_csr), x
        )

    def measure(self, dataset: Dataset, threads: int) -> Metrics:
        return self._apply(partial(Metrics, self, dataset, threads), dataset)

    def _apply[T](self, work: Callable[[], T], x: Matrix) -> T:
        try:
            if self.kernel:
                return self.kernel.run(work)
            return run_prediction(work) if x.shape[0] > 1 else work()
        except DataError as error:
            if isinstance(x, Table) and self.from_table and not x.read_for_model:
                remedy = "In Python, give the path itself, or read_table(path, model=model)"
                raise DataError(f"{error}. {remedy}") from None
            raise
