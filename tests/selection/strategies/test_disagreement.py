"""``strategy="disagreement"``."""

from contextlib import suppress

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.svm import SVC

from skteach import TeachingSetSelector


def fit_disagreement_selector(X, y, **params):
    learner = SVC(kernel="linear", C=1e5, max_iter=20_000)
    selector = TeachingSetSelector(learner, strategy="disagreement", tol=0, **params)
    return selector.fit(X, y)


@pytest.mark.parametrize("seed", range(2))
def test_samples_adjacent_to_threshold_are_selected(seed):
    X = np.linspace(-1, 1, 40)[:, None]
    selector = fit_disagreement_selector(X, X[:, 0] > 0, random_state=seed)
    assert selector.stop_reason_ == "nothing_left"
    assert {19, 20} <= set(selector.sample_indices_)
    assert len(selector.sample_indices_) < 20


def test_selection_is_independent_of_n_jobs():
    X = np.linspace(-1, 1, 45)[:, None]
    y = np.arange(45) // 15
    serial, parallel = (
        fit_disagreement_selector(X, y, random_state=0, n_jobs=n_jobs) for n_jobs in (1, 2)
    )
    np.testing.assert_array_equal(serial.sample_indices_, parallel.sample_indices_)
    assert serial.score(X, y) == 1


def test_large_pool_is_rejected_before_any_fit(make_dataset, spy_class):
    X, y, *_ = make_dataset(11_000, n_classes=3)
    with pytest.raises(ValueError, match="too large.*22000 refits"):
        TeachingSetSelector(spy_class(SVC()), strategy="disagreement", reference="full").fit(X, y)
    assert not spy_class.fits


def test_nothing_left_implies_no_unselected_sample_is_misclassified():
    """With a soft margin, a later model can misclassify a sample whose label seemed determined."""
    n_finished = 0
    for seed in range(8):
        X, _ = make_moons(120, noise=0.12, random_state=seed)
        y, svc = X.sum(axis=1) > 0.7, SVC(kernel="linear", C=100)
        selector = TeachingSetSelector(svc, strategy="disagreement", tol=0, random_state=seed)
        with suppress(ValueError):  # Raised if the learner misclassifies its teaching set.
            misclassified = np.flatnonzero(selector.fit(X, y).predict(X) != y)
            assert selector.stop_reason_ == "nothing_left"
            assert set(misclassified) <= set(selector.sample_indices_)
            n_finished += 1
    assert n_finished >= 4
