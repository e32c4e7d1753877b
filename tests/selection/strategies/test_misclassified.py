"""``tol=0``: teaching continues until every unselected sample is classified correctly."""

import numpy as np
import pytest
from sklearn.svm import SVC

from selection_runs import fit_selector


@pytest.mark.parametrize("strategy", ["adaptive", "set_cover"])
def test_zero_tol_leaves_no_unselected_sample_misclassified(make_dataset, strategy):
    X, y, *_ = make_dataset(1000)
    selector = fit_selector(SVC(), X, y, tol=0, strategy=strategy)
    unselected = np.delete(np.arange(len(X)), selector.sample_indices_)
    assert selector.stop_reason_ == "nothing_left"
    assert selector.score(X[unselected], y[unselected]) == 1


def test_zero_tol_with_max_samples_does_not_collect_mislabelled_samples(make_dataset):
    X, y, X_test, y_test = make_dataset(3000, flip_y=0.3)
    selector = fit_selector(SVC(), X, y, tol=0, max_samples=300)
    assert selector.score(X_test, y_test) > SVC().fit(X, y).score(X_test, y_test) - 0.02
