"""A fitted `estimator_` converts with skl2onnx, and gives the same predictions in onnxruntime."""

import numpy as np
import pytest
from onnxruntime import InferenceSession
from skl2onnx import to_onnx
from sklearn.svm import SVC

from skteach import TeachingSetRegressor, TeachingSetSelector


@pytest.mark.parametrize("n_classes", [2, 3])
def test_fitted_svc_converts_to_onnx(make_dataset, n_classes):
    X, y, X_test, _ = make_dataset(2500, n_classes)
    model = TeachingSetSelector(SVC(), strategy="support").fit(X, y).estimator_
    X_test = X_test.astype(np.float32)
    session = InferenceSession(to_onnx(model, X_test[:1]).SerializeToString())
    assert np.mean(session.run(None, {"X": X_test})[0] == model.predict(X_test)) > 0.999


@pytest.mark.parametrize("strategy", ["adaptive", "support"])
def test_fitted_svr_converts_to_onnx(make_dataset, strategy):
    X, y, X_test, _ = make_dataset(2500)
    model = TeachingSetRegressor(strategy=strategy, tol=0.05, random_state=0).fit(X, y)
    X_test = X_test.astype(np.float32)
    session = InferenceSession(to_onnx(model.estimator_, X_test[:1]).SerializeToString())
    predictions = session.run(None, {"X": X_test})[0].ravel()
    np.testing.assert_allclose(predictions, model.predict(X_test), atol=1e-3)
