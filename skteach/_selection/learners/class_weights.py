"""The class weights that a learner would apply if it were fitted on all samples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_class_weight

from skteach._iterative.estimators.base import BaseTeacherSGD
from skteach._selection.pool import Pool
from skteach._utils.pipelines import get_last_step

# For class_weight="balanced", these sum each class's sample_weight. Other learners count samples.
WEIGHTED_COUNT_CLASSIFIERS = (
    BaseTeacherSGD,
    ExtraTreesClassifier,
    LinearSVC,
    LogisticRegression,
    RandomForestClassifier,
)


def get_class_weight_setting(template: Any) -> str | dict[Any, float] | NDArray | None:
    """Return "balanced", a dict by label, an array by class index, or None for no weighting."""
    last = get_last_step(template)
    setting = getattr(last, "class_weight", None)
    if isinstance(setting, str) or getattr(last, "is_unbalance", False):
        return "balanced"
    if isinstance(setting, dict):
        return setting
    positive_weight = getattr(last, "scale_pos_weight", None)  # XGBoost and LightGBM.
    return np.array([1.0, positive_weight]) if positive_weight else None


def compute_class_weights(template: Any, pool: Pool) -> NDArray | None:
    """Return the learner's weight for each of ``pool.classes``, or None if it has none."""
    setting = get_class_weight_setting(template)
    if not isinstance(setting, str | dict):
        return setting if len(pool.classes) == 2 else None
    labels, codes = np.unique(pool.y, return_inverse=True)
    class_indices = np.searchsorted(labels, pool.classes)
    if isinstance(setting, dict):
        return compute_class_weight(setting, classes=labels, y=pool.y)[class_indices]
    weights = pool.learner_weights
    if weights is None or not isinstance(get_last_step(template), WEIGHTED_COUNT_CLASSIFIERS):
        weights = np.ones(len(codes))
    counts = np.bincount(codes, np.broadcast_to(weights, codes.shape))[class_indices]
    # The pool of a stream holds only a fraction of each class.
    counts = counts * (pool.class_totals / np.bincount(pool.codes, pool.weights))
    return counts.sum() / (len(counts) * counts)
