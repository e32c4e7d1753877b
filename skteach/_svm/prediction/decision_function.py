"""Evaluation of an `SVMModel` on new samples."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._svm.kernels import TILE_SIZE
from skteach._svm.model import SVMModel
from skteach._svm.points import Points
from skteach._utils.limits import compute_block_size
from skteach._utils.threads import count_threads, open_thread_pool
from skteach._utils.workers import WorkerPool

# float32 is used only if no support vector's term can have a larger rounding error than this.
MAX_FLOAT32_ERROR = 0.01
# The number of kernel entries from which threads save more time than they cost.
MIN_THREADED_ENTRIES = 2e6


class DecisionFunction:
    """Computes decision values in float64 or, with `allow_float32`, in float32 if that is accurate.

    In every method, ``values[a, b, i]`` is the value of class a against class b on sample i.
    """

    def __init__(self, model: SVMModel, allow_float32: bool = False) -> None:
        self.model, self.kernel, self.n_classes = model, model.kernel, len(model.intercepts)
        if allow_float32:
            self.vectors = self.kernel.prepare_float32_points(model.vectors)
            errors = self.kernel.bound_error(self.vectors) * model.alphas.max(axis=0)
            errors += np.abs(model.intercepts).max() * float(np.finfo(np.float32).eps)
        if not allow_float32 or errors.max(initial=0) > MAX_FLOAT32_ERROR:
            self.vectors = self.kernel.prepare_points(model.vectors)
        self.alphas = model.alphas.astype(self.vectors.dtype)
        self.intercepts = model.intercepts.astype(self.vectors.dtype)[..., None]
        self._tiles = []  # For each tile: its vectors, their alphas, and the slice of each class.
        for start in range(0, len(self.vectors), TILE_SIZE):
            tile = slice(start, start + TILE_SIZE)
            labels, starts = np.unique(model.labels[tile], return_index=True)
            slices = map(slice, starts, [*starts[1:], None], strict=True)
            class_slices = list(zip(labels.tolist(), slices, strict=True))
            self._tiles.append((self.vectors[tile], self.alphas[:, tile], class_slices))

    def map_batches(
        self, function: Callable[[NDArray, Points, slice], tuple], X: Any, n_jobs: int | None
    ) -> list[NDArray]:
        """Call ``function(values, points, batch)`` on each ``X[batch]``. Join each output."""
        n_samples, sample_bytes = X.shape[0], self.alphas.itemsize * self.n_classes**2
        # The decision values of a batch should fit in the CPU cache.
        max_size = int(np.clip(2**22 // sample_bytes, 32, self.kernel.batch_size))
        batch_size = compute_block_size(sample_bytes, max_size)

        def process_batch(start: int) -> tuple:
            batch = slice(start, start + batch_size)
            points = self.kernel.prepare_points(X[batch], self.vectors.dtype)
            return function(self.compute_values(points), points, batch)

        n_entries = n_samples * (
            len(self.vectors) * self.kernel.layout.entry_cost + self.n_classes**2
        )
        n_threads = 1 if n_entries < MIN_THREADED_ENTRIES else count_threads(WorkerPool(n_jobs))
        with open_thread_pool(n_threads) as threads:
            results = threads.map(process_batch, range(0, n_samples, batch_size))
        return [np.concatenate(outputs) for outputs in zip(*results, strict=True)]

    def compute_scores(self, X: Any, n_jobs: int | None, is_ovo: bool = False) -> NDArray:
        """Return ``SVC.decision_function`` or ``SVR.predict`` of the validated matrix `X`."""
        convert = self.to_ovo_scores if is_ovo else self.to_ovr_scores
        return self.map_batches(lambda values, *_: (convert(values),), X, n_jobs)[0]

    def compute_values(self, points: Points) -> NDArray:
        """Return the decision values. `points` must have the dtype of the support vectors."""
        sums = np.zeros((self.n_classes, self.n_classes, len(points)), self.vectors.dtype)
        buffer = np.empty(TILE_SIZE * len(points), points.dtype)
        for vectors, alphas, class_slices in self._tiles:
            gram = self.kernel(vectors, points, buffer=buffer)
            for label, rows in class_slices:
                sums[label] += alphas[:, rows] @ gram[rows]
        return sums - sums.transpose(1, 0, 2) + self.intercepts

    def to_ovo_scores(self, values: NDArray) -> NDArray:
        """Return ``SVC.decision_function`` for ``decision_function_shape="ovo"``."""
        return values[1, 0] if self.n_classes == 2 else values[np.triu_indices(len(values), 1)].T

    def to_ovr_scores(self, values: NDArray) -> NDArray:
        """Return ``SVC.decision_function`` for the default shape "ovr", or ``SVR.predict``."""
        if self.n_classes == 2:
            return values[1, 0].astype(np.float64)
        confidence = values.sum(axis=1, dtype=np.float64)
        return ((values > 0).sum(axis=1) + confidence / (3 * (np.abs(confidence) + 1))).T

    def predict_labels(self, ovr_scores: NDArray) -> NDArray:
        """Return the class index that ``SVC.predict`` selects. Rounded scores are vote counts."""
        if self.n_classes == 2:
            return (ovr_scores >= 0).astype(np.intp)
        return (ovr_scores if self.model.break_ties else ovr_scores.round()).argmax(axis=1)

    @cached_property
    def _error_factors(self) -> tuple[float, float]:
        """The maximum kernel error of a support vector, and sum of alphas in a decision value."""
        starts = np.unique(self.model.labels, return_index=True)[1]
        # A value has terms of two classes only. A sum over all would make most samples near ties.
        max_alpha_sum = 2 * np.add.reduceat(self.alphas, starts, axis=1).max()
        return self.kernel.bound_error(self.vectors).max(), max_alpha_sum

    def is_near_tie(self, values: NDArray, points: Points) -> NDArray:
        """Return True for each sample whose class could depend on rounding, here or in libsvm."""
        vector_error, max_alpha_sum = self._error_factors
        tolerance = 1000 * (self.kernel.bound_error(points) + vector_error) * max_alpha_sum
        # The n_classes values of a class against itself are always zero.
        is_tie = (np.abs(values) <= tolerance).sum(axis=(0, 1)) > self.n_classes
        if self.model.break_ties and self.n_classes > 2:
            second_best, best = np.sort(self.to_ovr_scores(values), axis=1).T[-2:]
            is_tie |= best - second_best <= self.n_classes * tolerance
        return is_tie
