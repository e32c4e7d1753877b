"""``partial_fit``: the samples that are buffered between calls, and resuming from them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._persistence.containers import concatenate_containers, encode_container
from skteach._persistence.selection_state import Checkpoint, StreamBuffer
from skteach._selection.incremental.start import StartState, read_losses
from skteach._selection.pool import MAX_VALIDATION_SIZE, UNIFORM_FRACTION, VALIDATION_STRIDE
from skteach._utils.indexing import take_rows

# A run is deferred until the pending samples reach this fraction of the earlier ones, or this
# count. Fewer could not show a gain.
MIN_PENDING_FRACTION = 0.1
MAX_PENDING_SAMPLES = 10_000
GOLDEN_RATIO = (1 + 5**0.5) / 2


def create_buffer(X: Any, y: NDArray, weights: NDArray | None) -> StreamBuffer:
    """Return the buffer of the first samples of a stream."""
    indices = np.arange(len(y))
    return StreamBuffer(
        X=X,
        y=y,
        weights=weights,
        stream_indices=indices,
        selected_indices=indices[:0],
        validation_indices=indices[:0],
        n_seen=len(y),
        n_pending=len(y),
    )


def append_chunk(stored: StreamBuffer, X: Any, y: NDArray, weights: NDArray | None) -> StreamBuffer:
    """Return a stored buffer followed by a chunk, with X in the chunk's container type."""
    if weights is not None or stored["weights"] is not None:
        parts = (stored["weights"], len(stored["y"])), (weights, len(y))
        weights = np.concatenate([np.ones(size) if each is None else each for each, size in parts])
    return stored | {
        "X": concatenate_containers(stored["X"], X),
        "y": np.concatenate([stored["y"], y]),
        "weights": weights,
        "stream_indices": np.append(stored["stream_indices"], stored["n_seen"] + np.arange(len(y))),
        "n_seen": stored["n_seen"] + len(y),
        "n_pending": stored["n_pending"] + len(y),
    }


def _find_uniform_samples(buffer: StreamBuffer) -> NDArray:
    """Return the mask of a uniform subsample of the stream, which shrinks as the stream grows.

    Without it, the buffer of a stream that is sorted by a feature would represent only the last
    chunk.
    """
    fraction = min(
        0.5 / VALIDATION_STRIDE, UNIFORM_FRACTION * MAX_VALIDATION_SIZE / buffer["n_seen"]
    )
    return buffer["stream_indices"] * GOLDEN_RATIO % 1 < fraction


def store_buffer(buffer: StreamBuffer, is_stream: bool) -> StreamBuffer:
    """Return a copy with X encoded, and only the selected, validation and pending samples.

    A stream also keeps its uniform subsample.
    """
    max_size = int((1 - UNIFORM_FRACTION) * MAX_VALIDATION_SIZE)
    buffer = buffer | {"validation_indices": buffer["validation_indices"][:max_size]}
    stream_indices, weights = buffer["stream_indices"], buffer["weights"]
    used_indices = np.append(buffer["selected_indices"], buffer["validation_indices"])
    is_pending = stream_indices >= buffer["n_seen"] - buffer["n_pending"]
    is_uniform = is_stream & _find_uniform_samples(buffer)
    input_indices = np.flatnonzero(np.isin(stream_indices, used_indices) | is_pending | is_uniform)
    return buffer | {
        "X": encode_container(take_rows(buffer["X"], input_indices)),
        "y": buffer["y"][input_indices],
        "weights": None if weights is None else np.asarray(weights, dtype=float)[input_indices],
        "stream_indices": stream_indices[input_indices],
    }


def can_defer_run(buffer: StreamBuffer) -> bool:
    """Return True if the pending samples are too few for a run."""
    n_used = buffer["n_seen"] - buffer["n_pending"]
    return buffer["n_pending"] < min(MIN_PENDING_FRACTION * n_used, MAX_PENDING_SAMPLES)


def get_stream_start(
    buffer: StreamBuffer, checkpoint: Checkpoint, is_regression: bool
) -> StartState:
    """Return the start for a run on the samples of `buffer`."""
    y, weights = buffer["y"], buffer["weights"]
    n_old, class_totals = len(y) - buffer["n_pending"], {}
    if not is_regression:
        class_totals = dict(checkpoint["class_totals"])
        labels, codes = np.unique(y[n_old:], return_inverse=True)
        new_totals = np.bincount(codes, None if weights is None else weights[n_old:])
        for label, total in zip(labels.tolist(), new_totals.tolist(), strict=True):
            class_totals[label] = class_totals.get(label, 0) + total
    return StartState(
        np.searchsorted(buffer["stream_indices"], buffer["selected_indices"]),
        np.searchsorted(buffer["stream_indices"], buffer["validation_indices"]),
        n_old,
        n_discarded=buffer["n_seen"] - len(y),
        class_totals=class_totals,
        losses=read_losses(checkpoint),
        uniform_input_indices=np.flatnonzero(_find_uniform_samples(buffer)),
    )
