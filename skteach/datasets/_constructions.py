"""The worst-case constructions of Dasgupta et al. (2019), Section 2."""

from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar


def make_stumps(n_features: int = 10) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Make data on which a teacher that cannot probe the learner must teach every sample.

    This is Section 2.1 of Dasgupta et al. (2019). The sign of any feature gives the class, but a
    different pair of samples is closest to zero in each feature. A :class:`ThresholdClassifier`
    needs only the pair for its feature. A teacher that does not know the feature needs all pairs
    (Theorem 1).

    Parameters
    ----------
    n_features : int, default=10
        The number of features: the paper's k.

    Returns
    -------
    X : ndarray of shape (2 * n_features, n_features)
        Row i is 2, 3, ... with a 1 inserted at column i. Row ``n_features + i`` is its negation.
    y : ndarray of shape (2 * n_features,)
        1 for the positive samples, and 0 for the negative ones.

    Examples
    --------
    >>> from skteach.datasets import make_stumps
    >>> X, y = make_stumps(3)
    >>> X[y == 1]
    array([[1., 2., 3.],
           [2., 1., 3.],
           [2., 3., 1.]])
    """
    check_scalar(n_features, "n_features", Integral, min_val=1)
    other_values = np.arange(2.0, n_features + 1)
    positive = np.array([np.insert(other_values, index, 1) for index in range(n_features)])
    return np.vstack([positive, -positive]), np.repeat([1, 0], n_features)


def make_all_but_one(
    n_samples: int = 100, n_groups: int = 10
) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]:
    """Make samples of one class, in groups that are each the candidate set of one learner.

    This is Section 2.2 of Dasgupta et al. (2019). An :class:`AllButOneClassifier` needs only the
    samples of its group. A teacher that does not know the group needs all samples (Theorem 2).
    :class:`~skteach.TeachingSetSelector` does not accept this data, since it has only one class.

    Parameters
    ----------
    n_samples : int, default=100
        The number of samples.
    n_groups : int, default=10
        The number of groups: the paper's k. Their sizes differ by one at most.

    Returns
    -------
    X : ndarray of shape (n_samples, 1)
        The integers from 0 to ``n_samples - 1``.
    y : ndarray of shape (n_samples,)
        Zeros.
    groups : ndarray of shape (n_samples,)
        The group of each sample.

    Examples
    --------
    >>> from skteach.datasets import make_all_but_one
    >>> X, y, groups = make_all_but_one(6, n_groups=3)
    >>> groups
    array([0, 0, 1, 1, 2, 2])
    """
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    check_scalar(n_groups, "n_groups", Integral, min_val=1, max_val=n_samples)
    indices = np.arange(n_samples, dtype=np.int64)
    X = indices[:, np.newaxis].astype(np.float64)
    return X, np.zeros_like(indices), indices * n_groups // n_samples
