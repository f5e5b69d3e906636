"""The linear regressors against scikit-learn, and the linear solvers' attributes."""

import pickle

import linclass
import numpy as np
import pytest
from scipy import sparse
from sklearn import config_context, datasets, kernel_ridge, linear_model, svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV

pytestmark = pytest.mark.filterwarnings("error")

X, TARGETS = datasets.make_regression(80, 12, n_informative=5, n_targets=3, noise=9, random_state=0)
TARGETS = TARGETS / 50 + 2
Y = TARGETS[:, 0]
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(X))
TIGHT = {"tol": 1e-12, "max_iter": 10**6}
PEERS = [linear_model.Lasso, linear_model.ElasticNet, svm.LinearSVR]


def assert_same_attributes(actual, expected, names, tolerance=1e-5):
    for name in names:
        actual_value, expected_value = getattr(actual, name), getattr(expected, name)
        assert np.shape(actual_value) == np.shape(expected_value), name
        np.testing.assert_allclose(actual_value, expected_value, atol=tolerance, err_msg=name)


@pytest.mark.parametrize("peer", PEERS)
def test_defaults_match_scikit_learn(peer):
    expected = peer().get_params() | {"tol": None, "max_iter": None}
    assert expected.items() <= getattr(linclass, peer.__name__)().get_params().items()


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("y", [Y, TARGETS[:, :1], TARGETS], ids=["vector", "column", "matrix"])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("Lasso", {"alpha": 0.1}),
        ("Lasso", {"alpha": 0.01, "positive": True}),
        ("ElasticNet", {"alpha": 0.2, "l1_ratio": 0.3}),
    ],
)
def test_elastic_net_matches_scikit_learn(name, parameters, y, convert):
    actual, expected = (
        getattr(module, name)(**parameters, **TIGHT).fit(convert(X), y, sample_weight=WEIGHTS)
        for module in (linclass, linear_model)
    )
    assert_same_attributes(actual, expected, ["coef_", "intercept_", "dual_gap_"])
    np.testing.assert_allclose(actual.predict(X), expected.predict(X), atol=1e-4, strict=True)


@pytest.mark.parametrize("interface", ["spmatrix", "sparray"])
def test_sparse_coef_matches_scikit_learn(interface):
    with config_context(sparse_interface=interface):
        actual, expected = (
            module.Lasso(0.1, **TIGHT).fit(X, Y).sparse_coef_ for module in (linclass, linear_model)
        )
    assert (type(actual), actual.nnz) == (type(expected), expected.nnz)
    np.testing.assert_allclose(actual.toarray(), expected.toarray(), atol=1e-5)


@pytest.mark.parametrize("loss", ["epsilon_insensitive", "squared_epsilon_insensitive"])
def test_linear_svr_without_intercept_matches_scikit_learn(loss):
    parameters = {"C": 0.3, "epsilon": 0.2, "loss": loss, "fit_intercept": False, **TIGHT}
    actual, expected = (
        module.LinearSVR(**parameters).fit(X, Y, WEIGHTS) for module in (linclass, svm)
    )
    assert_same_attributes(actual, expected, ["coef_"], 1e-4)


def test_linear_svr_intercept_is_unpenalised_as_in_libsvm():
    actual = linclass.LinearSVR(epsilon=0.1, **TIGHT).fit(X, Y + 100)
    expected = svm.SVR(kernel="linear", tol=1e-9).fit(X, Y + 100)
    assert_same_attributes(actual, expected, ["intercept_"], 1e-4)
    np.testing.assert_allclose(actual.coef_, expected.coef_[0], atol=1e-4)


