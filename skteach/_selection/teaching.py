"""The entry point: from validated input to a teaching set and its fitted model."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from skteach._selection.calibration import calibrate_selection
from skteach._selection.committee.selection import select_by_committee
from skteach._selection.incremental.start import StartState
from skteach._selection.learners.black_box import BlackBoxLearner
from skteach._selection.learners.factory import accelerate_model, make_learner
from skteach._selection.learners.probing import FIRST_SEGMENT_SIZE
from skteach._selection.learners.reweighted import ReweightedLearner, get_weight_scale
from skteach._selection.pool import Pool
from skteach._selection.result import Selection
from skteach._selection.rounds import Round
from skteach._selection.routing import RoutedParams
from skteach._selection.scoring.guards import DEFAULT_TOL, Scoring, list_scorers
from skteach._selection.scoring.scorer import SubsetScorer
from skteach._selection.stopping import Budget, resolve_max_samples
from skteach._selection.strategies.adaptive import select_adaptive
from skteach._selection.strategies.disagreement import check_refit_count, select_disagreement
from skteach._selection.strategies.misclassified import select_misclassified
from skteach._selection.strategies.set_cover import select_set_cover
from skteach._selection.strategies.support import select_support
from skteach._selection.target.reference import (
    evaluate_reference,
    is_external_reference,
    resolve_reference,
)
from skteach._utils.progress import format_loss, report_phase
from skteach._utils.seeding import clone_with_seed, find_unset_seeds, set_seeds
from skteach._utils.warning_filters import suppress_warnings

# The values of the parameter `strategy`. See `skteach._selection.strategies` for the interface.
STRATEGIES: dict[str, Callable[..., Selection]] = {
    "adaptive": select_adaptive,
    "set_cover": select_set_cover,
    "disagreement": select_disagreement,
    "support": select_support,
}
REGRESSION_STRATEGIES = ("adaptive", "support")


def select_teaching_set(
    X: Any,
    y: NDArray,
    params: RoutedParams,
    start: StartState,
    *,
    estimator: Any,
    is_regression: bool,
    is_pairwise: bool,
    seed: int,
    deadline: float,
    for_refit: bool = False,
    needs_model: bool = True,
    strategy: str,
    tol: float | dict[str, float],
    scoring: Any,
    cv: Any,
    committee: Any,
    reweight: bool = False,
    reference: Any,
    labels: str,
    max_samples: float | None,
    max_iter: int | None,
    calibrate: bool,
    n_jobs: int | None,
    **strategy_params: Any,
) -> Selection:
    """Choose a teaching set and fit a clone of `estimator` on it.

    `for_refit` means that the caller will fit a clone on the set too, and must get the same model.
    Without `needs_model`, the final fit is skipped. The arguments from `strategy` on are the public
    parameters of the same names.
    """
    with suppress_warnings():  # Some estimators warn in their constructor.
        template = clone_with_seed(estimator, seed)
    reference = resolve_reference(reference, template, params, seed)
    bounds = tol if isinstance(tol, dict) else None
    scoring = Scoring(list_scorers(scoring, tol), params.scorers, bounds=bounds)
    tol = DEFAULT_TOL if isinstance(tol, dict) else tol
    held_out = None if cv is None else _find_held_out(cv, X, y, is_regression, params.splitter)

    def create_run_inputs(y: NDArray) -> tuple[Pool, Budget, np.random.Generator]:
        rng = np.random.default_rng(seed)
        # An exact SVM depends only on the weights that reach the learner.
        weights = params.learner_weights if strategy == "support" else params.weights
        pool = Pool.from_samples(
            X,
            y,
            weights,
            is_regression,
            rng,
            fit_params=params.learner,
            is_pairwise=is_pairwise,
            learner_weights=params.learner_weights,
            n_discarded=start.n_discarded,
            stream_class_totals=start.class_totals,
        )
        if strategy == "disagreement":
            check_refit_count(pool)
        return (
            pool,
            Budget(resolve_max_samples(max_samples, pool), max_iter or math.inf, deadline),
            rng,
        )

    pool, budget, rng = create_run_inputs(y)
    if labels == "reference":
        score, y = evaluate_reference(reference, pool, scoring, n_jobs, relabel=True)
        # In regression, the target is then the learner's own model of the new y.
        reference = None if is_regression else score
        pool, budget, rng = create_run_inputs(y)

    learner = make_learner(template, pool.classes, n_jobs, deadline)
    if reweight:
        is_resumed = start.can_resume(pool, budget.max_samples)
        learner = ReweightedLearner(
            learner, params.weight_name, start.weight_scale if is_resumed else 1
        )

    select = STRATEGIES[strategy]
    # With noisy labels, the misclassified samples alone are a poor use of max_samples.
    must_fit_all = tol == 0 and budget.max_samples >= len(pool) and cv is None and not reweight
    if committee is not None:
        select = partial(select_by_committee, committee=committee, seed=seed)
    elif strategy == "adaptive" and not is_regression and (must_fit_all or labels == "reference"):
        select = select_misclassified
    selection = select(
        learner,
        pool,
        scoring=scoring,
        budget=budget,
        start=start,
        rng=rng,
        tol=tol,
        reference=reference,
        for_refit=for_refit,
        held_out=held_out,
        **strategy_params,
    )
    if strategy != "support" and start.can_resume(pool, budget.max_samples):
        selection.n_resumed = len(start.input_indices)

    if (
        is_external_reference(reference)
        and selection.stop_reason == "all_rows"
        and math.isnan(selection.target_score)
    ):
        selection.loss = selection.loss_std = math.nan  # It is 0 only against the learner itself.

    for member_scoring, losses in selection.measured_losses:
        selection.described_losses |= member_scoring.describe_losses(losses, tol)
    if selection.is_transferred and not any(
        np.array_equal(each.indices, selection.indices) for each in selection.rounds
    ):
        selection.rounds.append(Round(selection.indices, math.nan, 0.0, 0.0))  # It has no score.
    if not needs_model:
        return selection
    try:
        if selection.model is None:
            _fit_final_model(selection)
        set_seeds(selection.model, find_unset_seeds(estimator), None)
        if calibrate:
            selection.calibration = calibrate_selection(selection, budget, rng)
    except Exception as error:
        if selection.is_transferred:
            error.add_note(
                f"estimator fails on the {len(selection.indices)} samples that the committee "
                "selected. If it needs more or other samples, list it in committee."
            )
        raise
    return selection


def _find_held_out(
    cv: Any, X: Any, y: NDArray, is_regression: bool, params: dict[str, Any]
) -> NDArray:
    """Return the input indices of the test samples in the first split of `cv`."""
    for _, test in check_cv(cv, y, classifier=not is_regression).split(X, y, **params):
        if 0 < len(test := np.unique(np.arange(len(y))[test])) < len(y):
            return test
        raise ValueError(
            f"The first split of cv must test some but not all of the {len(y)} samples, "
            f"but it tests {len(test)}."
        )
    raise ValueError(f"cv produced no splits, got cv={cv!r}.")


def _fit_final_model(selection: Selection) -> None:
    """Set ``selection.model``, and append a round for the set if no round had it."""
    learner, pool, indices = selection.learner, selection.pool, selection.indices
    start_time, is_measured = time.perf_counter(), not math.isnan(selection.loss)
    loss = format_loss(selection.loss, selection.loss_std) if is_measured else None
    with report_phase("Solving", n_samples=len(indices), loss=loss):
        data = pool.get_training_set(indices)
        # A pruned set may lack samples of the trial model's set.
        is_prefix = np.array_equal(indices[: len(selection.trial_indices)], selection.trial_indices)
        selection.model = learner.fit(
            data, selection.trial_model if is_prefix else None, final=True
        )
    if any(np.array_equal(each.indices, indices) for each in selection.rounds):
        return
    fit_time = time.perf_counter() - start_time
    scorer = SubsetScorer(pool, np.arange(min(len(pool), FIRST_SEGMENT_SIZE)), selection.scoring)
    with suppress_warnings():
        # `learner.probe` takes only trial models, but the general learner takes any model.
        model = accelerate_model(selection.model, learner.n_jobs)
        block = pool.get_block(scorer.indices, indices)
        predictions = BlackBoxLearner(learner.template, pool.classes).probe(model, block)
        score = scorer.compute_main_score(model, predictions, indices)
    probe_time = time.perf_counter() - start_time - fit_time
    selection.rounds.append(
        Round(indices, score, fit_time, probe_time, weight_scale=get_weight_scale(learner))
    )
