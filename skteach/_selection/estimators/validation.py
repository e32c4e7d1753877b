"""Checks on the parameters and on y. The learner itself validates X."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.utils import Tags, assert_all_finite, check_array, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets

from skteach._selection.scoring.guards import BUILT_IN_NAMES, get_scorer_name
from skteach._selection.strategies.support import check_svm_estimator
from skteach._selection.teaching import REGRESSION_STRATEGIES
from skteach._utils.indexing import is_per_sample
from skteach._utils.pipelines import get_last_step
from skteach._utils.sklearn_private import (
    SVC,
    SVR,
    BaseScorer,
    accepts_sample_weight,
    check_params,
    check_sample_weight,
    num_samples,
)


def get_estimator_tags(estimator: Any) -> Tags:
    """Return the tags of `estimator`, or the defaults for one from outside scikit-learn."""
    return get_tags(estimator if hasattr(estimator, "__sklearn_tags__") else BaseEstimator())


def check_estimator_type(estimator: Any, parameter: str, is_regression: bool) -> None:
    """Raise ValueError if the tags of `estimator` give another type than the task needs."""
    expected = "regressor" if is_regression else "classifier"
    if (actual := get_estimator_tags(estimator).estimator_type) not in (None, expected):
        name = type(get_last_step(estimator)).__name__
        wrapper = {"regressor": "TeachingSetRegressor", "classifier": "TeachingSetSelector"}.get(
            actual
        )
        raise ValueError(
            f"{parameter} must be a {expected}, but {name} is a {actual}."
            + (f" To teach it, use {wrapper}." if wrapper and parameter == "estimator" else "")
        )


def check_learner(learner: Any, strategy: str, is_regression: bool) -> None:
    """Raise ValueError if `strategy` cannot teach `learner`."""
    check_estimator_type(learner, "estimator", is_regression)
    if is_regression and strategy not in REGRESSION_STRATEGIES:
        raise ValueError(
            f"strategy={strategy!r} needs classes. For a regressor, use "
            f"{' or '.join(map(repr, REGRESSION_STRATEGIES))}."
        )
    last = get_last_step(learner)
    if isinstance(last, FrozenEstimator):
        raise ValueError(
            "estimator is a FrozenEstimator, whose fit has no effect. To teach its predictions to "
            "another learner, pass it as reference, with labels='reference'."
        )
    if isinstance(last, SVC | SVR):  # Its own fit, which would check them, runs only at the end.
        check_params(last)
    if strategy == "support":
        check_svm_estimator(learner)


def check_reference(reference: Any, labels: str, y: NDArray, is_regression: bool) -> None:
    """Raise ValueError if `reference` does not suit the task, `y` or the parameter `labels`."""
    if hasattr(reference, "fit"):
        check_estimator_type(reference, "reference", is_regression)
    elif labels == "reference" and reference != "full":
        raise ValueError(
            f"labels='reference' needs a {'regressor' if is_regression else 'classifier'} or "
            f"'full' as the reference, got reference={reference!r}."
        )
    if labels == "given" and isinstance(reference, FrozenEstimator):
        classes = np.asarray(getattr(reference, "classes_", [])).tolist()
        if classes and set(classes).isdisjoint(y.tolist()):
            raise ValueError(
                f"None of the reference's predictions, such as {classes[0]!r}, is in y."
            )


def check_scorers(scorers: list[Any], tol: Any) -> None:
    """Raise ValueError for an invalid scorer, or an invalid entry of a dict `tol`."""
    for scorer in scorers:
        if not callable(get_scorer(scorer)):
            raise ValueError(f"scoring must hold scorers or their names, but has {scorer!r}.")
    if tol == {}:
        raise ValueError("tol is an empty dict. It needs at least one scorer name and its bound.")
    for name, bound in tol.items() if isinstance(tol, dict) else ():
        if name not in map(get_scorer_name, scorers) and not BUILT_IN_NAMES.fullmatch(str(name)):
            raise ValueError(
                f"tol has the key {name!r}, which is not in sklearn.metrics.get_scorer_names(), "
                "not the name of a scorer in scoring, and not a name that losses_ can have."
            )
        if not (isinstance(bound, Real) and 0 < float(bound) < np.inf):
            raise ValueError(f"tol[{name!r}] must be a positive number, got {bound!r}.")


def check_validation_options(
    options: dict[str, bool], strategy: str, labels: str, is_regression: bool
) -> None:
    """Raise ValueError if one of `options` is set, although the run has no validation set."""
    for option in (name for name, is_set in options.items() if is_set):
        if strategy != "adaptive":
            raise ValueError(f"{option} needs strategy='adaptive', got strategy={strategy!r}.")
        if labels == "reference" and not is_regression:
            raise ValueError(f"{option} needs a validation set, which labels='reference' lacks.")


def check_committee(
    committee: Any,
    learner: Any,
    scorers: list[Any],
    reference: Any,
    reweight: bool,
    is_regression: bool,
) -> None:
    """Raise ValueError for an invalid member, or a parameter that a committee does not support."""
    if not len(committee):
        raise ValueError("committee is empty. Pass at least one estimator, 'auto' or None.")
    members = [] if isinstance(committee, str) else committee
    check_other_learners(members, "committee", learner, is_regression)
    if not members and any(callable(each) and not isinstance(each, BaseScorer) for each in scorers):
        raise ValueError(
            "The members of committee='auto' take encoded features, which a scoring function would "
            "receive in place of X. Use a scorer's name or make_scorer, or list the members."
        )
    if reweight:
        raise ValueError("committee needs reweight=False, since a weight suits only one learner.")
    if reference not in (None, "full"):
        raise ValueError(
            "With committee, each member has its own target, so reference must be None or 'full', "
            f"got {reference!r}."
        )


def check_other_learners(others: list[Any], name: str, learner: Any, is_regression: bool) -> None:
    """Raise ValueError unless each entry of the parameter `name` can take the set of `learner`."""
    for other in others:
        if not (hasattr(other, "fit") and hasattr(other, "predict")) or isinstance(other, type):
            raise ValueError(f"{name} must hold estimators with fit and predict, got {other!r}.")
        check_estimator_type(other, f"Each entry of {name}, like estimator,", is_regression)
        if isinstance(get_last_step(other), FrozenEstimator):
            raise ValueError(f"{name} holds a FrozenEstimator, whose fit has no effect.")
    if any(get_estimator_tags(each).input_tags.pairwise for each in [learner, *others]):
        raise ValueError(f"{name} needs features, and does not support a precomputed matrix.")


def check_takes_weights(learner: Any) -> None:
    """Raise ValueError if the learner's last step cannot be fitted with sample weights."""
    last = get_last_step(learner)
    if not accepts_sample_weight(last.fit):
        raise ValueError(
            f"reweight=True needs a learner whose fit takes sample_weight, but "
            f"{type(last).__name__} does not. Use reweight=False."
        )


