"""The estimators, against scikit-learn's checks and its answers."""

import linclass
import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, kernel_ridge, linear_model, svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, Y = datasets.load_iris(return_X_y=True)
TIGHT = {"tol": 1e-12}
ORDER_MATTERS = (linclass.Perceptron, linclass.Tagger, linclass.LVQ)


def excused(estimator):
    if isinstance(estimator, linclass.NuSVC):
        return {"check_class_weight_classifiers": "such weights make nu infeasible"}
    names = (f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse"))
    return (
        dict.fromkeys(names, "a weight is not a repetition")
        if isinstance(estimator, ORDER_MATTERS) or getattr(estimator, "probability", False)
        else {}
    )


@parametrize_with_checks(
    [
        linclass.LogisticRegression(tol=1e-16),  # the weights' error is about the root of tol
        linclass.ProbitRegression(**TIGHT),
        linclass.LinearSVC(**TIGHT),
        linclass.Ridge(),
        linclass.Ridge(positive=True, **TIGHT),
        linclass.RidgeClassifier(),
        linclass.Lasso(**TIGHT),
        linclass.ElasticNet(**TIGHT),
        linclass.LinearSVR(**TIGHT),
        linclass.LinearSVR(loss="squared_epsilon_insensitive", **TIGHT),
        linclass.SVC(**TIGHT),
        linclass.NuSVC(nu=0.35, **TIGHT),
        linclass.SVR(**TIGHT),
        linclass.NuSVR(**TIGHT),
        linclass.OneClassSVM(**TIGHT),
        linclass.KernelRidge(),
        linclass.KernelRidgeClassifier(),
        linclass.Perceptron(),
        linclass.Tagger(),
        linclass.LVQ(),
        linclass.SVC(probability=True),
        linclass.LinearSVC(probability=True),
        linclass.RidgeClassifier(probability=True),
        linclass.Perceptron(probability=True),
        linclass.LVQ(probability=True),
        linclass.SVC(landmarks=1000, **TIGHT),
        linclass.SearchCV(
            linclass.Ridge(), {"alpha": [0.1, 1]}, cv=ShuffleSplit(2, test_size=0.5, random_state=0)
        ),
        linclass.SearchCV(linclass.SVC(), {"C": [1, 10]}, cv=2, error_score="raise"),
    ],
    expected_failed_checks=excused,
)
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


SVM = ("support_", "support_vectors_", "n_support_", "dual_coef_", "intercept_")


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("peer", "options", "attributes"),
    [
        (
            linear_model.LogisticRegression,
            {"C": 3, "class_weight": {1: 2}, "solver": "newton-cg", **TIGHT},
            ("coef_",),
        ),
        (linear_model.Ridge, {"alpha": 2}, ("coef_", "intercept_")),
        (linear_model.RidgeClassifier, {"class_weight": {0: 3, 1: 1, 2: 2}}, ("intercept_",)),
        (svm.LinearSVC, {"fit_intercept": False, **TIGHT}, ("coef_",)),
        (svm.SVC, {"decision_function_shape": "ovo", "tol": 1e-7}, SVM),
        (svm.NuSVC, {"tol": 1e-7}, SVM),
        (svm.SVC, {"kernel": "linear", "gamma": 3, "tol": 1e-7}, ("coef_", "intercept_")),
        (svm.SVR, {"tol": 1e-7}, SVM),
        (svm.OneClassSVM, {"tol": 1e-7}, ("offset_", "support_")),
        (kernel_ridge.KernelRidge, {"kernel": "polynomial"}, ("dual_coef_",)),
        (kernel_ridge.KernelRidge, {}, ()),
        (
            linear_model.Perceptron,
            {"shuffle": False, "max_iter": 3, "tol": None, "eta0": 0.5},
            ("coef_", "intercept_"),
        ),
    ],
)
def test_changing_the_import_is_the_whole_migration(peer, options, attributes, classes):
    x, y = datasets.make_blobs(60, 4, centers=classes, cluster_std=6, random_state=1)
    x /= 5
    theirs, ours = peer(**options).fit(x, y), getattr(linclass, peer.__name__)(**options).fit(x, y)
    assert peer().get_params().keys() <= ours.get_params().keys()
    for name in attributes:
        np.testing.assert_allclose(
            getattr(ours, name), getattr(theirs, name), atol=2e-3, err_msg=name, strict=False
        )
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
    method = "decision_function" if hasattr(theirs, "decision_function") else "predict"
    np.testing.assert_allclose(getattr(ours, method)(x), getattr(theirs, method)(x), atol=2e-3)


@pytest.mark.parametrize(
    "peer", [linear_model.LogisticRegression, linear_model.Ridge, svm.LinearSVC, svm.SVC, svm.NuSVR]
)
def test_all_of_scikit_learns_defaults_are_taken(peer):
    ours = getattr(linclass, peer.__name__)(**peer().get_params()).fit(X, Y)
    assert ours.score(X, Y) == pytest.approx(peer().fit(X, Y).score(X, Y), abs=0.02)


