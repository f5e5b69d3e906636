"""Shared fits, with threads for workers; and checkpoints."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import linclass
import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning

X, Y = load_wine(return_X_y=True)  # sorted by class, so each half lacks one


def share(fit):
    barrier, arrays = Barrier(2, timeout=60), [None, None]

    def work(rank):
        def add(values):
            arrays[rank] = values.copy()
            barrier.wait()
            values[:] = arrays[0] + arrays[1]
            barrier.wait()

        with linclass.workers(rank, 2, add):
            return fit(np.array_split(np.arange(len(Y)), 2)[rank])

    with ThreadPoolExecutor(2) as pool:
        return [pool.submit(work, rank) for rank in range(2)]


def test_workers_that_lack_classes_reach_the_model_of_one():
    def fit(rows):
        model = linclass.LogisticRegression(scale="standard", class_weight={0: 2, 1: 1, 2: 3})
        return model.fit(X[rows], Y[rows])

    for model in (future.result() for future in share(fit)):
        assert model.classes_.tolist() == [0, 1, 2]
        assert model.objective_ == pytest.approx(fit(slice(None)).objective_, rel=1e-5)


def test_an_error_reaches_every_worker():
    def fit(rows):
        return linclass.Ridge(alpha=1 + rows[0]).fit(X[rows], Y[rows])

    assert all("different options" in str(future.exception()) for future in share(fit))
    with linclass.workers(0, 1, lambda _: 1 / 0), pytest.raises(ZeroDivisionError):
        linclass.Ridge().fit(X, Y)


def test_a_fit_goes_on_from_its_checkpoint(tmp_path):
    with linclass.checkpoint(tmp_path / "saved"):
        with pytest.warns(ConvergenceWarning):
            first = linclass.LogisticRegression(time_limit=1e-9).fit(X, Y)
        assert linclass.load(tmp_path / "saved").objective_ == first.objective_
        second = linclass.LogisticRegression().fit(X, Y)
    alone = linclass.LogisticRegression().fit(X, Y)
    assert second.objective_ == pytest.approx(alone.objective_, rel=1e-5)


@pytest.mark.parametrize(
    ("parameters", "x", "message"),
    [({"C": -1}, X, "C must be"), ({}, X.ravel(), "Expected 2D array"), ({}, X[:9], "labels")],
)
def test_a_failure_before_the_fit_reaches_every_worker(parameters, x, message):
    def fit(rows):
        if rows[0] == 0:
            return linclass.LogisticRegression().fit(X, Y)
        return linclass.LogisticRegression(**parameters).fit(x, Y)

    healthy, failed = (future.exception() for future in share(fit))
    assert isinstance(healthy, ValueError)
    assert message in str(failed)
    assert str(healthy).startswith(f"worker 1: {str(failed)[:100]}")
