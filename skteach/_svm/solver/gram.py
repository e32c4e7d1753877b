"""The kernel matrix of the current block, which is updated as samples enter and leave it."""

import numpy as np
from numpy.typing import NDArray

from skteach._svm.kernels import Kernel
from skteach._svm.points import Points
from skteach._svm.solver.resources import Resources


class BlockGram:
    """Consecutive blocks share their free samples, so most of the matrix stays valid."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.matrix = kernel, np.empty((0, 0))
        self._source_indices = np.empty(0, np.intp)  # The `Points.indices` of the matrix's rows.

    def update(self, points: Points, indices: NDArray, resources: Resources) -> NDArray:
        """Make `matrix` that of ``points[indices]``. Return `indices` in the order of its rows."""
        size, source_indices = len(indices), points.indices[indices]
        _, kept, old_rows = np.intersect1d(source_indices, self._source_indices, True, True)
        if size != len(self.matrix) or points.dtype != self.matrix.dtype:
            del self.matrix  # Frees its memory first.
            self.matrix, kept = np.empty((size, size), points.dtype), kept[:0]
        if 2 * len(kept) <= size:
            self._fill_all(points[indices], resources)
        else:
            new_rows, ordered = np.delete(np.arange(size), old_rows), np.empty_like(indices)
            ordered[old_rows], ordered[new_rows] = indices[kept], np.delete(indices, kept)
            indices = ordered
            if len(new_rows):
                self._fill_rows(points[indices], new_rows, np.sort(old_rows), resources)
        self._source_indices = points.indices[indices]
        return indices

    def _fill_all(self, points: Points, resources: Resources) -> None:
        """Compute the upper triangle, and mirror it."""
        from skteach._svm.compiled.products import mirror_entries

        rows, width = np.arange(len(points)), self.kernel.batch_size // 2

        def fill_columns(start: int) -> None:
            stop = start + width
            self.kernel.store_rows(self.matrix, rows[:stop], start, points, points[start:stop])
            mirror_entries(self.matrix, rows[start:stop], rows[:start])

        resources.threads.map(fill_columns, range(0, len(points), width)[::-1])

    def _fill_rows(
        self, points: Points, new_rows: NDArray, old_rows: NDArray, resources: Resources
    ) -> None:
        """Compute `new_rows`, and mirror them into the sorted `old_rows`."""
        from skteach._svm.compiled.products import mirror_entries

        new_points, width = points[new_rows], self.kernel.batch_size

        def fill_columns(start: int) -> None:
            stop = start + width
            self.kernel.store_rows(self.matrix, new_rows, start, new_points, points[start:stop])
            mirror_entries(
                self.matrix, old_rows[slice(*old_rows.searchsorted([start, stop]))], new_rows
            )

        resources.threads.map(fill_columns, range(0, len(points), width))
