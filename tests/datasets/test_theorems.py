"""Theorems 1, 2 and 7 of Dasgupta et al. (2019), on the paper's own constructions."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skteach import TeachingSetSelector
from skteach._selection.rounds import Round
from skteach._selection.strategies.set_cover import choose_cover_batch
from skteach._selection.strategies.weights import CoverWeights
from skteach.datasets import AllButOneClassifier, ThresholdClassifier, make_all_but_one, make_stumps


def learns_exactly(learner, X, y, indices):
    return learner.fit(X[indices], y[indices]).score(X, y) == 1


def assert_every_sample_is_required(learners, X, y):
    """It suffices to test leave-one-out sets, since every proper subset lies within one."""
    indices = np.arange(len(y))
    assert all(learns_exactly(learner, X, y, indices) for learner in learners)
    for index in indices:
        assert not all(learns_exactly(learner, X, y, indices != index) for learner in learners)


def make_stump_learners(k):
    return [ThresholdClassifier(i, position=position) for i in range(k) for position in (0, 0.9)]


def test_theorem_1_each_stump_needs_two_samples_but_oblivious_teacher_needs_all():
    k = 6
    X, y = make_stumps(k)
    assert all(
        learns_exactly(stump, X, y, [stump.feature, k + stump.feature])
        for stump in make_stump_learners(k)
    )
    assert_every_sample_is_required(make_stump_learners(k), X, y)


def test_theorem_1_interactive_teacher_selects_small_subset():
    k = 100
    X, y = make_stumps(k)
    for seed, stump in enumerate(make_stump_learners(k)[::19]):
        selector = TeachingSetSelector(stump, strategy="set_cover", tol=0, random_state=seed)
        assert selector.fit(X, y).score(X, y) == 1
        assert len(selector.sample_indices_) < len(y) / 5


def test_theorem_2_each_learner_needs_its_group_but_oblivious_teacher_needs_all():
    X, y, groups = make_all_but_one(12, n_groups=4)
    learners = [AllButOneClassifier(X[groups == group]) for group in range(4)]
    assert all(
        learns_exactly(learner, X, y, groups == group) for group, learner in enumerate(learners)
    )
    assert_every_sample_is_required(learners, X, y)


@pytest.mark.parametrize("group", [0, 7, 19])
def test_theorem_2_interactive_teacher_selects_only_the_group(group):
    X, y, groups = make_all_but_one(200, n_groups=20)
    members = groups == group
    learner = AllButOneClassifier(X[members])
    first = np.arange(len(y)) == 0  # The learner cannot be fitted on an empty set.
    rate, indices = math.log((members.sum() + 1) / 0.1), np.flatnonzero(first)
    weights = CoverWeights(len(y), rate, np.random.default_rng(group))
    while True:
        margins = np.where(learner.fit(X[indices], y[indices]).predict(X) == y, 1, -1)
        if not len(batch := choose_cover_batch(weights, Round(indices, 0, 0, 0, margins=margins))):
            break
        indices = np.append(indices, batch)

    taught = np.isin(np.arange(len(y)), indices)
    assert learns_exactly(learner, X, y, taught)
    assert_array_equal(taught, members | first)
    assert weights.n_doublings <= members.sum() * math.log2(2 * len(y))  # Lemma 4.


def test_theorem_7_threshold_teaching_set_size_is_logarithmic():
    means = []
    for m in (32, 256):
        X = np.arange(m)[:, np.newaxis]
        y = X[:, 0] >= m // 3
        sizes = []
        for seed in range(6):
            selector = TeachingSetSelector(
                ThresholdClassifier(), strategy="disagreement", tol=0, random_state=seed
            )
            taught = selector.fit(X, y).sample_indices_
            assert selector.score(X, y) == 1
            assert {m // 3 - 1, m // 3} <= set(taught)  # No other threshold fits these two.
            sizes.append(len(taught))
        means.append(np.mean(sizes))
        theta, n_hypotheses = 2, m + 1
        assert means[-1] <= 2 + theta * math.log(m) * math.log(n_hypotheses * m)  # Lemma 10.
        # Tighter: on each side, the selected samples are the running extrema of a permutation.
        assert means[-1] == pytest.approx(2 * math.log(m), rel=0.35)
    assert means[1] < 2.5 * means[0]
