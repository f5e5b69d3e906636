"""import and export, against LIBSVM's and LIBLINEAR's own programs. LINCLASS names the command."""

import gzip
import itertools
import json
import math
import os
import random
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.environ["LINCLASS"]
PREDICT = {"libsvm": "svm-predict", "liblinear": "liblinear-predict"}
TRAIN = {"libsvm": "svm-train", "liblinear": "liblinear-train"}

# In the order in which a training file first has them, which is the order of a model's labels.
LABEL_ORDERS = [(1, -1), (0, 1), (7, 3), (5, -2, 9, 0), (3, 2, 1)]

# The loss of each of LIBLINEAR's regression solvers.
SVR_LOSSES = {
    11: "squared_epsilon_insensitive",
    12: "squared_epsilon_insensitive",
    13: "epsilon_insensitive",
}

SMALL = """svm_type c_svc
kernel_type rbf
gamma 0.5
nr_class 2
total_sv 2
rho 0.25
label 1 -1
nr_sv 1 1
SV
1 1:1 2:0.5
-1 2:-1
"""
SMALL_LINEAR = "solver_type L2R_LR\nnr_class 2\nlabel 1 -1\nnr_feature 2\nbias -1\nw\n0.5\n-1.5\n"


def make_rows(labels, count, seed, columns=5, base=1):
    """Overlapping classes, or without labels a regression. A quarter of the values are zero."""
    draw = random.Random(seed)
    rows = []
    for i in range(count):
        k = i % len(labels) if labels else 0
        x = {
            j + base: round((1 + j / 4) * draw.gauss(1.5 * (j == k), 0.8), 4)
            for j in range(columns)
            if draw.random() > 0.25
        }
        rows.append((labels[k] if labels else round(3 + sum(x.values()) + draw.random(), 3), x))
    return rows


def as_text(rows):
    return "".join(f"{y} {' '.join(f'{j}:{v}' for j, v in x.items())}\n" for y, x in rows)


def as_kernel(rows, training, serials):
    """The rows' RBF values against the training rows."""

    def value(x, z):
        return round(math.exp(-sum((x.get(j, 0) - z.get(j, 0)) ** 2 for j in x | z) / 5), 8)

    return [
        (y, ({0: i} if serials else {}) | {j: value(x, z) for j, (_, z) in enumerate(training, 1)})
        for i, (y, x) in enumerate(rows, 1)
    ]


