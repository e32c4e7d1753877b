"""The target's margins are computed out of fold if the learner overfits."""

import numpy as np
from sklearn.datasets import make_moons
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.svm import SVC

from selection_runs import (
    compute_score_differences,
    compute_selected_fractions,
    fit_over_seeds,
    fit_selector,
)
from skteach._selection.target.margins import TargetMargins


def test_overfitting_learner_is_not_taught_label_noise(assert_mean_above):
    X, y = make_moons(24_000, noise=0.4, random_state=0)
    X, y, *test_set = X[:14_000], y[:14_000], X[14_000:], y[14_000:]
    learner = ExtraTreesClassifier(10, random_state=0)
    selectors = fit_over_seeds(learner, X, y, 4)
    differences = compute_score_differences(selectors, learner.fit(X, y), "accuracy", *test_set)
    assert assert_mean_above(differences, -0.01)
    assert assert_mean_above(-compute_selected_fractions(selectors, X), -0.35)


def test_out_of_fold_margins_stay_aligned_when_target_fits_subsample(monkeypatch):
    monkeypatch.setattr("skteach._selection.target.learning_curve.MIN_EXTRAPOLATION_SIZE", 1000)
    monkeypatch.setattr("skteach._selection.target.learning_curve.MAX_EXTRAPOLATION_ERROR", 1)
    monkeypatch.setattr("skteach._selection.target.auxiliary.MAX_FEATURES", 1)
    targets, original_method = [], TargetMargins.get_margins

    def record_target(self, *args):
        targets.append(self)
        return original_method(self, *args)

    monkeypatch.setattr(TargetMargins, "get_margins", record_target)
    X, y = make_moons(30_000, noise=0.35, random_state=0)
    fit_selector(ExtraTreesClassifier(10), X, y, max_samples=30)
    target = targets[0]
    pool, margins = target._prober.pool, target.get_margins(np.arange(target._prober.n_training))
    is_noise = (SVC().fit(X[:1000], y[:1000]).predict(X) != y)[pool.input_indices[: len(margins)]]
    assert target.curve.last.size < 4096 < len(margins)
    for block in np.array_split(np.arange(len(margins)), 16):
        assert margins[block][is_noise[block]].mean() < 0 < margins[block][~is_noise[block]].mean()
