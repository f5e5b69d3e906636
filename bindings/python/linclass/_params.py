"""The library's options, to and from Python's values."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from ._library import Field, Handle, c_string, call, lib, names

_BOOLEANS = (bool, np.bool_)
_SCALARS = (str, int, float)


def label_text(label: Any) -> str:
    """A label as the library's lists of classes have it."""
    whole = isinstance(label, (*_BOOLEANS, float, np.floating)) and float(label).is_integer()
    text = str(int(label) if whole else label)
    return text.replace("\\", "\\\\").replace(",", "\\,").replace(" ", "\\ ")


def by_label(numbers: Any) -> Any:
    if not isinstance(numbers, Mapping):
        return numbers
    return ",".join(f"{label_text(label)}:{number}" for label, number in numbers.items()) or None


def by_target(name: str, numbers: Any) -> Any:
    """Formats a vector, which has a number for each target. A scalar is returned unchanged."""
    if isinstance(numbers, _SCALARS) or np.ndim(numbers) == 0:
        return numbers
    if np.ndim(numbers) > 1:
        raise ValueError(f"{name} must be a number or a vector; got shape {np.shape(numbers)}")
    return ",".join(map(str, numbers))


def _read(params: Any, name: str, field: Field) -> Any:
    text, kind = (
        lib.lc_params_describe(params, name.encode(), each).decode() for each in (field, Field.TYPE)
    )
    if kind == "boolean":
        return text == "true"
    if kind == "real" and "," in text:
        return tuple(map(float, text.split(",")))
    if kind in ("integer", "real") and (text == "inf" or not text.isalpha()):
        return float(text) if kind == "real" else int(float(text))
    return text


def read_options(params: Any, field: Field) -> dict[str, Any]:
    """Each option's value, or its default."""
    return {name: _read(params, name, field) for name in names(lib.lc_params_name, params)}


@cache
def _defaults(kind: str) -> dict[str, Any]:
    return read_options(Params((lib.lc_params_new, kind.encode()), {}), Field.DEFAULT)


class Params(Handle):
    def __init__(self, make: tuple[Any, ...], options: Mapping[str, Any]) -> None:
        """From a function and its arguments. None leaves a default."""
        super().__init__(lib.lc_params_free, *make)
        self._lent: list[Any] = []
        for name, value in options.items():
            if value is not None:
                self.set(name, value)

    @classmethod
    def of_kind(cls, kind: str, options: Mapping[str, Any]) -> Params:
        """An option at its default is left unset, and so open to a search's usual grid."""
        params, defaults = cls((lib.lc_params_new, kind.encode()), {}), _defaults(kind)
        for name, value in options.items():
            if value is None or (isinstance(value, _SCALARS) and value == defaults.get(name)):
                continue
            params.set(name, value)
        return params

    def set(self, name: str, value: Any) -> None:
        text = str(value).lower() if isinstance(value, _BOOLEANS) else str(value)
        call(lib.lc_params_set, self, name.encode(), c_string(text.encode()))

    def lend(self, setter: Any, *arguments: Any) -> None:
        """Sets what the options only point to, and keeps it alive."""
        self._lent.append(arguments)
        setter(self, *arguments)
