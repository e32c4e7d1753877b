"""A learner whose sample weights are all multiplied by one factor, for ``reweight=True``.

A regularised learner is regularised more on a subset, so the teacher would spend samples only to
outweigh the penalty. The factor does that instead: for an SVM, it multiplies C. This is the
rescaled teaching of Liu et al. (2017), applied to a teaching set.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._selection.learners.interface import Learner, LearnerWrapper
from skteach._selection.pool import TrainingSet


@dataclass(frozen=True)
class ReweightedLearner(LearnerWrapper):
    """`weight_name` is the fit parameter through which `plain` receives its sample weights."""

    weight_name: str
    scale: float = 1.0

    def compute_weights(self, params: dict[str, Any], n_samples: int) -> NDArray:
        """Return `scale` times the user's weights, which are among the fit parameters `params`."""
        weights = params.get(self.weight_name)
        return np.full(n_samples, self.scale) * (1 if weights is None else np.asarray(weights))

    def fit(self, data: TrainingSet, warm_start_model: Any = None, final: bool = False) -> Any:
        params = data.params | {self.weight_name: self.compute_weights(data.params, len(data.y))}
        return self.plain.fit(data._replace(params=params), warm_start_model, final)


def get_weight_scale(learner: Learner) -> float:
    return learner.scale if isinstance(learner, ReweightedLearner) else 1.0


def set_weight_scale(learner: Learner, scale: float) -> Learner:
    """Return `learner` with this factor, or unchanged if it does not reweight."""
    return replace(learner, scale=scale) if isinstance(learner, ReweightedLearner) else learner


def get_plain_learner(learner: Learner) -> Learner:
    return learner.plain if isinstance(learner, ReweightedLearner) else learner
