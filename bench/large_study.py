"""The tables in docs/large-data.md: files of four times a memory cap, and 2^31 entries."""

import json
import os
import re
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .data import Data, Matrix, fashion
from .report import ROOT, duration, table

NAME = "large-study"
PAGE = ROOT / "docs" / "large-data.md"
MB = 1 << 20
CAP, HUGE_CAP = 256, 2048

# Copies of Fashion-MNIST that make a file four times the cap, or pass 2^31 entries.
ARRAY_COPIES, TEXT_COPIES, TABLE_COPIES, HUGE_COPIES = 6, 5, 6, 46
PIXELS = [f"{level / 255:.4g}" for level in range(256)]
STREAMED = ("perceptron", "logistic --solver sgd --max-iter 10", "lvq --rule olvq1 --max-iter 3")

# Its values for each row take more than the default quarter of the cap.
RIDGE = "ridge --memory-mb 100"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak: float  # MB of anonymous memory


def program() -> Path:
    return Path(os.environ["LINCLASS_LIBRARY"]).with_name("linclass")


def run(folder: Path, line: str, cap: int | None = None) -> Run:
    """The system keeps no peak of anonymous memory alone, so it is sampled."""
    limit = ["prlimit", f"--data={cap * MB}"] if cap else []
    started, peak = time.perf_counter(), 0
    with (folder / "out").open("w") as out, (folder / "said").open("w") as said:
        process = subprocess.Popen(
            [*limit, str(program()), *line.split()],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(folder)},
            stdout=out,
            stderr=said,
        )
        while process.poll() is None:
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = max(peak, int(re.findall(r"RssAnon:\s*(\d+)", status)[0]))
            time.sleep(0.005)
    if process.returncode != 0:
        raise RuntimeError(f"{line}: {(folder / 'said').read_text()}")
    return Run(time.perf_counter() - started, peak / 1024)


def accuracy(folder: Path, test: str) -> str:
    run(folder, f"eval m {test} --json")
    return f"{json.loads((folder / 'out').read_text())['accuracy']:.1%}"


def save_array(folder: Path, name: str, data: Data, copies: int, fortran: bool = False) -> str:
    """Returns the arguments that read it."""
    rows, columns = data.x.shape
    array = np.lib.format.open_memmap(
        folder / f"{name}.npy", "w+", data.x.dtype, (copies * rows, columns), fortran
    )
    for copy in range(copies):
        array[copy * rows : (copy + 1) * rows] = data.x
    array.flush()
    np.save(folder / f"{name}.y.npy", np.tile(data.y, copies))
    return f"{name}.npy --labels {name}.y.npy"


def levels(x: Matrix) -> Matrix:
    return np.rint(255 * x).astype(np.uint8)


def save_text(folder: Path, name: str, data: Data, copies: int) -> str:
    """Sorted by class, which is the worst order for an online learner."""
    with (folder / name).open("w") as file:
        for label in np.unique(data.y):
            rows = (enumerate(row.tolist(), 1) for row in levels(data.x[data.y == label]))
            pairs = ("".join(f" {j}:{PIXELS[level]}" for j, level in row if level) for row in rows)
            file.writelines(["".join(f"{label}{row}\n" for row in pairs)] * copies)
    return name


def save_table(folder: Path, name: str, data: Data, copies: int) -> str:
    rows = (",".join(PIXELS[level] for level in row.tolist()) for row in levels(data.x))
    text = "".join(f"{row},{label}\n" for row, label in zip(rows, data.y, strict=True))
    with (folder / name).open("w") as file:
        file.writelines([text] * copies)
    return name


def size(folder: Path, source: str) -> str:
    return f"{(folder / source.split()[0]).stat().st_size / MB:,.0f}"


def cells(result: Run) -> list[str]:
    return [duration(result.seconds), f"{result.peak:,.0f}"]


def compare(folder: Path, what: str, source: str, test: str, kind: str) -> list[str]:
    """Under the cap; and with no cap, on a copy in memory."""
    line = f"train {source} -m {kind} -o m"
    whole = [*cells(run(folder, f"{line} --mmap false")), accuracy(folder, test)]
    flag = " --stream" if kind in STREAMED else ""
    capped = [*cells(run(folder, line + flag, CAP)), accuracy(folder, test)]
    return [what, size(folder, source), f"`{kind}{flag}`", *capped, *whole]


def predict(folder: Path, what: str, source: str) -> list[str]:
    result = run(folder, f"predict m {source}", CAP)
    return [what, size(folder, source), "`predict`", *cells(result), "", "", "", ""]


def capped_rows(folder: Path, data: Data) -> list[list[str]]:
    held_out = Data(data.test_x, data.test_y, data.test_x, data.test_y)
    test = save_array(folder, "test", held_out, 1)
    source = save_array(folder, "x", data, ARRAY_COPIES)
    kinds = ("logistic --max-iter 20", "linear-svm --max-iter 20")
    rows = [compare(folder, "float32 array", source, test, kind) for kind in kinds]
    rows.append(predict(folder, "float32 array", source))
    source = save_array(folder, "x", data.astype(np.float64), ARRAY_COPIES // 2, fortran=True)
    rows.append(compare(folder, "float64, Fortran order", source, test, RIDGE))

    source = save_text(folder, "text", data, TEXT_COPIES)
    test = save_text(folder, "test", held_out, 1)
    rows += [compare(folder, "svmlight, sorted", source, test, kind) for kind in STREAMED]
    rows.append(predict(folder, "svmlight", source))

    table_name = save_table(folder, "test", held_out, 1)
    run(folder, f"train {table_name} -m ridge --task classify -o m")
    return [*rows, predict(folder, "CSV", save_table(folder, "text", data, TABLE_COPIES))]


def huge_rows(folder: Path, data: Data) -> list[list[str]]:
    """With the penalty scaled to match, the copies have the optimum of one."""
    test = save_array(folder, "test", Data(data.test_x, data.test_y, data.test_x, data.test_y), 1)
    once, huge = save_array(folder, "once", data, 1), save_array(folder, "x", data, HUGE_COPIES)
    rows = []
    for kind, penalty in (
        ("ridge --memory-mb 1000", f"--alpha {HUGE_COPIES}"),
        ("logistic --max-iter 10", f"-C {1 / HUGE_COPIES:.6g}"),
    ):
        run(folder, f"train {once} -m {kind} -o m")
        wanted = accuracy(folder, test)
        result = run(folder, f"train {huge} -m {kind} {penalty} -o m", HUGE_CAP)
        rows.append([f"`{kind} {penalty}`", *cells(result), accuracy(folder, test), wanted])
    return rows


def tables(_folder: Path | None) -> str:
    data = fashion()
    with TemporaryDirectory(dir="/var/tmp") as folder:
        capped = capped_rows(Path(folder), data)
    with TemporaryDirectory(dir="/var/tmp") as folder:
        huge = huge_rows(Path(folder), data)
    measures = ["Time", "Peak MB", "Accuracy"]
    in_memory = ["In memory: time", "Peak MB", "Accuracy"]
    shape = f"{HUGE_COPIES * len(data.y):,} × {data.x.shape[1]}, {HUGE_CAP:,} MB cap"  # noqa: RUF001
    return "\n".join(
        [
            *table(["File", "MB", f"Under a cap of {CAP} MB", *measures, *in_memory], capped),
            "",
            *table([shape, *measures, "Accuracy from one copy"], huge),
        ]
    )
