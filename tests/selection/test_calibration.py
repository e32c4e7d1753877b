"""The probabilities of a selector with ``calibrate=True``."""

from functools import cache

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs, make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, NuSVC

from skteach import TeachingSetSelector


def fit_predict_proba(model, X, y, X_test):
    return model.fit(X, y).predict_proba(X_test)


@pytest.fixture(scope="module")
def get_calibrated_svc_problem(make_dataset):
    """Return a cached function that gives a dataset and CalibratedClassifierCV's log loss on it."""

    @cache
    def fit_reference(n_classes):
        X, y, X_test, y_test = dataset = make_dataset(2500, n_classes, flip_y=0.1)
        model = CalibratedClassifierCV(SVC(), ensemble=False)
        return dataset, log_loss(y_test, fit_predict_proba(model, X, y, X_test))

    return fit_reference


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "learner", [LogisticRegression(), RandomForestClassifier(15, random_state=0)]
)
def test_log_loss_is_close_to_fit_on_all_samples(make_dataset, learner, n_classes):
    X, y, X_test, y_test = make_dataset(2000, n_classes)
    selector = TeachingSetSelector(learner, random_state=0).fit(X, y)
    probabilities = selector.predict_proba(X_test)
    full_loss = log_loss(y_test, clone(learner).fit(X, y).predict_proba(X_test))
    uncalibrated_loss = log_loss(y_test, selector.estimator_.predict_proba(X_test))
    assert log_loss(y_test, probabilities) < min(1.15 * full_loss, uncalibrated_loss)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), selector.predict(X_test))
    np.testing.assert_allclose(np.exp(selector.predict_log_proba(X_test)), probabilities)


def test_calibrate_false_returns_learner_probabilities(make_dataset):
    X, y, X_test, _ = make_dataset()
    calibrated, uncalibrated = (
        TeachingSetSelector(LogisticRegression(), calibrate=calibrate, random_state=0).fit(X, y)
        for calibrate in (True, False)
    )
    np.testing.assert_array_equal(
        uncalibrated.predict_proba(X_test), calibrated.estimator_.predict_proba(X_test)
    )


@pytest.mark.parametrize("strategy", ["adaptive", "support", "set_cover"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_svc_log_loss_is_close_to_calibrated_classifier_cv(
    get_calibrated_svc_problem, strategy, n_classes
):
    (X, y, X_test, y_test), reference_loss = get_calibrated_svc_problem(n_classes)
    selector = TeachingSetSelector(SVC(break_ties=True), strategy=strategy, random_state=0)
    assert hasattr(selector, "predict_proba")
    probabilities = selector.fit(X, y).predict_proba(X_test)
    # "set_cover" preserves the predicted classes, but not the ranking of the decision values.
    max_ratio = 1.5 if strategy == "set_cover" else 1.15
    assert log_loss(y_test, probabilities) < max_ratio * reference_loss
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), selector.predict(X_test))


@pytest.mark.parametrize(
    "learner",
    [
        RidgeClassifier(),
        SGDClassifier(average=True),
        make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo")),
        NuSVC(nu=0.3, decision_function_shape="ovo"),
    ],
)
@pytest.mark.parametrize("tol", [0.03, 1e-9])
def test_decision_values_are_mapped_to_probabilities(make_dataset, learner, tol):
    X, y, X_test, y_test = make_dataset(800, 4)
    selector = TeachingSetSelector(learner, tol=tol, random_state=0).fit(X, y)
    probabilities = selector.predict_proba(X_test)
    assert probabilities.max(axis=1).mean() == pytest.approx(
        selector.score(X_test, y_test), abs=0.1
    )
    assert np.mean(probabilities.argmax(axis=1) == selector.predict(X_test)) > 0.98
    np.testing.assert_array_equal(selector.transform(X_test), selector.decision_function(X_test))
    assert not hasattr(clone(selector).set_params(calibrate=False).fit(X, y), "predict_proba")


@pytest.mark.parametrize("params", [{}, {"tol": 1e-9}, {"strategy": "support"}])
def test_overfitted_model_is_calibrated_on_held_out_samples(params):
    X, y = make_moons(5000, noise=0.5, random_state=0)
    selector = TeachingSetSelector(SVC(gamma=300, C=30), random_state=0, **params)
    confidence = selector.fit(X[:1000], y[:1000]).predict_proba(X[1000:]).max(axis=1).mean()
    assert confidence == pytest.approx(selector.score(X[1000:], y[1000:]), abs=0.08)


@pytest.mark.parametrize(
    ("learner", "params"),
    [
        (SVC(), {}),
        (SVC(), {"strategy": "support"}),
        (SVC(), {"strategy": "set_cover"}),
        (RidgeClassifier(), {}),
        (LogisticRegression(), {"max_samples": 20}),
        (KNeighborsClassifier(1), {"strategy": "set_cover"}),
    ],
)
def test_small_pool_with_random_labels_predicts_near_chance(learner, params):
    X, y = np.random.default_rng(0).normal(size=(500, 10)), np.arange(500) % 2
    losses = []
    for seed in range(5):
        train = slice(30 * seed, 30 * seed + 30)
        selector = TeachingSetSelector(learner, random_state=seed, **params)
        probabilities = fit_predict_proba(selector, X[train], y[train], X[150:])
        assert np.mean(probabilities > 0.99) < 0.005
        losses.append(log_loss(y[150:], probabilities))
    assert np.mean(losses) < 1.1 * np.log(2)


