"""Detection of a student that is far from its target, and the text of the ConvergenceWarning."""

from typing import Any, NamedTuple

import numpy as np

from skteach._iterative.linear.arrays import Floats, compute_outputs
from skteach._iterative.linear.losses import decode_classes
from skteach._iterative.linear.problem import Problem
from skteach._iterative.stopping import compute_disagreement

# ``fit`` warns if `compute_disagreement` exceeds these values, in classification and regression.
MAX_CLASS_DISAGREEMENT = 0.05
MAX_R2_DISAGREEMENT = 0.01
# In a stream, the student is far from the target if its accuracy or R2 is this much lower.
MAX_SCORE_GAP = 0.04
# The warning allows up to this much more, until there are several samples for each coefficient.
INITIAL_SCORE_GAP = 0.15
# The gap is a moving average over about SCORE_WINDOW samples, with a limit on one chunk's weight.
SCORE_WINDOW = 1000
MAX_CHUNK_WEIGHT = 0.25
# The advice that both warnings give.
SCALING_ADVICE = "Scale the features, for example with StandardScaler, and in regression also y"


class ScoreGap(NamedTuple):
    """The target's score minus the student's, on each chunk before either is updated with it.

    All fields are exponential moving averages that start at zero.
    """

    gap: float  # In accuracy or R2.
    balanced_gap: float  # In balanced accuracy, which is sensitive to rare classes.
    # The averages of 1, y and y**2, which give the variance of the regression targets.
    total_weight: float = 0.0
    label_average: float = 0.0
    squared_label_average: float = 0.0

    @property
    def is_large(self) -> bool:
        return max(self.gap, self.balanced_gap) > MAX_SCORE_GAP

    def add_samples(
        self, problem: Problem, outputs: Floats, target_outputs: Floats, class_totals: Any
    ) -> ScoreGap:
        """Return the averages after a chunk. `class_totals` are the stream's weighted counts."""
        n_samples, weights, y = problem.n_samples, problem.weights, problem.labels
        rate = min(MAX_CHUNK_WEIGHT, n_samples / SCORE_WINDOW)
        if not problem.is_regression:
            classes = decode_classes(y)
            is_correct = decode_classes(outputs) == classes
            gaps = np.subtract(decode_classes(target_outputs) == classes, is_correct, dtype=float)
            gap = gaps.sum() / n_samples if weights is None else gaps @ weights / weights.sum()
            mean_class_total = sum(class_totals.tolist()) / np.count_nonzero(class_totals)
            balanced_gap = mean_class_total * gaps.dot(1 / class_totals[classes]) / n_samples
            return ScoreGap(
                self.gap + rate * (float(gap) - self.gap),
                self.balanced_gap + rate * (float(balanced_gap) - self.balanced_gap),
            )
        terms = np.concatenate([y, y * y, (outputs - y) ** 2, (target_outputs - y) ** 2])
        means = terms.sum(1) / n_samples if weights is None else terms @ weights / weights.sum()
        mean, mean_square, student_error, target_error = means.tolist()
        weight = self.total_weight + rate * (1 - self.total_weight)
        label_average = self.label_average + rate * (mean - self.label_average)
        square_average = self.squared_label_average + rate * (
            mean_square - self.squared_label_average
        )
        variance = square_average / weight - (label_average / weight) ** 2
        if variance < 1e-12 * square_average / weight:  # The labels are constant.
            variance = square_average / weight
        # A chunk's gap is at most 1, or the large initial errors would dominate the average.
        gap = (student_error - target_error) / (max(variance, student_error, target_error) or 1.0)
        return ScoreGap(
            self.gap + rate * (gap - self.gap), 0.0, weight, label_average, square_average
        )


def format_fit_warning(
    problem: Problem,
    model: Floats,
    target_outputs: Floats,
    n_steps: int,
    stop_reason: str,
    has_teacher_features: bool,
) -> str | None:
    """Return a message if the predictions of `model` are far from the target's."""
    outputs = compute_outputs(problem.features.X, model)
    disagreement = compute_disagreement(problem, outputs, target_outputs)
    if disagreement <= (MAX_R2_DISAGREEMENT if problem.is_regression else MAX_CLASS_DISAGREEMENT):
        return None
    advice = "decrease eta0" if stop_reason == "stalled" else "increase max_iter"
    if has_teacher_features:
        advice += "; or choose teacher_features that can represent the target"
    return (
        f"After {n_steps} steps the student is far from its target: their predictions differ by "
        f"{disagreement:.0%}. {SCALING_ADVICE}; or {advice}."
    )


def format_stream_warning(
    gap: float, is_sorted: bool, coefficients_per_sample: float
) -> str | None:
    """Return a message if the stream is sorted by ``y``, or the student's score `gap` is large."""
    if is_sorted:
        return (
            "The stream seems to be sorted by y: its recent samples have different labels from the "
            "earlier ones. The student learns only from the current chunk, so it may end far from "
            "its target. Shuffle the stream, so that each chunk is representative."
        )
    if gap > MAX_SCORE_GAP + INITIAL_SCORE_GAP * min(1, coefficients_per_sample) ** 0.5:
        return (
            f"The student stays far from its target: its score on new chunks is at least {gap:.2f} "
            f"lower. {SCALING_ADVICE}; or pass larger chunks, or pass the same chunks again."
        )
    return None
