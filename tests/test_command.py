"""The command, as a user at a shell meets it. LINCLASS names the program."""

import gzip
import json
import math
import os
import pty
import random
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

DATA = Path(__file__).resolve().parent.parent / "data"
TRAIN, TEST = DATA / "letter-train.svm.gz", DATA / "letter-test.svm.gz"
ROWS = "no 1:-2\nno 1:-1 2:1\nyes 1:1\nyes 1:2 2:1\n"
PROGRAM = os.environ["LINCLASS"]


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "rows").write_text(ROWS)

    def call(self, line, *more, stdin=b"", status=0):
        done = subprocess.run(
            [PROGRAM, *line.split(), *more],
            input=stdin,
            capture_output=True,
            cwd=self.folder,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout.decode(), done.stderr.decode()

    def test_letter_recognition_from_training_to_metrics(self):
        out, said = self.call("train -m logistic -o m --scale=standard --max-iter 500 -C 2", TRAIN)
        self.assertEqual(out, "")
        self.assertIn("converged", said)
        info = json.loads(self.call("info m --json")[0])
        self.assertEqual((info["kind"], info["classes"][25]), ("logistic", "Z"))
        self.assertEqual(
            [info["options"][key] for key in ("C", "max_iter", "fit_intercept")], [2, 500, True]
        )

        labels = self.call("predict m", TEST)[0].split()
        truth = [line[0] for line in gzip.decompress(TEST.read_bytes()).decode().splitlines()]
        accuracy = sum(a == b for a, b in zip(labels, truth, strict=True)) / len(truth)
        self.assertGreater(accuracy, 0.76)
        self.assertEqual(json.loads(self.call("eval m --json", TEST)[0])["accuracy"], accuracy)
        for line, label in zip(
            self.call("predict m --proba", TEST)[0].splitlines(), labels, strict=True
        ):
            row = [float(value) for value in line.split()]
            self.assertEqual(info["classes"][row.index(max(row))], label)

    def test_path_prints_the_fit_of_each_value_in_the_given_order(self):
        (self.folder / "test").write_text("no 1:-3\nyes 1:2\nno 1:4\n")
        line = "path rows test -m logistic --penalty l1 -C 4,0.01"
        report = json.loads(self.call(f"{line} --json")[0])
        self.assertEqual((report["option"], report["scored_on"]), ("C", "test"))
        self.assertEqual([model["nonzero_weights"] for model in report["models"]], [1, 0])
        self.assertAlmostEqual(report["models"][1]["objective"], 0.04 * math.log(2))
        self.call("train rows -m logistic --penalty l1 -C 4 -o m")
        first = report["models"][0]
        expected = json.loads(self.call("info m --json")[0])
        self.assertAlmostEqual(first["objective"], expected["objective"], 4)
        self.assertAlmostEqual(first["accuracy"], 2 / 3)
        header, *rows = (row.split() for row in self.call(line)[0].splitlines())
        self.assertEqual(header, list(first))
        self.assertEqual([row[:2] for row in rows], [["4", "1"], ["0.01", "0"]])

    def test_default_path_of_a_table_starts_with_no_weights(self):
        (self.folder / "a.csv").write_text("x,y\n1.5,0.5\n2.5,3.5\n3.5,9.5\n")
        line = "path a.csv a.csv -m elastic-net --l1-ratio 1 --scale none --steps 4 --json"
        models = json.loads(self.call(line)[0])["models"]
        self.assertEqual([model["nonzero_weights"] for model in models], [0, 1, 1, 1])
        for model, expected in zip(models, (3, 0.3, 0.03, 0.003), strict=True):
            self.assertAlmostEqual(model["alpha"], expected)
        self.assertAlmostEqual(models[0]["rmse"], math.sqrt(14))
        self.assertIn("support_vectors", self.call("path rows -m svm -C 1,inf")[0])

    def test_path_names_an_invalid_argument(self):
        for arguments, status, expected in (
            ("", 2, "path needs -m KIND"),
            ("-m lvq", 2, "neither C nor alpha"),
            ("-m logistic -C 1,,2", 2, "numbers joined by commas"),
            ("-m logistic -C 1,-2", 2, "not '-2'"),
            ("-m logistic --alpha 1,2", 2, "no option 'alpha'"),
            ("-m logistic -C 1 --steps 3", 2, "--steps applies only"),
            ("-m logistic --steps 0", 2, "positive integer"),
            ("rows -m logistic --labels rows", 2, "--labels cannot be used with TEST"),
            ("rows extra -m logistic", 2, "unexpected argument 'extra'"),
            ("absent -m logistic", 1, "absent: cannot open"),
        ):
            self.assertIn(expected, self.call(f"path rows {arguments}", status=status)[1])

    def test_info_shows_the_gap_bound_and_plan_of_linear_models_only(self):
        self.call("train rows -m logistic -o m")
        info = json.loads(self.call("info m --json")[0])
        self.assertLess(info["gap_bound"], 1e-3)
        self.assertRegex(self.call("info m")[0], rf"\nplan +{re.escape(info['plan'])}\n")
        self.call("train rows -m perceptron -o m")
        self.assertFalse({"gap_bound", "plan"} & json.loads(self.call("info m --json")[0]).keys())

    def test_separable_classes_without_a_penalty_get_a_warning_with_a_remedy(self):
        message = self.call("train rows -m logistic --penalty none -o m -q")[1]
        self.assertIn("separates the classes", message)
        remedy = message.split("such as ")[1]
        self.assertEqual(self.call(f"train rows -m logistic -o m -q {remedy}")[1], "")

    def test_tune_prints_its_grid_and_saves_the_best_cell(self):
        line = "tune -m logistic --scale standard -C 1e-4,1 --penalty l2,l1 --folds 3"
        report = json.loads(self.call(f"{line} --json", TEST)[0])
        means = [cell["mean"] for cell in report["cells"]]
        self.assertEqual((report["best"], len(means)), (means.index(max(means)), 4))
        table = self.call(f"{line} -o tuned", TEST)[0]
        self.assertEqual(re.findall(r"(?<=[█▓▒░ ]{2} )0\.\d+", table), [f"{m:#.4g}" for m in means])
        self.assertIn(f"██ {max(means):.4f}*", table)
        self.call(f"train -m logistic -o trained {table.split(' with ')[1]}", TEST)
        self.assertEqual(*((self.folder / name).read_bytes() for name in ("tuned", "trained")))
        self.assertIn("5 folds need", self.call("tune rows -m svm", status=1)[1])
        self.assertIn("not 'x'", self.call("tune rows -m svm -C 1,x", status=2)[1])

    def test_eval_prints_each_class_and_the_confusion_matrix(self):
        self.call("train rows -m logistic -o m")
        rows = "no 1:-3\nno 1:3\nyes 1:3\nm\x1bé 1:3\n".encode()
        lines = [line.split() for line in self.call("eval m -", stdin=rows)[0].splitlines()]
        self.assertIn(["no", "1.0000", "0.5000", "0.6667", "2"], lines)
        self.assertEqual(lines[-3:], [["no", *"110"], ["yes", *"010"], ["m\\x1bé", *"010"]])
        report = json.loads(self.call("eval m - --json", stdin=rows)[0])
        self.assertEqual(report["confusion"], [[1, 1, 0], [0, 1, 0], [0, 1, 0]])
        self.assertIsNone(report["classes"][2]["precision"])

    def test_a_tagger_from_columns_to_pinned_alternatives(self):
        corpus = b"the D B\ndog N I\nruns V O\n\nruns N B\nend V O\n"
        self.assertIn("was separated", self.call("train - -m tagger -o m", stdin=corpus)[1])
        self.assertEqual(json.loads(self.call("eval m - --json", stdin=corpus)[0])["chunk_f1"], 1)
        self.assertEqual(
            self.call("predict m - --blank-lines", stdin=corpus)[0], "B\nI\nO\n\nB\nO\n\n"
        )
        lines = self.call("predict m - --pin --n-best 9", stdin=b"the D O\ndog N ?\n")[0].split(
            "\n"
        )
        scores = [float(score) for score in lines[0][1:].split()]
        self.assertEqual(scores, sorted(scores, reverse=True))
        self.assertEqual((lines[1].split(), sorted(lines[2].split())), (["O"] * 3, ["B", "I", "O"]))
        self.assertIn("write ?", self.call("predict m - --pin", stdin=b"a D o\n", status=1)[1])

    def test_a_perceptron_is_continued_in_place(self):
        once = "-m perceptron --shuffle false --classes no,yes"
        self.call(f"train rows {once} --max-iter 1 -o whole")
        for number, row in enumerate(ROWS.splitlines()):
            self.call(
                f"train - -o m {'--continue m' if number else once + ' --max-iter 1'}",
                stdin=row.encode(),
            )
        self.assertEqual(
            *(self.call(f"predict {model} rows --scores")[0] for model in ("m", "whole"))
        )
        info = json.loads(self.call("info whole --json")[0])
        self.assertEqual((info["separated"], info["mistakes"]), (False, [1]))

    def test_lvq_shows_its_prototypes_and_explains_each_row(self):
        (self.folder / "start").write_text("yes 1:2 2:7\nno 1:-2\n")
        self.call("train rows -m lvq --rule gmlvq --prototypes start -o m")
        info = json.loads(self.call("info m --json")[0])
        self.assertEqual(
            (info["prototype_classes"], info["column_names"]), (["no", "yes"], ["1", "2"])
        )
        self.assertAlmostEqual(sum(info["relevances"][0]), 1)
        self.assertRegex(self.call("info m")[0], r"column\trelevance\n1\t[^$]*\n1\tyes\t")
        self.assertEqual(self.call("predict m rows --winner")[0], "0\n0\n1\n1\n")
        scores = [abs(float(score)) for score in self.call("predict m rows --scores")[0].split()]
        self.assertEqual([*map(float, self.call("predict m rows --confidence")[0].split())], scores)
        self.assertEqual(len(self.call("predict m rows --projection")[0].split()), 8)

    def test_eval_gives_the_mean_of_each_loss(self):
        self.call("train rows -m linear-svm --loss hinge -C 100 --tol 1e-12 -o m")
        report = json.loads(self.call("eval m - --losses --json", stdin=b"yes 1:3\nyes 1:-1\n")[0])
        scores = self.call("predict m - --scores", stdin=b"1:3\n1:-1\n")[0].split()
        definitions = {
            "logistic": lambda m: math.log1p(math.exp(-m)),
            "probit": lambda m: -math.log(math.erfc(-m / math.sqrt(2)) / 2),
            "hinge": lambda m: max(0, 1 - m),
            "squared_hinge": lambda m: max(0, 1 - m) ** 2,
            "squared": lambda m: (1 - m) ** 2,
            "perceptron": lambda m: max(0, -m),
            "zero_one": lambda m: m <= 0,
        }
        for name, loss in definitions.items():
            self.assertAlmostEqual(report[f"{name}_loss"], sum(loss(float(m)) for m in scores) / 2)

    def test_standard_input_gzipped_or_not(self):
        self.assertEqual(self.call("train rows -m logistic -o a -q"), ("", ""))
        for stdin in (ROWS.encode(), gzip.compress(ROWS.encode())):
            self.call("train - -m logistic -o b", stdin=stdin)
            self.assertEqual((self.folder / "a").read_bytes(), (self.folder / "b").read_bytes())
        self.assertEqual(self.call("predict a - --threads 1", stdin=b"1:-5\n1:5\n")[0], "no\nyes\n")
        self.assertIn(
            "after 1 iteration", self.call("train rows -m logistic -o a --warm-start a")[1]
        )

    def test_every_svm_agrees_with_libsvm(self):
        draw = random.Random(1)
        rows = [(y, draw.gauss(y / 2, 1), draw.gauss(0, 1)) for y in [1, -1] * 300]
        (self.folder / "rows").write_text("".join(f"{y} 1:{a} 2:{b}\n" for y, a, b in rows))
        for ours, theirs in {
            "svm -C 4": "-s 0 -c 4",
            "svm --kernel poly --degree 2 --coef0 1": "-s 0 -t 1 -d 2 -r 1",
            "svm --class-weight 1:3": "-s 0 -w1 3",
            "svm --nu 0.8": "-s 1 -n 0.8",
            "one-class --nu 0.2": "-s 2 -n 0.2",
            "svr -C 2 --epsilon 0.3": "-s 3 -c 2 -p 0.3",
            "svr --nu 0.4": "-s 4 -n 0.4",
        }.items():
            with self.subTest(ours):
                self.call(f"train rows -o m --gamma auto --tol 1e-5 -m {ours}")
                peer = f"svm-train -e 1e-5 {theirs} rows peer && svm-predict rows peer labels"
                said = subprocess.check_output(peer, shell=True, cwd=self.folder, text=True)
                objective = json.loads(self.call("info m --json")[0])["objective"]
                self.assertAlmostEqual(objective / float(re.search(r"obj = (\S+),", said)[1]), 1, 4)
                answers = zip(
                    self.call("predict m rows")[0].split(),
                    (self.folder / "labels").read_text().split(),
                    strict=True,
                )
                # A free vector of the one-class SVM lies on the boundary, and may fall either way.
                self.assertLess(
                    sum(abs(float(a) - float(b)) > 2e-3 for a, b in answers),
                    30 if "one" in ours else 1,
                )

    def test_regression_prints_values_and_its_own_metrics(self):
        rows = "".join(f"{2 * x + 0.5} 1:{x}\n" for x in range(1, 9)).encode()
        self.assertIn("(regression)", self.call("train - -m ridge --alpha 0 -o m", stdin=rows)[1])
        self.assertAlmostEqual(float(self.call("predict m -", stdin=b"1:100\n")[0]), 200.5)
        self.assertAlmostEqual(json.loads(self.call("eval m - --json", stdin=rows)[0])["r2"], 1)
        self.assertIn(
            "does not give probabilities", self.call("predict m rows --proba", status=1)[1]
        )
        self.call("train - -m kernel-ridge --alpha auto -o m", stdin=rows)
        info = json.loads(self.call("info m --json")[0])
        self.assertEqual((info["targets"], info["support_vectors"]), (1, 8))
        self.assertLess(info["alpha"], 0.1)

    def test_help_and_version(self):
        self.assertRegex(self.call("--version")[0], r"linclass \d+\.\d+\.\d+ .*OpenBLAS")
        for command in ("train", "predict", "eval", "info"):
            self.assertIn(command, self.call("--help")[0])
            self.assertIn(f"usage: linclass {command}", self.call(f"{command} --help")[0])
        self.assertIn("--max-iter", self.call("train -m logistic --help")[0])

    def test_a_wrong_call_exits_with_2(self):
        train = "train rows -m logistic -o m"
        for line, words in {
            "": "usage",
            "fit": "no command 'fit'",
            "train rows -o m": "-m KIND",
            "train rows -m logistik -o m": "nearest is 'logistic'",
            f"{train} --maxiter 5": "nearest is 'max_iter'",
            f"{train} --seperator tab": "a reader has 'separator'",
            "tune rows -m svm --fold 3": "a search has 'folds'",
            f"{train} --threads 0": "threads must be auto or an integer",
            "predict m rows --threads x": "threads must be auto or an integer",
            f"{train} --C -1": "C must be",
            f"{train} --tol": "a value must follow",
            f"{train} --json": "no option 'json'",
            f"{train} extra": "unexpected argument",
            "train rows -m logistic -o ./rows": "overwrite its own data",
            "predict m": "usage",
            "predict m rows --proba --scores": "only one of",
            "predict m rows --C 1": "no option 'C'",
        }.items():
            with self.subTest(line):
                self.assertIn(words, self.call(line, status=2)[1])
        self.assertEqual([path.name for path in self.folder.iterdir()], ["rows"])

    def test_a_failure_exits_with_1_and_keeps_the_earlier_model(self):
        (self.folder / "m").write_text("earlier")
        said = self.call("train - -m logistic -o m", stdin=b"1 1:1\n2 1:x\n", status=1)[1]
        self.assertIn("standard input: line 2", said)
        self.assertEqual((self.folder / "m").read_text(), "earlier")
        self.assertIn("not a linclass model", self.call("info m", status=1)[1])
        self.assertIn("cannot create", self.call("train rows -m logistic -o no/m", status=1)[1])

    def test_a_fit_that_stops_short_warns_even_when_quiet(self):
        said = self.call("train rows -m logistic -o m -q --max-iter 1")[1]
        self.assertIn("did not converge (iteration_limit)", said)

    def test_control_characters_in_labels_stay_text(self):
        self.call("train - -m logistic -o m", stdin=b'\x1b[2J 1:1\n"q" 1:-1\n')
        self.assertEqual(self.call("predict m -", stdin=b"1:9\n")[0], "\\x1b[2J\n")
        self.assertNotIn("\x1b", self.call("info m")[0])
        self.assertEqual(json.loads(self.call("info m --json")[0])["classes"], ["\x1b[2J", '"q"'])

    def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_earlier_model(self):
        (self.folder / "m").write_text("earlier")
        terminal, line = pty.openpty()
        endless = "train -m logistic -o m --solver sgd --max-iter 1e9 --tol 0"
        with subprocess.Popen(
            [PROGRAM, *endless.split(), TRAIN], stderr=line, cwd=self.folder
        ) as fit:
            os.close(line)
            shown = b""
            while b"objective" not in shown:
                shown += os.read(terminal, 1000)
            fit.send_signal(signal.SIGINT)
        os.close(terminal)
        self.assertEqual(fit.returncode, -signal.SIGINT)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["m", "rows"])
        self.assertEqual((self.folder / "m").read_text(), "earlier")


