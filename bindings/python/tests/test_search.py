"""SearchCV, against GridSearchCV on the same estimators."""

import os
import pickle
import signal
import threading

import linclass
import numpy as np
import pytest
from linclass import SearchCV
from scipy import sparse
from sklearn import base, datasets
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning, UndefinedMetricWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline

X, Y = datasets.make_classification(150, 6, n_informative=4, n_classes=3, random_state=0)
TWO = (Y > 0).astype(int)
AMOUNTS = X[:, 0] ** 2 + X[:, 1]
SVC = linclass.SVC(tol=1e-9)
GRID = {"C": [0.1, 10], "gamma": [0.02, 0.5]}
LOGISTIC = linclass.LogisticRegression(tol=1e-13)
PENALTIES = {"C": [10, 0.01]}
RIDGE = linclass.KernelRidge(kernel="rbf")
ALPHAS = {"alpha": [0.1, 10]}


def compare(estimator, grid, x, y, fitting=None, **options):
    ours, theirs = (
        kind(estimator, grid, **options).fit(x, y, **fitting or {})
        for kind in (SearchCV, GridSearchCV)
    )
    for key, wanted in theirs.cv_results_.items():
        if key.endswith("test_score"):
            np.testing.assert_allclose(ours.cv_results_[key], wanted, atol=1e-5, err_msg=key)
        elif key.startswith("param"):
            assert np.ma.array(ours.cv_results_[key]).tolist() == np.ma.array(wanted).tolist()
    assert (ours.best_index_, ours.best_params_) == (theirs.best_index_, theirs.best_params_)
    assert ours.best_score_ == pytest.approx(theirs.best_score_, abs=1e-5)
    assert ours.score(x, y) == pytest.approx(theirs.score(x, y))
    np.testing.assert_array_equal(ours.predict(x), theirs.predict(x))
    return ours


@pytest.mark.parametrize(
    ("estimator", "grid", "y", "scoring"),
    [
        *((SVC, GRID, Y, name) for name in (None, "balanced_accuracy", "f1_macro", "f1_micro")),
        *((SVC, GRID, TWO, name) for name in ("f1", "roc_auc", "matthews_corrcoef")),
        *((LOGISTIC, PENALTIES, Y, name) for name in ("neg_log_loss", "roc_auc_ovr")),
        (linclass.SVC(probability=True, tol=1e-9), GRID, Y, "roc_auc_ovr"),
        (RIDGE, ALPHAS, AMOUNTS, "neg_root_mean_squared_error"),
        *(
            (RIDGE, ALPHAS, X[:, :2] ** 2, name)
            for name in (None, "neg_mean_absolute_error", "neg_mean_squared_error")
        ),
        (linclass.OneClassSVM(tol=1e-9), {"nu": [0.1, 0.4]}, 2 * TWO - 1, "f1"),
    ],
)
@pytest.mark.parametrize("weights", [None, np.arange(150) % 4])
def test_each_scoring_has_scikit_learns_meaning(estimator, grid, y, scoring, weights):
    compare(estimator, grid, X, y, {"sample_weight": weights}, scoring=scoring)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("estimator", "grid", "x"),
    [
        (SVC, {"kernel": ["linear", "rbf"], "gamma": [0.1, 1], "scale": ["standard"]}, X),
        (SVC, [{"C": [1]}, {"class_weight": ["balanced", {0: 5}]}], sparse.csr_array(X)),
        (linclass.SVC(kernel="precomputed", tol=1e-9), PENALTIES, rbf_kernel(X)),
        (linclass.SVC(kernel=rbf_kernel, tol=1e-9), PENALTIES, X),
        (linclass.Perceptron(eta0=0.5), {"max_iter": [1, 5], "variant": ["plain", "voted"]}, X),
        (linclass.LVQ(rule="lvq1"), {"prototypes_per_class": [1, 3]}, X),
        (linclass.LVQ(initial_prototypes=(X[:9], Y[:9])), {"rule": ["lvq1", "olvq1"]}, X),
        (linclass.RidgeClassifier(), {}, X),
    ],
)
def test_each_estimator_translates_its_cells(estimator, grid, x):
    compare(estimator, grid, x, Y)


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (3, None),
        (GroupKFold(3), np.arange(150) // 7),
        (TimeSeriesSplit(3), None),
        (ShuffleSplit(2, train_size=0.3, test_size=0.2, random_state=0), None),
        ([(np.arange(150) < 90, np.arange(-40, 0))], None),
    ],
)
def test_folds_are_scikit_learns(cv, groups):
    compare(SVC, GRID, X, np.array(["b", "a", "c"])[Y], {"groups": groups}, cv=cv)


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
@pytest.mark.parametrize("error_score", [np.nan, -1])
def test_a_cell_may_fail(error_score):
    grid = {"nu": [7, 0.95, 0.3]}
    with pytest.warns(FitFailedWarning) as caught:
        compare(linclass.NuSVC(tol=1e-9), grid, X, TWO, error_score=error_score)
    assert "2 of the 3 cells failed" in str(caught[0].message)
    assert caught[0].filename == __file__
    for values, score in (([0.95, 0.3], "raise"), ([7, 0.3], "raise"), ([0.95], 0), ([7], 0)):
        with pytest.raises(ValueError, match="nu"):
            SearchCV(linclass.NuSVC(), {"nu": values}, error_score=score).fit(X, TWO)


