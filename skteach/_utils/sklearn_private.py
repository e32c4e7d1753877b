"""Every private scikit-learn name that the package uses, so that an upgrade breaks one file."""

from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.base import _fit_context as fit_context
from sklearn.metrics._scorer import _BaseScorer as BaseScorer
from sklearn.svm._classes import SVC, SVR  # scikit-learn-intelex replaces those in sklearn.svm.
from sklearn.utils import _safe_indexing as safe_indexing
from sklearn.utils._metadata_requests import METHODS as ROUTED_METHODS
from sklearn.utils._metadata_requests import MetadataRequest, MethodMetadataRequest
from sklearn.utils._param_validation import (
    HasMethods,
    Interval,
    InvalidParameterError,
    RealNotInt,
    StrOptions,
)
from sklearn.utils.multiclass import _ovr_decision_function as compute_ovr_scores
from sklearn.utils.validation import _check_feature_names_in as check_feature_names_in
from sklearn.utils.validation import _check_sample_weight as check_sample_weight
from sklearn.utils.validation import _num_samples as num_samples

__all__ = [
    "ROUTED_METHODS",
    "SVC",
    "SVR",
    "AutoRequestMixin",
    "BaseScorer",
    "HasMethods",
    "Interval",
    "InvalidParameterError",
    "RealNotInt",
    "StrOptions",
    "accepts_sample_weight",
    "check_feature_names_in",
    "check_params",
    "check_sample_weight",
    "compute_ovr_scores",
    "fit_context",
    "get_fitted_gamma",
    "num_samples",
    "safe_indexing",
    "upgrade_metadata_request",
    "write_solution",
]


class AutoRequestMixin:
    """Requests ``sample_weight`` by default, like the mixin that scikit-learn 1.10 adds."""

    _auto_request_sample_weight = True


def accepts_sample_weight(scorer: Any) -> bool:
    """Return True if a scorer or a method can be called with ``sample_weight``."""
    function = getattr(scorer, "_score_func", scorer)
    parameters = signature(function).parameters
    return "sample_weight" in parameters or any(
        parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()
    )


def check_params(estimator: BaseEstimator) -> None:
    """Validate the estimator's parameters, as its ``fit`` does."""
    estimator._validate_params()


def upgrade_metadata_request(request: MetadataRequest) -> None:
    """Rebuild, in place, a request that another scikit-learn release pickled."""
    current = MetadataRequest(owner=request.owner)
    for method, stored in vars(request).items():
        if isinstance(stored, MethodMetadataRequest):
            rebuilt = MethodMetadataRequest(request.owner, method, dict(stored.requests))
            for name, alias in stored.requests.items():
                if alias is not None:  # Only an explicit request overrides an automatic one.
                    rebuilt.add_request(param=name, alias=alias)
            setattr(current, method, rebuilt)
    vars(request).update(vars(current))


def get_fitted_gamma(svm: SVC | SVR) -> float:
    """Return the numeric ``gamma`` of a fitted SVM, with "scale" or "auto" resolved."""
    return float(svm._gamma)


def write_solution(
    svm: SVC | SVR,
    gamma: float,
    n_support: NDArray,
    dual_coef: Any,
    intercepts: NDArray,
    sign: int,
    n_iter: NDArray,
) -> None:
    """Overwrite the solution of a fitted SVM.

    `dual_coef` and `intercepts` follow libsvm's sign convention. The public attributes are `sign`
    times those, because scikit-learn negates them for binary classification.
    """
    if sparse.issparse(svm.dual_coef_):  # libsvm reads the data as dense, so store the zeros too.
        n_rows, n_vectors = dual_coef.shape
        columns = np.tile(np.arange(n_vectors), n_rows)
        indptr = n_vectors * np.arange(n_rows + 1)
        dual_coef = type(svm.dual_coef_)((dual_coef.ravel(), columns, indptr), dual_coef.shape)
    svm._gamma, svm._n_support = gamma, n_support.astype(np.int32)
    svm._dual_coef_, svm._intercept_ = dual_coef, intercepts
    svm.dual_coef_, svm.intercept_ = sign * dual_coef, sign * intercepts
    svm.n_iter_ = svm._num_iter = n_iter.clip(max=2**31 - 1).astype(np.int32)
