"""Fitting a selector's learner on the baselines: random subsets, and all samples."""

import math
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state, indexable

from skteach._evaluation.scoring import get_history_scorers, is_history_class_weighted
from skteach._selection.calibration import calibrate_model
from skteach._selection.estimators.base import BaseTeachingSet
from skteach._selection.estimators.validation import check_labels, check_square, get_estimator_tags
from skteach._selection.learners.black_box import compute_decision_scores
from skteach._selection.learners.class_weights import compute_class_weights
from skteach._selection.learners.factory import make_learner
from skteach._selection.learners.interface import Learner
from skteach._selection.learners.probing import Prober
from skteach._selection.pool import Pool, check_weights
from skteach._selection.recovery import SuppressLearnerError
from skteach._selection.routing import route_params
from skteach._selection.scoring.guards import Scoring
from skteach._selection.scoring.scorer import SubsetScorer
from skteach._selection.target.reference import evaluate_reference, resolve_reference
from skteach._utils.indexing import compute_class_ranks, slice_params, take_rows
from skteach._utils.pipelines import get_last_step
from skteach._utils.probability_maps import apply_decision_map
from skteach._utils.seeding import clone_with_seed
from skteach._utils.warning_filters import suppress_warnings

# The maximum number of points on the random-subset curve. Each point costs one fit.
MAX_CURVE_POINTS = 12


