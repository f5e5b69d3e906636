"""One row per call, from C and from Python, over the first test rows."""

import ctypes
import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ..data import Data, Vector, dense_file, svmlight
from ..native import Model, convert
from ..race import OURS, Entrant, Quality, Race, Trial, score

ROWS = 1000


def trial(
    data: Data, loop: str, arguments: tuple[Any, ...], label: Callable[[Vector], Vector]
) -> Trial:
    helper = ctypes.CDLL(str(Path(os.environ["LINCLASS_LIBRARY"]).with_name("libbench_one_row.so")))
    out = np.zeros(ROWS)
    return Trial(
        lambda: getattr(helper, loop)(*map(convert, (*arguments, ROWS, out))),
        lambda _: Quality(score(label(out), data.test_y[:ROWS])),
    )


def race(name: str, work: str, load: Callable[[Path | None], Data], rbf: bool) -> Race:
    def ours(data: Data) -> Trial:
        options = {"gamma": "auto"} if rbf else {"multiclass": "ovr"}
        model, x = (
            Model("svm" if rbf else "logistic", data.x, data.y, False, None, **options),
            data.test_x,
        )
        rows = (x.data, x.indices, x.indptr) if sparse.issparse(x) else (x,)
        loop = "each_sparse_row" if sparse.issparse(x) else "each_dense_row"
        return trial(data, loop, (model, *rows), lambda out: np.unique(data.y)[out.astype(np.intp)])

    def peer(data: Data) -> Trial:
        x, test_x = sparse.csr_matrix(data.x), sparse.csr_matrix(data.test_x)
        if rbf:
            api = import_module("libsvm.svmutil")
            model, rows = api.svm_train(data.y, x, "-q"), api.svm_problem(data.test_y, test_x)
            predict = api.libsvm.svm_predict
        else:
            api = import_module("liblinear.liblinearutil")
            model, rows = (
                api.train(data.y, x, "-q -s 0 -B 1 -R"),
                api.problem(data.test_y, test_x, 1),
            )
            predict = api.liblinear.predict
        # The labelling function holds on to `rows`, whose memory the loop reads.
        return trial(
            data,
            "each_row_of_peer",
            (predict, ctypes.byref(model), rows.x),
            lambda out: out[: rows.l],
        )

    kind, rival = ("rbf", "LIBSVM") if rbf else ("linear", "LIBLINEAR")
    return Race(
        f"one-row-{kind}-{name}",
        f"{ROWS:,} calls, {work}",
        load,
        {OURS: ours, rival: peer},
        also_from_python=False,
    )


def python_race(kind: str, name: str, work: str, load: Callable[[Path | None], Data]) -> Race:
    def entrant(module: str) -> Entrant:
        def enter(data: Data) -> Trial:
            model = getattr(import_module(module), kind)().fit(data.x, data.y)
            rows = [data.test_x[row : row + 1] for row in range(ROWS)]
            return Trial(
                lambda: [model.predict(row) for row in rows],
                lambda labels: Quality(score(np.concatenate(labels), data.test_y[:ROWS])),
            )

        return enter

    short, peer = ("rbf", "svm") if kind == "SVC" else ("linear", "linear_model")
    entrants = {OURS: entrant("linclass"), "scikit-learn": entrant(f"sklearn.{peer}")}
    return Race(
        f"one-row-python-{short}-{name}",
        f"{ROWS:,} calls, {work}",
        load,
        entrants,
        3,
        also_from_python=False,
    )


SETS = [
    ("usps", "256 columns, 10 classes", dense_file("usps")),
    ("letter", "16 columns, 26 classes", dense_file("letter.scale")),
    ("a9a", "14 entries, 2 classes", lambda folder: svmlight(folder, "a9a").head(8000)),
]

RACES = [race(*each, rbf) for rbf in (False, True) for each in SETS] + [
    python_race(kind, *each) for kind in ("LogisticRegression", "SVC") for each in SETS[1:]
]
