"""Streaming, from the command. LINCLASS names the program."""

import gzip
import json
import os
import re
import resource
import struct
import subprocess
import unittest
from pathlib import Path
from unittest import mock

import test_command

# More rows than a batch of predictions has.
MANY = 450_000


class StreamTest(unittest.TestCase):
    setUp = test_command.CommandTest.setUp
    call = test_command.CommandTest.call

    def accuracy(self, data):
        return json.loads(self.call("eval m --json", data)[0])["accuracy"]

    def test_a_sorted_pipe_serves_many_epochs(self):
        lines = sorted(gzip.decompress(test_command.TRAIN.read_bytes()).splitlines(keepends=True))
        line = "train - -m perceptron -o m --scale standard --stream --memory-mb 2"
        said = self.call(line, stdin=gzip.compress(b"".join(lines), 1))[1]
        self.assertIn(f"on {len(lines)} rows", said)
        self.assertIn("after 10 epochs", said)
        self.assertGreater(self.accuracy(test_command.TEST), 0.76)
        with mock.patch.dict(os.environ, TMPDIR=str(self.folder / "absent")):
            self.assertIn("TMPDIR", self.call(line, stdin=b"".join(lines), status=1)[1])

    def test_a_table_streams_into_a_model_of_its_sample(self):
        rows = [
            f"{i % 100},{'ab'[i % 2]},{'low' if i % 100 < 50 else 'high'}\n" for i in range(30000)
        ]
        (self.folder / "sample").write_text("x,k,y\n" + "".join(rows[:2000:49]))
        (self.folder / "all").write_text("x,k,y\n" + "".join(sorted(rows)) + "7,c,low\n")
        said = self.call("train all -m perceptron -o m --stream --memory-mb 1", status=1)[1]
        self.assertIn("random sample", said)
        self.call("train sample -m perceptron -o m")
        said = self.call("train all --continue m -o m --stream --memory-mb 1")[1]
        self.assertEqual(said.count("'c' on line 30002"), 1)
        self.assertGreater(self.accuracy("all"), 0.99)

    def test_a_limit_too_low_for_the_threads_of_openblas_is_no_hang(self):
        program = Path(test_command.PROGRAM).read_bytes()
        if program.startswith(b"#!") or re.search(rb"__[at]san_init", program):
            self.skipTest("sanitizers and emulators reserve more than any limit")
        line = [test_command.PROGRAM, "train", test_command.TRAIN, "-m", "svm", "-o", "m", "-q"]

        def train_within(limit):
            return subprocess.run(
                line,
                cwd=self.folder,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),
                capture_output=True,
                timeout=60,
                check=False,
            )

        self.assertIn(b"OpenBLAS reserves 128 MB", train_within(100 << 20).stderr)
        self.assertEqual(train_within(256 << 20).returncode, 0)
        self.assertGreater(self.accuracy(test_command.TEST), 0.9)

    def test_a_late_fault_says_that_the_output_is_incomplete(self):
        self.call("train rows -m logistic -o m")
        out, said = self.call("predict m -", stdin=b"1:1\n" * MANY + b"1:x\n", status=1)
        self.assertIn(f"line {MANY + 1}", said)
        self.assertIn(f"it ends after {len(out.splitlines())} rows", said)

    def test_a_late_index_zero_is_found_in_a_file_and_refused_in_a_pipe(self):
        header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (2, 2), }".ljust(118)
        array = b"\x93NUMPY\1\0" + struct.pack("<H118s4d", 118, header, 1, 0, 0, 1)
        (self.folder / "x.npy").write_bytes(array)
        self.call("train x.npy --labels - -m logistic -o m", stdin=b"first\nsecond\n")
        text = b"1:1\n" * MANY + b"0:1\n"
        (self.folder / "late").write_bytes(text)
        self.assertEqual(self.call("predict m late")[0], "second\n" * MANY + "first\n")
        self.assertIn("set index_base to 0", self.call("predict m -", stdin=text, status=1)[1])


if __name__ == "__main__":
    unittest.main()
