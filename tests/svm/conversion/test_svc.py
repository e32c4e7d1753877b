"""An ``SVC`` that holds the solver's solution, against ``SVC.fit``."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

from skteach._svm.model import SVMModel
from svm_helpers import (
    fit_with_solver,
    to_low_density_csr,
)


@pytest.mark.parametrize("convert", [np.float32, sparse.csr_array, to_low_density_csr])
@pytest.mark.parametrize("sizes", [[200, 200], [150, 40, 30, 20], [20] * 12])
@pytest.mark.parametrize(
    "svc",
    [
        SVC(),
        SVC(kernel="linear", C=0.03),
        SVC(kernel="poly", degree=2, coef0=1, class_weight="balanced"),
        SVC(kernel="sigmoid", gamma=0.002, class_weight={1: 0.3}),
    ],
)
def test_converted_svc_matches_native_fit(force_working_sets, svc, sizes, convert):
    X, y = make_blobs(sizes, 5, cluster_std=5, random_state=0)
    X, weights = convert(X + 3), np.random.default_rng(0).uniform(0.5, 2, len(y))
    svc = clone(svc).set_params(decision_function_shape="ovo", tol=1e-5)
    expected = clone(svc).fit(X, y, sample_weight=weights)
    model = fit_with_solver(svc, X, y, weights, n_jobs=2)
    np.testing.assert_allclose(model.decision_function(X), expected.decision_function(X), atol=1e-3)
    assert model.get_params() == expected.get_params()
    assert vars(model).keys() == vars(expected).keys()
    for name, value in vars(expected).items():
        assert type(getattr(model, name)) is type(value) or name == "_gamma"
        assert (
            getattr(getattr(model, name), "dtype", 0) == getattr(value, "dtype", 0)
            or name == "_gamma"
        )


def test_output_mismatch_falls_back_to_native_fit(monkeypatch):
    X, y = make_blobs(300, 5, centers=3, cluster_std=5, random_state=0)
    to_libsvm = SVMModel.to_libsvm
    monkeypatch.setattr(SVMModel, "to_libsvm", lambda self: [-part for part in to_libsvm(self)])
    np.testing.assert_array_equal(
        fit_with_solver(SVC(), X, y).dual_coef_, SVC().fit(X, y).dual_coef_
    )
