"""Estimators that are given as ``target``."""

import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from iterative_helpers import assert_raises_without_change
from skteach import OmniscientTeacherSGD, OmniscientTeacherSGDRegressor


def test_invalid_target_estimators_are_rejected(make_dataset):
    X, y = make_dataset(3)
    frame = pd.DataFrame(X, columns=list("abcdef"))
    for message, target, parameters in [
        ("no coef_", DecisionTreeClassifier(), {}),
        ("must be a classifier", Ridge(), {}),
        ("of the classes", FrozenEstimator(LogisticRegression().fit(X, y + 1)), {}),
        ("has shape", FrozenEstimator(LogisticRegression().fit(X[:, :2], y)), {}),
        ("columns", FrozenEstimator(LogisticRegression().fit(frame[list("fedcba")], y)), {}),
        ("outputs are not", SVC(kernel="linear"), {}),
        ("outputs are not", SVC(kernel="linear", decision_function_shape="ovo"), {}),
        ("fit_intercept=False", LogisticRegression(), {"fit_intercept": False}),
        ("does not accept sample_weight", NearestCentroid(), {"class_weight": {0: 2}}),
    ]:
        student = OmniscientTeacherSGD(target=target, **parameters)
        assert_raises_without_change(
            student, message, lambda student=student: student.fit(frame, y)
        )
    student = OmniscientTeacherSGDRegressor(target=PoissonRegressor())
    assert_raises_without_change(student, "outputs are not", lambda: student.fit(X, y))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_target_with_inconsistent_predict_is_rejected(make_dataset, n_classes):
    class InvertedClassifier(LogisticRegression):
        def predict(self, X):
            return self.classes_[::-1][super().predict(X)]

    X, y = make_dataset(n_classes)
    student = OmniscientTeacherSGD(target=InvertedClassifier())
    assert_raises_without_change(student, "outputs are not", lambda: student.fit(X, y))
    # XGBoost's coef_ excludes base_score, and has a different layout.
    boosted = XGBClassifier(booster="gblinear", base_score=0.9 if n_classes == 2 else None)
    student = OmniscientTeacherSGD(target=boosted)
    assert_raises_without_change(student, "outputs are not", lambda: student.fit(X, y))
