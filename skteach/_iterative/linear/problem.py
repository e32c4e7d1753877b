"""The student's objective on a pool of labeled samples."""

from typing import NamedTuple

import numpy as np

from skteach._iterative.linear.arrays import ALL_SAMPLES, Floats, Indexer, Indices
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.losses import Loss


class Problem(NamedTuple):
    """The objective ``mean(weights * loss) + alpha / 2 * |coef|**2`` and its data."""

    features: Features
    labels: Floats
    weights: Floats | None  # None if all weights are 1.
    loss: Loss
    alpha: float
    is_regression: bool

    @property
    def n_samples(self) -> int:
        return self.labels.shape[1]

    @property
    def label_scale(self) -> float:
        """The standard deviation of the regression targets, or 1 in classification."""
        if not self.is_regression:
            return 1.0
        return float(self.labels.std() or np.abs(self.labels).max() or 1.0)

    @property
    def mean_weight(self) -> float:
        return 1.0 if self.weights is None else self.weights.mean()

    def select_samples(self, indices: Indices) -> Problem:
        return self._replace(
            features=self.features.select_samples(indices),
            labels=self.labels.take(indices, 1),
            weights=None if self.weights is None else self.weights[indices],
        )

    def compute_losses(self, outputs: Floats, indexer: Indexer = ALL_SAMPLES) -> Floats:
        """Return the weighted losses of the samples at `indexer`, given their outputs."""
        return self.apply_weights(self.loss.compute_loss(outputs, self.labels[:, indexer]), indexer)

    def compute_output_gradients(self, outputs: Floats, indexer: Indexer = ALL_SAMPLES) -> Floats:
        """Return the derivatives of `compute_losses` with respect to the outputs."""
        gradients = self.loss.compute_gradient(outputs, self.labels[:, indexer])
        return self.apply_weights(gradients, indexer)

    def apply_weights(self, values: Floats, indexer: Indexer = ALL_SAMPLES) -> Floats:
        """Multiply `values` in place by the weights of the samples at `indexer`."""
        if self.weights is not None:
            values *= self.weights[indexer]
        return values
