"""The batch size of a round, and each sample's *priority*: the rate at which its weight rises."""

import numpy as np
from numpy.typing import NDArray

from skteach._selection.learners.class_weights import get_class_weight_setting
from skteach._selection.learners.interface import MarginKind
from skteach._selection.scoring.guards import DEFAULT_SCORE
from skteach._selection.target.margins import TargetMargins

# The set grows by at least this fraction in each round, so that few fits are needed.
MIN_GROWTH = 0.2
# It grows by this multiple of the largest loss if that is more, and at most doubles.
GROWTH_PER_LOSS = 16
# Labels count as noise-free if error_rate(n) / error_rate(4 * n) exceeds this, for n samples.
CLEAN_ERROR_RATIO = 1.5
# Priorities are margin deficits to this power, which concentrates a batch on the largest.
DEFICIT_EXPONENT = 3
# The deficit that is added for a sample on the learner's decision boundary.
BOUNDARY_DEFICIT = 0.3
# The variance that is added to a probability's, relative to that of a probability of 0.5.
MIN_RELATIVE_VARIANCE = 0.1
# The standard deviation of `compute_boundary_priorities`, in units of an SVM's margin.
BOUNDARY_WIDTH = 0.25


def compute_batch_size(n_selected: int, loss: float = 0, error_ratio: float = 1) -> int:
    """Return the batch size. It increases with `loss`, and decreases with `error_ratio`."""
    growth = min(max(MIN_GROWTH, GROWTH_PER_LOSS * loss / error_ratio**2), 1)
    return max(2, int(growth * n_selected))


def compute_priorities(
    target: TargetMargins, indices: NDArray, margins: NDArray, kind: MarginKind, loss: float
) -> NDArray:
    """Return the priorities of `indices`, given the learner's `margins` on them and its `loss`.

    With ``class_weight="balanced"``, a class counts by its weight. The learner rebalances the set,
    so the loss depends on having enough samples of a small class. A fixed weight would count twice.
    """
    priorities = _compute_unweighted_priorities(target, indices, margins, kind, loss)
    is_balanced = isinstance(get_class_weight_setting(target.curve.last.learner.template), str)
    if target.class_weights is None or not is_balanced:
        return priorities
    return priorities * target.class_weights[target.pool.codes[indices]]


def _compute_unweighted_priorities(
    target: TargetMargins, indices: NDArray, margins: NDArray, kind: MarginKind, loss: float
) -> NDArray:
    pool, curve = target.pool, target.curve
    if pool.is_regression:
        deficits = (target.get_margins(indices) - margins).clip(min=0)  # The excess absolute error.
        return (deficits / (deficits.max() or 1)) ** DEFICIT_EXPONENT
    if curve.error_ratio > CLEAN_ERROR_RATIO:
        return compute_error_priorities(margins)
    if kind == "probability":
        return compute_deficit_priorities(margins, target.get_margins(indices), True)
    target_loss = curve.compute_extrapolated_gains(len(pool)).get(DEFAULT_SCORE, 0)
    if 0 < target_loss > loss / 2:  # The target itself accounts for over half of the loss.
        return compute_boundary_priorities(margins)
    is_in_margin = margins <= 1
    priorities, target_margins = np.zeros(len(indices)), target.get_margins(indices[is_in_margin])
    priorities[is_in_margin] = compute_deficit_priorities(
        margins[is_in_margin], target_margins, False
    )
    return priorities


def compute_deficit_priorities(
    margins: NDArray, target_margins: NDArray, are_probabilities: bool
) -> NDArray:
    """For noisy labels: prioritize samples on which the learner's margin is below the target's.

    A mislabelled sample has a low target margin, so it is selected only if the learner becomes
    overconfident there, which preserves the ranking. Samples near the boundary count too: without
    them, consecutive batches would push the boundary in opposite directions. Sample weights are not
    applied, since the learner applies them itself.
    """
    deficits = target_margins - margins + BOUNDARY_DEFICIT * np.maximum(1 - margins**2, 0)
    if are_probabilities:  # Near 0 or 1, a small difference decides the ranking.
        mean_margins = ((margins + target_margins) / 2).clip(-1, 1)
        deficits /= np.sqrt(MIN_RELATIVE_VARIANCE + 1 - mean_margins**2)
    return deficits.clip(min=0) ** DEFICIT_EXPONENT


def compute_error_priorities(margins: NDArray) -> NDArray:
    """For clean labels: misclassified samples, as in the paper, then those near the boundary."""
    boundary_deficits = (BOUNDARY_DEFICIT * (1 - margins)).clip(min=0)
    return np.where(margins < 0, 1, boundary_deficits**DEFICIT_EXPONENT)


def compute_boundary_priorities(margins: NDArray) -> NDArray:
    """For a learner that nearly matches a target fitted on a subset: its own decision boundary.

    Following the target's margins would only copy its errors.
    """
    return np.exp(-((margins / BOUNDARY_WIDTH) ** 2) / 2)
