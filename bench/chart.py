"""The chart of the races: a line for each family, and a dot for each race."""

import re
from collections.abc import Mapping
from pathlib import Path
from statistics import geometric_mean

import matplotlib as mpl
from matplotlib.figure import Figure

# The start of the names of each family's races.
FAMILIES = {
    "Kernel SVM": "svm-(?!predict)",
    "Logistic regression": "(l1-)?logistic-(?!predict)",
    "Linear SVM": "linear-svm|hinge|crammer-singer|l1-svm",
    "Perceptron, tagger": "perceptron|tagger",
    "Ridge, kernel ridge": "(kernel-)?ridge",
    "Landmarks": "landmarks",
    "LVQ": "lvq",
    "Search, calibration": "search|probability",
    "Prediction": ".*-predict|one-row",
    "Reading files": "read",
}
TICKS = (1, 2, 5, 10, 20, 50, 100)
INK, FAINT = "#1a365d", "#cbd5e0"


def draw(ratios: Mapping[str, float], path: Path) -> None:
    chart = Figure(figsize=(8, 3.4), layout="constrained")
    axes = chart.subplots()
    for line, start in enumerate(FAMILIES.values()):
        own = [ratio for name, ratio in ratios.items() if re.match(start, name)]
        axes.scatter(own, [line] * len(own), color="#3182ce", alpha=0.6, linewidths=0, zorder=2)
        if own:
            mean = geometric_mean(own)
            axes.scatter(mean, line, 160, INK, "|", zorder=3)
            axes.text(1.01, line, f"{mean:.1f}x", va="center", transform=axes.get_yaxis_transform())
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick}x" for tick in TICKS])
    axes.set_yticks(range(len(FAMILIES)), list(FAMILIES))
    axes.invert_yaxis()
    axes.minorticks_off()
    axes.tick_params(length=0)
    axes.grid(axis="x", color=FAINT, linewidth=0.6)
    axes.set_xlabel("The fastest peer's time over linclass's: each race, and the geometric mean")
    axes.spines[:].set_visible(False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": path.name}):
        chart.savefig(path, metadata={"Date": None, "Creator": None})
