"""Classifiers with calibrated probabilities: five folds, a fit on all rows, and the map."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import SVC, LinearSVC

from ..data import SETS, Data, Vector
from ..native import PROBABILITIES, Model
from ..race import OURS, Entrant, Quality, Race, Trial, score
from .svm import CACHE_MB, narrow_dense

Fit = Callable[[Data], Any]
Form = Callable[[Data], Data]


def probabilities(model: Any, data: Data) -> Vector:
    if not isinstance(model, Model):
        return np.asarray(model.predict_proba(data.test_x))
    if model.through_python:
        return np.asarray(model.estimator.predict_proba(data.test_x))
    return model.output(data.test_x, PROBABILITIES)


def quality(answers: Vector, data: Data) -> Quality:
    """The accuracy of the likeliest class. The log loss is printed beside it."""
    truth = np.searchsorted(np.unique(data.y), data.test_y)
    right = np.maximum(answers[np.arange(len(truth)), truth], np.finfo(float).eps)
    print(f"    log loss {-np.log(right).mean():.4f}, for", flush=True)
    return Quality(score(answers.argmax(axis=1), truth))


def fitting(fit: Fit, form: Form = lambda data: data) -> Entrant:
    def enter(data: Data) -> Trial:
        own = form(data)
        return Trial(lambda: fit(own), lambda model: quality(probabilities(model, own), own))

    return enter


def predicting(fit: Fit) -> Entrant:
    def enter(data: Data) -> Trial:
        model = fit(data)
        return Trial(lambda: probabilities(model, data), lambda answers: quality(answers, data))

    return enter


def ours(kind: str, c: float) -> Fit:
    return lambda data: Model(kind, data.x, data.y, C=c, probability=1)


def libsvm(c: float) -> Fit:
    return lambda data: SVC(C=c, probability=True, cache_size=CACHE_MB, random_state=0).fit(
        data.x, data.y
    )


def calibrated(estimator: Callable[[], Any], jobs: int | None = None) -> Fit:
    """With one model of all rows, as ours has, and not the mean of the folds' models."""
    return lambda data: CalibratedClassifierCV(estimator(), ensemble=False, n_jobs=jobs).fit(
        data.x, data.y
    )


def onedal(c: float) -> Fit:
    return calibrated(lambda: import_module("sklearnex.svm").SVC(C=c, cache_size=CACHE_MB))


def svm_race(name: str, c: float, with_libsvm: bool = True) -> Race:
    work, load = SETS[name]
    entrants = {
        OURS: fitting(ours("svm", c)),
        "CalibratedClassifierCV on oneDAL": fitting(onedal(c), narrow_dense),
    }
    if with_libsvm:
        entrants["LIBSVM in scikit-learn"] = fitting(libsvm(c))
    return Race(f"probability-svm-{name}", f"{work}, C {c}", load, entrants)


def linear_race(name: str) -> Race:
    work, load = SETS[name]
    entrants = {
        OURS: fitting(ours("linear-svm", 1)),
        "CalibratedClassifierCV on LIBLINEAR": fitting(calibrated(LinearSVC, jobs=-1)),
    }
    return Race(f"probability-linear-{name}", f"{work}, C 1", load, entrants)


RACES = [
    svm_race("dna", 10),
    svm_race("usps", 10),
    svm_race("letter", 10),
    svm_race("a9a", 1, with_libsvm=False),  # it takes minutes
    linear_race("letter"),
    linear_race("a9a"),
    Race(
        "probability-predict-letter",
        "5,000 x 16, 26 classes",
        lambda folder: narrow_dense(SETS["letter"][1](folder)),
        {
            OURS: predicting(ours("svm", 10)),
            "CalibratedClassifierCV on oneDAL": predicting(onedal(10)),
            "LIBSVM in scikit-learn": predicting(libsvm(10)),
        },
    ),
]
