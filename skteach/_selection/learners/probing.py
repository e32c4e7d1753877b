"""Probing: computing a model's predictions on the pool, in parallel blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._selection.learners.interface import (
    Learner,
    Predictions,
    compute_margin_unit,
    normalize_margins,
)
from skteach._selection.pool import Pool, SampleBlock
from skteach._utils.limits import compute_block_size, limit_openmp_threads
from skteach._utils.workers import SharedValue, WorkerPool

# Training samples are probed in whole segments: two of this size, and then ones of twice this size.
FIRST_SEGMENT_SIZE = 2**12
MAX_SEGMENT_SIZE = 2 * FIRST_SEGMENT_SIZE
# The unit of a model's decision values is measured on this many samples.
N_UNIT_SAMPLES = 256


class Prober:
    """Divides a pool into fixed blocks, so that a cluster is sent each block only once.

    The first `n_training` samples are the training samples, and the others the validation set.
    """

    def __init__(self, pool: Pool, n_training: int, n_jobs: int | None, n_members: int = 1) -> None:
        self.pool, self.n_training, self.workers = pool, n_training, WorkerPool(n_jobs)
        # Threads take one member of a committee each. A cluster takes blocks, which it keeps.
        self._member_workers = None
        if n_members > 1 and self.workers.n_workers > 1 and not self.workers.is_remote:
            self._member_workers, self.workers = self.workers, WorkerPool(1)
        self.validation_range = range(n_training, len(pool))
        # Segments decide which samples are candidates, so they must not depend on working_memory.
        # Blocks, which subdivide them, do.
        bounds = np.r_[0, FIRST_SEGMENT_SIZE, MAX_SEGMENT_SIZE:n_training:MAX_SEGMENT_SIZE]
        self._segment_bounds = np.append(bounds[bounds < n_training], n_training)
        size = compute_block_size(pool.sample_bytes + 8 * len(pool.classes), MAX_SEGMENT_SIZE)
        self.blocks = {}
        for segment_start, segment_stop in pairwise([*self._segment_bounds, len(pool)]):
            for start in range(segment_start, segment_stop, size):
                stop = min(start + size, segment_stop)
                self.blocks[range(start, stop)] = SharedValue(
                    pool.get_block(np.arange(start, stop))
                )

    @property
    def training_pool(self) -> Pool:
        return self.pool.take(np.arange(self.n_training))

    @property
    def first_segment_size(self) -> int:
        return self.round_up_to_segment(1)

    def round_up_to_segment(self, n_samples: int) -> int:
        """Return the first segment boundary at or after `n_samples`, at most `n_training`."""
        bounds = self._segment_bounds
        return int(bounds[np.searchsorted(bounds, min(n_samples, self.n_training))])

    def map_members(self, function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
        """Call `function` for each member of a committee, with its entry of each of `arguments`."""
        tasks = list(zip(*arguments, strict=True))
        if self._member_workers is None:
            return [function(*task) for task in tasks]

        def call_in_thread(*task: Any) -> Any:
            with limit_openmp_threads():
                return function(*task)

        return self._member_workers.map(call_in_thread, tasks, is_slow=True)

    def bind_model(self, learner: Learner, model: Any, train_indices: NDArray) -> ModelProbe:
        """Return a probe of `model`, which `learner` has fitted on `train_indices`."""
        pool, unit = self.pool, 1.0
        if learner.margin_kind == "arbitrary":
            block = pool.get_block(np.arange(len(pool))[-N_UNIT_SAMPLES:], train_indices)
            unit = compute_margin_unit(learner.probe(model, block).margins)
        return ModelProbe(
            self, SharedValue((learner, model, pool.get_columns(train_indices))), unit
        )


@dataclass(frozen=True)
class ModelProbe:
    """Computes one model's predictions on the pool. A cluster is sent the model only once."""

    prober: Prober
    shared_model: SharedValue  # The learner, its model, and the columns of a precomputed kernel.
    margin_unit: float

    def normalize(self, margins: NDArray) -> NDArray:
        """Convert margins from `Learner.probe` to the scale that the strategies use."""
        is_regression = self.prober.pool.is_regression
        return margins if is_regression else normalize_margins(margins, self.margin_unit)

    def predict(self, *ranges: range) -> Predictions:
        """Return the concatenated predictions for `ranges`, which consist of whole segments."""
        tasks = [
            (block, self.shared_model)
            for requested in ranges
            for block_range, block in self.prober.blocks.items()
            if block_range.start in requested
        ]
        predictions = Predictions.concatenate(self.prober.workers.map(_predict_block, tasks))
        return replace(predictions, margins=self.normalize(predictions.margins))

    def compute_margins(self, indices: NDArray) -> NDArray:
        """Return the margins of `indices`, which must be sorted."""
        blocks, workers = self.prober.blocks, self.prober.workers
        parts = np.split(indices, np.searchsorted(indices, [each.stop for each in blocks])[:-1])
        tasks = []
        for (block_range, block), part in zip(blocks.items(), parts, strict=True):
            if len(part):  # Offsets in a small dtype are cheaper to send to a cluster.
                offsets = (part - block_range.start).astype(np.min_scalar_type(len(block_range)))
                tasks.append((block, self.shared_model, offsets))
        return self.normalize(
            np.concatenate([np.empty(0, np.float32), *workers.map(_compute_margins, tasks)])
        )


def _predict_block(block: SampleBlock, shared_model: tuple) -> Predictions:
    learner, model, columns = shared_model
    return learner.probe(model, replace(block, columns=columns))


def _compute_margins(block: SampleBlock, shared_model: tuple, offsets: NDArray) -> NDArray:
    return _predict_block(block[offsets], shared_model).margins
