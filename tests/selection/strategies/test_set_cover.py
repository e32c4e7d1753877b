"""``strategy="set_cover"`` against the paper's Figure 1, Lemma 4 and Theorem 3."""

import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from selection_runs import count_fitted_samples
from skteach import TeachingSetSelector
from skteach._selection.rounds import Round
from skteach._selection.strategies.set_cover import choose_cover_batch
from skteach._selection.strategies.weights import CoverWeights


class FiniteLearner:
    """A learner that returns the first hypothesis that is consistent with its teaching set.

    A hypothesis is the mask of the samples on which it differs from the target. The last
    hypothesis is the target.
    """

    def __init__(self, n_samples, n_hypotheses, seed):
        rng = np.random.default_rng(seed)
        errors = rng.random((n_hypotheses - 1, n_samples)) < rng.uniform(0.05, 0.5)
        self.hypotheses = np.vstack([errors[errors.any(axis=1)], np.zeros(n_samples, dtype=bool)])
        self.n_samples = n_samples
        self.teaching_sets = []

    def compute_threshold_rate(self, delta):
        """Return the rate of the exponential distribution of the thresholds."""
        return math.log(len(self.hypotheses) / delta)

    def find_hypothesis(self, is_selected):
        """Record the teaching set, and return the first hypothesis with no error on it."""
        self.teaching_sets.append(set(np.flatnonzero(is_selected)))
        return next(errors for errors in self.hypotheses if not (errors & is_selected).any())

    def compute_teaching_dimension(self):
        """Return the size of the smallest set that eliminates every hypothesis but the target."""
        for size in range(self.n_samples + 1):
            for indices in combinations(range(self.n_samples), size):
                if self.hypotheses[:-1, list(indices)].any(axis=1).all():
                    return size


def run_set_cover(learner, delta, seed):
    """Run skteach's implementation. Return the selection mask, weights and number of doublings."""
    rate = learner.compute_threshold_rate(delta)
    weights, indices = (
        CoverWeights(learner.n_samples, rate, np.random.default_rng(seed)),
        np.empty(0, int),
    )
    while True:
        is_selected = np.isin(range(learner.n_samples), indices)
        margins = np.where(learner.find_hypothesis(is_selected), -1, 1)
        if not len(batch := choose_cover_batch(weights, Round(indices, 0, 0, 0, margins=margins))):
            break
        indices = np.append(indices, batch)
    return is_selected, weights.weights, weights.n_doublings


def run_figure_1(learner, delta, seed):
    """Run a literal transcription of Figure 1, in the paper's symbols.

    Return the weights, or None if the thresholds are such that the loop would not terminate.
    """
    m = learner.n_samples
    S = set()
    w = [1 / m] * m
    T = np.random.default_rng(seed).exponential(1 / learner.compute_threshold_rate(delta), m)
    while True:
        Delta = np.flatnonzero(learner.find_hypothesis(np.isin(range(m), list(S))))
        if len(Delta) == 0:
            return w
        if sum(w[x] for x in Delta) >= 1:
            return None
        while np.sum([w[x] for x in Delta]) < 1:
            for x in Delta:
                w[x] *= 2
                if w[x] > T[x] and x not in S:
                    S.add(x)


# The arguments of FiniteLearner: n_samples, n_hypotheses and seed.
HYPOTHESIS_CLASSES = st.tuples(st.integers(2, 14), st.integers(2, 40), st.integers(0, 999))

# The failure probabilities.
DELTAS = st.sampled_from([0.01, 0.1, 0.5])


@given(HYPOTHESIS_CLASSES, DELTAS, st.integers(0, 999))
def test_set_cover_matches_figure_1(hypothesis_class, delta, seed):
    reference_learner, learner = FiniteLearner(*hypothesis_class), FiniteLearner(*hypothesis_class)
    expected = run_figure_1(reference_learner, delta, seed)
    assume(expected is not None)
    _, weights, _ = run_set_cover(learner, delta, seed)
    assert learner.teaching_sets == reference_learner.teaching_sets
    assert weights.tolist() == expected


@given(HYPOTHESIS_CLASSES, DELTAS, st.integers(0, 999))
def test_doublings_and_weights_satisfy_lemma_4(hypothesis_class, delta, seed):
    learner = FiniteLearner(*hypothesis_class)
    assume(run_figure_1(learner, delta, seed) is not None)
    _, weights, n_doublings = run_set_cover(learner, delta, seed)
    bound = learner.compute_teaching_dimension() * math.log2(2 * learner.n_samples)
    assert n_doublings <= bound
    assert weights.sum() <= 1 + bound
    assert weights.max() <= 2


def test_set_size_and_round_count_satisfy_theorem_3():
    n_samples, delta, teaching_dimension = 4000, 0.1, 2
    learner = FiniteLearner(n_samples, 2, seed=0)
    # One-dimensional threshold classifiers, by decreasing error. The target is at the midpoint.
    thresholds = sorted(
        range(0, n_samples + 1, 4), key=lambda threshold: -abs(threshold - n_samples // 2)
    )
    indices = np.arange(n_samples)
    learner.hypotheses = np.array(
        [(indices >= threshold) != (indices >= n_samples // 2) for threshold in thresholds]
    )
    sizes, round_counts = [], []
    for seed in range(20):
        learner.teaching_sets.clear()
        sizes.append(run_set_cover(learner, delta, seed)[0].sum())
        round_counts.append(len(learner.teaching_sets) - 1)
    log_factor = math.log2(2 * n_samples)
    size_bound = (1 + teaching_dimension * log_factor) * learner.compute_threshold_rate(delta)
    assert teaching_dimension <= np.mean(sizes) <= size_bound < 300
    assert np.mean(np.array(round_counts) <= teaching_dimension * log_factor) >= 1 - delta


@pytest.mark.parametrize("seed", range(3))
def test_inconsistent_learner_never_receives_same_set_twice(make_dataset, spy_class, seed):
    X, y, *_ = make_dataset(500, flip_y=0.2)
    learner = spy_class(LogisticRegression())
    selector = TeachingSetSelector(learner, strategy="set_cover", tol=0, random_state=seed)
    selector.fit_resample(X, y)
    sizes = count_fitted_samples(spy_class)[:-1]  # Exclude the final fit.
    assert sizes[0] == 2 and sizes == sorted(set(sizes))
    assert selector.stop_reason_ == "nothing_left"
    assert set(np.flatnonzero(selector.predict(X) != y)) < set(selector.sample_indices_)


def test_larger_log_n_hypotheses_increases_batch_size(make_dataset):
    X, y, *_ = make_dataset()
    small_size, large_size = (
        TeachingSetSelector(strategy="set_cover", log_n_hypotheses=log_n, tol=0.2, random_state=0)
        .fit(X, y)
        .history_["n_samples"][1]
        for log_n in (1, 100)
    )
    assert large_size > 5 * small_size
