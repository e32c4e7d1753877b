"""The estimators inside scikit-learn's model selection and feature selection."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from skteach import TeachingSetRegressor, TeachingSetSelector


def test_grid_search_over_pipeline(make_dataset):
    X, y, X_test, y_test = make_dataset(600)
    grid = {
        "teachingsetselector__tol": [0.01, 0.05],
        "teachingsetselector__strategy": ["adaptive", "set_cover", "support"],
        "teachingsetselector__estimator__C": [1, 10],
    }
    pipeline = make_pipeline(StandardScaler(), TeachingSetSelector(SVC(), random_state=0))
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.score(X_test, y_test) > SVC().fit(X, y).score(X_test, y_test) - 0.03


def test_cross_validation_clone_and_pickle(make_dataset):
    X, y, X_test, _ = make_dataset()
    selector = TeachingSetSelector(random_state=0)
    assert cross_val_score(selector, X, y, cv=3).mean() > 0.9
    expected = clone(selector).fit(X, y).predict(X_test)
    for method in (selector.fit, selector.fit_resample):
        method(X, y)
        np.testing.assert_array_equal(
            pickle.loads(pickle.dumps(selector)).predict(X_test), expected
        )


@pytest.mark.parametrize(
    "model",
    [
        TeachingSetSelector(LogisticRegression()),
        TeachingSetSelector(DecisionTreeClassifier(max_depth=3)),
        TeachingSetSelector(SVC(kernel="linear"), strategy="support"),
        TeachingSetRegressor(Ridge()),
    ],
)
def test_feature_selection_finds_informative_features(model):
    X = np.random.default_rng(0).normal(size=(1200, 6))
    y, model = (X[:, 1] > X[:, 4]).astype(int), model.set_params(random_state=0)
    for feature_selector in (RFE(model, n_features_to_select=2, step=2), SelectFromModel(model)):
        assert feature_selector.fit(X, y).get_support(indices=True).tolist() == [1, 4]
