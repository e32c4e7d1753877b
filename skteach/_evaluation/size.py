"""A scorer for the size of a teaching set."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from skteach._selection.estimators.base import BaseTeachingSet
from skteach._utils.pipelines import get_last_step


def score_set_size(estimator: Any, X: Any = None, y: Any = None) -> float:
    """Return the negated number of selected samples, as a scorer for a search.

    Like every scorer, a higher value is better. Combine it with another in the ``scoring`` of
    :class:`~sklearn.model_selection.GridSearchCV`: see :ref:`size-search`.

    Parameters
    ----------
    estimator : fitted selector, regressor or sampler, or a Pipeline that has one
        In a Pipeline, the last such step counts.
    X, y : array-like, default=None
        Ignored.

    Returns
    -------
    score : float
        ``-len(sample_indices_)``.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skteach import TeachingSetSelector, score_set_size
    >>> selector = TeachingSetSelector(max_samples=10).fit(*make_moons(500, noise=0.3))
    >>> score_set_size(selector) >= -10
    True
    """
    steps = [step for _, step in getattr(estimator, "steps", [])] + [get_last_step(estimator)]
    if not (selectors := [step for step in steps if isinstance(step, BaseTeachingSet)]):
        raise TypeError(
            "score_set_size needs a TeachingSetSelector, a TeachingSetRegressor, a "
            f"TeachingSetSampler or a Pipeline that has one, got {type(estimator).__name__}."
        )
    check_is_fitted(selectors[-1])
    return -float(len(selectors[-1].sample_indices_))
