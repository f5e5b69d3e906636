"""The tables in docs/sweep.md: the fastest peer's time over ours, from Python."""

import warnings
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import product
from pathlib import Path
from statistics import median

from ..data import Data
from ..race import OURS, Run, Trial, alone, measure, repeat
from ..report import ROOT, SCORE_SLACK, table
from .cases import CASES, Case
from .rows import generate

NAME = "sweep-study"
PAGE = ROOT / "docs" / "sweep.md"
FEW_ROWS, GROWTH = 100, 10
SECONDS = 0.25  # for the repeats of one fit or prediction

# The name of a case, whether its rows are sparse, and how many there are.
Cell = tuple[str, bool, int]


@dataclass(frozen=True)
class Timing:
    fit: Run
    predict_seconds: float | None  # where the fit gives an estimator


def cells(case: Case) -> list[Cell]:
    sizes = (FEW_ROWS, case.rows, GROWTH * case.rows)
    return [(case.name, is_sparse, rows) for is_sparse, rows in product((False, True), sizes)]


def time_trial(trial: Trial, data: Data) -> Timing:
    fit, model = measure(trial, SECONDS)
    if not hasattr(model, "get_params"):
        return Timing(fit, None)
    return Timing(fit, median(repeat(lambda: model.predict(data.test_x), SECONDS)))


def run_entrant(entrant: str) -> dict[Cell, Timing]:
    import_module("linclass")
    warnings.simplefilter("ignore")
    rows_for, timings = cache(generate), {}
    for case in (case for case in CASES if entrant in case.entrants):
        for cell in cells(case):
            data = rows_for(case.task, cell[2], cell[1])
            if trial := case.entrants[entrant](data):
                timings[cell] = time_trial(trial, data)
    return timings


def ratio(ours: float | None, peers: list[float | None]) -> str:
    times = [seconds for seconds in peers if seconds]
    if not ours or not times:
        return "-"
    return f"{min(times) / ours:.1f}" if min(times) >= 2 * ours else f"**{min(times) / ours:.1f}**"


def fit_ratio(cell: Cell, ours: Timing, peers: list[Timing]) -> str:
    """A hundred rows are too few for a score to mean much."""
    best = max((peer.fit.score or 0 for peer in peers), default=0)
    loss = best - (ours.fit.score or 0) if peers and cell[2] > FEW_ROWS else 0
    mark = f" (-{100 * loss:.1f})" if loss > SCORE_SLACK else ""
    return ratio(ours.fit.seconds, [peer.fit.seconds for peer in peers]) + mark


def tables(_folder: Path | None) -> str:
    names = dict.fromkeys(entrant for case in CASES for entrant in case.entrants)
    by_entrant = {entrant: alone(run_entrant, entrant) for entrant in names}
    ours, fits, predictions = by_entrant.pop(OURS), [], []
    for case in CASES:
        fit, predict = [case.name, f"{case.rows:,}"], [case.name]
        for cell in cells(case):
            peers = [timings[cell] for timings in by_entrant.values() if cell in timings]
            own = ours.get(cell)
            fit.append(fit_ratio(cell, own, peers) if own else "-")
            predict.append(
                ratio(own.predict_seconds if own else None, [p.predict_seconds for p in peers])
            )
        usual, large = (ours[cell].fit for cell in cells(case)[1:3])
        fits.append([*fit, f"{large.seconds / usual.seconds:.0f}"])
        predictions.append(predict)
    sizes = [f"{form} {rows}" for form, rows in product(("Dense", "Sparse"), ("100", "n", "10 n"))]
    fitting = table(["Fit", "n", *sizes, "Growth"], fits)
    return "\n".join([*fitting, "", *table(["Predict", *sizes], predictions)])
