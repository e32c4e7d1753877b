"""``evaluate_shrinkage`` and the displays, with further learners and with a committee."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from skteach import (
    TeachingCurveDisplay,
    TeachingSetDisplay,
    TeachingSetSampler,
    TeachingSetSelector,
    evaluate_shrinkage,
)

X, y = make_moons(600, noise=0.2, random_state=0)
TRAIN, TEST = np.arange(400), np.arange(400, 600)
PARAMS = {"committee": [GaussianNB(), LogisticRegression()], "max_samples": 30, "random_state": 0}


@pytest.mark.parametrize("estimator_class", [TeachingSetSampler, TeachingSetSelector])
def test_each_learner_is_fitted_on_the_same_subsets(estimator_class):
    selector, others = estimator_class(SVC(), **PARAMS), [GaussianNB(), SVC(C=0.01)]
    weights = 1.0 + y
    results = evaluate_shrinkage(
        selector, X, y, learners=others, cv=[(TRAIN, TEST)], sample_weight=weights
    )
    assert_array_equal(results["learner"], np.repeat(["SVC-1", "GaussianNB", "SVC-2"], 3))
    assert_array_equal(results["subset"], ["teaching", "random", "all"] * 3)
    indices = clone(selector).fit(X[TRAIN], y[TRAIN], weights[TRAIN]).sample_indices_
    for row, learner in zip((0, 3, 6), [SVC(), *others], strict=True):
        for offset, subset in ((0, indices), (2, TRAIN)):
            model = clone(learner).fit(X[subset], y[subset], weights[subset])
            expected = model.score(X[TEST], y[TEST], weights[TEST])
            assert results["score"][row + offset] == pytest.approx(expected)


def test_score_that_a_learner_lacks_is_nan(spy_class):
    learners = {"labels only": spy_class(SVC())}
    results = evaluate_shrinkage(TeachingSetSampler(SVC(), **PARAMS), X, y, learners=learners, cv=2)
    assert_array_equal(results["learner"], np.repeat(["SVC", "labels only"], 3))
    assert_array_equal(np.isnan(results["roc_auc"]), np.repeat([False, True], 3))


def test_default_estimator_of_committee_sampler_is_omitted():
    results = evaluate_shrinkage(TeachingSetSampler(**PARAMS), X, y, learners=[GaussianNB()], cv=2)
    assert_array_equal(results["learner"], ["GaussianNB"] * 3)
    assert results["score"].shape == (3,)


@pytest.mark.parametrize(
    ("params", "learners", "error", "message"),
    [
        ({}, SVC(), TypeError, "list or dict"),
        ({}, [Ridge()], ValueError, "Each entry of learners"),
        ({"reweight": True}, [SVC()], ValueError, "reweight=False"),
    ],
)
def test_invalid_learners_are_rejected(params, learners, error, message):
    with pytest.raises(error, match=message):
        evaluate_shrinkage(TeachingSetSelector(**params), X, y, learners=learners)


def test_displays_take_sampler_without_fitted_estimator():
    sampler = TeachingSetSampler(**PARAMS).fit(X, y)
    left, right = Figure().subplots(1, 2)
    display = TeachingSetDisplay.from_estimator(sampler, X, y, ax=left)
    assert_array_equal(display.taught, sampler.sample_indices_)
    assert display.regions is None
    assert "mean of the committee" in TeachingCurveDisplay.from_estimator(sampler, ax=right).metric
    with pytest.raises(ValueError, match="evaluate_shrinkage"):
        TeachingCurveDisplay.from_estimator(sampler, X, y, ax=right)
