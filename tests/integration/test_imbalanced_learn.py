"""TeachingSetSampler in imbalanced-learn's pipelines and ensembles."""

import numpy as np
import pytest
from imblearn.ensemble import BalancedBaggingClassifier
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_friedman1, make_moons
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from skteach import TeachingSetSampler, TeachingSetSelector, evaluate_shrinkage


def test_sampler_in_pipeline(make_dataset):
    X, y, X_test, y_test = make_dataset()
    sampler = TeachingSetSampler(SVC(), random_state=0)
    pipeline = make_sampling_pipeline(StandardScaler(), sampler, SVC()).fit(X, y)
    assert pipeline[-1].shape_fit_[0] == len(pipeline[1].sample_indices_) < len(X) / 2
    assert pipeline.score(X_test, y_test) > 0.9
    assert not hasattr(sampler, "transform") and not hasattr(sampler, "predict")


def test_sampler_in_balanced_bagging_classifier(make_dataset):
    X, y, X_test, y_test = make_dataset()
    sampler = TeachingSetSampler(SVC(), tol=0.05)
    model = BalancedBaggingClassifier(SVC(), 3, sampler=sampler, random_state=0).fit(X, y)
    assert all(pipeline[-1].shape_fit_[0] < len(X) / 2 for pipeline in model.estimators_)
    assert model.score(X_test, y_test) > 0.85


def test_sampler_accepts_regressor():
    X, y = make_friedman1(5000, n_features=5, noise=1, random_state=0)
    y = (y - y.mean()) / y.std()
    X, y, X_test, y_test = X[:2000], y[:2000], X[2000:], y[2000:]
    sampler = TeachingSetSampler(SVR(), tol=0.03, random_state=0)
    pipeline = make_sampling_pipeline(sampler, SVR()).fit(X, y)
    assert pipeline[-1].shape_fit_[0] < len(X) / 4 and pipeline.score(X_test, y_test) > 0.9


@pytest.fixture
def routing_pipeline():
    """Yield a pipeline that routes ``sample_weight`` to its sampler's learner."""
    with config_context(enable_metadata_routing=True):
        sampler = TeachingSetSampler(SVC().set_fit_request(sample_weight=True), random_state=0)
        yield make_sampling_pipeline(sampler, SVC().set_fit_request(sample_weight=False))


def test_binary_weights_are_routed_to_sampler(make_dataset, routing_pipeline):
    X, y, *_ = make_dataset(600, class_sep=0.8)
    weights = (np.arange(len(y)) % 7 > 0).astype(float)
    expected = clone(routing_pipeline[0]).fit(X, y, sample_weight=weights).sample_indices_
    indices = routing_pipeline.fit(X, y, sample_weight=weights)[0].sample_indices_
    np.testing.assert_array_equal(indices, expected)
    assert weights[indices].all()


def test_routed_unequal_positive_weights_are_rejected(make_dataset, routing_pipeline):
    X, y, *_ = make_dataset(600, class_sep=0.8)
    with pytest.raises(ValueError, match="sample_weight") as exc_info:
        routing_pipeline.fit(X, y, sample_weight=np.where(y, 5.0, 1.0))
    exc_info.match("TeachingSetSelector")


@pytest.mark.filterwarnings("error::UserWarning")
def test_evaluate_shrinkage_rejects_sampler_before_selector():
    X, y = make_moons(400, noise=0.2, random_state=0)
    pipeline = make_sampling_pipeline(RandomUnderSampler(), TeachingSetSelector(random_state=0))
    with pytest.raises(ValueError, match="RandomUnderSampler resamples the data"):
        evaluate_shrinkage(pipeline, X, y)
