"""``reweight=True``: the teacher also chooses a factor for the sample weights."""

import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_friedman1, make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

from selection_runs import (
    compute_score_differences,
    count_fitted_samples,
    fit_over_seeds,
    fit_selector,
    partial_fit_chunks,
)
from skteach import TeachingSetRegressor, TeachingSetSampler, TeachingSetSelector

REGULARISED_SVC = SVC(C=0.05)


@pytest.fixture(scope="module")
def moons():
    return make_moons(6000, noise=0.2, random_state=0)


def test_regularised_learner_needs_fewer_samples_for_same_score(moons, assert_mean_above):
    plain, reweighted = (
        fit_over_seeds(REGULARISED_SVC, *moons, 4, reweight=each, calibrate=False)
        for each in (False, True)
    )
    sizes = [np.mean([len(each.sample_indices_) for each in runs]) for runs in (plain, reweighted)]
    assert sizes[1] < sizes[0] / 2 and all(each.weight_scale_ > 1 for each in reweighted)
    full_model, test_set = (
        clone(REGULARISED_SVC).fit(*moons),
        make_moons(6000, noise=0.2, random_state=1),
    )
    assert assert_mean_above(
        compute_score_differences(reweighted, full_model, "accuracy", *test_set), -0.01
    )


@pytest.mark.parametrize("has_weights", [False, True])
@pytest.mark.parametrize(
    "learner",
    [
        REGULARISED_SVC,
        LogisticRegression(class_weight="balanced"),
        RandomForestClassifier(5, random_state=0),
    ],
    ids=repr,
)
def test_weighted_refit_predicts_as_selector(moons, learner, has_weights):
    X, y = moons
    weights = np.arange(len(y)) % 3.0 if has_weights else None
    selector = TeachingSetSelector(learner, reweight=True, tol=0.02, random_state=0)
    X_selected, y_selected, sample_weight = selector.fit_resample(X, y, weights)
    refitted = clone(learner).fit(X_selected, y_selected, sample_weight=sample_weight)
    np.testing.assert_array_equal(refitted.predict(X), selector.predict(X))
    np.testing.assert_array_equal(X_selected, X[selector.sample_indices_])
    np.testing.assert_array_equal(sample_weight, selector.sample_weight_)
    user_weights = weights[selector.sample_indices_] if has_weights else 1
    np.testing.assert_allclose(sample_weight, selector.weight_scale_ * user_weights)


@pytest.mark.parametrize("learner", [SVR(C=0.1), Ridge(alpha=1000)], ids=repr)
def test_regressor_needs_fewer_samples_and_matches_weighted_refit(learner):
    X, y = make_friedman1(5000, 5, noise=1, random_state=0)
    X = StandardScaler().fit_transform(X)
    model = TeachingSetRegressor(learner, reweight=True, random_state=0)
    *subset, sample_weight = model.fit_resample(X, y)
    refitted = clone(learner).fit(*subset, sample_weight=sample_weight)
    np.testing.assert_allclose(refitted.predict(X), model.predict(X), atol=0.02)
    assert model.score(X, y) > clone(learner).fit(X, y).score(X, y) - 0.02
    assert len(sample_weight) < len(model.set_params(reweight=False).fit(X, y).sample_indices_) / 2
    assert not hasattr(model, "sample_weight_")


@pytest.mark.parametrize("request_name", [None, True, "importance"])
def test_weights_reach_last_step_of_pipeline(moons, request_name):
    (X, y), weights = moons, 1.0 + moons[1]
    with config_context(enable_metadata_routing=request_name is not None):
        scaler, svc = StandardScaler(), clone(REGULARISED_SVC)
        if request_name:
            scaler.set_fit_request(sample_weight=False)
            svc.set_fit_request(sample_weight=request_name)
        selector = TeachingSetSelector(make_pipeline(scaler, svc), reweight=True, random_state=0)
        selector.fit(
            X, y, **{"importance" if request_name == "importance" else "sample_weight": weights}
        )
    largest = np.abs(selector.estimator_[-1].dual_coef_).max()
    assert selector.weight_scale_ > 1
    assert largest == pytest.approx(svc.C * 2 * selector.weight_scale_)


