"""Each option, changed alone through its parameter, gives the model that the command makes."""

import os
import subprocess
from ast import literal_eval
from pathlib import Path

import linclass
import numpy as np
import pytest
from linclass._library import lib, names
from linclass._params import Params

TESTS = Path(__file__).parents[3] / "tests"
ROWS = TESTS / "option_rows.svm"
CASES = [
    pytest.param(kind, dict(each.split("=") for each in settings), id=f"{kind}-{settings[0]}")
    for line in (TESTS / "option_cases.txt").read_text().splitlines()
    if not line.startswith("#")
    for kinds, *settings in [line.split()]
    for kind in kinds.split(",")
]

# Each kind's class, and where its defaults, being scikit-learn's, are not the command's.
CLASSES = {
    "logistic": (linclass.LogisticRegression, {}),
    "probit": (linclass.ProbitRegression, {}),
    "linear-svm": (linclass.LinearSVC, {"penalty": "l2", "loss": "squared_hinge"}),
    "perceptron": (linclass.Perceptron, {"variant": "plain", "multiclass": "ovr"}),
    "tagger": (linclass.Tagger, {}),
    "ridge": (linclass.RidgeClassifier, {"task": "classify"}),
    "svm": (linclass.SVC, {}),
    "svr": (linclass.SVR, {"C": "1", "epsilon": "0.1"}),
    "one-class": (linclass.OneClassSVM, {}),
    "kernel-ridge": (linclass.KernelRidgeClassifier, {"task": "classify"}),
    "lvq": (linclass.LVQ, {}),
    "linear-svr": (linclass.LinearSVR, {"C": "1", "epsilon": "0"}),
    "elastic-net": (linclass.ElasticNet, {"alpha": "1"}),
}
VARIANTS = {
    ("svm", "nu"): (linclass.NuSVC, {}),
    ("svr", "nu"): (linclass.NuSVR, {"C": "1"}),
    ("ridge", "task"): (linclass.Ridge, {}),
    ("kernel-ridge", "task"): (
        linclass.KernelRidge,
        {"kernel": "linear", "fit_intercept": "false"},
    ),
}
PARAMETERS = {"seed": "random_state", "threads": "n_jobs", "multiclass": "multi_class"}


def value_of(text):
    """As a user would write it: a number, a boolean, a mapping, a tuple or a word."""
    if ":" in text:
        return literal_eval(f"{{{text}}}")
    return literal_eval(text.title()) if text[0].isdigit() or text in ("true", "false") else text


def test_every_option_of_every_kind_has_a_case():
    kinds = names(lambda _, index: lib.lc_kind_name(index), None)
    options = {
        (kind, option)
        for kind in kinds
        for option in names(lib.lc_params_name, Params.of_kind(kind, {}))
    }
    assert {(kind, next(iter(case))) for kind, case in (each.values for each in CASES)} == options


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("kind", "case"), CASES)
def test_the_command_makes_the_same_model(kind, case, tmp_path):
    make, defaults = VARIANTS.get((kind, next(iter(case))), CLASSES[kind])
    flags = [f"--{name}={text}" for name, text in (defaults | case).items()]
    command = [os.environ["LINCLASS"], "train", ROWS, "-q", "-m", kind, "-o", tmp_path / "model"]
    subprocess.run([*command, *flags], check=True)
    theirs = linclass.load(tmp_path / "model")

    parameters = {PARAMETERS.get(name, name): value_of(text) for name, text in case.items()}
    parameters.pop("task", None)
    classes = parameters.pop("classes", None)
    ours = make(**parameters)
    if classes:
        ours.partial_fit(ROWS, classes=classes)
    else:
        ours.fit(ROWS)

    assert type(theirs) is make
    assert ours._model.options == theirs._model.options
    for name in names(lib.lc_model_array_name, theirs._model):
        np.testing.assert_array_equal(ours._model.array(name), theirs._model.array(name), name)
