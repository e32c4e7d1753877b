"""The stored form of a stream's samples: arrays and plain values, which skops can save too."""

import io
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse


def _get_frame_library(X: Any) -> str | None:
    """Return the name of the library if `X` is a data frame, and otherwise None."""
    name = type(X).__module__.partition(".")[0]
    return ("pandas" if hasattr(X, "iloc") else name) if hasattr(X, "columns") else None


def encode_container(X: Any) -> Any:
    """Return a frame as a dict, a series as an array, and anything else unchanged."""
    if (library := _get_frame_library(X)) == "pandas":
        return {library: [_encode_column(column) for _, column in X.items()]}
    if library == "polars" and not any(dtype.is_object() for dtype in X.dtypes):
        # In the newer string layout, the buffers can still hold the values of discarded rows.
        oldest = import_module("polars").CompatLevel.oldest()
        return {library: X.write_ipc(None, compat_level=oldest).getvalue()}
    if library == "pyarrow":
        with import_module("pyarrow.ipc").new_stream(stored := io.BytesIO(), X.schema) as writer:
            writer.write(X)
        return {library: stored.getvalue()}
    return np.asarray(X) if hasattr(X, "to_numpy") and not library else X


def _encode_column(column: Any) -> dict[str, Any]:
    if isinstance(column.dtype, np.dtype):
        return {"values": column.to_numpy(copy=True), "dtype": str(column.dtype)}
    if column.dtype == "category":
        categories = _encode_column(column.cat.categories.to_series())
        return {"codes": column.cat.codes.to_numpy(copy=True), "categories": categories}
    values = column.astype(str if column.dtype.kind == "M" else object)  # Keeps time zones.
    values = np.where(column.isna(), None, values.to_numpy(object))
    return {"values": values, "dtype": str(column.dtype)}


def _decode_column(encoded: dict[str, Any]) -> Any:
    pandas = import_module("pandas")
    if "codes" in encoded:
        categories = _decode_column(encoded["categories"])
        return pandas.Series(pandas.Categorical.from_codes(encoded["codes"], categories))
    return pandas.Series(encoded["values"], dtype=encoded["dtype"])


def _concatenate_columns(old: Any, new: Any) -> Any:
    if old.dtype == "category" and new.dtype == "category":
        # Use the chunk's order of the categories, unless it lacks some of them.
        first, second = old.cat.categories, new.cat.categories
        categories = second if first.isin(second).all() else first.union(second, sort=False)
        old, new = (each.cat.set_categories(categories, new.cat.ordered) for each in (old, new))
    return import_module("pandas").concat([old, new], ignore_index=True)


def concatenate_containers(encoded: Any, X: Any) -> Any:
    """Append `X` to the result of `encode_container`, in the container type of `X`."""
    library = _get_frame_library(X)
    if (
        next(iter(encoded)) if isinstance(encoded, dict) else _get_frame_library(encoded)
    ) != library:
        raise ValueError("Either every chunk must be a data frame of one library, or none.")
    if library == "pandas":
        pairs = zip(map(_decode_column, encoded[library]), X.items(), strict=True)
        columns = [_concatenate_columns(old, new) for old, (_, new) in pairs]
        return import_module(library).concat(columns, axis=1).set_axis(X.columns, axis=1)
    if library == "polars":
        polars = import_module(library)
        old = polars.read_ipc(encoded[library]) if isinstance(encoded, dict) else encoded
        return polars.concat([old, X], how="vertical_relaxed")
    if library == "pyarrow":
        old = import_module("pyarrow.ipc").open_stream(encoded[library]).read_all()
        pyarrow = import_module(library)
        return pyarrow.concat_tables([old, pyarrow.table(X)], promote_options="permissive")
    if sparse.issparse(encoded) or sparse.issparse(X):
        return sparse.vstack([sparse.csr_array(encoded), sparse.csr_array(X)], format="csr")
    return [*encoded, *X] if isinstance(X, list | tuple) else np.concatenate([encoded, X])
