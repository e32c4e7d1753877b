"""Sample limits for learners whose time or memory is quadratic in the number of samples."""

import math
from typing import Any

import numpy as np
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import NuSVC, NuSVR

from skteach._utils.limits import get_working_memory_bytes
from skteach._utils.sklearn_private import SVC, SVR

# These allocate a full kernel matrix in ``fit``, but do not keep it in the model.
TEMPORARY_KERNEL_CLASSES = (KernelRidge, KernelPCA)
QUADRATIC_TIME_CLASSES = (SVC, SVR, NuSVC, NuSVR)
# A subsample of a large pool has this size, or this fraction of the pool if that is more.
SUBSAMPLE_SIZE = 100_000
SUBSAMPLE_FRACTION = 1 / 8


def _contains_instance(template: Any, classes: tuple[type, ...]) -> bool:
    parts = [template, *(template.get_params().values() if hasattr(template, "get_params") else ())]
    return any(isinstance(part, classes) for part in parts)


def get_subsample_size(n_samples: int) -> int:
    """Return a subsample size whose fit is much faster than a selection from `n_samples`."""
    return min(n_samples, max(SUBSAMPLE_SIZE, int(SUBSAMPLE_FRACTION * n_samples)))


def get_target_size(template: Any, n_samples: int) -> int:
    """Return on how many of `n_samples` to fit the target.

    A kernel SVM's fit of a million samples would take ten times as long as all the rounds. Other
    learners get all samples, since a learning curve can steepen where no smaller fit shows it.
    """
    is_quadratic = _contains_instance(template, QUADRATIC_TIME_CLASSES)
    return get_subsample_size(n_samples) if is_quadratic else n_samples


def estimate_fit_bytes(template: Any, model: Any, n_samples: int) -> int:
    """Return the approximate size of the arrays that fitting `model` on `n_samples` allocated."""
    if _contains_instance(template, TEMPORARY_KERNEL_CLASSES):
        return 8 * n_samples**2
    return _sum_array_bytes(model)


def estimate_max_samples(sizes: tuple[int, int], n_bytes: tuple[int, int]) -> float:
    """Return the training set size that ``working_memory`` allows, from two fits' memory use.

    It is infinite unless memory grows faster than n**1.5.
    """
    if n_bytes[1] <= n_bytes[0] * (sizes[1] / sizes[0]) ** 1.5:
        return math.inf
    available = get_working_memory_bytes() / 4  # A fit holds a few copies of its matrix.
    return int(sizes[1] * math.sqrt(available / n_bytes[1]))


def _sum_array_bytes(model: Any, depth: int = 6) -> int:
    """Return the total size of the arrays that are reachable from `model` within `depth` steps."""
    if isinstance(model, np.ndarray):
        return model.nbytes
    parts = model if isinstance(model, list | tuple) else getattr(model, "__dict__", {}).values()
    return sum(_sum_array_bytes(part, depth - 1) for part in parts) if depth else 0