def check_labels(X: Any, y: Any, is_regression: bool) -> NDArray:
    """Return `y` as a vector of class labels or regression targets, one for each sample of `X`."""
    if y is None:
        raise ValueError("Teaching requires y to be passed, but the target y is None.")
    if (n_samples := num_samples(X)) == 0:
        raise ValueError("X is empty: found 0 sample(s), and at least one is required.")
    y = y.to_pylist() if hasattr(y, "to_pylist") else y  # pyarrow. A null becomes None.
    if not hasattr(y, "shape"):  # Without dtype=object, NaN among strings would become "nan".
        y = np.asarray(y, dtype=object if _has_missing_values(y) else None)
    if len(y.shape) == 2 and y.shape[1] > 1:
        raise ValueError(
            f"y should be a 1d array, but has shape {y.shape}: multilabel and multi-output "
            "targets are not supported."
        )
    y = column_or_1d(y, warn=True)
    if len(y) != n_samples:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n_samples} and {len(y)}.")
    if y.dtype == object and _has_missing_values(y):
        raise ValueError("Input y contains NaN or another missing value. Drop those samples.")
    if is_regression:
        return check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    return y


def _has_missing_values(labels: Any) -> bool:
    # Neither NaN nor pandas.NA is equal to itself.
    return isinstance(labels, list | np.ndarray) and any(
        label is None or (label == label) is not True
        for label in labels
        if not isinstance(label, str | int | list | np.ndarray | np.generic)
    )


def check_square(X: Any) -> Any:
    """Return a precomputed kernel or distance matrix in a form that can be sliced on both axes."""
    X = X if hasattr(X, "shape") else np.asarray(X)
    if len(X.shape) != 2 or X.shape[0] != X.shape[1]:
        raise ValueError(f"A precomputed matrix must be square, but X has shape {X.shape}.")
    return X


def check_chunk(y: NDArray, classes: Any, sample_weight: Any, previous_y: Any) -> NDArray | None:
    """Check a chunk's labels against `classes` and `previous_y`, and return its weights."""
    if classes is not None and len(unknown := np.setdiff1d(y, classes)):
        raise ValueError(f"y has labels that are not in classes: {unknown[:5].tolist()}.")
    if previous_y is not None and isinstance(previous_y[0], str) != isinstance(y[0], str):
        raise ValueError(f"y mixes strings and numbers: {y[0]} here, and {previous_y[0]} before.")
    if sample_weight is None:
        return None
    if np.shape(sample_weight) == y.shape and not np.any(sample_weight):
        return np.zeros(len(y))  # scikit-learn rejects this, but other chunks may have weight.
    return check_sample_weight(sample_weight, y, dtype=np.float64, ensure_non_negative=True)


def check_chunk_params(params: dict[str, Any], n_samples: int, previous_names: list[str]) -> None:
    """Raise ValueError for fit parameters that cannot apply to the samples of all chunks."""
    if missing := sorted(set(previous_names) - set(params)):
        raise ValueError(f"The last call passed {missing} to the learner. Pass the same again.")
    for name, value in params.items():
        if n_samples > 1 and is_per_sample(name, value, n_samples):
            raise ValueError(
                f"partial_fit takes no per-sample parameter but sample_weight, got {name}."
            )
