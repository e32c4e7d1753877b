"""The base class of the three classifiers."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit, log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from skteach._iterative.estimators.base import BaseTeacherSGD
from skteach._iterative.linear.arrays import Floats
from skteach._iterative.linear.losses import (
    CLASSIFICATION_LOSSES,
    Loss,
    decode_classes,
    encode_classes,
)


@dataclass(eq=False, repr=False)
class BaseTeacherSGDClassifier(ClassifierMixin, BaseTeacherSGD):
    """Adds the class encoding, class weights and prediction methods."""

    loss: str = "log_loss"
    _: KW_ONLY
    class_weight: dict[Any, float] | str | None = None

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Continue teaching the student, with one chunk of a stream as the pool.

        A call takes at most one step for each sample. Unless ``tol=0``, it stops when no sample is
        useful. The target adapts to drift. A chunk whose weights are all zero is skipped.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The chunk.
        y : array-like of shape (n_samples,)
            The class labels, which may all be equal.
        classes : array-like of shape (n_classes,), default=None
            All classes of the stream. Required in the first call.
        sample_weight : array-like of shape (n_samples,), default=None
            Multiplies the loss of each sample.

        Returns
        -------
        self : object
            The fitted estimator. If the call raises an exception, the estimator is unchanged.
        """
        return self._partial_fit(X, y, classes, sample_weight)

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return the student's outputs.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The input samples.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            In binary classification, a positive score predicts ``classes_[1]``.
        """
        outputs = self._compute_outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict(self, X: ArrayLike) -> NDArray:
        """Predict the class of each sample.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The input samples.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The predicted classes.
        """
        class_indices = decode_classes(self._compute_outputs(X).T)
        return self.classes_[class_indices]

    def _has_probabilities(self) -> bool:
        if self.loss != "log_loss":
            raise AttributeError(f"Probabilities require loss='log_loss', got {self.loss!r}.")
        return True

    @available_if(_has_probabilities)
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Predict the class probabilities. Available only with ``loss="log_loss"``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The input samples.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            The columns are in the order of ``classes_``.
        """
        scores = self.decision_function(X)
        return softmax(scores, axis=1) if scores.ndim == 2 else expit(np.c_[-scores, scores])

    @available_if(_has_probabilities)
    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Return the logarithm of :meth:`predict_proba`, without underflow.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The input samples.

        Returns
        -------
        log_probabilities : ndarray of shape (n_samples, n_classes)
            The columns are in the order of ``classes_``.
        """
        scores = self.decision_function(X)
        if scores.ndim == 2:
            return log_softmax(scores, axis=1)
        return log_expit(np.c_[-scores, scores])

    def _encode_labels(
        self, y: NDArray, weights: Floats | None, classes: ArrayLike | None, reset: bool
    ) -> tuple[Loss, Floats, Floats | None]:
        if y.dtype == object and None in y.tolist():
            raise ValueError("Input y contains None.")
        if reset:
            check_classification_targets(y)
            self.classes_ = np.unique(y if classes is None else classes)
            if len(self.classes_) < 2:
                raise ValueError(
                    f"Teaching requires at least 2 classes, but got {len(self.classes_)} class: "
                    f"{self.classes_}."
                )
        elif classes is not None and set(np.ravel(classes).tolist()) != set(self.classes_.tolist()):
            raise ValueError(f"classes={classes} differs from classes_={self.classes_}.")

        index_by_label = {label: index for index, label in enumerate(self.classes_.tolist())}
        try:
            class_indices = np.array([index_by_label[label] for label in y.tolist()])
        except KeyError:
            unknown = [label for label in dict.fromkeys(y.tolist()) if label not in index_by_label]
            raise ValueError(
                f"y has the labels {unknown[:10]}, which are not in classes {self.classes_}."
            ) from None
        n_classes, state = len(index_by_label), self._stream_state
        totals = np.bincount(class_indices, weights, n_classes) + state["class_totals"]
        state["class_totals"] = totals
        if self.class_weight is not None:
            class_weights = self._compute_class_weights(totals)
            weights = class_weights[class_indices] * (1.0 if weights is None else weights)
        loss = CLASSIFICATION_LOSSES[self.loss][n_classes > 2]
        return loss, encode_classes(class_indices, n_classes), weights

    def _compute_class_weights(self, totals: Floats) -> Floats:
        if not isinstance(self.class_weight, dict):
            # "balanced" uses the totals of the whole stream, because a chunk may lack most classes.
            is_seen = totals > 0
            return totals.sum() / max(int(is_seen.sum()), 1) / np.where(is_seen, totals, np.inf)
        classes = self.classes_.tolist()
        unknown = [label for label in self.class_weight if label not in classes]
        # A cross-validation fold may lack a class, so an unknown key alone is not an error.
        if unknown and any(label not in self.class_weight for label in classes):
            raise ValueError(f"class_weight has the keys {unknown}, but the classes are {classes}.")
        weights = np.array([self.class_weight.get(label, 1) for label in classes], dtype=np.float64)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(f"class_weight must be finite and non-negative: {self.class_weight}.")
        return weights
