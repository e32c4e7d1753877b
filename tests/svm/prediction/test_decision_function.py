"""The detection of near ties."""

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

from skteach._svm.model import SVMModel
from skteach._svm.prediction.decision_function import DecisionFunction


def test_tie_tolerance_is_independent_of_class_count():
    X, y = make_blobs(1000, centers=100, random_state=0)
    for n_classes in (2, 100):
        mask = y < n_classes
        function = DecisionFunction(SVMModel.from_estimator(SVC(gamma=1e-6).fit(X[mask], y[mask])))
        points, off_diagonal = (
            function.kernel.prepare_points(X[:2]),
            1 - np.eye(n_classes)[..., None],
        )
        assert function.is_near_tie(off_diagonal * [1e-12, 1e-7], points).tolist() == [True, False]
