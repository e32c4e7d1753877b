"""The summary of a stream: the statistics that replace its past samples."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skteach._iterative.linear.arrays import Floats, Matrix, compute_outputs
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.hessian import Hessian
from skteach._iterative.linear.losses import (
    CLASSIFICATION_LOSSES,
    REGRESSION_LOSSES,
    PiecewiseLinearLoss,
    decode_classes,
    encode_classes,
)
from skteach._iterative.linear.problem import Problem
from skteach._iterative.online.drift import ErrorRateTest, GradientDriftTest, sketch_samples
from skteach._iterative.online.label_shift import ClassDistribution, LabelOrder
from skteach._persistence.iterative_state import Record, pack_record, unpack_record

# With more features than this, the stored Hessian is diagonal.
MAX_FULL_HESSIAN_FEATURES = 64
# A confidently misclassified sample has a gradient but almost no second derivative. The squared
# gradient estimates the same Hessian (the Fisher information), and is mixed in with this weight.
FISHER_WEIGHT = 0.3
# The absolute error is smoothed over this fraction of the mean absolute residual, which is a moving
# average over RESIDUAL_WINDOW samples.
SMOOTHING_FRACTION = 0.5
RESIDUAL_WINDOW = 30
# The maximum number of samples that are mixed into the initial noise of the gradient test.
MAX_NOISE_SAMPLES = 256


class StreamSummary(NamedTuple):
    """An immutable summary of the past samples, whose size is independent of their number."""

    n_samples: float  # The effective number, which drift reduces.
    mean_residual: float  # The mean absolute residual of recent samples; 0 in classification.
    median_sum_of_squares: float  # The median of the positive `hessian.sums_of_squares`.
    hessian: Hessian  # Of the quadratic approximation of the past losses, around the target.
    gradient_test: GradientDriftTest
    error_test: ErrorRateTest
    class_distribution: ClassDistribution
    label_order: LabelOrder

    @classmethod
    def from_shape(cls, n_features: int, n_outputs: int) -> Self:
        """Return the summary of zero samples."""
        n_classes = max(n_outputs, 2)
        return cls(
            n_samples=0.0,
            mean_residual=0.0,
            median_sum_of_squares=0.0,
            hessian=Hessian.from_shape(n_features, n_outputs),
            gradient_test=GradientDriftTest.from_shape(n_features, n_outputs),
            error_test=ErrorRateTest.from_shape(n_classes),
            class_distribution=ClassDistribution.from_shape(n_classes),
            label_order=LabelOrder(),
        )

    @classmethod
    def from_samples(cls, problem: Problem, target_outputs: Floats) -> StreamSummary:
        """Return the summary of samples whose target is already known."""
        summary = cls.from_shape(problem.features.X.shape[1], len(problem.labels))
        summary = summary.add_labels(problem, target_outputs)
        summary, _ = summary.add_losses(problem, target_outputs)
        return summary.add_noise(problem)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(
            record["n_samples"],
            record["mean_residual"],
            record["median_sum_of_squares"],
            Hessian(*unpack_record("hessian", record["hessian"])),
            GradientDriftTest(*unpack_record("gradient_test", record["gradient_test"])),
            ErrorRateTest(*unpack_record("error_test", record["error_test"])),
            ClassDistribution(*unpack_record("class_distribution", record["class_distribution"])),
            LabelOrder(*unpack_record("label_order", record["label_order"])),
        )

    @property
    def is_representative(self) -> bool:
        """Whether the recent labels are representative of the whole stream."""
        return self.class_distribution.is_representative and not self.label_order.is_sorted

    @property
    def is_sorted(self) -> bool:
        """Whether the stream is clearly sorted by ``y``."""
        return self.class_distribution.is_sorted or self.label_order.is_sorted

    def scale_by(self, factor: float) -> StreamSummary:
        """Return the summary with the weight of the past samples multiplied by `factor`."""
        earlier_counts = factor * self.class_distribution.earlier_counts
        return self.scale_hessian(factor)._replace(
            n_samples=factor * self.n_samples,
            # Drift tends to continue, so the statistics that detected it are reduced much less.
            gradient_test=self.gradient_test.scale_by(factor**0.25),
            class_distribution=self.class_distribution._replace(earlier_counts=earlier_counts),
        )

    def scale_hessian(self, factor: float) -> StreamSummary:
        median = factor * self.median_sum_of_squares
        return self._replace(median_sum_of_squares=median, hessian=self.hessian.scale_by(factor))

    def add_labels(self, problem: Problem, outputs: Floats) -> StreamSummary:
        """Update the error test and the label-shift statistics, given the target's `outputs`."""
        if problem.is_regression:
            label_order = self.label_order.add_samples(problem.labels[0], outputs[0])
            return self._replace(label_order=label_order)
        classes, n_classes = decode_classes(problem.labels), len(self.error_test.log_odds)
        counts = np.bincount(classes, minlength=n_classes).astype(np.float64)
        n_errors: Any = np.bincount(classes, decode_classes(outputs) != classes, n_classes)
        test = self.error_test.add_counts(counts, n_errors) if self.n_samples else self.error_test
        weights = problem.weights
        weight_sums: Any = None if weights is None else np.bincount(classes, weights, n_classes)
        probabilities = _estimate_probabilities(problem, outputs)
        distribution = self.class_distribution.add_counts(counts, weight_sums, probabilities)
        return self._replace(error_test=test, class_distribution=distribution)

    def add_losses(self, problem: Problem, outputs: Floats) -> tuple[StreamSummary, Problem]:
        """Add a chunk's Hessian at `outputs`. Also return the problem with its loss smoothed."""
        mean_residual = 0.0
        if problem.is_regression:
            n_recent = min(self.n_samples, RESIDUAL_WINDOW)
            total = n_recent * self.mean_residual + float(np.abs(outputs - problem.labels).sum())
            mean_residual = total / (n_recent + problem.n_samples)
        problem = smooth_problem(problem, mean_residual)
        second_derivatives = problem.loss.compute_hessian(outputs, problem.labels)
        if not problem.is_regression:
            fisher = problem.loss.compute_gradient(outputs, problem.labels) ** 2
            second_derivatives += FISHER_WEIGHT * (fisher - second_derivatives)
        if not self.class_distribution.is_representative:
            # In a run of one class every prediction is confident, so the second derivatives are
            # near zero, and the run would otherwise not be represented in the Hessian.
            second_derivatives += self.class_distribution.compute_variance_deficit() / 2
        X, constant_feature = problem.features.X, problem.features.constant_feature
        weights = problem.apply_weights(second_derivatives)
        hessian = self.hessian.add_samples(X, constant_feature, weights, MAX_FULL_HESSIAN_FEATURES)
        summary = self._replace(
            n_samples=self.n_samples + problem.n_samples,
            mean_residual=mean_residual,
            median_sum_of_squares=_compute_positive_median(hessian.sums_of_squares),
            hessian=hessian,
        )
        return summary, problem

    def add_noise(self, problem: Problem) -> StreamSummary:
        """Add noise to the gradient test, so that no sample can be reconstructed from a pickle."""
        X = problem.features.X[:MAX_NOISE_SAMPLES]
        no_penalty = np.empty((0, X.shape[1]))
        sketch, _ = self.sketch_samples(X, no_penalty, problem.features.constant_feature)
        # The noise has the magnitude of the gradient of a badly predicted sample.
        scale = 0.5 if problem.loss.has_bounded_gradient else 2 * self.mean_residual
        test = self.gradient_test.add_noise(sketch, problem.mean_weight * scale)
        return self._replace(gradient_test=test)

    def sketch_samples(
        self, X: Matrix, penalty: Floats, constant_feature: float
    ) -> tuple[Floats, Floats]:
        """Call `drift.sketch_samples` with the mean and the standard deviations of the stream."""
        # Without the added median, a rare feature of tiny variance would dominate the sketch.
        squares = self.hessian.sums_of_squares + (self.median_sum_of_squares or 1.0)
        scales = np.sqrt(squares / self.hessian.total_weight)
        return sketch_samples(X, penalty, self.hessian.center, scales, constant_feature)


