"""Reading a file that the system has cached. The score is the share of values read right."""

import bz2
import gzip
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from ..data import Data, Matrix, find
from ..native import File
from ..race import OURS, Entrant, Quality, Race, Trial

TABLE_BYTES = 100e6
BLOCK_ROWS = 5000


@cache
def scratch() -> TemporaryDirectory[str]:
    """A folder that lasts as long as the entrant's process."""
    return TemporaryDirectory()


def data_path() -> Path:
    return Path(scratch().name, "data")


def svmlight_text(name: str) -> Callable[[Path | None], Data]:
    def load(folder: Path | None) -> Data:
        path = find(folder, name)
        unpack: Any = {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(path.suffix, bytes)
        data_path().write_bytes(unpack(path.read_bytes()))
        x, y = load_svmlight_file(str(data_path()))
        return Data(x, y, x, y)

    return load


def table(spell: Callable[[float], str], words: int) -> Callable[[Path | None], Data]:
    """Columns of numbers, then columns of words, then a label. `x` is the numbers."""

    def load(_: Path | None) -> Data:
        random = np.random.default_rng(0)
        cells = [[spell(x) for x in row] for row in random.normal(0, 9, (BLOCK_ROWS, 20)).tolist()]
        kinds = random.integers(0, 12, (BLOCK_ROWS, words + 1))
        block = "".join(
            ",".join([*row, *(f"kind {kind}" for kind in texts)]) + "\n"
            for row, texts in zip(cells, kinds, strict=True)
        )
        header = ",".join(f"column {j}" for j in range(20 + words + 1)) + "\n"
        repeats = round(TABLE_BYTES / len(block))
        data_path().write_text(header + block * repeats)
        x = np.tile(np.array(cells, float), (repeats, 1))
        return Data(x, kinds, x, kinds)

    return load


def reader(read: Callable[[str], Any], values: Callable[[Any, int], Matrix]) -> Entrant:
    """`values` gives the first columns of what was read."""

    def enter(data: Data) -> Trial:
        def judge(result: Any) -> Quality:
            found = sparse.csr_matrix(values(result, data.x.shape[1]))
            wanted = sparse.csr_matrix(data.x)
            return Quality(1 - (abs(found - wanted) > 1e-12 * abs(wanted)).nnz / wanted.nnz)

        return Trial(lambda: read(str(data_path())), judge)

    return enter


def pandas(data: Data) -> Trial:
    read_csv = import_module("pandas").read_csv
    return reader(read_csv, lambda frame, width: frame.iloc[:, :width].to_numpy())(data)


ours = reader(File, lambda file, width: file.matrix()[:, :width])
scikit_learn = reader(load_svmlight_file, lambda pair, _: pair[0])

RACES = [
    Race(
        f"read-{name}",
        f"{name} as svmlight text",
        svmlight_text(name),
        {OURS: ours, "scikit-learn": scikit_learn},
        3,
        also_from_python=False,
    )
    for name in ("usps", "sector")
] + [
    Race(
        f"read-csv-{name}",
        f"100 MB of CSV: {work}",
        load,
        {OURS: ours, "pandas": pandas},
        1,
        also_from_python=False,
    )
    for name, work, load in [
        ("mixed", "20 short numbers and 8 words a row", table("{:.3f}".format, 8)),
        ("integers", "20 small integers a row", table("{:.0f}".format, 0)),
        ("doubles", "20 numbers of 17 digits a row", table(repr, 0)),
    ]
]
