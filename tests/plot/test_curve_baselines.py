"""The random-subset curve and the full score of TeachingCurveDisplay."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skteach import (
    TeachingCurveDisplay,
    TeachingSetRegressor,
    TeachingSetSampler,
    TeachingSetSelector,
)


def get_chosen_score(display):
    return display.chosen_line_.get_ydata()[0]


def get_split_indices(selector, n_samples):
    """Return the training indices and the validation indices."""
    validation = selector._checkpoint["validation_indices"]
    return np.delete(np.arange(n_samples), validation), validation


def test_baselines_are_scored_but_not_fitted_on_validation_set(moons, spy_class):
    X, y = moons
    selector = TeachingSetSelector(spy_class(SVC()), random_state=0).fit(X, y)
    training, validation = get_split_indices(selector, len(y))
    spy_class.fits.clear()
    display = TeachingCurveDisplay.from_estimator(selector, X, y)
    by_size = {len(labels): (X_fit, labels) for X_fit, labels, _ in spy_class.fits}
    assert (
        display.random_sizes[-1] == len(training)
        and display.random_scores[-1] == display.full_score
    )
    for size, score in zip(*display.random_line_.get_data(), strict=True):
        X_fit, labels = by_size[size]
        assert not np.isin(X_fit, X[validation]).any()
        assert score == pytest.approx(SVC().fit(X_fit, labels).score(X[validation], y[validation]))


def test_baselines_use_class_weights_of_validation_score():
    X, y = make_moons((800, 200), noise=0.3, random_state=0)
    learner = LogisticRegression(class_weight="balanced")
    selector = TeachingSetSelector(learner, random_state=0).fit(X, y)
    display = TeachingCurveDisplay.from_estimator(selector, X, y)
    training, validation = get_split_indices(selector, len(y))
    predictions = learner.fit(X[training], y[training]).predict(X[validation])
    assert display.full_score == pytest.approx(balanced_accuracy_score(y[validation], predictions))
    assert display.ax_.get_ylabel() == "Validation class-weighted accuracy"


@pytest.mark.parametrize("selector_class", [TeachingSetRegressor, TeachingSetSampler])
@pytest.mark.parametrize("in_chunks", [False, True])
def test_regressor_baselines_use_r2(moons, selector_class, in_chunks):
    X, y = moons[0], moons[0] @ [1, 2] + moons[1]
    model = selector_class(Ridge(), random_state=0)
    for chunk in np.array_split(np.arange(len(y)), 1 + in_chunks):
        (model.partial_fit if in_chunks else model.fit)(X[chunk], y[chunk])
    display = TeachingCurveDisplay.from_estimator(model, X, y)
    training, validation = get_split_indices(model, len(y))
    full = Ridge().fit(X[training], y[training])
    assert display.full_score == pytest.approx(full.score(X[validation], y[validation]))
    assert display.ax_.get_ylabel() == "Validation R²"


def test_training_score_is_plotted_with_baselines(selector, moons):
    display = TeachingCurveDisplay.from_estimator(selector, *moons, metric="score")
    sizes = selector.history_["n_samples"]
    assert_array_equal(display.line_.get_data(), [sizes, selector.history_["score"]])
    assert_allclose(display.full_line_.get_ydata(), SVC().fit(*moons).score(*moons))
    random_sizes, random_scores = display.random_line_.get_data()
    assert set(random_sizes) <= set(sizes)
    assert_array_equal(random_sizes[[0, -1]], sizes[[0, -1]])
    assert random_scores[0] < random_scores[-1]
    assert display.chosen_line_.get_xdata()[0] == len(selector.sample_indices_)
    assert get_chosen_score(display) == pytest.approx(selector.score(*moons))
    assert display.figure_ is display.ax_.figure


def test_baselines_use_selector_scorer_and_weights(moons):
    X, y = moons
    weights = np.random.default_rng(0).integers(1, 9, len(y))
    selector = TeachingSetSelector(scoring="f1", random_state=0).fit(X, y, weights)
    display = TeachingCurveDisplay.from_estimator(
        selector, X, y, metric="score", sample_weight=weights
    )
    for score, model in (
        (display.full_score, SVC().fit(X, y, weights)),
        (get_chosen_score(display), selector),
    ):
        assert score == pytest.approx(f1_score(y, model.predict(X), sample_weight=weights))
    assert "f1" in display.ax_.get_ylabel()


def test_baselines_use_reference_labels(moons):
    X, y = moons
    reference = FrozenEstimator(LogisticRegression().fit(X, y))
    selector = TeachingSetSelector(reference=reference, labels="reference", random_state=0)
    display = TeachingCurveDisplay.from_estimator(selector.fit(X, y), X, y)
    labels = reference.predict(X)
    assert display.full_score == pytest.approx(SVC().fit(X, labels).score(X, labels))


def test_support_strategy_baselines_use_accuracy(moons):
    selector = TeachingSetSelector(strategy="support", scoring="f1", random_state=0).fit(*moons)
    display = TeachingCurveDisplay.from_estimator(selector, *moons)
    assert get_chosen_score(display) == pytest.approx(display.full_score)


def test_pipeline_with_data_frame_and_string_labels(moons):
    X, y = pd.DataFrame(moons[0] * [1, 100], columns=["a", "b"]), np.array(["no", "yes"])[moons[1]]
    model = make_pipeline(StandardScaler(), TeachingSetSelector(random_state=0)).fit(X, y)
    display = TeachingCurveDisplay.from_estimator(model, X, y, metric="score")
    full = make_pipeline(StandardScaler(), SVC()).fit(X, y)
    assert display.full_score == pytest.approx(full.score(X, y))


def test_sampler_with_precomputed_kernel(moons):
    kernel, y = rbf_kernel(moons[0]), moons[1]
    learner = SVC(kernel="precomputed")
    sampler = TeachingSetSampler(learner, random_state=0).fit(kernel, y)
    display = TeachingCurveDisplay.from_estimator(sampler, kernel, y, metric="score")
    assert display.full_score == pytest.approx(learner.fit(kernel, y).score(kernel, y))
    assert np.isfinite(display.random_scores).all()


def test_failed_random_subset_fit_scores_nan(moons):
    X, y = moons
    selector = TeachingSetSelector(KNeighborsClassifier(1), random_state=0).fit(X, y)
    selector.set_params(estimator__n_neighbors=int(selector.history_["n_samples"][0]) + 1)
    scores = TeachingCurveDisplay.from_estimator(selector, X, y).random_scores
    assert np.isnan(scores[0]) and np.isfinite(scores[-1])


def test_random_curve_defaults_to_selector_random_state(selector, moons):
    first, repeated, other = (
        TeachingCurveDisplay.from_estimator(selector, *moons, random_state=seed).random_scores
        for seed in (None, None, 1)
    )
    assert_array_equal(first, repeated)
    assert (first != other).any()


def test_curve_requires_all_chunks_including_buffered_samples():
    X, y = make_moons(1050, noise=0.2, random_state=0)
    selector = TeachingSetSelector(tol=0.05, random_state=0).partial_fit(X[:1000], y[:1000])
    model = selector.estimator_
    assert selector.partial_fit(X[1000:], y[1000:]).estimator_ is model
    display = TeachingCurveDisplay.from_estimator(selector, X, y)
    assert display.full_score == pytest.approx(selector.target_score_, abs=0.02)
    with pytest.raises(ValueError, match="1050"):
        TeachingCurveDisplay.from_estimator(selector, X[:1020], y[:1020])
