"""The limits within which a problem is passed to libsvm, through ``SVC.fit`` or ``SVR.fit``."""

from typing import Any

from skteach._utils.limits import get_working_memory_bytes
from skteach._utils.sklearn_private import SVC, SVR

# libsvm solves this many samples with few features almost instantly.
MAX_LIBSVM_SAMPLES = 2000
# The minimum C of a sample. libsvm drops samples with C = 0, and then misnumbers ``support_``.
MIN_C = 1e-300


def is_small_problem(X: Any) -> bool:
    """Return True if libsvm's time on `X` is negligible, unless the problem is ill-conditioned."""
    n_samples = X.shape[0]
    max_entries = min(MAX_LIBSVM_SAMPLES**2, get_working_memory_bytes() / 16)
    return n_samples**2 * max(1, X.size / n_samples / 32) <= max_entries


def get_libsvm_max_iter(svm: SVC | SVR, n_samples: int) -> int:
    """Return ``svm.max_iter`` or, if that is -1, 100 steps per sample or about 0.3 s of steps.

    libsvm needs a limit. On unscaled features it can take hours. It also rounds the kernel to
    float32, so on data far from zero it can cycle forever, even with two samples.
    """
    default = max(100 * n_samples, 10**8 // (n_samples + 50))
    return default if svm.max_iter == -1 else svm.max_iter
