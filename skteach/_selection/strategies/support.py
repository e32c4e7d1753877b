"""``strategy="support"``: solve the SVM of all samples, and select its support vectors."""

import math
import time
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from skteach._selection.incremental.start import StartState
from skteach._selection.learners.factory import make_learner
from skteach._selection.learners.interface import Learner
from skteach._selection.loop import RoundLog
from skteach._selection.pool import Pool
from skteach._selection.result import Selection
from skteach._selection.rounds import Round
from skteach._selection.scoring.guards import Scoring
from skteach._selection.scoring.scorer import SubsetScorer
from skteach._selection.stopping import Budget
from skteach._selection.strategies.adaptive import select_adaptive
from skteach._selection.strategies.support_refit import extend_for_refit
from skteach._svm.conversion.factory import ends_in_svm, make_problem
from skteach._svm.conversion.problem import SVMProblem
from skteach._svm.model import SVMSolution
from skteach._utils.pipelines import get_last_step
from skteach._utils.progress import format_loss, report_phase, report_values
from skteach._utils.warning_filters import suppress_warnings

MIN_SUBSET_SIZE = 100


def check_svm_estimator(estimator: Any) -> None:
    """Raise ValueError unless this strategy can solve `estimator`."""
    if not ends_in_svm(estimator, subclasses=True):
        raise ValueError(
            "strategy='support' needs an SVC or an SVR with a linear, poly, rbf or sigmoid kernel, "
            f"or a Pipeline that ends in one. Got {estimator!r}."
        )


def select_support(
    learner: Learner,
    pool: Pool,
    *,
    scoring: Scoring,
    budget: Budget,
    start: StartState,
    rng: np.random.Generator,
    for_refit: bool,
    **_: Any,
) -> Selection:
    """Select the samples that the SVM depends on. The solution itself becomes the final model.

    With `for_refit`, also select those that a fit of the plain learner needs to give that model.
    """
    problem = make_problem(learner.template, pool.X, pool.y, pool.fit_params, copy_X=True)
    problem.svm.set_params(**problem.resolve_params())  # Such as gamma="scale", from all samples.
    solution, solved, rounds, reason = _solve_subsets(problem, pool, budget, start, learner.n_jobs)
    refit_failure = None
    if for_refit and len(rounds[-1].indices) <= budget.max_samples:
        is_selected, refit_failure = extend_for_refit(
            learner, pool, problem, solution, solved, budget
        )
        rounds[-1].indices = solved[is_selected]
        reason = "max_time" if refit_failure == "max_time" else reason

    indices = rounds[-1].indices
    is_too_large = len(indices) > budget.max_samples or refit_failure == "max_samples"
    with suppress_warnings() if is_too_large else nullcontext():  # Only a final model may warn.
        model = problem.select_samples(pool.input_indices[indices]).to_estimator(solution)
    if not problem.is_consistent(model, solution):
        raise ValueError(
            f"Fitted on the support vectors, {type(get_last_step(model)).__name__} does not "
            "reproduce the predictions of the SVM that strategy='support' has solved. Its fit "
            "method can miss the optimum on unscaled features: scale them, for instance with "
            "StandardScaler. If it is not a standard SVM, use strategy='adaptive'."
        )
    if is_too_large:
        # A subset of the support vectors can give a very poor model. The default strategy chooses
        # a better one, and with this tol it uses all of max_samples.
        if not for_refit:
            learner = make_learner(clone(model), pool.classes, learner.n_jobs, budget.deadline)
        options: dict[str, Any] = {"start": StartState(), "tol": -math.inf, "reference": None}
        return select_adaptive(learner, pool, scoring=scoring, budget=budget, rng=rng, **options)

    selection = Selection(
        learner, pool, scoring, indices, reason, rounds, is_nested=False, model=model
    )
    if reason == "certified":
        selection.loss = selection.loss_std = 0.0
        selection.is_refit_different = refit_failure == "nothing_left"
    return selection


@report_phase("Solving")
def _solve_subsets(
    problem: SVMProblem, pool: Pool, budget: Budget, start: StartState, n_jobs: int | None
) -> tuple[SVMSolution, NDArray, list[Round], str]:
    """Solve each subset from the previous solution.

    Returns the last solution, its subset, the rounds and the stop reason.
    """
    log, previous = RoundLog(), start.checkpoint
    last: SVMSolution | None = None
    solved = np.empty(0, np.intp)
    for indices in _generate_subsets(pool, budget):
        if last and len(log.rounds) >= budget.max_iter:
            return last, solved, log.rounds, "max_iter"
        if last and budget.is_expired():
            return last, solved, log.rounds, "max_time"
        start_time = time.perf_counter()
        subproblem = problem.select_samples(pool.input_indices[indices])
        initial = last.model if last else None
        if not last and previous and previous["stop_reason"] == "certified":
            initial = subproblem.read_warm_start(
                start.model, previous["indices"], len(pool.classes)
            )
        solution = subproblem.solve(n_jobs, budget.deadline, initial)
        if solution.converged or not last:
            last, solved, fit_time = solution, indices, time.perf_counter() - start_time
            score = SubsetScorer(pool, indices, Scoring()).compute_default_score(solution.margins)
            log.append(Round(indices[solution.is_essential], score.value, fit_time, probe_time=0.0))
        if not solution.converged:
            if subproblem.has_reached_max_iter(solution):
                raise ValueError(
                    "strategy='support' cannot certify an SVM whose solver stopped early. "
                    f"Increase its max_iter={problem.svm.max_iter}, or scale the features."
                )
            return last, solved, log.rounds, "max_time"
    assert last is not None
    report_values(loss=format_loss(0, 0))
    return last, solved, log.rounds, "certified"


def _generate_subsets(pool: Pool, budget: Budget) -> Iterator[NDArray]:
    """Yield the pool indices of each round, in input order. The last subset is the whole pool.

    If max_iter or max_time can end the run, random subsets that double in size come first. An
    unfinished solution can be useless, but that of a subset is a valid SVM.
    """
    sizes = [len(pool)]
    if min(budget.max_iter, budget.deadline) < math.inf:
        while sizes[0] >= 2 * max(MIN_SUBSET_SIZE, 2 * len(pool.classes)):
            sizes.insert(0, sizes[0] // 2)
    order = pool.order_one_per_class_first()
    for size in sizes:
        yield order[:size][np.argsort(pool.input_indices[order[:size]])]