@pytest.mark.parametrize(
    ("peer", "parameters", "attributes"),
    [
        (linear_model.Ridge, {}, ["coef_", "intercept_"]),
        (kernel_ridge.KernelRidge, {"kernel": "rbf"}, ["dual_coef_"]),
    ],
)
def test_alpha_for_each_target_matches_scikit_learn(peer, parameters, attributes, tmp_path):
    alpha, estimator_class = np.array([0.5, 10, 300]), getattr(linclass, peer.__name__)
    actual = estimator_class(alpha, **parameters).fit(X, TARGETS)
    assert_same_attributes(actual, peer(alpha, **parameters).fit(X, TARGETS), attributes, 1e-4)
    actual.save(tmp_path / "model")
    restored = linclass.load(tmp_path / "model")
    assert list(restored.alpha) == restored.alpha_.tolist() == alpha.tolist()
    with pytest.raises(ValueError, match="alpha"):
        estimator_class(alpha[:2], **parameters).fit(X, TARGETS)


def test_positive_ridge_matches_scikit_learn():
    y = Y - 3 * X[:, 0]
    actual, expected = (
        module.Ridge(5, positive=True, tol=1e-12).fit(X, y) for module in (linclass, linear_model)
    )
    assert_same_attributes(actual, expected, ["coef_", "intercept_"], 1e-4)
    assert actual.coef_[0] == 0


def test_select_from_model_keeps_the_nonzero_weights():
    actual, expected = (
        SelectFromModel(module.Lasso(0.1)).fit(X, Y).get_support()
        for module in (linclass, linear_model)
    )
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(
    "estimator",
    [
        linclass.Lasso(0.1, positive=True),
        linclass.ElasticNet(0.2, l1_ratio=0.9),
        linclass.LinearSVR(C=2, loss="squared_epsilon_insensitive"),
    ],
)
def test_load_and_pickle_restore_class_and_parameters(estimator, tmp_path):
    estimator.fit(X, Y).save(tmp_path / "model")
    for restored in (linclass.load(tmp_path / "model"), pickle.loads(pickle.dumps(estimator))):
        assert type(restored) is type(estimator)
        assert restored.get_params() == estimator.get_params()
        assert (restored.solver_, restored.gap_bound_) == (estimator.solver_, estimator.gap_bound_)
        np.testing.assert_array_equal(restored.predict(X), estimator.predict(X))


@pytest.mark.parametrize(
    ("name", "grid"),
    [
        ("Lasso", {"alpha": [1, 0.1, 0.01]}),
        ("ElasticNet", {"alpha": [1, 0.01], "l1_ratio": [0.2, 1]}),
        ("LinearSVR", {"C": [0.01, 1], "epsilon": [0, 0.5]}),
    ],
)
def test_search_matches_grid_search(name, grid):
    estimator = getattr(linclass, name)(tol=1e-9)
    actual, expected = (
        search(estimator, grid, cv=3).fit(X, Y).cv_results_["mean_test_score"]
        for search in (linclass.SearchCV, GridSearchCV)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-3)


@pytest.mark.parametrize(
    "estimator", [linclass.Lasso(), linclass.ElasticNet(), linclass.LinearSVR()]
)
def test_default_grid_fits_a_linear_target(estimator):
    search = linclass.SearchCV(estimator).fit(X, Y)
    assert len(search.cv_results_["params"]) > 1
    assert search.best_score_ > 0.95


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (linclass.LogisticRegression(), Y > 2),
        (linclass.ProbitRegression(), Y > 2),
        (linclass.LinearSVC(), Y > 2),
        (linclass.LinearSVR(), Y),
        (linclass.Lasso(0.01), Y),
    ],
)
def test_gap_bound_covers_the_distance_to_a_tighter_fit(estimator, y):
    optimum = estimator.set_params(tol=1e-10).fit(X, y).objective_
    estimator.set_params(tol=1e-2).fit(X, y)
    assert 1 - optimum / estimator.objective_ - 1e-12 <= estimator.gap_bound_ < 1
    assert estimator.solver_


def test_separated_warning_names_the_remedy():
    x, y = np.arange(12.0)[:, None], np.arange(12) > 5
    estimator = linclass.LogisticRegression(penalty=None)
    with pytest.warns(ConvergenceWarning, match="separated.*finite C"):
        assert estimator.fit(x, y).stop_reason_ == "separated"
    with pytest.warns(ConvergenceWarning, match="cells had a fit .* separated.*finite C"):
        linclass.SearchCV(estimator, {"random_state": [0]}, cv=2, refit=False).fit(x, y)
