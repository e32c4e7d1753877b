"""The limits `max_samples`, `max_iter` and `max_time`, and the estimate of the loss."""

import time

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from selection_runs import compute_score_differences, count_fitted_samples, fit_selector
from skteach import TeachingSetSelector
from skteach._selection.loop import RoundLog
from skteach._selection.rounds import Round, RoundLosses
from skteach._selection.stopping import estimate_losses, is_within_tol, needs_all_samples


@pytest.mark.parametrize("strategy", ["adaptive", "set_cover", "support"])
@pytest.mark.parametrize("max_samples, expected_size", [(3, 3), (40, 40), (0.05, 75)])
def test_max_samples_is_never_exceeded(make_dataset, strategy, max_samples, expected_size):
    X, y, *_ = make_dataset(n_classes=3)
    selector = TeachingSetSelector(strategy=strategy, max_samples=max_samples, random_state=0)
    selector.fit(X, y)
    assert selector.stop_reason_ == "max_samples"
    assert selector.history_["n_samples"].max() == expected_size
    assert set(y[selector.sample_indices_]) == {0, 1, 2}
    assert selector.score(X, y) > selector.history_["score"].max() - 0.005


def test_smaller_max_samples_does_not_increase_fitted_sample_count(
    make_dataset, spy_class, monkeypatch
):
    # Only a run that may select all samples can end early.
    monkeypatch.setattr(
        "skteach._selection.strategies.adaptive.needs_all_samples", lambda *_: False
    )
    X, y, *_ = make_dataset(3000, class_sep=0.8)
    sample_counts = []
    for max_samples in (None, 2000, 100):
        spy_class.fits.clear()
        fit_selector(spy_class(SVC()), X, y, max_samples=max_samples)
        sample_counts.append(sum(count_fitted_samples(spy_class)))
    assert sample_counts == sorted(sample_counts, reverse=True)


@pytest.mark.parametrize("strategy", ["adaptive", "set_cover", "support"])
@pytest.mark.parametrize("limit, value, n_iter", [("max_iter", 2, 2), ("max_time", 1e-9, 1)])
def test_reached_limit_warns_and_sets_stop_reason(make_dataset, strategy, limit, value, n_iter):
    X, y, *_ = make_dataset()
    selector = TeachingSetSelector(strategy=strategy, random_state=0, **{limit: value})
    with pytest.warns(ConvergenceWarning, match=limit):
        selector.fit(X, y)
    assert (selector.stop_reason_, selector.n_iter_) == (limit, n_iter)
    (final_round,) = np.flatnonzero(selector.history_["n_samples"] == len(selector.sample_indices_))
    assert selector.score(X, y) == pytest.approx(selector.history_["score"][final_round], abs=0.01)
    # If max_time interrupts the target's fit, the score of a fit on all samples is unknown.
    assert np.isfinite(selector.loss_estimate_) == ((strategy, limit) == ("adaptive", "max_iter"))


@pytest.mark.parametrize("tol", [1e-9, 0.05])
def test_max_iter_includes_round_that_adds_validation_samples(make_dataset, tol):
    X, y, *_ = make_dataset(400, class_sep=0.8)
    selector = TeachingSetSelector(tol=tol, random_state=0).fit(X, y)
    max_iter = selector.n_iter_ - 1
    with pytest.warns(ConvergenceWarning, match="max_iter") as record:
        assert selector.set_params(max_iter=max_iter).fit(X, y).n_iter_ == max_iter
    assert record[0].filename == __file__
    assert np.isfinite(selector.loss_estimate_)


