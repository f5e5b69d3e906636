"""The model format's guard: each file in saved/ must load, and give the answers saved beside it.

A recipe with no file yet is trained by `--add`. A file that has been released is never replaced.
"""

import json
import subprocess
import sys
import unittest
from pathlib import Path

from test_command import PROGRAM

SAVED = Path(__file__).parent / "saved"

# Each kind, and each section of the format: the data, the options, and the output to compare.
RECIPES = {
    "logistic": ("rows.svm", "logistic --scale standard", "--proba"),
    "logistic-sgd": ("rows.svm", "logistic --solver sgd", "--proba"),
    "probit": ("table.csv", "probit", "--proba"),
    "linear-svm": ("rows.svm", "linear-svm --probability true", "--proba"),
    "perceptron": ("rows.svm", "perceptron", "--scores"),
    "perceptron-voted": ("rows.svm", "perceptron --variant voted", "--scores"),
    "perceptron-kernel": ("rows.svm", "perceptron --kernel rbf", "--scores"),
    "tagger": ("words.conll", "tagger", "--n-best=2"),
    "ridge": ("rows.svm", "ridge --task regress --alpha auto", "--quiet"),
    "svm": ("rows.svm", "svm --probability true", "--proba"),
    "svm-sparse": ("wide.svm", "svm", "--scores"),
    "svm-landmarks": ("rows.svm", "svm --landmarks 6", "--scores"),
    "svr": ("rows.svm", "svr --kernel poly", "--quiet"),
    "one-class": ("rows.svm", "one-class", "--scores"),
    "kernel-ridge": ("rows.svm", "kernel-ridge --kernel laplacian --scale minmax", "--quiet"),
    "lvq": ("rows.svm", "lvq --rule olvq1", "--scores"),
    "lvq-relevances": ("rows.svm", "lvq --rule grlvq", "--scores"),
    "lvq-matrices": ("rows.svm", "lvq --rule lgmlvq --rank 2", "--scores"),
}


def run(*arguments):
    return subprocess.check_output([PROGRAM, *arguments], cwd=SAVED, text=True)


def answers(name):
    data, _, output = RECIPES[name]
    return run("predict", f"{name}.lcm", data, output)


def add_missing():
    for name, (data, options, _) in RECIPES.items():
        if not (SAVED / f"{name}.lcm").exists():
            run("train", data, "-o", f"{name}.lcm", "-m", *options.split())
            (SAVED / f"{name}.txt").write_text(answers(name))


class SavedModelTest(unittest.TestCase):
    def test_each_model_gives_the_answers_that_it_gave_when_saved(self):
        for name in RECIPES:
            with self.subTest(name):
                saved = (SAVED / f"{name}.txt").read_text().split()
                for now, then in zip(answers(name).split(), saved, strict=True):
                    if now != then:  # CPUs round single-precision kernels differently
                        self.assertAlmostEqual(float(now), float(then), delta=1e-4)

    def test_saved_options_do_not_follow_the_current_defaults(self):
        expected = {
            "svr": {"C": 1, "epsilon": 0.1, "tol": 1e-3},
            "kernel-ridge": {"fit_intercept": False},
        }
        for name, values in expected.items():
            with self.subTest(name):
                options = json.loads(run("info", f"{name}.lcm", "--json"))["options"]
                self.assertEqual({option: options[option] for option in values}, values)


if __name__ == "__main__":
    if sys.argv[1:] == ["--add"]:
        add_missing()
    else:
        unittest.main()
