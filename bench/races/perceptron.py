"""The averaged perceptron and the tagger, each for ten epochs."""

import gzip
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from scipy import sparse

from ..data import SETS, Data, find
from ..native import Extra, Model
from ..race import OURS, Quality, Race, Trial, seeded

EPOCHS = 10


def ours(data: Data, seed: int) -> Model:
    return Model("perceptron", data.x, data.y, max_iter=EPOCHS, seed=seed)


def averaged_sgd(data: Data, seed: int) -> Any:
    kind = import_module("sklearn.linear_model").SGDClassifier
    steps = {"learning_rate": "constant", "eta0": 1, "max_iter": EPOCHS, "tol": None}
    model = kind("perceptron", penalty=None, average=True, n_jobs=-1, random_state=seed, **steps)
    return model.fit(data.x, data.y)


def perceptron_race(name: str, target: float = 2) -> Race:
    entrants = {OURS: seeded(ours), "scikit-learn averaged SGD": seeded(averaged_sgd)}
    return Race(f"perceptron-{name}", *SETS[name], entrants, target)


SINGLES = [(offset, offset) for offset in range(-2, 3)]
WORD_SPANS = [*SINGLES, (-1, 0), (0, 1)]
TAG_SPANS = [*WORD_SPANS, (-2, -1), (1, 2), (-2, 0), (-1, 1), (0, 2)]


def attributes(sentence: list[list[str]], row: int) -> Iterator[str]:
    for field, spans in enumerate((WORD_SPANS, TAG_SPANS)):
        for first, last in spans:
            if row + first >= 0 and row + last < len(sentence):
                texts = (token[field] for token in sentence[row + first : row + last + 1])
                yield f"{field}[{first},{last}]={'|'.join(texts)}"


def conll2000(folder: Path | None) -> Data:
    """Both entrants get the same attributes, as columns."""
    columns: dict[str, int] = {}

    def read(name: str) -> tuple[list[list[int]], list[str], list[int]]:
        path = find(folder, name)
        text = (gzip.open if path.suffix == ".gz" else open)(path, "rt").read()
        sentences = [
            [line.split() for line in block.splitlines()] for block in text.strip().split("\n\n")
        ]
        rows = [
            [columns.setdefault(name, len(columns)) for name in attributes(sentence, row)]
            for sentence in sentences
            for row in range(len(sentence))
        ]
        return (
            rows,
            [token[-1] for sentence in sentences for token in sentence],
            [*map(len, sentences)],
        )

    def matrix(rows: list[list[int]], width: int) -> Any:
        indices = np.concatenate(rows, dtype="i4")
        starts = np.cumsum([0, *map(len, rows)], dtype="i4")
        return sparse.csr_matrix((np.ones(len(indices)), indices, starts))[:, :width]

    rows, tags, lengths = read("conll2000.train")
    width = len(columns)
    test_rows, test_tags, test_lengths = read("conll2000.test")
    return Data(
        matrix(rows, width),
        np.array(tags),
        matrix(test_rows, width),
        np.array(test_tags),
        np.array(lengths),
        np.array(test_lengths),
    )


def chunk_f1(data: Data, predicted: Any) -> float:
    def chunks(tags: Any) -> set[tuple[int, int, str]]:
        firsts = set(np.cumsum(data.test_lengths))
        edges = [
            i
            for i, tag in enumerate(tags)
            if i == 0 or i in firsts or tag[0] != "I" or tag[1:] != tags[i - 1][1:]
        ]
        return {
            (a, b, tags[a][1:])
            for a, b in zip(edges, [*edges[1:], len(tags)], strict=True)
            if tags[a] != "O"
        }

    truth, found = chunks(data.test_y), chunks(predicted)
    return 2 * len(truth & found) / (len(truth) + len(found))


def our_tagger(data: Data) -> Trial:
    tags, codes = np.unique(data.y, return_inverse=True)

    def fit(seed: int) -> Model:
        return Model("tagger", data.x, codes, extra=Extra(data.lengths), max_iter=EPOCHS, seed=seed)

    def judge(_: Model) -> Quality:
        return Quality(
            mean(
                chunk_f1(data, tags[fit(seed).tag(data.test_x, data.test_lengths)])
                for seed in range(3)
            )
        )

    return Trial(lambda: fit(0), judge)


def crfsuite(data: Data) -> Trial:
    """Its attributes are numbered before the clock starts. It can only train into a file."""
    api = import_module("pycrfsuite")

    def sequences(x: Any, lengths: Any) -> Iterator[tuple[list[list[str]], slice]]:
        for end, length in zip(np.cumsum(lengths), lengths, strict=True):
            rows = range(end - length, end)
            yield (
                [[*map(str, x.indices[x.indptr[i] : x.indptr[i + 1]])] for i in rows],
                slice(end - length, end),
            )

    trainer = api.Trainer("ap", {"max_iterations": EPOCHS, "epsilon": 0}, verbose=False)
    for items, rows in sequences(data.x, data.lengths):
        trainer.append(items, data.y[rows].tolist())
    folder = tempfile.TemporaryDirectory(dir="/dev/shm")

    def judge(_: None) -> Quality:
        tagger = api.Tagger()
        tagger.open(f"{folder.name}/model")
        predicted = [
            tag
            for items, _ in sequences(data.test_x, data.test_lengths)
            for tag in tagger.tag(items)
        ]
        return Quality(chunk_f1(data, predicted))

    return Trial(lambda: trainer.train(f"{folder.name}/model"), judge)


RACES = [
    perceptron_race("fashion", 5),
    *map(perceptron_race, ("sector", "a9a", "letter")),
    Race(
        "tagger-conll2000",
        "211,727 rows, 22 tags",
        conll2000,
        {OURS: our_tagger, "CRFsuite averaged perceptron": crfsuite},
        5,
    ),
]
