"""The base class of the selector, the regressor and the sampler: fitting, and the results."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import wraps
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.metrics import get_scorer_names
from sklearn.utils import Tags, check_random_state, indexable
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from skteach._persistence.fingerprint import compute_fingerprint
from skteach._persistence.selection_state import SelectionStateMixin, StreamBuffer
from skteach._selection.estimators.diagnostics import warn_about_limit, warn_about_refit
from skteach._selection.estimators.validation import (
    check_chunk,
    check_chunk_params,
    check_committee,
    check_labels,
    check_learner,
    check_reference,
    check_scorers,
    check_square,
    check_takes_weights,
    check_validation_options,
    get_estimator_tags,
)
from skteach._selection.incremental.start import StartState, make_checkpoint
from skteach._selection.incremental.stream import (
    append_chunk,
    can_defer_run,
    create_buffer,
    get_stream_start,
    store_buffer,
)
from skteach._selection.incremental.warm_start import find_warm_start
from skteach._selection.learners.factory import accelerate_model
from skteach._selection.learners.reweighted import ReweightedLearner
from skteach._selection.pool import check_weights
from skteach._selection.recovery import SuppressLearnerError
from skteach._selection.result import Selection, build_history, find_teaching_rounds
from skteach._selection.routing import RoutedParams, build_router, route_params
from skteach._selection.scoring.guards import DEFAULT_TOL, list_scorers
from skteach._selection.teaching import STRATEGIES, select_teaching_set
from skteach._utils.indexing import take_rows
from skteach._utils.labels import replace_labels
from skteach._utils.progress import enable_progress
from skteach._utils.sklearn_private import (
    SVC,
    AutoRequestMixin,
    HasMethods,
    Interval,
    RealNotInt,
    StrOptions,
    fit_context,
)
from skteach._utils.warning_filters import suppress_warnings
from skteach._utils.workers import use_local_backend


def check_can_stream(self: BaseTeachingSet) -> bool:
    """Return True if ``partial_fit`` is available, and otherwise raise AttributeError."""
    is_pairwise = get_estimator_tags(self._get_learner()).input_tags.pairwise
    if (
        self.strategy != "adaptive"
        or self.cv is not None
        or self.committee is not None
        or is_pairwise
    ):
        raise AttributeError(
            "partial_fit needs strategy='adaptive', cv=None, committee=None, and no "
            "precomputed matrix."
        )
    return True


def _run_on_copy(method: Callable[..., Any]) -> Callable[..., Any]:
    """Run a fit method on a shallow copy, whose attributes the estimator takes only on success."""

    @wraps(method)
    def run(self: BaseTeachingSet, *args: Any, **kwargs: Any) -> Any:
        updated = copy.copy(self)
        with enable_progress(self.verbose), use_local_backend():
            result = method(updated, *args, **kwargs)
        self.__dict__ = updated.__dict__
        return self if result is updated else result

    return run


@dataclass(eq=False, repr=False)
class BaseTeachingSet(SelectionStateMixin, AutoRequestMixin, MetaEstimatorMixin, BaseEstimator):
    """The parameters and fit methods of all three. `skteach.TeachingSetSelector` documents them.

    The dataclass decorator generates ``__init__``, so that every parameter is declared once.
    """

    estimator: Any = None
    _: KW_ONLY
    strategy: str = "adaptive"
    tol: float | dict[str, float] = DEFAULT_TOL
    scoring: Any = None
    cv: Any = None
    committee: Any = None
    reference: Any = None
    labels: str = "given"
    max_samples: float | None = None
    max_iter: int | None = None
    max_time: float | None = None
    warm_start: bool = False
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None
    verbose: int = 0

    # Weights count in the scores, whether or not the learner requests them.
    __metadata_request__fit = {"sample_weight": True}
    __metadata_request__partial_fit = {"sample_weight": True}

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "estimator": [HasMethods(["fit", "predict"]), None],
        "strategy": [StrOptions(set(STRATEGIES))],
        "tol": [Interval(Real, 0, None, closed="left"), dict],
        "cv": ["cv_object"],
        "committee": [StrOptions({"auto"}), list, tuple, None],
        "scoring": [StrOptions(set(get_scorer_names())), callable, list, tuple, None],
        "reference": [
            StrOptions({"full"}),
            HasMethods(["fit", "predict"]),
            Interval(Real, None, None, closed="neither"),
            None,
        ],
        "labels": [StrOptions({"given", "reference"})],
        "max_samples": [
            Interval(Integral, 1, None, closed="left"),
            Interval(RealNotInt, 0, 1, closed="right"),
            None,
        ],
        "max_iter": [Interval(Integral, 1, None, closed="left"), None],
        "max_time": [Interval(Real, 0, None, closed="neither"), None],
        "warm_start": ["boolean"],
        "n_jobs": [
            Interval(Integral, 1, None, closed="left"),
            Interval(Integral, None, -1, closed="right"),
            None,
        ],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }

    @fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Choose a teaching set, and fit the learner on it.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Training data, in any form that the learner takes.
        y : array-like of shape (n_samples,)
            Class labels or regression targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights for the scores and for the learner (in a Pipeline, its last step). Samples of
            weight zero are never selected.
        **params : dict
            Passed to the learner's ``fit``, or routed if metadata routing is enabled. Per-sample
            values are sliced with the samples. With `cv`, ``groups`` goes to the splitter.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._fit(X, y, sample_weight, params)
        return self

    @fit_context(prefer_skip_nested_validation=False)
    def fit_resample(
        self, X: Any, y: Any, sample_weight: Any = None, **params: Any
    ) -> tuple[Any, ...]:
        """Fit, and return the teaching set, on which a clone of the learner gives the same model.

        With ``strategy="support"``, the set is larger than after :meth:`fit` if that needs it.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Training data, in any form that the learner takes.
        y : array-like of shape (n_samples,)
            Class labels or regression targets.
        sample_weight : array-like of shape (n_samples,), default=None
            As in :meth:`fit`. Slice it with ``sample_indices_`` for your own refit.
        **params : dict
            As in :meth:`fit`.

        Returns
        -------
        X_selected : array-like of shape (n_selected, ...)
            The selected samples, in the container type of `X`. A precomputed kernel is sliced on
            both axes.
        y_selected : array-like of shape (n_selected,)
            Their labels or, with ``labels="reference"``, the reference's predictions.
        sample_weight : ndarray of shape (n_selected,)
            ``sample_weight_``. It is returned only with ``reweight=True``.
        """
        selection = self._fit(X, y, sample_weight, params, for_refit=True)
        if selection.is_refit_different:
            warn_about_refit()
        X_selected = selection.pool.get_features(selection.indices, selection.indices)
        y_selected = take_rows(indexable(y)[0], self.sample_indices_)
        if self.labels == "reference":
            y_selected = replace_labels(y_selected, selection.pool.get_y(selection.indices))
        result = X_selected.asformat(X.format) if sparse.issparse(X) else X_selected, y_selected
        return (*result, self.sample_weight_.copy()) if self._is_reweighted() else result

    @available_if(check_can_stream)
    @fit_context(prefer_skip_nested_validation=False)
    @_run_on_copy
    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None, **params: Any
    ) -> Self:
        """Update the teaching set from a further chunk, and refit the learner.

        Between calls the estimator keeps the teaching set, and at most 10,000 random samples.
        Small chunks are buffered until they hold a tenth as many samples as came before, or 10,000.
        ``sample_indices_`` counts from the start of the first chunk, or of the last ``fit``.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            A chunk, in the same container type as the others.
        y : array-like of shape (n_samples,)
            Class labels or regression targets. The first chunk needs two classes.
        classes : array-like of shape (n_classes,), default=None
            If given, `y` is checked against it. A class may first appear in any chunk.
        sample_weight : array-like of shape (n_samples,), default=None
            As in :meth:`fit`.
        **params : dict
            Passed to the learner's ``fit``. They apply to all chunks, and cannot be per-sample.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        deadline = time.perf_counter() + (self.max_time or math.inf)
        is_first = not hasattr(self, "estimator_")
        stored, checkpoint = self._buffer, self._checkpoint
        X, y = self._validate_input(X, y, reset=is_first)
        weights = check_chunk(y, classes, sample_weight, stored and stored["y"])
        if not (is_first or stored):
            raise ValueError(
                "The last fit kept no samples to resume from: it had another strategy, or was "
                "made by skteach 0.3 or older. Fit again, or call partial_fit on a clone."
            )
        check_chunk_params(params, len(y), checkpoint["fit_param_names"] if checkpoint else [])
        buffer, start = create_buffer(X, y, weights), StartState()
        if stored and checkpoint:
            buffer = append_chunk(stored, X, y, weights)
            is_unchanged = checkpoint["model_params"] == self._format_model_params()
            if can_defer_run(buffer) and is_unchanged and self._can_predict(X, y):
                self._buffer = store_buffer(buffer, is_stream=True)
                return self
            start = get_stream_start(buffer, checkpoint, self._is_regression())
        X, y = buffer["X"], buffer["y"]
        routed = self._route_params(y, buffer["weights"], params)
        selection = self._run_selection(X, y, routed, start, deadline)
        self._store_selection(selection, buffer, params, fingerprint=None)
        return self

    @_run_on_copy
    def _fit(
        self, X: Any, y: Any, sample_weight: Any, params: dict[str, Any], for_refit: bool = False
    ) -> Selection:
        deadline = time.perf_counter() + (self.max_time or math.inf)
        previous_n_features = getattr(self, "n_features_in_", None)
        X, y = self._validate_input(X, y, reset=True)
        routed, start = self._route_params(y, sample_weight, params), StartState()
        has_same_features = previous_n_features == getattr(self, "n_features_in_", None)
        if self.warm_start and self._checkpoint and has_same_features:
            previous = self._checkpoint, getattr(self, "estimator_", None)
            start = find_warm_start(
                *previous, y, routed.weights, self.tol, self._format_target_params()
            )

        selection = self._run_selection(X, y, routed, start, deadline, for_refit)

        fingerprint = compute_fingerprint(y, routed.weights, len(y))
        self._store_selection(selection, create_buffer(X, y, routed.weights), params, fingerprint)
        return selection

    def _get_learner(self) -> Any:
        return SVC(break_ties=True) if self.estimator is None else self.estimator

    def _is_regression(self) -> bool:
        return get_estimator_tags(self._get_learner()).estimator_type == "regressor"

    def _fits_learner(self) -> bool:
        return self.committee is None or hasattr(type(self), "predict")

    def _is_reweighted(self) -> bool:
        return bool(getattr(self, "reweight", False))  # The sampler has no such parameter.

    def _validate_input(self, X: Any, y: Any, reset: bool) -> tuple[Any, NDArray]:
        learner, is_regression = self._get_learner(), self._is_regression()
        check_learner(learner, self.strategy, is_regression)
        check_scorers(scorers := list_scorers(self.scoring, self.tol), self.tol)
        options = {
            "A dict tol": isinstance(self.tol, dict) and self.strategy != "support",
            "committee": self.committee is not None,
            "cv": self.cv is not None,
            "reweight=True": self._is_reweighted(),
        }
        check_validation_options(options, self.strategy, self.labels, is_regression)
        if self.committee is not None:
            check_committee(
                self.committee,
                learner,
                scorers,
                self.reference,
                self._is_reweighted(),
                is_regression,
            )
        if self._is_reweighted():
            check_takes_weights(learner)
        y = check_labels(X, y, is_regression)
        check_reference(self.reference, self.labels, y, is_regression)
        (X,) = indexable(X)
        if reset:  # For X without columns, validate_data would leave these as they are.
            for name in ("n_features_in_", "feature_names_in_"):
                self.__dict__.pop(name, None)
        validate_data(self, X, reset=reset, skip_check_array=True)
        self._is_pairwise = get_estimator_tags(learner).input_tags.pairwise
        return check_square(X) if self._is_pairwise else X, y

    def _route_params(self, y: NDArray, sample_weight: Any, params: dict[str, Any]) -> RoutedParams:
        if sample_weight is not None:
            sample_weight = check_weights(sample_weight, y, self._is_regression())
        return route_params(self, self._get_learner(), sample_weight, params)

    def _run_selection(
        self,
        X: Any,
        y: NDArray,
        routed: RoutedParams,
        start: StartState,
        deadline: float,
        for_refit: bool = False,
    ) -> Selection:
        """Call `select_teaching_set` with this estimator's parameters."""
        # get_params would follow the signature of a user's subclass, which may differ.
        params = {each.name: getattr(self, each.name) for each in fields(self)}
        for name in ("max_time", "random_state", "verbose", "warm_start"):  # Applied in this class.
            del params[name]
        params |= {
            "estimator": self._get_learner(),
            "is_regression": self._is_regression(),
            "is_pairwise": self._is_pairwise,
            "seed": int(check_random_state(self.random_state).randint(2**31 - 1)),
            "deadline": deadline,
            "needs_model": self._fits_learner(),
            "calibrate": hasattr(type(self), "predict_proba") and params["calibrate"],
        }
        start = replace(start, weight_scale=getattr(self, "weight_scale_", 1.0))
        return select_teaching_set(X, y, routed, start, for_refit=for_refit, **params)

    def _can_predict(self, X: Any, y: NDArray) -> bool:
        """Return True if the model accepts this chunk and knows its classes.

        Otherwise the chunk must not be buffered: a run either learns what is new, or raises while
        the chunk can still be rejected.
        """
        with SuppressLearnerError() as outcome, suppress_warnings():
            accelerate_model(self.estimator_, self.n_jobs).predict(take_rows(X, np.arange(len(y))))
        return not outcome.has_failed and (
            self._is_regression() or bool(np.isin(y, self.classes_).all())
        )

    def _format_target_params(self) -> str | None:
        """Return the repr of parameters that define the target, or None for a reference model."""
        if hasattr(self.reference, "fit"):  # The repr would not show how a frozen one was fitted.
            return None
        prefixes = ("estimator", "strategy", "scoring", "reference", "labels")
        params = self.get_params()
        names = [name for name in params if name.startswith(prefixes)]
        names += [name for name in ("committee", "cv", "reweight") if params.get(name)]
        return repr({name: params[name] for name in names})

    def _format_model_params(self) -> str:
        """Return the repr of the parameters whose change makes ``partial_fit`` refit at once."""
        ignored = ("n_jobs", "random_state", "verbose", "warm_start")
        return repr(
            {name: value for name, value in self.get_params().items() if name not in ignored}
        )

    def _store_selection(
        self,
        selection: Selection,
        buffer: StreamBuffer,
        params: dict[str, Any],
        fingerprint: str | None,
    ) -> None:
        """Set the fitted attributes. `buffer` is the run's input."""
        is_stream = fingerprint is None
        pool, stream_indices = selection.pool, buffer["stream_indices"]
        self.estimator_: Any = selection.model
        if selection.model is None:
            del self.estimator_
        self.sample_indices_ = stream_indices[pool.input_indices[selection.indices]]
        self.classes_: NDArray = pool.classes
        if pool.is_regression:  # This also removes the classes of a sampler's previous fit.
            del self.classes_
        self.history_ = build_history(
            selection.rounds,
            getattr(self, "history_", {}),
            selection.n_resumed,
            self._is_reweighted(),
        )
        self.n_iter_ = len(selection.rounds)
        self.teaching_rounds_ = find_teaching_rounds(selection, self.history_["n_samples"])
        self.stop_reason_, self.target_score_ = selection.stop_reason, float(selection.target_score)
        self.loss_estimate_, self.loss_std_ = float(selection.loss), float(selection.loss_std)
        is_reused = selection.n_seen_by_target > 0  # Then the last run's measurements still apply.
        previous_losses = getattr(self, "losses_", {}) if is_reused else {}
        self.losses_: dict[str, dict[str, float]] = selection.described_losses or previous_losses
        for name in ("sample_weight_", "weight_scale_"):
            self.__dict__.pop(name, None)
        if isinstance(learner := selection.learner, ReweightedLearner):
            fit_params = pool.slice_params(pool.fit_params, selection.indices)
            self.sample_weight_: NDArray = learner.compute_weights(
                fit_params, len(selection.indices)
            )
            self.weight_scale_ = float(learner.scale)

        self._checkpoint = checkpoint = make_checkpoint(
            selection,
            stream_indices,
            n_seen=buffer["n_seen"],
            fingerprint=fingerprint,
            tol=copy.copy(self.tol),
            target_params=self._format_target_params(),
            model_params=self._format_model_params(),
            fit_param_names=[name for name in params if not name.endswith("sample_weight")],
        )
        self._buffer = None
        if hasattr(self, "partial_fit"):
            # After fit, a pickle must hold no samples beyond the teaching set.
            buffer = buffer | {"selected_indices": self.sample_indices_, "n_pending": 0}
            if is_stream:
                buffer["selected_indices"] = checkpoint["resume_indices"]
                buffer["validation_indices"] = checkpoint["validation_indices"]
            self._buffer = store_buffer(buffer, is_stream)
        limits = {"max_iter": self.max_iter, "max_time": self.max_time}
        warn_about_limit(self.stop_reason_, limits, pool.X)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as :meth:`sklearn.base.BaseEstimator.set_params` does."""
        # A new estimator, such as a frozen reference, can have the same repr as the old one.
        if self._checkpoint and any(hasattr(value, "fit") for value in params.values()):
            self._checkpoint = self._checkpoint | {"model_params": None}
        return super().set_params(**params)

    def get_metadata_routing(self) -> MetadataRouter:
        """Describe how metadata reaches the learner, the reference and the scorers.

        Returns
        -------
        routing : MetadataRouter
            The routing of this object.
        """
        return build_router(self, super().get_metadata_routing(), self._get_learner())

    def __sklearn_tags__(self) -> Tags:
        tags, learner_tags = super().__sklearn_tags__(), get_estimator_tags(self._get_learner())
        tags.input_tags = copy.copy(learner_tags.input_tags)
        tags.non_deterministic = learner_tags.non_deterministic
        tags.target_tags.required = True
        tags.target_tags.positive_only = learner_tags.target_tags.positive_only
        inputs = tags.input_tags
        if not self._fits_learner():  # Only the members restrict the input.
            inputs.sparse = inputs.allow_nan = True
            inputs.positive_only, inputs.string = False, self.committee == "auto"
        members = self.committee if isinstance(self.committee, list | tuple) else ()
        for member_tags in map(get_estimator_tags, members):
            inputs.sparse &= member_tags.input_tags.sparse
            inputs.allow_nan &= member_tags.input_tags.allow_nan
            inputs.positive_only |= member_tags.input_tags.positive_only
            tags.target_tags.positive_only |= member_tags.target_tags.positive_only
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class BaseClassificationSet(BaseTeachingSet):
    """Adds the parameters of the selector and the sampler that only classification uses."""

    delta: float = 0.1
    log_n_hypotheses: float | None = None
    calibrate: bool = True

    _parameter_constraints = BaseTeachingSet._parameter_constraints | {
        "delta": [Interval(Real, 0, 1, closed="neither")],
        "log_n_hypotheses": [Interval(Real, 0, None, closed="left"), None],
        "calibrate": ["boolean"],
    }
