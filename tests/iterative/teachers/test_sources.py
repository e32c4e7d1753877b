"""Scoring a pool in blocks, in threads and through a shortlist."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import skteach
from skteach import OmniscientTeacherSGD


@pytest.mark.parametrize("n_candidates", [None, 150])
def test_selection_is_independent_of_blocks_and_threads(estimator, data, n_candidates, monkeypatch):
    estimator.set_params(n_candidates=n_candidates, batch_size=2)
    expected = estimator.fit(*data).teaching_indices_
    monkeypatch.setattr("skteach._iterative.teachers.sources.OUTPUTS_PER_BLOCK", 16)
    monkeypatch.setattr("skteach._iterative.teachers.sources.MIN_OUTPUTS_PER_THREAD", 16)
    assert_array_equal(estimator.fit(*data).teaching_indices_, expected)
    assert_array_equal(estimator.set_params(n_jobs=3).fit(*data).teaching_indices_, expected)


@pytest.mark.parametrize("batch_size", [1, 3])
@pytest.mark.parametrize("teacher", ["Omniscient", "Surrogate", "Imitation"])
def test_shortlist_takes_exact_steps_and_approximates_full_scan(
    teacher, batch_size, make_dataset, monkeypatch
):
    X, y = make_dataset(2, n_samples=900)
    estimator_class = getattr(skteach, f"{teacher}TeacherSGD")
    student = estimator_class(eta0=0.01, max_iter=150, tol=0, batch_size=batch_size, random_state=0)
    full_scan = student.fit(X, y).history_["distance"]
    monkeypatch.setattr("skteach._iterative.teachers.sampler.MAX_FULL_SCAN_OUTPUTS", 0)
    distances = student.fit(X, y).history_["distance"]
    assert 0.75 < (distances[0] - distances[-1]) / (full_scan[0] - full_scan[-1]) != 1

    model, indices = np.zeros(7), np.c_[X, np.ones(len(y))]
    for batch in student.teaching_indices_.reshape(-1, batch_size):
        gradient = (expit(indices[batch] @ model) - y[batch]) @ indices[batch] / batch_size
        model -= 0.01 * (gradient + student.alpha * np.append(model[:-1], 0))
    assert_allclose(np.append(student.coef_, student.intercept_), model, atol=1e-10)


def test_small_pool_starts_no_threads(make_dataset, monkeypatch):
    monkeypatch.setattr("skteach._iterative.teachers.sources.open_thread_pool", None)
    assert OmniscientTeacherSGD(n_jobs=2, max_iter=5, tol=0).fit(*make_dataset(3)).n_iter_ == 5
