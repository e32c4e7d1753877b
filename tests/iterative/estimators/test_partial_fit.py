"""The contract of ``partial_fit``: input types, and the state between calls."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, SGDClassifier

from iterative_helpers import fit_in_chunks, make_drifting_stream
from skteach import ImitationTeacherSGD, OmniscientTeacherSGD, OmniscientTeacherSGDRegressor


def test_step_numbers_continue_across_chunks(estimator, data):
    fit_in_chunks(estimator, *data, 10)
    assert estimator.t_ == 201
    assert_array_equal(estimator.history_["step"], np.arange(181, 201))


@pytest.mark.parametrize("n_features", [8, 100])
@pytest.mark.parametrize("convert", [sparse.csr_array, pd.DataFrame, np.asfortranarray, np.float32])
def test_partial_fit_is_independent_of_container(convert, n_features):
    X, outputs = make_drifting_stream("flip", 0, n_samples=300, n_features=n_features)
    X = np.round(4 * X) / 4 * (np.abs(X) > 1.5)
    students = [OmniscientTeacherSGD(max_iter=5, random_state=0) for _ in range(2)]
    for indices in np.split(np.arange(300), [100, 101, 110, 200]):
        for student, chunk in zip(students, (X[indices], convert(X[indices])), strict=True):
            student.partial_fit(chunk, outputs[indices] > 0, classes=[False, True])
    assert_allclose(students[1].target_coef_, students[0].target_coef_, atol=1e-6)
    assert_allclose(students[1].coef_, students[0].coef_, atol=1e-5)


def test_partial_fit_matches_sklearn_sgd_on_taught_samples():
    X, outputs = make_drifting_stream("gradual", 0, n_samples=600)
    student = OmniscientTeacherSGD(random_state=0)
    oracle = SGDClassifier("log_loss", learning_rate="constant", shuffle=False)
    for chunk, y in zip(np.split(X, 4), np.split(outputs > 0, 4), strict=True):
        indices = student.partial_fit(chunk, y, [False, True]).teaching_indices_
        oracle.set_params(eta0=student.eta_).partial_fit(chunk[indices], y[indices], [False, True])
    assert_allclose(student.coef_, oracle.coef_, rtol=0, atol=1e-8)


def test_single_sample_chunks_reach_fit_score(estimator, data):
    X, y = data
    best = clone(estimator).set_params(max_iter=1000).fit(X, y).score(X, y)
    assert fit_in_chunks(estimator.set_params(tol=1e-3), X, y, len(y)).score(X, y) > best - 0.06


@pytest.mark.parametrize(
    "student",
    [
        OmniscientTeacherSGD(target=LogisticRegression()),
        OmniscientTeacherSGD("hinge", class_weight="balanced", batch_size=50),
        OmniscientTeacherSGD(teaching="synthesis"),
        OmniscientTeacherSGD(teaching="rescaled"),
        ImitationTeacherSGD(teacher_features=PCA()),
        ImitationTeacherSGD(eta_v=0.1),
    ],
    ids=repr,
)
def test_first_chunk_may_contain_one_class(student, make_dataset):
    X, y = make_dataset(2, n_samples=400)
    order = np.append(np.flatnonzero(y)[:40], np.arange(360))
    fit_in_chunks(student.set_params(random_state=0), X[order], y[order], 10)
    assert student.score(X, y) > LogisticRegression().fit(X, y).score(X, y) - 0.1


def test_partial_fit_resumes_from_fit(make_dataset):
    X, y = make_dataset(0)
    settings = {"target": (np.ones(6), 0), "eta0": 0.01, "tol": 0}
    once = OmniscientTeacherSGDRegressor(max_iter=60, **settings).fit(X, y)
    twice = OmniscientTeacherSGDRegressor(max_iter=30, **settings).fit(X, y).partial_fit(X, y)
    assert_allclose(twice.coef_, once.coef_)
    assert twice.t_ == once.t_ == 61


def test_input_buffer_can_be_reused(make_dataset):
    X, y = make_dataset(0)
    buffer, labels, student = np.empty((100, 6)), np.empty(100), OmniscientTeacherSGDRegressor()
    for indices in (slice(100), slice(100, None)):
        buffer[:], labels[:] = X[indices], y[indices]
        student.partial_fit(buffer, labels)
    assert_allclose(student.target_coef_, clone(student).fit(X, y).target_coef_, atol=1e-3)
