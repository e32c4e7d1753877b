"""The methods of `skteach.TeachingSetSelector`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skteach._selection.estimators.base import BaseClassificationSet
from skteach._selection.estimators.prediction import BaseTeachingPredictor, LearnerScoreMixin
from skteach._selection.estimators.validation import get_estimator_tags
from skteach._selection.learners.black_box import convert_to_class_scores, is_one_vs_one
from skteach._selection.learners.factory import count_decision_columns
from skteach._selection.result import Selection
from skteach._utils.probability_maps import apply_decision_map, apply_probability_map
from skteach._utils.warning_filters import suppress_warnings


def _make_method_check(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self._get_learner()), method)


def _has_probabilities(self: BaseTeachingSelector) -> bool:
    if _make_method_check("predict_proba")(self):
        return True
    if hasattr(self, "estimator_"):
        return bool(self._calibration)
    return bool(self.calibrate) and _make_method_check("decision_function")(self)


@dataclass(eq=False, repr=False)
class BaseTeachingSelector(
    LearnerScoreMixin, ClassifierMixin, BaseTeachingPredictor, BaseClassificationSet
):
    _parameter_constraints = (
        BaseTeachingPredictor._parameter_constraints | BaseClassificationSet._parameter_constraints
    )

    def _is_regression(self) -> bool:
        return False

    def _store_selection(self, selection: Selection, *args: Any, **kwargs: Any) -> None:
        super()._store_selection(selection, *args, **kwargs)
        self._calibration = selection.calibration
        with suppress_warnings():
            n_columns = count_decision_columns(selection.model, selection.pool, selection.indices)
        self._n_decision_columns = n_columns

    def predict(self, X: Any) -> NDArray:
        """Predict classes, exactly as ``estimator_`` does.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Data like that given to ``fit``.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The predicted classes.
        """
        return self._call_learner("predict", X)

    @available_if(_make_method_check("decision_function"))
    def decision_function(self, X: Any) -> NDArray:
        """Return the decision function of ``estimator_``.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Data like that given to ``fit``.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            The learner's scores.
        """
        return self._call_learner("decision_function", X)

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> NDArray:
        """Predict class probabilities.

        The effect of the learner's ``class_weight`` depends on the learner's methods.

        - A learner with ``predict_proba``, such as ``LogisticRegression``: the probabilities
          follow the *weighted* class fractions, as the learner's own do, so a class with a high
          weight is overestimated. If a subset was selected, ``calibrate`` corrects the selection
          bias, with the class weights applied. If all samples were kept, the learner's
          probabilities are returned unchanged. The classes keep their order in each row.
        - A learner with only ``decision_function``, such as ``SVC``: the probabilities are
          calibrated from the decision values, and follow the *true* class fractions whether or not
          all samples were kept. The class weights are divided out, so the most probable class can
          differ from :meth:`predict`. Without class weights, the classes keep the order of their
          decision values. This needs ``calibrate=True``.

        In both cases, ``sample_weight`` counts toward the class fractions.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Data like that given to ``fit``.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            One column for each of ``classes_``.
        """
        check_is_fitted(self)
        calibration: Any = self._calibration
        if hasattr(self.estimator_, "predict_proba"):
            probabilities = self._call_learner("predict_proba", X)
            return (
                apply_probability_map(probabilities, *calibration) if calibration else probabilities
            )
        is_ovo = is_one_vs_one(self.estimator_)
        scores: Any = convert_to_class_scores(self.decision_function(X), len(self.classes_), is_ovo)
        return apply_decision_map(scores, *calibration)

    @available_if(_has_probabilities)
    def predict_log_proba(self, X: Any) -> NDArray:
        """Return the logarithm of :meth:`predict_proba`.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Data like that given to ``fit``.

        Returns
        -------
        log_probabilities : ndarray of shape (n_samples, n_classes)
            One column for each of ``classes_``.
        """
        probabilities = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return np.log(probabilities)

    def transform(self, X: Any) -> NDArray:
        """Return the fitted learner's scores as columns, for every sample.

        As in :class:`~sklearn.ensemble.StackingClassifier`, they come from the first of
        ``predict_proba``, ``decision_function`` and ``predict`` that the learner has. Two classes
        give one column, and so does ``predict``: the class's index in ``classes_``.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Data like that given to ``fit``.

        Returns
        -------
        scores : ndarray of shape (n_samples, n_scores)
            The scores.
        """
        if _make_method_check("predict_proba")(self):
            return self.predict_proba(X)[:, int(len(self.classes_) == 2) :]
        if hasattr(self, "decision_function"):
            scores = self.decision_function(X)
        else:
            predicted = self.predict(X)
            scores = np.searchsorted(self.classes_, predicted).astype(np.float64)
        return scores.reshape(len(scores), -1)

    def _count_output_features(self) -> int:
        if len(self.classes_) > 2 and hasattr(self.estimator_, "predict_proba"):
            return len(self.classes_)
        return self._n_decision_columns

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if learner_tags := get_estimator_tags(self._get_learner()).classifier_tags:
            tags.classifier_tags.poor_score = learner_tags.poor_score
            tags.classifier_tags.multi_class = learner_tags.multi_class
        return tags
