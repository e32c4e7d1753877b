"""The stored private state of the iterative teachers in format 3, and the migration from format 2.

An estimator's only private attribute is ``_stream_state``, a `StreamState`. It holds dicts, arrays,
scalars and the user's own objects, so a pickle names no private class. Every key is listed here.
A change to a key or to its meaning requires a new format version and a migration.
"""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any, TypedDict

type Record = dict[str, Any]

# A *record* is the stored form of a named tuple in ``_iterative``, whose class documents the
# values. The keys correspond to its fields by position, so a field can be renamed but not moved.
# The value of a key that is itself the name of a record is a nested record.
RECORD_KEYS = {
    "norm_statistics": ("n_samples", "mean_squared_norm", "max_squared_norm", "mean_gradient_norm"),
    "score_gap": ("gap", "balanced_gap", "total_weight", "label_average", "squared_label_average"),
    "summary": (
        *("n_samples", "mean_residual", "median_sum_of_squares"),
        *("hessian", "gradient_test", "error_test", "class_distribution", "label_order"),
    ),
    "hessian": ("output_weights", "center", "sums_of_squares", "cross_products"),
    "gradient_test": ("gradient_sums", "statistics"),
    "error_test": ("n_samples", "n_errors", "log_odds"),
    "class_distribution": (
        *("recent_counts", "earlier_counts", "run_counts"),
        *("turnover", "is_representative", "predicted_excess", "mean_weights"),
    ),
    "label_order": (
        *("last_label", "last_output", "label_change", "output_change"),
        *("n_samples", "label_mean", "label_variance"),
    ),
}
# For each record, a function that returns its values in order.
RECORD_GETTERS = {name: itemgetter(*keys) for name, keys in RECORD_KEYS.items()}
# For each record, its format-2 keys in the order of RECORD_KEYS.
FORMAT_2_KEYS = {
    "norm_statistics": "n_rows typical largest gradient",
    "score_gap": "score balanced_score weight label squared_label",
    "summary": "n_rows residual typical curvature evidence mistakes mix order",
    "hessian": "totals centre squares products",
    "gradient_test": "gradients sums",
    "error_test": "n_rows n_wrong log_odds",
    "class_distribution": "recent earlier run turnover is_settled surplus weights",
    "label_order": "label output label_step output_step n_rows mean variance",
}
# The initial values of the keys that release 0.4.0 lacks.
FORMAT_2_DEFAULTS = {"balanced_score": 0.0, "surplus": 0.0, "weights": 1.0} | {
    "order": dict.fromkeys(FORMAT_2_KEYS["label_order"].split(), 0.0)
}


class StreamState(TypedDict):
    """What ``partial_fit`` needs from earlier calls, in addition to the public attributes."""

    seed: int
    validated_params: list[Any]  # The parameter values of the last call.
    class_totals: Any  # The sum of sample_weight for each class; 0.0 initially and in regression.
    norm_statistics: Record
    score_gap: Record
    summary: Record | None  # None initially, and if the target is fixed.
    has_warned: bool
    student_copy: Any  # The imitation teacher's model of the student if eta_v is a number, or None.
    fitted_transformer: Any  # The fitted clone of teacher_features, or None.
    transformer_params: dict[str, Any]  # The result of get_transformer_params in the last call.


def create_stream_state(seed: int) -> StreamState:
    return {
        "seed": int(seed),
        "validated_params": [],
        "class_totals": 0.0,
        "norm_statistics": pack_record("norm_statistics", (0, 0.0, 0.0, 0.0)),
        "score_gap": dict.fromkeys(RECORD_KEYS["score_gap"], 0.0),
        "summary": None,
        "has_warned": False,
        "student_copy": None,
        "fitted_transformer": None,
        "transformer_params": {},
    }


def pack_record(name: str, values: Iterable[Any]) -> Record:
    items = zip(RECORD_KEYS[name], values, strict=True)
    return {key: pack_record(key, value) if key in RECORD_KEYS else value for key, value in items}


def unpack_record(name: str, record: Record) -> tuple[Any, ...]:
    """Return the values of `record` in the order of its fields. Nested records remain dicts."""
    return RECORD_GETTERS[name](record)


def get_transformer_params(transformer: Any) -> dict[str, Any]:
    """Return `transformer` and its parameter values, with which a later change is detected."""
    return {} if transformer is None else {"self": transformer, **transformer.get_params()}


def migrate_iterative_state(state: dict[str, Any]) -> None:
    """Convert the ``__dict__`` of an iterative teacher of release 0.4.0 or 0.5.0, in place.

    The scikit-learn objects in `state` must already be upgraded, because this calls ``get_params``.
    """
    if (old := state.pop("_stream", None)) is None:  # The estimator is not fitted.
        return
    # Release 0.5.0 stored the parameters' values without names, and 0.4.0 did not store them. If
    # the values cannot be matched, for instance after an upgrade, they are assumed unchanged.
    params = get_transformer_params(state.get("teacher_features"))
    if len(values := old.get("transformer_settings", [])) == len(params):
        params = dict(zip(params, values, strict=True))
    state["_stream_state"] = StreamState(
        seed=old["seed"],
        validated_params=[],
        class_totals=old.get("class_totals", 0.0),
        norm_statistics=_migrate_record("norm_statistics", old["sizes"]),
        score_gap=_migrate_record("score_gap", old["lag"]),
        summary=old["summary"] and _migrate_record("summary", old["summary"]),
        has_warned=old["has_warned"],
        student_copy=old["student_copy"],
        fitted_transformer=old["transformer"],
        transformer_params=params,
    )


def _migrate_record(name: str, old: dict[str, Any]) -> Record:
    values = itemgetter(*FORMAT_2_KEYS[name].split())(FORMAT_2_DEFAULTS | old)
    return {
        key: _migrate_record(key, value) if key in RECORD_KEYS else value
        for key, value in zip(RECORD_KEYS[name], values, strict=True)
    }