def test_max_time_includes_final_fit(make_dataset, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    class SlowClassifier(LogisticRegression):
        def fit(self, X, y):
            clock[0] += len(X)
            return super().fit(X, y)

    X, y, *_ = make_dataset()
    with pytest.warns(ConvergenceWarning):
        TeachingSetSelector(SlowClassifier(), max_time=1000, random_state=0).fit(X, y)
    assert 500 < clock[0] <= 1000


@pytest.fixture(scope="module")
def full_fits(make_dataset):
    """Return, for each of 16 seeds, a training set, a test set and the fit on all samples."""
    results = []
    for seed in range(16):
        X, y, *_ = make_dataset(28_000, n_features=20, class_sep=0.8, random_state=seed)
        train_set, test_set = (X[:10_000], y[:10_000]), (X[10_000:], y[10_000:])
        results.append((train_set, test_set, LogisticRegression().fit(*train_set)))
    return results


@pytest.mark.parametrize("params", [{"tol": 0.03}, {"max_samples": 40}])
def test_loss_estimate_matches_test_loss(full_fits, params):
    estimate_errors, loss_stds = [], []
    for seed, (train_set, test_set, full_model) in enumerate(full_fits):
        selector = TeachingSetSelector(LogisticRegression(), random_state=seed, **params)
        selector.fit(*train_set)
        (test_loss,) = -compute_score_differences([selector], full_model, "accuracy", *test_set)
        estimate_errors.append(test_loss - selector.loss_estimate_)
        loss_stds.append(selector.loss_std_)
    assert abs(np.mean(estimate_errors)) < 0.01 and 0.001 < np.mean(loss_stds) < 0.012
    assert np.mean(np.abs(estimate_errors) < 3 * np.array(loss_stds)) > 0.7


@pytest.mark.parametrize(
    "losses, extrapolated_gain, expected",
    [
        ([0.02, 0.02, 0.02, 0.02], 0.015, 0.005),  # Constant loss: the gain is subtracted.
        ([0.05, 0.05, 0.02, 0.02], 0.015, 0.02),  # Decreasing loss: nothing is subtracted.
        ([0.02, 0.02, 0.02, 0.02], 0.0, 0.02),
        ([np.nan, 0.05, 0.02, 0.02], 0.0, 0.02),
    ],
)
def test_extrapolated_gain_counts_only_while_loss_decreases(losses, extrapolated_gain, expected):
    stds, gains = np.zeros(1), np.array([extrapolated_gain])
    rounds = [
        Round(
            np.arange(size), 0, 0, 0, losses=RoundLosses(["score"], np.array([loss]), stds, gains)
        )
        for size, loss in zip([80, 100, 160, 200], losses, strict=True)
    ]
    assert estimate_losses(rounds)[0] == pytest.approx([expected])


def test_round_with_nan_score_is_never_the_best():
    log = RoundLog()
    for size, score in enumerate([np.nan, 0.6, np.nan, 0.5], start=1):
        log.append(Round(np.arange(size), score, 0, 0, model=f"model {size}"))
    assert [each.model for each in log.rounds] == [None, "model 2", None, "model 4"]


def make_rounds(losses_by_size, std=0.0):
    return [
        Round(
            np.arange(size), 0, 0, 0, losses=RoundLosses(["score"], *np.array([[loss], [std], [0]]))
        )
        for size, loss in losses_by_size.items()
    ]


@pytest.mark.parametrize(
    "loss, std, expected",
    [(0.001, 0.008, True), (0.003, 0.008, False), (-0.02, 0.025, False), (-0.035, 0.025, True)],
)
def test_standard_error_above_tol_counts_twice(loss, std, expected):
    assert is_within_tol(make_rounds({100: loss, 120: loss}, std), 0.01) == expected


@pytest.mark.parametrize(
    "losses_by_size, expected",
    [
        ({100: 0.3, 400: 0.2}, True),
        ({100: 0.9, 400: 0.1}, False),  # The loss is falling fast.
        ({100: 0.04, 400: 0.03}, False),  # It may yet come within tol.
        ({25: 0.5, 100: 0.5}, False),  # A regularised learner can still start late.
        ({100: 0.3, 200: 0.4, 400: 0.1}, False),  # It has begun to fall fast.
        ({400: 0.5}, False),  # Its rate is unknown.
    ],
)
def test_run_ends_early_if_loss_falls_too_slowly(losses_by_size, expected):
    assert needs_all_samples(make_rounds(losses_by_size), 0.01, 1000) == expected
