"""``reweight=True``: the search for the factor of the sample weights, as the set grows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from skteach._selection.learners.reweighted import ReweightedLearner
from skteach._selection.rounds import Round
from skteach._selection.scoring.guards import get_tol_factor

# A round tries this multiple, or this fraction, of the current factor.
WEIGHT_STEP = 3
# On a smaller set, the differences between factors are noise.
MIN_SEARCH_SIZE = 100


class WeightSearch:
    """A hill climb with one trial in each round. `learner` has the best factor so far.

    The factor is at least 1, and is raised only while the set's total weight stays below that of
    all `n_samples`. The best one is near 1 for noisy labels, and large if the learner underfits.
    """

    def __init__(self, learner: ReweightedLearner, n_samples: int) -> None:
        self.learner, self._n_samples = learner, n_samples
        self._is_rising, self._has_effect = True, True

    def improve_round(self, current: Round, refit: Callable[[ReweightedLearner], Round]) -> Round:
        """Return `current`, or the round that `refit` gives for its set with a better factor."""
        scale, size = self.learner.scale, len(current.indices)
        can_rise, can_fall = scale * WEIGHT_STEP * size <= self._n_samples, scale >= WEIGHT_STEP
        if size < MIN_SEARCH_SIZE or not (self._has_effect and (can_rise or can_fall)):
            return current
        is_rising = can_rise and (self._is_rising or not can_fall)
        learner = replace(
            self.learner, scale=scale * WEIGHT_STEP if is_rising else scale / WEIGHT_STEP
        )
        other = refit(learner)
        self._has_effect = not np.allclose(other.margins, current.margins, rtol=1e-6, atol=0)

        assert current.losses and other.losses
        old, new = (each.weigh(each.values) for each in (current.losses, other.losses))
        # The gain in the largest loss must exceed half of its paired standard error.
        key = current.losses.names[deciding := int(old.argmax())]
        std = (other.validation_scores[key] - current.validation_scores[key]).std / get_tol_factor(
            key
        )
        is_better = (
            old.max() - new.max() > current.losses.weigh(np.full(len(old), std))[deciding] / 2
        )
        self._is_rising = is_rising == is_better
        self.learner, best = (learner, other) if is_better else (self.learner, current)
        best.fit_time, best.probe_time = (
            current.fit_time + other.fit_time,
            current.probe_time + other.probe_time,
        )
        return best
