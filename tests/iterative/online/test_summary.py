"""The stored summary has a bounded size, and no sample can be read from it."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import is_classifier

from iterative_helpers import fit_in_chunks, make_drifting_stream
from skteach import OmniscientTeacherSGD, OmniscientTeacherSGDRegressor


def list_arrays(value):
    if isinstance(value, dict):
        return [array for each in value.values() for array in list_arrays(each)]
    return [value] if isinstance(value, np.ndarray) else []


def compute_max_correlation(student, sample):
    """Return the maximum correlation of ``sample[1:]`` with any stored vector."""
    vectors = [
        vector[1 : len(sample)]
        for array in list_arrays(vars(student))
        if array.shape[-1] >= len(sample)
        for vector in array.reshape(-1, array.shape[-1])
        if vector[1 : len(sample)].std() > 0
    ]
    assert len(vectors) > len(sample)
    return np.abs(np.corrcoef(sample[1:], vectors)[0, 1:]).max()


@pytest.mark.parametrize("scenario", ["fit", "chunks", "one sample", "fit and one sample"])
def test_pickle_contains_no_sample_or_private_class(estimator, data, scenario):
    X, y = data
    student = type(estimator)(max_iter=30, tol=0)
    if "fit" in scenario:
        student.fit(X[1:], y[1:])
    if scenario == "chunks":
        fit_in_chunks(student, X, y, 4)
    if "one sample" in scenario:
        student.partial_fit(X[:1], y[:1], *[np.unique(y)] * is_classifier(student))
    stored = pickle.dumps(student)
    assert stored.count(b"skteach") == 1 and b"skteach." not in stored
    assert not any(sample.tobytes() in stored for sample in (*X, *X.astype(np.float32)))
    assert_array_equal(
        pickle.loads(stored).partial_fit(X, y).coef_, student.partial_fit(X, y).coef_
    )


@pytest.mark.parametrize("n_chunks", [0, 4, 300])
@pytest.mark.parametrize("is_centered", [False, True])
def test_rare_feature_does_not_reveal_sample(n_chunks, is_centered):
    X, y = make_drifting_stream("stationary", 0, n_samples=300, n_features=40)
    X[:, 0] = (np.arange(300) == 200) - is_centered / 300
    student = OmniscientTeacherSGDRegressor(max_iter=1, tol=0)
    fit_in_chunks(student, X, y, n_chunks) if n_chunks else student.fit(X, y)
    assert compute_max_correlation(student, X[200]) < 0.7
    assert abs(np.corrcoef(X[200, 1:], np.cov(X.T)[0, 1:])[0, 1]) > 0.99


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("is_regression", [False, True])
def test_single_sample_chunk_cannot_be_reconstructed(method, is_regression):
    X, y = make_drifting_stream("stationary", 0, n_samples=300, n_features=40)
    estimator_class = OmniscientTeacherSGDRegressor if is_regression else OmniscientTeacherSGD
    student, y = estimator_class(max_iter=1, tol=0), y if is_regression else y > 0
    classes = [] if is_regression or method == "fit" else [[False, True]]
    getattr(student, method)(X[1:], y[1:], *classes).partial_fit(X[:1], y[:1])
    assert compute_max_correlation(student, X[0]) < 0.7


def test_pickle_size_is_independent_of_sample_count():
    rng = np.random.default_rng(0)
    entries = np.ones(2000), rng.integers(50_000, size=2000), np.arange(0, 2001, 10)
    X, y = sparse.csr_array(entries, shape=(200, 50_000)), np.arange(200) % 2
    student = OmniscientTeacherSGD(max_iter=5, tol=0, random_state=0)
    sizes = [len(pickle.dumps(fit_in_chunks(student, X, y, 2))) for _ in range(4)]
    assert max(sizes) < 1.01 * sizes[0] < 5 * student.coef_.nbytes
