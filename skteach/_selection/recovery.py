"""Extending a set on which the learner fails, for example for lack of a category."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skteach._selection.learners.interface import Learner
from skteach._selection.learners.probing import MAX_SEGMENT_SIZE
from skteach._selection.pool import Pool
from skteach._utils.indexing import compute_class_ranks
from skteach._utils.sklearn_private import InvalidParameterError, safe_indexing
from skteach._utils.workers import is_worker_error

# A numeric feature with more distinct values is treated as continuous.
MAX_NUMERIC_CATEGORIES = 128
# The maximum number of failing samples that one attempt searches for.
MAX_FAILING_SAMPLES = 64
# After this many attempts, random samples are added beside the failing ones.
MAX_TARGETED_ATTEMPTS = 8


def _is_recoverable_error(error: BaseException | None) -> bool:
    """Return True if more samples might prevent `error`."""
    return isinstance(error, Exception) and not (
        isinstance(error, InvalidParameterError) or is_worker_error(error)
    )


@dataclass
class SuppressLearnerError:
    """A context manager that suppresses a recoverable error if `enabled`, and sets `has_failed`."""

    enabled: bool = True
    has_failed: bool = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: Any, error: BaseException | None, traceback: Any) -> bool:
        self.has_failed = self.enabled and _is_recoverable_error(error)
        return self.has_failed


def extend_failed_set(
    error: Exception,
    attempt: int,
    learner: Learner,
    model: Any,
    pool: Pool,
    indices: NDArray,
    max_samples: int,
) -> NDArray:
    """Return a superset of `indices` on which the learner may succeed, or else raise `error`.

    `model` is None if ``fit`` raised the error, and otherwise the model whose probe raised it.
    """
    if len(indices) == len(pool) or not _is_recoverable_error(error):
        raise error
    if len(indices) >= max_samples:
        error.add_note(f"The learner fails on the {len(indices)} samples that max_samples allows.")
        raise error

    def is_failing(probed: NDArray) -> bool:
        with SuppressLearnerError() as outcome:
            for part in np.array_split(probed, 1 + len(probed) // MAX_SEGMENT_SIZE):
                learner.probe(model, pool.get_block(part, indices))
        return outcome.has_failed

    batch = indices[:0]
    if model is not None and not is_failing(indices):  # The error depends on the probed sample.
        batch = _find_missing_categories(pool, indices)
        if not len(batch):
            max_count = min(2**attempt, MAX_FAILING_SAMPLES)
            batch = _find_failing_samples(is_failing, pool.get_complement(indices), max_count)
    if not len(batch) or attempt > MAX_TARGETED_ATTEMPTS:
        batch = np.append(batch, _draw_balancing_samples(pool, np.append(indices, batch), attempt))
    return np.append(indices, batch)[:max_samples]


def _draw_balancing_samples(pool: Pool, indices: NDArray, attempt: int) -> NDArray:
    """Return random samples that even out the class sizes of `indices`.

    From the fourth attempt on the set triples each time, so a learner that fails at every size
    costs about a dozen fits, which together take little longer than the last.
    """
    count = max(2 * len(pool.classes), int(len(indices) * min(2, 2.0**attempt / 4)))
    others = pool.get_complement(indices)
    codes = pool.codes[others]
    class_sizes = np.bincount(pool.codes[indices], minlength=len(pool.classes))
    order = np.argsort(compute_class_ranks(codes) + class_sizes[codes], kind="stable")
    return others[order[:count]]


def _find_missing_categories(pool: Pool, indices: NDArray) -> NDArray:
    """Return one sample for each value of a categorical feature that `indices` lack."""
    shape: Any = getattr(pool.X, "shape", ())
    if len(shape) != 2 or pool.is_pairwise or sparse.issparse(pool.X):
        return indices[:0]
    extended = indices
    for column in range(shape[1]):
        values = np.asarray(safe_indexing(pool.X, column, axis=1))[pool.input_indices]
        is_numeric = values.dtype.kind in "iufmM"
        _, firsts, inverse = np.unique(
            values if is_numeric else list(map(str, values)), return_index=True, return_inverse=True
        )
        limit = min(MAX_NUMERIC_CATEGORIES, len(pool) // 10) if is_numeric else len(pool) // 2
        if len(firsts) <= limit:
            extended = np.append(extended, np.delete(firsts, inverse[extended]))
    return extended[len(indices) :]


def _find_failing_samples(
    is_failing: Callable[[NDArray], bool], indices: NDArray, max_count: int
) -> NDArray:
    """Return up to `max_count` of `indices` that each fail alone, found by bisection."""
    if max_count == 0 or not len(indices) or not is_failing(indices):
        return indices[:0]
    if len(indices) == 1:
        return indices
    left, right = np.array_split(indices, 2)
    found = _find_failing_samples(is_failing, left, max_count)
    return np.append(found, _find_failing_samples(is_failing, right, max_count - len(found)))
