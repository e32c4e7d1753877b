"""The randomized set-cover rule of Dasgupta et al. (2019), which turns weights into a batch."""

import numpy as np
from numpy.typing import NDArray


class CoverWeights:
    """Each sample's weight w(x) and threshold T(x). It is selected once w(x) exceeds T(x).

    The thresholds are exponential with `rate`, the paper's lambda. These weights only steer the
    selection, and are unrelated to ``sample_weight``.
    """

    def __init__(self, n_samples: int, rate: float, rng: np.random.Generator) -> None:
        self.n_samples, self.n_doublings, self._rng = n_samples, 0, rng
        self.reset(rate)

    def reset(self, rate: float) -> None:
        """Start from equal weights that sum to 1, and draw new thresholds."""
        self.rate = rate
        self.weights = np.full(self.n_samples, 1 / self.n_samples)
        self.thresholds = self._rng.exponential(1 / rate, self.n_samples)

    def double_weights(self, indices: NDArray) -> NDArray:
        """Double the weights of `indices` until they sum to 1, and return those selected by it."""
        if self.weights[indices].sum() >= 1:
            return indices[:0]
        while self.weights[indices].sum() < 1:
            self.weights[indices] *= 2
            self.n_doublings += 1
        return indices[self.weights[indices] > self.thresholds[indices]]

    def draw_batch(self, indices: NDArray, priorities: NDArray, batch_size: int) -> NDArray:
        """Raise the weights of `indices` at the rates `priorities` until a batch is selected."""
        # The offset selects samples of priority 0 last, in random order.
        rates = priorities / max(priorities.max(), 1e-300) + 1e-12
        crossing_times = (self.thresholds[indices] - self.weights[indices]) / rates
        earliest = np.argsort(crossing_times)[:batch_size]
        self.weights[indices] += rates * max(0, crossing_times[earliest[-1]])
        return indices[earliest]
