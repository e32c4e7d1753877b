"""The methods of `skteach.TeachingSetSplit`."""

import io
import pickle
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import fields
from types import FunctionType
from typing import Any, Self

import joblib
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import BaseCrossValidator, check_cv
from sklearn.utils import indexable
from sklearn.utils.parallel import Parallel, delayed

from skteach._evaluation.selectors import (
    check_selector_inputs,
    check_set_is_transferable,
    unwrap_pipeline,
)
from skteach._persistence.containers import encode_container
from skteach._selection.estimators.base import BaseTeachingSet
from skteach._selection.estimators.sampler import BaseTeachingSampler
from skteach._selection.routing import takes_groups
from skteach._utils.indexing import take_rows
from skteach._utils.sklearn_private import check_params

# The cache holds the splits of this many inputs, enough for the folds of a nested search.
MAX_CACHED_INPUTS = 10

type Splits = list[tuple[NDArray, NDArray]]


class BaseTeachingSplit(BaseCrossValidator):
    __metadata_request__split = {"groups": True}

    def __init__(self, sampler: Any, cv: Any = 5, *, n_jobs: int | None = None) -> None:
        self.sampler, self.n_jobs = sampler, n_jobs
        self.cv = list(cv) if isinstance(cv, Iterator) else cv
        self._cache: dict[str, tuple[Splits, list[Any]]] = {}  # See `_hash_inputs`.

    def __reduce__(self) -> tuple:
        return type(self), (self.sampler, self.cv), {"n_jobs": self.n_jobs}  # Without the cache.

    def __deepcopy__(self, memo: Any) -> Self:
        """Return a copy that shares the cache. Cloning a search calls this."""
        result = type(self)(*deepcopy((self.sampler, self.cv), memo), n_jobs=self.n_jobs)
        result._cache = self._cache
        return result

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[tuple[NDArray, NDArray]]:
        """Select a teaching set from the training samples of each split of `cv`.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            The samples, in any format that the sampler accepts.
        y : array-like of shape (n_samples,)
            Class labels or regression targets.
        groups : array-like of shape (n_samples,), default=None
            Group labels for `cv`, and for the sampler's own ``cv`` if it has one.

        Yields
        ------
        train : ndarray
            The indices of the teaching set, in the order of selection.
        test : ndarray
            The indices of the test samples of `cv`.
        """
        X, y, _, is_pairwise = check_selector_inputs(self.sampler, X, y, None, "sampler")
        X, groups = indexable(X, groups)
        selector = unwrap_pipeline(self.sampler)[1]
        check_params(selector)
        check_set_is_transferable(selector, "TeachingSetSplit")
        key, referenced = _hash_inputs(clone(self.sampler), self.cv, X, y, groups)
        if (entry := self._cache.get(key)) is None:
            # The copy keeps a RandomState in cv from advancing, which would change the key.
            cv = check_cv(deepcopy(self.cv), y, classifier=not selector._is_regression())
            indices = np.arange(len(y))  # Converts boolean masks.
            parts = [(indices[train], indices[test]) for train, test in cv.split(X, y, groups)]
            n_jobs = selector.n_jobs if self.n_jobs is None else self.n_jobs
            is_parallel = len(parts) > 1 and joblib.effective_n_jobs(n_jobs) > 1
            sets = Parallel(n_jobs if is_parallel else 1)(
                delayed(_select_indices)(
                    self.sampler, X, y, groups, train, is_pairwise, is_parallel
                )
                for train, _ in parts
            )
            splits = [(train, test) for train, (_, test) in zip(sets, parts, strict=True)]
            self._cache[key] = entry = splits, referenced
            for old_key in list(self._cache)[:-MAX_CACHED_INPUTS]:
                self._cache.pop(old_key, None)
        for train, test in entry[0]:
            yield train.copy(), test.copy()

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits of `cv`, without selecting.

        Parameters
        ----------
        X, y, groups : array-like, default=None
            As in :meth:`split`, if `cv` needs them.

        Returns
        -------
        n_splits : int
            The number of splits.
        """
        return check_cv(self.cv).get_n_splits(X, y, groups)


def _select_indices(
    sampler: Any, X: Any, y: NDArray, groups: Any, train: NDArray, is_pairwise: bool, is_task: bool
) -> NDArray:
    """Return the teaching set of the samples `train`. As a parallel task, use one thread."""
    transformers, selector = unwrap_pipeline(clone(sampler))
    if selector.committee is not None and hasattr(type(selector), "predict"):
        # Unlike a predictor, the sampler does not fit the estimator.
        params = {each.name: getattr(selector, each.name) for each in fields(BaseTeachingSet)}
        selector = BaseTeachingSampler(**params | {"estimator": selector._get_learner()})
    if hasattr(selector, "calibrate"):
        selector.calibrate = False
    if is_task:
        selector.n_jobs = 1
    X_train = take_rows(X, train, train if is_pairwise else None)
    for transformer in transformers:
        X_train = transformer.fit_transform(X_train, y[train])
    has_groups = groups is not None and takes_groups(selector)
    selector.fit_resample(
        X_train, y[train], **{"groups": take_rows(groups, train)} if has_groups else {}
    )
    return train[selector.sample_indices_]


def _hash_inputs(sampler: Any, cv: Any, X: Any, y: NDArray, groups: Any) -> tuple[str, list[Any]]:
    """Return a hash, and the classes and functions whose identities it depends on.

    A lambda or a local class cannot be pickled, so it is hashed by its ``id``. That is unique only
    while the caller keeps the returned list.
    """
    referenced: list[Any] = []

    class IdentityPickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if not isinstance(value, type | FunctionType):
                return None
            referenced.append(value)
            return id(value)

    IdentityPickler(parameters := io.BytesIO()).dump((sampler, cv))
    # The pickles of sparse matrices and data frames include flags that change with their use.
    data = (X.shape, X.data, X.indices, X.indptr) if sparse.issparse(X) else encode_container(X)
    columns = list(map(str, getattr(X, "column_names", getattr(X, "columns", ()))))
    groups = encode_container(groups)
    return joblib.hash((parameters.getvalue(), data, columns, y, groups)), referenced
