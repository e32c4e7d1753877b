"""TeachingSetSampler, which cannot pass sample weights to the next step of a pipeline."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR

from skteach import TeachingSetSampler


@pytest.mark.parametrize(
    "learner, param_name",
    [
        (LogisticRegression(), "sample_weight"),
        (SVR(), "sample_weight"),
        (make_pipeline(SVC()), "svc__sample_weight"),
    ],
)
def test_unequal_weights_are_rejected(make_dataset, learner, param_name):
    X, y, *_ = make_dataset(200)
    with pytest.raises(ValueError, match="sample_weight.*TeachingSetSelector"):
        TeachingSetSampler(learner).fit_resample(X, y, **{param_name: 1.0 + y})


@pytest.mark.parametrize("weight", [1, 0.001, 50])
def test_equal_weights_match_unweighted_refit(make_dataset, weight):
    X, y, *_ = make_dataset(600)
    has_weight, sampler = X[:, 0] > -1, TeachingSetSampler(SVC(), tol=0.05, random_state=0)
    refitted = SVC().fit(*sampler.fit_resample(X, y, sample_weight=weight * has_weight))
    assert has_weight[sampler.sample_indices_].all()
    np.testing.assert_allclose(
        refitted.decision_function(X), sampler.estimator_.decision_function(X)
    )
