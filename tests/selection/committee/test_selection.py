"""The parameter ``committee``."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_moons
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

from selection_assertions import assert_rounds_match_history
from selection_datasets import make_regression_dataset
from skteach import TeachingSetRegressor, TeachingSetSampler, TeachingSetSelector
from skteach._selection.committee.members import N_KERNEL_FEATURES, _KernelFeatures

X, y = make_moons(3000, noise=0.25, random_state=0)
X_TEST, Y_TEST = make_moons(4000, noise=0.25, random_state=1)
MEMBERS = [make_pipeline(StandardScaler(), LogisticRegression()), KNeighborsClassifier(15)]


def fit_sampler(committee=MEMBERS, X=X, y=y, sample_weight=None, **params):
    sampler = TeachingSetSampler(committee=committee, random_state=0, **params)
    return sampler.fit(X, y, sample_weight)


@pytest.fixture(scope="module")
def sampler():
    return fit_sampler()


def test_every_member_is_within_tol(sampler):
    indices = sampler.sample_indices_
    assert sampler.stop_reason_ == "plateau" and len(indices) < len(y) / 2
    assert_rounds_match_history(sampler)
    for member in MEMBERS:
        full = clone(member).fit(X, y).score(X_TEST, Y_TEST)
        assert clone(member).fit(X[indices], y[indices]).score(X_TEST, Y_TEST) > full - 0.015
    names = "LogisticRegression/accuracy", "KNeighborsClassifier/accuracy"
    assert sampler.loss_estimate_ == max(sampler.losses_[name]["loss"] for name in names)
    assert all(each["loss"] <= each["bound"] for each in sampler.losses_.values())


def test_larger_tol_gives_prefix(sampler):
    indices = fit_sampler(tol=0.05).sample_indices_
    assert len(indices) < len(sampler.sample_indices_)
    assert_array_equal(indices, sampler.sample_indices_[: len(indices)])


@pytest.mark.parametrize("committee", ["auto", MEMBERS])
def test_selection_is_independent_of_n_jobs(committee):
    first, second = (fit_sampler(committee, max_samples=100, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert len(first.sample_indices_) <= 100
    assert_array_equal(first.sample_indices_, second.sample_indices_)


def test_estimator_is_fitted_once_or_never(spy_class):
    assert not hasattr(fit_sampler(estimator=spy_class(SVC()), max_samples=50), "estimator_")
    assert not spy_class.fits
    selector = TeachingSetSelector(spy_class(SVC()), committee=MEMBERS, max_samples=50).fit(X, y)
    ((X_fitted, *_),) = spy_class.fits
    assert_array_equal(X_fitted, X[selector.sample_indices_])
    assert not spy_class.probes


def test_selector_is_calibrated_and_survives_pickle():
    selector = TeachingSetSelector(SVC(), committee=MEMBERS, random_state=0).fit(X, y)
    probabilities = pickle.loads(pickle.dumps(selector)).predict_proba(X_TEST)
    assert probabilities.max(axis=1).mean() == pytest.approx(
        selector.score(X_TEST, Y_TEST), abs=0.03
    )
    assert not hasattr(selector, "partial_fit")


def test_auto_beats_random_subsets_for_another_classifier(make_dataset):
    X, y, X_test, y_test = make_dataset(4000, n_clusters_per_class=4, class_sep=1)
    indices = fit_sampler("auto", X, y, max_samples=300, tol=0).sample_indices_
    subsets = [indices, *np.random.default_rng(0).integers(len(y), size=(4, len(indices)))]
    score, *random = (SVC().fit(X[each], y[each]).score(X_test, y_test) for each in subsets)
    assert score > np.mean(random) + 0.01


def test_auto_beats_random_subsets_for_another_regressor():
    X, y, *test = make_regression_dataset(3000)
    model = TeachingSetRegressor(SVR(), committee="auto", max_samples=200, tol=0, random_state=0)
    subsets = np.random.default_rng(0).integers(len(y), size=(4, 200))
    random = [SVR().fit(X[each], y[each]).score(*test) for each in subsets]
    assert model.fit(X, y).score(*test) > np.mean(random)
    assert {"trees/r2", "kernel/r2"} <= set(model.losses_)


@pytest.mark.parametrize("n_first", [0, 1000])
def test_set_has_every_category_for_encoder_of_estimator(n_first):
    frame, labels = (
        pd.DataFrame(X).rename(columns=str).assign(kind="common"),
        np.array(["a", "b"])[y],
    )
    frame.loc[1100, "kind"] = "rare"
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    learner = make_pipeline(encoder, SVC())
    selector = TeachingSetSelector(learner, committee="auto", max_samples=60, warm_start=True)
    if n_first:
        selector.set_params(max_samples=40).fit(frame[:n_first], labels[:n_first])
    assert selector.set_params(max_samples=60).fit(frame, labels).score(frame, labels) > 0.8


def test_more_required_categories_than_max_samples_are_rejected():
    learner = make_pipeline(OneHotEncoder(), SVC())
    with pytest.raises(ValueError, match="that max_samples allows"):
        fit_sampler(X=(20 * X).round(), estimator=learner, max_samples=20)


def test_scaler_in_estimator_leaves_set_unchanged():
    samplers = [
        fit_sampler(X=(10 * X).round(), estimator=learner, max_samples=50)
        for learner in (SVC(), make_pipeline(StandardScaler(), SVC()))
    ]
    assert_array_equal(*(each.sample_indices_ for each in samplers))


def test_auto_ignores_transform_output():
    expected = fit_sampler("auto", max_samples=20).sample_indices_
    with config_context(transform_output="pandas"):
        assert_array_equal(fit_sampler("auto", max_samples=20).sample_indices_, expected)


def test_failure_of_estimator_names_the_committee():
    selector = TeachingSetSelector(KNeighborsClassifier(100), committee=MEMBERS, max_samples=30)
    with pytest.raises(ValueError, match="list it in committee"):
        selector.fit(X, y)


@pytest.mark.parametrize("class_weight", ["balanced", {"a": 1, "b": 5}])
def test_auto_takes_class_weights_of_estimator(class_weight):
    labels = np.array(["a", "b"])[y]
    sampler = fit_sampler(
        "auto", X, labels, estimator=SVC(class_weight=class_weight), max_samples=40
    )
    assert {"trees/weighted_accuracy", "kernel/weighted_accuracy"} <= set(sampler.losses_)


@pytest.mark.parametrize("is_routed", [False, True])
def test_weights_reach_members_that_take_them(is_routed):
    weights = np.where(y == 1, 9.0, 1.0) * (np.arange(len(y)) % 7 > 0)
    with config_context(enable_metadata_routing=is_routed):
        estimator = SVC().set_fit_request(sample_weight=True) if is_routed else SVC()
        committee = [LogisticRegression(), KNeighborsClassifier()]
        if is_routed:
            committee.append(make_pipeline(GaussianNB().set_fit_request(sample_weight=False)))
        selector = TeachingSetSelector(estimator, committee=committee, max_samples=80)
        indices = selector.fit(X, y, sample_weight=weights).sample_indices_
    assert weights[indices].all()
    expected = SVC().fit(X[indices], y[indices], weights[indices]).decision_function(X_TEST)
    assert_allclose(selector.decision_function(X_TEST), expected, atol=0.02)


def test_warm_start_extends_previous_set():
    sampler = fit_sampler(X=X[:1500], y=y[:1500], warm_start=True)
    previous = sampler.sample_indices_
    assert_array_equal(sampler.fit(X, y).sample_indices_[: len(previous)], previous)


def test_members_of_one_class_are_numbered():
    sampler = fit_sampler([GaussianNB(), GaussianNB(var_smoothing=1)], max_samples=50)
    assert {"GaussianNB-1/accuracy", "GaussianNB-2/accuracy"} <= set(sampler.losses_)


def test_kernel_features_equal_those_of_nystroem():
    samples = np.random.default_rng(0).normal(size=(1500, 8))
    expected = Nystroem(gamma=0.1, n_components=N_KERNEL_FEATURES, random_state=0)
    actual = _KernelFeatures(0.1, np.float64, random_state=0).fit_transform(samples)
    assert_allclose(actual, expected.fit_transform(samples), atol=1e-9)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"committee": []}, "committee is empty"),
        ({"committee": ["auto"]}, "must hold estimators"),
        ({"committee": [SVC]}, "must hold estimators"),
        ({"committee": [Ridge()]}, "Each entry of committee"),
        ({"committee": [FrozenEstimator(GaussianNB().fit(X, y))]}, "FrozenEstimator"),
        ({"committee": [SVC(kernel="precomputed")]}, "precomputed"),
        ({"scoring": lambda model, X, y: model.score(X, y)}, "encoded features"),
        ({"reweight": True}, "reweight=False"),
        ({"reference": 0.9}, "reference must be None or 'full'"),
        ({"strategy": "support"}, "committee needs strategy='adaptive'"),
    ],
)
def test_unsupported_parameters_are_rejected(params, message):
    with pytest.raises(ValueError, match=message):
        TeachingSetSelector(**{"committee": "auto"} | params).fit(X, y)