class BaselineFitter:
    """Fits the learner of `selector` on subsets of the training data, without teaching.

    All indices refer to `X`. ``all_indices`` holds those of the samples with nonzero weight.
    """

    def __init__(
        self,
        selector: BaseTeachingSet,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        params: dict[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self._selector, self._estimator = selector, selector._get_learner()
        self.is_regression = selector._is_regression()
        self._y = check_labels(X, y, self.is_regression)
        self.is_pairwise = get_estimator_tags(self._estimator).input_tags.pairwise
        (self._X,) = indexable(check_square(X) if self.is_pairwise else X)
        self._routed = route_params(selector, self._estimator, sample_weight, params or {})
        self._weights = check_weights(self._routed.weights, self._y, self.is_regression)
        self.all_indices = np.flatnonzero(self._weights)
        # The copy prevents advancing a RandomState instance that belongs to the selector.
        seed = deepcopy(selector.random_state) if random_state is None else random_state
        rng = check_random_state(seed)
        self._seed = int(rng.randint(2**31 - 1))
        self._shuffled_indices = rng.permutation(self.all_indices)

    def get_random_order(self, exclude: Any = ()) -> NDArray:
        """Return shuffled indices that start with one sample of each class, as teaching does."""
        indices = self._shuffled_indices[~np.isin(self._shuffled_indices, exclude)]
        if self.is_regression:
            return indices
        class_codes = np.unique(self._y[indices], return_inverse=True)[1]
        return indices[np.argsort(compute_class_ranks(class_codes) > 0, kind="stable")]

    def fit_subset(self, indices: NDArray) -> Any:
        """Return a clone of the learner, fitted on `indices` by its own, unaccelerated ``fit``."""
        model = clone_with_seed(self._estimator, self._seed)
        params = slice_params(self._routed.learner, len(self._y), indices)
        X_subset = take_rows(self._X, indices, indices if self.is_pairwise else None)
        model.fit(X_subset, self._y[indices], **params)
        return model

    def find_support_indices(self) -> NDArray:
        """Fit the learner, which must be an SVM, on all samples. Return its support vectors."""
        learner, pool = self._make_learner_and_pool(self.all_indices)
        model = learner.fit(pool.get_training_set(np.arange(len(pool))), final=True)
        return self.all_indices[get_last_step(model).support_]

    def make_predict_proba(self, model: Any, n_samples: int) -> Callable[[Any], NDArray]:
        """Return a function that calibrates the decision values of `model`, as the selector does.

        `model` must have been fitted on `n_samples` random samples. The calibration is fitted on
        the first call, from a second model's outputs on held-out samples. That model has the same
        training set, limited to 80% of all samples so that some can be held out.
        """

        @cache
        def fit_calibration() -> Any:
            learner, pool = self._make_learner_and_pool(self.get_random_order())
            n_train = max(min(n_samples, 4 * len(pool) // 5), len(pool.classes))
            train, held_out = np.arange(n_train), np.arange(n_train, len(pool))
            with suppress_warnings():
                second_model = learner.fit(pool.get_training_set(train), final=True)
                return calibrate_model(second_model, learner, pool, train, n_train, held_out)

        def predict_proba(X: Any) -> NDArray:
            n_classes = len(np.unique(self._y[self.all_indices]))
            scores = compute_decision_scores(model, X, n_classes)
            return apply_decision_map(scores, *fit_calibration())

        return predict_proba

    def compute_curve(self, validation_indices: NDArray | None) -> tuple[NDArray, NDArray, float]:
        """Return subset sizes, the scores of random subsets of those sizes, and the full score.

        The scores are comparable with the selector's ``history_``. They are computed on
        `validation_indices`, which no fit uses, or on all samples if that is None. The score of a
        subset on which the learner fails is NaN.
        """
        selector = self._selector
        if selector.labels == "reference":
            self._relabel_with_reference()
        held_out = self.all_indices[:0] if validation_indices is None else validation_indices
        train = self.get_random_order(exclude=held_out)
        n_train = len(train)
        learner, pool = self._make_learner_and_pool(np.r_[train, held_out])
        prober = Prober(pool, n_train, selector.n_jobs)
        sizes = selector.history_["n_samples"]
        if validation_indices is None:
            scored = range(len(pool))
            sizes = sizes[np.linspace(0, len(sizes) - 1, MAX_CURVE_POINTS).round().astype(int)]
        else:
            # Extend the curve to all samples, to show the size at which it comes within tol.
            scored = prober.validation_range
            sizes = np.geomspace(sizes[0], n_train, MAX_CURVE_POINTS).round().astype(int)
        sizes = np.unique(sizes.clip(max=n_train))
        is_weighted = is_history_class_weighted(selector)
        class_weights = compute_class_weights(learner.template, pool) if is_weighted else None
        scoring = Scoring(get_history_scorers(selector), self._routed.scorers, class_weights)
        scorer = SubsetScorer(pool, np.array(scored), scoring)

        def score_subset(size: int) -> float:
            pool_indices = np.arange(size)
            model = learner.fit(pool.get_training_set(pool_indices))
            predictions = prober.bind_model(learner, model, pool_indices).predict(scored)
            return scorer.compute_main_score(model, predictions, pool_indices)

        with suppress_warnings():
            scores = dict.fromkeys(sizes, math.nan) | {n_train: score_subset(n_train)}
            for size in sizes[sizes < n_train]:
                with SuppressLearnerError():
                    scores[size] = score_subset(size)
        return sizes, np.array([scores[size] for size in sizes]), scores[n_train]

    def _relabel_with_reference(self) -> None:
        """Replace the labels with the predictions of the selector's reference model."""
        learner, pool = self._make_learner_and_pool(self.all_indices)
        reference: Any = resolve_reference(
            self._selector.reference, learner.template, self._routed, self._seed
        )
        self._y = evaluate_reference(reference, pool, Scoring(), learner.n_jobs, relabel=True)[1]

    def _make_learner_and_pool(self, indices: NDArray) -> tuple[Learner, Pool]:
        """Return the learner adapter that teaching uses, and a pool of `indices` in that order."""
        pool = Pool.from_samples(
            self._X,
            self._y,
            self._weights,
            self.is_regression,
            np.random.default_rng(self._seed),
            fit_params=self._routed.learner,
            is_pairwise=self.is_pairwise,
            learner_weights=self._routed.learner_weights,
        )
        template = clone_with_seed(self._estimator, self._seed)
        learner = make_learner(template, pool.classes, self._selector.n_jobs)
        return learner, pool.take(pool.find_indices(indices))
