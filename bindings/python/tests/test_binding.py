"""What lies between Python and the library: memory, callbacks, signals and files."""

import gc
import os
import pickle
import runpy
import signal
import subprocess
import threading
import tracemalloc
from pathlib import Path

import linclass
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import base, datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

X, Y = datasets.load_iris(return_X_y=True)
ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.asfortranarray,
        np.float32,
        pd.DataFrame,
        lambda x: pd.DataFrame(x).rename(columns=str),
        sparse.csr_array,
        lambda x: x[:, :90],
        lambda x: x[::2],
    ],
)
def test_rows_go_in_without_a_copy(form):
    x = form(np.random.default_rng(0).normal(size=(4000, 100)))
    y = np.arange(x.shape[0]) % 2
    linclass.LogisticRegression().fit(x, y)  # whatever is imported on first use
    tracemalloc.start()
    scores = linclass.LogisticRegression().fit(x, y).decision_function(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 600_000
    plain = x.toarray() if sparse.issparse(x) else np.array(x, float)
    np.testing.assert_allclose(
        scores, linclass.LogisticRegression().fit(plain, y).decision_function(plain), atol=1e-3
    )


@pytest.mark.parametrize("options", [{}, {"verbose": 1}, {"kernel": rbf_kernel}])
def test_ctrl_c_interrupts_a_fit_that_would_not_end(options):
    """The timer's thread can only send it if the fit has released the GIL."""
    model = linclass.Perceptron(max_iter=10**7, **options)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(np.ones((9000, 50)), np.arange(9000) % 2)
    assert not hasattr(model, "n_features_in_")


@pytest.fixture
def alarm():
    def start(handler, *seconds):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, *seconds)

    earlier = signal.getsignal(signal.SIGALRM)
    yield start
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, earlier)


def test_a_signal_stops_a_fit_only_when_its_handler_raises(alarm):
    left = [2, 1, 0]
    alarm(lambda *_: left and 1 / left.pop(0), 0.01, 0.01)
    with pytest.raises(ZeroDivisionError):
        linclass.Perceptron(max_iter=10**7).fit(np.ones((9000, 50)), np.arange(9000) % 2)


def test_an_interrupt_is_not_lost_wherever_it_falls(alarm):
    gc.collect()  # other packages' finalisers would lose one
    for delay in np.random.default_rng(0).uniform(1e-5, 1e-3, 1000):
        with pytest.raises(KeyboardInterrupt):
            alarm(signal.default_int_handler, delay)
            for _ in range(10_000):
                linclass.Ridge().fit(X, Y).predict(X)


def test_sparse_rows_are_added_up_as_scipy_does_and_left_alone():
    x = sparse.csr_array(([1.0, 2, 3, 4, 5], [1, 0, 1, 1, 0], [0, 3, 5]), shape=(2, 2))
    wanted = linclass.Ridge().fit([[2, 4], [5, 4]], [0, 1])
    np.testing.assert_allclose(linclass.Ridge().fit(x, [0, 1]).coef_, wanted.coef_, atol=1e-6)
    np.testing.assert_allclose(wanted.predict(x), wanted.predict(x.toarray()))
    assert x.nnz == 5
    x.data[0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        wanted.predict(x)


def test_a_short_fit_warns_and_verbose_draws_a_bar(capsys):
    with pytest.warns(ConvergenceWarning, match="iteration_limit"):
        linclass.LogisticRegression(max_iter=1, verbose=1).fit(X, Y)
    assert "100%" in capsys.readouterr().err


def test_a_callable_kernel_is_pickled_and_its_exception_comes_through():
    model = pickle.loads(pickle.dumps(linclass.SVC(kernel=rbf_kernel, tol=1e-8).fit(X, Y)))
    wanted = linclass.SVC(gamma="auto", tol=1e-8).fit(X, Y)
    np.testing.assert_allclose(model.decision_function(X), wanted.decision_function(X), atol=1e-6)
    with pytest.raises(ZeroDivisionError):
        linclass.SVC(kernel=lambda a, b: 1 / 0).fit(X, Y)


@pytest.mark.parametrize(
    ("kind", "kernel"), [(linclass.SVC, rbf_kernel), (linclass.KernelRidge, np.dot)]
)
def test_a_callable_kernel_is_given_again_to_load(kind, kernel, tmp_path):
    model = kind(kernel=kernel).fit(X[::5], Y[::5])
    model.save(tmp_path / "model")
    loaded = linclass.load(tmp_path / "model", kernel=kernel)
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    with pytest.raises(ValueError, match="callable"):
        linclass.load(tmp_path / "model")


RECIPES = [
    (
        linclass.LogisticRegression(C=2, penalty="l1", multi_class="ovr", scale="standard"),
        "logistic -C 2 --penalty l1 --multiclass ovr --scale standard",
    ),
    (
        linclass.ProbitRegression(class_weight={1: 3}, fit_intercept=False),
        "probit --class-weight 1:3 --fit-intercept false",
    ),
    (
        linclass.LinearSVC(multi_class="crammer_singer", random_state=4),
        "linear-svm --multiclass joint --seed 4",
    ),
    (
        linclass.Perceptron(variant="voted", max_iter=3),
        "perceptron --variant voted --max-iter 3 --multiclass ovr",
    ),
    (
        linclass.NuSVC(nu=0.2, kernel="poly", degree=2, coef0=1),
        "svm --nu 0.2 --kernel poly --degree 2 --coef0 1",
    ),
    (linclass.SVR(epsilon=0.3, gamma=0.5), "svr --epsilon 0.3 --gamma 0.5"),
    (linclass.OneClassSVM(nu=0.1), "one-class --nu 0.1"),
    (linclass.RidgeClassifier(alpha="auto"), "ridge --task classify --alpha auto"),
    (
        linclass.KernelRidgeClassifier(kernel="rbf", alpha=0.1),
        "kernel-ridge --task classify --alpha 0.1",
    ),
    (
        linclass.LVQ(rule="lvq3", window=0.2, prototypes_per_class={0: 2}),
        "lvq --rule lvq3 --window 0.2 --prototypes-per-class 0:2",
    ),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("estimator", "line"), RECIPES)
def test_the_command_makes_the_same_model(estimator, line, tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", Y)
    command = [
        os.environ["LINCLASS"],
        *f"train x.npy --labels y.npy -q -o theirs -m {line}".split(),
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    estimator.fit(X, Y).save(tmp_path / "ours")
    theirs, ours = linclass.load(tmp_path / "theirs"), linclass.load(tmp_path / "ours")
    for model in (theirs, ours, base.clone(theirs).fit(X, Y)):
        assert type(model) is type(estimator)
        assert model.objective_ == estimator.objective_
        np.testing.assert_array_equal(model.predict(X), estimator.predict(X))


def test_svmlight_text_loads_as_scikit_learn_loads_it(tmp_path):
    path = str(tmp_path / "rows")
    datasets.dump_svmlight_file(X * (X > 2), Y / 2, path, zero_based=False)
    for options in ({}, {"zero_based": True, "n_features": 9}):
        ours, theirs = (
            load(path, **options) for load in (linclass.load_svmlight, datasets.load_svmlight_file)
        )
        np.testing.assert_array_equal(ours[0].toarray(), theirs[0].toarray())
        np.testing.assert_array_equal(ours[1], theirs[1])
    with pytest.raises(OSError, match="cannot open"):
        linclass.load_svmlight(tmp_path / "missing")


def test_the_example_runs(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    runpy.run_path("examples/letters.py")
    assert "accuracy 0.9" in capsys.readouterr().out
