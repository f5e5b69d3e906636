"""Each directory of src/ includes only from lower layers, as docs/architecture.md orders them."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)


class LayerTest(unittest.TestCase):
    def test_every_directory_is_a_documented_layer(self):
        directories = [path.name for path in (ROOT / "src").iterdir() if path.is_dir()]
        self.assertCountEqual(LAYERS, directories)

    def test_layers_include_only_lower_layers(self):
        for depth, layer in enumerate(LAYERS):
            allowed = set() if layer == "cli" else set(LAYERS[depth:])
            for path in (ROOT / "src" / layer).rglob("*.[ch]"):
                text = path.read_text()
                self.assertLessEqual(set(re.findall(r'#include "([^/"]+)/', text)), allowed, path)
                if layer != "linalg":
                    self.assertNotRegex(text, r"#include <(cblas|lapacke)", path)


if __name__ == "__main__":
    unittest.main()
