"""Grid searches, with the refit. All entrants get the same folds."""

from collections.abc import Callable
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_double, c_int32, c_void_p
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from ..data import SETS, Data, dense_file
from ..native import Model, borrow, call, library
from ..python import create_estimator
from ..race import OURS, Entrant, Quality, Race, Trial
from .svm import CACHE_MB

GRID = {"C": [0.5, 2, 8, 32, 128], "gamma": [2.0**power for power in range(-9, 0, 2)]}
LINEAR_GRID = {"C": [0.1, 1, 10, 100]}


def make_folds(data: Data, fold_count: int = 5) -> list[Any]:
    return list(StratifiedKFold(fold_count, shuffle=True, random_state=0).split(data.x, data.y))


def search_in_c(data: Data, folds: list[Any]) -> float:
    params, search, model = c_void_p(), c_void_p(), c_void_p()
    library().lc_search_mean.restype = c_double
    with ExitStack() as stack:
        dataset = borrow(stack, data.x, data.y)
        call("params_new", "svm", byref(params))
        stack.callback(library().lc_params_free, params)
        call("search_new", params, None, byref(search))
        stack.callback(library().lc_search_free, search)
        for name, values in GRID.items():
            texts = (c_char_p * len(values))(*(str(value).encode() for value in values))
            call("search_add_axis", search, name, texts, c_int32(len(values)))
        for _, held_out in folds:
            call("search_add_fold", search, held_out.astype(np.int64), len(held_out), None, 0)
        call("search_run", search, dataset, byref(model))
        library().lc_model_free(model)
        return float(library().lc_search_mean(search, library().lc_search_best(search)))


def ours(data: Data) -> Trial:
    folds = make_folds(data)
    if not Model.through_python:
        return Trial(lambda: search_in_c(data, folds), Quality)
    linclass = import_module("linclass")
    search = linclass.SearchCV(linclass.SVC(), GRID, cv=folds)
    return Trial(lambda: search.fit(data.x, data.y).best_score_, Quality)


def peer(package: str, dtype: type, jobs: int | None) -> Entrant:
    def enter(data: Data) -> Trial:
        machine = import_module(f"{package}.svm").SVC(cache_size=CACHE_MB)
        search = GridSearchCV(machine, GRID, cv=make_folds(data), n_jobs=jobs)
        x = data.x.astype(dtype)
        return Trial(lambda: search.fit(x, data.y).best_score_, Quality)

    return enter


def standardised(name: str) -> Callable[[Path | None], Data]:
    def load(folder: Path | None) -> Data:
        data = dense_file(name)(folder)
        x = (data.x - data.x.mean(axis=0)) / data.x.std(axis=0)
        return Data(x, data.y, x, data.y)

    return load


def create_linear_race(kind: str) -> Race:
    """The peer is GridSearchCV around the same estimator, which shares no work between fits."""

    def create_trial(is_peer: bool, data: Data) -> Trial:
        search_class = GridSearchCV if is_peer else import_module("linclass").SearchCV
        search = search_class(
            create_estimator(kind, data.y, {}), LINEAR_GRID, cv=make_folds(data, 3)
        )
        return Trial(lambda: search.fit(data.x, data.y).best_score_, Quality)

    description, load = SETS["sector"]
    entrants: dict[str, Entrant] = {
        OURS: partial(create_trial, False),
        "GridSearchCV, linclass": partial(create_trial, True),
    }
    work = f"{description}, 4 C x 3 folds"
    return Race(f"search-sector-{kind}", work, load, entrants, target=3, also_from_python=False)


ENTRANTS = {
    OURS: ours,
    "GridSearchCV, LIBSVM on all cores": peer("sklearn", np.float64, -1),
    "GridSearchCV, oneDAL": peer("sklearnex", np.float32, None),
    "GridSearchCV, oneDAL on all cores": peer("sklearnex", np.float32, -1),
}

RACES = [
    Race("search-svmguide1", "3,089 x 4, standardised", standardised("svmguide1"), ENTRANTS, 10),
    Race("search-dna", "2,000 x 180, 3 classes", dense_file("dna.scale"), ENTRANTS, 10),
    Race("search-pendigits", "7,494 x 16, standardised", standardised("pendigits"), ENTRANTS),
    create_linear_race("linear-svm"),
    create_linear_race("logistic"),
]
