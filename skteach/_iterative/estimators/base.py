"""The base class of the six estimators: it validates, calls `teach_student`, and stores."""

import warnings
from abc import ABC, abstractmethod
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    clone,
    is_classifier,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.validation import check_is_fitted, validate_data

from skteach._iterative.algorithm import TeachingResult, teach_student
from skteach._iterative.estimators.validation import (
    FLOAT_DTYPES,
    apply_teacher_transformer,
    build_pool,
    can_skip_validation,
    is_same_params,
    validate_sample_weight,
)
from skteach._iterative.linear.arrays import Floats, Indices, Matrix
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.losses import Loss, count_outputs, decode_labels
from skteach._iterative.linear.problem import Problem
from skteach._iterative.online.summary import summarize_arrays
from skteach._iterative.target import check_intercept, validate_coefficients, validate_model
from skteach._persistence.iterative_state import (
    create_stream_state,
    get_transformer_params,
    migrate_iterative_state,
)
from skteach._persistence.state import PersistenceMixin
from skteach._utils.sklearn_private import AutoRequestMixin, check_params, fit_context


@dataclass(eq=False, repr=False, kw_only=True)
class BaseTeacherSGD(
    PersistenceMixin,
    AutoRequestMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    BaseEstimator,
    ABC,
):
    """A linear student and its teacher.

    The dataclass decorator generates each ``__init__``, so that every parameter is declared once.
    ``fit`` and ``partial_fit`` work on a shallow copy, whose attributes replace the estimator's
    only on success. ``_stream_state`` holds the private state that the next call needs.
    """

    teaching: str = "pool"
    target: Any = None
    alpha: float = 1e-4
    eta0: float | str = "auto"
    batch_size: int = 1
    max_iter: int = 20_000
    tol: float = 1e-3
    n_candidates: int | str | None = "auto"
    fit_intercept: bool = True
    warm_start: bool = False
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None
    verbose: int = 0

    _teacher_name: ClassVar[str]
    _parameter_constraints: ClassVar[dict[str, list[Any]]]
    _migrate_state = staticmethod(migrate_iterative_state)
    _summarize_arrays = staticmethod(summarize_arrays)  # For the migration from format 1.

    @fit_context(prefer_skip_nested_validation=False)
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Teach a student, with the samples of ``X`` as the pool.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The pool, in the student's features.
        y : array-like of shape (n_samples,)
            The class labels or regression targets.
        coef_init : array-like of the shape of ``coef_``, default=None
            The initial coefficients. Zero by default.
        intercept_init : array-like of the shape of ``intercept_``, default=None
            The initial intercept. Zero by default.
        sample_weight : array-like of shape (n_samples,), default=None
            Multiplies the loss of each sample. Samples with zero weight are excluded.

        Returns
        -------
        self : object
            The fitted estimator. If the call raises an exception, the estimator is unchanged.
        """
        updated = self._make_shallow_copy()
        problem, teacher_features, indices, dtype = updated._validate_input(
            X, y, sample_weight, classes=None, reset=True
        )
        if not len(indices):
            raise ValueError(
                "Every sample has a weight of zero. Check sample_weight and class_weight."
            )
        model = updated._make_initial_model(self, coef_init, intercept_init)
        check_intercept(model, problem, "The initial student")
        result = updated._teach_student(problem, teacher_features, model, previous_target=None)
        updated._store_result(result, indices, dtype)
        self.__dict__ = updated.__dict__
        return self

    def _partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> Self:
        reset = not hasattr(self, "coef_")
        # Validating unchanged parameters again would slow down a stream of single samples.
        if reset or not is_same_params(self._list_params(), self._stream_state["validated_params"]):
            check_params(self)
        if reset and classes is None and is_classifier(self):
            raise ValueError("classes must be passed on the first call to partial_fit.")
        updated = self._make_shallow_copy()
        problem, teacher_features, indices, dtype = updated._validate_input(
            X, y, sample_weight, classes, reset
        )
        model, target = updated._make_zero_model(), updated._make_zero_model()
        if not reset:
            model[:-1].T[:], model[-1] = self.coef_, self.intercept_
            target[:-1].T[:], target[-1] = self.target_coef_, self.target_intercept_
            check_intercept(model, problem, "The student")

        if len(indices):
            result = updated._teach_student(problem, teacher_features, model, target)
        elif reset:  # All weights are zero, but the estimator must be able to predict afterwards.
            empty = np.empty(0)
            result = TeachingResult(model, target, 0.0, empty, empty.copy(), "stalled", indices)
        else:
            return self
        updated._store_result(result, indices, dtype)
        self.__dict__ = updated.__dict__
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the student's scores as features.

        They are the probabilities for ``loss="log_loss"``, and otherwise the student's outputs.
        Regression gives one column. So does binary classification, for ``classes_[1]``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The input samples.

        Returns
        -------
        scores : ndarray of shape (n_samples, n_scores)
            The scores.
        """
        if hasattr(self, "predict_proba"):
            return self.predict_proba(X)[:, -self._n_features_out :]
        outputs = self._compute_outputs(X)
        return outputs.reshape(len(outputs), -1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.intercept_)

    @property
    def _classes(self) -> NDArray | None:
        """``classes_``, or None for a regressor."""
        return self.__dict__.get("classes_")

    @abstractmethod
    def _encode_labels(
        self, y: NDArray, weights: Floats | None, classes: ArrayLike | None, reset: bool
    ) -> tuple[Loss, Floats, Floats | None]:
        """Set or check ``classes_``. Return the loss, the labels and the combined weights."""

    def _make_shallow_copy(self) -> Self:
        copy = object.__new__(type(self))  # copy.copy would run the slower pickle protocol.
        copy.__dict__.update(self.__dict__)
        return copy

    def _list_params(self) -> list[Any]:
        return [getattr(self, name) for name in self._parameter_constraints]

    def _validate_input(
        self, X: Any, y: Any, sample_weight: Any, classes: ArrayLike | None, reset: bool
    ) -> tuple[Problem, Features | None, Indices, np.dtype]:
        """Validate the input. With `reset`, also discard the state of earlier calls.

        Return the problem on the samples of nonzero weight, their teacher features, their indices
        in `X`, and the dtype of `X`.
        """
        if reset:
            seed = check_random_state(self.random_state).randint(2**31 - 1)
            self._stream_state, self.t_ = create_stream_state(seed), 1
        else:
            self._stream_state = self._stream_state.copy()
        # For a chunk of one sample, validate_data would take a third of the whole call.
        needs_names = reset or hasattr(self, "feature_names_in_")
        X_student = X
        if needs_names or not can_skip_validation(X, y, self.n_features_in_):
            X_student, y = validate_data(
                self, X, y, accept_sparse="csr", dtype=FLOAT_DTYPES, reset=reset
            )
        weights = None if sample_weight is None else validate_sample_weight(sample_weight, len(y))
        loss, labels, weights = self._encode_labels(y, weights, classes, reset)
        self._check_param_combinations()
        self._stream_state["validated_params"] = self._list_params()

        X_teacher = self._transform_for_teacher(X, y) if weights is None or weights.any() else None
        indices, features, teacher_features, labels, weights = build_pool(
            X_student, X_teacher, labels, weights, self.fit_intercept
        )
        problem = Problem(features, labels, weights, loss, self.alpha, self._classes is None)
        return problem, teacher_features, indices, X_student.dtype

    def _check_param_combinations(self) -> None:
        if not isinstance(self.n_candidates, str | None) and self.n_candidates < self.batch_size:
            raise ValueError(
                f"n_candidates={self.n_candidates} must be at least batch_size={self.batch_size}."
            )
        if self.teaching in ("combination", "synthesis") and count_outputs(self._classes) > 1:
            raise ValueError(
                f"teaching={self.teaching!r} supports only two classes, but y has "
                f"{len(self.classes_)} classes. Use teaching='pool' or 'rescaled'."
            )

    def _transform_for_teacher(self, X: ArrayLike, y: NDArray) -> Matrix | None:
        """Return `X` transformed by ``teacher_features``, or None if that is not used."""
        state, transformer = self._stream_state, getattr(self, "teacher_features", None)
        # set_params can replace the transformer or modify it in place. Both require a refit.
        params, previous = get_transformer_params(transformer), state["transformer_params"]
        # An upgrade of scikit-learn can add or remove parameters, so only the common ones count.
        names = params.keys() & previous.keys()
        is_same = is_same_params(*([each[name] for name in names] for each in (params, previous)))
        is_added_or_removed = (transformer is None) != (state["fitted_transformer"] is None)
        if is_added_or_removed or not is_same:
            state["fitted_transformer"] = state["student_copy"] = None
        state["transformer_params"] = params
        if transformer is None or self.teaching == "random":
            return None
        if state["fitted_transformer"] is None:
            state["fitted_transformer"] = clone(transformer).fit(deepcopy(X), y)
        return apply_teacher_transformer(state["fitted_transformer"], X, len(y))

    def _make_zero_model(self) -> Floats:
        return np.zeros((self.n_features_in_ + 1, count_outputs(self._classes)))

    def _make_initial_model(
        self, previous: Self, coef_init: ArrayLike | None, intercept_init: ArrayLike | None
    ) -> Floats:
        """Return the model at which ``fit`` starts. `previous` is the estimator before the call."""
        model = self._make_zero_model()
        if self.warm_start and hasattr(previous, "coef_"):
            for name in ("classes_", "feature_names_in_"):
                old, new = getattr(previous, name, None), getattr(self, name, None)
                if not (old is None or new is None or np.array_equal(old, new)):
                    raise ValueError(f"warm_start=True requires {name} to be {old}, got {new}.")
            pair, n_outputs = (previous.coef_, previous.intercept_), model.shape[1]
            model = validate_model(pair, n_outputs, self.n_features_in_, "the warm_start model")
        if coef_init is not None:
            model[:-1] = validate_coefficients(coef_init, model[:-1].T.shape, "coef_init").T
        if intercept_init is not None:
            model[-1] = validate_coefficients(intercept_init, model[-1].shape, "intercept_init")
        return model

    def _teach_student(
        self,
        problem: Problem,
        teacher_features: Features | None,
        model: Floats,
        previous_target: Floats | None,
    ) -> TeachingResult:
        return teach_student(
            problem,
            teacher_features,
            model,
            previous_target,
            self._stream_state,
            n_previous_steps=self.t_ - 1,
            classes=self._classes,
            feature_names=getattr(self, "feature_names_in_", None),
            teacher_name=self._teacher_name,
            target_param=self.target,
            teaching=self.teaching,
            eta0=self.eta0,
            eta_v=getattr(self, "eta_v", "auto"),
            batch_size=self.batch_size,
            max_iter=self.max_iter,
            tol=self.tol,
            n_candidates=self.n_candidates,
            radius=getattr(self, "radius", None),
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )

    def _store_result(self, result: TeachingResult, indices: Indices, dtype: np.dtype) -> None:
        """Set the fitted attributes. `indices` maps the pool to the samples of ``X``."""
        if result.warning is not None:
            warnings.warn(result.warning, ConvergenceWarning, stacklevel=4)
        self.coef_, self.intercept_ = self._split_model(result.model.astype(dtype, copy=False))
        self.target_coef_, self.target_intercept_ = self._split_model(result.target_model)
        self.eta_ = result.learning_rate
        self.n_iter_ = len(result.distances)
        self.stop_reason_ = result.stop_reason
        self.history_ = {
            "step": np.arange(self.t_, self.t_ + self.n_iter_),
            "distance": result.distances,
            "objective": result.objectives,
        }
        self.t_ += self.n_iter_
        pool_indices, labels = result.pool_indices, result.synthetic_labels
        self.teaching_indices_ = None if pool_indices is None else indices[pool_indices]
        self.teaching_weights_ = result.step_weights
        self.teaching_examples_ = result.synthetic_examples
        self.teaching_labels_ = None if labels is None else decode_labels(labels, self._classes)

    def _split_model(self, model: Floats) -> tuple[Floats, Floats]:
        coef = model[:-1].T  # A view: for a wide model, a transposed copy is slower than teaching.
        return coef[0] if self._classes is None else coef, model[-1].copy()

    def _compute_outputs(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse=["csr", "csc"], reset=False)
        return safe_sparse_dot(X, self.coef_.T, dense_output=True) + self.intercept_
