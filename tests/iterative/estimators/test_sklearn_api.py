"""Compatibility of the six estimators with scikit-learn's API."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks, get_tags

from iterative_helpers import make_reference_solver
from skteach import ImitationTeacherSGDRegressor, OmniscientTeacherSGD

EXPECTED_FAILED_CHECKS = {
    f"check_sample_weight_equivalence_on_{estimator_class}_data": "A weight scales a step."
    for estimator_class in ("dense", "sparse")
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_estimator_checks(estimator):
    estimator, name = type(estimator)(max_iter=300), type(estimator).__name__
    estimator_checks.check_estimator(
        estimator, expected_failed_checks=EXPECTED_FAILED_CHECKS, on_skip=None
    )
    estimator_checks.check_dataframe_column_names_consistency(name, estimator)
    estimator_checks.check_param_validation(name, estimator)
    for check in (
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
    ):
        getattr(estimator_checks, check)(name, clone(estimator).set_params(max_iter=5))
    tags = get_tags(estimator)
    assert not (tags.classifier_tags or tags.regressor_tags).poor_score


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_default_score_matches_reference_solver(estimator, data):
    X, y = data
    expected = make_reference_solver(estimator, len(y)).fit(X, y).score(X, y)
    assert type(estimator)().fit(X, y).score(X, y) == pytest.approx(expected, abs=0.011)


@pytest.mark.parametrize("is_frozen", [False, True])
def test_grid_search_in_pipeline(estimator, make_dataset, is_frozen):
    X, y = make_dataset(2 if is_classifier(estimator) else 0)
    target = make_reference_solver(estimator, len(y))
    estimator.set_params(
        target=FrozenEstimator(target.fit(X, y)) if is_frozen else target, max_iter=15
    )
    teachings = ["pool", "random"] + ["synthesis"] * hasattr(estimator, "radius")
    grid = {"eta0": [1e-4, 0.1], "teaching": teachings, "batch_size": [1, 2]}
    step = type(estimator).__name__.lower()
    grid = {f"{step}__{name}": values for name, values in grid.items()}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), estimator), grid, cv=2, error_score="raise"
    )
    assert search.fit(X, y).best_score_ > 0.8
    assert_allclose(
        search.best_estimator_[-1].target_coef_, clone(target).fit(X, y).coef_, atol=1e-6
    )


def make_csr_with_duplicates(X):
    halves = sparse.csr_array(X / 2)
    return sparse.csr_array((halves.data.repeat(2), halves.indices.repeat(2), 2 * halves.indptr))


@pytest.mark.parametrize(
    "convert",
    [pd.DataFrame, pl.DataFrame, sparse.csc_matrix, make_csr_with_duplicates, np.asfortranarray]
    + [np.ndarray.tolist, np.float32, np.int8],
)
def test_fit_is_independent_of_container(estimator, data, convert):
    X, y = np.round(3 * data[0]), data[1]
    expected = clone(estimator).fit(X, y)
    estimator.fit(convert(X), y)
    assert_array_equal(estimator.teaching_indices_, expected.teaching_indices_)
    assert_allclose(estimator.coef_, expected.coef_, atol=1e-5)
    assert estimator.coef_.dtype == (np.float32 if convert is np.float32 else np.float64)


def test_fit_accepts_read_only_arrays(estimator, data):
    X, y = data
    first = clone(estimator).fit(X, y)
    arrays = X, y, first.coef_, first.intercept_, np.linspace(1, 2, len(y))
    target = first.target_coef_, first.target_intercept_
    for array in arrays + target:
        array.flags.writeable = False
    assert estimator.set_params(target=target).fit(*arrays).n_iter_ == 40


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    "make_params",
    [
        lambda copy: {"target": Ridge(copy_X=copy)},
        lambda copy: {"teacher_features": StandardScaler(copy=copy)},
        lambda copy: {"teacher_features": PCA(copy=copy, svd_solver="full")},
    ],
)
def test_in_place_subestimators_do_not_modify_input(make_params, method, container, make_dataset):
    X, y = make_dataset(0)
    students = []
    for copy in (True, False):
        pool = container(X + 2)
        student = ImitationTeacherSGDRegressor(
            max_iter=40, tol=0, random_state=0, **make_params(copy)
        )
        students.append(getattr(student, method)(pool, y).partial_fit(pool, y))
        assert_array_equal(pool, X + 2)
    assert_allclose(students[0].coef_, students[1].coef_)


def test_warm_start_resumes_from_previous_model(estimator, data):
    estimator.set_params(eta0=0.01, warm_start=True)
    expected = clone(estimator).set_params(max_iter=80).fit(*data)
    assert_allclose(estimator.fit(*data).fit(*data).coef_, expected.coef_)


@pytest.mark.parametrize("teacher", ["Omniscient", "Surrogate", "Imitation"])
def test_transform_returns_scores_with_feature_names(loss_case, teacher):
    make_estimator, X, y = loss_case
    frame = pd.DataFrame(X, index=np.arange(len(y)) + 7).add_prefix("x")
    student = make_estimator(teacher, max_iter=20, tol=0).set_output(transform="pandas")
    scores = student.fit_transform(frame, y)
    methods = ("predict_proba", "decision_function", "predict")
    expected = next(getattr(student, name) for name in methods if hasattr(student, name))(frame)
    n_scores = 3 if len(np.unique(y)) == 3 else 1
    assert_array_equal(scores, expected.reshape(len(y), -1)[:, -n_scores:])
    assert list(scores) == [f"{type(student).__name__.lower()}{i}" for i in range(n_scores)]
    assert scores.index.equals(frame.index)


def test_predict_proba_requires_log_loss():
    assert hasattr(OmniscientTeacherSGD(), "predict_proba")
    assert not hasattr(OmniscientTeacherSGD("hinge"), "predict_proba")
