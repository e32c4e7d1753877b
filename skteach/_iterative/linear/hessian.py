"""An approximate Hessian of a sum of losses, whose size is independent of the number of samples."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from skteach._iterative.linear.arrays import Floats, Indices, Matrix, to_dense

# The maximum number of matrix entries that are made dense at once.
MAX_BLOCK_ENTRIES = 2**20
# To prevent the reconstruction of a sample from a pickle, a feature's cross products are kept only
# if at least MIN_CONTRIBUTING_SAMPLES samples contribute to its variance. A small chunk cannot show
# how rare a value is, so N_PRIOR_SAMPLES samples of average variance are added to the count.
MIN_CONTRIBUTING_SAMPLES = 3
N_PRIOR_SAMPLES = 60
# Added to the total weight, so that the center is defined when all second derivatives are zero.
WEIGHT_EPSILON = 1e-6
# A lower bound on the weight of one output relative to the mean, which limits its Newton step.
MIN_RELATIVE_WEIGHT = 0.1


class Hessian(NamedTuple):
    """The moments of the samples, each weighted by the second derivative of its loss.

    All outputs use the same moments, multiplied by ``output_weights / total_weight``.
    """

    output_weights: Floats  # The sum of the second derivatives for each output.
    center: Floats  # The weighted mean of the samples, or zero if there is no intercept.
    sums_of_squares: Floats  # The diagonal of the weighted scatter matrix about the center.
    # The rest of that matrix, with zeros on the diagonal. None for a diagonal approximation.
    cross_products: Floats | None = None

    @classmethod
    def from_shape(cls, n_features: int, n_outputs: int) -> Self:
        """Return the Hessian of zero samples."""
        return cls(np.zeros(n_outputs), np.zeros(n_features), np.zeros(n_features))

    @property
    def total_weight(self) -> float:
        """The sum of the second derivatives, averaged over the outputs."""
        return sum(self.output_weights.tolist()) / len(self.output_weights) + WEIGHT_EPSILON

    def scale_by(self, factor: float) -> Hessian:
        weights, center, squares, products = self
        products = None if products is None else factor * products
        return Hessian(factor * weights, center, factor * squares, products)

    def select_features(self, indices: Indices) -> Hessian:
        """Return the diagonal approximation for the features at `indices`."""
        return Hessian(self.output_weights, self.center[indices], self.sums_of_squares[indices])

    def add_samples(
        self, X: Matrix, constant_feature: float, second_derivatives: Floats, max_features: int
    ) -> Hessian:
        """Return the Hessian with `X` added. It is diagonal if `X` has over `max_features`."""
        weights = second_derivatives[0]
        if len(second_derivatives) > 1:
            weights = second_derivatives.mean(axis=0)
        added_weights = second_derivatives.sum(axis=1)
        output_weights = self.output_weights + added_weights
        old_weight, new_weight = self.total_weight, sum(added_weights.tolist()) / len(added_weights)
        sums = weights @ X
        center = (old_weight * self.center + sums) * (constant_feature / (old_weight + new_weight))
        # Moving the center adds outer(shift, shift) to the scatter matrix of the earlier samples.
        shift = (self.center - center) * (old_weight - WEIGHT_EPSILON) ** 0.5
        is_diagonal = X.shape[1] > max_features
        if is_diagonal and sparse.issparse(X):
            squares = weights @ X.power(2) - center * (2 * sums - new_weight * center)
            squares = np.maximum(squares, 0)
        else:
            squares, max_squares, products = _compute_scatter(X, center, weights, is_diagonal)
        sums_of_squares = self.sums_of_squares + squares + shift * shift
        if is_diagonal:
            return Hessian(output_weights, center, sums_of_squares)

        products += shift[:, np.newaxis] * shift
        # If a feature varies in one sample only, as for a rare category, its cross products are
        # proportional to that sample's other features. They are dropped.
        prior = sums_of_squares * (N_PRIOR_SAMPLES * weights.max() / (old_weight + new_weight))
        rare_features = (MIN_CONTRIBUTING_SAMPLES * max_squares > squares + prior).nonzero()[0]
        if len(rare_features):
            products[rare_features] = products[:, rare_features] = 0
        products.flat[:: len(products) + 1] = 0
        if self.cross_products is not None:
            products += self.cross_products
        return Hessian(output_weights, center, sums_of_squares, products)

    def multiply_step(self, step: Floats) -> Floats:
        """Return the Hessian-vector product with `step`, which has the shape of a model."""
        output_weights, center, squares, products = self
        coef, result, total_weight = step[:-1], np.empty(step.shape), self.total_weight
        center_term = total_weight * (center.dot(coef) + step[-1])
        result[:-1] = squares[:, np.newaxis] * coef + center[:, np.newaxis] * center_term
        if products is not None:
            result[:-1] += products.dot(coef)
        result[-1] = center_term
        if len(output_weights) > 1:
            result *= output_weights / total_weight
        return result

    def make_preconditioner(
        self, ridge: float, constant_feature: float
    ) -> Callable[[Floats], Floats]:
        """Return a function that approximately solves ``(Hessian + ridge * I) step = gradient``."""
        output_weights, center, squares, products = self
        total_weight = self.total_weight
        relative_weights: Floats | float = 1.0
        if len(output_weights) > 1:
            relative_weights = np.maximum(output_weights / total_weight, MIN_RELATIVE_WEIGHT)
        # The 1e-10 terms keep rounding errors from being amplified in the null space of X.
        diagonal = squares * (1 + 1e-10) + ridge
        if not ridge:
            diagonal = squares + (1e-10 * squares.max() or 1.0)
        cholesky = None
        if products is not None:
            matrix = products.copy()
            matrix.flat[:: len(matrix) + 1] = diagonal
            cholesky = lapack.dpotrf(matrix.T, overwrite_a=True, clean=False)[0]

        def precondition(gradient: Floats) -> Floats:
            step = gradient / relative_weights
            centered = step[:-1] - center[:, np.newaxis] * step[-1]
            if cholesky is None:
                step[:-1] = centered / diagonal[:, np.newaxis]
            else:
                step[:-1] = lapack.dpotrs(cholesky, centered)[0]
            step[-1] = step[-1] * (constant_feature / total_weight) - center.dot(step[:-1])
            return step

        return precondition


def _compute_scatter(
    X: Matrix, center: Floats, weights: Floats, is_diagonal: bool
) -> tuple[Any, Any, Any]:
    """Return each feature's sum of squares, its largest term, and the weighted scatter matrix.

    If `is_diagonal`, the last two are not computed.
    """
    n_samples, n_features = X.shape
    if n_samples > 1 + MAX_BLOCK_ENTRIES // n_features:
        first, second = (
            _compute_scatter(X[half], center, weights[half], is_diagonal)
            for half in (slice(n_samples // 2), slice(n_samples // 2, None))
        )
        return first[0] + second[0], np.maximum(first[1], second[1]), first[2] + second[2]
    block = to_dense(X) - center
    block *= np.sqrt(weights)[:, np.newaxis]
    if is_diagonal:
        return np.einsum("ij,ij->j", block, block), 0.0, 0.0
    scatter = np.dot(block.T, block)
    block *= block
    return scatter.diagonal().copy(), block.max(axis=0), scatter
