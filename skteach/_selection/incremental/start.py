"""What a run takes over from the previous run, and what it leaves for the next."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._persistence.selection_state import Checkpoint
from skteach._selection.pool import Pool
from skteach._selection.result import LossEstimate, Selection


@dataclass(frozen=True)
class StartState:
    """The previous run's set and validation set. The defaults mean that there was no such run."""

    input_indices: NDArray = field(default_factory=lambda: np.empty(0, np.intp))
    validation_input_indices: NDArray = field(default_factory=lambda: np.empty(0, np.intp))
    n_old: int = 0  # The number of leading samples of X that the previous run has used.
    weight_scale: float = 1.0  # The factor of the previous set's sample weights.
    # For a stream: see `Pool` for the first two. `losses` are those of the previous set, and
    # `uniform_input_indices` a uniform subsample of all chunks.
    n_discarded: int = 0
    class_totals: dict[Any, float] = field(default_factory=dict)
    losses: dict[str, LossEstimate] = field(default_factory=dict)
    uniform_input_indices: NDArray = field(default_factory=lambda: np.empty(0, np.intp))
    # For a warm start whose target parameters are unchanged: the previous results and model.
    checkpoint: Checkpoint | None = None
    model: Any = None

    def can_resume(self, pool: Pool, max_samples: int) -> bool:
        """Return True if there is a previous set, and room to add a sample of each class to it."""
        return 0 < len(self.input_indices) <= max_samples - len(pool.classes)

    def get_previous_set(self, pool: Pool) -> NDArray:
        """Return the previous set as pool indices, with one sample of each class that it lacks."""
        return pool.add_missing_classes(pool.find_indices(self.input_indices))

    def get_initial_set(self, pool: Pool, max_samples: int, default: NDArray) -> NDArray:
        """Return the previous set if the run can resume from it, and otherwise `default`."""
        return self.get_previous_set(pool) if self.can_resume(pool, max_samples) else default


def make_checkpoint(selection: Selection, stream_indices: NDArray, **fields: Any) -> Checkpoint:
    """Return the checkpoint of a run. `stream_indices` are those of the rows of its X."""
    pool, indices, n_seen = selection.pool, selection.indices, fields["n_seen"]
    to_stream_index = stream_indices[pool.input_indices]
    resume_indices = indices[~np.isin(indices, selection.validation_indices)]
    size = len(resume_indices)
    scores = [each.validation_score for each in selection.rounds if len(each.indices) == size]
    checkpoint: Any = fields | {
        "indices": to_stream_index[indices],
        "resume_indices": to_stream_index[resume_indices if selection.is_nested else indices[:0]],
        "validation_indices": to_stream_index[selection.validation_indices],
        "validation_score": scores[-1] if scores else math.nan,
        "stop_reason": selection.stop_reason,
        "target_score": float(selection.target_score),
        "loss": float(selection.loss),
        "losses": {name: list(loss) for name, loss in selection.losses.items()},
        "class_totals": dict(zip(pool.classes.tolist(), pool.class_totals.tolist(), strict=True)),
        "n_seen_by_target": selection.n_seen_by_target or n_seen,
    }
    return checkpoint


def read_losses(checkpoint: Checkpoint) -> dict[str, LossEstimate]:
    return {name: LossEstimate(*values) for name, values in checkpoint["losses"].items()}
