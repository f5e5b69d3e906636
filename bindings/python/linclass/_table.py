"""Data that the library reads for itself, so that a table's encoding stays in the model."""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ._dataset import Array, Dataset, address
from ._library import DataError, Handle, c_path, call, lib, names
from ._params import Params
from ._text import printable, warn

_WARNING = "warning: "
_FRAME = "the data frame"


class DataWarning(UserWarning):
    """A likely mistake in a file that could still be read."""


def is_path(x: Any) -> bool:
    return isinstance(x, str | os.PathLike)


def is_frame(x: Any) -> bool:
    return isinstance(x, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def _joined(value: Any) -> Any:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return value
    items = list(map(str, value))
    if any("," in item for item in items):
        raise ValueError(f"a comma cannot be listed, as in {items}; give a column by its number")
    return ",".join(items)


def _reader(model: Handle | None, options: Mapping[str, Any]) -> Params:
    make = (lib.lc_params_new_reader_for, model) if model else (lib.lc_params_new_reader,)
    return Params(make, {name: _joined(value) for name, value in options.items()})


def _spell(number: float) -> str:
    """pandas makes reals of the whole numbers in a column with gaps."""
    return str(number).removesuffix(".0")


class Table(Dataset):
    """The rows of a file, encoded, with their labels, weights and groups. See `read_table`."""

    def __init__(self, source: Any, model: Handle | None, options: Mapping[str, Any]) -> None:
        self.read_for_model = model is not None
        if is_path(source):
            self._read(source, _reader(model, options))
        elif is_frame(source):
            self._read_frame(source, model, options)
        else:
            raise TypeError(f"a table is read from a path or a pandas frame, not {type(source)}")

    def _read(self, path: Any, reader: Params) -> None:
        super().__init__(lib.lc_dataset_free, lib.lc_dataset_read, c_path(path), reader)

    def _read_frame(self, frame: Any, model: Handle | None, options: Mapping[str, Any]) -> None:
        """It goes by way of a file, since the reader alone knows how cells are encoded."""
        header = any(isinstance(name, str) for name in frame.columns)
        layout = {"format": "table", "header": header, "separator": "comma", "decimal": "point"}
        with TemporaryDirectory() as folder:
            path = Path(folder, _FRAME)
            frame.to_csv(path, header=header, index=False, na_rep="#N/A", float_format=_spell)
            try:
                self._read(path, _reader(model, {**options, **layout}))
            except ValueError as error:
                raise type(error)(str(error).replace(str(path), f"{_FRAME}, as CSV")) from None
        if self.shape[0] != len(frame):
            raise DataError(f"{_FRAME} has rows of nothing but blank text; make those cells NaN")

    def announce(self, verbose: bool) -> Table:
        for note in map(printable, self.notes):
            if note.startswith(_WARNING):
                warn(note.removeprefix(_WARNING), DataWarning)
            elif verbose:
                print(f"linclass: {note}", file=sys.stderr)
        return self

    @property
    def notes(self) -> list[str]:
        """What the reader decided, skipped or filled in."""
        return names(lib.lc_dataset_note, self)

    @property
    def columns(self) -> list[str]:
        """The encoded columns' names, which for a category are NAME=VALUE."""
        return names(lib.lc_dataset_column_name, self)

    @cached_property
    def labels(self) -> Array:
        """Each row's class as text, or None."""
        texts = (lib.lc_dataset_label(self, row) for row in range(self.shape[0]))
        return np.array([text and text.decode(errors="backslashreplace") for text in texts], object)

    @cached_property
    def targets(self) -> Array:
        """Rows x targets numbers, or NaN; with no columns unless the labels are numbers."""
        values = np.empty((self.shape[0], lib.lc_dataset_target_width(self)))
        if values.size:
            call(lib.lc_dataset_export_targets, self, address(values), values.size)
        return values

    def refuse(self, **given: Any) -> None:
        for name in (name for name, value in given.items() if value is not None):
            raise ValueError(f"{name} cannot be given with a table, which holds all of its data")

    def __repr__(self) -> str:
        size = "Table of {:,} rows x {:,} encoded columns".format(*self.shape)
        return "\n  ".join([size, *map(printable, self.notes)])

    def __reduce__(self) -> Any:
        raise TypeError("a table cannot be pickled; pass its path instead")
