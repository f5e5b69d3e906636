"""The table in docs/interfaces.md: each kind from C, Python, Rust, Go and the command."""

import json
import os
import subprocess
import warnings
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.datasets import dump_svmlight_file

from . import python
from .race import alone, repeat
from .report import ROOT, duration, table
from .sweep.rows import Task, generate

NAME = "interfaces-study"
PAGE = ROOT / "docs" / "interfaces.md"
SECONDS = 0.25  # as in timing.c
FEW_ROWS, SEQUENCE_LENGTH = 100, 20

# Each kind's task, its large number of rows, and the peer's command for the same model.
KINDS = {
    "logistic": (Task.TWO_CLASSES, 100_000, "liblinear-train -s 0 -B 1"),
    "probit": (Task.TWO_CLASSES, 100_000, ""),
    "linear-svm": (Task.TWO_CLASSES, 100_000, "liblinear-train -s 2 -B 1"),
    "perceptron": (Task.TWO_CLASSES, 100_000, ""),
    "tagger": (Task.TWO_CLASSES, 100_000, ""),
    "ridge": (Task.REGRESSION, 100_000, "liblinear-train -s 11 -p 0 -c 0.5 -B 1"),
    "svm": (Task.TWO_CLASSES, 10_000, "svm-train -m 2000"),
    "svr": (Task.REGRESSION, 10_000, "svm-train -m 2000 -s 3"),
    "one-class": (Task.TWO_CLASSES, 10_000, "svm-train -m 2000 -s 2"),
    "kernel-ridge": (Task.REGRESSION, 10_000, ""),
    "lvq": (Task.TWO_CLASSES, 10_000, ""),
}


def run(*command: object, folder: Path | None = None) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout


def build_timers(built: Path, folder: Path) -> list[Path]:
    """The bindings find the library as a user's project would."""
    run("cmake", "--build", built, "--target", "bench_timing")
    run("cmake", "--install", built, "--prefix", folder)
    modules = next(folder.rglob("linclass.pc")).parent
    os.environ.update(PKG_CONFIG_PATH=str(modules), LD_LIBRARY_PATH=str(modules.parent))
    os.environ["GOCACHE"] = str(folder / "cache")  # or Go would recall an earlier run's folder
    cargo = ("cargo", "build", "--release", "--example", "timing", "--target-dir", folder)
    run(*cargo, folder=ROOT / "bindings" / "rust")
    run(
        "go", "build", "-o", folder / "timing", "./examples/timing", folder=ROOT / "bindings" / "go"
    )
    return [built / "bench_timing", folder / "release" / "examples" / "timing", folder / "timing"]


def rows_file(folder: Path, task: Task, rows: int) -> Path:
    path = folder / f"{task.name}-{rows}.svm"
    if not path.exists():
        data, sequences = generate(task, rows, False), np.arange(rows) // SEQUENCE_LENGTH
        dump_svmlight_file(data.x, data.y, str(path), zero_based=False, query_id=sequences)
        dump_svmlight_file(data.x, data.y, f"{path}.plain", zero_based=False)
    return path


def from_python(kind: str, path: Path) -> list[float]:
    warnings.simplefilter("ignore")
    x, y = import_module("linclass").load_svmlight(path)
    lengths = np.full(len(y) // SEQUENCE_LENGTH, SEQUENCE_LENGTH) if kind == "tagger" else None
    model = python.fit(kind, x, y, lengths, {})
    rows = (x,) if lengths is None else (x, lengths)
    fits = repeat(lambda: python.fit(kind, x, y, lengths, {}), SECONDS)
    return [min(fits), min(repeat(lambda: model.predict(*rows), SECONDS))]


def get_libsvm_svr_flags(program: Path, model: Path) -> list[object]:
    """LIBSVM's flags for the C, epsilon and tol that the model derived from its target."""
    options = json.loads(run(program, "info", model, "--json"))["options"]
    return ["-c", options["C"], "-p", options["epsilon"], "-e", options["tol"]]


def from_command(program: Path, kind: str, path: Path) -> list[str]:
    """Whole processes, from the text to a model file and from both to predictions."""
    model, peer, plain = path.with_name("model"), KINDS[kind][2].split(), f"{path}.plain"

    def seconds(*command: object) -> float:
        return min(repeat(lambda: run(*command), SECONDS))

    ours = (
        seconds(program, "train", path, "-m", kind, "-o", model),
        seconds(program, "predict", model, path),
    )
    if not peer:
        return [duration(own) for own in ours]
    predictor = peer[0].replace("train", "predict")
    flags = get_libsvm_svr_flags(program, model) if kind == "svr" else []
    theirs = seconds(*peer, *flags, plain, model), seconds(predictor, plain, model, os.devnull)
    return [f"{duration(own)}, {other / own:.1f}x" for own, other in zip(ours, theirs, strict=True)]


def tables(_folder: Path | None) -> str:
    built, lines = Path(os.environ["LINCLASS_LIBRARY"]).parent, []
    with TemporaryDirectory() as name:
        timers = build_timers(built, Path(name))
        for kind, (task, many, _) in KINDS.items():
            for rows in (FEW_ROWS, many):
                path = rows_file(Path(name), task, rows)
                times = [[*map(float, run(timer, kind, path).split())] for timer in timers]
                times.append(alone(from_python, kind, path))
                cells = [" / ".join(map(duration, pair)) for pair in times]
                command = " / ".join(from_command(built / "linclass", kind, path))
                lines.append([f"`{kind}`", f"{rows:,}", *cells, command])
    return "\n".join(table(["Kind", "Rows", "C", "Rust", "Go", "Python", "Command"], lines))
