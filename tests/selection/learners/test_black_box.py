"""Arbitrary classifiers as learners, used only through their public methods."""

import warnings

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import all_estimators
from xgboost import XGBClassifier

from selection_runs import fit_selector
from skteach import TeachingSetSelector
from skteach._utils.seeding import clone_with_seed


def make_all_classifiers():
    """Return every scikit-learn classifier, XGBoost and LightGBM, with few iterations for speed.

    The benchmarks run them with their default parameters.
    """
    learners = [XGBClassifier(n_estimators=5), LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1)]
    for _, estimator_class in all_estimators("classifier"):
        try:
            with warnings.catch_warnings(action="error", category=FutureWarning):
                learners.append(estimator_class())
        except FutureWarning:  # The class is deprecated.
            continue
        except TypeError:  # A meta-estimator, which has a required parameter.
            continue
    for learner in learners:
        params = learner.get_params()
        if "n_estimators" in params:
            learner.set_params(n_estimators=5)
        if (params.get("max_iter") or 0) > 10:
            learner.set_params(max_iter=10)
    return learners


@pytest.mark.parametrize(
    "learner", make_all_classifiers(), ids=lambda learner: type(learner).__name__
)
def test_any_classifier_is_taught_with_only_final_fit_warnings(make_dataset, learner):
    X, y, X_test, _ = make_dataset(200, n_classes=3, n_redundant=0)
    X, X_test = np.abs(X), np.abs(X_test).clip(max=1)
    try:
        with warnings.catch_warnings(action="ignore"):
            clone(learner).fit(X, y).predict(X)
    except ValueError:
        pytest.skip("The learner itself raises ValueError on this dataset.")
    selector = TeachingSetSelector(learner, tol=0.05, random_state=0)
    with warnings.catch_warnings(action="always", record=True) as actual:
        teaching_set = selector.fit_resample(X, y)
    with warnings.catch_warnings(action="always", record=True) as expected:
        clone_with_seed(learner, np.random.RandomState(0).randint(2**31 - 1)).fit(*teaching_set)
    assert [warning.category for warning in actual] == [warning.category for warning in expected]
    with warnings.catch_warnings(action="ignore"):
        assert set(selector.predict(X[:50])) <= set(y[selector.sample_indices_]) == {0, 1, 2}


@pytest.mark.parametrize("scoring", [None, "f1"])
def test_learner_needs_only_fit_and_predict(make_dataset, scoring):
    class MinimalClassifier:
        def fit(self, X, y):
            self.model = KNeighborsClassifier(3).fit(X, y)

        def predict(self, X):
            return self.model.predict(X)

    X, y, X_test, y_test = make_dataset(600, class_sep=2.5)
    selector = TeachingSetSelector(MinimalClassifier(), scoring=scoring, random_state=0).fit(X, y)
    assert selector.score(X_test, y_test) > 0.95
    assert len(selector.sample_indices_) < len(X) / 2
    assert not hasattr(selector, "predict_proba") and not hasattr(selector, "decision_function")
    np.testing.assert_array_equal(selector.transform(X)[:, 0], selector.predict(X))


def test_errors_follow_predict_with_custom_decision_threshold(make_dataset):
    X, y, *_ = make_dataset()
    learner = FixedThresholdClassifier(LogisticRegression(), threshold=0.9)
    selector = TeachingSetSelector(learner, reference=0.8, tol=0, random_state=0).fit(X, y)
    assert selector.history_["score"][-1] == pytest.approx(selector.score(X, y))


def test_forest_uses_selector_n_jobs_and_keeps_its_own_parameter(make_dataset):
    recorded_n_jobs = []

    class RecordingForest(RandomForestClassifier):
        def fit(self, X, y):
            recorded_n_jobs.append(self.n_jobs)
            return super().fit(X, y)

    X, y, *_ = make_dataset(1000, class_sep=3)
    serial, parallel = (
        TeachingSetSelector(RecordingForest(5), tol=0.05, n_jobs=n_jobs, random_state=0).fit(X, y)
        for n_jobs in (1, 2)
    )
    assert (
        recorded_n_jobs[0] == 1 and recorded_n_jobs[-1] == 2 and parallel.estimator_.n_jobs is None
    )
    np.testing.assert_array_equal(serial.sample_indices_, parallel.sample_indices_)
    np.testing.assert_array_equal(serial.predict_proba(X), parallel.predict_proba(X))
    TeachingSetSelector(RecordingForest(5, n_jobs=1), tol=0.05, n_jobs=2).fit(X, y)
    assert recorded_n_jobs[-1] == 1


@pytest.mark.parametrize("n_classes", [2, 3])
def test_selection_is_invariant_to_scale_of_decision_function(make_dataset, n_classes):
    class ScaledRidge(RidgeClassifier):
        factor = 1

        def decision_function(self, X):
            return self.factor * super().decision_function(X)

    X, y, *_ = make_dataset(4000, n_classes=n_classes, class_sep=0.8)
    expected = fit_selector(ScaledRidge(), X, y).sample_indices_
    for factor in (2.0**-20, 2.0**20):
        ScaledRidge.factor = factor
        np.testing.assert_array_equal(fit_selector(ScaledRidge(), X, y).sample_indices_, expected)
