"""Validation of a selector and its data, and read access to its private fitted state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import indexable

from skteach._selection.estimators.base import BaseTeachingSet
from skteach._selection.estimators.sampler import BaseTeachingSampler
from skteach._selection.estimators.validation import (
    check_estimator_type,
    check_labels,
    check_square,
    get_estimator_tags,
)
from skteach._selection.learners.factory import accelerate_model
from skteach._selection.pool import check_weights
from skteach._utils.pipelines import split_pipeline


def unwrap_pipeline(estimator: Any) -> tuple[list[Any], Any]:
    """Return the transformers and the last step of a Pipeline, or ``[], estimator``."""
    transformers, last_step = split_pipeline(estimator, split_subclasses=True)
    for step in transformers:
        if not hasattr(step, "transform"):
            raise ValueError(
                f"{type(step).__name__} resamples the data before the last step of the pipeline. "
                "Resample first, and pass the rest of the pipeline with the resampled data."
            )
    return transformers, last_step


def check_selector_inputs(
    estimator: Any, X: Any, y: Any, sample_weight: Any, name: str = "selector"
) -> tuple[Any, NDArray, NDArray | None, bool]:
    """Validate a selector, or a Pipeline that ends in one, and the arguments of its ``fit``.

    Return `X`, `y`, `sample_weight`, and whether `X` is a precomputed kernel or distance matrix.
    """
    selector = unwrap_pipeline(estimator)[1]
    if not isinstance(selector, BaseTeachingSet):
        raise TypeError(
            f"{name} must be a TeachingSetSelector, a TeachingSetRegressor, a TeachingSetSampler "
            f"or a Pipeline that ends in one, got {type(selector).__name__}. Wrap a learner: "
            "TeachingSetSelector(learner), or TeachingSetRegressor(learner)."
        )
    is_regression = selector._is_regression()
    check_estimator_type(selector._get_learner(), "estimator", is_regression)
    y = check_labels(X, y, is_regression)
    is_pairwise = get_estimator_tags(estimator).input_tags.pairwise
    (X,) = indexable(check_square(X) if is_pairwise else X)
    if sample_weight is not None:
        sample_weight = check_weights(sample_weight, y, is_regression)
    return X, y, sample_weight, is_pairwise


def check_set_is_transferable(selector: BaseTeachingSet, consumer: str) -> None:
    """Raise ValueError if the teaching set is more than its indices, which `consumer` takes."""
    if selector._is_reweighted() or selector.labels == "reference":
        raise ValueError(
            f"{consumer} uses only the indices of the teaching set, so it needs reweight=False "
            "and labels='given'."
        )


def transfer_set(selector: BaseTeachingSet, learner: Any) -> BaseTeachingSet:
    """Return a sampler with the set of the fitted `selector`, as if a committee had chosen it."""
    names = ("tol", "scoring", "n_jobs", "random_state", "sample_indices_", "classes_")
    sampler = BaseTeachingSampler(learner)
    sampler.__dict__.update(
        {name: value for name, value in vars(selector).items() if name in names}
    )
    return sampler


def has_validation_scores(selector: BaseTeachingSet) -> bool:
    """Return True if any round in ``history_`` was scored on a validation set."""
    return bool(np.isfinite(selector.history_["validation_score"]).any())


def get_validation_indices(selector: BaseTeachingSet) -> NDArray | None:
    """Return the validation set as indices into X, or None if an old pickle did not store it."""
    return None if selector._checkpoint is None else selector._checkpoint["validation_indices"]


def get_n_samples_seen(selector: Any) -> int:
    """Return the number of samples passed to ``fit``, or to all calls of ``partial_fit``."""
    # The stream's count takes precedence: it includes buffered samples that no run has used yet.
    return (selector._buffer or selector._checkpoint)["n_seen"]


def split_fitted_learner(selector: BaseTeachingSet) -> tuple[list[Any], Any]:
    """Return the transformers of ``estimator_``, and its last step with accelerated prediction.

    A sampler with a committee has no ``estimator_``, and gives ``[], None``.
    """
    if not hasattr(selector, "estimator_"):
        return [], None
    steps, model = split_pipeline(selector.estimator_, split_subclasses=True)
    # Samplers have no transform method, and do not apply at prediction time.
    transformers = [step for step in steps if hasattr(step, "transform")]
    return transformers, accelerate_model(model, selector.n_jobs)
