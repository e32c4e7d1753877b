"""A thread pool for array operations that are shorter than joblib's 10 ms polling interval."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from typing import Any

from sklearn import get_config

from skteach._utils.limits import get_libraries, limit_blas_threads
from skteach._utils.warning_filters import preserve_filters
from skteach._utils.workers import WorkerPool, is_worker, run_as_worker


class ThreadPool:
    """Maps a function over items in threads. Without an `executor`, it runs sequentially."""

    def __init__(self, n_threads: int = 1, executor: ThreadPoolExecutor | None = None) -> None:
        self.n_threads = n_threads
        self.cancelled = threading.Event()  # Long tasks poll this, and return early if it is set.
        self._executor = executor

    def map(
        self,
        function: Callable[[Any], Any],
        items: Sequence[Any],
        fits_estimators: bool = False,
        max_threads: float = math.inf,
    ) -> list[Any]:
        """Return ``function(item)`` for each item, in order.

        The calling thread and any idle threads take items from one queue. So `function` may call
        `map` without a deadlock, and the last running task gets all threads for such calls.
        Set `fits_estimators` if `function` calls scikit-learn, which changes the warning filters.
        """
        if self._executor is None or len(items) < 2:
            return [function(item) for item in items]
        results: list[Any] = [None] * len(items)
        queue = enumerate(items)

        def process_queue() -> None:
            try:
                for index, item in queue:
                    results[index] = function(item)
            except BaseException:
                self.cancelled.set()
                list(queue)  # Empty the queue, so that no other item starts.
                raise

        n_extra_threads = int(min(self.n_threads, len(items), max_threads)) - 1
        # Limit BLAS again: a process-wide limit may have belonged to a fit that has since ended.
        with preserve_filters() if fits_estimators else nullcontext(), limit_blas_threads():
            futures = [
                self._executor.submit(run_as_worker, get_config(), process_queue)
                for _ in range(n_extra_threads)
            ]
            try:
                process_queue()
            finally:
                started = [future for future in futures if not future.cancel()]
                wait(started)
        for future in started:
            future.result()  # Raises the thread's exception, if any.
        return results


def count_threads(workers: WorkerPool) -> int:
    """Return the size for a `ThreadPool`. With ``n_jobs=None``, it is BLAS's number of threads."""
    use_blas_default = workers.n_jobs is None and not is_worker.get()
    libraries = get_libraries("blas").info() if use_blas_default else []
    return max([workers.n_local_threads, *(library["num_threads"] for library in libraries)])


@contextmanager
def open_thread_pool(n_threads: int) -> Iterator[ThreadPool]:
    """Yield a `ThreadPool`, with BLAS limited to one thread to avoid oversubscription."""
    with limit_blas_threads(), ThreadPoolExecutor(n_threads) as executor:
        threads = ThreadPool(n_threads, executor if n_threads > 1 else None)
        try:
            yield threads
        finally:
            threads.cancelled.set()
