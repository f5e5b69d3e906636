"""The results file, and the tables that docs/benchmarks.md shows."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

from .chart import draw
from .race import OBJECTIVE_SLACK, OURS, PYTHON, Run
from .races import RACES

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "bench" / "results.json"
PAGE = ROOT / "docs" / "benchmarks.md"
CHART = ROOT / "docs" / "benchmarks.svg"
README = ROOT / "README.md"

HEADLINES = {
    "svm-fashion": "RBF SVM on Fashion-MNIST",
    "logistic-fashion": "Softmax regression on Fashion-MNIST",
    "linear-svm-sector": "Linear SVM on sparse text",
    "search-dna": "Grid search for an RBF SVM",
}

SCORE_SLACK = 0.005
WRONG_ANSWER = 0.05  # a peer this far above the best objective has not solved the problem


@dataclass(frozen=True)
class Result:
    """One race, with every entrant measured in the same run."""

    setting: str  # the machine and the versions
    peak_flops: float
    runs: dict[str, Run]

    @property
    def peers(self) -> dict[str, Run]:
        return {name: run for name, run in self.runs.items() if name not in (OURS, PYTHON)}

    @property
    def fastest_peer(self) -> str:
        sound = [name for name in self.peers if (self.excess(name) or 0) <= WRONG_ANSWER]
        return min(sound, key=lambda name: self.runs[name].seconds)

    @property
    def ratio(self) -> float:
        return self.runs[self.fastest_peer].seconds / self.runs[OURS].seconds

    def excess(self, name: str) -> float | None:
        """How far an entrant's objective is above the best peer's, relative to that."""
        objective = self.runs[name].objective
        others = [run.objective for run in self.peers.values() if run.objective is not None]
        return (
            None
            if objective is None or not others
            else (objective - min(others)) / abs(min(others))
        )

    @property
    def equal_quality(self) -> bool:
        excess = self.excess(OURS)
        if excess is not None:
            return excess <= OBJECTIVE_SLACK
        best = max(run.score or 0 for run in self.peers.values())
        return (self.runs[OURS].score or 0) >= best - SCORE_SLACK


def load() -> dict[str, Result]:
    stored = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    return {
        name: Result(**{**row, "runs": {key: Run(**run) for key, run in row["runs"].items()}})
        for name, row in stored.items()
    }


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def optional(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def duration(seconds: float) -> str:
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{figure(seconds * factor)} {unit}"


def verdict(name: str, result: Result) -> str:
    if not result.equal_quality:
        return f"{result.ratio:.1f}x, void: worse quality"
    return f"**{result.ratio:.1f}x**" + ("" if result.ratio >= RACES[name].target else ", short")


def share_of_peak(result: Result) -> str:
    ours = result.runs[OURS]
    return f"{ours.flops / ours.seconds / result.peak_flops:.0%}" if ours.flops else "-"


def summary_row(name: str, result: Result) -> list[str]:
    ours, peer = result.runs[OURS], result.runs[result.fastest_peer]
    excesses = [result.excess(entrant) for entrant in (OURS, result.fastest_peer)]
    return [
        name,
        RACES[name].work,
        result.fastest_peer,
        f"{duration(ours.seconds)} / {duration(peer.seconds)}",
        verdict(name, result),
        f"{peer.seconds / result.runs[PYTHON].seconds:.1f}x" if PYTHON in result.runs else "-",
        f"{RACES[name].target:g}x",
        " / ".join(optional(excess, ".0e") for excess in excesses),
        f"{optional(ours.score, '.4f')} / {optional(peer.score, '.4f')}",
        f"{ours.megabytes:.0f} / {peer.megabytes:.0f}",
        share_of_peak(result),
    ]


def solo_row(name: str, result: Result) -> list[str]:
    run = result.runs[OURS]
    return [
        name,
        RACES[name].work,
        duration(run.seconds),
        optional(run.score, ".4f"),
        f"{run.megabytes:.0f}",
        share_of_peak(result),
    ]


def table(header: list[str], rows: list[list[str]]) -> list[str]:
    return [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]


def tables(results: dict[str, Result]) -> str:
    header = [
        "Race",
        "Work",
        "Fastest peer",
        "Time",
        "Ratio",
        "From Python",
        "Target",
        "Objective",
        "Score",
        "MB",
        "Of peak",
    ]
    races = [summary_row(name, result) for name, result in results.items() if result.peers]
    solos = [solo_row(name, result) for name, result in results.items() if not result.peers]
    settings: dict[str, list[str]] = {}
    for name, result in results.items():
        settings.setdefault(result.setting, []).append(name)
    usual = max(settings, key=lambda setting: len(settings[setting]))
    peaks = sorted(result.peak_flops / 1e9 for result in results.values())
    lines = [
        *table(header, races),
        "",
        *table(["Run", "Work", "Time", "Score", "MB", "Of peak"], solos),
    ]
    lines += ["", f"- {usual}"]
    lines += [
        f"- For {', '.join(names)}: {setting}"
        for setting, names in settings.items()
        if setting != usual
    ]
    lines += [
        f"- `sgemm` peak: {peaks[0]:.0f} to {peaks[-1]:.0f} GFLOP/s, measured with each race."
    ]
    return "\n".join(lines)


def headlines(results: dict[str, Result]) -> str:
    rows = []
    for name, task in HEADLINES.items():
        result = results[name]
        times = [duration(result.runs[entrant].seconds) for entrant in (result.fastest_peer, OURS)]
        rows.append([task, result.fastest_peer, *times, f"{result.ratio:.1f}x"])
    ratios = [result.ratio for result in results.values() if result.peers]
    summary = (
        f"Over all {len(ratios)} races the median ratio is {median(ratios):.1f}x,"
        f" and a peer is faster in {sum(ratio < 1 for ratio in ratios)}."
    )
    header = ["Task", "Fastest peer", "Its time", "linclass", "Ratio"]
    return "\n".join([*table(header, rows), "", summary])


def rewrite(page: Path, results: str) -> None:
    marked = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- end of results -->)", re.DOTALL)
    page.write_text(marked.sub(lambda _: results + "\n", page.read_text()))


def record(name: str, result: Result) -> None:
    """Replaces one race's result, and rewrites the pages and the chart."""
    known = {**load(), name: result}
    results = {key: known[key] for key in RACES if key in known}
    RESULTS.write_text(
        json.dumps({key: asdict(row) for key, row in results.items()}, indent=1) + "\n"
    )
    rewrite(PAGE, tables(results))
    rewrite(README, headlines(results))
    draw({key: row.ratio for key, row in results.items() if row.peers}, CHART)
