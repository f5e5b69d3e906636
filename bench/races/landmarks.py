"""Nystrom models on very many rows, against scikit-learn's Nystroem and its linear models.

The peers draw other landmarks, so the races compare accuracy and not objectives."""

from importlib import import_module

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline

from ..data import Data
from ..native import Model
from ..race import OURS, Entrant, Quality, Race, Trial, score

COLUMNS = 20
LANDMARKS = 2000
GAMMA = 1 / COLUMNS
TEST_ROWS = 100_000

# Nystroem holds two float32 values for each row and landmark: 16 GB at this size.
ROWS = 1_000_000


def products(rows: int) -> Data:
    """Normal rows, labelled by the sign of four products of soft hyperplanes and some noise."""
    random = np.random.default_rng(0)
    planes = 0.3 * random.standard_normal((COLUMNS, 8))
    x = random.standard_normal((TEST_ROWS + rows, COLUMNS), np.float32)
    sides = np.tanh(x @ planes)
    signal = np.sum(sides[:, :4] * sides[:, 4:], axis=1) + 0.1 * random.standard_normal(len(x))
    y = (signal > 0).astype(np.int64)
    return Data(x[TEST_ROWS:], y[TEST_ROWS:], x[:TEST_ROWS], y[:TEST_ROWS])


def ours(kind: str, **options: object) -> Entrant:
    options |= {"landmarks": LANDMARKS, "gamma": GAMMA}
    return lambda data: Trial(
        lambda: Model(kind, data.x, data.y, False, None, **options),
        lambda model: Quality(score(model.predict(data.test_x), data.test_y)),
    )


def peer(package: str, name: str, **options: object) -> Entrant:
    """Labels of -1 and 1 serve a regressor and a classifier alike."""

    def enter(data: Data) -> Trial:
        features = Nystroem(gamma=GAMMA, n_components=LANDMARKS, random_state=0)
        linear = getattr(import_module(f"{package}.linear_model"), name)(**options)
        signs = (2 * data.y - 1).astype(np.float32)
        return Trial(
            lambda: make_pipeline(features, linear).fit(data.x, signs),
            lambda model: Quality(score(model.predict(data.test_x) > 0, data.test_y)),
        )

    return enter


def race(name: str, entrants: dict[str, Entrant]) -> Race:
    work = f"{ROWS:,} x {COLUMNS}, {LANDMARKS:,} landmarks"
    return Race(f"landmarks-{name}", work, lambda _: products(ROWS), entrants, 3)


# LinearSVC's own copies of the features would take 48 GB more. Of the classifiers that fit,
# LogisticRegression is both faster and more accurate than SGDClassifier with any hinge.
SVM = {OURS: ours("svm")}
SVM_PEERS = {"Nystroem, LogisticRegression": peer("sklearn", "LogisticRegression", C=4)}
RIDGE = {OURS: ours("kernel-ridge", fit_intercept=False)}
RIDGE_PEERS = {
    "Nystroem, Ridge": peer("sklearn", "Ridge", copy_X=False, fit_intercept=False),
    "Nystroem, oneDAL's Ridge": peer("sklearnex", "Ridge", copy_X=False, fit_intercept=False),
}

RACES = [race("svm", SVM | SVM_PEERS), race("ridge", RIDGE | RIDGE_PEERS)]
