"""The teaching loop: it runs rounds within the budget, and keeps their record."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skteach._selection.learners.interface import Learner
from skteach._selection.learners.probing import Prober
from skteach._selection.learners.reweighted import ReweightedLearner, get_weight_scale
from skteach._selection.rounds import Round, RoundLosses, combine_rounds, run_round
from skteach._selection.scoring.guards import Scoring, get_tol_factor
from skteach._selection.stopping import Budget, estimate_losses
from skteach._selection.weight_search import WeightSearch
from skteach._utils.progress import format_loss, report_values


class RoundLog:
    """The rounds so far. Only the latest and the best keep their models."""

    def __init__(self) -> None:
        self.rounds: list[Round] = []
        self._best: Round | None = None

    def append(self, current: Round) -> None:
        """Record a round, and show it if ``verbose`` is set."""
        rounds_with_models = [self._best, *self.rounds[-1:]]
        self.rounds.append(current)
        if self._best is None or _should_replace_best(current, self._best):
            self._best = current
        for each in rounds_with_models:
            if each and each is not self._best:
                each.release_model()
        values: dict[str, Any] = {"score": current.score}
        if current.losses:
            losses, stds = estimate_losses(self.rounds)
            deciding = int(current.losses.weigh(losses + stds).argmax())
            key = current.losses.names[deciding]
            factor = get_tol_factor(key)
            values = {
                "score": current.validation_score,
                "loss": format_loss(factor * losses[deciding], factor * stds[deciding]),
                "deciding": str(current.losses.labels[deciding]),
                "weight": current.weight_scale if current.weight_scale != 1 else None,
            }
        report_values(round=len(self.rounds), n_samples=len(current.indices), **values)


class LoopMember(NamedTuple):
    """A learner in the loop. `compute_losses` compares its validation scores with its target's."""

    learner: Learner
    scoring: Scoring
    compute_losses: Callable[[Round], RoundLosses] | None = None


class TeachingLoop(RoundLog):
    """Runs rounds from the set `indices`. After each, call `add_batch` or set `stop_reason`.

    There is one member, except in a committee.
    """

    def __init__(
        self, members: list[LoopMember], prober: Prober, budget: Budget, indices: NDArray
    ) -> None:
        super().__init__()
        self._members, self._prober, self._budget = members, prober, budget
        self._indices, self.stop_reason = indices, ""
        learner, _, compute_losses = members[0]
        self._search: WeightSearch | None = None
        if compute_losses and isinstance(learner, ReweightedLearner):
            self._search = WeightSearch(learner, prober.pool.n_seen)

    def run_next_round(self) -> Round | None:
        """Fit, probe and score the current set. Return None once the loop has stopped."""
        if self.stop_reason:
            return None
        learner = self._search.learner if self._search else None
        current = self.run_extra_round(
            learner, self._indices, self.rounds[-1] if self.rounds else None
        )
        if self.rounds and self._budget.is_expired():  # The deadline may have interrupted this fit.
            self.stop_reason = "max_time"
            return None
        if self._search and not self._budget.is_expired():
            refit = partial(self.run_extra_round, indices=current.indices, warm_start=current)
            current = self._search.improve_round(current, refit)
        self.append(current)
        return current

    def run_extra_round(
        self, learner: Learner | None, indices: NDArray, warm_start: Round | None = None
    ) -> Round:
        """Fit, probe and score `indices`, without recording the round.

        `learner`, if given, replaces that of the only member.
        """
        start_time, max_samples = time.perf_counter(), self._budget.max_samples
        previous = warm_start.get_parts() if warm_start else []
        models = [each.model for each in previous] or [None] * len(self._members)

        def run_member(member: LoopMember, model: Any) -> Round:
            own = learner or member.learner
            result = run_round(own, self._prober, member.scoring, indices, max_samples, model)
            result.losses = member.compute_losses(result) if member.compute_losses else None
            result.weight_scale = get_weight_scale(own)
            return result

        parts = self._prober.map_members(run_member, self._members, models)
        largest = max((each.indices for each in parts), key=len)
        if any(not np.array_equal(each.indices, largest) for each in parts):
            # A member has failed on the set, and extended it. All must have the same set.
            return self.run_extra_round(learner, largest, warm_start)
        return combine_rounds(parts, time.perf_counter() - start_time)

    def add_batch(self, batch: NDArray) -> None:
        """Extend the set by unselected samples. An empty batch, or the budget, stops the loop."""
        self._indices = np.append(self.rounds[-1].indices, batch)
        self.stop_reason = self._budget.get_stop_reason(self.rounds, len(batch)) or ""

    def get_selected_round(self, prefer_best: bool = False) -> Round:
        """Return the best round if the budget stopped the loop, and otherwise the last."""
        prefer_best |= self.stop_reason.startswith("max_")
        return self._best if self._best and prefer_best else self.rounds[-1]


def _should_replace_best(later: Round, earlier: Round) -> bool:
    """Return True if the loss of `later` is at most a standard error above that of `earlier`.

    Without a validation set, its score on the pool must be higher. NaN is the lowest score.
    """
    if later.losses:
        return later.max_loss - later.losses.weigh(later.losses.stds).max() <= earlier.max_loss
    return later.score > earlier.score or bool(np.isnan(earlier.score))
