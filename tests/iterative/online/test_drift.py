"""Adaptation to concept drift, and the absence of false detections."""

import numpy as np
import pytest
from sklearn.linear_model import SGDClassifier

import skteach
from iterative_helpers import fit_in_chunks, make_drifting_stream
from skteach import OmniscientTeacherSGD, OmniscientTeacherSGDRegressor

CLASSIFIERS = [
    getattr(skteach, f"{name}TeacherSGD") for name in ("Omniscient", "Surrogate", "Imitation")
]


def compute_prequential_accuracy(student, X, y, n_chunks):
    first, *others = np.array_split(np.arange(len(y)), n_chunks)
    student.partial_fit(X[first], y[first], classes=np.unique(y))
    scores = []
    for indices in others:
        scores.append(np.mean(student.predict(X[indices]) == y[indices]))
        student.partial_fit(X[indices], y[indices])
    return np.mean(scores)


@pytest.mark.parametrize("drift_type", ["stationary", "flip", "abrupt", "gradual", "recurring"])
def test_prequential_accuracy_exceeds_sklearn_sgd(drift_type):
    for seed, teacher in enumerate(CLASSIFIERS):
        X, outputs = make_drifting_stream(drift_type, seed)
        actual, baseline = (
            compute_prequential_accuracy(student, X, outputs > 0, 16)
            for student in (
                teacher(max_iter=60, random_state=0),
                SGDClassifier("log_loss", random_state=0),
            )
        )
        assert actual > baseline + (0.01 if drift_type == "stationary" else 0)


@pytest.mark.parametrize(("n_features", "n_chunks"), [(8, 150), (150, 12)])
def test_label_flip_with_small_chunks_or_many_features(n_features, n_chunks):
    X, outputs = make_drifting_stream("flip", 0, n_samples=1200, n_features=n_features)
    actual, baseline = (
        compute_prequential_accuracy(student, X, outputs > 0, n_chunks)
        for student in (
            OmniscientTeacherSGD(random_state=0),
            SGDClassifier("log_loss", random_state=0),
        )
    )
    assert actual > baseline


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
def test_regressor_adapts_to_drift(loss):
    X, y = make_drifting_stream("abrupt", 0)
    student = fit_in_chunks(
        OmniscientTeacherSGDRegressor(loss, random_state=0), X[:1800], y[:1800], 12
    )
    assert student.score(X[1800:], y[1800:]) > 0.9


@pytest.mark.parametrize(
    ("threshold", "n_chunks", "alpha"),
    [(0, 12, 1e-4), (5, 120, 1e-4), (0, 12, 0.3)],
    ids=["balanced", "rare class", "strong penalty"],
)
def test_stationary_stream_is_not_discounted(threshold, n_chunks, alpha):
    for seed in range(3):
        X, outputs = make_drifting_stream("stationary", seed)
        X, y = X[:1800], outputs[:1800] > threshold
        student = OmniscientTeacherSGD(alpha=alpha, max_iter=1, tol=0).fit(X[:600], y[:600])
        assert (
            fit_in_chunks(student, X[600:], y[600:], n_chunks)._stream_state["summary"]["n_samples"]
            == 1800
        )


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("loss", ["hinge", "log_loss"])
def test_drift_with_changed_class_distribution_is_detected(loss, class_weight):
    X, outputs = make_drifting_stream("stationary", 0)
    y = outputs > np.where(np.arange(len(X)) < 1200, 1.5, 0) * outputs.std()
    student = OmniscientTeacherSGD(loss, class_weight=class_weight, random_state=0)
    assert fit_in_chunks(student, X[:2000], y[:2000], 20).score(X[2000:], y[2000:]) > 0.88


def test_grouped_samples_are_not_detected_as_drift():
    rng = np.random.default_rng(0)
    y, writers = rng.integers(10, size=3000), np.arange(3000) // 50
    styles = 0.25 * rng.normal(size=(10, 60)) + 0.2 * rng.normal(size=(60, 10, 60))
    X = styles[writers, y] + rng.normal(size=(3000, 60))
    student = fit_in_chunks(OmniscientTeacherSGD(max_iter=1, tol=0), X, y, 15)
    assert student._stream_state["summary"]["n_samples"] == 3000