@pytest.mark.parametrize(("n_classes", "class_size"), [(2, 20), (4, 10), (15, 3)])
def test_small_pool_log_loss_matches_calibrated_classifier_cv(n_classes, class_size):
    actual, expected = [], []
    for seed in range(4):
        X, y = make_blobs(
            [100] * n_classes, 6, center_box=(-1.5, 1.5), shuffle=False, random_state=seed
        )
        is_train = np.arange(len(y)) % 100 < class_size
        for losses, model in (
            (actual, TeachingSetSelector(SVC(), random_state=seed)),
            (expected, CalibratedClassifierCV(SVC(), cv=3, ensemble=False)),
        ):
            probabilities = fit_predict_proba(model, X[is_train], y[is_train], X[~is_train])
            losses.append(log_loss(y[~is_train], probabilities))
    assert np.mean(actual) < 1.1 * np.mean(expected)


@pytest.mark.parametrize("class_sizes", [(1, 1), (1,) * 8, (2, 1), (12, 12, 2, 1)])
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_tiny_classes_give_low_confidence_consistent_with_predict(class_sizes):
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    X, X_test = np.split(np.random.default_rng(0).normal(size=(len(y) + 200, 5)), [len(y)])
    selector = TeachingSetSelector(SVC(break_ties=True), random_state=0)
    probabilities = fit_predict_proba(selector, X, y, X_test)
    assert probabilities.max(axis=1).mean() < 0.8
    np.testing.assert_array_equal(probabilities.argmax(axis=1), selector.predict(X_test))


@pytest.mark.parametrize("strategy", ["adaptive", "set_cover", "support"])
def test_cross_validation_does_not_change_sample_indices(make_dataset, strategy):
    X, y, _, _ = make_dataset(150)
    actual, expected = (
        TeachingSetSelector(SVC(), strategy=strategy, calibrate=calibrate, random_state=0).fit(X, y)
        for calibrate in (True, False)
    )
    np.testing.assert_array_equal(actual.sample_indices_, expected.sample_indices_)


@pytest.mark.parametrize(
    ("n_samples", "params", "expected"),
    [(100, {}, 5), (100, {"max_time": 1e-9}, 1), (1000, {"tol": 0}, 1)],
)
@pytest.mark.filterwarnings("ignore:Teaching was ended by max_time")
def test_calibration_fit_count(make_dataset, monkeypatch, n_samples, params, expected):
    X, y, _, _ = make_dataset(n_samples)
    calls, original_fit = [], RidgeClassifier.fit

    def record_fit(*args):
        calls.append(None)
        return original_fit(*args)

    monkeypatch.setattr(RidgeClassifier, "fit", record_fit)
    fit_counts = []
    for calibrate in (True, False):
        calls.clear()
        TeachingSetSelector(RidgeClassifier(), calibrate=calibrate, random_state=0, **params).fit(
            X, y
        )
        fit_counts.append(len(calls))
    assert fit_counts[0] - fit_counts[1] == expected


@pytest.mark.parametrize("n_samples", [60, 1200])
def test_calibration_handles_categories_unknown_to_fold(n_samples):
    y = np.arange(n_samples) % 2
    X = np.column_stack([y, np.minimum(np.arange(n_samples), 40)])
    learner = make_pipeline(OneHotEncoder(sparse_output=False), SVC())
    selector = TeachingSetSelector(learner, strategy="support", random_state=0)
    np.testing.assert_array_equal(fit_predict_proba(selector, X, y, X).argmax(axis=1), y)


@pytest.mark.parametrize(
    "learner", [SVC(class_weight="balanced"), RidgeClassifier(class_weight={0: 1, 1: 9})]
)
@pytest.mark.parametrize("n_samples", [600, 1500])
@pytest.mark.parametrize("selects_all", [False, True])
def test_decision_function_learner_matches_unweighted_class_priors(
    make_dataset, learner, n_samples, selects_all
):
    X, y, X_test, y_test = make_dataset(n_samples, weights=[0.9], class_sep=0.7)
    params = {"tol": 1e-9} if selects_all else {"max_samples": 0.4}
    selector = TeachingSetSelector(learner, random_state=0, **params).fit(X, y)
    assert (len(selector.sample_indices_) == n_samples) == selects_all
    assert selector.predict(X_test).mean() > y_test.mean() + 0.04
    assert selector.predict_proba(X_test)[:, 1].mean() == pytest.approx(y_test.mean(), abs=0.03)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 9}])
@pytest.mark.parametrize("n_samples", [600, 3000])
def test_predict_proba_learner_matches_weighted_class_priors(make_dataset, class_weight, n_samples):
    X, y, X_test, y_test = make_dataset(n_samples, weights=[0.9], class_sep=1)
    learner = LogisticRegression(class_weight=class_weight)
    expected = fit_predict_proba(clone(learner), X, y, X_test)
    assert expected[:, 1].mean() > y_test.mean() + 0.1

    subset_selector = TeachingSetSelector(learner, max_samples=0.4, random_state=0)
    actual = fit_predict_proba(subset_selector, X, y, X_test)
    assert actual[:, 1].mean() == pytest.approx(expected[:, 1].mean(), abs=0.04)
    np.testing.assert_array_equal(actual.argmax(axis=1), subset_selector.predict(X_test))

    full_selector = TeachingSetSelector(learner, tol=1e-9, random_state=0).fit(X, y)
    assert len(full_selector.sample_indices_) == n_samples
    np.testing.assert_allclose(full_selector.predict_proba(X_test), expected, atol=1e-3)
