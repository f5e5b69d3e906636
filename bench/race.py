"""What a race is, and how one entrant's run is measured."""

import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .data import Data, Vector

OURS = "linclass"
PYTHON = "linclass from Python"  # the same entrant, through the package

REPEAT_SECONDS = 4.0
MOST_REPEATS = 200

SEEDS = 3

OBJECTIVE_SLACK = 1e-4


@dataclass(frozen=True)
class Quality:
    score: float | None  # accuracy on the test rows, or R squared
    objective: float | None = None  # worked out in float64 by the harness; lower is better
    flops: float | None = None  # the matrix arithmetic that the answer cannot do without


@dataclass(frozen=True)
class Trial:
    """Only `work` is timed. `judge` gets what it returned."""

    work: Callable[[], Any]
    judge: Callable[[Any], Quality]


Entrant = Callable[[Data], Trial]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    score: float | None
    objective: float | None
    flops: float | None


@dataclass(frozen=True)
class Race:
    name: str
    work: str
    load: Callable[[Path | None], Data]
    entrants: Mapping[str, Entrant]  # OURS and the peers
    target: float = 2
    also_from_python: bool = True
    # Further peers, which run in processes of their own. It takes the seconds to repeat a fit for.
    measure_tuned_peers: Callable[[Data, float], Iterable[tuple[str, Run]]] | None = None


def score(predicted: Vector, truth: Vector, regression: bool = False) -> float:
    if regression:
        return float(1 - np.mean((predicted - truth) ** 2) / np.var(truth))
    return float(np.mean(predicted == truth))


def prediction(fit: Callable[[Data], Any]) -> Entrant:
    """An entrant that is timed on labelling the test rows."""

    def enter(data: Data) -> Trial:
        model = fit(data)
        return Trial(
            lambda: model.predict(data.test_x), lambda labels: Quality(score(labels, data.test_y))
        )

    return enter


def seeded(fit: Callable[[Data, int], Any]) -> Entrant:
    """An entrant whose model depends on a seed, and is judged on the mean of several."""

    def enter(data: Data) -> Trial:
        def judge(first: Any) -> Quality:
            models = [first, *(fit(data, seed) for seed in range(1, SEEDS))]
            return Quality(
                statistics.mean(score(m.predict(data.test_x), data.test_y) for m in models)
            )

        return Trial(lambda: fit(data, 0), judge)

    return enter


def resident_megabytes(field: str) -> float:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def repeat(work: Callable[[], Any], seconds: float, *earlier: float) -> list[float]:
    """The time of each run, until they have taken so long in all."""
    times = [*earlier]
    while sum(times) < seconds and len(times) < MOST_REPEATS:
        times.append(timed(work)[0])
    return times


def measure(trial: Trial, seconds: float = REPEAT_SECONDS) -> tuple[Run, Any]:
    """The run and what it made. Memory is how far the first run raised the resident set."""
    Path("/proc/self/clear_refs").write_text("5")
    before = resident_megabytes("VmRSS")
    first, result = timed(trial.work)
    megabytes = resident_megabytes("VmHWM") - before
    median, quality = statistics.median(repeat(trial.work, seconds, first)), trial.judge(result)
    return Run(median, megabytes, quality.score, quality.objective, quality.flops), result


def alone[T](function: Callable[..., T], *arguments: Any) -> T:
    """Runs in a fresh process, so that no entrant inherits another's threads or memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
