"""Detection of label shift: the order of a stream depends on its labels.

A stream that is sorted by class or by regression target, or whose class distribution changes, also
triggers the drift tests. Its concept is unchanged, so the past samples must keep their weight.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from skteach._iterative.linear.arrays import Floats

# The size of the window of recent samples, which must be able to contain all common classes.
MIN_WINDOW_SIZE = 50
WINDOW_SIZE_PER_CLASS = 5
# A class has appeared or disappeared if its frequency has changed by this factor.
TURNOVER_FACTOR = 10
# Classes with a lower frequency than this can appear and disappear by chance.
MIN_COMMON_FREQUENCY = 0.1
# The significance level at which consecutive samples that lack some classes count as a burst.
BURST_P_VALUE = 0.005
# A change in the class distribution is label shift if the predictions show this fraction of it.
MIN_PREDICTED_FRACTION = 0.1
# A stream is sorted by regression target if the mean squared difference of consecutive labels is
# below these fractions of the label variance, and of the same statistic for the predictions. The
# second condition excludes smooth time series.
MAX_CHANGE_OVER_VARIANCE = 0.01
MAX_CHANGE_OVER_OUTPUT_CHANGE = 0.5


class ClassDistribution(NamedTuple):
    """The class counts of a stream. Arrays have the shape (n_classes,)."""

    recent_counts: Floats  # In an exponential window.
    earlier_counts: Floats  # The counts that have decayed out of that window.
    run_counts: Floats  # Of the last chunk. Consecutive chunks of the same single class accumulate.
    # The total frequency of the classes that have just appeared, or disappeared if that is more.
    turnover: float = 0.0
    # Whether the recent samples contain the stream's common classes, and more than one class.
    is_representative: bool = True
    predicted_excess: Floats | float = 0.0  # The target's predicted recent counts minus true ones.
    mean_weights: Floats | float = 1.0  # Of each class, in the last chunk that contained it.

    @classmethod
    def from_shape(cls, n_classes: int) -> Self:
        return cls(np.zeros(n_classes), np.zeros(n_classes), np.zeros(n_classes))

    @property
    def window_size(self) -> int:
        return max(MIN_WINDOW_SIZE, WINDOW_SIZE_PER_CLASS * len(self.recent_counts))

    @property
    def is_sorted(self) -> bool:
        """Whether `turnover` exceeds half of the samples, after at least one window."""
        return bool(self.turnover > 0.5 and self.earlier_counts.sum() >= self.window_size)

    def add_counts(
        self, counts: Floats, weight_sums: Floats | None, probabilities: Floats
    ) -> ClassDistribution:
        """Return the distribution after a chunk, given each class's count and sum of weights.

        `probabilities` are the target's, of shape (n_classes, n_samples), and need not sum to 1.
        """
        window_size, mean_weights = self.window_size, self.mean_weights
        decay = math.exp(-sum(counts.tolist()) / window_size)
        decay /= max(1, sum(self.recent_counts.tolist()) / window_size)
        recent = decay * self.recent_counts + counts
        earlier = self.earlier_counts + (1 - decay) * self.recent_counts
        appeared = disappeared = 0.0
        for new, old in zip(_normalize_counts(recent), _normalize_counts(earlier), strict=True):
            appeared += new * (new > TURNOVER_FACTOR * old)
            disappeared += old * (old > TURNOVER_FACTOR * new)
        turnover, run = max(appeared, disappeared), self.run_counts + counts
        if np.count_nonzero(run) > 1:
            run = counts
        is_representative = turnover < MIN_COMMON_FREQUENCY and not _is_burst(run, recent + earlier)

        if weight_sums is not None:
            # A target fitted with weights overestimates each class's probability by its weight.
            mean_weights = np.where(counts > 0, weight_sums / np.maximum(counts, 1), mean_weights)
            probabilities = probabilities / mean_weights[:, np.newaxis]
        predicted_counts = probabilities.dot(1 / probabilities.sum(axis=0))
        excess = decay * self.predicted_excess + (predicted_counts - counts)
        return ClassDistribution(
            recent, earlier, run, turnover, is_representative, excess, mean_weights
        )

    def is_unchanged(self) -> bool:
        """Return True if the recent counts are within one standard error of the expected ones."""
        expected = self._compute_expected_counts()
        change = self.recent_counts - expected
        # The two-sample chi-square statistic, compared with its mean under the null hypothesis.
        n_recent, n_earlier = sum(self.recent_counts.tolist()), sum(self.earlier_counts.tolist())
        chi_square = change.dot(change / expected) * n_earlier / (n_earlier + n_recent)
        return self.is_representative and chi_square <= len(expected) - 1

    def has_label_shift(self) -> bool:
        """Return True if the class counts have changed, and the target's predictions with them.

        Under concept drift the labels change but the predictions do not.
        """
        if not self.recent_counts.any() or self.is_unchanged():  # In regression the counts are 0.
            return False
        change = self.recent_counts - self._compute_expected_counts()
        predicted_change = change + self.predicted_excess
        return change.dot(predicted_change) > MIN_PREDICTED_FRACTION * change.dot(change)

    def compute_variance_deficit(self) -> float:
        """Return the variance of a class indicator over the stream, minus its recent variance."""
        n_classes = len(self.recent_counts)
        impurity = _compute_gini(self.recent_counts + self.earlier_counts) or 1 - 1 / n_classes
        return max(impurity - _compute_gini(self.recent_counts), 0) / n_classes

    def _compute_expected_counts(self) -> Floats:
        earlier = self.earlier_counts + 0.5  # A pseudocount, for classes that have not occurred.
        return earlier * (sum(self.recent_counts.tolist()) / sum(earlier.tolist()))


class LabelOrder(NamedTuple):
    """The differences between consecutive regression targets, and between their predictions."""

    # Moving averages of the last value of each chunk, so that no exact value is stored.
    last_label: float = 0.0
    last_output: float = 0.0
    # The mean squared differences between consecutive recent samples.
    label_change: float = 0.0
    output_change: float = 0.0
    # The statistics of the whole stream.
    n_samples: float = 0.0
    label_mean: float = 0.0
    label_variance: float = 0.0

    @property
    def is_sorted(self) -> bool:
        return self.label_change < min(
            MAX_CHANGE_OVER_VARIANCE * self.label_variance,
            MAX_CHANGE_OVER_OUTPUT_CHANGE * self.output_change,
        )

    def add_samples(self, labels: Floats, outputs: Floats) -> LabelOrder:
        chunk_size, mean, variance = len(labels), float(labels[0]), 0.0
        changes: Any = (mean - self.last_label) ** 2, (outputs[0] - self.last_output) ** 2
        if chunk_size > 1:
            mean, variance = float(labels.mean()), float(labels.var())
            changes = np.square(np.diff([labels, outputs])).mean(axis=1)
        fraction, shift = chunk_size / (self.n_samples + chunk_size), mean - self.label_mean
        rate = 1.0  # The weight of this chunk in the moving averages of the changes.
        if self.n_samples > 1:
            rate = max(fraction, 1 - math.exp(-chunk_size / MIN_WINDOW_SIZE))
        return LabelOrder(
            float(self.last_label + labels[-1]) / 2 if self.n_samples else float(labels[-1]),
            float(self.last_output + outputs[-1]) / 2,
            float(self.label_change + rate * (changes[0] - self.label_change)),
            float(self.output_change + rate * (changes[1] - self.output_change)),
            self.n_samples + chunk_size,
            self.label_mean + fraction * shift,
            (1 - fraction) * (self.label_variance + fraction * shift * shift) + fraction * variance,
        )


def _is_burst(run_counts: Floats, total_counts: Floats) -> bool:
    """Return True if a run lacks common classes significantly, or only one class has occurred."""
    counts, frequencies = run_counts.tolist(), _normalize_counts(total_counts)
    present = [frequency for frequency, count in zip(frequencies, counts, strict=True) if count]
    if sum(present) > 1 - MIN_COMMON_FREQUENCY:
        return present == [1.0]
    n_subsets = math.comb(len(counts), len(present))  # The Bonferroni correction.
    return math.log(n_subsets) + sum(counts) * math.log(sum(present)) < math.log(BURST_P_VALUE)


def _normalize_counts(counts: Floats) -> list[float]:
    # For a few classes, lists are several times faster than arrays.
    values = counts.tolist()
    total = sum(values) or 1.0
    return [value / total for value in values]


def _compute_gini(counts: Floats) -> float:
    return 1 - sum([frequency * frequency for frequency in _normalize_counts(counts)])
