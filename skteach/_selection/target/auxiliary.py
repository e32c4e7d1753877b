"""The auxiliary model: a few boosted trees, whose margins are smoother than the learner's own.

The margins of five neighbours, or of a leaf, carry the noise of their training samples, and
teaching toward them spends samples on reproducing it. The auxiliary model only influences which
samples are selected, and never when teaching stops.
"""

import math
import time
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.preprocessing import normalize
from sklearn.utils import check_array

from skteach._selection.learners.interface import MarginKind, Predictions, compute_class_margins
from skteach._selection.pool import Pool, SampleBlock, TrainingSet
from skteach._utils.limits import limit_openmp_threads
from skteach._utils.pipelines import apply_transformers, split_pipeline

BOOSTING_PARAMS = {"learning_rate": 0.25, "l2_regularization": 5, "early_stopping": False}
# Beyond these sizes the model costs more than it saves. With three or more classes, MAX_FEATURES
# limits the number of features times the number of classes.
MAX_FEATURES = 250
MAX_CLASSES = 10


@dataclass(frozen=True)
class AuxiliaryLearner:
    """A `Learner` that puts boosted trees in place of the last step of `template`.

    Its margins are differences of probabilities or, with `use_log_odds`, of their logarithms.
    The probabilities are multiplied by `class_weights`: trees fitted with those would overfit.
    """

    template: Any
    is_regression: bool
    use_log_odds: bool
    class_weights: NDArray | None = None
    max_trees: float = math.inf
    n_jobs = 1
    margin_kind: MarginKind = "natural"

    def fit(self, data: TrainingSet, warm_start_model: Any = None, final: bool = False) -> Any:
        X, transformers = data.X, clone(split_pipeline(self.template)[0])
        for transformer in transformers:
            X = transformer.fit(X, data.y).transform(X)
        n_classes = 1 if self.is_regression else len(np.unique(data.y))
        n_features = np.prod(getattr(X, "shape", ())[1:])
        if not is_boosting_cheap(n_classes, int(n_features)):
            raise ValueError(f"{n_features} features are too many for the auxiliary model.")
        model_class = (
            HistGradientBoostingRegressor if self.is_regression else HistGradientBoostingClassifier
        )
        n_trees = int(min(_count_trees(len(data.y)), self.max_trees))
        trees = model_class(max_iter=n_trees, random_state=0, **BOOSTING_PARAMS)
        with limit_openmp_threads():
            return transformers, trees.fit(_convert_to_dense(X), data.y, **data.params)

    def probe(self, model: Any, block: SampleBlock) -> Predictions:
        transformers, trees = model
        X = _convert_to_dense(apply_transformers(transformers, block.get_features()))
        with limit_openmp_threads():
            if self.is_regression:
                return Predictions.from_regression(trees.predict(X), block.targets)
            scores = trees.predict_proba(X)
        if self.class_weights is not None:
            scores = normalize(scores * self.class_weights, norm="l1")
        scores = np.log(scores + 1e-6) if self.use_log_odds else scores
        margins = compute_class_margins(scores, block.targets)
        return Predictions.from_classification(margins > 0, margins, None)


def fit_auxiliary_model(learner: AuxiliaryLearner, pool: Pool, size: int, timeout: float) -> Any:
    """Return a model of the first `size` samples, or None if they are not a small numeric table.

    It is also None if the time of one tree shows that all would take over `timeout` seconds.
    """
    if pool.is_pairwise or len(pool.classes) > MAX_CLASSES:
        return None
    weights = pool.weights[:size] / pool.weights[:size].mean()
    params = {"sample_weight": weights} if np.ptp(weights) else {}
    data = pool.get_training_set(np.arange(size), {})._replace(params=params)
    try:
        if timeout < math.inf:
            start_time = time.perf_counter()
            replace(learner, max_trees=1).fit(deepcopy(data))
            if (time.perf_counter() - start_time) * _count_trees(size) > timeout:
                return None
        return learner.fit(data)
    except TypeError, ValueError:  # Text, images, or transformers that need fit parameters.
        return None


def is_boosting_cheap(n_classes: int, n_features: int) -> bool:
    """Return True if the data is within `MAX_CLASSES` and `MAX_FEATURES`."""
    trees_per_step = n_classes if n_classes > 2 else 1
    return n_classes <= MAX_CLASSES and trees_per_step * n_features <= MAX_FEATURES


def _count_trees(n_samples: int) -> int:
    return 1 + math.isqrt(n_samples) // 3


def _convert_to_dense(X: Any) -> NDArray:
    return check_array(X.toarray() if sparse.issparse(X) else X, ensure_all_finite=False)
