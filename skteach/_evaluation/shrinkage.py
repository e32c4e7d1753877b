"""Cross-validation of a teaching set against a random subset and all samples."""

import copy
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import check_cv
from sklearn.utils import indexable

from skteach._evaluation.baselines import BaselineFitter
from skteach._evaluation.scoring import SplitScorer, get_default_scorers, map_columns_to_scorers
from skteach._evaluation.selectors import (
    check_selector_inputs,
    check_set_is_transferable,
    transfer_set,
    unwrap_pipeline,
)
from skteach._selection.estimators.validation import check_other_learners
from skteach._selection.routing import takes_groups
from skteach._utils.indexing import slice_params, take_rows
from skteach._utils.pipelines import name_estimators
from skteach._utils.sklearn_private import safe_indexing

# The columns of the results that hold durations in seconds.
TIME_COLUMNS = ("select_time", "fit_time", "predict_time")
# The columns that are not scores, and whose names a scorer therefore cannot have.
RESERVED_COLUMNS = ("learner", "subset", "n_samples", "agreement", *TIME_COLUMNS)


def evaluate_shrinkage(
    selector: Any,
    X: Any,
    y: Any,
    *,
    learners: Any = None,
    cv: Any = None,
    groups: Any = None,
    scoring: Any = None,
    sample_weight: Any = None,
    params: dict[str, Any] | None = None,
    random_state: int | np.random.RandomState | None = None,
) -> dict[str, NDArray]:
    """Cross-validate a teaching set against a random subset and all samples.

    In each split, the selector's learner is fitted on the teaching set, on a random subset of the
    same size, and on all training samples. The splits run sequentially, so that the times are
    comparable. Read more in the :ref:`user guide <pictures>`.

    Parameters
    ----------
    selector : TeachingSetSelector, TeachingSetRegressor, TeachingSetSampler or Pipeline
        The selector to evaluate, which is cloned. A Pipeline must end in one of the three classes.
        Its earlier steps are fitted on the training samples of each split, without weights, and
        are not timed.
    X : array-like of shape (n_samples, ...)
        The samples, in any format that the selector accepts.
    y : array-like of shape (n_samples,)
        Class labels or regression targets. Both baselines are fitted on these, even with
        ``labels="reference"``.
    learners : list or dict of estimators, default=None
        Further learners to fit on the same three subsets, to show how the teaching set transfers.
        The keys of a dict name them. They get `sample_weight`, but not `params`.
    cv : int, cross-validation generator or iterable, default=None
        As in :func:`~sklearn.model_selection.cross_validate`. None means five folds, which are
        stratified for a classifier.
    groups : array-like of shape (n_samples,), default=None
        Group labels for a splitter such as :class:`~sklearn.model_selection.GroupKFold`.
    scoring : str, callable, list, tuple or dict, default=None
        The scores to compute on the test sets. The keys of a dict name their columns. None means
        the selector's ``scoring``, followed by R² for a regressor, or by accuracy and (if the
        learner has decision values or probabilities) "roc_auc". Here "roc_auc" supports any number
        of classes: it is the mean one-vs-rest ROC AUC of the classes in the test set.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights for the fits, the scores and the agreement.
    params : dict, default=None
        Other parameters of the selector's ``fit``. Those with one entry per sample are sliced.
    random_state : int, RandomState instance or None, default=None
        Seeds the random subsets, and the learner in the baseline fits if it has no seed. None means
        the selector's ``random_state``.

    Returns
    -------
    results : dict of ndarray of shape (3 * n_learners,)
        The means over the splits, in a format that :class:`pandas.DataFrame` accepts.

        - ``learner``: only with `learners`, the name of the selector's learner and then of those.
          The former is omitted for a sampler with ``committee`` and no ``estimator``.
        - ``subset``: "teaching", "random" and "all".
        - ``n_samples``: the size of the subset.
        - ``score`` and ``score_std``: the first test score, and its standard deviation.
        - Two such columns for each further score, such as ``roc_auc`` and ``roc_auc_std``.
        - ``agreement``: the fraction of test predictions that equal those of the fit on all
          samples. For a regressor it is their R², with the predictions of that fit as ``y_true``.
        - ``select_time``: the duration of the selector's whole ``fit``, in seconds. All learners
          share that one selection.
        - ``fit_time`` and ``predict_time``: the duration of the learner's own ``fit`` on the
          subset and of its ``predict``, in seconds.

        The teaching set is scored with the selector's ``predict_proba``. If that calibrates
        decision values, the baselines are calibrated in the same way. `learners` are not.
        A split in which a score is undefined for all subsets, such as ROC AUC on one class, is
        excluded from that score. If the learner fails on a random subset, its results are NaN and
        a warning gives the error.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skteach import TeachingSetSelector, evaluate_shrinkage
    >>> X, y = make_moons(3000, noise=0.15, random_state=0)
    >>> results = evaluate_shrinkage(TeachingSetSelector(random_state=0), X, y, cv=3)
    >>> results["subset"].tolist()
    ['teaching', 'random', 'all']
    >>> bool(results["n_samples"][0] < 200 and results["agreement"][0] > 0.98)
    True
    >>> bool(results["roc_auc"][0] > 0.98)
    True
    """
    X, y, sample_weight, is_pairwise = check_selector_inputs(selector, X, y, sample_weight)
    X, groups = indexable(X, groups)
    scorers = None if scoring is None else map_columns_to_scorers(scoring, RESERVED_COLUMNS)
    names, others = _list_learners(unwrap_pipeline(selector)[1], learners)
    params = dict(params or {})
    weight_params = {} if sample_weight is None else {"sample_weight": sample_weight}
    params |= weight_params
    if groups is not None and takes_groups(unwrap_pipeline(selector)[1]):
        params.setdefault("groups", groups)
    cv_splitter = check_cv(cv, y, classifier=not unwrap_pipeline(selector)[1]._is_regression())

    splits = []
    for train, test in cv_splitter.split(X, y, groups):
        train, test = np.arange(len(y))[train], np.arange(len(y))[test]  # Converts boolean masks.
        columns = train if is_pairwise else None
        X_train, X_test = take_rows(X, train, columns), take_rows(X, test, columns)
        transformers, split_selector = unwrap_pipeline(clone(selector))
        for transformer in transformers:
            X_train = transformer.fit_transform(X_train, y[train])
            X_test = transformer.transform(X_test)
        fit_params = slice_params(params, len(y), train)
        start_time = time.perf_counter()
        split_selector.fit(X_train, y[train], **fit_params)
        select_time = time.perf_counter() - start_time
        subsets = []
        selectors = [split_selector, *(transfer_set(split_selector, other) for other in others)]
        for each in selectors[-len(names) :]:
            own = params if each is split_selector else weight_params
            own_fit = slice_params(own, len(y), train)
            weights = own_fit.pop("sample_weight", None)
            fitter = BaselineFitter(each, X_train, y[train], weights, own_fit, random_state)
            own_test = slice_params(own, len(y), test)
            subsets += _evaluate_split(
                each, fitter, scorers, X_test, y[test], own_test, select_time
            )
        splits.append(subsets)
    if not splits:
        raise ValueError(f"cv produced no splits, got cv={cv!r}.")

    results = {} if learners is None else {"learner": np.repeat(names, 3)}
    results["subset"] = np.tile(["teaching", "random", "all"], len(names))
    scores = dict.fromkeys(key for each in splits[0] for key in each if key not in RESERVED_COLUMNS)
    for column in ("n_samples", *scores, "agreement", *TIME_COLUMNS):
        values = np.array([[subset.get(column, np.nan) for subset in split] for split in splits])
        is_defined = ~np.isnan(values).all(axis=1)
        values = values[is_defined] if is_defined.any() else values
        results[column] = values.mean(axis=0)
        if column in scores:
            results[f"{column}_std"] = values.std(axis=0)
    return results


