"""Fitting the final model's probability map, on held-out or out-of-fold outputs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import gen_batches

from skteach._selection.learners.black_box import convert_to_class_scores, is_one_vs_one
from skteach._selection.learners.class_weights import compute_class_weights
from skteach._selection.learners.factory import accelerate_model
from skteach._selection.learners.interface import Learner
from skteach._selection.pool import Pool
from skteach._selection.recovery import SuppressLearnerError
from skteach._selection.result import Selection
from skteach._selection.stopping import Budget
from skteach._utils.limits import compute_block_size, limit_blas_threads
from skteach._utils.probability_maps import fit_decision_map, fit_probability_map
from skteach._utils.progress import report_phase
from skteach._utils.warning_filters import suppress_warnings

MAX_CALIBRATION_SAMPLES = 4000
# A model of the whole pool has no held-out samples, so a proxy model is calibrated in its place.
# That is fitted on a quarter of the pool, and on at least this many samples.
MIN_PROXY_SIZE = 1000
# A smaller pool is cross-validated, since one held-out fold would have too few samples.
MIN_POOL_SIZE_FOR_HOLDOUT = 1000
N_FOLDS = 5


def calibrate_selection(
    selection: Selection, budget: Budget, rng: np.random.Generator
) -> list[Any] | None:
    """Return the parameters of a probability map for the final model, or None if it needs none."""
    model, learner, pool = selection.model, selection.learner, selection.pool
    has_probabilities = hasattr(model, "predict_proba")
    # Selection biases a model's outputs, except the decision values of a set of support vectors.
    is_biased = len(selection.indices) < pool.n_seen and (selection.is_nested or has_probabilities)
    if not (is_biased if has_probabilities else hasattr(model, "decision_function")):
        return None
    # A stream discards easy samples, so only its validation samples represent the data.
    is_representative = not pool.n_discarded or not len(selection.validation_indices)
    with report_phase("Calibrating"), suppress_warnings():
        # A committee's estimator may be too slow for five more fits.
        avoids_refits = selection.is_transferred and len(selection.trial_indices)
        if len(pool) < MIN_POOL_SIZE_FOR_HOLDOUT and is_representative and not avoids_refits:
            train_indices = selection.indices if is_biased else np.arange(len(pool))
            if calibration := _calibrate_out_of_fold(model, learner, pool, train_indices, budget):
                return calibration
        return _calibrate_on_holdout(selection, is_biased, rng)


def _calibrate_out_of_fold(
    model: Any, learner: Learner, pool: Pool, train_indices: NDArray, budget: Budget
) -> list[Any] | None:
    """Fit the map on cross-validated outputs for `train_indices`, and `model`'s for the others.

    A fold is skipped if the learner fails on it or `max_time` has expired, and the other folds take
    its weight. Returns None if no fold succeeds.
    """
    codes = pool.codes[train_indices]
    by_class = np.lexsort((train_indices, codes))  # The pool is shuffled, unlike the set.
    eligible = train_indices[by_class[np.bincount(codes)[codes[by_class]] > 1]]
    folds, outputs = [], []
    for fold in (eligible[start::N_FOLDS] for start in range(min(N_FOLDS, len(eligible)))):
        rest = train_indices[~np.isin(train_indices, fold)]
        with SuppressLearnerError():
            fold_model = learner.fit(pool.get_training_set(rest))
            if (fold_outputs := _compute_outputs(fold_model, learner, pool, fold, rest)) is None:
                return None
            outputs.append(fold_outputs)
            folds.append(fold)
        if folds and budget.is_expired():
            break
    if not folds:
        return None
    indices = np.concatenate(folds)
    weights = _compute_weights(model, learner, pool, np.arange(len(pool)))
    weights[indices] *= weights[train_indices].sum() / weights[indices].sum()
    if len(others := pool.get_complement(train_indices)):
        outputs.append(_compute_outputs(model, learner, pool, others, train_indices))
        indices = np.append(indices, others)
    return _fit_map(model, learner, pool, np.vstack(outputs), indices, weights[indices])


def _calibrate_on_holdout(
    selection: Selection, is_biased: bool, rng: np.random.Generator
) -> list[Any] | None:
    """Fit the map on the validation set or, without one, on random samples of the pool."""
    model, learner, pool = selection.model, selection.learner, selection.pool
    train_indices, n_always_trained = selection.indices, len(selection.rounds[0].indices)
    if len(selection.trial_indices):
        indices = selection.validation_indices
        if np.isin(train_indices, indices).any():  # `model` has seen some of those.
            model, train_indices = selection.trial_model, selection.trial_indices
    elif is_biased:
        indices = rng.permutation(len(pool))
    elif len(pool) == len(pool.classes):  # No sample can be held out, so the prior decides.
        outputs = _compute_outputs(model, learner, pool, train_indices, train_indices)
        return _fit_map(model, learner, pool, outputs, train_indices, np.zeros(len(pool)))
    else:
        size = max(len(pool) // 4, min(MIN_PROXY_SIZE, 4 * len(pool) // 5), len(pool.classes))
        proxy_indices, indices = np.split(pool.order_one_per_class_first(), [size])
        n_always_trained = size
        with SuppressLearnerError():  # If the learner needs all samples, `model` is the fallback.
            proxy = learner.fit(pool.get_training_set(proxy_indices))
            return calibrate_model(proxy, learner, pool, proxy_indices, size, indices)
    return calibrate_model(model, learner, pool, train_indices, n_always_trained, indices)


def calibrate_model(
    model: Any,
    learner: Learner,
    pool: Pool,
    train_indices: NDArray,
    n_always_trained: int,
    indices: NDArray,
) -> list[Any] | None:
    """Calibrate `model`, fitted on `train_indices`, on ``indices[:MAX_CALIBRATION_SAMPLES]``.

    The model is overconfident on its training samples, and dropping those from `indices` would
    leave only easy ones. So a second model is fitted without some of them, and its outputs on those
    take the weight of all. It keeps the first `n_always_trained` of `train_indices`.
    """
    indices = indices[:MAX_CALIBRATION_SAMPLES]
    weights = _compute_weights(model, learner, pool, indices)
    outputs = _compute_outputs(model, learner, pool, indices, train_indices)
    is_seen = np.isin(indices, train_indices[n_always_trained:])
    left_out = indices[is_seen][: (len(train_indices) - n_always_trained) // N_FOLDS]
    if outputs is not None and len(left_out):
        rest = train_indices[~np.isin(train_indices, left_out)]
        with SuppressLearnerError():  # If the learner fails on `rest`, `outputs` are the fallback.
            second_model = learner.fit(pool.get_training_set(rest))
            second_outputs = _compute_outputs(second_model, learner, pool, left_out, rest)
            second_weights = weights[is_seen][: len(left_out)] * is_seen.sum() / len(left_out)
            outputs = np.vstack([outputs[~is_seen], second_outputs])
            indices = np.append(indices[~is_seen], left_out)
            weights = np.append(weights[~is_seen], second_weights)
    return _fit_map(model, learner, pool, outputs, indices, weights)


def _compute_weights(model: Any, learner: Learner, pool: Pool, indices: NDArray) -> NDArray:
    """Return weights that give `indices` the class fractions that ``predict_proba`` must follow.

    A learner's own probabilities include its class weights, which an unweighted fit of the map
    would partly undo. Probabilities from decision values follow the true class fractions.
    """
    if hasattr(model, "predict_proba"):
        class_weights = compute_class_weights(learner.template, pool)
        if class_weights is not None:
            return pool.compute_score_weights(indices, class_weights.clip(1e-9))
    return pool.compute_score_weights(indices)


@limit_blas_threads()  # Its vectors are too short for threads, which would then spin idly.
def _fit_map(
    model: Any, learner: Learner, pool: Pool, outputs: Any, indices: NDArray, weights: NDArray
) -> list[Any] | None:
    """Fit the map that suits `outputs`, which are the result of `_compute_outputs`."""
    if outputs is None:
        return None
    if hasattr(model, "predict_proba"):
        return fit_probability_map(outputs, pool.codes[indices], weights)
    class_weights = compute_class_weights(learner.template, pool)
    return fit_decision_map(outputs, pool.codes[indices], weights, class_weights)


def _compute_outputs(
    model: Any, learner: Learner, pool: Pool, indices: NDArray, train_indices: NDArray
) -> Any:
    """Return probabilities, or else decision values by class, or None if there are neither."""
    batches = gen_batches(
        len(indices), compute_block_size(pool.sample_bytes, MAX_CALIBRATION_SAMPLES)
    )
    blocks = (pool.get_features(indices[batch], train_indices) for batch in batches)
    model = accelerate_model(model, learner.n_jobs, exact_ties=False)
    if hasattr(model, "predict_proba"):
        return np.vstack([model.predict_proba(block) for block in blocks])
    decisions = np.concatenate([model.decision_function(block) for block in blocks])
    return convert_to_class_scores(decisions, len(pool.classes), is_one_vs_one(learner.template))
