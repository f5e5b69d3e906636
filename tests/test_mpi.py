"""linclass-mpi under mpirun. LINCLASS names the plain command, which is beside it."""

import gzip
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.environ["LINCLASS"]
LETTERS = Path(__file__).resolve().parent.parent / "data" / "letter-test.svm.gz"
SHARDS = "0 1 2 3"

# More ranks than cores, perhaps as root in a container, and only through shared memory.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^tcp,openib,ofi",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


class MpiTest(unittest.TestCase):
    def setUp(self):
        """The first shard has only A, the second is empty, and the third lacks the last column."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        rows = [row for row in gzip.decompress(LETTERS.read_bytes()).splitlines() if row < b"E"]
        others = [row for row in rows if row >= b"B"]
        shards = [
            [row for row in rows if row < b"B"],
            [],
            [row.split(b" 16:")[0] for row in others[:200]],
            others[200:],
        ]
        for name, shard in [*enumerate(shards), ("all", [row for s in shards for row in s])]:
            (self.folder / str(name)).write_bytes(b"".join(row + b"\n" for row in shard))

    def call(self, line, ranks=0, status=0):
        launch = [os.environ["MPIEXEC"], "-n", str(ranks), f"{PROGRAM}-mpi"] if ranks else [PROGRAM]
        done = subprocess.run(
            [*launch, *line.split()],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=self.folder,
            env=os.environ | OPEN_MPI,
            check=False,
            text=True,
            timeout=300,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout, done.stderr

    def info(self, model):
        return json.loads(self.call(f"info {model} --json")[0])

    def test_any_number_of_ranks_reaches_the_objective_of_one_process(self):
        for kind in ("logistic", "probit", "linear-svm", "ridge", "svm --landmarks 50"):
            options = f"-m {kind} --scale standard --threads 1"
            self.call(f"train all {options} -o alone")
            alone = self.info("alone")
            for ranks in (1, 2, 4):
                said = self.call(f"train {SHARDS} {options} -o shared", ranks)[1]
                self.assertEqual(said.count("trained"), 1)
                shared = self.info("shared")
                self.assertEqual(shared["classes"], list("ABCD"))
                self.assertAlmostEqual(shared["objective"] / alone["objective"], 1, delta=1e-5)

    def test_an_error_on_one_rank_ends_all_with_its_message_and_no_model(self):
        for row, message in (("A 1:x\n", "3: line 2"), ("0.5 1:1\n", "real numbers")):
            (self.folder / "3").write_text(f"1 1:1\n{row}")
            said = self.call(f"train {SHARDS} -m logistic -o m", 4, status=1)[1]
            self.assertEqual((said.count("linclass-mpi: "), said.count(message)), (1, 1), said)
        said = self.call(f"train {SHARDS} -m logistic -C 0 -o m", 2, status=2)[1]
        self.assertEqual(said.count("C must be"), 1)
        self.assertFalse((self.folder / "m").exists())

    def test_a_run_that_was_stopped_goes_on_from_its_checkpoint(self):
        line = f"train {SHARDS} -m logistic --threads 1 -o m --checkpoint saved"
        self.call(f"{line} --time-limit 1e-9", 2)
        self.assertEqual(self.info("saved")["stop_reason"], "time_limit")
        self.assertIn("going on from saved", self.call(line, 4)[1])
        self.assertFalse((self.folder / "saved").exists())
        self.call("train all -m logistic -o alone")
        ratio = self.info("m")["objective"] / self.info("alone")["objective"]
        self.assertAlmostEqual(ratio, 1, delta=1e-5)
        self.assertIn(
            "of its own", self.call("train all -m ridge -o m --checkpoint m", status=2)[1]
        )


if __name__ == "__main__":
    unittest.main()
