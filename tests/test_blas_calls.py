"""Every call to CBLAS or LAPACK in src/ passes through the gate of linalg/blas.h."""

import re
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"
GATED_HEADER = SOURCE / "linalg/gated_blas.h"
ROUTINE_CALL = re.compile(r"\b(cblas_\w+|LAPACKE?_\w+|[sd][a-z0-9]{3,6}_)\(")


class BlasCallTest(unittest.TestCase):
    def test_every_routine_is_gated(self):
        gated = set(re.findall(r"#define (\w+)\(\.\.\.\) LC_GATED", GATED_HEADER.read_text()))
        for path in set(SOURCE.rglob("*.[ch]")) - {GATED_HEADER}:
            text = path.read_text()
            if routines := set(ROUTINE_CALL.findall(text)):
                with self.subTest(path=path):
                    self.assertLessEqual(routines, gated)
                    self.assertIn('#include "linalg/gated_blas.h"', text)


if __name__ == "__main__":
    unittest.main()
