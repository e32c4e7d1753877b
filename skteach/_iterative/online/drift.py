"""Two tests for concept drift, which show that the target of a stream is out of date."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import row_norms

from skteach._iterative.linear.arrays import Floats, Matrix, dot_outputs, to_dense

# The lengths of the exponential windows, in samples. Short windows detect abrupt drift, and long
# windows detect gradual drift.
WINDOW_SIZES = 32.0 * 4.0 ** np.arange(6)
# Drift is detected if the alignment of the gradients is this number of standard errors above zero.
Z_THRESHOLD = 3.0
# Drift tends to continue, so the effective number of past samples is reduced by this extra factor.
DRIFT_DISCOUNT = 0.25
# A chunk is split into interleaved blocks that are compared with each other, so that drift can be
# detected from one chunk, before the target is updated with it.
MAX_BLOCKS = 6
MIN_BLOCK_SIZE = 4
# More features than this are projected to this number, which bounds the size of the stored sums.
SKETCH_SIZE = 64
# ErrorRateTest fails if the log odds of the lowest half of the classes sum to more than this.
LOG_ODDS_THRESHOLD = 8.0
# The approximate number of recent samples from which a class's baseline error rate is estimated.
ERROR_RATE_WINDOW = 500


class GradientDriftTest(NamedTuple):
    """Tests whether the gradients of consecutive samples at the target are aligned.

    On a stationary stream they are uncorrelated. After drift, each has a positive inner product
    (its *alignment*) with the sum of the previous ones. The mean alignment estimates the squared
    norm of the mean gradient. For a target fitted on ``n`` samples, that is the squared norm of
    one sample's gradient divided by ``n``, so it also gives an effective number of past samples.
    """

    # Exponentially weighted sums, of shape (n_windows, n_outputs, n_sketch_features + 1).
    gradient_sums: Floats
    # Of shape (5, n_windows). The rows are exponentially weighted sums of: the alignments, their
    # squares, the number of sample pairs in them, the number of samples, and the squared norms.
    statistics: Floats

    @classmethod
    def from_shape(cls, n_features: int, n_outputs: int) -> Self:
        n_windows, n_columns = len(WINDOW_SIZES), min(n_features, SKETCH_SIZE) + 1
        return cls(np.zeros((n_windows, n_outputs, n_columns)), np.zeros((5, n_windows)))

    def add_noise(self, sketch: Floats, gradient_scale: float) -> GradientDriftTest:
        """Return the test with noise in `gradient_sums`, so that a pickle reveals no sample.

        The noise is a mixture of the samples in `sketch`, because noise from a seeded generator
        could be regenerated and subtracted.
        """
        n_windows, n_outputs, _ = shape = self.gradient_sums.shape
        phases = np.arange(1, n_windows * n_outputs + 1)[:, np.newaxis] * row_norms(sketch, True)
        noise = np.sin(phases) @ sketch * (gradient_scale * (WINDOW_SIZES[0] / len(sketch)) ** 0.5)
        return GradientDriftTest(self.gradient_sums + noise.reshape(shape), self.statistics)

    def scale_by(self, factor: float) -> GradientDriftTest:
        """Return the test with the weight of every sample multiplied by `factor`."""
        degrees = np.c_[[2, 4, 2, 1, 1]]  # Of each row of `statistics`, in the sample weights.
        statistics = self.statistics * factor**degrees
        return GradientDriftTest(factor * self.gradient_sums, statistics)

    def add_samples(
        self, sketch: Floats, output_gradients: Floats, penalty: Floats, min_variance: float
    ) -> GradientDriftTest:
        """Return the test after a chunk. `sketch` and `penalty` come from `sketch_samples`.

        `min_variance` is a lower bound on the variance of an output gradient. Between two samples
        of a rare class, all gradients are small and aligned, which would otherwise look like drift.
        """
        sums, statistics = self
        n_blocks = min(MAX_BLOCKS, 1 + len(sketch) // MIN_BLOCK_SIZE)
        for start in range(n_blocks):
            block, gradients = sketch[start::n_blocks], output_gradients[:, start::n_blocks]
            projections = sums @ block.T
            alignments = dot_outputs(projections.swapaxes(0, 1), gradients)
            alignments += sums.reshape(len(WINDOW_SIZES), -1) @ penalty.reshape(-1, 1)
            increments = np.empty(statistics.shape)
            increments[0] = alignments.sum(axis=1)
            increments[1] = (alignments * alignments).sum(axis=1)
            if min_variance:
                lower_bound = min_variance * (projections * projections).sum(axis=(1, 2))
                np.maximum(increments[1], lower_bound, out=increments[1])
            increments[2] = len(block) * statistics[3]
            increments[3] = len(block)
            increments[4] = np.vdot(gradients, gradients * np.einsum("ij,ij->i", block, block))
            decay = _compute_decay(len(block))
            statistics = statistics * decay + increments
            sums = sums * decay[3, :, None, None] + np.dot(gradients, block)
            sums += len(block) * penalty
        return GradientDriftTest(sums, statistics)

    def estimate_effective_samples(self) -> float:
        """Return an upper bound on the effective number of past samples; infinity without drift."""
        bound = np.inf
        for alignment, variance, n_pairs, n_samples, squared_norms in self.statistics.T.tolist():
            if alignment > Z_THRESHOLD * variance**0.5:
                n_effective = squared_norms / n_samples * n_pairs / alignment
                # Grouped samples, such as the digits of one writer, are slightly aligned without
                # drift. So a window counts only if it has more samples than that estimate.
                if n_effective < n_samples:
                    bound = min(bound, DRIFT_DISCOUNT * n_effective)
        return bound


class ErrorRateTest(NamedTuple):
    """Page's CUSUM test, for each class, of whether recall fell to half that of random guessing.

    It needs about a dozen samples, whereas `GradientDriftTest` needs about ``n_features``.
    """

    n_samples: Floats  # An exponentially weighted count for each class.
    n_errors: Floats  # The same for the target's errors, before it is updated with the sample.
    log_odds: Floats  # The log-likelihood ratio of failure against the baseline error rate.

    @classmethod
    def from_shape(cls, n_classes: int) -> Self:
        """Return the initial test, whose baseline is the error rate of random guessing."""
        n_errors = np.full(n_classes, 2 - 2 / n_classes)
        return cls(np.full(n_classes, 2.0), n_errors, np.zeros(n_classes))

    def add_counts(self, n_samples: Floats, n_errors: Floats) -> ErrorRateTest:
        failure_recall = 0.5 / len(n_samples)  # Half the recall of random guessing.
        error_rate = np.minimum((self.n_errors + 0.5) / (self.n_samples + 1), 1 - failure_recall)
        increments = n_errors * np.log((1 - failure_recall) / error_rate)
        increments += (n_samples - n_errors) * np.log(failure_recall / (1 - error_rate))
        decay = ERROR_RATE_WINDOW / (ERROR_RATE_WINDOW + n_samples)
        return ErrorRateTest(
            decay * self.n_samples + n_samples,
            decay * self.n_errors + n_errors,
            np.maximum(self.log_odds + increments, 0),
        )

    def has_failed(self) -> bool:
        """Return True if most classes fail. A run of one difficult class is not enough."""
        log_odds = sorted(self.log_odds.tolist())
        return sum(log_odds[: (len(log_odds) + 1) // 2]) > LOG_ODDS_THRESHOLD


def sketch_samples(
    X: Matrix, penalty: Floats, center: Floats, scales: Floats, constant_feature: float
) -> tuple[Floats, Floats]:
    """Standardize `X` and project it to at most ``SKETCH_SIZE`` features, plus the constant one.

    Also return `penalty`, the L2 penalty's gradient with one row for each output, in that space.
    """
    n_samples, n_features = X.shape
    vectors = np.concatenate([center[np.newaxis], penalty])
    if n_features <= SKETCH_SIZE:
        sketch, vectors = to_dense(X) / scales, vectors / scales
    else:
        # Summing adjacent features with random signs preserves inner products in expectation.
        signs, group_starts = _make_projection(n_features)
        factors = signs / scales
        vectors = np.add.reduceat(vectors * factors, group_starts, axis=1)
        if isinstance(X, np.ndarray):
            sketch = np.add.reduceat(X * factors, group_starts, axis=1)
        else:
            groups = np.searchsorted(group_starts, X.indices, side="right") - 1
            entries = X.data * factors[X.indices], groups, X.indptr
            sketch = sparse.csr_array(entries, shape=(n_samples, SKETCH_SIZE)).toarray()
    result = np.zeros((n_samples + len(penalty), sketch.shape[1] + 1))
    result[:n_samples, :-1] = sketch - vectors[0]
    result[:n_samples, -1] = constant_feature
    result[n_samples:, :-1] = vectors[1:]
    return result[:n_samples], result[n_samples:]


@lru_cache(maxsize=2)
def _make_projection(n_features: int) -> tuple[NDArray, NDArray]:
    # Pickled sums depend on these signs, and RandomState is stable across NumPy releases.
    signs = np.random.RandomState(0).choice([-1.0, 1.0], n_features)
    return signs, np.arange(SKETCH_SIZE) * n_features // SKETCH_SIZE


@lru_cache(maxsize=4)
def _compute_decay(n_samples: int) -> Floats:
    """Return the factors by which `GradientDriftTest.statistics` decays over `n_samples`."""
    return np.exp(-n_samples / WINDOW_SIZES * np.c_[[1, 2, 1, 1, 1]])
