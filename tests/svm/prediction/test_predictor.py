"""`FastSVMPredictor` against the estimator that it wraps."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

from skteach import TeachingSetSelector
from skteach._svm.prediction.decision_function import DecisionFunction
from skteach._svm.prediction.predictor import FastSVMPredictor
from svm_helpers import CONVERTERS, SVC_VARIANTS


@pytest.mark.parametrize("convert", CONVERTERS)
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("svc", [*SVC_VARIANTS, SVC(decision_function_shape="ovo")])
def test_outputs_match_estimator(make_dataset, svc, n_classes, convert):
    X, y, X_test, _ = make_dataset(300, n_classes, class_sep=0.5)
    model, X_test = clone(svc).fit(convert(X), y), convert(X_test)
    predictor = FastSVMPredictor(model, n_jobs=None)
    np.testing.assert_array_equal(predictor.predict(X_test), model.predict(X_test))
    np.testing.assert_allclose(
        predictor.decision_function(X_test), model.decision_function(X_test), atol=1e-9
    )


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_ties_match_estimator(kernel, n_classes):
    corners = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]])[:n_classes] * 0.3
    model = SVC(kernel=kernel).fit(corners, np.arange(n_classes))
    grid = np.tile(np.mgrid[-20:21, -20:21].reshape(2, -1).T / 10, (30, 1))
    np.testing.assert_array_equal(FastSVMPredictor(model, None).predict(grid), model.predict(grid))


def test_calibration_does_not_resolve_ties_with_libsvm(monkeypatch):
    X, y = make_blobs(3000, cluster_std=5, random_state=0)
    sample_counts, original = [], SVC.decision_function
    monkeypatch.setattr(
        DecisionFunction, "is_near_tie", lambda _, __, points: np.ones(len(points), bool)
    )
    monkeypatch.setattr(
        SVC, "decision_function", lambda self, X: sample_counts.append(len(X)) or original(self, X)
    )
    selector = TeachingSetSelector(SVC(), strategy="support").fit(X, y)
    assert hasattr(selector, "predict_proba") and 0 < sum(sample_counts) < 50


def test_invalid_input_raises_estimator_error(make_dataset):
    X, y, X_test, _ = make_dataset(300, class_sep=0.5)
    predictor = FastSVMPredictor(SVC().fit(X, y), None)
    with pytest.raises(ValueError, match="trained on dense"):
        predictor.predict(sparse.csr_matrix(X_test))
    X_test[-1, -1] = np.inf
    with pytest.raises(ValueError, match="infinity"):
        predictor.predict(X_test)
