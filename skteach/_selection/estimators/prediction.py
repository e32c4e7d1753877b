"""What the selector and the regressor share: forwarding calls to the fitted learner."""

import warnings
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted, validate_data

from skteach._selection.estimators.base import BaseTeachingSet
from skteach._selection.learners.factory import accelerate_model
from skteach._utils.indexing import downcast_sparse_indices
from skteach._utils.pipelines import apply_transformers, split_pipeline
from skteach._utils.sklearn_private import check_feature_names_in, safe_indexing


def _forward_attribute(name: str) -> property:
    def get_attribute(self: BaseTeachingPredictor) -> Any:
        check_is_fitted(self)
        return getattr(self.estimator_, name)

    return property(get_attribute, doc=f"The ``{name}`` of ``estimator_``, if it has any.")


def _can_score_weighted(model: Any) -> bool:
    """Return True if ``model.score`` takes ``sample_weight``, by name or by metadata routing."""
    return "sample_weight" in signature(model.score).parameters or (
        get_config()["enable_metadata_routing"]
        and bool(get_routing_for_object(model).consumes("score", ["sample_weight"]))
    )


class LearnerScoreMixin:
    """Forwards ``score`` to the fitted learner. It precedes the classifier or regressor mixin."""

    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the ``score`` of ``estimator_`` or, if it has none, accuracy or R².

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Data like that given to ``fit``.
        y : array-like of shape (n_samples,)
            The true class labels or regression targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Passed to the ``score`` of the learner or, in a Pipeline, of its last step. If that
            takes no weights, the result is the weighted accuracy or R².

        Returns
        -------
        score : float
            The score.
        """
        check_is_fitted(self)
        # An SVM's score is accuracy or R² too, and self.predict is faster than its predict.
        is_svm = accelerate_model(self.estimator_, self.n_jobs) is not self.estimator_
        transformers, last = split_pipeline(self.estimator_)
        params = {} if sample_weight is None else {"sample_weight": sample_weight}
        if is_svm or not hasattr(last, "score") or (params and not _can_score_weighted(last)):
            return super().score(X, y, sample_weight)  # type: ignore[misc]
        return last.score(apply_transformers(transformers, self._prepare_input(X)), y, **params)


@dataclass(eq=False, repr=False, kw_only=True)
class BaseTeachingPredictor(TransformerMixin, BaseTeachingSet):
    """A teaching set estimator that also predicts and transforms."""

    reweight: bool = False

    _parameter_constraints = BaseTeachingSet._parameter_constraints | {"reweight": ["boolean"]}

    coef_ = _forward_attribute("coef_")
    intercept_ = _forward_attribute("intercept_")
    feature_importances_ = _forward_attribute("feature_importances_")

    def _count_output_features(self) -> int:
        """Return the number of columns of ``transform``."""
        return 1

    def _call_learner(self, method: str, X: Any, **params: Any) -> NDArray:
        X = self._prepare_input(X)
        return getattr(accelerate_model(self.estimator_, self.n_jobs), method)(X, **params)

    def _prepare_input(self, X: Any) -> Any:
        check_is_fitted(self)
        if self._is_pairwise:
            X = check_array(X, accept_sparse="csr") if not hasattr(X, "columns") else X
        if len(getattr(X, "shape", ())) > 1:  # The learner validates any other input.
            validate_data(self, X, reset=False, skip_check_array=True)
        if self._is_pairwise:
            X = safe_indexing(X, self.sample_indices_, axis=1)
        return downcast_sparse_indices(X)

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> NDArray:
        """Fit, and return :meth:`transform` of `X`, with a warning that no sample is dropped.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Training data, in any form that the learner takes.
        y : array-like of shape (n_samples,)
            Class labels or regression targets.
        **params : dict
            As in :meth:`fit`.

        Returns
        -------
        scores : ndarray of shape (n_samples, n_scores)
            The scores.
        """
        self.fit(X, y, **params)
        name, svm = type(self).__name__, "SVR" if self._is_regression() else "SVC"
        warnings.warn(
            f"{name} drops no rows as a step in the middle of a Pipeline: the next "
            "step gets the learner's scores, for every sample. To fit a learner on few samples, "
            f"wrap it as the last step: make_pipeline(..., {name}({svm}())). To drop samples "
            "between steps, use imblearn.pipeline.make_pipeline(..., "
            f"TeachingSetSampler({svm}()), {svm}()).",
            UserWarning,
            stacklevel=3,
        )
        return self.transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        """Name the columns of :meth:`transform`.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the names seen in ``fit``.

        Returns
        -------
        names : ndarray of str
            The class's name in lower case, and a number: "teachingsetselector0", and so on.
        """
        check_is_fitted(self)
        check_feature_names_in(self, input_features, generate_names=False)
        prefix = type(self).__name__.lower()
        return np.array(
            [f"{prefix}{i}" for i in range(self._count_output_features())], dtype=object
        )
