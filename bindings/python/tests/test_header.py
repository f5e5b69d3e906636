"""The ctypes signatures and constants, checked against linclass.h by the C++ compiler."""

import ctypes
import re
import subprocess
from enum import IntEnum
from pathlib import Path

import pytest
from linclass import _dataset, _library

INCLUDE_DIRECTORY = Path(__file__).parents[3] / "include"
PACKAGE_DIRECTORY = Path(_library.__file__).parent

# compatible<C, Python> holds if the types are equal but for const. void * matches any pointer.
PRELUDE = """
#include <linclass.h>
#include <type_traits>

template <class C, class Python>
constexpr bool compatible = std::is_same_v<std::remove_const_t<C>, Python>;

template <class C, class Python>
constexpr bool compatible<C *, Python *> =
    std::is_void_v<Python> || compatible<std::remove_const_t<C>, Python>;

template <class C, class... CArguments, class Python, class... PythonArguments>
    requires(sizeof...(CArguments) == sizeof...(PythonArguments))
constexpr bool compatible<C(CArguments...), Python(PythonArguments...)> =
    compatible<C, Python> && (compatible<CArguments, PythonArguments> && ...);
"""
C_TYPES = {
    None: "void",
    ctypes.c_char_p: "char *",
    ctypes.c_double: "double",
    ctypes.c_int32: "int32_t",
    ctypes.c_int64: "int64_t",
    ctypes.c_void_p: "void *",
}


def format_type(ctype):
    return C_TYPES.get(ctype) or f"{format_type(ctype._type_)} *"


def format_signature(result, arguments):
    return f"{format_type(result)}({', '.join(map(format_type, arguments))})"


def compile_assertions(conditions):
    """Returns the compiler's diagnostics, which are empty if all `conditions` hold."""
    assert conditions
    source = PRELUDE + "".join(f'static_assert({each}, "{each}");\n' for each in conditions)
    command = ["c++", "-std=c++23", "-fsyntax-only", f"-I{INCLUDE_DIRECTORY}", "-xc++", "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=False).stderr


def get_declared_functions():
    return {
        name: function
        for name, function in vars(_library.lib).items()
        if name.startswith("lc_") and function.argtypes is not None
    }


def test_every_function_in_use_is_declared():
    source = "".join(path.read_text() for path in PACKAGE_DIRECTORY.rglob("*.py"))
    assert set(re.findall(r"\blib\.(lc_\w+)", source)) <= get_declared_functions().keys()


def test_function_signatures_match():
    conditions = [
        f"compatible<decltype({name}), {format_signature(function.restype, function.argtypes)}>"
        for name, function in get_declared_functions().items()
    ]
    assert not compile_assertions(conditions)


def test_callback_signatures_match():
    conditions = [
        f"compatible<std::remove_pointer_t<lc_{name.removesuffix('Function').lower()}_fn>, "
        f"{format_signature(prototype._restype_, prototype._argtypes_)}>"
        for name, prototype in vars(_library).items()
        if name.endswith("Function") and name != "PollFunction"  # which omits its arguments
    ]
    assert not compile_assertions(conditions)


def test_enumerations_match():
    conditions = [
        f"LC_{enumeration.__name__.upper()}_{member.name} == {member.value}"
        for enumeration in IntEnum.__subclasses__()
        if enumeration.__module__.startswith("linclass.")
        for member in enumeration
    ]
    assert not compile_assertions(conditions)


def test_array_constants_match():
    codes = _dataset.REALS | _dataset._INTEGERS
    conditions = [
        *(f"LC_{dtype.kind.upper()}{8 * dtype.itemsize} == {codes[dtype]}" for dtype in codes),
        f"LC_ROW_MAJOR == {_dataset._ROW_MAJOR}",
        f"LC_COLUMN_MAJOR == {_dataset._COLUMN_MAJOR}",
    ]
    assert not compile_assertions(conditions)


def test_error_statuses_match():
    expected = {
        _library.DataError: ["DATA"],
        OSError: ["IO"],
        MemoryError: ["MEMORY"],
        RuntimeError: ["CANCELLED", "CALLBACK"],
    }
    conditions = [
        f"LC_ERROR_{expected[exception].pop(0)} == {status}"
        for status, exception in sorted(_library._EXCEPTIONS.items())
    ]
    conditions += [
        f"LC_ERROR_ARGUMENT == {_library._INVALID_ARGUMENT}",
        f"LC_ERROR_CANCELLED == {_library._CANCELLED}",
    ]
    assert not compile_assertions(conditions)
    assert not any(expected.values())


@pytest.mark.parametrize(
    "signature",
    [
        "int32_t(void *, int64_t)",
        "char *(void *, int32_t)",
        "char *(void *)",
        "char *(char *, int64_t)",
        "double *(void *, int64_t)",
    ],
)
def test_wrong_signature_is_detected(signature):
    condition = f"compatible<decltype(lc_dataset_label), {signature}>"
    assert "static assertion failed" in compile_assertions([condition])
