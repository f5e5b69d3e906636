"""Parameters, metadata routing, callbacks and meta-estimators, compared with scikit-learn."""

import pickle

import linclass
import numpy as np
import pytest
import sklearn
from sklearn import (
    calibration,
    compose,
    datasets,
    ensemble,
    feature_selection,
    linear_model,
    model_selection,
    multiclass,
    multioutput,
    semi_supervised,
)
from sklearn.base import clone
from sklearn.callback import AutoPropagatedCallbackMixin, FitCallback, ScoringMonitor
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, Y = datasets.make_classification(90, 6, n_redundant=0, class_sep=1.5, random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.1, 3, len(Y))
ESTIMATORS = [value for value in vars(linclass).values() if hasattr(value, "_kind")]
REFERENCES = {
    getattr(linclass, name): reference
    for name, reference in all_estimators()
    if name in linclass.__all__
}
LINEAR_CLASSIFIERS = [
    linclass.LogisticRegression(),
    linclass.ProbitRegression(),
    linclass.LinearSVC(),
    linclass.RidgeClassifier(),
    linclass.Perceptron(variant="averaged"),
    linclass.SVC(kernel="linear"),
]
# docs/scikit-learn.md lists these.
UNSUPPORTED_VALUES = {
    linclass.KernelRidge: {"additive_chi2", "chi2", "cosine"},
    linclass.Perceptron: {"elasticnet", "l1", "l2"},
}


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


class Recorder(FitCallback):
    def __init__(self):
        self.events = []

    def setup(self, estimator, context):
        self.events.append("setup")

    def teardown(self, estimator, context):
        self.events.append("teardown")

    def on_fit_task_begin(self, estimator, context):
        self.events.append(f"begin {context.task_name}")

    def on_fit_task_end(self, estimator, context):
        self.events.append(f"end {context.task_name}")


class PropagatedRecorder(AutoPropagatedCallbackMixin, Recorder):
    max_propagation_depth = None


SINGLE_TASK = ["setup", "begin fit", "end fit", "teardown"]


@pytest.mark.parametrize(("estimator_class", "reference"), REFERENCES.items())
def test_accepts_every_default_and_string_option(estimator_class, reference):
    defaults = reference().get_params()
    overrides = [
        {name: value}
        for name in defaults
        for constraint in reference._parameter_constraints[name]
        for value in getattr(constraint, "options", ())
        if value not in UNSUPPORTED_VALUES.get(estimator_class, ())
    ]
    for override in [{}, *overrides]:
        x = X @ X.T if override.get("kernel") == "precomputed" else X
        assert estimator_class(**defaults | override).fit(x, Y).predict(x).shape == Y.shape


@pytest.mark.parametrize(("estimator_class", "reference"), REFERENCES.items())
def test_defaults_differ_only_where_documented(estimator_class, reference):
    actual, expected = estimator_class(), reference()
    differing = {
        name
        for name, value in expected.get_params().items()
        if value != "deprecated" and getattr(actual, name) != value
    }
    assert differing <= {"max_iter", "tol", "cache_size"}


@pytest.mark.parametrize(
    "params",
    [
        {"alpha": 0.1},
        {"alpha": 5, "l1_ratio": 1, "solver": "newton-cd"},
        {"alpha": 5, "l1_ratio": 0.3, "solver": "newton-cd-gram"},
        {"alpha": 0},
        {"alpha": 0, "l1_ratio": 0.5},
    ],
)
def test_alpha_gives_the_reference_coefficients(params):
    y = Y ^ (np.arange(len(Y)) % 7 == 0)  # not separable
    actual = linclass.LogisticRegression(tol=1e-12, **params).fit(X, y)
    expected = linear_model.LogisticRegression(tol=1e-10, **params).fit(X, y)
    np.testing.assert_allclose(actual.coef_, expected.coef_, atol=1e-4)


@pytest.mark.parametrize("params", [{"alpha": -1}, {"alpha": "1"}, {"alpha": 2, "C": 2}])
def test_invalid_alpha_is_rejected(params):
    with pytest.raises(ValueError, match="alpha"):
        linclass.LogisticRegression(**params).fit(X, Y)


def test_pickle_without_newer_parameters_can_be_refitted():
    search = linclass.SearchCV(linclass.LogisticRegression(C=3), {"fit_intercept": [True]})
    expected = search.fit(X, Y).best_estimator_.coef_
    del search.estimator.alpha, search.pre_dispatch, search.return_train_score
    restored = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(clone(restored).fit(X, Y).best_estimator_.coef_, expected)


