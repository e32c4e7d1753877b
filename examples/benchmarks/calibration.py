"""Compare the selector's calibration with scikit-learn's calibrators, on the same samples."""

import warnings
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import load_dataset, print_table, time_call
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from skteach import TeachingSetSelector
from skteach._selection import calibration
from skteach._selection.learners.black_box import convert_to_class_scores
from skteach._utils import probability_maps

LEARNERS = {
    "svc": SVC(break_ties=True),
    "logistic": LogisticRegression(max_iter=200),
    "forest": RandomForestClassifier(30),
    "knn": KNeighborsClassifier(),
}
DATASETS = ["magic", "spam", "optdigits", "wine", "letter", "bank"]
SEED_COUNTS = {30: 3, 60: 3, 300: 2, 2500: 1, 10_000: 1, 30_000: 1}  # By training set size.
MAX_TEST_SAMPLES = 2000
METHODS = ["skteach", "sigmoid", "isotonic", "temperature"]


class PrecomputedClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose input is its output: one column of scores for each class."""

    def fit(self, X, y=None, sample_weight=None):
        self.classes_ = np.arange(X.shape[1])
        return self

    def predict(self, X):
        return X.argmax(axis=1)


class PrecomputedDecisions(PrecomputedClassifier):
    def decision_function(self, X):
        return X[:, 1] if X.shape[1] == 2 else X


class PrecomputedProbabilities(PrecomputedClassifier):
    def predict_proba(self, X):
        return X


def record_calibration_set(selector, X, y):
    """Fit `selector`, and return the outputs, class codes and weights that its map was fitted on.

    Returns None if no calibration map was fitted.
    """
    has_probabilities = hasattr(selector.estimator, "predict_proba")
    name = "fit_probability_map" if has_probabilities else "fit_decision_map"
    with patch.object(calibration, name, wraps=getattr(calibration, name)) as spy:
        selector.fit(X, y)
    return spy.call_args.args[:3] if spy.called else None


def fit_calibrator(method, has_probabilities, outputs, codes, weights):
    """Return a function from the learner's outputs to calibrated probabilities."""
    if method == "skteach" and has_probabilities:
        parameters = probability_maps.fit_probability_map(outputs, codes, weights)
        return lambda X: probability_maps.apply_probability_map(X, *parameters)
    if method == "skteach":
        parameters = probability_maps.fit_decision_map(outputs, codes, weights, None)
        return lambda X: probability_maps.apply_decision_map(X, *parameters)
    # CalibratedClassifierCV needs every class in y, so add absent ones with negligible weight.
    absent = np.setdiff1d(np.arange(outputs.shape[1]), codes)
    outputs, codes = np.vstack([outputs, outputs[0 * absent]]), np.append(codes, absent)
    weights = np.append(weights / weights.mean(), np.full(len(absent), 1e-9))
    classifier = PrecomputedProbabilities() if has_probabilities else PrecomputedDecisions()
    indices = np.arange(len(codes))
    calibrator = CalibratedClassifierCV(
        FrozenEstimator(classifier.fit(outputs)), method=method, cv=[(indices, indices)]
    )
    return calibrator.fit(outputs, codes, sample_weight=weights).predict_proba


def compare_calibrators(learner, data, n_samples, seed):
    """Yield each method's test scores, for a selector fitted on `n_samples` random samples."""
    train_indices = np.random.default_rng(seed).permutation(len(data.y_train))[:n_samples]
    X, y = data.X_train[train_indices], data.y_train[train_indices]
    test_indices = np.flatnonzero(np.isin(data.y_test, y))[:MAX_TEST_SAMPLES]
    has_probabilities = hasattr(learner, "predict_proba")
    # A learner's own probabilities are calibrated only if it is fitted on a subset.
    max_samples = 0.8 if has_probabilities else None
    selector = TeachingSetSelector(learner, max_samples=max_samples, random_state=seed)
    if (calibration_set := record_calibration_set(selector, X, y)) is None:
        return
    classes, X_test = selector.classes_, data.X_test[test_indices]
    if has_probabilities:
        outputs = selector.estimator_.predict_proba(X_test)
    else:
        outputs = convert_to_class_scores(
            selector.decision_function(X_test), len(classes), is_ovo=False
        )
    predicted = selector.predict(X_test)
    for method in METHODS:
        calibrator, seconds = time_call(fit_calibrator, method, has_probabilities, *calibration_set)
        probabilities = calibrator(outputs)
        top_classes = classes[probabilities.argmax(axis=1)]
        yield {
            "method": method,
            "log loss": log_loss(data.y_test[test_indices], probabilities, labels=classes),
            "accuracy": np.mean(top_classes == data.y_test[test_indices]),
            "agreement": np.mean(top_classes == predicted),
            "seconds": seconds,
        }


def main(data_dir):
    warnings.simplefilter("ignore")
    results = pd.DataFrame(
        {"dataset": dataset, "learner": name, "samples": n_samples} | scores
        for dataset in DATASETS
        for n_samples, seed_count in SEED_COUNTS.items()
        if n_samples <= len((data := load_dataset(dataset, data_dir)).y_train)
        for name, learner in LEARNERS.items()
        for seed in range(seed_count)
        for scores in compare_calibrators(learner, data, n_samples, seed)
    )
    cases = results.groupby(["learner", "samples", "dataset", "method"], sort=False).mean()
    for keys in (["learner", "samples"], ["learner", "dataset"], ["learner"]):
        losses = cases["log loss"].unstack()[METHODS].groupby(keys).mean()
        print_table(f"Test log loss by {' and '.join(keys)}", losses.reset_index())
    means = cases.groupby("method", sort=False).mean()
    print_table(
        "Means over all cases (agreement is with predict; seconds is the calibrator's fit time)",
        means.reset_index(),
    )
