"""Generated data sets. Each is determined by its arguments."""

import numpy as np
from scipy import sparse

from .data import Data, Matrix, Vector


def split_rows(x: Matrix, y: Vector, train_count: int) -> Data:
    return Data(x[:train_count], y[:train_count], x[train_count:], y[train_count:])


def make_genes(row_count: int, column_count: int, regression: bool = False) -> Data:
    """Standardised columns with 30 latent factors; 20 columns determine the target."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(2 * row_count, 30))
    loadings = rng.normal(size=(30, column_count)) * (rng.random((30, column_count)) < 0.1)
    x = factors @ loadings + rng.normal(size=(2 * row_count, column_count))
    x /= x.std(0)
    target = x[:, :20] @ rng.normal(size=20) + rng.logistic(size=2 * row_count)
    return split_rows(x, target if regression else (target > 0).astype(int), row_count)


def make_documents(row_count: int, column_count: int, token_count: int = 80) -> Data:
    """Rows like tf-idf vectors: Zipf-distributed tokens and unit norm, with a real target."""
    rng = np.random.default_rng(0)
    frequencies = 1 / (np.arange(column_count) + 10.0)
    frequencies /= frequencies.sum()
    tokens = rng.choice(column_count, (2 * row_count, token_count), p=frequencies).astype("i4")
    row_offsets = np.arange(0, tokens.size + 1, token_count, dtype="i4")
    x = sparse.csr_matrix(
        (-np.log(frequencies[tokens.ravel()]), tokens.ravel(), row_offsets),
        shape=(2 * row_count, column_count),
    )
    x.sum_duplicates()
    x.data /= np.repeat(sparse.linalg.norm(x, axis=1), np.diff(x.indptr))
    target = x @ (rng.normal(size=column_count) * (rng.random(column_count) < 0.05))
    return split_rows(x, target / target.std() + 0.5 * rng.normal(size=2 * row_count), row_count)


def make_random_walks(row_count: int = 1500, column_count: int = 1200) -> Data:
    """Strongly correlated columns with a real target. The test rows are the training rows."""
    rng = np.random.default_rng(0)
    x = np.cumsum(rng.normal(size=(row_count, column_count)), 1)
    target = x @ rng.normal(size=column_count)
    y = target / target.std() + 0.3 * rng.normal(size=row_count)
    return Data(x, y, x, y)
