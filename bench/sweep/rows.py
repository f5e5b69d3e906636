"""Generated rows. A quarter as many again are for testing."""

from enum import Enum, auto

import numpy as np
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.preprocessing import normalize, scale

from ..data import Data, Matrix, Vector

DENSE_COLUMNS = 50
WORDS, WORDS_PER_ROW, TOPIC_SHARE = 20_000, 50, 0.15
WRONG_LABELS = 0.02
FEWEST_TEST_ROWS = 100


class Task(Enum):
    TWO_CLASSES = auto()
    FIVE_CLASSES = auto()
    REGRESSION = auto()
    OUTLIERS = auto()  # every row's label is 1, so the score is the share of inliers


def clusters(rows: int, classes: int, seed: int) -> tuple[Matrix, Vector]:
    """Two stretched, overlapping clusters for each class, with redundant and useless columns."""
    x, y = make_classification(
        rows,
        DENSE_COLUMNS,
        n_informative=20,
        n_redundant=10,
        n_classes=classes,
        class_sep=1.5,
        flip_y=WRONG_LABELS,
        random_state=seed,
    )
    return scale(x).astype(np.float32), y


def documents(rows: int, classes: int, seed: int) -> tuple[Matrix, Vector]:
    """Word counts under Zipf's law. Some of a row's words follow its class's own ranking."""
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=rows)
    rankings = np.array([random.permutation(WORDS) for _ in range(classes + 1)], np.int32)
    owners = np.repeat(np.arange(rows, dtype=np.int32), 1 + random.poisson(WORDS_PER_ROW, rows))
    ranks = (WORDS ** random.random(len(owners))).astype(np.intp) - 1
    topics = np.where(random.random(len(owners)) < TOPIC_SHARE, y[owners], classes)
    counts = sparse.csr_matrix(
        (np.ones(len(owners)), (owners, rankings[topics, ranks])), (rows, WORDS)
    )
    wrong = random.random(rows) < WRONG_LABELS
    return normalize(counts.sqrt()), np.where(wrong, random.integers(classes, size=rows), y)


def generate(task: Task, rows: int, is_sparse: bool, seed: int = 0) -> Data:
    total = rows + max(rows // 4, FEWEST_TEST_ROWS)
    x, y = (documents if is_sparse else clusters)(
        total, 5 if task == Task.FIVE_CLASSES else 2, seed
    )
    if task == Task.REGRESSION:
        random = np.random.default_rng(seed)
        first, second = scale(x @ random.normal(size=(x.shape[1], 2))).T
        y = scale(y + first + np.sin(2 * second) + random.normal(0, 0.3, total))
    elif task == Task.OUTLIERS:
        y = np.ones_like(y)
    return Data(x[:rows], y[:rows], x[rows:], y[rows:])
