"""Metric values against scikit-learn's, and their standard errors against repeated sampling."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, average_precision_score, r2_score, roc_auc_score

from skteach._selection.scoring.metrics import (
    Score,
    compute_accuracy,
    compute_average_precision,
    compute_r2,
    compute_roc_auc,
)


def compute_thresholded_accuracy(scores, is_positive, weights):
    return compute_accuracy((scores > 0.5) == is_positive, weights / weights.sum())


def make_scored_samples(seed, decimals=9):
    """Return decision values, binary labels and weights. A small `decimals` produces ties."""
    rng = np.random.default_rng(seed)
    is_positive = rng.random(1500) < 0.2
    scores = (is_positive + rng.normal(size=1500)).round(decimals)
    return scores, is_positive, rng.random(1500) + 0.5


@pytest.mark.parametrize("decimals", [0, 9])
@pytest.mark.parametrize(
    "metric, sklearn_metric",
    [
        (compute_roc_auc, roc_auc_score),
        (compute_average_precision, average_precision_score),
        (
            compute_thresholded_accuracy,
            lambda y, scores, **kwargs: accuracy_score(y, scores > 0.5, **kwargs),
        ),
    ],
)
def test_metric_matches_sklearn_with_weights_and_ties(metric, sklearn_metric, decimals):
    scores, is_positive, weights = make_scored_samples(0, decimals)
    expected = sklearn_metric(is_positive, scores, sample_weight=weights)
    assert metric(scores, is_positive, weights).value == pytest.approx(expected)


@pytest.mark.parametrize(
    "metric", [compute_roc_auc, compute_average_precision, compute_thresholded_accuracy]
)
def test_standard_error_of_difference_matches_empirical_std(metric):
    differences = []
    for seed in range(400):
        scores, is_positive, weights = make_scored_samples(seed)
        noisy_scores = scores + 0.3 * np.random.default_rng([seed, 1]).normal(size=len(scores))
        differences.append(
            metric(scores, is_positive, weights) - metric(noisy_scores, is_positive, weights)
        )
    empirical_std = np.std([difference.value for difference in differences])
    assert np.mean([difference.std for difference in differences]) == pytest.approx(
        empirical_std, rel=0.15
    )


def test_standard_error_of_r2_matches_empirical_std():
    rng, weights = np.random.default_rng(0), np.full(500, 1 / 500)
    datasets = [(rng.normal(size=500), rng.normal(scale=0.5, size=500)) for _ in range(400)]
    scores = [compute_r2(-np.abs(residuals), y, weights) for y, residuals in datasets]
    assert scores[0].value == pytest.approx(r2_score(datasets[0][0], np.add(*datasets[0])))
    empirical_std = np.std([score.value for score in scores])
    assert np.mean([score.std for score in scores]) == pytest.approx(empirical_std, rel=0.15)


def test_negative_r2_is_clipped_at_1_and_negated_loss_at_0():
    r2 = compute_r2(np.full(2, 1.1), np.array([-1.0, 1.0]), np.full(2, 0.5))
    assert r2.add_clipped(Score(0.5)).value == pytest.approx(1 - 1.21 + 0.5)
    assert r2.add_clipped(Score(5)).value == 1
    assert Score(r2.value).add_clipped(Score(0.5)).value == 0