@pytest.mark.parametrize("params", [{"l1_ratio": 1}, {"penalty": "l1"}, {"l1_ratio": None}, {}])
def test_select_from_model_threshold_follows_the_penalty(params, tmp_path):
    selector = SelectFromModel(linclass.LogisticRegression(alpha=5, **params)).fit(X, Y)
    mean = np.abs(selector.estimator_.coef_).mean()
    assert selector.threshold_ == (1e-5 if any(params.values()) else mean)
    selector.estimator_.save(tmp_path / "model")
    prefit = SelectFromModel(linclass.load(tmp_path / "model"), prefit=True)
    np.testing.assert_array_equal(prefit.get_support(), selector.get_support())


@pytest.mark.parametrize(
    "estimator",
    [*LINEAR_CLASSIFIERS, linclass.Ridge(), linclass.SVR(kernel="linear"), linclass.KernelRidge()],
)
@pytest.mark.parametrize("selector", [SelectFromModel, feature_selection.RFE])
def test_selector_keeps_the_most_informative_feature(selector, estimator):
    best = feature_selection.f_classif(X, Y)[0].argmax()
    assert selector(estimator).fit(X, Y).get_support()[best]


@pytest.mark.parametrize("estimator", LINEAR_CLASSIFIERS)
@pytest.mark.parametrize(
    "wrap",
    [
        calibration.CalibratedClassifierCV,
        ensemble.BaggingClassifier,
        feature_selection.RFECV,
        model_selection.TunedThresholdClassifierCV,
        multiclass.OneVsOneClassifier,
        multiclass.OneVsRestClassifier,
        lambda estimator: ensemble.AdaBoostClassifier(estimator, n_estimators=3),
        lambda estimator: ensemble.StackingClassifier([("only", estimator)]),
        lambda estimator: ensemble.VotingClassifier([("only", estimator)]),
        lambda estimator: semi_supervised.SelfTrainingClassifier(
            clone(estimator).set_params(probability=True)
        ),
    ],
)
def test_meta_classifier_is_accurate(wrap, estimator):
    with np.errstate(divide="ignore"):
        assert wrap(estimator).fit(X, Y).score(X, Y) > 0.75


