"""Teachers that work in a different feature space from the student."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, StandardScaler

from skteach import ImitationTeacherSGD, OmniscientTeacherSGD, SurrogateTeacherSGD


@pytest.mark.parametrize(
    "transformer",
    [
        PCA(),
        FunctionTransformer(lambda X: X @ np.random.default_rng(0).normal(size=(6, 6))),
        FunctionTransformer(lambda X: 1e4 * X + 1e3),
        FunctionTransformer(lambda X: sparse.csr_array(np.tile(X, 50))),
        PolynomialFeatures(2),
    ],
    ids=["rotated", "mapped", "rescaled", "wide and sparse", "nonlinear"],
)
@pytest.mark.parametrize("estimator_class", [ImitationTeacherSGD, SurrogateTeacherSGD])
def test_features_that_span_student_features_add_few_steps(
    estimator_class, transformer, make_dataset
):
    X, y = make_dataset(3)
    settings = {"eta0": 0.01, "tol": 0.2, "max_iter": 2000, "random_state": 0}
    start = np.random.default_rng(0).normal(size=(3, 6))
    start -= start.mean(axis=0)

    def count_steps(student):
        distances = student.set_params(**settings).fit(X, y, coef_init=start).history_["distance"]
        return np.flatnonzero(distances < 0.3 * distances[0])[0]

    assert count_steps(estimator_class(teacher_features=transformer)) <= 1.3 * count_steps(
        estimator_class()
    )


def test_lower_dimensional_features_reach_omniscient_score(make_dataset):
    X, y = make_dataset(2)
    X = np.c_[X, X @ np.ones((6, 2))]
    student = ImitationTeacherSGD(teacher_features=PCA(6), random_state=0).fit(X, y)
    assert student.score(X, y) == pytest.approx(
        OmniscientTeacherSGD().fit(X, y).score(X, y), abs=0.01
    )


def test_teacher_features_are_cloned(make_dataset):
    scaler = StandardScaler()
    ImitationTeacherSGD(teacher_features=scaler, max_iter=2, tol=0).fit(*make_dataset(2))
    assert not hasattr(scaler, "mean_")


def test_teacher_features_receive_feature_names(make_dataset):
    X, y = make_dataset(2)
    frame = pd.DataFrame(X, columns=list("abcdef"))
    transformer = make_column_transformer((StandardScaler(), list("fedcba")))
    with_names = ImitationTeacherSGD(teacher_features=transformer, max_iter=30, tol=0).fit(frame, y)
    assert_allclose(with_names.coef_, ImitationTeacherSGD(max_iter=30, tol=0).fit(X, y).coef_)


def test_teacher_features_are_not_fitted_on_zero_weight_chunk(make_dataset):
    X, y = make_dataset(2)
    student = ImitationTeacherSGD(teacher_features=PCA(5), max_iter=20, random_state=0)
    expected = clone(student).partial_fit(X, y, [0, 1])
    student.partial_fit(X[:2], y[:2], [0, 1], sample_weight=np.zeros(2)).partial_fit(X, y)
    assert_array_equal(student.coef_, expected.coef_)


@pytest.mark.parametrize("eta_v", ["auto", 0.05])
def test_teacher_features_are_refitted_only_after_parameter_change(eta_v, make_dataset):
    X, y = make_dataset(2)
    student = ImitationTeacherSGD(max_iter=5, tol=0, eta_v=eta_v).partial_fit(X, y, [0, 1])
    for change, n_features in [
        ({"teacher_features": PCA(5, tol=0.5)}, 5),
        ({"teacher_features__n_components": 3}, 3),
        ({"teacher_features": PCA(4)}, 4),
    ]:
        student.set_params(**change).partial_fit(X, y)
        student = pickle.loads(pickle.dumps(student)).partial_fit(X + 1, y)
        assert student._stream_state["fitted_transformer"].n_components_ == n_features
        assert_allclose(student._stream_state["fitted_transformer"].mean_, 0, atol=1e-9)
    assert student.set_params(teacher_features=None).partial_fit(X, y).n_iter_ == 5
