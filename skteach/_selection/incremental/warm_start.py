"""``warm_start``: resuming when X holds the previous fit's samples, followed by new ones."""

import math
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._persistence.fingerprint import matches_fingerprint
from skteach._persistence.selection_state import Checkpoint
from skteach._selection.incremental.start import StartState, read_losses
from skteach._selection.learners.interface import Learner
from skteach._selection.learners.probing import Prober
from skteach._selection.learners.reweighted import get_weight_scale
from skteach._selection.pool import Pool
from skteach._selection.recovery import SuppressLearnerError
from skteach._selection.result import LossEstimate, Selection
from skteach._selection.rounds import Round, RoundLosses
from skteach._selection.scoring.guards import Scoring
from skteach._selection.scoring.scorer import SubsetScorer

# A learning curve is extrapolated to at most this multiple of the samples that it was fitted for.
MAX_GROWTH_WITHOUT_REFIT = 2


def find_warm_start(
    checkpoint: Checkpoint,
    model: Any,
    y: NDArray,
    weights: Any,
    tol: Any,
    target_params: str | None,
) -> StartState:
    """Return the start for a fit on `y`, given the previous fit's `checkpoint` and `model`.

    It is empty if the old labels or weights have changed, or if `tol` may have been raised,
    since the previous set would then be too large.
    """
    n_old = checkpoint["n_seen"]
    has_dict = isinstance(tol, dict) or isinstance(checkpoint["tol"], dict)
    is_raised = tol != checkpoint["tol"] if has_dict else tol > checkpoint["tol"]
    if is_raised or not matches_fingerprint(checkpoint["fingerprint"], y, weights, n_old):
        return StartState()
    is_same_target = target_params is not None and target_params == checkpoint["target_params"]
    return StartState(
        checkpoint["resume_indices"],
        checkpoint["validation_indices"],
        n_old,
        checkpoint=checkpoint if is_same_target else None,
        model=model,
    )


def reuse_previous_set(
    learner: Learner, pool: Pool, scoring: Scoring, start: StartState, max_samples: int, tol: float
) -> Selection | None:
    """Return the previous set if its learning curve shows that it is still within `tol`.

    That saves fitting a new target. It also requires the new samples to resemble the old ones.
    """
    checkpoint, n_seen = start.checkpoint, len(pool.y)
    if not (checkpoint and start.can_resume(pool, max_samples)):
        return None
    indices = pool.find_indices(checkpoint["indices"])
    n_seen_by_target = checkpoint["n_seen_by_target"]
    has_every_class = len(np.unique(pool.codes[indices])) == len(pool.classes)
    if n_seen > MAX_GROWTH_WITHOUT_REFIT * n_seen_by_target or not has_every_class:
        return None
    selection = Selection(learner, pool, scoring, indices, checkpoint["stop_reason"])
    selection.validation_indices = pool.find_indices(start.validation_input_indices)
    selection.n_seen_by_target = n_seen_by_target
    if selection.stop_reason == "all_rows" and max_samples >= len(pool):
        return selection.select_all({})

    # If the excess error is proportional to n**-0.5, the new samples realize this fraction of the
    # asymptotic gain, and the set loses that much more.
    fraction, previous_losses = 1 - math.sqrt(start.n_old / n_seen), read_losses(checkpoint)
    selection.losses = {
        name: LossEstimate(value + fraction * gain, std, (1 - fraction) * gain)
        for name, (value, std, gain) in previous_losses.items()
    }
    # The standard error was a safety margin, of which the new samples may use up half.
    is_within_tol = all(
        scoring.get_weight(key) * (loss.value + loss.std / 2) <= tol
        for key, loss in selection.losses.items()
    )
    had_converged = selection.stop_reason in ("plateau", "goal") and previous_losses
    if not (had_converged and is_within_tol and len(indices) <= max_samples):
        return None

    selection.trial_indices = pool.find_indices(start.input_indices)
    current, (name, main) = _validate_new_samples(selection), next(iter(previous_losses.items()))
    # A different score on the same validation samples means that their features have changed.
    if not (current and abs(current.validation_score - checkpoint["validation_score"]) <= main.std):
        return None
    increase = fraction * main.asymptotic_gain
    selection.target_score = checkpoint["target_score"] + increase
    selection.loss, selection.loss_std = checkpoint["loss"] + increase, main.std
    current.losses = RoundLosses(
        [name], np.array([selection.loss]), np.array([main.std]), np.zeros(1)
    )
    current.weight_scale = get_weight_scale(learner)
    selection.measured_losses = [(scoring, selection.losses)]
    selection.rounds, selection.trial_model = [current], current.model
    return selection


def _validate_new_samples(selection: Selection) -> Round | None:
    """Fit the previous set, and return its round unless it does clearly worse on new samples."""
    learner, pool, start_time = selection.learner, selection.pool, time.perf_counter()
    indices, old_indices = selection.trial_indices, selection.validation_indices
    model = learner.fit(pool.get_training_set(indices))
    fit_time, n_old = time.perf_counter() - start_time, len(old_indices)
    new_indices = np.flatnonzero(pool.input_indices >= selection.n_seen_by_target)[:n_old]
    prober = Prober(
        pool.take(np.r_[indices, old_indices, new_indices]), len(indices), learner.n_jobs
    )
    with SuppressLearnerError() as outcome:
        probe = prober.bind_model(learner, model, np.arange(len(indices)))
        predictions = probe.predict(prober.validation_range)
    if outcome.has_failed:  # The new samples may hold an unknown category.
        return None
    old_scorer = SubsetScorer(pool, old_indices, selection.scoring)
    if len(new_indices):
        new_scorer = SubsetScorer(pool, new_indices, selection.scoring)
        old_score = old_scorer.compute_default_score(predictions.margins[:n_old])
        new_score = new_scorer.compute_default_score(predictions.margins[n_old:])
        if old_score.value - new_score.value > 3 * math.hypot(old_score.std, new_score.std):
            return None
    score = old_scorer.compute_main_score(model, predictions[:n_old], indices)
    probe_time = time.perf_counter() - start_time - fit_time
    return Round(indices, score, fit_time, probe_time, validation_score=score, model=model)
