"""The cache of Gram rows."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context

from skteach import OmniscientTeacherSGD
from skteach._iterative.linear.features import Features


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_cached", [0, 1, 2, 12, 100])
@pytest.mark.parametrize("max_gram_samples", [0, 30])
def test_gram_rows_are_correct_for_any_cache_size(
    container, n_cached, max_gram_samples, monkeypatch
):
    monkeypatch.setattr("skteach._iterative.linear.features.MAX_GRAM_SAMPLES", max_gram_samples)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 130))
    features = Features(container(X), 1.0, memory_bytes=n_cached * 30 * 8)
    for index in rng.integers(30, size=200).tolist():
        features.prefetch_gram_rows(index, rng.random(30))
        assert_allclose(features.get_gram_row(index), X @ X[index] + 1)


def test_cache_respects_working_memory_and_preserves_selection(make_dataset):
    X, y = make_dataset(2, n_samples=3000, n_features=130)
    student = OmniscientTeacherSGD(target=(np.ones(130), 0), max_iter=500, tol=0, n_candidates=None)
    peaks, selections = [], []
    for mebibytes in (0, 1, 1024):
        with config_context(working_memory=mebibytes):
            tracemalloc.start()
            selections.append(student.fit(X, y).teaching_indices_)
            peaks.append(tracemalloc.get_traced_memory()[1] / 2**20)
            tracemalloc.stop()
    assert peaks[1] - peaks[0] <= 1.05 < peaks[2] - peaks[0]
    assert_array_equal(selections[1:], selections[:2])