@pytest.mark.parametrize(
    "wrap",
    [
        multioutput.MultiOutputRegressor,
        multioutput.RegressorChain,
        compose.TransformedTargetRegressor,
    ],
)
def test_meta_regressor_matches_the_reference(wrap):
    targets = X[:, :2] ** 2
    actual, expected = (
        wrap(module.Ridge()).fit(X, targets).predict(X) for module in (linclass, linear_model)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("estimator_class", ESTIMATORS)
def test_fitted_estimator_renders_as_html(estimator_class):
    assert estimator_class.__name__ in estimator_class().fit(X, Y)._repr_html_()


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize("estimator_class", ESTIMATORS)
def test_pipeline_routes_weights_unless_the_request_is_false(estimator_class):
    x = StandardScaler().fit(X, sample_weight=WEIGHTS).transform(X)
    unweighted = estimator_class().set_fit_request(sample_weight=False)
    for estimator, weights in ((estimator_class(), WEIGHTS), (unweighted, None)):
        make_pipeline(StandardScaler(), estimator).fit(X, Y, sample_weight=WEIGHTS)
        expected = estimator_class().fit(x, Y, sample_weight=weights)
        assert pickle.dumps(estimator._model) == pickle.dumps(expected._model)


def assert_same_search(estimator, metadata, **options):
    actual, expected = (
        search(estimator, {"alpha": [0.1, 30]}, **options).fit(X, Y, **metadata)
        for search in (linclass.SearchCV, GridSearchCV)
    )
    for key in expected.cv_results_:
        if key.endswith("_score"):
            np.testing.assert_allclose(actual.cv_results_[key], expected.cv_results_[key], 1e-5)
    np.testing.assert_allclose(actual.predict(X), expected.predict(X))
    return actual, expected


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize(
    ("fit_request", "score_request"),
    [(True, True), (False, True), (True, False), ("other", True), ("other", "other")],
)
def test_search_routes_weights_like_grid_search(fit_request, score_request):
    estimator = linclass.Ridge().set_fit_request(sample_weight=fit_request)
    estimator.set_score_request(sample_weight=score_request)
    names = {True: "sample_weight", "other": "other"}
    weights = {"sample_weight": WEIGHTS, "other": WEIGHTS[::-1]}
    metadata = {names[each]: weights[names[each]] for each in (fit_request, score_request) if each}
    groups = np.arange(len(Y)) % 7
    actual, expected = assert_same_search(estimator, metadata | {"groups": groups}, cv=GroupKFold())
    metadata = {names[score_request]: WEIGHTS} if score_request else {}
    assert actual.score(X, Y, **metadata) == pytest.approx(expected.score(X, Y, **metadata))


@pytest.mark.usefixtures("routing")
def test_search_honors_its_own_false_weight_request():
    search = linclass.SearchCV(linclass.Ridge(), {"alpha": [0.1, 30]})
    expected = search.fit(X, Y).best_score_
    make_pipeline(search.set_fit_request(sample_weight=False)).fit(X, Y, sample_weight=WEIGHTS)
    assert search.best_score_ == expected


def test_search_returns_training_scores():
    actual, _ = assert_same_search(linclass.Ridge(), {}, return_train_score=True)
    assert "mean_train_score" in actual.cv_results_
    with pytest.raises(ValueError, match="cell_time_limit"):
        actual.set_params(cell_time_limit=1).fit(X, Y)


@pytest.mark.usefixtures("routing")
def test_default_grid_honors_a_false_weight_request():
    estimator = linclass.Ridge().set_fit_request(sample_weight=False)
    search = linclass.SearchCV(estimator).fit(X, Y, sample_weight=WEIGHTS)
    assert len(search.cv_results_["params"]) > 1
    expected = linclass.Ridge(**search.best_params_).fit(X, Y)
    np.testing.assert_array_equal(search.predict(X), expected.predict(X))


@pytest.mark.usefixtures("routing")
def test_sequence_search_works_with_routing():
    search = linclass.SearchCV(linclass.Tagger(), {"max_iter": [5]}, scoring="sequence_accuracy")
    metadata = {"lengths": [3] * 30, "sample_weight": np.ones(90)}
    assert search.fit(X, Y, **metadata).score(X, Y, **metadata) > 0.5


@pytest.mark.parametrize("recorder_class", [Recorder, PropagatedRecorder])
def test_search_emits_the_events_of_grid_search(recorder_class):
    def record_events(search_class):
        outer, inner = recorder_class(), Recorder()
        search = search_class(linclass.SVC().set_callbacks(inner), {"C": [1, 2]}, cv=2)
        search.set_callbacks(outer).fit(X, Y)
        return outer.events, inner.events

    actual = record_events(linclass.SearchCV)
    assert actual == record_events(GridSearchCV)
    assert actual[1] == SINGLE_TASK * 5


def test_table_search_is_a_single_task(csv):
    recorder, table = Recorder(), linclass.read_table(csv, label="churn", ignore=["id"])
    linclass.SearchCV(linclass.SVC(), {"C": [1, 2]}).set_callbacks(recorder).fit(table)
    assert recorder.events == SINGLE_TASK


@pytest.mark.parametrize("estimator_class", ESTIMATORS)
def test_fit_notifies_callbacks(estimator_class):
    recorder = Recorder()
    estimator = estimator_class().set_callbacks(recorder).fit(X, Y, sample_weight=WEIGHTS)
    assert recorder.events == SINGLE_TASK
    with pytest.raises(ValueError, match=r"finite|NaN"):
        estimator.fit(X * np.nan, Y)
    assert recorder.events[4:] == ["setup", "begin fit", "teardown"]


def test_partial_fit_notifies_callbacks():
    recorder = Recorder()
    linclass.Perceptron().set_callbacks(recorder).partial_fit(X, Y, [0, 1]).partial_fit(X, Y)
    assert recorder.events == SINGLE_TASK * 2


@pytest.mark.usefixtures("routing")
def test_scoring_monitor_receives_routed_metadata():
    monitor = ScoringMonitor(scoring_train="accuracy", scoring_val="accuracy")
    estimator = linclass.LogisticRegression().set_callbacks(monitor)
    estimator.fit(X, Y, WEIGHTS, X_val=X[:9], y_val=1 - Y[:9])
    log = monitor.get_logs()
    assert log.train_scores[0]["accuracy"] == estimator.score(X, Y, WEIGHTS)
    assert log.val_scores[0]["accuracy"] == estimator.score(X[:9], 1 - Y[:9])
