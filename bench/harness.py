"""Races linclass against its peers and rewrites docs/benchmarks.md."""

import argparse
import multiprocessing
import os
import platform
import re
import warnings
from collections.abc import Iterator
from importlib import import_module, metadata
from math import nan
from pathlib import Path

import numpy as np

from . import interfaces_study, landmarks_study, large_study, lvq_study, native, ranks_study, report
from .race import OURS, PYTHON, REPEAT_SECONDS, Run, alone, measure, timed
from .races import RACES
from .sweep import study as sweep_study

QUICK_REPEAT_SECONDS = 0.4

# Each rewrites a table in a page of its own.
STUDIES = {
    study.NAME: study
    for study in (
        lvq_study,
        landmarks_study,
        large_study,
        ranks_study,
        sweep_study,
        interfaces_study,
    )
}


def run_entrant(name: str, entrant: str, data_directory: Path | None, seconds: float) -> Run:
    warnings.simplefilter("ignore")
    race = RACES[name]
    native.Model.through_python = entrant == PYTHON
    if entrant == PYTHON:
        import_module("linclass")  # before the clock starts
    create_trial = race.entrants[OURS if entrant == PYTHON else entrant]
    run, _ = measure(create_trial(race.load(data_directory)), seconds)
    for worker in multiprocessing.active_children():
        worker.terminate()  # joblib's would keep this process waiting for five minutes
    return run


def sgemm_peak() -> float:
    order = 2048
    a, b = np.ones((2, order, order), np.float32)
    return 2.0 * order**3 / min(timed(lambda: a @ b)[0] for _ in range(5))


def setting() -> str:
    library = native.library()
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    wanted = (report.ROOT / "bench" / "requirements.txt").read_text()
    names = set(re.findall(r"^[\w-]+", wanted, re.MULTILINE)) - {"matplotlib"}
    peers = sorted(f"{d.name} {d.version}" for d in metadata.distributions() if d.name in names)
    return (
        f"{cpu[1] if cpu else platform.machine()}, {len(os.sched_getaffinity(0))} cores; "
        f"{library.lc_instruction_set().decode()} loops, "
        f"OpenBLAS core {library.lc_blas_core().decode()}; {', '.join(peers)}."
    )


def measure_entrants(
    name: str, data_directory: Path | None, is_quick: bool
) -> Iterator[tuple[str, Run]]:
    race, seconds = RACES[name], QUICK_REPEAT_SECONDS if is_quick else REPEAT_SECONDS
    for entrant in [*race.entrants, *([PYTHON] if race.also_from_python and not is_quick else [])]:
        yield entrant, alone(run_entrant, name, entrant, data_directory, seconds)
    if race.measure_tuned_peers:
        yield from race.measure_tuned_peers(race.load(data_directory), seconds)


def run_race(name: str, data_directory: Path | None, is_quick: bool) -> report.Result:
    runs = {}
    for entrant, run in measure_entrants(name, data_directory, is_quick):
        runs[entrant] = run
        score, objective = report.optional(run.score, ".4f"), report.optional(run.objective, ".9g")
        quality = f"score {score}  objective {objective}"
        print(f"  {entrant:52}{report.duration(run.seconds):>10}  {quality}", flush=True)
    if is_quick:
        return report.Result(setting="", peak_flops=nan, runs=runs)
    return report.Result(alone(setting), alone(sgemm_peak), runs)


def main() -> int:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="a race, or the start of some names"
    )
    parser.add_argument("--data", type=Path, help="the folder that holds the svmlight files")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="repeat each fit less, skip the Python entrant and the studies, and write no files",
    )
    arguments = parser.parse_args()
    chosen = [name for name in RACES if name.startswith(tuple(arguments.names or [""]))]
    studies = [name for name in STUDIES if name.startswith(tuple(arguments.names or [""]))]
    if not chosen and not studies:
        parser.error(f"no such race; there are: {', '.join([*RACES, *STUDIES])}")
    finished = 0
    for name in chosen:
        print(name, flush=True)
        try:
            result = run_race(name, arguments.data, arguments.quick)
        except FileNotFoundError as missing:
            print(f"  skipped: {missing}")
            continue
        if result.peers:
            print(f"  ratio {report.verdict(name, result).replace('*', '')}", flush=True)
        if not arguments.quick:
            report.record(name, result)
        finished += 1
    for name in [] if arguments.quick else studies:
        print(name, flush=True)
        try:
            report.rewrite(STUDIES[name].PAGE, STUDIES[name].tables(arguments.data))
        except FileNotFoundError as missing:
            print(f"  skipped: {missing}")
            continue
        finished += 1
    return 0 if finished else 1
