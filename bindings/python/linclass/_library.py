"""The shared library, its signatures and its errors."""

import ctypes
import os
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_double, c_int32, c_int64, c_void_p
from enum import IntEnum
from functools import partial
from itertools import count, takewhile
from operator import attrgetter
from pathlib import Path
from typing import Any

FilePath = str | os.PathLike[str]

lib = ctypes.CDLL(str(Path(__file__).with_name("liblinclass.so")))

Values = POINTER(c_double)

# The result and then the arguments: void, pointer, string, int32, long (int64) or double. A capital
# is an array.
_TYPES: dict[str, Any] = {"v": None, "p": c_void_p, "s": c_char_p, "i": c_int32, "l": c_int64}
_TYPES |= {"d": c_double, "L": POINTER(c_int64), "D": Values}

# These release the GIL.
_LONG_CALLS = """
    dataset_borrow_dense:ipiilllpp dataset_borrow_csr:ipippillpp dataset_read:isppp
    dataset_set_integer_labels:ipplp dataset_set_string_labels:ipplp
    dataset_export_csr:ipppplp dataset_export_targets:ipplp
    fit:ipppp fit_continue:ippppp predict_dense:ippiillliiplp predict_csr:ippippilliiplp
    tag:ipppiipplp model_array:ipsplp model_borrow_array:ipspp
    model_save:ipsp model_load:ispp model_to_bytes:ipplp model_from_bytes:iplpp
    model_import:islpp model_export:ipsspp predict:ippiiplp evaluate:ippipp search_run:ipppp
    workers_abort:iiippisp path_fit:ipppipp path_get_default_values:ipppip
"""

# These keep it, since getting it back from a busy thread would take far longer than they do.
_SHORT_CALLS = """
    version:s kind_name:si error_message:sp error_free:vp
    params_new:ispp params_new_reader:ipp params_free:vp params_set:ipssp params_name:spi
    params_describe:spsi params_set_progress:vppp params_set_progress_interval:vpd
    params_set_kernel:vppp params_borrow_prototypes:vpp params_borrow_warm_start:vpp
    dataset_free:vp dataset_set_weights:ipplp dataset_set_targets:ipplip dataset_set_sequences:ipplp
    dataset_rows:lp dataset_columns:lp dataset_entries:lp dataset_label:spl dataset_target_width:ip
    model_free:vp model_set_kernel:ipppp model_kind:sp model_params:pp model_columns:lp
    model_class_count:ip model_class_name:spi model_class_integers:Lp model_stop_reason:sp
    model_objective:dp model_gap:dp model_iterations:lp model_array_name:spi
    model_gap_bound:dp model_plan:sp
    model_array_shape:ipsppp model_output_width:lpi model_byte_count:lp
    model_column_name:spl model_index_base:ip model_table_column:spi model_table_role:spi
    params_new_reader_for:ippp params_new_search:ipp
    dataset_note:spi dataset_column_name:spl dataset_sequences:lp dataset_sequence_length:lpl
    metrics_free:vp metrics_name:spi metrics_value:dps metrics_class_name:spi
    metrics_class_value:dpis metrics_confusion:Dp
    search_new:ipppp search_free:vp search_add_cell:ippp search_add_fold:ipplplp search_folds:ip
    search_cells:ip search_cell_params:ppi search_score:dpii search_seconds:dpi
    search_stop_reason:spi search_failure:spi
    params_set_workers:ipiippp params_borrow_checkpoint:vpsd
    cancel_new:ipp cancel_free:vp cancel_bind:pp cancel_set_poll:vppp
"""


def _declare(signatures: str, prototype: Any) -> None:
    for name, codes in (f"lc_{signature}".split(":") for signature in signatures.split()):
        setattr(lib, name, prototype(*(_TYPES[code] for code in codes))((name, lib)))


_declare(_LONG_CALLS, CFUNCTYPE)
_declare(_SHORT_CALLS, ctypes.PYFUNCTYPE)

ProgressFunction = CFUNCTYPE(c_int32, c_void_p, c_double, c_int64, c_double, c_double)
PollFunction = CFUNCTYPE(c_int32)  # a progress or poll function that reads none of its arguments
SumFunction = CFUNCTYPE(c_int32, c_void_p, Values, c_int64)
KernelFunction = CFUNCTYPE(c_int32, c_void_p, Values, c_int64, Values, c_int64, c_int64, Values)


class Output(IntEnum):
    PREDICTION = 0
    SCORES = 1
    PROBABILITIES = 2
    MARGINS = 3
    DISTANCES = 4
    CONFIDENCE = 5
    WINNER = 6
    PROJECTION = 7


class Field(IntEnum):
    VALUE = 0
    DEFAULT = 1
    TYPE = 2
    HELP = 5


class DataError(ValueError):
    """Rows, labels or weights that the library cannot use."""


_INVALID_ARGUMENT, _CANCELLED = 1, 8
_EXCEPTIONS = {3: DataError, 5: OSError, 7: MemoryError, 8: RuntimeError, 9: RuntimeError}


def get_status(error: BaseException) -> int:
    """The status for which `call` raises the exception class that is closest to that of `error`."""
    if not isinstance(error, Exception):
        return _CANCELLED
    matches = (status for status, kind in _EXCEPTIONS.items() if isinstance(error, kind))
    return next(matches, _INVALID_ARGUMENT)


def call(function: Any, *arguments: Any) -> None:
    """Calls a function that takes a last error argument, and raises what it reports."""
    error = c_void_p()
    status = function(*arguments, byref(error))
    if status:
        message = lib.lc_error_message(error).decode(errors="replace")
        lib.lc_error_free(error)
        raise _EXCEPTIONS.get(status, ValueError)(message)


def c_string(text: bytes) -> bytes:
    if 0 in text:
        raise ValueError(f"{text!r} has a null character")
    return text


def c_path(path: FilePath) -> bytes:
    return c_string(os.fsencode(path))


def names(function: Any, handle: Any) -> list[str]:
    """All of a list that the library gives by index, and ends with NULL."""
    given = takewhile(lambda name: name is not None, (function(handle, i) for i in count()))
    return [name.decode(errors="backslashreplace") for name in given]


class Handle:
    """Owns what a library call makes, and passes for it in later calls."""

    def __init__(self, free: Any, make: Any, *arguments: Any) -> None:
        self._own(free, pointer := c_void_p())
        call(make, *arguments, byref(pointer))

    def _own(self, free: Any, pointer: c_void_p) -> None:
        """Takes `pointer` while it is still null, so that an interrupt cannot leak its target."""
        self._as_parameter_ = pointer
        self._free = partial(free, pointer)

    # Not a method: Python drops a KeyboardInterrupt that falls in a finaliser's own code.
    __del__ = property(attrgetter("_free"))
