"""python -m linclass report MODEL DATA -o report.html"""

import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._files import load, read_table
from ._library import Field, lib, names
from ._params import Params
from ._text import printable


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python -m linclass")
    summary = "write one self-contained page on a model and how it does on some data"
    report = parser.add_subparsers(required=True).add_parser(
        "report", help=summary, description=summary
    )
    report.add_argument("model", metavar="MODEL", type=Path)
    report.add_argument("data", metavar="DATA", type=Path)
    report.add_argument("-o", "--output", metavar="PAGE", type=Path, required=True)
    reading, reader = (
        report.add_argument_group("reading DATA"),
        Params((lib.lc_params_new_reader,), {}),
    )
    for name in names(lib.lc_params_name, reader):
        meaning = lib.lc_params_describe(reader, name.encode(), Field.HELP).decode()
        reading.add_argument(
            f"--{name.replace('_', '-')}", metavar="X", help=meaning.replace("%", "%%")
        )
    return parser


def _report(model: Path, data: Path, output: Path, **reading: Any) -> None:
    from .plot._report import render  # here, so that a missing matplotlib is one line

    inputs = [model, data, Path(reading["labels"] or data)]
    if output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"{output}: the page would overwrite its own input")
    estimator = load(model)
    table = read_table(data, model=estimator, **reading)
    output.write_text(render(estimator, table, model.name, data.name), encoding="utf-8")


def _say(message: object) -> None:
    print(f"linclass: {printable(message)}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
        try:
            _report(**options)
        except (ModuleNotFoundError, MemoryError, OSError, ValueError) as error:
            _say(error)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
