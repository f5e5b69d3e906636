"""fit_path, against separate fits and scikit-learn's lasso_path."""

import pickle

import linclass
import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, linear_model
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning

pytestmark = pytest.mark.filterwarnings("error")

X, Y = datasets.make_regression(90, 8, n_informative=4, noise=40, random_state=0)
Y /= Y.std()
LABELS = np.array(["low", "middle", "high"], object)[np.digitize(Y, [-0.5, 0.5])]
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(X))
VALUES = [0.3, 0.01, 2.0, 0.3]


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (linclass.LogisticRegression(penalty="l1", tol=1e-12), "C"),
        (linclass.LinearSVC(class_weight={"low": 2}, tol=1e-12), "C"),
        (linclass.SVC(tol=1e-8), "C"),
        (linclass.SVC(kernel=lambda a, b: a @ b.T, tol=1e-8), "C"),
        (linclass.RidgeClassifier(), "alpha"),
        (linclass.LinearSVR(tol=1e-10), "C"),
        (linclass.Lasso(tol=1e-12), "alpha"),
        (linclass.ElasticNet(positive=True, tol=1e-12), "alpha"),
        (linclass.Ridge(), "alpha"),
        (linclass.KernelRidge(kernel="rbf"), "alpha"),
    ],
)
def test_path_matches_separate_fits(estimator, name):
    y = LABELS if is_classifier(estimator) else Y
    path = linclass.fit_path(estimator, X, y, VALUES, sample_weight=WEIGHTS)
    assert not hasattr(estimator, "n_features_in_")
    for actual, value in zip(path, VALUES, strict=True):
        expected = clone(estimator).set_params(**{name: value}).fit(X, y, WEIGHTS)
        assert actual.get_params() == expected.get_params()
        assert actual.objective_ == pytest.approx(expected.objective_, rel=1e-5)
        assert actual.score(X, y) == pytest.approx(expected.score(X, y), abs=1e-3)
        assert actual.predict(X).dtype == expected.predict(X).dtype


def test_lasso_path_matches_scikit_learn():
    alphas, expected, _ = linear_model.lasso_path(X, Y, alphas=12, tol=1e-12)
    path = linclass.fit_path(linclass.Lasso(fit_intercept=False, tol=1e-12), X, Y, alphas)
    np.testing.assert_allclose([lasso.coef_ for lasso in path], expected.T, atol=1e-5)


def test_default_values_start_where_every_weight_is_zero():
    path = linclass.fit_path(linclass.Lasso(), X, Y, n_values=7)
    alphas = [lasso.alpha for lasso in path]
    assert len(alphas) == 7
    assert alphas == sorted(alphas, reverse=True)
    assert alphas[0] == pytest.approx(np.abs(X.T @ (Y - Y.mean())).max() / len(X), rel=1e-2)


def test_values_are_c_even_if_logistic_regression_has_alpha():
    (actual,) = linclass.fit_path(linclass.LogisticRegression(alpha=5), X, LABELS, [3])
    assert clone(actual).fit(X, LABELS).objective_ == pytest.approx(actual.objective_, rel=1e-4)
    assert actual.C == 3


def test_an_estimator_outlives_its_path_and_keeps_feature_names():
    frame = pd.DataFrame(X, columns=list("abcdefgh"))
    lasso = linclass.fit_path(linclass.Lasso(), frame, Y, VALUES)[1]
    restored = pickle.loads(pickle.dumps(lasso))
    assert restored.feature_names_in_.tolist() == list("abcdefgh")
    np.testing.assert_array_equal(restored.predict(frame), lasso.predict(frame))


def test_a_table_supplies_its_labels(frame):
    table = linclass.read_table(frame, label="churn", ignore=["id"], verbose=False)
    (actual,) = linclass.fit_path(linclass.LogisticRegression(), table, values=[2])
    expected = linclass.LogisticRegression(C=2).fit(table)
    np.testing.assert_array_equal(actual.predict(frame), expected.predict(frame))


def test_an_unconverged_fit_warns():
    with pytest.warns(ConvergenceWarning, match="iteration_limit"):
        linclass.fit_path(linclass.SVC(max_iter=1), X, LABELS, [1])


@pytest.mark.parametrize(
    ("estimator", "arguments", "error", "message"),
    [
        (linclass.LinearSVC(), {"values": []}, ValueError, "non-empty vector"),
        (linclass.LinearSVC(), {"values": [[1]]}, ValueError, "non-empty vector"),
        (linclass.LinearSVC(), {"values": [1, -1]}, ValueError, "C must be"),
        (linclass.LinearSVC(), {"n_values": 0}, ValueError, "n_values must be"),
        (linclass.Perceptron(), {}, ValueError, "no regularisation path"),
        (linear_model.Lasso(), {}, TypeError, "linclass estimator"),
    ],
)
def test_invalid_arguments_are_rejected(estimator, arguments, error, message):
    with pytest.raises(error, match=message):
        linclass.fit_path(estimator, X, LABELS, **arguments)
