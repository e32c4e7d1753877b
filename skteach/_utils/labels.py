"""Returning new labels in the container type of the caller's y."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray


def replace_labels(container: Any, labels: NDArray) -> Any:
    """Return `labels` with the type, index and name of `container`."""
    if isinstance(container, list):
        return labels.tolist()
    if isinstance(container, np.ndarray):
        return labels.reshape(container.shape)
    if hasattr(container, "to_pylist"):  # pyarrow.
        pyarrow = import_module("pyarrow")
        array = pyarrow.array(labels.tolist())
        return pyarrow.chunked_array([array]) if hasattr(container, "chunks") else array
    if len(container.shape) == 2:  # A data frame of one column.
        (name,) = container.columns
        return type(container)({name: replace_labels(container[name], labels)})
    # The dtype, such as a categorical one, may not be able to hold a label that is new.
    keeps_dtype = set(labels.tolist()) <= set(container)
    if hasattr(container, "iloc"):  # pandas.
        series = type(container)(labels, index=container.index, name=container.name)
        return series.astype(container.dtype) if keeps_dtype else series
    if hasattr(container, "cast"):  # polars.
        series = type(container)(container.name, labels.tolist())
        return series.cast(container.dtype) if keeps_dtype else series
    return labels
