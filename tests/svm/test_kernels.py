"""The value of ``gamma``, and kernel matrices against those of scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from skteach._svm.kernels import KERNEL_NAMES, Kernel, check_matrix, resolve_gamma
from svm_helpers import CONVERTERS, compute_gram, make_mixed_features, to_low_density_csr


@pytest.mark.parametrize(
    "convert", [np.asarray, to_low_density_csr, lambda X: (X + 9).astype("u1")]
)
@pytest.mark.parametrize("gamma", ["scale", "auto", 0.5])
def test_gamma_matches_svc(make_dataset, gamma, convert):
    X, y, *_ = make_dataset(100)
    expected = SVC(gamma=gamma).fit(convert(X), y)._gamma
    assert resolve_gamma(gamma, check_matrix(convert(X))) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_gamma_is_independent_of_blas_thread_count(seed):
    X = np.random.default_rng(seed).random((500, 200))
    expected = resolve_gamma("scale", X)
    with threadpool_limits(2):
        assert resolve_gamma("scale", X) == expected


@pytest.mark.parametrize("convert", CONVERTERS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", KERNEL_NAMES)
def test_kernel_matrix_is_within_its_error_bound(name, dtype, convert):
    X, svc = make_mixed_features(300), SVC(kernel=name, coef0=-0.5)
    X[:200, 5] = 0  # A feature that only new samples have.
    X = convert(X)
    kernel = Kernel.from_estimator(svc, 0.1, X[:200], keep_intercept=True)
    left, right = kernel.prepare_points(X[:200], dtype), kernel.prepare_points(X, dtype)
    assert left.dense.shape[1] < 12 and left.entry_counts.any()
    errors = np.abs(kernel(left, right) - compute_gram(svc, X, 0.1)[:200])
    assert (errors <= kernel.bound_error(left)[:, None] + kernel.bound_error(right) + 1e-14).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_exponential_has_full_precision(dtype):
    X = np.r_[0, np.logspace(-15, 1, 100_000)][:, None]
    kernel = Kernel.from_estimator(SVC(), 0.7, X[:1])
    points = kernel.prepare_points(X, dtype)
    values = kernel(points[:1], points)[0]
    expected = np.exp2(-points.half_norms.astype(np.float64).clip(max=86))
    np.testing.assert_allclose(values, expected, rtol=2 * np.finfo(dtype).eps)
    assert values.max() == values[0] == 1


def test_kernel_matrix_is_independent_of_container():
    X, matrices = make_mixed_features(300), []
    for each in (X, sparse.csr_array(X), sparse.csr_matrix(X)):
        kernel = Kernel.from_estimator(SVC(), 0.1, each)
        points = kernel.prepare_float32_points(each)
        matrices.append(kernel(points, points))
    assert all(np.array_equal(matrix, matrices[0]) for matrix in matrices)


def test_unsorted_sparse_indices_give_same_kernel_and_are_not_modified():
    X = sparse.csr_array(make_mixed_features(100))[:, ::-1][:, np.roll(np.arange(48), 7)]
    indices, kernel = X.indices.copy(), Kernel.from_estimator(SVC(), 0.1, X)
    points = kernel.prepare_points(X)
    assert not X.has_sorted_indices and np.array_equal(X.indices, indices)
    np.testing.assert_allclose(kernel(points, points), compute_gram(SVC(), X, 0.1), atol=1e-12)
