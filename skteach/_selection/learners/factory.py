"""Choosing the adapter for an estimator. An SVM gets skteach's solver and fast prediction."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._selection.learners.black_box import BlackBoxLearner, is_one_vs_one
from skteach._selection.learners.interface import Learner
from skteach._selection.learners.svm import SVMLearner
from skteach._selection.pool import Pool
from skteach._svm.conversion.factory import ends_in_svm
from skteach._svm.prediction.predictor import FastSVMPredictor


def make_learner(
    template: Any, classes: NDArray, n_jobs: int | None, deadline: float = math.inf
) -> Learner:
    """Return the learner that fits clones of `template`."""
    if ends_in_svm(template):
        return SVMLearner(template, n_jobs, deadline)
    return BlackBoxLearner(template, classes, n_jobs)


def accelerate_model(model: Any, n_jobs: int | None, exact_ties: bool = True) -> Any:
    """Return a proxy that predicts faster than the fitted `model`, or else `model` itself.

    With `exact_ties`, the model itself predicts the samples whose class depends on rounding.
    """
    return FastSVMPredictor(model, n_jobs, exact_ties) if ends_in_svm(model) else model


def count_decision_columns(model: Any, pool: Pool, train_indices: NDArray) -> int:
    """Return the width of ``decision_function``, or 1 if ``transform`` would not use it."""
    n_classes = len(pool.classes)
    if hasattr(model, "predict_proba") or not hasattr(model, "decision_function") or n_classes <= 2:
        return 1
    if ends_in_svm(model):  # With many classes, even one call of an SVC is slow.
        return math.comb(n_classes, 2) if is_one_vs_one(model) else n_classes
    sample = pool.get_features(train_indices[:1], train_indices)
    return int(np.size(model.decision_function(sample)))
