"""Tables, from the command. LINCLASS names the program."""

import csv
import io
import json
import random
import statistics
import unittest

import test_command

NAMES = ["size", "colour, main", "serial", "fate"]
COLOURS = ["blue", 'pale "red"', "two\nlines"]


def make_rows(count, seed):
    draw = random.Random(seed)
    for serial in range(count):
        size, colour = draw.gauss(5000, 900), draw.choice(COLOURS)
        fate = "kept" if size + 900 * COLOURS.index(colour) > 5900 else "sold"
        cells = "" if serial % 25 == 7 else size, colour, f"n{seed}-{serial}", fate
        yield dict(zip(NAMES, cells, strict=True))


def as_csv(rows, names, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, names, extrasaction="ignore", **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


class TableTest(unittest.TestCase):
    setUp = test_command.CommandTest.setUp
    call = test_command.CommandTest.call

    def train(self, options):
        table = as_csv(make_rows(9000, 1), NAMES)  # longer than the reader's buffer
        return self.call(f"train - -o m {options}", stdin=table)[1]

    def test_a_table_trains_as_its_encoding_by_python_does(self):
        said = self.train("-m logistic")
        for words in ("label: fate", "colour, main (3)", "left out: serial", "size (360)"):
            self.assertIn(words, said)
        info = json.loads(self.call("info m --json")[0])
        self.assertEqual(info["table"]["ignored"], ["serial"])
        self.assertEqual(info["column_names"], ["size", *(f"colour, main={c}" for c in COLOURS)])

        rows = list(make_rows(9000, 1))
        mean = statistics.fmean(row["size"] for row in rows if row["size"])
        sizes = [row["size"] or mean for row in rows]
        spread = statistics.pstdev(sizes)
        pairs = "".join(
            f"{row['fate']} 1:{(size - mean) / spread} {2 + COLOURS.index(row[NAMES[1]])}:1\n"
            for row, size in zip(rows, sizes, strict=True)
        )
        self.call("train - -m logistic -o plain", stdin=pairs.encode())
        plain = json.loads(self.call("info plain --json")[0])
        self.assertAlmostEqual(info["objective"] / plain["objective"], 1, 5)

    def test_integer_labels_declared_as_categories_are_classes_for_ridge(self):
        table = b"x,grade\n0.5,1\n1.5,2\n2.5,3\n0.6,1\n"
        self.assertIn("(regression)", self.call("train - -m ridge -o m", stdin=table)[1])
        message = self.call("train - -m ridge -o m --categories grade", stdin=table)[1]
        self.assertIn("(3 classes)", message)

    def test_new_rows_are_matched_by_name(self):
        self.assertEqual(self.train("-m linear-svm -q"), "")
        rows = list(make_rows(200, 2))
        labels = self.call("predict m -", stdin=as_csv(rows, NAMES[1::-1], delimiter="\t"))[0]
        right = sum(a == row["fate"] for a, row in zip(labels.split(), rows, strict=True))
        self.assertGreater(right, 190)
        report = self.call("eval m - --json", stdin=as_csv(rows, NAMES[::-1], delimiter=";"))[0]
        self.assertEqual(json.loads(report)["accuracy"], right / 200)

    def test_a_one_class_model_takes_no_column_for_a_label_unless_told(self):
        table = b"a,b\n1,2\n3,5\n4,4\n"
        for option, names in ("", ["a", "b"]), ("--label b", ["a"]):
            self.call(f"train - -m one-class -o m {option}", stdin=table)
            self.assertEqual(json.loads(self.call("info m --json")[0])["column_names"], names)

    def test_a_warning_is_printed_even_if_quiet_and_stays_text(self):
        self.train("-m perceptron --max-iter 1")
        batch = as_csv([{"size": 1, NAMES[1]: "\x1b[31m", "fate": "sold"}], NAMES)
        for line in ("predict m - -q", "train - --continue m -o m2 -q"):
            said = self.call(line, stdin=batch)[1]
            self.assertIn("all zeros: colour, main (1 cell, such as '\\x1b[31m' on line 2)", said)


if __name__ == "__main__":
    unittest.main()
