"""A solved SVM as plain arrays, and the translation from and to libsvm's coefficient layout."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skteach._svm.kernels import Kernel
from skteach._utils.sklearn_private import SVC, SVR, get_fitted_gamma


def get_dense_dual_coef(svm: SVC | SVR) -> NDArray:
    return svm.dual_coef_.toarray() if sparse.issparse(svm.dual_coef_) else svm.dual_coef_


def read_svc_solution(svc: SVC) -> tuple[NDArray, NDArray]:
    """Return the `SVMModel.alphas` and `SVMModel.intercepts` of a fitted ``SVC``."""
    n_classes = len(svc.classes_)
    labels = np.repeat(np.arange(n_classes), svc.n_support_)
    alphas = np.zeros((len(labels), n_classes))
    alphas[np.arange(n_classes) != labels[:, None]] = np.abs(get_dense_dual_coef(svc)).T.ravel()
    intercepts = np.zeros((n_classes, n_classes))
    # For two classes, scikit-learn negates libsvm's values.
    intercepts[np.triu_indices(n_classes, 1)] = svc.intercept_ * (-1 if n_classes == 2 else 1)
    return alphas.T, intercepts - intercepts.T


@dataclass(frozen=True, eq=False)
class SVMModel:
    """The one-vs-one decision functions of an SVM. The value at x of class a against class b is::

        sum(alphas[b, v] * K(v, x) for the support vectors v of class a)
        - sum(alphas[a, v] * K(v, x) for the support vectors v of class b) + intercepts[a, b]

    Regression is stored as two classes. Class 1 has the support vectors with a positive dual
    coefficient, and its value against class 0 is the prediction.
    """

    kernel: Kernel
    support: NDArray  # The training indices of the support vectors, sorted by class.
    vectors: Any  # Their features.
    labels: NDArray  # Their classes, from 0 to n_classes - 1.
    alphas: NDArray  # Their absolute dual coefficients, of shape (n_classes, n_vectors).
    intercepts: NDArray  # An antisymmetric matrix of shape (n_classes, n_classes).
    break_ties: bool

    @classmethod
    def from_regression(
        cls, kernel: Kernel, support: NDArray, vectors: Any, coef: NDArray, intercept: float
    ) -> Self:
        """Return the model that predicts ``coef @ K(vectors, x) + intercept``."""
        order = np.argsort(coef > 0, kind="stable")
        coef, intercepts = coef[order], np.array([[0, -intercept], [intercept, 0]])
        labels, alphas = (coef > 0).astype(np.intp), np.array([coef, -coef]).clip(min=0)
        return cls(kernel, support[order], vectors[order], labels, alphas, intercepts, False)

    @classmethod
    def from_estimator(cls, svm: SVC | SVR) -> Self:
        support, vectors = svm.support_, svm.support_vectors_
        kernel = Kernel.from_estimator(svm, get_fitted_gamma(svm), vectors, keep_intercept=True)
        if isinstance(svm, SVR):
            coef = get_dense_dual_coef(svm)[0]
            return cls.from_regression(kernel, support, vectors, coef, svm.intercept_[0])
        labels = np.repeat(np.arange(len(svm.classes_)), svm.n_support_)
        return cls(kernel, support, vectors, labels, *read_svc_solution(svm), svm.break_ties)

    def to_libsvm(self) -> tuple[NDArray, NDArray]:
        """Return the dual coefficients and intercepts in libsvm's layout."""
        kernel, intercepts, n_classes = self.kernel, self.intercepts, len(self.intercepts)
        classes, labels = np.arange(n_classes), self.labels[:, None]
        signed = np.where(classes > labels, self.alphas.T, -self.alphas.T) + 0.0  # Avoids -0.0.
        dual_coef = signed[classes != labels].reshape(-1, n_classes - 1).T
        if kernel.name == "linear":  # libsvm does not centre X.
            origin = kernel.prepare_points(2 * kernel.layout.origin[None])  # Centring halves it.
            shifts = self.alphas * kernel(kernel.prepare_points(self.vectors), origin)[:, 0]
            class_shifts = shifts @ (labels == classes)
            intercepts = intercepts + class_shifts - class_shifts.T
        return np.ascontiguousarray(dual_coef), intercepts[np.triu_indices(n_classes, 1)]


@dataclass(frozen=True)
class SVMSolution:
    """The solver's model, and its by-products for each training sample."""

    model: SVMModel
    # True for the support vectors, and for any other sample whose removal could change the model.
    is_essential: NDArray
    # The minimum decision value of the true class against another, or minus the absolute error.
    margins: NDArray
    n_steps: NDArray  # One count for each pair of classes.
    converged: bool  # False if the deadline or the SVM's ``max_iter`` stopped the solver.