def _list_learners(selector: Any, learners: Any) -> tuple[list[str], list[Any]]:
    """Validate `learners`. Return the name of each reported learner, and `learners` as a list."""
    if learners is None:
        return [""], []
    if not isinstance(learners, list | tuple | dict):
        raise TypeError(f"learners must be a list or dict of estimators, got {learners!r}.")
    check_set_is_transferable(selector, "learners")
    others = list(learners.values() if isinstance(learners, dict) else learners)
    check_other_learners(others, "learners", selector._get_learner(), selector._is_regression())
    is_unused = selector.estimator is None and not selector._fits_learner() and others
    own = [] if is_unused else [selector._get_learner()]
    if not isinstance(learners, dict):
        return list(name_estimators(own + others)), others
    names = [f"{name} (selector)" if name in learners else name for name in name_estimators(own)]
    return [*names, *map(str, learners)], others


def _evaluate_split(
    selector: Any,
    fitter: BaselineFitter,
    scorers: dict[str, Any] | None,
    X_test: Any,
    y_test: NDArray,
    test_params: dict[str, Any],
    select_time: float,
) -> list[dict[str, float]]:
    """Return the results, by column, of the teaching set, a random subset and all samples."""
    start_time = time.perf_counter()
    teaching_model = fitter.fit_subset(selector.sample_indices_)
    teaching_fit_time = time.perf_counter() - start_time
    if not hasattr(selector, "estimator_"):  # Otherwise that fit was needed only for its time.
        selector.estimator_ = teaching_model
    # The default depends on which methods the fitted learner has.
    scorers = scorers or map_columns_to_scorers(get_default_scorers(selector), RESERVED_COLUMNS)
    scorer = SplitScorer(selector, scorers, y_test, test_params)

    def evaluate_subset(
        indices: NDArray, is_teaching_set: bool = False
    ) -> tuple[dict[str, float], NDArray]:
        start_time = time.perf_counter()
        model = selector.estimator_ if is_teaching_set else fitter.fit_subset(indices)
        fit_time = teaching_fit_time if is_teaching_set else time.perf_counter() - start_time
        X_model = safe_indexing(X_test, indices, axis=1) if fitter.is_pairwise else X_test
        start_time = time.perf_counter()
        predictions = np.ravel(model.predict(X_model))
        times = {"fit_time": fit_time, "predict_time": time.perf_counter() - start_time}
        if hasattr(selector, "predict_proba"):
            if is_teaching_set:
                # The selector requires all columns of a pairwise matrix, and selects its own.
                model = _replace_predict_proba(
                    model, lambda X: selector.predict_proba(X_test if fitter.is_pairwise else X)
                )
            elif not hasattr(selector.estimator_, "predict_proba"):
                predict_proba = fitter.make_predict_proba(model, len(indices))
                model = _replace_predict_proba(model, predict_proba)
        return scorer.compute_scores(model, X_model) | times, predictions

    def compute_agreement(predictions: NDArray) -> float:
        metric = r2_score if fitter.is_regression else accuracy_score
        return metric(full_predictions, predictions, sample_weight=scorer.sample_weight)

    n_selected = len(selector.sample_indices_)
    full, full_predictions = evaluate_subset(fitter.all_indices)
    teaching, predictions = evaluate_subset(selector.sample_indices_, is_teaching_set=True)
    teaching["agreement"] = compute_agreement(predictions)
    try:
        random, predictions = evaluate_subset(fitter.get_random_order()[:n_selected])
        random["agreement"] = compute_agreement(predictions)
    except Exception as error:
        message = f"The learner fails on a random subset of {n_selected} samples: {error}"
        warnings.warn(message, FitFailedWarning, stacklevel=3)
        random = {}
    return [
        teaching | {"n_samples": n_selected, "select_time": select_time},
        random | {"n_samples": n_selected, "select_time": 0.0},
        full | {"n_samples": len(fitter.all_indices), "select_time": 0.0, "agreement": 1.0},
    ]


def _replace_predict_proba(model: Any, function: Callable[[Any], NDArray]) -> Any:
    """Return a copy of `model` with this method. Unlike a wrapper, it keeps the model's type."""

    def predict_proba(X: Any) -> NDArray:  # Scorers dispatch on the method's __name__.
        return function(X)

    model = copy.copy(model)
    model.predict_proba = predict_proba
    return model