@pytest.mark.filterwarnings("error")
def test_a_perceptron_takes_scikit_learns_defaults_and_ends_without_a_warning():
    model = linclass.Perceptron(**linear_model.Perceptron().get_params()).fit(X, Y)
    assert model.stop_reason_ == "iteration_limit"
    linclass.SearchCV(linclass.Perceptron(), {"max_iter": [1, 2]}).fit(X, Y)
    with pytest.warns(ConvergenceWarning, match="time_limit"):
        linclass.Perceptron(max_iter=10**7, time_limit=0.01).fit(X, Y)


def test_a_pure_penalty_overrules_l1_ratio_as_in_scikit_learn():
    def objective(**options):
        return linclass.LogisticRegression(**options).fit(X, Y).objective_

    assert objective(l1_ratio=0.5) == objective(penalty="elasticnet") != objective()
    assert objective(penalty="l1", l1_ratio=0.0) == objective(l1_ratio=1)
    with pytest.warns(UserWarning, match="no effect"):
        assert objective(penalty="l2", l1_ratio=0.5) == objective()


def test_a_linear_kernel_ridge_says_what_its_dual_coefficients_would_be():
    weights = 1.0 + Y
    ours, theirs = (
        kind(alpha=2).fit(X, Y, weights)
        for kind in (linclass.KernelRidge, kernel_ridge.KernelRidge)
    )
    with pytest.raises(AttributeError, match=r"sample_weight \* \(y - predict\(X\)\) / alpha"):
        _ = ours.dual_coef_
    np.testing.assert_allclose(weights * (Y - ours.predict(X)) / 2, theirs.dual_coef_, atol=1e-6)


def test_it_works_in_a_parallel_search_over_a_pipeline():
    grid = {"svc__C": [0.01, 10], "svc__kernel": ["linear", "rbf"], "svc__gamma": [0.1]}
    found = [
        GridSearchCV(make_pipeline(StandardScaler(), kind()), grid, n_jobs=2).fit(X, Y)
        for kind in (linclass.SVC, svm.SVC)
    ]
    assert found[0].best_params_ == found[1].best_params_


@pytest.mark.parametrize(
    "estimator",
    [
        linclass.Ridge(alpha=[[1]]),
        linclass.Perceptron(penalty="l2"),
        linclass.SVC(kernel="chi2"),
        linclass.SVC(probability="perhaps"),
        linclass.LogisticRegression(solver="magic"),
        linclass.LVQ(window=0.2),
        linclass.LVQ(initial_prototypes=X[::50]),
        linclass.Perceptron(eta0=0),
        linclass.KernelRidge(kernel="rbf", kernel_params={"gamma": 2}),
    ],
)
def test_a_value_that_is_not_supported_is_an_error(estimator):
    with pytest.raises(ValueError, match=r"not supported|must be|applies only"):
        estimator.fit(X, Y)


def test_batches_equal_one_epoch():
    whole = linclass.Perceptron(variant="averaged", shuffle=False, max_iter=1).fit(X, Y)
    online = linclass.Perceptron(variant="averaged", shuffle=False)
    for first in range(0, 150, 25):
        online.partial_fit(X[first : first + 25], Y[first : first + 25], classes=[0, 1, 2])
    np.testing.assert_allclose(online.coef_, whole.coef_)


def test_a_fit_that_fails_changes_nothing():
    model = linclass.Perceptron().fit(pd.DataFrame(X, columns=list("abcd")), Y)
    before = vars(model).copy()
    with pytest.raises(ValueError, match="one class"):
        model.fit(X[:, :2], Y * 0)
    with pytest.raises(ValueError, match="not the model's"):
        model.partial_fit(pd.DataFrame(X, columns=list("abcd")), Y, classes=[0, 1])
    assert vars(model).keys() == before.keys()
    assert all(value is before[name] for name, value in vars(model).items())
    fresh = linclass.LVQ()
    with pytest.raises(ValueError, match="not the first batch's"):
        fresh.partial_fit(X, Y, classes=range(4))
    assert vars(fresh) == vars(linclass.LVQ())


@pytest.mark.parametrize("form", [np.array, list, pd.Series, pd.Categorical])
@pytest.mark.parametrize("names", [[" a", "b,c:\\", "é"], [-3, 0, 2**62], [1.0, 2.0, 1e17]])
def test_any_labels_give_the_same_model(names, form):
    y = form([names[k] for k in Y])
    model = linclass.Perceptron(class_weight={names[1]: 2}).partial_fit(X, y, classes=set(names))
    plain = linclass.Perceptron(class_weight={1: 2}).partial_fit(X, Y)
    assert model.classes_.tolist() == names
    assert model.predict(X).tolist() == [names[k] for k in plain.predict(X)]


