"""``fit_resample`` and ``transform`` of TeachingSetSelector."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from skteach import TeachingSetSelector

pytestmark = pytest.mark.filterwarnings("ignore:TeachingSet.* drops no rows")


def test_fit_resample_refits_and_returns_copy_of_samples(make_dataset):
    X, y, X_test, _ = make_dataset(500)
    selector = TeachingSetSelector(KNeighborsClassifier(), random_state=0).fit(X, 1 - y)
    X_selected, y_selected = selector.fit_resample(X, y)
    expected = KNeighborsClassifier().fit(X_selected, y_selected).predict(X_test)
    X_selected[:] = 0
    np.testing.assert_array_equal(selector.predict(X_test), expected)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "learner",
    [SVC(), SVC(decision_function_shape="ovo"), LogisticRegression(), DecisionTreeClassifier()],
)
def test_transform_returns_scores_with_feature_names(make_dataset, learner, n_classes):
    X, y, X_test, _ = make_dataset(300, n_classes)
    selector = TeachingSetSelector(learner, tol=0.05, random_state=0).fit(X, y)
    scores = selector.transform(X_test)
    assert scores.shape == (len(X_test), len(selector.get_feature_names_out()))
    method = (
        selector.predict_proba if hasattr(learner, "predict_proba") else selector.decision_function
    )
    np.testing.assert_array_equal(scores[:, -1], method(X_test).reshape(len(X_test), -1)[:, -1])
