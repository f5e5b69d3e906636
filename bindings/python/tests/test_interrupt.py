"""A signal handler that raises ends a long prediction inside the library."""

import signal

import linclass
import numpy as np
import pytest


class AlarmError(Exception):
    pass


def raise_alarm_error(*_):
    raise AlarmError


@pytest.fixture
def statuses(monkeypatch):
    """The status of each call to lc_predict_dense, which a signal interrupts after 50 ms."""
    recorded, predict_dense = [], linclass._library.lib.lc_predict_dense

    def record(*arguments):
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        recorded.append(predict_dense(*arguments))
        return recorded[-1]

    previous_handler = signal.signal(signal.SIGALRM, raise_alarm_error)
    monkeypatch.setattr(linclass._library.lib, "lc_predict_dense", record)
    yield recorded
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous_handler)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_signal_cancels_a_prediction(statuses, monkeypatch, n_jobs):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(3000, 4)), random.integers(2, size=3000)
    model = linclass.SVC(n_jobs=n_jobs).fit(x, y)
    with pytest.raises(AlarmError):
        model.predict(np.tile(x, (1000, 1)))
    assert statuses == [linclass._library._CANCELLED]
    monkeypatch.undo()
    assert model.predict(x).shape == y.shape
