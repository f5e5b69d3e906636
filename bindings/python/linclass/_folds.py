"""scikit-learn's folds, as the rows to train on and the rows to score."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length

from ._dataset import Array

Fold = tuple[Array, Array]


def split_rows(cv: Any, x: Any, y: Array, groups: ArrayLike | None, stratify: bool) -> list[Fold]:
    """Masks and negative indices become row numbers."""
    rows = np.arange(len(y))
    pairs = check_cv(cv, y, classifier=stratify).split(x, y, groups)
    folds = [(rows[training], rows[held_out]) for training, held_out in pairs]
    if not folds:
        raise ValueError("cv gave no folds; is it an iterator that has been used up?")
    return folds


def split_sequences(cv: Any, lengths: Array, y: Array, groups: ArrayLike | None) -> list[Fold]:
    """`cv` deals the sequences, each of which has the label and the group of its first row."""
    check_consistent_length(y, groups)
    firsts = np.minimum(np.cumsum(lengths) - lengths, len(y) - 1)
    by_sequence = None if groups is None else np.asarray(groups)[firsts]
    owners = np.repeat(np.arange(len(lengths)), lengths)

    def rows(sequences: Array) -> Array:
        return np.repeat(np.arange(len(y)), np.bincount(sequences, minlength=len(lengths))[owners])

    folds = split_rows(cv, firsts, y[firsts], by_sequence, stratify=False)
    return [(rows(training), rows(held_out)) for training, held_out in folds]
