"""The learning rate for ``eta0="auto"``."""

import numpy as np
import pytest

from iterative_helpers import fit_in_chunks, make_drifting_stream
from skteach import OmniscientTeacherSGD


@pytest.mark.parametrize("teaching", ["pool", "random"])
@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_auto_learning_rate_is_stable_at_any_scale(loss_case, scale, teaching):
    make_estimator, X, y = loss_case
    X = scale * X * np.random.default_rng(0).lognormal(size=(len(X), 1))
    student = make_estimator(teaching=teaching, max_iter=300, tol=0).fit(X, y)
    initial_distance = np.linalg.norm(np.append(student.target_coef_, student.target_intercept_))
    assert student.history_["distance"].max() < 1.5 * initial_distance


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_rare_class_recall_matches_target(class_weight):
    for seed in range(2):
        X, outputs = make_drifting_stream("stationary", seed, n_samples=2000)
        y = outputs > np.quantile(outputs, 0.98)
        student = fit_in_chunks(
            OmniscientTeacherSGD(class_weight=class_weight, random_state=0), X, y, 10
        )
        expected = np.mean(X[y] @ student.target_coef_[0] + student.target_intercept_ > 0)
        assert student.predict(X[y]).mean() > expected - 0.15 > 0.2


@pytest.mark.parametrize(("loss", "min_recall"), [("hinge", 0.1), ("log_loss", 0.25)])
def test_rare_class_is_learned_from_small_chunks(loss, min_recall):
    X, outputs = make_drifting_stream("stationary", 0, n_samples=8000)
    y = outputs > np.quantile(outputs, 0.98)
    student = fit_in_chunks(OmniscientTeacherSGD(loss, random_state=0), X[:2000], y[:2000], 1000)
    predictions = student.predict(X[2000:])
    recall, precision = predictions[y[2000:]].mean(), y[2000:][predictions].mean()
    assert recall > min_recall and precision > 0.6
    assert np.mean(X[y] @ student.target_coef_[0] + student.target_intercept_ > 0) > 0.5