def summarize_arrays(
    X: Matrix, y: NDArray, weights: Floats, target: Floats, loss_name: str, fit_intercept: bool
) -> Record:
    """Return the stored form of `StreamSummary.from_samples`. In classification `y` holds indices.

    This is the only function of this package that the migrations in ``_persistence`` call.
    """
    if is_regression := loss_name in REGRESSION_LOSSES:
        loss, labels = REGRESSION_LOSSES[loss_name], y[np.newaxis].astype(np.float64)
    else:
        n_classes = max(target.shape[1], 2)
        loss, labels = CLASSIFICATION_LOSSES[loss_name][n_classes > 2], encode_classes(y, n_classes)
    # A summary does not depend on alpha.
    problem = Problem(Features(X, float(fit_intercept)), labels, weights, loss, 0.0, is_regression)
    with np.errstate(over="ignore"):
        summary = StreamSummary.from_samples(problem, compute_outputs(X, target))
    return pack_record("summary", summary)


def smooth_problem(problem: Problem, mean_residual: float) -> Problem:
    """Return `problem` with a differentiable loss. If `mean_residual` is 0, the smoothing is 1."""
    if not isinstance(problem.loss, PiecewiseLinearLoss):
        return problem
    smoothing = SMOOTHING_FRACTION * mean_residual or 1.0
    return problem._replace(loss=replace(problem.loss, smoothing=smoothing))


def _estimate_probabilities(problem: Problem, outputs: Floats) -> Floats:
    """Return the class probabilities under which `outputs` minimize the expected loss."""
    loss, label = smooth_problem(problem, 0.0).loss, np.ones((1, 1))
    if_positive = loss.compute_gradient(outputs, label)
    if_negative = loss.compute_gradient(outputs, -label)
    # The hinge loss can give every class a probability of zero. The constant makes them tie.
    positive = if_negative / (if_negative - if_positive) + 1e-12
    return positive if len(positive) > 1 else np.concatenate([1 - positive, positive])


def _compute_positive_median(values: Floats) -> float:
    positive = values[values > 0]
    if not len(positive):
        return 0.0
    middle = (len(positive) - 1) // 2
    positive.partition(middle)
    return float(positive[middle])
