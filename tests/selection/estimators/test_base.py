"""What the estimators share: forwarded attributes, `score` and serialization with skops."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_friedman1
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.metrics import accuracy_score, d2_tweedie_score, log_loss, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

from skteach import TeachingSetRegressor, TeachingSetSampler, TeachingSetSelector


def test_only_existing_learner_attributes_are_forwarded(make_dataset):
    X, y, *_ = make_dataset(300)
    selector = TeachingSetSelector(LogisticRegression())
    with pytest.raises(NotFittedError):
        selector.coef_  # noqa: B018
    assert selector.fit(X, y).intercept_ is selector.estimator_.intercept_
    assert not hasattr(selector, "feature_importances_")


def test_selector_score_delegates_to_learner(make_dataset):
    X, y, *_ = make_dataset(200)
    learner = GridSearchCV(LogisticRegression(), {"tol": [1e-3]}, scoring="neg_log_loss", cv=2)
    model = TeachingSetSelector(learner, tol=0.3, random_state=0).fit(X, y)
    assert model.score(X, y) == pytest.approx(-log_loss(y, model.estimator_.predict_proba(X)))


@pytest.mark.parametrize("is_routed", [False, True])
@pytest.mark.parametrize("is_pipeline", [False, True])
def test_regressor_score_delegates_to_learner(is_pipeline, is_routed):
    X, y = make_friedman1(800, 5, noise=0.1, random_state=0)
    y = y**2 / 20  # Skewed, so that D² and R² differ.
    learner = (
        make_pipeline(StandardScaler(), PoissonRegressor()) if is_pipeline else PoissonRegressor()
    )
    with config_context(enable_metadata_routing=is_routed):
        model = TeachingSetRegressor(learner, tol=0.1, random_state=0).fit(X, y)
        for weights in (None, np.linspace(1, 2, len(y))):
            expected = d2_tweedie_score(y, model.predict(X), sample_weight=weights, power=1)
            assert model.score(X, y, weights) == pytest.approx(expected)
    assert model.score(X, y) != pytest.approx(r2_score(y, model.predict(X)), abs=1e-3)


def test_score_defaults_to_accuracy_if_learner_has_no_score(make_dataset):
    class MinimalClassifier:
        def fit(self, X, y):
            self.model = LogisticRegression().fit(X, y)

        def predict(self, X):
            return self.model.predict(X)

    X, y, *_ = make_dataset(200)
    model = TeachingSetSelector(MinimalClassifier(), tol=0.3, random_state=0).fit(X, y)
    assert model.score(X, y) == accuracy_score(y, model.predict(X))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    "estimator_class, last_step",
    [(TeachingSetSelector, SVC()), (TeachingSetSampler, SVC()), (TeachingSetRegressor, SVR())],
)
def test_skops_requires_trusting_only_public_class(estimator_class, last_step, method):
    X, y = make_classification(600, 4, random_state=0)
    X = pd.DataFrame({"size": X[:, 0], "word": np.where(y, "yes", "no")})
    encoder = make_column_transformer((OneHotEncoder(), ["word"]), ("passthrough", ["size"]))
    model = getattr(estimator_class(make_pipeline(encoder, last_step), random_state=0), method)(
        X, y
    )
    serialized = skops.io.dumps(model)
    trusted = skops.io.get_untrusted_types(data=serialized)
    learner_types = skops.io.get_untrusted_types(data=skops.io.dumps(model.estimator_))
    assert set(trusted) - set(learner_types) == {f"skteach.{estimator_class.__name__}"}
    loaded = skops.io.loads(serialized, trusted=trusted)
    for estimator in (model, loaded):
        estimator.partial_fit(X, y)
    np.testing.assert_array_equal(loaded.estimator_.predict(X), model.estimator_.predict(X))


def test_subclass_may_have_other_parameters(make_dataset):
    class BudgetSelector(TeachingSetSelector):
        def __init__(self, budget=30):
            super().__init__(max_samples=budget, random_state=0)
            self.budget = budget

    assert len(BudgetSelector().fit(*make_dataset(300)[:2]).sample_indices_) <= 30


def test_previous_model_predicts_during_refit(make_dataset):
    X, y, *_ = make_dataset(200)
    selector = TeachingSetSelector(LogisticRegression(), tol=0.2, random_state=0).fit(X, y)
    expected, predictions = selector.predict(X), []

    def predict_and_score(model, X_scored, y_scored):
        predictions.append(selector.predict(X))
        return model.score(X_scored, y_scored)

    selector.set_params(scoring=predict_and_score).fit(X[:, :4], y)
    np.testing.assert_array_equal(np.unique(predictions, axis=0), [expected])
