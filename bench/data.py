"""The data sets that the races use."""

import gzip
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse
from sklearn.datasets import load_svmlight_files

FASHION = Path("/usr/share/datasets/fashion-mnist")

Matrix = Any  # a NumPy array or a SciPy CSR matrix
Vector = NDArray[Any]


@dataclass(frozen=True)
class Data:
    """Training and test rows. A set without a test file is tested on its training rows."""

    x: Matrix
    y: Vector
    test_x: Matrix
    test_y: Vector
    lengths: Any = None  # of the sequences, if the rows form any
    test_lengths: Any = None

    def astype(self, dtype: DTypeLike) -> Self:
        return replace(
            self, x=self.x.astype(dtype, copy=False), test_x=self.test_x.astype(dtype, copy=False)
        )

    def dense(self) -> Self:
        if not sparse.issparse(self.x):
            return self
        return replace(self, x=self.x.toarray(), test_x=self.test_x.toarray())

    def head(self, rows: int) -> Self:
        return replace(self, x=self.x[:rows], y=self.y[:rows])


def fashion() -> Data:
    """Fashion-MNIST divided by 255, from Debian's dataset-fashion-mnist."""

    def read(name: str, header: int) -> Vector:
        return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), "u1", offset=header)

    def part(prefix: str) -> tuple[Matrix, Vector]:
        pixels = read(f"{prefix}-images-idx3-ubyte.gz", 16).reshape(-1, 784)
        labels = read(f"{prefix}-labels-idx1-ubyte.gz", 8)
        return pixels.astype(np.float32) / 255, labels.astype(np.int64)

    return Data(*part("train"), *part("t10k"))


def find(folder: Path | None, name: str) -> Path:
    """A file anywhere in the user's folder, compressed or not."""
    if folder is None:
        raise FileNotFoundError(f"it needs {name}; name its folder with --data")
    for suffix in ("", ".gz", ".bz2"):
        for path in folder.rglob(name + suffix):
            return path
    raise FileNotFoundError(f"{name} is not in {folder}")


def svmlight(folder: Path | None, name: str) -> Data:
    """NAME and, if it is there, NAME.t."""
    train = test = find(folder, name)
    with suppress(FileNotFoundError):
        test = find(folder, f"{name}.t")
    x, y, test_x, test_y = load_svmlight_files([str(train), str(test)])
    for matrix in (x, test_x):  # several peers refuse 64-bit indices
        matrix.indices, matrix.indptr = matrix.indices.astype("i4"), matrix.indptr.astype("i4")
    return Data(x, y, test_x, test_y)


def dense_file(name: str) -> Callable[[Path | None], Data]:
    return lambda folder: svmlight(folder, name).dense()


# What each set is, and how to load it.
SETS: dict[str, tuple[str, Callable[[Path | None], Data]]] = {
    "fashion": ("60,000 x 784, 10 classes", lambda _: fashion()),
    "sector": ("6,412 x 55,197, sparse, 105 classes", lambda folder: svmlight(folder, "sector")),
    "a9a": ("32,561 x 123, sparse", lambda folder: svmlight(folder, "a9a")),
    "w8a": ("49,749 x 300, sparse", lambda folder: svmlight(folder, "w8a")),
    "usps": ("7,291 x 256, 10 classes", dense_file("usps")),
    "letter": ("15,000 x 16, 26 classes", dense_file("letter.scale")),
    "pendigits": ("7,494 x 16, 10 classes, not scaled", dense_file("pendigits")),
    "dna": ("2,000 x 180, 3 classes", dense_file("dna.scale")),
    "heart": ("270 x 13", dense_file("heart_scale")),
}
