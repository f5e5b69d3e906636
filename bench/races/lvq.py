"""LVQ, beside R's `class` and sklvq."""

from importlib import import_module
from statistics import mean
from typing import Any

import numpy as np

from ..data import SETS, Data, Vector
from ..native import Extra, Model
from ..r_class import Session, nearest_score, random_rows
from ..race import OURS, SEEDS, Entrant, Quality, Race, Trial, score, seeded

PER_CLASS = 20
GLVQ_PER_CLASS = 3  # sklvq takes minutes with more


def class_means(data: Data, per_class: int, seed: int) -> Extra:
    """sklvq's start: each class's mean, with just enough noise to part its prototypes."""
    classes = np.unique(data.y)
    means = np.repeat([data.x[data.y == label].mean(axis=0) for label in classes], per_class, 0)
    noise = np.random.default_rng(seed).uniform(-1e-4, 1e-4, means.shape)
    return Extra(prototypes=(means + noise, np.repeat(classes, per_class)))


def ours(rule: str, per_class: int, from_means: bool = False, **options: int) -> Entrant:
    def fit(data: Data, seed: int) -> Model:
        start = class_means(data, per_class, seed) if from_means else None
        count = {} if from_means else {"prototypes_per_class": per_class}
        return Model("lvq", data.x, data.y, False, start, rule=rule, seed=seed, **count, **options)

    return seeded(fit)


def olvq1_race(name: str, epochs: int, target: float) -> Race:
    def r_class(data: Data) -> Trial:
        """It starts from random rows, since its own lvqinit takes longer than the training."""
        session = Session(data)

        def fit(seed: int) -> tuple[Vector, Vector]:
            rows = random_rows(data, PER_CLASS, seed)
            session.start(rows, seed)
            return session.train("olvq1", epochs), data.y[rows]

        def judge(first: tuple[Vector, Vector]) -> Quality:
            return Quality(
                mean(nearest_score(data, *book) for book in (first, *map(fit, range(1, SEEDS))))
            )

        return Trial(lambda: fit(0), judge)

    work, load = SETS[name]
    entrants = {OURS: ours("olvq1", PER_CLASS, False, max_iter=epochs), "R class": r_class}
    return Race(
        f"lvq-olvq1-{name}",
        f"{work}, {PER_CLASS} prototypes each, max_iter {epochs}",
        load,
        entrants,
        target,
    )


def sklvq(rule: str) -> Entrant:
    """Its last release predates two renamings in scikit-learn, which are undone for it."""

    def renamed(name: str) -> Any:
        check = getattr(import_module("sklearn.utils.validation"), name)
        return lambda *data, force_all_finite: check(*data, ensure_all_finite=force_all_finite)

    def enter(data: Data) -> Trial:
        kind = getattr(import_module("sklvq"), rule.upper())
        kind._validate_data = renamed("validate_data")
        vars(import_module("sklvq.models._base"))["check_array"] = renamed("check_array")
        model = kind(
            activation_type="sigmoid",
            activation_params={"beta": 25},
            solver_type="lbfgs",
            solver_params={"options": {"maxiter": 50}},
            prototype_n_per_class=GLVQ_PER_CLASS,
            random_state=0,
        )
        return Trial(
            lambda: model.fit(data.x, data.y),
            lambda fitted: Quality(score(fitted.predict(data.test_x), data.test_y)),
        )

    return enter


def glvq_race(rule: str, name: str) -> Race:
    work, load = SETS[name]
    entrants = {OURS: ours(rule, GLVQ_PER_CLASS, from_means=True), "sklvq lbfgs": sklvq(rule)}
    return Race(
        f"lvq-{rule}-{name}", f"{work}, {GLVQ_PER_CLASS} prototypes each", load, entrants, 10
    )


def default_fit(data: Data) -> Trial:
    return Trial(
        lambda: Model("lvq", data.x, data.y),
        lambda model: Quality(score(model.predict(data.test_x), data.test_y)),
    )


def prediction(data: Data) -> Trial:
    model = Model("lvq", data.x, data.y, rule="olvq1", max_iter=1)
    flops = 2.0 * len(data.test_y) * model.array("prototypes").size
    return Trial(
        lambda: model.predict(data.test_x),
        lambda labels: Quality(score(labels, data.test_y), flops=flops),
    )


RACES = [
    olvq1_race("fashion", 1, 30),
    olvq1_race("letter", 10, 8),
    glvq_race("glvq", "usps"),
    glvq_race("glvq", "letter"),
    glvq_race("gmlvq", "letter"),  # on usps, sklvq's does not end in nine minutes
    *(
        Race(f"lvq-defaults-{name}", *SETS[name], {OURS: default_fit})
        for name in ("sector", "fashion")
    ),
    Race(
        "lvq-predict-fashion",
        "10,000 x 784, 200 prototypes",
        SETS["fashion"][1],
        {OURS: prediction},
    ),
]
