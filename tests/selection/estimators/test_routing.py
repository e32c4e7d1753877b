"""scikit-learn's metadata routing."""

import numpy as np
import pytest
from sklearn import config_context, get_config
from sklearn.datasets import make_friedman1
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import BayesianRidge, SGDClassifier
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.metadata_routing import get_routing_for_object

import skteach
from selection_assertions import assert_sample_weight_applied
from selection_datasets import make_regression_dataset
from skteach import TeachingSetRegressor, TeachingSetSelector

# The names of the public estimators that have a predict method.
ESTIMATOR_NAMES = [name for name in skteach.__all__ if hasattr(getattr(skteach, name), "predict")]


@pytest.mark.parametrize("name", ESTIMATOR_NAMES)
def test_default_sample_weight_requests_match_sklearn(name):
    expected = get_routing_for_object(SGDClassifier()).consumes("score", ["sample_weight"])
    estimator = getattr(skteach, name)()
    for method in ("fit", "partial_fit", "score"):
        assert get_routing_for_object(estimator).consumes(method, ["sample_weight"]) >= expected
    with config_context(enable_metadata_routing=True):
        estimator.set_score_request(sample_weight=False)
    assert not get_routing_for_object(estimator).consumes("score", ["sample_weight"])


@pytest.mark.parametrize("alias", [True, "importance"])
def test_cross_validate_routes_sample_weight_and_alias(weighted_dataset, alias):
    X, y, weights = weighted_dataset
    param_name = "sample_weight" if alias is True else alias
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        learner = make_pipeline(scaler, SVC().set_fit_request(sample_weight=alias))
        selector = TeachingSetSelector(learner, reference="full", random_state=0)
        results = cross_validate(
            selector.set_score_request(sample_weight=False),
            X,
            y,
            params={param_name: weights},
            cv=[(np.arange(len(y)), np.arange(10))],
            return_estimator=True,
        )
        assert_sample_weight_applied(results["estimator"][0], learner, X, y, weights, param_name)


def test_unrequested_sample_weight_is_rejected(weighted_dataset):
    X, y, weights = weighted_dataset
    # By default, scikit-learn 1.10 requests sample_weight automatically.
    config = dict.fromkeys(get_config().keys() & {"enable_metadata_auto_requests"}, False)
    with (
        config_context(enable_metadata_routing=True, **config),
        pytest.raises(UnsetMetadataPassedError, match="SVC.fit"),
    ):
        TeachingSetSelector(SVC()).fit(X, y, sample_weight=weights)


@pytest.mark.skipif(
    "enable_metadata_auto_requests" not in get_config(), reason="Needs scikit-learn 1.10."
)
def test_automatically_requested_sample_weight_is_routed(weighted_dataset):
    X, y, weights = weighted_dataset
    with config_context(enable_metadata_routing=True):
        selector = TeachingSetSelector(SVC(), random_state=0).fit(X, y, sample_weight=weights)
    assert_sample_weight_applied(selector, SVC(), X, y, weights)


def test_fit_resample_routes_sample_weight_to_final_fit(weighted_dataset):
    X, y, weights = weighted_dataset
    with config_context(enable_metadata_routing=True):
        learner = make_pipeline(SVC().set_fit_request(sample_weight=True))
        selector = TeachingSetSelector(learner, random_state=0)
        selector.fit_resample(X, y, sample_weight=weights)
    assert_sample_weight_applied(selector, learner, X, y, weights, "svc__sample_weight")


def test_predict_applies_metadata_alias():
    X, y = make_friedman1(200, 5, random_state=0)
    with config_context(enable_metadata_routing=True):
        learner = BayesianRidge().set_predict_request(return_std="std")
        model = TeachingSetRegressor(learner, random_state=0).fit(X, y)
        np.testing.assert_equal(model.predict(X, std=True), model.estimator_.predict(X, True))
        with pytest.raises(TypeError, match="unknown"):
            model.predict(X, unknown=True)


def test_return_std_is_routed_through_pipeline():
    X, y, *_ = make_regression_dataset(200)
    with config_context(enable_metadata_routing=True):
        learner = GaussianProcessRegressor(alpha=0.1).set_predict_request(return_std=True)
        pipeline = make_pipeline(StandardScaler(), TeachingSetRegressor(learner, tol=0.5)).fit(X, y)
        assert np.shape(pipeline.predict(X, return_std=True)) == (2, len(X))
