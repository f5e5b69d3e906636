"""Runs the manual's examples and follows its links. CONTRIBUTING.md gives the rules for a page.

It needs an installed linclass, which LINCLASS and pkg-config find, and the Python package.
"""

import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_mpi import OPEN_MPI

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("data/*.md")])

# A fenced block, and the `text` block right below it, which is its output.
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
BUILDS_OR_INSTALLS = re.compile(r"^(\./dev|\.ci/run|cmake|pip|sudo)\b", re.MULTILINE)

# The tool that a language needs, the file that a block becomes, and the command that runs it.
PROGRAMS = {
    "c": (
        "cc",
        "example.c",
        "cc -std=c99 -pedantic -Wall -Wextra -Werror example.c"
        " $(pkg-config --cflags --libs linclass) && ./a.out",
    ),
    "go": ("go", "main.go", "gofmt -d main.go | diff /dev/null - && go run ."),
    "rust": ("cargo", "src/main.rs", "cargo fmt --check && cargo run --quiet"),
}

# These let a run reuse what an earlier one compiled in another scratch directory.
BUILD_CACHES = {"CARGO_TARGET_DIR": str(ROOT / "build/rust"), "GOFLAGS": "-trimpath"}

# Another CPU rounds otherwise, and so stops a fit elsewhere within its tolerance.
DECIMAL = r"(-?\d+\.\d+)"
RELATIVE_TOLERANCE = 0.005

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """Small stand-ins for the reader's own files, under the names that the manual uses."""
    directory, random = tmp_path_factory.mktemp("files"), np.random.default_rng(0)
    x = random.normal(size=(2400, 5))
    y = (x[:, 0] + x[:, 1] ** 2 > 1).astype(int)
    np.save(directory / "x.npy", x)
    np.save(directory / "y.npy", y)
    houses = {"area": 120 + 30 * x[:, 0], "age": 40 + 9 * x[:, 1]}
    houses["price"] = 3000 * houses["area"] - 800 * houses["age"] + 20000 * x[:, 2]
    pd.DataFrame(houses).to_csv(directory / "houses.csv", index=False)

    def svmlight(rows, labels):
        pairs = (" ".join(f"{j}:{value:.3f}" for j, value in enumerate(x[i], 1)) for i in rows)
        return "".join(f"{labels[y[i]]} {line}\n" for i, line in zip(rows, pairs, strict=True))

    for k, name in enumerate(["train.svm", "new.svm", "monday.svm", "tuesday.svm"]):
        labels = ["ham", "spam"] if "day" in name else [-1, 1]
        (directory / name).write_text(svmlight(range(200 * k, 200 * k + 200), labels))
    for k, name in enumerate(["big", "shard-0", "shard-1"]):
        text = svmlight(range(k, len(x), 3), [-1, 1])
        (directory / f"{name}.svm.gz").write_bytes(gzip.compress(text.encode()))

    customers = {
        "id": [f"c{i}" for i in range(len(x))],
        "phone": random.integers(5550000, 5559999, len(x)),
        "age": (40 + 8 * x[:, 0]).round(),
        "spend": (500 + 100 * x[:, 1]).round(2),
        "plan": random.choice(["basic", "gold"], len(x)),
        "churn": np.where(y, "yes", "no"),
    }
    for k, name in enumerate(["customers", "new", "test", "big"]):
        pd.DataFrame(customers)[200 * k : 200 * k + 200].to_csv(
            directory / f"{name}.csv", index=False
        )

    sentences = "the DT B-NP\ndog NN I-NP\nbarks VBZ B-VP\n\ncats NNS B-NP\nsleep VBP B-VP\n\n"
    for name in ("train", "test", "new"):
        (directory / f"{name}.conll").write_text(sentences * 10)
    return directory


@pytest.fixture
def scratch(files, tmp_path, monkeypatch):
    """A directory beside the checkout, with those files and the checkout's data and examples."""
    (tmp_path / "linclass").symlink_to(ROOT)
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "letters"))
    for name in ("data", "examples"):
        Path(name).symlink_to(ROOT / name)
    for program in (sys.executable, os.environ["LINCLASS"]):
        monkeypatch.setenv("PATH", str(Path(program).parent), prepend=os.pathsep)
    for name, value in (OPEN_MPI | BUILD_CACHES).items():
        monkeypatch.setenv(name, value)


def require_tool(tool):
    """Skips the test if `tool` is missing, or fails it if CI is set."""
    if not shutil.which(tool):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is not installed")


def run_shell(script):
    subprocess.run(["bash", "-euc", script], stdin=subprocess.DEVNULL, check=True, timeout=300)


def matches_output(shown, printed):
    """Whether the words are the same and the decimals are close. `...` stands for anything."""
    parts = re.split(DECIMAL, " ".join(shown.split()))
    pattern = DECIMAL.join(re.escape(part).replace(r"\.\.\.", ".*") for part in parts[::2])
    match = re.fullmatch(pattern, " ".join(printed.split()))
    expected = pytest.approx([float(part) for part in parts[1::2]], rel=RELATIVE_TOLERANCE)
    return match is not None and [float(found) for found in match.groups()] == expected


def test_outputs_are_compared_strictly():
    assert matches_output("rows 40\naccuracy 0.969\n...", "rows   40\naccuracy 0.9695\nf1 0.9\n")
    for printed in ("rows 41 accuracy 0.969", "rows 40 accuracy 0.95", "rows 40 accuracy 0.969 x"):
        assert not matches_output("rows 40\naccuracy 0.969", printed)


@each_page
@pytest.mark.usefixtures("scratch")
def test_examples_run_as_shown(page, capfd):
    blocks, python_names = BLOCK.findall(page.read_text()), {}
    for language, (tool, *_) in PROGRAMS.items():
        if any(block[0] == language for block in blocks):
            require_tool(tool)
    for language, code, shown in blocks:
        if language == "text" or (language == "sh" and BUILDS_OR_INSTALLS.search(code)):
            continue
        if language == "sh":
            run_shell(code)
        elif language == "python":
            exec(code, python_names)
        else:
            assert language in PROGRAMS, f"this block needs a language:\n{code}"
            _, source, command = PROGRAMS[language]
            Path(source).write_text(code)
            run_shell(command)
        printed = capfd.readouterr().out
        assert not shown or matches_output(shown, printed), f"{code}\nprinted:\n{printed}"


def read_prose(page):
    return BLOCK.sub("", page.read_text())


def find_links(page):
    """Each relative link, as a path and an anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", read_prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def find_anchors(page):
    """Those that GitHub makes of the headings."""
    headings = re.findall(r"^#+ (.+)", read_prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_links_resolve(page):
    for path, anchor in find_links(page):
        assert path.exists()
        assert not anchor or anchor in find_anchors(path), path


def test_every_page_is_within_two_links_of_the_readme():
    reached = {ROOT / "README.md"}
    for _ in range(2):
        reached |= {path for page in reached & set(PAGES) for path, _ in find_links(page)}
    assert set(PAGES) <= reached


@each_page
def test_c_names_are_in_the_header(page):
    name = re.compile(r"\b(?:lc|LC)_\w+")
    declared = name.findall((ROOT / "include/linclass.h").read_text())
    assert set(name.findall(page.read_text())) <= set(declared)
