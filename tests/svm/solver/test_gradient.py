"""Gradient updates and the block's kernel matrix, against explicit matrix products."""

import numpy as np
import pytest
from sklearn.svm import SVC

from skteach._svm.kernels import Kernel
from skteach._svm.solver.gradient import subtract_kernel_product
from skteach._svm.solver.gram import BlockGram
from svm_helpers import CONVERTERS, DEFAULT_RESOURCES, compute_gram, make_mixed_features


@pytest.fixture(params=CONVERTERS)
def kernel_problem(request):
    X = request.param(make_mixed_features(1300))
    kernel = Kernel.from_estimator(SVC(), 0.1, X)
    return kernel, kernel.prepare_points(X), compute_gram(SVC(), X, 0.1)


@pytest.mark.parametrize("n_vectors", [0, 1, 7, 1100])
def test_product_matches_explicit_product(kernel_problem, n_vectors):
    (kernel, points, K), rng = kernel_problem, np.random.default_rng(0)
    rows, coef, total = (
        rng.permutation(len(K))[:n_vectors],
        rng.normal(size=n_vectors),
        np.ones(len(K)),
    )
    subtract_kernel_product(total, kernel, coef, points[rows], points, DEFAULT_RESOURCES)
    np.testing.assert_allclose(total, 1 - coef @ K[rows], atol=1e-10)


def test_block_matrix_is_correct_after_any_exchange_of_samples(kernel_problem):
    (kernel, points, K), rng = kernel_problem, np.random.default_rng(0)
    gram = BlockGram(kernel)
    for size, n_candidates in (600, 1300), (600, 700), (600, 650), (600, 600), (600, 600), (9, 9):
        requested = rng.permutation(n_candidates)[:size]
        indices = gram.update(points, requested, DEFAULT_RESOURCES)
        assert sorted(indices) == sorted(requested)
        np.testing.assert_allclose(gram.matrix, K[np.ix_(indices, indices)], atol=1e-12)
