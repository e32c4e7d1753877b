"""The private state that the selector, regressor and sampler pickle, and its migration.

These names are the stored format: a change needs a new format version and a migration. The values
are arrays and plain Python values. Every index is a stream index (see `skteach._selection`).
"""

from typing import Any, TypedDict

from numpy.typing import NDArray

from skteach._persistence.state import PersistenceMixin


class Checkpoint(TypedDict):
    """What a run leaves for a warm start or the next chunk."""

    indices: NDArray  # The teaching set.
    resume_indices: NDArray  # The set without validation samples. Empty if sets are not nested.
    validation_indices: NDArray
    validation_score: float  # Of `resume_indices`.
    stop_reason: str
    target_score: float
    loss: float
    losses: dict[str, list[float]]  # By guarded score: value, standard error, asymptotic gain.
    class_totals: dict[Any, float]  # The total sample weight by label.
    n_seen: int
    n_seen_by_target: int  # The value of n_seen when a target was last fitted.
    fingerprint: str | None  # Of y and the weights. None after partial_fit.
    tol: float | dict[str, float]
    target_params: str | None  # The repr of the parameters that define the target.
    model_params: str | None  # The repr of the parameters whose change forces a run.
    fit_param_names: list[str]


class StreamBuffer(TypedDict):
    """The samples that ``partial_fit`` still needs: selected, validation and pending ones."""

    X: Any  # When stored, the result of `containers.encode_container`.
    y: NDArray
    weights: NDArray | None
    stream_indices: NDArray  # Of these samples, in increasing order.
    selected_indices: NDArray
    validation_indices: NDArray
    n_seen: int
    n_pending: int  # The number of final samples that no run has used yet.


# For the attributes and for each dict: the key in format 3, and the key in format 2.
FORMAT_2_ATTRIBUTES = {
    "_checkpoint": "_progress",
    "_buffer": "_kept",
    "_is_pairwise": "_pairwise",
    "_n_decision_columns": "_n_decisions",
}
FORMAT_2_CHECKPOINT_KEYS = {
    "indices": "set",
    "resume_indices": "rows",
    "validation_indices": "validation",
    "n_seen_by_target": "n_measured",
    "target_params": "settings",
    "fit_param_names": "params",
}
FORMAT_2_BUFFER_KEYS = {
    "stream_indices": "positions",
    "selected_indices": "taught",
    "validation_indices": "validation",
    "n_pending": "n_new",
}


def migrate_selection_state(state: dict[str, Any]) -> None:
    """Convert an estimator's attributes from format 2 to format 3, in place."""
    state.setdefault("warm_start", False)  # A parameter since 0.4.0.
    for new, old in FORMAT_2_ATTRIBUTES.items():
        if old in state:
            state[new] = state.pop(old)
    # These build new dicts, since shallow copies of an estimator share the old ones.
    if buffer := state.get("_buffer"):
        state["_buffer"] = _rename_keys(buffer, FORMAT_2_BUFFER_KEYS)
    if checkpoint := state.get("_checkpoint"):
        state["_checkpoint"] = checkpoint = _rename_keys(checkpoint, FORMAT_2_CHECKPOINT_KEYS)
        reason, target_score, loss = checkpoint.pop("results")
        checkpoint.update(stop_reason=reason, target_score=target_score, loss=loss)
        checkpoint["model_params"] = None
        checkpoint["losses"] = {  # The order must stay: the first score is the main one.
            "accuracy_or_r2" if name == "plain" else name: values
            for name, values in checkpoint["losses"].items()
        }


def _rename_keys(values: dict[str, Any], old_keys: dict[str, str]) -> dict[str, Any]:
    new_keys = {old: new for new, old in old_keys.items()}
    return {new_keys.get(key, key): value for key, value in values.items()}


class SelectionStateMixin(PersistenceMixin):
    """Declares the private attributes that are pickled."""

    _checkpoint: Checkpoint | None = None
    _buffer: StreamBuffer | None = None
    _is_pairwise: bool
    _calibration: list[Any] | None  # Selector only. The arguments of a map in `probability_maps`.
    _n_decision_columns: int  # Selector only.

    _migrate_state = staticmethod(migrate_selection_state)