class FileTestCase(unittest.TestCase):
    call = CommandTest.call
    setUp = CommandTest.setUp

    def write_file(self, name, contents):
        path = self.folder / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def read_file(self, name):
        return (self.folder / name).read_bytes()

    def run_shell(self, script, status=0):
        result = subprocess.run(
            ["bash", "-c", f'linclass() {{ "$LINCLASS" "$@"; }}; {script}'],
            capture_output=True,
            cwd=self.folder,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr

    def train_classes(self, arguments):
        self.call(f"train {arguments} -o m")
        return json.loads(self.call("info m --json")[0])["classes"]

    def evaluate_model(self, arguments):
        return json.loads(self.call(f"eval m {arguments} --json")[0])


class OutputTest(FileTestCase):
    TRAIN = "train rows -m logistic"
    EXPORT = "linclass export m --format liblinear"

    def test_checkpoint_that_aliases_output_is_rejected(self):
        (self.folder / "link").symlink_to("m")
        (self.folder / "directory").symlink_to(".")
        for alias in ("./m", "link", "directory/m", self.folder / "m"):
            message = self.call(f"{self.TRAIN} -o m --checkpoint {alias}", status=2)[1]
            self.assertIn("file of its own", message)

    def test_output_that_aliases_input_is_rejected(self):
        os.link(self.folder / "rows", self.folder / "alias")
        self.call(f"{self.TRAIN} -o m")
        for command in (
            f"{self.TRAIN} -o alias",
            f"{self.TRAIN} -o new --checkpoint alias",
            "train - -m logistic -o alias < rows",
            "predict m rows >> alias",
            "tune rows -m logistic --folds 2 -o new > new",
            "predict - /dev/stdin < <(cat m)",
        ):
            self.run_shell(f"linclass {command}", status=2)
            self.assertEqual(self.read_file("rows").decode(), ROWS)

    def test_checkpoint_preserves_files_of_other_fits(self):
        self.write_file("other", ROWS.replace("1:2", "1:3"))
        self.call(f"{self.TRAIN} -o saved --time-limit 1e-9")
        self.call(f"{self.TRAIN} -o m --checkpoint partial --time-limit 1e-9")
        for arguments, name, cause in (
            ("rows", "saved", "not a checkpoint"),
            ("rows -C 3", "partial", "other data or options"),
            ("other", "partial", "other data or options"),
        ):
            expected = self.read_file(name)
            command = f"train {arguments} -m logistic -o m --checkpoint {name}"
            self.assertIn(cause, self.call(command, status=1)[1])
            self.assertEqual(self.read_file(name), expected)
        self.assertIn("converged", self.call(f"{self.TRAIN} -o m --checkpoint partial -C 1.0")[1])
        self.assertFalse((self.folder / "partial").exists())

    def test_checkpoint_of_any_kind_resumes_with_another_tolerance(self):
        for kind in ("logistic", "linear-svm", "svm"):
            command = f"train rows -m {kind} -o m --checkpoint partial"
            self.call(f"{command} --time-limit 1e-9")
            self.assertTrue((self.folder / "partial").exists())
            self.assertIn("converged", self.call(f"{command} --tol 1e-5 --max-iter 999")[1])

    def test_descriptor_is_written_at_its_offset(self):
        self.write_file("padded", "01 1:1\n02 1:-1\n")
        self.call("train padded -m logistic -o m")
        self.run_shell(f"{self.EXPORT} -o expected")
        for script in (
            f"echo a > log; {self.EXPORT} -o /dev/stdout >> log; echo b >> log",
            f"{{ echo a >&3; {self.EXPORT} -o /dev/fd/3; echo b >&3; }} 3> log",
        ):
            self.run_shell(script)
            self.assertEqual(self.read_file("log"), b"a\n" + self.read_file("expected") + b"b\n")

    def test_links_are_preserved(self):
        (self.folder / "link").symlink_to("target")
        os.link(self.write_file("first", "x" * 5000), self.folder / "second")
        for output in ("m", "link", "first"):
            self.call(f"{self.TRAIN} -o {output}")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual(self.read_file("target"), self.read_file("m"))
        self.assertEqual(self.read_file("second"), self.read_file("m"))

    def test_owner_group_and_mode_are_preserved(self):
        path = self.write_file("m", "")
        if os.geteuid() == 0:
            os.chown(path, 1234, 5678)
        path.chmod(0o664)
        expected = path.stat()
        self.call(f"{self.TRAIN} -o m")
        for field in ("st_uid", "st_gid", "st_mode"):
            self.assertEqual(getattr(path.stat(), field), getattr(expected, field))


class InputTest(FileTestCase):
    def test_data_after_gzip_member_is_read_or_rejected(self):
        self.call("train rows -m logistic -o m")
        member = gzip.compress(ROWS.encode())
        output = self.call("predict m -", stdin=member + bytes(70000) + member + bytes(9))[0]
        self.assertEqual(len(output.split()), 8)
        for command, text in (
            ("predict m -", ROWS),
            ("train - -m logistic -o new", "x,y\n1,a\n2,b\n"),
            ("train - -m tagger -o new", "a X\nb Y\n"),
            ("eval m rows --labels -", "no\nno\nyes\nyes\n"),
            ("import - -o new", "solver_type L2R_LR\n"),
        ):
            member = gzip.compress(text.encode())
            for suffix in (text.encode(), member[1:], member[:1], member[:-3], b"\0\0x"):
                self.assertIn("gzip", self.call(command, stdin=member + suffix, status=1)[1])

    def test_line_and_quoted_cell_past_limit_are_rejected(self):
        line = gzip.compress(b"1" * 2**20) * 130
        cell = gzip.compress(b'x,y\n1,a\n2,"') + gzip.compress(b"b" * 2**20 + b"\n") * 130
        for command, contents in (
            ("train - -m logistic", line),
            ("train - -m tagger", line),
            ("train rows -m logistic --labels -", line),
            ("import -", gzip.compress(b"solver_type ") + line),
            ("train - -m logistic", cell),
        ):
            message = self.call(f"{command} -o m", stdin=contents, status=1)[1]
            self.assertIn("limit of 128 MiB", message)
        message = self.call("train - -m logistic -o m", stdin=b"1," * 2**22 + b"1", status=1)[1]
        self.assertIn("the limit is 4194304", message)

    def test_zero_padded_labels_keep_their_spelling(self):
        labels = ["007", "007", "7", "+7.0"]
        self.write_file("labels", "\n".join(labels))
        self.write_file("table", "x,y\n" + "".join(f"{3 * i},{y}\n" for i, y in enumerate(labels)))
        self.write_file("sparse", "".join(f"{y} 1:{3 * i}\n" for i, y in enumerate(labels)))
        for data in ("table", "sparse", "rows --labels labels"):
            classes = self.train_classes(f"{data} -m logistic --class-weight 007:1.1")
            self.assertEqual(classes, ["007", "7"])
            self.assertEqual(self.evaluate_model(data)["confusion"], [[2, 0], [0, 2]])
            self.call(f"train {data} -m ridge --task regress -o m")
            self.assertAlmostEqual(float(self.call(f"predict m {data}")[0].split()[0]), 7)

    def test_marker_is_a_class_in_declared_column(self):
        self.write_file("table", "x,y\n1,NA\n2,NA\n8,EU\n9,EU\n5,\n")
        command = "table -m logistic --categories y"
        self.assertEqual(self.train_classes(command), ["EU", "NA"])
        self.assertEqual(self.evaluate_model("table")["confusion"], [[2, 0], [0, 2]])
        self.call(f"train {command} -o m --missing NA", status=1)

    def test_row_of_empty_cells_gets_a_prediction(self):
        for training, options, rows in (
            ("a,b,y\n1,2,n\n9,7,p\n", "", "a,b\n1,2\n,\n9,7\n"),
            ("a,b,y\n1,2,n\n9,7,p\n", "", ",\n1,2\n9,7\n"),
            ("a,y\n1,n\n9,p\n", "", "a\n1\n\n9\n\n"),
            ("a,w,y\n1,1,n\n9,2,p\n", "--weights w", "a,w\n1,1\n\n,\n9,1\n"),
        ):
            self.call(f"train - -m logistic -o m {options}", stdin=training.encode())
            predictions = self.call("predict m -", stdin=rows.encode())[0].split()
            self.assertEqual((len(predictions), predictions[-1]), (3, "p"))


class SequenceTest(FileTestCase):
    SENTENCE = "# text = owls can't\n" + "".join(
        f"{index}\t{form}\t_\t{upos}\t{xpos}\t_\t0\tdep\t_\t_\n"
        for index, form, upos, xpos in (
            ("1", "owls", "NOUN", "NNS"),
            ("2-3", "can't", "_", "_"),
            ("2", "ca", "AUX", "MD"),
            ("3", "n't", "PART", "RB"),
            ("3.1", "sing", "VERB", "VB"),
        )
    )

    def test_conllu_model_remembers_label_field(self):
        self.write_file("treebank", f"{self.SENTENCE}\n" * 2)
        for options, expected in (("", "NOUN AUX PART"), ("--label xpos", "NNS MD RB")):
            classes = self.train_classes(f"treebank -m tagger {options}")
            self.assertEqual(classes, sorted(expected.split()))
            self.assertEqual(self.call("predict m treebank")[0].split(), expected.split() * 2)
            words = self.call("predict m -", stdin=b"owls\nca\nn't\n")[0]
            self.assertEqual(words.split(), expected.split())
            self.assertEqual(self.evaluate_model("treebank")["accuracy"], 1)
        self.assertEqual(self.train_classes("treebank -m logistic"), ["AUX", "NOUN", "PART"])
        self.assertIn("UPOS", self.call("train treebank -m tagger -o m --label pos", status=2)[1])

    def test_crfsuite_weight_applies_to_its_sequence(self):
        self.write_file("items", "@weight:2.5\nA\\:1\tw=a\n@\tw=b\n\n@\tw=b\n")
        self.assertEqual(self.train_classes("items -m tagger"), ["@", "A:1"])
        self.assertEqual(self.evaluate_model("items")["confusion"], [[3.5, 0], [0, 2.5]])
        self.assertEqual(len(self.call("predict m -", stdin=b"\tw=a\n\t\n\tw=b\n")[0].split()), 3)
        for directive in (b"@weight:-1", b"@weight:x", b"@wieght:2", b"@weight:2\n"):
            message = self.call("predict m -", stdin=directive + b"\n@\tw=b\n", status=1)[1]
            self.assertIn("line 1", message)


if __name__ == "__main__":
    unittest.main()
