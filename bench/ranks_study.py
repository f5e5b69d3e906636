"""The table in docs/distributed.md: two ranks against one, and the bytes that they exchange."""

import os
import re
import subprocess
from contextlib import ExitStack
from ctypes import CFUNCTYPE, byref, c_int32, c_int64, c_void_p
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from .data import Data, fashion
from .native import borrow, call, library
from .report import ROOT, duration, table

NAME = "ranks-study"
PAGE = ROOT / "docs" / "distributed.md"
REPEATS = 5
FITS: list[tuple[str, dict[str, str]]] = [
    ("logistic", {}),
    ("linear-svm", {}),
    ("ridge", {}),
    ("kernel-ridge", {"landmarks": "1000"}),
]

# Only sums of matrices are longer than this.
LONGEST_VECTOR = 100_000


def seconds(folder: str, ranks: int, kind: str, options: dict[str, str]) -> float:
    """The fit's own time, as the command reports it."""
    program = Path(os.environ["LINCLASS_LIBRARY"]).with_name("linclass-mpi")
    line = f"train 0.npy 1.npy --labels 0.y.npy --labels 1.y.npy -m {kind} --threads 1 -o m"
    flags = [f"--{name}={value}" for name, value in options.items()]
    root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    done = subprocess.run(
        ["mpirun", "-n", str(ranks), program, *line.split(), *flags],
        cwd=folder,
        env=os.environ | root,
        capture_output=True,
        text=True,
        check=True,
    )
    return float(re.findall(r" in ([\d.]+) s", done.stderr)[0])


def traffic(data: Data, kind: str, options: dict[str, str]) -> list[str]:
    """A lone worker makes the same sums as one of many."""
    counts: list[int] = []

    def note(_user: int, _values: int, count: int) -> int:
        counts.append(count)
        return 0

    callback = CFUNCTYPE(c_int32, c_void_p, c_void_p, c_int64)(note)
    params, model = c_void_p(), c_void_p()
    with ExitStack() as stack:
        call("params_new", kind, byref(params))
        stack.callback(library().lc_params_free, params)
        for name, value in options.items():
            call("params_set", params, name, value)
        call("params_set_workers", params, c_int32(0), c_int32(1), callback, None)
        call("fit", borrow(stack, data.x, data.y), params, byref(model))
        stack.callback(library().lc_model_free, model)
        iterations = library().lc_model_iterations(model)
    matrices = 8 * sum(count for count in counts if count > LONGEST_VECTOR)
    each = (8 * sum(counts) - matrices) / iterations
    return [
        str(iterations),
        f"{each / 1e3:,.0f} kB in {len(counts) / iterations:.0f} sums",
        f"{matrices / 1e6:.1f} MB",
    ]


def tables(_folder: Path | None) -> str:
    data, rows = fashion(), []
    with TemporaryDirectory() as folder:
        for shard, part in enumerate(np.array_split(np.arange(len(data.y)), 2)):
            np.save(f"{folder}/{shard}.npy", data.x[part])
            np.save(f"{folder}/{shard}.y.npy", data.y[part])
        for kind, options in FITS:
            turns = [[seconds(folder, n, kind, options) for n in (1, 2)] for _ in range(REPEATS)]
            one, two = map(median, zip(*turns, strict=True))
            name = ", ".join([f"`{kind}`", *(f"{value} {name}" for name, value in options.items())])
            times = [duration(one), duration(two), f"{one / two:.2f}x"]
            rows.append([name, *times, *traffic(data, kind, options)])
    header = ["Fit", "1 rank", "2 ranks", "Speed-up", "Iterations", "Each iteration", "Matrices"]
    return "\n".join(table(header, rows))