@pytest.mark.parametrize(
    ("search", "y", "cause"),
    [
        (SearchCV(SVC, GRID, scoring="precision"), TWO, "must be one of"),
        (SearchCV(SVC, GRID, scoring=["f1"]), TWO, "must be one of"),
        (SearchCV(SVC, GRID, scoring="f1"), Y, "two classes"),
        (SearchCV(SVC, GRID, scoring="f1"), TWO + 1, "label 1"),
        (SearchCV(SVC, GRID, scoring="f1_macro"), TWO, "more than two"),
        (SearchCV(SVC, GRID, scoring="roc_auc_ovr"), Y, "probabilities"),
        (SearchCV(SVC, GRID, scoring="neg_log_loss"), Y, "probabilities"),
        (SearchCV(SVC, GRID, scoring="r2"), Y, "regression"),
        (SearchCV(RIDGE, ALPHAS, scoring="neg_root_mean_squared_error"), X, "one target"),
        (SearchCV(SVC, {"c": [1]}), Y, "Invalid parameter"),
        (SearchCV(SVC, []), Y, "no cells"),
        (SearchCV(SVC, {"kernel": [rbf_kernel]}), Y, "cannot vary"),
        (SearchCV(SVC, GRID, cv=[]), Y, "no folds"),
        (SearchCV(linclass.OneClassSVM()), Y, "needs scoring"),
        (SearchCV(make_pipeline(SVC)), Y, "not Pipeline"),
    ],
)
def test_what_it_cannot_do_is_refused(search, y, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        search.fit(X, y)


def test_cells_are_calibrated_as_the_refit_is():
    calibrated, grid = linclass.SVC(probability=True, tol=1e-9), {"C": [1, 10]}
    compare(calibrated, grid, X, Y, scoring="neg_log_loss")
    search = SearchCV(calibrated, grid).fit(X, Y)
    assert search.best_score_ == GridSearchCV(calibrated, grid).fit(X, Y).best_score_
    assert search.predict_proba(X).shape == (150, 3)


def test_a_fold_with_no_score_is_left_out_of_the_mean():
    folds = [*KFold(2).split(X), (np.arange(150), np.flatnonzero(TWO))]
    with pytest.warns(UndefinedMetricWarning):
        search = SearchCV(SVC, GRID, cv=folds, scoring="roc_auc").fit(X, TWO)
    assert (
        search.best_score_
        == compare(SVC, GRID, X, TWO, cv=folds[:2], scoring="roc_auc").best_score_
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("estimator", "y", "varied"),
    [
        (SVC, Y, {"C", "gamma", "scale"}),
        (linclass.SVC(C=3, scale="none", tol=1e-9), Y, {"gamma"}),
        (linclass.NuSVC(tol=1e-9), Y, {"gamma", "scale"}),
        (RIDGE, AMOUNTS, {"alpha", "fit_intercept", "gamma", "scale"}),
        (linclass.LVQ(rule="lvq1"), Y, {"prototypes_per_class", "scale"}),
    ],
)
def test_no_grid_means_the_usual_one(estimator, y, varied):
    usual = SearchCV(estimator).fit(X, y)
    assert usual.best_params_.keys() == varied
    cells = [
        {name: [value] for name, value in cell.items()} for cell in usual.cv_results_["params"]
    ]
    wanted = GridSearchCV(estimator, cells).fit(X, y).cv_results_["mean_test_score"]
    np.testing.assert_allclose(usual.cv_results_["mean_test_score"], wanted, atol=1e-4)


@pytest.mark.parametrize("estimator", [linclass.SVR(), linclass.NuSVR()])
@pytest.mark.parametrize("factor", [1e-6, 1e9])
def test_the_default_svr_grid_follows_the_units_of_the_target(estimator, factor):
    expected = SearchCV(estimator).fit(X, AMOUNTS).score(X, AMOUNTS)
    scaled = factor * AMOUNTS
    assert SearchCV(estimator).fit(X, scaled).score(X, scaled) == pytest.approx(expected, abs=0.05)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_tagger_is_searched_a_sequence_at_a_time():
    lengths = np.tile([3, 7, 5], 10)
    owners = np.repeat(np.arange(30), lengths)
    search = SearchCV(linclass.Tagger(shuffle=False), {"max_iter": [4]}, cv=3)
    search.fit(X, Y, lengths=lengths)
    for fold, (training, held_out) in enumerate(KFold(3).split(lengths)):
        fit, test = np.isin(owners, training), np.isin(owners, held_out)
        tagger = linclass.Tagger(shuffle=False, max_iter=4).fit(X[fit], Y[fit], lengths[training])
        wanted = tagger.score(X[test], Y[test], lengths[held_out])
        assert search.cv_results_[f"split{fold}_test_score"][0] == pytest.approx(wanted)
    assert search.score(X, Y, lengths=lengths) == np.mean(search.predict(X, lengths=lengths) == Y)


ENDLESS = np.ones((9000, 50)), np.arange(9000) % 2


@pytest.mark.parametrize(("epochs", "best"), [([10**7, 1], 1), ([10**7], 0)])
def test_a_cell_that_runs_out_of_time_wins_only_if_all_do(epochs, best):
    search = SearchCV(linclass.Perceptron(), {"max_iter": epochs}, cv=2, cell_time_limit=0.6)
    with pytest.warns(ConvergenceWarning):
        search.fit(*ENDLESS)
    assert search.cv_results_["stop_reason"][0] == "time_limit"
    assert search.best_index_ == best


@pytest.mark.parametrize("verbose", [0, 1])
def test_ctrl_c_interrupts_it(verbose):
    search = SearchCV(
        linclass.Perceptron(), {"max_iter": [10**7]}, cell_time_limit=np.inf, verbose=verbose
    )
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        search.fit(*ENDLESS)
    assert not hasattr(search, "cv_results_")


def test_it_is_cloned_pickled_and_refitted_on_request(capsys):
    search = base.clone(SearchCV(LOGISTIC, PENALTIES, refit=lambda _: 1, verbose=1)).fit(X, Y)
    assert "100%" in capsys.readouterr().err
    assert search.best_estimator_.C == 0.01
    copy = pickle.loads(pickle.dumps(search.set_params(refit=True)))
    np.testing.assert_array_equal(copy.predict_proba(X), search.predict_proba(X))
    search.set_params(refit=False).fit(X, Y)
    assert search.best_params_ == {"C": 10}
    assert not hasattr(search, "predict")
    assert not hasattr(search, "best_estimator_")


def test_scoring_other_rows_leaves_the_best_model_as_it_was():
    ridge = SearchCV(linclass.KernelRidge(kernel="rbf"), {"alpha": [1]}).fit(X, Y)
    ridge.score(X[::10], Y[::10])
    assert ridge.best_estimator_.dual_coef_.shape == Y.shape
    svc = SearchCV(linclass.SVC(), {"C": [1]}).fit(X, Y)
    svc.score(sparse.csr_array(X), Y)
    assert not sparse.issparse(svc.best_estimator_.support_vectors_)
