"""The student's losses, as functions of outputs ``z`` and labels ``y``, and the class encoding."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skteach._iterative.linear.arrays import Floats, Indices, dot_outputs


class Loss(ABC):
    """A convex loss. Arguments have the outputs on their first axis, and results are new arrays."""

    # The largest useful learning rate for samples of unit norm. Above it, a step on any
    # mispredicted sample overshoots, so the teacher can select only samples with no gradient.
    max_learning_rate: float
    has_bounded_gradient = True  # If so, the student cannot diverge at any learning rate.
    is_shift_invariant = False  # Whether adding a constant to all outputs leaves the loss the same.

    @abstractmethod
    def compute_loss(self, outputs: Floats, labels: Floats) -> Floats:
        """Return the loss of each sample."""

    @abstractmethod
    def compute_gradient(self, outputs: Floats, labels: Floats) -> Floats:
        """Return the derivative with respect to each output (the paper's beta)."""

    @abstractmethod
    def compute_hessian(self, outputs: Floats, labels: Floats) -> Floats:
        """Return the second derivative with respect to each output, or an approximation."""


@dataclass(frozen=True)
class PiecewiseLinearLoss(Loss):
    """A loss based on ``max(0, value)``, which is quadratic for ``0 < value < smoothing``.

    The student uses ``smoothing=0``. The optimizer needs a positive value, as in the Huber loss.
    """

    smoothing: float = 0.0

    def _compute_ramp(self, values: Floats) -> Floats:
        if not self.smoothing:
            return np.maximum(values, 0).sum(axis=0)
        gradients = self._compute_ramp_gradient(values)
        return dot_outputs(gradients, values - 0.5 * self.smoothing * gradients)

    def _compute_ramp_gradient(self, values: Floats) -> Floats:
        if not self.smoothing:
            return (values >= 0).astype(np.float64)
        return np.clip(values / self.smoothing, 0, 1)


class LogisticLoss(Loss):
    """``log(1 + exp(-y z))``."""

    max_learning_rate = 1.5

    def compute_loss(self, outputs: Floats, labels: Floats) -> Floats:
        margins = dot_outputs(outputs, labels)
        return np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)

    def compute_gradient(self, outputs: Floats, labels: Floats) -> Floats:
        # Several times faster than expit. An overflow to infinity gives the correct limit, zero.
        gradients = outputs * labels
        np.exp(gradients, out=gradients)
        np.subtract(-1.0, gradients, out=gradients)
        return np.divide(labels, gradients, out=gradients)

    def compute_hessian(self, outputs: Floats, labels: Floats) -> Floats:
        odds = np.exp(-np.abs(outputs))
        return odds / (1 + odds) ** 2


class SoftmaxLoss(Loss):
    """The multinomial cross-entropy."""

    max_learning_rate = 1.5
    is_shift_invariant = True

    def compute_loss(self, outputs: Floats, labels: Floats) -> Floats:
        shifted = outputs - outputs.max(axis=0)
        return np.log(np.exp(shifted).sum(axis=0)) - dot_outputs(shifted, labels > 0)

    def compute_gradient(self, outputs: Floats, labels: Floats) -> Floats:
        gradients = self._compute_probabilities(outputs)
        gradients -= labels > 0
        return gradients

    def compute_hessian(self, outputs: Floats, labels: Floats) -> Floats:
        probabilities = self._compute_probabilities(outputs)
        return probabilities * (1 - probabilities)

    def _compute_probabilities(self, outputs: Floats) -> Floats:
        probabilities = outputs - outputs.max(axis=0)
        np.exp(probabilities, out=probabilities)
        probabilities /= probabilities.sum(axis=0)
        return probabilities


class HingeLoss(PiecewiseLinearLoss):
    """``max(0, 1 - y z)``, summed over the outputs (one-vs-rest)."""

    max_learning_rate = 1.5

    def compute_loss(self, outputs: Floats, labels: Floats) -> Floats:
        return self._compute_ramp(1 - outputs * labels)

    def compute_gradient(self, outputs: Floats, labels: Floats) -> Floats:
        return -labels * self._compute_ramp_gradient(1 - outputs * labels)

    def compute_hessian(self, outputs: Floats, labels: Floats) -> Floats:
        # Samples near the quadratic interval contribute too, since a step may move them into it.
        distances = np.abs((1 - outputs * labels) / self.smoothing - 0.5)
        return np.exp(-3 * distances) / self.smoothing


class SquaredErrorLoss(Loss):
    """``(z - y)**2 / 2``."""

    max_learning_rate = 1.0
    has_bounded_gradient = False

    def compute_loss(self, outputs: Floats, labels: Floats) -> Floats:
        residuals = outputs - labels
        return 0.5 * dot_outputs(residuals, residuals)

    def compute_gradient(self, outputs: Floats, labels: Floats) -> Floats:
        return outputs - labels

    def compute_hessian(self, outputs: Floats, labels: Floats) -> Floats:
        return np.ones_like(outputs)


class AbsoluteErrorLoss(PiecewiseLinearLoss):
    """``|z - y|``."""

    max_learning_rate = 0.25

    def compute_loss(self, outputs: Floats, labels: Floats) -> Floats:
        return self._compute_ramp(np.abs(outputs - labels))

    def compute_gradient(self, outputs: Floats, labels: Floats) -> Floats:
        residuals = outputs - labels
        return np.sign(residuals) * self._compute_ramp_gradient(np.abs(residuals))

    def compute_hessian(self, outputs: Floats, labels: Floats) -> Floats:
        # A heavy-tailed approximation, so that samples with large residuals still contribute.
        return 2 * (1 + np.abs(outputs - labels) / self.smoothing) ** -3 / self.smoothing


# The values of the classifiers' ``loss`` parameter, each with its binary and multiclass loss.
CLASSIFICATION_LOSSES: dict[str, tuple[Loss, Loss]] = {
    "log_loss": (LogisticLoss(), SoftmaxLoss()),
    "hinge": (HingeLoss(), HingeLoss()),
}
# The values of the regressors' ``loss`` parameter.
REGRESSION_LOSSES: dict[str, Loss] = {
    "squared_error": SquaredErrorLoss(),
    "absolute_error": AbsoluteErrorLoss(),
}


def count_outputs(classes: NDArray | None) -> int:
    """Return the number of outputs of a model. `classes` is None in regression."""
    return 1 if classes is None or len(classes) == 2 else len(classes)


def encode_classes(class_indices: Indices, n_classes: int) -> Floats:
    """Return labels of 1 for each sample's class and -1 elsewhere. Two classes have one output."""
    output_classes = np.arange(n_classes) if n_classes > 2 else np.array([1])
    return np.where(output_classes[:, np.newaxis] == class_indices, 1.0, -1.0)


def decode_classes(outputs: Floats) -> Indices:
    """Return the class index of each sample, given outputs or encoded labels."""
    return outputs.argmax(axis=0) if len(outputs) > 1 else (outputs[0] > 0).astype(np.intp)


def decode_labels(labels: Floats, classes: NDArray | None) -> NDArray:
    """Convert encoded labels back to the form of ``y``."""
    return labels[0] if classes is None else classes[decode_classes(labels)]