def test_target_is_plain_learner_and_all_samples_have_weight_one(moons):
    X, y = moons[0][:1500], moons[1][:1500]
    plain, reweighted = (
        fit_selector(REGULARISED_SVC, X, y, reweight=each) for each in (False, True)
    )
    assert reweighted.target_score_ == plain.target_score_
    tree = fit_selector(DecisionTreeClassifier(min_samples_leaf=300), X, y, reweight=True, tol=1e-9)
    assert tree.stop_reason_ == "all_rows" and (tree.sample_weight_ == 1).all()


def test_search_ends_if_factor_has_no_effect(moons, spy_class):
    fit_counts = []
    for reweight in (False, True):
        spy_class.fits.clear()
        fit_selector(
            spy_class(DecisionTreeClassifier(max_depth=1)),
            *moons,
            reweight=reweight,
            tol=1e-9,
            max_samples=1500,
        )
        fit_counts.append(len(count_fitted_samples(spy_class)))
    assert fit_counts[1] <= fit_counts[0] + 1


def test_pruned_set_keeps_order_and_rounds_of_its_samples(moons):
    selector = fit_selector(REGULARISED_SVC, *moons, reweight=True)
    sizes, rounds = selector.history_["n_samples"], selector.teaching_rounds_
    assert sizes[-1] == len(selector.sample_indices_) == len(rounds) < sizes.max()
    assert (np.diff(rounds) >= 0).all() and (
        np.bincount(rounds).cumsum() <= sizes[: rounds.max() + 1]
    ).all()
    assert selector.history_["weight_scale"][-1] == selector.weight_scale_


def test_stream_and_warm_start_resume_with_their_factor(moons):
    X, y = moons
    selector = TeachingSetSelector(REGULARISED_SVC, reweight=True, warm_start=True, random_state=0)
    streamed = partial_fit_chunks(clone(selector), X, y, 3)
    resumed = pickle.loads(pickle.dumps(selector.fit(X[:5000], y[:5000]))).fit(X, y)
    for model in streamed, resumed:
        indices = model.sample_indices_
        refitted = clone(REGULARISED_SVC).fit(X[indices], y[indices], model.sample_weight_)
        np.testing.assert_array_equal(refitted.predict(X), model.predict(X))
        assert model.weight_scale_ > 1 and len(indices) < 600 and model.score(X, y) > 0.95


@pytest.mark.parametrize(
    "params, message",
    [
        (
            {"estimator": make_pipeline(StandardScaler(), KNeighborsClassifier())},
            "KNeighborsClassifier does not",
        ),
        ({"strategy": "support"}, "reweight=True needs strategy='adaptive'"),
        ({"reference": "full", "labels": "reference"}, "reweight=True needs a validation set"),
    ],
)
def test_unsupported_combination_raises(moons, params, message):
    with pytest.raises(ValueError, match=message):
        TeachingSetSelector(reweight=True, **params).fit(*moons)


def test_sampler_has_no_reweight_parameter():
    assert "reweight" not in TeachingSetSampler().get_params()


def test_weights_reach_alias_without_user_weights(moons):
    with config_context(enable_metadata_routing=True):
        svc = clone(REGULARISED_SVC).set_fit_request(sample_weight="importance")
        selector = fit_selector(make_pipeline(StandardScaler(), svc), *moons, reweight=True)
    largest = np.abs(selector.estimator_[-1].dual_coef_).max()
    assert largest == pytest.approx(svc.C * selector.weight_scale_) and selector.weight_scale_ > 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_pruning_counts_in_losses_and_toward_max_iter(moons):
    selector = fit_selector(REGULARISED_SVC, *moons, reweight=True)
    assert selector.losses_["accuracy"]["loss"] == pytest.approx(selector.loss_estimate_, abs=0.004)
    max_iter = selector.n_iter_ - 1
    assert selector.set_params(max_iter=max_iter).fit(*moons).n_iter_ <= max_iter
