"""``sample_weight`` and ``class_weight``."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.linear_model import SGDClassifier

from iterative_helpers import fit_in_chunks, make_reference_solver
from skteach import OmniscientTeacherSGD, SurrogateTeacherSGD


def test_sample_order_and_zero_weight_samples_have_no_effect(estimator, data):
    X, y = data
    expected = clone(estimator).fit(X[:150], y[:150])
    order = np.argsort(y)
    estimator.fit(X[order], y[order], sample_weight=order < 150)
    assert_array_equal(order[estimator.teaching_indices_], expected.teaching_indices_)
    assert_allclose(estimator.coef_, expected.coef_, atol=1e-6)


def test_balanced_class_weight_applies_to_target_and_student(make_dataset):
    X, y = make_dataset(2, n_samples=600)
    mask = (y == 0) | (np.arange(600) % 8 == 0)
    X, y = X[mask], np.array(["common", "rare"])[y[mask]]
    student = OmniscientTeacherSGD(class_weight="balanced").fit(X, y)
    solver = make_reference_solver(student, len(y)).set_params(class_weight="balanced").fit(X, y)
    assert_allclose(student.target_intercept_, solver.intercept_, atol=1e-2)
    assert_allclose(student.predict_proba(X), solver.predict_proba(X), atol=0.02)


@pytest.mark.parametrize("estimator_class", [OmniscientTeacherSGD, SurrogateTeacherSGD])
def test_step_weights_are_capped_for_rare_class(estimator_class, make_dataset):
    X, y = make_dataset(2, n_samples=8000)
    mask = (y == 0) | (np.arange(8000) % 300 == 0)
    X, y = X[mask], y[mask]
    student = estimator_class(class_weight="balanced", max_iter=2000).fit(X, y)
    solver = make_reference_solver(student, len(y)).set_params(class_weight="balanced").fit(X, y)
    assert np.mean(student.predict(X) == solver.predict(X)) > 0.98

    assert student.teaching_weights_.max() == pytest.approx(10)
    indices = student.teaching_indices_
    oracle = SGDClassifier("log_loss", learning_rate="constant", eta0=student.eta_, shuffle=False)
    oracle.partial_fit(X[indices], y[indices], [0, 1], student.teaching_weights_)
    assert_allclose(student.coef_, oracle.coef_, atol=1e-8)


def test_zero_weight_chunk_is_skipped(estimator, data):
    X, y = data
    classes = {"classes": np.unique(y)} if is_classifier(estimator) else {}
    expected = fit_in_chunks(clone(estimator), X, y, 2)
    for indices in np.split(np.arange(200), 2):
        estimator.partial_fit(-X[:9], y[:9], sample_weight=np.zeros(9), **classes)
        assert np.isfinite(estimator.predict(X)).all()
        estimator.partial_fit(X[indices], y[indices])
    assert_array_equal(estimator.coef_, expected.coef_)
