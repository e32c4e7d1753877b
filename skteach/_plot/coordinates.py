"""2D coordinates for a scatter plot: the model's own features if possible, else a projection."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import get_tags
from sklearn.utils.validation import validate_data

from skteach._evaluation.selectors import split_fitted_learner
from skteach._plot.inputs import densify_array, get_shape, transform_copy
from skteach._plot.projection import project_to_2d
from skteach._selection.estimators.base import BaseTeachingSet
from skteach._utils.pipelines import apply_transformers
from skteach._utils.sklearn_private import safe_indexing


def compute_coordinates(
    transformers: list[Any],
    teacher: Any,
    X: Any,
    y: NDArray,
    is_regression: bool,
    projection: Any,
    grid_resolution: int,
) -> tuple[NDArray, list[Any] | None, tuple[NDArray, NDArray, NDArray] | None]:
    """Return a 2D point per sample, the axis names, and the display's ``regions``.

    Unless `projection` is given, use the first of these stages that has one or two numeric
    features: `X`, the teacher's input, the input of the learner's last step. Only then does a point
    determine a prediction. Otherwise project the last stage, and return no regions.
    """
    X_teacher = transform_copy(transformers, X)
    validate_data(teacher, X_teacher, reset=False, skip_check_array=True)
    is_selector = isinstance(teacher, BaseTeachingSet)
    learner_transformers, model = split_fitted_learner(teacher) if is_selector else ([], teacher)

    def transform_teacher_input(samples: Any) -> Any:
        if get_tags(teacher).input_tags.pairwise:
            samples = safe_indexing(samples, teacher.sample_indices_, axis=1)
        return transform_copy(learner_transformers, samples)

    X_model = transform_teacher_input(X_teacher)
    # The data at each stage, and the function that converts such data to the input of `model`.
    stages: list[tuple[Any, Callable[[Any], Any]]] = [
        (X, lambda grid: transform_teacher_input(apply_transformers(transformers, grid))),
        (X_teacher, transform_teacher_input),
        (X_model, lambda grid: grid),
    ]
    for X_stage, convert_to_model_input in stages if projection is None else []:
        if (points := _convert_to_points(X_stage)) is None:
            continue
        names = _get_column_names(X_stage)
        if points.shape[1] == 1:
            y_name, y_values = ("y", y) if is_regression else ("Row", np.arange(len(y)))
            names, points = [*(names or ["Feature"]), y_name], np.c_[points, y_values]
        if not is_regression and model is not None:
            xx, yy = np.meshgrid(*(_make_grid_axis(column, grid_resolution) for column in points.T))
            with suppress(ValueError):  # Encoders reject values between categorical codes.
                grid = _make_container_like(X_stage, xx.ravel(), yy.ravel())
                predictions = model.predict(convert_to_model_input(grid))
                return points, names, (xx, yy, np.reshape(predictions, xx.shape))
        return points, names, None
    return *project_to_2d(X_model, y, projection), None


def _convert_to_points(X: Any) -> NDArray | None:
    """Return `X` as a float array if it has one or two numeric features, and otherwise None."""
    if get_shape(X)[1:] in ((1,), (2,)):
        with suppress(TypeError, ValueError):
            return np.array(densify_array(X), dtype=np.float64)
    return None


def _get_column_names(X: Any) -> list[Any] | None:
    return list(getattr(X, "column_names", X.columns)) if hasattr(X, "columns") else None


def _make_grid_axis(values: NDArray, n_points: int) -> NDArray:
    """Return evenly spaced points over the range of `values`, extended by a margin.

    The grid of a positive feature stays positive, since a transformer may take its logarithm.
    """
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.05 * (high - low) or 0.5
    return np.linspace(low - (margin if low < 0 else min(margin, low / 2)), high + margin, n_points)


def _make_container_like(X: Any, *columns: NDArray) -> Any:
    """Return the leading `columns` in a container with the type and feature count of `X`."""
    columns = columns[: get_shape(X)[1]]
    if names := _get_column_names(X):
        return getattr(type(X), "from_pydict", type(X))(dict(zip(names, columns, strict=True)))
    points = np.column_stack(columns).astype(np.result_type(getattr(X, "dtype", float), np.float32))
    return type(X)(points) if sparse.issparse(X) else points
