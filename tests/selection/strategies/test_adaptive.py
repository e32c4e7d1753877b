"""The default strategy, evaluated on independent test sets.

An assertion on a mean over seeds must hold by three standard errors.
"""

from typing import NamedTuple

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, recall_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR

from selection_datasets import make_regression_dataset
from selection_runs import compute_score_differences
from skteach import TeachingSetRegressor, TeachingSetSelector


class TrialResults(NamedTuple):
    """The results of `run_trials`, with one entry per seed along the last axis."""

    # One row per scoring: the selector's test score minus that of the fit on all samples.
    score_differences: np.ndarray
    selected_fractions: np.ndarray


def fit_full_model(learner, X, y):
    """Fit `learner` on all samples. For an SVC, ``strategy="support"`` does that faster."""
    if type(learner) is SVC:
        return (
            TeachingSetSelector(learner, strategy="support", calibrate=False).fit(X, y).estimator_
        )
    return clone(learner).fit(X, y)


@pytest.fixture
def run_trials(make_dataset):
    """Return a function that compares the selector with the fit on all samples, for each seed.

    Each seed has its own dataset, so that the sampling errors of the test scores are independent.
    """

    def compare_over_seeds(learner, n_samples, scorings, n_seeds=12, **dataset_params):
        score_differences, selected_fractions = [], []
        for seed in range(n_seeds):
            X, y, *_ = make_dataset(n_samples + 10_000, random_state=seed, **dataset_params)
            train_set, test_set = (X[:n_samples], y[:n_samples]), (X[n_samples:], y[n_samples:])
            selector = TeachingSetSelector(learner, calibrate=False, random_state=seed)
            selector.fit(*train_set)
            full_model = fit_full_model(learner, *train_set)
            score_differences.append(
                [
                    compute_score_differences([selector], full_model, scoring, *test_set)[0]
                    for scoring in scorings
                ]
            )
            selected_fractions.append(len(selector.sample_indices_) / n_samples)
        return TrialResults(np.transpose(score_differences), np.array(selected_fractions))

    return compare_over_seeds


@pytest.mark.parametrize("flip_y", [0, 0.3])
@pytest.mark.parametrize(
    "learner, n_classes",
    [
        pytest.param(SVC(), 2, marks=pytest.mark.slow),
        pytest.param(SVC(), 4, marks=pytest.mark.slow),
        (LogisticRegression(), 2),
    ],
)
def test_defaults_select_small_fraction_within_tol(
    run_trials, assert_mean_above, learner, n_classes, flip_y
):
    scorings = ["accuracy", "roc_auc"] if n_classes == 2 else ["accuracy"]
    n_seeds = 20 if flip_y else 32  # Without label noise, the selected fraction varies more.
    results = run_trials(learner, 5000, scorings, n_seeds, n_classes=n_classes, flip_y=flip_y)
    assert all(assert_mean_above(differences, -0.01) for differences in results.score_differences)
    assert assert_mean_above(-results.selected_fractions, -0.3)


def test_label_noise_does_not_cause_premature_stop(run_trials, assert_mean_above):
    results = run_trials(SVC(), 3000, ["accuracy"], flip_y=0.4, class_sep=1)
    assert assert_mean_above(results.score_differences[0], -0.02)


def test_balanced_accuracy_is_preserved_with_rare_class(run_trials, assert_mean_above):
    results = run_trials(SVC(), 10_000, ["balanced_accuracy"], 16, weights=[0.99], flip_y=0)
    assert assert_mean_above(results.score_differences[0], -0.05)


def test_roc_auc_is_preserved_with_rare_class(run_trials, assert_mean_above):
    results = run_trials(
        LogisticRegression(), 30_000, ["roc_auc"], 40, weights=[0.95], class_sep=0.8
    )
    assert assert_mean_above(results.score_differences[0], -0.01)
    assert np.median(results.selected_fractions) < 0.3


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 9}])
def test_per_class_recall_is_preserved_with_class_weight(
    run_trials, assert_mean_above, class_weight
):
    scorings = [make_scorer(recall_score, pos_label=label) for label in (0, 1)]
    learner = LogisticRegression(class_weight=class_weight)
    results = run_trials(learner, 10_000, scorings, 16, weights=[0.9], class_sep=0.7)
    assert all(assert_mean_above(differences, -0.04) for differences in results.score_differences)
    assert assert_mean_above(results.score_differences.mean(axis=0), -0.01)
    assert np.median(results.selected_fractions) < 0.3


@pytest.mark.parametrize("learner", [SVR(), KNeighborsRegressor(), Ridge()])
def test_regressor_selects_small_fraction_and_outperforms_random_subset(assert_mean_above, learner):
    score_differences, gains_over_random, estimate_errors = [], [], []
    full_model = (
        TeachingSetRegressor(strategy="support") if type(learner) is SVR else clone(learner)
    )
    for seed in range(6):
        X, y, *test_set = make_regression_dataset(3000, seed)
        model = TeachingSetRegressor(learner, tol=0.02, random_state=seed).fit(X, y)
        n_selected, score = len(model.sample_indices_), model.score(*test_set)
        assert n_selected < len(X) / 2
        score_differences.append(score - full_model.fit(X, y).score(*test_set))
        gains_over_random.append(
            score - clone(learner).fit(X[:n_selected], y[:n_selected]).score(*test_set)
        )
        estimate_errors.append(score_differences[-1] + model.loss_estimate_)
    assert assert_mean_above(score_differences, -0.025) and np.mean(gains_over_random) > 0
    assert abs(np.mean(estimate_errors)) < 0.008


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("learner", [SVC(), KNeighborsClassifier()])
def test_larger_tol_does_not_select_more_samples(make_dataset, learner, seed):
    X, y, *_ = make_dataset(1000, n_classes=3)
    sizes = [
        len(TeachingSetSelector(learner, tol=tol, random_state=seed).fit_resample(X, y)[1])
        for tol in (0.003, 0.008, 0.01, 0.012, 0.05, 0.2)
    ]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[-1] < sizes[0] / 4


def test_balanced_svm_shrinks_imbalanced_noisy_table(run_trials, assert_mean_above):
    learner, params = (
        SVC(class_weight="balanced"),
        {"weights": [0.88], "class_sep": 1, "flip_y": 0.04},
    )
    results = run_trials(learner, 8000, ["balanced_accuracy"], 5, **params)
    assert np.median(results.selected_fractions) < 0.3
    assert results.score_differences.mean() > -0.01