@pytest.mark.parametrize(
    ("names", "kind"),
    [
        (["a\0x", "a\0y", "b"], object),
        (["a", None, "b"], object),
        ([0, 1, 2**63], np.uint64),
        ([0, 1, np.nan], float),
        ([b"a", b"b", b"c"], bytes),
    ],
)
def test_labels_that_would_change_on_the_way_are_refused(names, kind):
    with pytest.raises(ValueError, match="label"):
        linclass.SVC().fit(X, np.array(names, kind)[Y])


def test_a_frame_of_mixed_columns_is_held_to_their_names():
    frame = pd.DataFrame({"real": X[:, 0], "whole": X[:, 1].astype(int), "flag": X[:, 2] > 2})
    ours, theirs = linclass.Ridge().fit(frame, Y), linear_model.Ridge().fit(frame, Y)
    np.testing.assert_allclose(ours.predict(frame), theirs.predict(frame), atol=1e-6)
    np.testing.assert_array_equal(ours.feature_names_in_, theirs.feature_names_in_, strict=True)
    with pytest.raises(ValueError, match="same order"):
        ours.predict(frame[["whole", "real", "flag"]])
    with pytest.warns(UserWarning, match="feature names"):
        ours.predict([[1, 2, 3]])
    assert not hasattr(ours.fit(X, Y), "feature_names_in_")


def test_a_fitted_array_cannot_be_written_to_no_effect():
    with pytest.raises(ValueError, match="read-only"):
        linclass.LogisticRegression().fit(X, Y).coef_[0] = 0


def test_lvq_starts_warm_from_its_own_prototypes():
    lvq = linclass.LVQ(prototypes_per_class=2, init="random", warm_start=True, max_iter=1)
    first = lvq.fit(X, Y).objective_
    assert lvq.fit(X, Y).objective_ < first
    assert len(lvq.prototypes_) == 6


def test_the_tagger_uses_its_sequences_and_pins():
    x, y = np.ones((40, 1)), np.tile(["a", "b", "c", "d"], 10)
    tagger = linclass.Tagger(variant="plain").fit(x, y, lengths=[4] * 10)
    assert tagger.score(x, y, lengths=[4] * 10) == 1
    assert tagger.predict(x[:4], lengths=[4], pins=[None, "d", None, None])[1] == "d"
    assert np.all(np.diff(tagger.n_best(x[:4], 5, lengths=[4])[1]) <= 0)


def test_lvq_can_be_read():
    lvq = linclass.LVQ(rule="gmlvq", initial_prototypes=(X[::25], Y[::25])).fit(X, Y)
    distances = (((X[:, None] - lvq.prototypes_) @ lvq.omega_.T) ** 2).sum(axis=2)
    np.testing.assert_array_equal(lvq.winner(X), distances.argmin(axis=1))
    np.testing.assert_array_equal(lvq.prototype_labels_[lvq.winner(X)], lvq.predict(X))
    np.testing.assert_allclose(lvq.confidence(X), lvq.decision_function(X).max(axis=1))
    assert lvq.projection(X).shape == X.shape
    assert len(linclass.LVQ(prototypes_per_class=[1, 2, 3]).fit(X, Y).prototypes_) == 6


@pytest.mark.parametrize(
    "estimator",
    [
        linclass.SVC(),
        linclass.NuSVC(),
        linclass.LinearSVC(),
        linclass.RidgeClassifier(),
        linclass.KernelRidgeClassifier(),
        linclass.Perceptron(variant="averaged"),
        linclass.LVQ(),
        linclass.LogisticRegression(multi_class="ovo"),
    ],
)
def test_probabilities_come_on_request_and_agree_with_the_labels(estimator, tmp_path):
    assert not hasattr(estimator, "predict_proba")
    assert not hasattr(estimator.fit(X, Y), "predict_log_proba")
    estimator.set_params(probability=True).fit(X, Y).save(tmp_path / "model")
    probabilities = linclass.load(tmp_path / "model").predict_proba(X)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), estimator.predict(X))
    np.testing.assert_allclose(np.exp(estimator.predict_log_proba(X)), probabilities)
    assert log_loss(Y, probabilities) < 0.5


@pytest.mark.parametrize("classes", [2, 3])
def test_the_attributes_of_a_model_over_landmarks_give_its_margins(classes):
    x, y = X[classes > Y], Y[classes > Y]
    model = linclass.SVC(landmarks=12, gamma=0.5, decision_function_shape="ovo").fit(x, y)
    assert model.support_vectors_.shape == (12, 4)
    margins = rbf_kernel(x, model.support_vectors_, 0.5) @ model.dual_coef_.T + model.intercept_
    np.testing.assert_allclose(margins.squeeze(), model.decision_function(x), atol=1e-3)
