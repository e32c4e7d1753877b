"""The warnings that the estimators emit or suppress."""

import warnings

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from skteach import TeachingSetSelector


def test_only_final_fit_emits_learner_warnings(make_dataset):
    class WarningClassifier(LogisticRegression):
        def fit(self, X, y):
            warnings.warn(f"{len(X)} samples", stacklevel=2)
            return super().fit(X, y)

    X, y, *_ = make_dataset()
    with pytest.warns(UserWarning) as record:
        selector = TeachingSetSelector(WarningClassifier(), reference="full", random_state=0).fit(
            X, y
        )
    messages = [str(warning.message) for warning in record if warning.category is UserWarning]
    assert messages == [f"{len(selector.sample_indices_)} samples"]


def test_selector_as_intermediate_pipeline_step_warns_with_alternatives(make_dataset):
    X, y, *_ = make_dataset(300)
    with pytest.warns(UserWarning, match=r"drops no rows.*Selector\(SVC\(\)\).*TeachingSetSampler"):
        pipeline = make_pipeline(TeachingSetSelector(SVC()), SVC()).fit(X, y)
    assert pipeline[-1].shape_fit_ == (len(X), 1)
