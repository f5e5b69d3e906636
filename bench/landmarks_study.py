"""The table in docs/landmarks.md: accuracy and time against the number of landmarks."""

from pathlib import Path

from .data import Data, fashion
from .native import Model
from .race import score, timed
from .report import ROOT, duration, table

NAME = "landmarks-study"
PAGE = ROOT / "docs" / "landmarks.md"
SIZES = (250, 500, 1000, 2000, 4000)
MOST_OVR = 2000  # more would take minutes


def cell(data: Data, kind: str, **options: object) -> str:
    seconds, model = timed(lambda: Model(kind, data.x, data.y, False, None, **options))
    return f"{score(model.predict(data.test_x), data.test_y):.1%}, {duration(seconds)}"


def tables(_folder: Path | None) -> str:
    data = fashion()
    rows = [
        [
            f"{size:,}",
            cell(data, "svm", C=10, landmarks=size),
            cell(data, "svm", C=10, landmarks=size, multiclass="ovr") if size <= MOST_OVR else "",
            cell(data, "kernel-ridge", alpha=0.1, landmarks=size),
        ]
        for size in SIZES
    ]
    rows.append(["none: exact", cell(data, "svm", C=10), "", ""])
    return "\n".join(table(["Landmarks", "`svm`", "`svm`, `ovr`", "`kernel-ridge`"], rows))
