"""Gradient updates: products of dual coefficients with kernel rows that are never stored."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skteach._svm.kernels import TILE_SIZE, Kernel
from skteach._svm.points import Points
from skteach._svm.solver.resources import Resources
from skteach._utils.threads import ThreadPool

# Above this number of kernel entries, a product takes longer than a round trip to a cluster.
MIN_REMOTE_ENTRIES = 5e7


def subtract_kernel_product(
    total: NDArray,
    kernel: Kernel,
    coef: NDArray,
    vectors: Points,
    points: Points,
    resources: Resources,
) -> None:
    """Compute ``total -= coef @ kernel(vectors, points)``, with the sum in float64.

    If `resources` expire, `total` is left partly updated.
    """
    if not len(vectors):
        return
    cost_per_point = len(vectors) * kernel.layout.entry_cost
    # With few vectors, wider batches amortise the overhead of a call.
    batch_size = kernel.batch_size * int(min(max(4 * TILE_SIZE / cost_per_point, 1), 8))
    n_entries = cost_per_point * len(points)
    if (cluster := resources.cluster) and n_entries > MIN_REMOTE_ENTRIES:
        # Each worker gets whole batches, so that rounding is the same as in one process.
        size = batch_size * -(-len(points) // (batch_size * cluster.workers.n_workers))
        chunks = [slice(start, start + size) for start in range(0, len(points), size)]
        common = cluster.X, kernel, points.dtype, coef, vectors.indices
        tasks = [(*common, points.indices[chunk], total[chunk]) for chunk in chunks]
        total[:] = np.concatenate(cluster.workers.map(_subtract_on_worker, tasks))
        return

    def subtract_batch(start: int) -> None:
        if not resources.is_expired:
            batch = slice(start, start + batch_size)
            kernel.subtract_product(total[batch], coef, vectors, points[batch])

    resources.threads.map(subtract_batch, range(0, len(points), batch_size))


def _subtract_on_worker(
    X: Any,
    kernel: Kernel,
    dtype: DTypeLike,
    coef: NDArray,
    vector_indices: NDArray,
    point_indices: NDArray,
    total: NDArray,
) -> NDArray:
    total, vectors = total.copy(), kernel.prepare_points(X, dtype, vector_indices)
    points = kernel.prepare_points(X, dtype, point_indices)
    subtract_kernel_product(total, kernel, coef, vectors, points, Resources(ThreadPool(), 0))
    return total
