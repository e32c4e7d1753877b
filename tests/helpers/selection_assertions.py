"""Assertions on a fitted TeachingSetSelector."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import accuracy_score


def assert_rounds_match_history(selector):
    """Assert that `sample_indices_`, `teaching_rounds_` and `history_` describe the same rounds."""
    sizes = selector.history_["n_samples"]
    assert len(sizes) >= selector.n_iter_ >= 1 and (np.diff(sizes) > 0).all()
    assert len(set(selector.sample_indices_)) == len(selector.sample_indices_) == sizes[-1]
    np.testing.assert_array_equal(np.bincount(selector.teaching_rounds_).cumsum(), sizes)


def assert_sample_weight_applied(selector, learner, X, y, weights, param_name="sample_weight"):
    """Assert that the final fit and the score in `history_` both used `weights`."""
    indices = selector.sample_indices_
    assert weights[indices].all()
    refitted_model = clone(learner).fit(X[indices], y[indices], **{param_name: weights[indices]})
    np.testing.assert_allclose(
        selector.decision_function(X), refitted_model.decision_function(X), atol=1e-9
    )
    (score,) = selector.history_["score"][selector.history_["n_samples"] == len(indices)]
    assert score == pytest.approx(
        accuracy_score(y, refitted_model.predict(X), sample_weight=weights)
    )