class Exchange(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def read(self, name):
        return (self.folder / name).read_text()

    def shell(self, line, status=0, stdin=b""):
        words = [PROGRAM if word == "linclass" else word for word in shlex.split(line)]
        done = subprocess.run(words, input=stdin, capture_output=True, cwd=self.folder, check=False)
        self.assertEqual(done.returncode, status, (line, done.stderr))
        return done.stdout.decode(), done.stderr.decode()

    def use(self, labels, base=1):
        """The test rows have a column that training lacks, and one of them is empty."""
        self.write("train", as_text(make_rows(labels, 80, 1, base=base)))
        self.write("test", as_text([*make_rows(labels, 60, 2, 6, base), (1, {})]))

    def ours(self, flag=""):
        lines = self.shell(f"linclass predict model test {flag}")[0].splitlines()
        return [float(word) for line in lines for word in line.split()]

    def theirs(self, form, file, probabilities=False):
        self.shell(f"{PREDICT[form]} -q -b {probabilities:d} test {file} out")
        rows = [line.split() for line in self.read("out").splitlines()]
        if not probabilities:
            return [float(row[0]) for row in rows]
        order = sorted(range(1, len(rows[0])), key=lambda k: int(rows[0][k]))
        return [float(row[k]) for row in rows[1:] for k in order]

    def assert_near(self, ours, theirs, tolerance):
        self.assertLess(max(abs(a - b) for a, b in zip(ours, theirs, strict=True)), tolerance)

    def assert_agree(self, form, file, probabilities):
        self.assert_near(self.ours(), self.theirs(form, file), 1e-9)
        if probabilities:  # which they print to six digits
            self.assert_near(self.ours("--proba"), self.theirs(form, file, True), 1e-6)

    def round_trip(self, form, probabilities=False):
        self.shell("linclass import theirs -o model")
        self.assert_agree(form, "theirs", probabilities)
        self.assertEqual(self.shell(f"linclass export model --format {form} -o again"), ("", ""))
        self.assert_agree(form, "again", probabilities)

    def check_import(self, form, flags, probabilities=False):
        with self.subTest(flags=flags, first=self.read("train")[:20]):
            self.shell(f"{TRAIN[form]} -q {flags} train theirs")
            self.round_trip(form, probabilities)

    def export(self, form, recipe):
        self.shell(f"linclass train train -o model -m {recipe}")
        return self.shell(f"linclass export model --format={form} -o file")[1]

    def check_export(self, form, recipe, probabilities=False):
        with self.subTest(form=form, recipe=recipe):
            self.assertEqual(self.export(form, recipe), "")
            self.assert_agree(form, "file", probabilities)


class Import(Exchange):
    def test_every_svm_type_and_kernel(self):
        for kind, kernel in itertools.product(
            range(5), ("0", "1 -d 2 -r 1", "2", "3 -g .05 -r -1")
        ):
            self.use((5, -2, 9, 0) if kind < 3 else ())
            self.check_import("libsvm", f"-s {kind} -t {kernel} -b {kind != 2:d}", kind < 2)

    def test_every_order_of_labels(self):
        for labels in LABEL_ORDERS:
            self.use(labels)
            self.check_import("libsvm", "-b 1 -c 4", True)
            self.check_import("liblinear", "-s 0 -B 1", True)

    def test_every_solver_and_bias(self):
        for solver, bias in itertools.product((*range(8), 11, 12, 13), (-1, 0, 2.5)):
            for labels in [(0, 1), (5, -2, 9, 0)] if solver < 8 else [()]:
                self.use(labels)
                self.check_import("liblinear", f"-s {solver} -B {bias}", solver in (0, 6, 7))

    def test_regression_solvers_import_as_linear_svr(self):
        self.use(())
        for solver, loss in SVR_LOSSES.items():
            self.shell(f"liblinear-train -q -s {solver} train theirs")
            self.shell("linclass import theirs -o model")
            info = json.loads(self.shell("linclass info model --json")[0])
            options = info["options"]
            self.assertEqual(
                (info["kind"], options["loss"], options["fit_intercept"]),
                ("linear-svr", loss, False),
            )

    def test_a_precomputed_kernel(self):
        training = make_rows((3, 1, 2), 45, 1)
        self.write("train", as_text(as_kernel(training, training, True)))
        self.write("test", as_text(as_kernel(make_rows((3, 1, 2), 30, 2), training, True)))
        for kind in range(5):
            self.check_import("libsvm", f"-s {kind} -t 4 -b {kind < 2:d}", kind < 2)

    def test_indices_from_zero_and_far_from_the_origin(self):
        self.use((1, -1), base=0)
        self.check_import("libsvm", "-t 2")
        self.write("test", as_text(make_rows((1, -1), 40, 3)))
        self.check_import("libsvm", "-t 2")
        for name, seed in (("train", 1), ("test", 2)):
            rows = make_rows((), 50, seed)
            self.write(name, as_text((y, {1: 1000 + x.get(1, 0)}) for y, x in rows))
        self.check_import("libsvm", "-s 3")

    def test_a_regression_with_no_vectors(self):
        self.use(())
        for kernel in (0, 2):
            self.check_import("libsvm", f"-s 3 -p 1000 -t {kernel}")
            self.assertIn("total_sv 0", self.read("theirs"))

    def test_ties_go_by_the_order_of_the_file(self):
        self.write("test", "0 1:1\n")
        for order, rho in itertools.product(itertools.permutations("123"), ("-1 1 -1", "0 0 0")):
            self.write(
                "theirs",
                "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 0\n"
                f"rho {rho}\nlabel {' '.join(order)}\nnr_sv 0 0 0\nSV\n",
            )
            self.round_trip("libsvm")
            scores = self.ours("--scores")
            self.assertEqual([scores.index(max(scores)) + 1], self.ours())

    def test_the_one_class_models_of_later_releases(self):
        self.write("test", "0 1:-9\n0 1:1.5\n0 1:1.95\n0 1:99\n")
        self.write(
            "theirs", "solver_type ONECLASS_SVM\nnr_class 2\nnr_feature 1\nbias -1\nrho 3.5\nw\n2\n"
        )
        self.shell("linclass import theirs -o model")
        self.assert_near(self.ours("--scores"), [-21.5, -0.5, 0.4, 194.5], 1e-12)
        self.assertEqual(self.ours(), [-1, -1, 1, 1])

        marks = "prob_density_marks -4 -3 -2 -1 -0.25 0.25 1 2 3 4\n"
        header = "svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 3.5\n"
        self.write("theirs", f"{header}{marks}SV\n2 1:1\n")
        self.shell("linclass import theirs -o model")
        self.assert_near(self.ours("--proba")[1::2], [0.001, 0.4, 0.6, 0.999], 1e-12)
        self.shell("linclass export model --format libsvm -o again")
        self.assertIn(header + marks, self.read("again"))

    def test_what_is_known_of_the_model(self):
        windows = b"\xef\xbb\xbf" + SMALL.replace("\n", "\r\n").encode()
        self.shell("linclass import - -o model --columns 7", stdin=gzip.compress(windows))
        info = json.loads(self.shell("linclass info model --json")[0])
        self.assertEqual(
            [info[key] for key in ("kind", "columns", "classes", "gamma", "stop_reason")],
            ["svm", 7, [-1, 1], 0.5, "imported"],
        )
        said = self.shell("linclass import - -o model --columns 1", 1, SMALL.encode())[1]
        self.assertIn("has 2 columns, not 1", said)

    def test_a_damaged_file_is_refused_with_its_line(self):
        for whole, old, new, message in [
            (SMALL, "c_svc", "d_svc", "line 1: 'd_svc' is not a known svm_type"),
            (SMALL, "gamma 0.5\n", "", "line 8: the header ends without gamma"),
            (SMALL, "gamma 0.5", "gamma 0,5", "line 3: '0,5' is not a finite number"),
            (SMALL, "gamma 0.5", "gamma -1", "line 3: gamma is -1"),
            (SMALL, "rho 0.25", "rho nan", "line 6: 'nan'"),
            (SMALL, "rho 0.25", "rho 1\nrho 1", "line 7: rho is repeated"),
            (SMALL, "rho 0.25", "rho 1\nprobA 1", "without probB"),
            (SMALL, "nr_class 2", "nr_class 2147483647", "line 7: label has 2 numbers"),
            (SMALL, "nr_class 2", "nr_class 1", "line 4: the model was trained on one class"),
            (SMALL, "label 1 -1", "label 1 1", "line 7: the label 1 is repeated"),
            (SMALL, "total_sv 2", "total_sv 2147483647", "line 8: nr_sv adds up to 2"),
            (SMALL, "total_sv 2", "total_sv 1e30", "line 5: total_sv takes integers"),
            (SMALL, "2:0.5", "1:0.5", "line 10: the index 1 does not rise"),
            (SMALL, "2:0.5", "2: 0.5", "line 10: '2:' is not INDEX:VALUE"),
            (SMALL, "2:0.5", "2000000000:1", "line 10: 2000000000 columns would take"),
            (SMALL, "2:0.5", "99999999999:1", "line 10: the index 99999999999 is past the limit"),
            (SMALL, "2:-1\n", "2:-1\n1 1:1\n", "line 12: the header gives 2 rows"),
            (SMALL, "rbf", "precomputed", "line 10: a vector of a precomputed kernel"),
            (SMALL, SMALL, "1 1:0.5\n", "line 1: '1' is not a key"),
            (SMALL_LINEAR, "nr_feature 2", "nr_feature 2000000000", "line 8: the file is cut"),
            (SMALL_LINEAR, "0.5\n", "0.5 1\n", "line 7: the row has more than its 1 weights"),
            (SMALL_LINEAR, "L2R_LR", "MCSVM_CS", "line 7: the row has 1 numbers, but needs 2"),
        ]:
            text = whole.replace(old, new).encode()
            self.assertIn(message, self.shell("linclass import - -o model", 1, text)[1])
        self.assertEqual(list(self.folder.iterdir()), [])


class Export(Exchange):
    def test_kernel_machines(self):
        self.use((7, 3))
        for recipe in [
            "svm --nu 0.4",
            "svm --kernel poly --degree 2 --coef0 1 --scale maxabs",
            "svm --kernel sigmoid --gamma 0.05 --scale maxabs",
            "svm --landmarks 10",
            "one-class --nu 0.3",
            "kernel-ridge --fit-intercept true",
            "perceptron --kernel rbf",
        ]:
            self.check_export("libsvm", recipe)
        self.use(())
        for recipe in ["svr", "svr --nu 0.5 --kernel poly", "kernel-ridge"]:
            self.check_export("libsvm", recipe)

    def test_linear_models_with_their_scaling(self):
        for form, scale in itertools.product(PREDICT, ("none", "standard")):
            self.use((0, 1))
            self.check_export(form, f"logistic --scale {scale}", True)
            for kind in ("linear-svm", "perceptron", "ridge", "svm --kernel linear"):
                self.check_export(form, f"{kind} --scale {scale}")
            self.check_export(form, f"one-class --kernel linear --scale {scale}")
            self.check_export(form, "linear-svm --fit-intercept false --multiclass joint")
            self.use(())
            self.check_export(form, f"ridge --scale {scale}")
            self.check_export(form, f"svr --kernel linear --scale {scale}")
            self.check_export(form, f"linear-svr --scale {scale}")
            self.check_export(form, f"elastic-net --alpha 0.1 --scale {scale}")

    def test_linear_svr_matches_liblinear_train(self):
        self.use(())
        for solver, loss in SVR_LOSSES.items():
            self.shell(f"liblinear-train -q -s {solver} -c 0.1 -p 0.2 -e 1e-9 train theirs")
            options = f"--loss {loss} -C 0.1 --epsilon 0.2 --fit-intercept false --tol 1e-10"
            self.check_export("liblinear", f"linear-svr {options}")
            self.assert_near(self.ours(), self.theirs("liblinear", "theirs"), 1e-3)
            expected_header = self.read("theirs").replace("L2LOSS_SVR_DUAL", "L2LOSS_SVR")
            self.assertEqual(self.read("file").splitlines()[:5], expected_header.splitlines()[:5])

    def test_a_function_for_each_class(self):
        self.use((5, -2, 9, 0))
        self.check_export("liblinear", "logistic --multiclass ovr --scale minmax", True)
        for recipe in ("linear-svm", "linear-svm --multiclass joint", "ridge --task classify"):
            self.check_export("liblinear", recipe)
        self.check_export("liblinear", "linear-svm --class-weight 0:0")

    def test_a_function_for_each_pair(self):
        self.use((5, -2, 9, 0))
        for recipe in (
            "svm",
            "linear-svm --multiclass ovo",
            "perceptron --multiclass ovo --kernel rbf",
        ):
            self.assertIn("where votes are tied", self.export("libsvm", recipe))
            votes = [round(score) for score in self.ours("--scores")]
            rows = [votes[i : i + 4] for i in range(0, len(votes), 4)]
            lowest = [(-2, 0, 5, 9)[row.index(max(row))] for row in rows]
            self.assertEqual(self.theirs("libsvm", "file"), lowest)

    def test_calibration_is_folded_in(self):
        self.use((7, 3))
        self.check_export("libsvm", "svm --probability true", True)
        for form in PREDICT:
            self.check_export(form, "ridge --probability true --fit-intercept false", True)
        self.use((5, -2, 9, 0))
        self.assertIn("no form for", self.export("liblinear", "linear-svm --probability true"))
        self.assert_agree("liblinear", "file", False)

        # The model couples the same pairs exactly, and then raises the result to some power.
        self.assertIn("its own way", self.export("libsvm", "svm --probability true"))
        ours, theirs = self.ours("--proba"), self.theirs("libsvm", "file", True)

        def distance(power):
            raised = [p**power for p in theirs]
            totals = [sum(raised[i : i + 4]) for i in range(0, len(raised), 4)]
            return max(abs(p - raised[i] / totals[i // 4]) for i, p in enumerate(ours))

        self.assertLess(min(distance(step / 100) for step in range(50, 300)), 0.01)

    def test_a_scale_that_all_columns_share_goes_into_gamma(self):
        rows = [(y, {1: x.get(1, 0), 2: x.get(2, 0)}) for y, x in make_rows((), 50, 1)]
        for name in ("train", "test"):
            self.write(name, as_text([*rows, (0, {1: -9, 2: -5}), (0, {1: 7, 2: 11})]))
        self.check_export("libsvm", "svr --scale minmax")

    def test_a_precomputed_kernel_and_indices_from_zero(self):
        training = make_rows((3, 1), 40, 1)
        self.write("train", as_text(as_kernel(training, training, False)))
        self.write("test", as_text(as_kernel(make_rows((3, 1), 30, 2), training, True)))
        self.check_export("libsvm", "svm --kernel precomputed")
        self.use((3, 1), base=0)
        self.check_export("libsvm", "svm")
        self.check_export("libsvm", "logistic", True)
        said = self.shell("linclass export model --format liblinear -o file", 1)[1]
        self.assertIn("the index 0", said)

    def test_probabilities_of_another_form_are_left_out_with_a_warning(self):
        for form, kind, labels in [
            ("liblinear", "logistic", (3, 2, 1)),
            ("liblinear", "probit", (0, 1)),
            ("libsvm", "probit", (0, 1)),
        ]:
            self.use(labels)
            self.assertIn("no form for its probabilities", self.export(form, kind))
            self.assert_agree(form, "file", False)
            self.shell(f"{PREDICT[form]} -b 1 test file out", 1)

    def test_what_a_format_cannot_hold(self):
        for labels, recipe, form, reason in [
            (("a", "b"), "logistic", "liblinear", "the text label 'a'"),
            ((1, 2**31), "logistic", "libsvm", "the label '2147483648'"),
            ((0, 1), "svm --scale standard", "libsvm", "scale=standard"),
            ((0, 1), "svm --kernel poly --scale minmax", "libsvm", "scale=minmax"),
            ((0, 1), "svm --kernel laplacian", "libsvm", "a Laplacian kernel"),
            ((0, 1), "svm", "liblinear", "a kernel"),
            ((0, 1), "lvq", "libsvm", "prototypes"),
            ((0, 1), "perceptron --variant voted", "liblinear", "votes"),
            ((3, 2, 1), "svm --multiclass ovr", "libsvm", "multiclass=ovo"),
            ((3, 2, 1), "logistic", "libsvm", "try the format liblinear"),
            ((3, 2, 1), "svm --kernel linear", "liblinear", "each pair"),
        ]:
            self.use(labels)
            self.shell(f"linclass train train -o model -m {recipe}")
            self.assertIn(
                reason, self.shell(f"linclass export model --format {form} -o file", 1)[1]
            )
        self.assertFalse((self.folder / "file").exists())

    def test_a_table_of_numbers_but_not_of_categories(self):
        rows = make_rows((0, 1), 60, 1, columns=2)
        self.write("test", as_text(rows))
        self.write(
            "train", "a,y,b\n" + "".join(f"{x.get(1, 0)},{y},{x.get(2, 0)}\n" for y, x in rows)
        )
        self.assertIn("by their order", self.export("liblinear", "logistic --label y"))
        theirs = self.theirs("liblinear", "file", True)
        self.write("test", self.read("train"))
        self.assert_near(self.ours("--proba"), theirs, 1e-6)

        self.write("train", "colour,y\n" + "red,0\nblue,1\n" * 10)
        self.shell("linclass train train -o model -m logistic")
        said = self.shell("linclass export model --format libsvm -o file", 1)[1]
        self.assertIn("a table's categories", said)

    def test_wrong_calls(self):
        self.write("theirs", SMALL)
        self.shell("linclass import theirs -o model")
        for line, status, message in [
            ("import theirs", 2, "usage"),
            ("import theirs -o theirs", 2, "overwrite"),
            ("import theirs -o x --columns many", 2, "a positive integer"),
            ("import theirs -o x --format libsvm", 2, "no option 'format'"),
            ("import model -o x", 1, "a linclass model already"),
            ("export model -o x", 2, "needs --format"),
            ("export model -o x --format onnx", 2, "libsvm or liblinear"),
            ("export model -o no/x --format libsvm", 1, "cannot create"),
        ]:
            self.assertIn(message, self.shell(f"linclass {line}", status)[1])


if __name__ == "__main__":
    unittest.main()
