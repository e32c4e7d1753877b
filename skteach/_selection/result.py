"""What a strategy returns."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skteach._selection.learners.interface import Learner
from skteach._selection.learners.reweighted import set_weight_scale
from skteach._selection.pool import Pool
from skteach._selection.rounds import Round
from skteach._selection.scoring.guards import Scoring


class LossEstimate(NamedTuple):
    """A set's loss in one guarded score, against a fit on all samples."""

    value: float
    std: float
    asymptotic_gain: float  # The increase of the loss if the target had unlimited samples.


@dataclass(eq=False)
class Selection:
    """A teaching set. A strategy may reorder the pool or replace the learner, so both are here."""

    learner: Learner
    pool: Pool
    scoring: Scoring
    indices: NDArray
    stop_reason: str
    rounds: list[Round] = field(default_factory=list)
    # Whether each round's set is a prefix of the next one's. If False, the set cannot be resumed,
    # and calibration assumes that it holds support vectors, whose decision values are unbiased.
    is_nested: bool = True
    trial_model: Any = None  # Warm-starts the final fit.

    # Set if the loss was measured: `trial_model` saw `trial_indices`, and no `validation_indices`.
    trial_indices: NDArray = field(default_factory=lambda: np.empty(0, np.intp))
    validation_indices: NDArray = field(default_factory=lambda: np.empty(0, np.intp))
    target_score: float = math.nan
    loss: float = math.nan  # In the main score.
    loss_std: float = math.nan
    losses: dict[str, LossEstimate] = field(default_factory=dict)  # By guarded score.
    # The same for each member of a committee. `select_all` keeps these.
    measured_losses: list[tuple[Scoring, dict[str, LossEstimate]]] = field(default_factory=list)
    is_transferred: bool = False  # Whether a committee chose the set for `learner`.
    n_seen_by_target: int = 0  # Set if an earlier run's target was reused.

    # Set by `select_teaching_set`, unless the strategy has set them.
    model: Any = None  # The fitted clone of the user's estimator.
    calibration: list[Any] | None = None  # The parameters of a map in `probability_maps`.
    described_losses: dict[str, dict[str, float]] = field(default_factory=dict)  # ``losses_``.
    n_resumed: int = 0  # The number of samples taken over from an earlier run's set.
    is_refit_different: bool = False  # Whether a plain refit on the set is known to differ.

    def select_all(self, carried_losses: dict[str, LossEstimate]) -> Self:
        """Append all other samples, in input order.

        The only losses that remain are `carried_losses`, from samples that a stream has discarded.
        """
        others = self.pool.get_complement(self.indices)
        self.indices = np.append(self.indices, others[np.argsort(self.pool.input_indices[others])])
        self.loss, self.loss_std, _ = next(iter(carried_losses.values()), LossEstimate(0, 0, 0))
        self.stop_reason, self.losses = "all_rows", carried_losses
        self.learner = set_weight_scale(self.learner, 1)
        return self


def build_history(
    rounds: list[Round], previous: dict[str, NDArray], n_resumed: int, reweight: bool
) -> dict[str, NDArray]:
    """Return ``history_``. The run took over the first `n_resumed` samples of the last run's set.

    The rounds of that run, in `previous`, stay if their sets are prefixes of the new ones.
    """
    history = {"n_samples": np.array([len(each.indices) for each in rounds])}
    for name in ("score", "validation_score", "validation_std", "fit_time", "probe_time"):
        history[name] = np.array([getattr(each, name) for each in rounds])
    if reweight:
        history["weight_scale"] = np.array([each.weight_scale for each in rounds])
    if not n_resumed:
        return history
    sizes = previous["n_samples"]
    previous = {"weight_scale": np.ones(len(sizes))} | previous
    is_prefix = (sizes <= n_resumed) & (sizes < history["n_samples"][0])
    return {name: np.append(previous[name][is_prefix], history[name]) for name in history}


def find_teaching_rounds(selection: Selection, sizes: NDArray) -> NDArray:
    """Return ``teaching_rounds_``, given ``history_["n_samples"]``."""
    indices = selection.indices
    if not selection.is_nested:
        return np.full(len(indices), len(sizes) - 1)
    # Pruning removes samples from the largest round's set. A sample in no round is in the last.
    largest = max((each.indices for each in selection.rounds), key=len)
    positions = np.full(len(selection.pool), len(largest))
    positions[largest] = np.arange(len(largest))
    rounds = np.searchsorted(np.maximum.accumulate(sizes), positions[indices], side="right")
    return rounds.clip(max=len(sizes) - 1)
