"""Random classification data from the experiments of both papers."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import make_blobs
from sklearn.utils import assert_all_finite, check_random_state, check_scalar


def make_mixtures(
    n_samples: int = 4000,
    *,
    n_components: int = 2,
    noise: float = 0.2,
    random_state: int | np.random.RandomState | None = None,
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Make two classes in the plane, each a mixture of Gaussians.

    This approximates the "mixtures" of Dasgupta et al. (2019), who do not give the parameters. The
    centres are evenly spaced on the unit circle, with alternating classes. With two components per
    class, the classes are separable by a quadratic boundary but not by a linear one.

    Parameters
    ----------
    n_samples : int, default=4000
        The total number of samples.
    n_components : int, default=2
        The number of Gaussians in each class.
    noise : float, default=0.2
        The standard deviation of each Gaussian.
    random_state : int, RandomState instance or None, default=None
        Seeds the samples and their order.

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
        The samples, in random order.
    y : ndarray of shape (n_samples,)
        The class labels, 0 or 1.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> from skteach.datasets import make_mixtures
    >>> X, y = make_mixtures(random_state=0)
    >>> SVC(kernel="poly", degree=2).fit(X, y).score(X, y) > 0.99
    True
    """
    check_scalar(n_components, "n_components", Integral, min_val=1)
    check_scalar(n_samples, "n_samples", Integral, min_val=2 * n_components)
    check_scalar(noise, "noise", Real, min_val=0)
    assert_all_finite(np.float64(noise), input_name="noise")
    angles = np.pi * (np.arange(2 * n_components) + 0.5) / n_components
    centers = np.column_stack([np.cos(angles), np.sin(angles)])
    X, component = make_blobs(
        n_samples, centers=centers, cluster_std=noise, random_state=random_state
    )
    return X, component % 2


def make_two_gaussians(
    n_samples: int = 2000,
    n_features: int = 10,
    *,
    mean: float = 0.5,
    random_state: int | np.random.RandomState | None = None,
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Make two overlapping Gaussian classes of equal size and unit covariance.

    The defaults are those of Liu et al., "Iterative Machine Teaching" (2017).

    Parameters
    ----------
    n_samples : int, default=2000
        The total number of samples.
    n_features : int, default=10
        The number of features.
    mean : float, default=0.5
        The mean of every feature in class 1. In class 0 it is ``-mean``.
    random_state : int, RandomState instance or None, default=None
        Seeds the samples and their order.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        The samples, in random order.
    y : ndarray of shape (n_samples,)
        The class labels, 0 or 1.

    Examples
    --------
    >>> from skteach.datasets import make_two_gaussians
    >>> X, y = make_two_gaussians(random_state=0)
    >>> X.shape, round(float(X[y == 1].mean()), 1)
    ((2000, 10), 0.5)
    """
    check_scalar(mean, "mean", Real)
    assert_all_finite(np.float64(mean), input_name="mean")
    X, y = _draw_noise_and_labels(n_samples, n_features, random_state)
    return X + mean * (2 * y[:, np.newaxis] - 1), y


def make_half_spheres(
    n_samples: int = 2000,
    n_features: int = 2,
    *,
    random_state: int | np.random.RandomState | None = None,
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Make two classes of equal size, each uniform on one half of the unit sphere.

    Class 1 is the half where the last feature is positive. The default is the circle of Liu et al.,
    "Iterative Machine Teaching" (2017).

    Parameters
    ----------
    n_samples : int, default=2000
        The total number of samples.
    n_features : int, default=2
        The number of features.
    random_state : int, RandomState instance or None, default=None
        Seeds the samples and their order.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
        The samples, each of norm 1, in random order.
    y : ndarray of shape (n_samples,)
        The class labels, 0 or 1.

    Examples
    --------
    >>> from skteach.datasets import make_half_spheres
    >>> X, y = make_half_spheres(random_state=0)
    >>> X.shape, bool(((X[:, -1] > 0) == y).all())
    ((2000, 2), True)
    """
    X, y = _draw_noise_and_labels(n_samples, n_features, random_state)
    X[:, -1] = np.copysign(X[:, -1], y - 0.5)
    return X / np.linalg.norm(X, axis=1, keepdims=True), y


def _draw_noise_and_labels(
    n_samples: int, n_features: int, random_state: int | np.random.RandomState | None
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    check_scalar(n_samples, "n_samples", Integral, min_val=2)
    check_scalar(n_features, "n_features", Integral, min_val=1)
    rng = check_random_state(random_state)
    return rng.standard_normal((n_samples, n_features)), rng.permutation(n_samples) % 2
