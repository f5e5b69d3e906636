"""The tables in docs/lvq.md: accuracy against model size, and agreement with R's `class`."""

from pathlib import Path
from statistics import mean

import numpy as np

from .data import SETS, Data
from .native import Extra, Model
from .r_class import Session, nearest_score, random_rows
from .race import SEEDS, score
from .report import ROOT, table

NAME = "lvq-study"
PAGE = ROOT / "docs" / "lvq.md"
RULES = ("lvq2", "glvq", "gmlvq", "lgmlvq")
SIZES = (1, 5, 20)
EPOCHS = 10

# R tests the window on squared distances; this is its width for our 0.3.
RATIO = (0.7 / 1.3) ** 2
R_WINDOW = f", win = {(1 - RATIO) / (1 + RATIO)!r}"


def disagreement(session: Session, rule: str) -> float:
    """The largest difference in a prototype after one epoch, from the same start and row order."""
    data = session.data
    rows = random_rows(data, 5, 0)
    start = Extra(prototypes=(data.x[rows], data.y[rows]))
    ours = Model("lvq", data.x, data.y, extra=start, rule=rule, max_iter=1, shuffle="false")
    session.start(rows)
    theirs = session.train(rule, 1, R_WINDOW if rule == "lvq2" else "", in_order=True)
    return float(np.abs(ours.array("prototypes") - theirs).max())


def best_of_r(session: Session, size: int) -> float:
    """olvq1 alone or followed by each other rule, as its manual suggests."""

    def run(rule: str | None, seed: int) -> float:
        rows = random_rows(session.data, size, seed)
        session.start(rows, seed)
        prototypes = session.train("olvq1", 2)
        prototypes = session.train(rule, EPOCHS) if rule else prototypes
        return nearest_score(session.data, prototypes, session.data.y[rows])

    return max(
        mean(run(rule, seed) for seed in range(SEEDS)) for rule in (None, "lvq1", "lvq2", "lvq3")
    )


def accuracy(data: Data, model: Model) -> float:
    return score(model.predict(data.test_x), data.test_y)


def size_row(name: str, session: Session, size: int) -> list[str]:
    data = session.data
    ours = (
        mean(
            accuracy(
                data, Model("lvq", data.x, data.y, rule=rule, prototypes_per_class=size, seed=seed)
            )
            for seed in range(SEEDS)
        )
        for rule in RULES
    )
    shares = (f"{share:.1%}" for share in (best_of_r(session, size), *ours))
    return [name, f"{size * len(np.unique(data.y)):,}", *shares, ""]


def tables(folder: Path | None) -> str:
    sizes, agreements = [], []
    for name in ("letter", "usps", "pendigits"):
        data = SETS[name][1](folder)
        session = Session(data)
        sizes += [size_row(name, session, size) for size in SIZES]
        svm = Model("svm", data.x, data.y, C=10)
        blanks = [""] * (len(RULES) + 1)
        sizes.append(
            [name, f"{svm.array('support').size:,}", *blanks, f"{accuracy(data, svm):.1%}"]
        )
        agreements.append(
            [name, *(f"{disagreement(session, rule):.0e}" for rule in ("lvq1", "olvq1", "lvq2"))]
        )
    return "\n".join(
        [
            *table(["Data", "Vectors", "R's best", *RULES, "RBF SVM"], sizes),
            "",
            *table(["Largest difference from R", "lvq1", "olvq1", "lvq2"], agreements),
        ]
    )
