"""Validation and transformation of the estimator and data that ``from_estimator`` receives."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import indexable
from sklearn.utils.validation import check_is_fitted

from skteach._evaluation.selectors import unwrap_pipeline
from skteach._selection.estimators.base import BaseTeachingSet
from skteach._utils.indexing import take_rows
from skteach._utils.pipelines import apply_transformers
from skteach._utils.sklearn_private import num_samples


def unwrap_fitted_teacher(estimator: Any) -> tuple[list[Any], Any]:
    """Return the transformers of `estimator`, and its fitted selector or iterative teacher."""
    transformers, teacher = unwrap_pipeline(estimator)
    if not isinstance(teacher, BaseTeachingSet) and not hasattr(teacher, "teaching"):
        raise TypeError(
            "estimator must be a TeachingSetSelector, a TeachingSetRegressor, a "
            "TeachingSetSampler, an iterative teacher or a Pipeline that ends in one, got "
            f"{type(teacher).__name__}."
            + (" Pass its best_estimator_." if hasattr(teacher, "best_estimator_") else "")
        )
    check_is_fitted(teacher)
    return transformers, teacher


def check_indices_in_bounds(X: Any, teaching_indices: NDArray) -> None:
    """Raise ValueError if `X` has too few samples to be the teacher's training data."""
    if teaching_indices.max(initial=-1) >= num_samples(X):
        raise ValueError(
            "X and y must be the training data: the teaching set contains index "
            f"{teaching_indices.max()}, but X has only {num_samples(X)} samples."
        )


def transform_copy(transformers: list[Any], X: Any) -> Any:
    """Apply fitted transformers to a copy of `X`, since they may modify their input."""
    if not transformers:
        return X
    return apply_transformers(transformers, take_rows(indexable(X)[0], np.arange(num_samples(X))))


def get_shape(X: Any) -> tuple[int, ...]:
    """Return the shape of an array, a data frame or a list of samples."""
    return tuple(X.shape) if hasattr(X, "shape") else (len(X), *np.shape(X[0]))


def densify_array(X: Any) -> Any:
    """Convert a sparse array to a dense one. Return any other input unchanged."""
    return X.toarray() if sparse.issparse(X) else X
