"""Running the default strategy for a committee, and handing its set to the user's estimator."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor

from skteach._selection.committee.features import encode_features
from skteach._selection.committee.members import make_default_members
from skteach._selection.learners.black_box import BlackBoxLearner
from skteach._selection.learners.factory import make_learner
from skteach._selection.learners.interface import Learner, LearnerWrapper
from skteach._selection.pool import Pool, TrainingSet
from skteach._selection.result import Selection
from skteach._selection.routing import find_weight_name
from skteach._selection.stopping import Budget
from skteach._selection.strategies.adaptive import select_adaptive
from skteach._selection.strategies.split import add_required_samples
from skteach._utils.limits import limit_blas_threads
from skteach._utils.pipelines import (
    get_last_step_path,
    name_estimators,
    replace_last_step,
    split_pipeline,
)
from skteach._utils.progress import report_phase
from skteach._utils.seeding import clone_with_seed
from skteach._utils.warning_filters import suppress_warnings


@dataclass(frozen=True)
class _MemberLearner(LearnerWrapper):
    """Passes ``sample_weight`` to `plain` as `weight_name` or, if that is None, not at all."""

    weight_name: str | None

    def fit(self, data: TrainingSet, warm_start_model: Any = None, final: bool = False) -> Any:
        has_weights = self.weight_name and data.params
        params = {str(self.weight_name): data.params["sample_weight"]} if has_weights else {}
        return self.plain.fit(data._replace(params=params), warm_start_model, final)


@suppress_warnings()
@limit_blas_threads()  # Threads do so anyway, and the rounding must not depend on n_jobs.
def select_by_committee(
    learner: Learner, pool: Pool, *, committee: Any, budget: Budget, seed: int, **options: Any
) -> Selection:
    """Select a set that teaches every member. The last step of `learner` is never fitted."""
    X, is_auto = pool.X, isinstance(committee, str)
    if is_auto:
        with report_phase("Encoding"), config_context(transform_output="default"):
            X = encode_features(X, seed)
        estimators = make_default_members(pool, X.shape[1], learner.template)
    else:
        estimators = name_estimators(committee)
    members: dict[str, Learner] = {}
    for name, estimator in estimators.items():
        template = clone_with_seed(estimator, seed)
        plain = make_learner(template, pool.classes, learner.n_jobs, budget.deadline)
        members[name] = _MemberLearner(plain, find_weight_name(template))

    weights = np.bincount(pool.input_indices, pool.weights, len(pool.y))
    if is_auto:  # The members' penalties suit weights of 1.
        weights /= pool.weights.mean()
    fit_params = {} if (weights[pool.input_indices] == 1).all() else {"sample_weight": weights}
    member_pool = replace(pool, X=X, fit_params=fit_params, learner_weights=weights)
    has_transformers = bool(split_pipeline(learner.template, split_subclasses=True)[0])
    extend_set = (
        partial(_extend_for_transformers, learner, pool, budget) if has_transformers else None
    )
    selection = select_adaptive(
        learner,
        member_pool,
        budget=budget,
        members=members,
        extend_for_learner=extend_set,
        shares_margins=is_auto,
        **options,
    )

    names = ("X", "fit_params", "learner_weights")
    selection.pool = replace(selection.pool, **{name: getattr(pool, name) for name in names})
    selection.learner, selection.trial_model, selection.is_transferred = learner, None, True
    if selection.stop_reason == "all_rows":  # No validation sample is left to calibrate on.
        selection.trial_indices = selection.trial_indices[:0]
    return selection


def _extend_for_transformers(
    learner: Learner, user_pool: Pool, budget: Budget, member_pool: Pool, indices: NDArray
) -> NDArray:
    """Add the samples that the steps before the last of the user's Pipeline need, as categories."""
    last = "__".join(name for name, _ in get_last_step_path(learner.template))
    constant = DummyRegressor() if user_pool.is_regression else DummyClassifier()
    template = replace_last_step(clone(learner.template), constant)
    params = {
        name: value
        for name, value in user_pool.fit_params.items()
        if "__" in name and not name.startswith(f"{last}__")
    }
    pool = replace(member_pool, X=user_pool.X, fit_params=params)
    return add_required_samples(
        BlackBoxLearner(template, pool.classes), pool, indices, budget.max_samples
    )
