"""The stopping rule."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import Ridge

from skteach import OmniscientTeacherSGD, OmniscientTeacherSGDRegressor


def test_stop_reason(make_dataset):
    X, y = make_dataset(0)
    student = OmniscientTeacherSGDRegressor(tol=0.05).fit(X, y)
    assert student.stop_reason_ == "tol"
    assert student.history_["distance"][-1] <= 0.05 * np.linalg.norm(student.target_coef_)
    assert student.set_params(tol=1e-12).fit(X, y).stop_reason_ == "stalled"
    student.set_params(tol=0, max_iter=student.n_iter_ + 2000)
    assert (student.fit(X, y).n_iter_, student.stop_reason_) == (student.max_iter, "max_iter")


@pytest.mark.parametrize("settings", [{}, {"batch_size": 2}, {"teaching": "rescaled"}], ids=str)
def test_steps_after_minimum_distance_are_discarded(settings, make_dataset):
    X, y = make_dataset(2, n_samples=40)
    student = OmniscientTeacherSGD("hinge", eta0=0.3, max_iter=300, **settings)
    all_distances = clone(student).set_params(tol=0).fit(X, y).history_["distance"]
    assert student.fit(X, y).n_iter_ == all_distances.argmin() + 1 < 300
    shorter = clone(student).set_params(tol=0, max_iter=student.n_iter_).fit(X, y)
    assert_array_equal(student.coef_, shorter.coef_)
    assert_array_equal(student.teaching_indices_, shorter.teaching_indices_)
    assert_array_equal(student.teaching_examples_, shorter.teaching_examples_)
    assert_array_equal(student.history_["objective"], shorter.history_["objective"])


def test_large_label_mean_does_not_stop_teaching_early(make_dataset):
    X, y = make_dataset(0)
    expected = Ridge(alpha=0.02).fit(X, y).score(X, y)
    student = OmniscientTeacherSGDRegressor().fit(X, y + 1e5)
    assert student.score(X, y + 1e5) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("size", [1, 10, 50])
def test_small_chunks_preserve_score_with_many_features(size):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2200, 100))
    y = (0.3 * X @ rng.normal(size=(100, 3)) + 0.5 * rng.normal(size=(2200, 3))).argmax(axis=1)
    student = OmniscientTeacherSGD(max_iter=2000, random_state=0).fit(X[:1000], y[:1000])
    before = student.score(X[1200:], y[1200:])
    for start in range(1000, 1200, size):
        student.partial_fit(X[start : start + size], y[start : start + size])
    assert student.score(X[1200:], y[1200:]) > before - 0.02
