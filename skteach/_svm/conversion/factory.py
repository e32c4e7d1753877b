"""The entry point: which estimators the solver supports, and the problem of such an estimator."""

from copy import copy, deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags, indexable

from skteach._svm.conversion.problem import SVMProblem
from skteach._svm.conversion.svc import SVCProblem
from skteach._svm.conversion.svr import SVRProblem
from skteach._svm.kernels import KERNEL_NAMES, Kernel, check_matrix, resolve_gamma
from skteach._utils.indexing import downcast_sparse_indices
from skteach._utils.pipelines import get_last_step, replace_last_step, split_pipeline
from skteach._utils.sklearn_private import SVC, SVR, check_sample_weight


def ends_in_svm(estimator: Any, subclasses: bool = False) -> bool:
    """Return True if `estimator` is an SVM that the solver supports, or a Pipeline ending in one.

    A subclass can override anything, so pass `subclasses` only if you verify its predictions.
    """
    svm = split_pipeline(estimator)[1]
    return (
        (isinstance(svm, SVC | SVR) if subclasses else type(svm) in (SVC, SVR))
        and svm.kernel in KERNEL_NAMES
        and not (isinstance(svm, SVC) and svm.break_ties and svm.decision_function_shape == "ovo")
        and not get_tags(estimator).input_tags.pairwise
    )


def make_problem(
    template: Any, X: Any, y: NDArray, params: dict[str, Any], copy_X: bool = False
) -> SVMProblem:
    """Return the problem of ``clone(template).fit(X, y, **params)``. `ends_in_svm` must hold.

    This fits a Pipeline's transformers. `copy_X` protects `X` from those that work in place.
    """
    svm = get_last_step(template)
    recorder, is_pipeline = _FitRecorder(svm), template is not svm
    estimator = replace_last_step(clone(template) if is_pipeline else svm, recorder)
    estimator.fit(deepcopy(X) if copy_X and is_pipeline else X, y, **params)
    X_raw, y, weights = recorder.arguments_
    X = downcast_sparse_indices(check_matrix(X_raw, type(svm).__name__))
    if weights is not None:
        weights = check_sample_weight(weights, y, dtype=np.float64)
    kernel = Kernel.from_estimator(svm, resolve_gamma(svm.gamma, X), X)
    estimator, (X_raw,) = replace_last_step(estimator, copy(svm)), indexable(X_raw)
    problem_class = SVRProblem if isinstance(svm, SVR) else SVCProblem
    return problem_class(estimator, X_raw, X, y, weights, kernel, np.arange(len(y)))


class _FitRecorder(BaseEstimator):
    """Replaces the SVM in a Pipeline, to record the arguments that its ``fit`` would receive."""

    def __init__(self, svm: Any) -> None:
        self.svm = svm

    def fit(self, X: Any, y: NDArray, sample_weight: Any = None) -> Self:
        self.arguments_ = X, y, sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        return self.svm.get_metadata_routing()
