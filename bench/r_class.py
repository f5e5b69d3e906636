"""R's package `class`, in an R process that keeps the training rows between calls."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from .data import Data, Vector
from .race import score

# The rules sample their rows. With `in_order`, they take them as they come instead.
SETUP = """
library(class)
read <- function(name, rows) matrix(readBin(name, "double", file.size(name) / 8), rows)
x <- read("x", {rows}); cl <- factor(read("y", {rows}))
rule <- function(name, in_order) {{
    f <- get(name)
    cycle <- function(n, count, ...) rep_len(seq_len(n), count)
    if (in_order) environment(f) <- list2env(list(sample = cycle), parent = environment(f))
    f
}}
"""


def random_rows(data: Data, per_class: int, seed: int) -> Vector:
    random = np.random.default_rng(seed)
    members = (np.flatnonzero(data.y == label) for label in np.unique(data.y))
    return np.concatenate([random.choice(rows, per_class, replace=False) for rows in members])


def nearest_score(data: Data, prototypes: Vector, labels: Vector) -> float:
    return score(labels[pairwise_distances_argmin(data.test_x, prototypes)], data.test_y)


class Session:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.folder = tempfile.TemporaryDirectory()
        for name, values in (("x", data.x), ("y", data.y)):
            values.T.astype(np.float64).tofile(Path(self.folder.name) / name)
        pipes = subprocess.PIPE
        self.process = subprocess.Popen(
            ["R", "--no-echo", "--vanilla"],
            stdin=pipes,
            stdout=pipes,
            text=True,
            cwd=self.folder.name,
        )
        self.run(SETUP.format(rows=len(data.y)))

    def __del__(self) -> None:
        self.process.communicate()

    def run(self, code: str) -> None:
        assert self.process.stdin
        assert self.process.stdout
        print(
            code,
            "; cat('done\\n'); flush(stdout())",
            sep="\nNULL -> nothing",
            file=self.process.stdin,
            flush=True,
        )
        if self.process.stdout.readline() != "done\n":
            raise RuntimeError(f"R failed on: {code}")

    def start(self, rows: Vector, seed: int = 0) -> None:
        (rows + 1.0).tofile(Path(self.folder.name) / "rows")
        self.run(f"set.seed({seed}); s <- read('rows', 1); book <- list(x = x[s, ], cl = cl[s])")

    def train(self, name: str, epochs: int, options: str = "", in_order: bool = False) -> Vector:
        """Goes on from the present prototypes."""
        self.run(
            f"book <- rule('{name}', {int(in_order)})(x, cl, book, {epochs} * nrow(x){options})"
        )
        self.run("writeBin(c(t(book$x)), 'book')")
        return np.fromfile(Path(self.folder.name) / "book").reshape(-1, self.data.x.shape[1])
