"""Choosing the default strategy's batches: probe candidates, prioritize them, and draw some."""

import math
import time

import numpy as np
from numpy.typing import NDArray

from skteach._selection.learners.interface import Learner
from skteach._selection.learners.probing import Prober
from skteach._selection.recovery import extend_failed_set
from skteach._selection.rounds import Round
from skteach._selection.strategies.priorities import compute_batch_size, compute_priorities
from skteach._selection.strategies.weights import CoverWeights
from skteach._selection.target.member import Member

# A set with a larger fraction of the training samples nearly reproduces the target, including its
# sampling error, so matching the target would prove nothing. All samples are selected instead.
MAX_SELECTED_FRACTION = 0.85
# Only this many samples for each selected one are probed as candidates for the next batch.
CANDIDATES_PER_SELECTED = 10
# A margin is assumed to fall by at most this many standard deviations of one round's changes.
MAX_MARGIN_DROP = 2


class BatchChooser:
    """Chooses each round's batch. `n_resumed` is the size of the resumed set, or 0."""

    def __init__(
        self,
        members: list[Member],
        prober: Prober,
        n_resumed: int,
        max_samples: int,
        rng: np.random.Generator,
    ) -> None:
        self._members, self._prober, self._rng = members, prober, rng
        self._max_samples, self._n_new = max_samples, prober.n_training - n_resumed
        self.max_useful_size = n_resumed + MAX_SELECTED_FRACTION * self._n_new
        if max_samples < len(prober.pool) or members[0].curve.is_uniform:
            # Selecting all samples is not an alternative.
            self.max_useful_size = math.inf
        self._weights = CoverWeights(prober.n_training, 1, rng)
        self._margins: list[NDArray | None] = [None] * len(members)

    def choose_batch(self, current: Round) -> NDArray:
        """Return the training samples to add, or none if a larger set would not be useful.

        Each member of a committee chooses an equal part of them.
        """
        members, batch = self._members, current.indices[:0]
        # A stream's set may be much larger than a chunk, and then grows by a fraction of the chunk.
        error_ratio = min(member.curve.error_ratio for member in members)
        size = compute_batch_size(
            min(len(current.indices), self._n_new), current.max_loss, error_ratio
        )
        if len(current.indices) + size > self.max_useful_size:
            return batch
        if len(members) > 1:  # The loop would truncate the parts of the last members.
            size = max(min(size, self._max_samples - len(current.indices)), 1)
        results = self._prober.map_members(
            self._prioritize_candidates, members, current.get_parts(), self._margins
        )
        for number, (self._margins[number], candidates, priorities) in enumerate(results):
            count = (size - len(batch)) // (len(members) - number)
            if count and (is_new := ~np.isin(candidates, batch)).any():
                part = self._weights.draw_batch(candidates[is_new], priorities[is_new], count)
                batch = np.append(batch, part)
        return batch

    def _prioritize_candidates(
        self, member: Member, current: Round, previous_margins: NDArray | None
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Return the member's margins, its candidates and their priorities."""
        learner, curve = member.learner, member.curve
        margins = probe_candidates(
            learner, self._prober, current, previous_margins, self._max_samples
        )
        # If only a stream's uniform subsample gives a good target, the other samples are biased.
        n_candidates = min(len(margins), curve.last.size if curve.is_uniform else len(margins))
        candidates = np.setdiff1d(np.arange(n_candidates), current.indices, assume_unique=True)
        if not len(candidates):
            return margins, candidates, candidates
        priorities = compute_priorities(
            member.margins, candidates, margins[candidates], learner.margin_kind, current.max_loss
        )
        return margins, candidates, priorities

    def choose_validation_batch(self, last: Round) -> tuple[NDArray, float]:
        """Choose the same fraction of the validation samples as `last` has of the training samples.

        Returns the batch, and the part of that fraction, from 0 to 1, that max_samples allowed.
        """
        indices, n_selected = np.array(self._prober.validation_range), len(last.indices)
        n_training = self._prober.pool.n_seen - len(indices)
        requested_size = math.ceil(n_selected * len(indices) / n_training)
        if not (size := min(requested_size, self._max_samples - n_selected)):
            return indices[:0], 0.0
        (member,), margins = self._members, last.probe.compute_margins(indices)
        priorities = compute_priorities(
            member.margins, indices, margins, member.learner.margin_kind, last.max_loss
        )
        weights = CoverWeights(len(indices), 1, self._rng)
        batch = indices[weights.draw_batch(np.arange(len(indices)), priorities, size)]
        return batch, size / requested_size


def probe_candidates(
    learner: Learner,
    prober: Prober,
    current: Round,
    previous_margins: NDArray | None,
    max_samples: int,
) -> NDArray:
    """Return the current model's margins on a prefix of the pool, and add to its `probe_time`.

    `previous_margins` is the result for the previous round. A sample with a margin above 1 has
    priority 0, so it is not probed again while a lower bound on its margin is above 1. The result
    then holds that bound.
    """
    start_time, n_known = time.perf_counter(), len(current.margins)
    n_candidates = prober.round_up_to_segment(CANDIDATES_PER_SELECTED * len(current.indices))
    if n_candidates <= n_known or len(current.indices) >= max_samples:
        return current.margins
    margins = np.full(n_candidates, prober.pool.sufficient_margin, current.margins.dtype)
    if previous_margins is not None:
        max_drop = MAX_MARGIN_DROP * np.std(current.margins - previous_margins[:n_known])
        margins[: len(previous_margins)] = previous_margins[:n_candidates] - max_drop
    margins[:n_known] = current.margins
    indices = n_known + np.flatnonzero(margins[n_known:] <= 1)
    indices = np.setdiff1d(indices, current.indices, assume_unique=True)
    try:
        margins[indices] = current.probe.compute_margins(indices)
    except Exception as error:
        # Only the samples that extend_failed_set adds get a negative margin, so they are selected.
        pool, model = prober.training_pool, current.model
        extended = extend_failed_set(error, 0, learner, model, pool, current.indices, max_samples)
        margins = np.full(len(pool), pool.sufficient_margin)
        margins[extended] = -np.abs(current.margins).max()
    current.probe_time += time.perf_counter() - start_time
    return margins
