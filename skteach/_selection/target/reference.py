"""The parameter `reference`: a model or a score that replaces the learner's own target."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator
from sklearn.utils import gen_batches

from skteach._selection.learners.factory import accelerate_model, make_learner
from skteach._selection.pool import Pool, TrainingSet
from skteach._selection.routing import RoutedParams
from skteach._selection.scoring.adapters import add_probabilities, apply_scorer
from skteach._selection.scoring.guards import Scoring
from skteach._selection.scoring.metrics import compute_r2
from skteach._utils.indexing import take_rows
from skteach._utils.progress import report_phase
from skteach._utils.seeding import clone_with_seed
from skteach._utils.warning_filters import suppress_warnings

PREDICTION_BATCH_SIZE = 2**14


class ReferenceModel(NamedTuple):
    """An unfitted or frozen estimator, and the arguments of its ``fit`` for all samples."""

    template: Any
    fit_params: dict[str, Any]
    is_learner: bool  # True for reference="full".


# A float is a *goal*: a value of the main score. None means the learner's own learning curve.
type Reference = ReferenceModel | float | None


def resolve_reference(reference: Any, template: Any, params: RoutedParams, seed: int) -> Reference:
    """Convert the parameter `reference`. `template` is the learner's estimator."""
    if reference == "full":
        return ReferenceModel(template, params.learner, is_learner=True)
    if hasattr(reference, "fit"):
        return ReferenceModel(clone_with_seed(reference, seed), params.reference, is_learner=False)
    return reference


def is_external_reference(reference: Reference) -> bool:
    """Return True for a goal or another model, and False for the learner on all samples."""
    return (
        not reference.is_learner if isinstance(reference, ReferenceModel) else reference is not None
    )


def evaluate_reference(
    reference: ReferenceModel,
    pool: Pool,
    scoring: Scoring,
    n_jobs: int | None,
    relabel: bool = False,
) -> tuple[float, NDArray]:
    """Fit the reference on all samples, and return its main score on them and its predictions.

    With `relabel`, the score is against those predictions, and not against ``pool.y``.
    """
    X, y, input_indices = pool.X, pool.y, np.arange(len(pool.y))
    weights = np.bincount(pool.input_indices, pool.weights, len(y))

    def copy_features(subset: Any = slice(None)) -> Any:  # The model may modify them in place.
        return take_rows(X, input_indices[subset])

    with suppress_warnings(), report_phase("Target", n_samples=len(y)):
        model = reference.template
        if not isinstance(model, FrozenEstimator):
            learner = make_learner(model, pool.classes, n_jobs)
            model = learner.fit(TrainingSet(copy_features(), y, reference.fit_params), final=True)
        model = accelerate_model(model, n_jobs)
        batches = gen_batches(len(y), PREDICTION_BATCH_SIZE)
        predicted = np.concatenate(
            [np.ravel(model.predict(copy_features(each))) for each in batches]
        )
        if relabel:
            y = predicted
            if len(np.unique(y)) < 2 and not pool.is_regression:
                raise ValueError(
                    "The reference predicts one class only: there is nothing to teach."
                )
        if not scoring.scorers and pool.is_regression:
            return compute_r2(predicted - y, y, weights / weights.sum()).value, predicted
        if not scoring.scorers:
            return float(np.average(predicted == y, weights=weights)), predicted
        model = add_probabilities(model, copy_features, y, weights)
        score = apply_scorer(scoring.scorers[0], model, copy_features(), y, scoring.params[0])
        return score, predicted


def compute_goal(
    reference: Reference, pool: Pool, scoring: Scoring, n_jobs: int | None
) -> float | None:
    """Return the main score on the pool that `reference` stands for, or None without one."""
    if isinstance(reference, ReferenceModel):
        return evaluate_reference(reference, pool, scoring, n_jobs)[0]
    return reference
