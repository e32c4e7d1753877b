"""Streams whose order depends on their labels."""

import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from iterative_helpers import fit_in_chunks, make_drifting_stream, make_three_classes
from skteach import OmniscientTeacherSGD, OmniscientTeacherSGDRegressor


@pytest.mark.parametrize("n_chunks", [24, 120])
def test_gradual_label_shift_is_not_detected_as_drift(n_chunks):
    for seed in range(2, 5):
        X, y = make_three_classes(seed)
        order = np.argsort(y + np.random.default_rng(0).normal(size=len(y)))
        student = fit_in_chunks(OmniscientTeacherSGD(random_state=0), X[order], y[order], n_chunks)
        assert student.score(X, y) > LogisticRegression().fit(X, y).score(X, y) - 0.05


@pytest.mark.parametrize("n_chunks", [10, 600])
def test_stream_sorted_by_regression_target_keeps_score_and_warns_once(n_chunks):
    X, y = make_drifting_stream("stationary", 0, n_samples=600)
    order = np.argsort(y)
    with pytest.warns(ConvergenceWarning, match="Shuffle") as caught:
        student = fit_in_chunks(OmniscientTeacherSGDRegressor(), X[order], y[order], n_chunks)
    assert len(caught) == 1
    assert student.score(X, y) > Ridge().fit(X, y).score(X, y) - 0.05


@pytest.mark.filterwarnings("error")
def test_smooth_time_series_is_not_detected_as_sorted():
    X = np.sin(np.arange(2000)[:, np.newaxis] / [40, 55, 70])
    y = X @ [1, 2, 3] + 2 * (np.arange(2000) > 1000)
    student = fit_in_chunks(OmniscientTeacherSGDRegressor(), X, y, 20)
    assert student.score(X[1000:], y[1000:]) > 0.95


@pytest.mark.parametrize("seed", range(2))
def test_stream_sorted_by_class_keeps_score_and_warns_once(seed):
    X, y = make_three_classes(seed)
    order = np.argsort(y, kind="stable")
    with pytest.warns(ConvergenceWarning, match="Shuffle") as caught:
        student = fit_in_chunks(OmniscientTeacherSGD(random_state=0), X[order], y[order], 13)
    # The warning is attributed to the caller of partial_fit.
    assert [warning.filename for warning in caught] == [fit_in_chunks.__code__.co_filename]
    assert student.score(X, y) > LogisticRegression().fit(X, y).score(X, y) - 0.1


@pytest.mark.parametrize(("n_samples", "n_chunks"), [(20, 1), (20, 20), (60, 3)])
def test_single_class_burst_preserves_score(make_dataset, n_samples, n_chunks):
    for seed in range(3):
        X, y = make_dataset(3, seed=seed)
        student = OmniscientTeacherSGD(max_iter=500).fit(X, y)
        before = student.score(X, y)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for chunk in np.split(X[y == 0][:n_samples], n_chunks):
                student.partial_fit(sparse.csr_array(chunk), np.zeros(len(chunk), dtype=int))
        assert student.score(X, y) > before - 0.03
