"""The threads, memory, time and cluster workers that the solver may use."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from skteach._utils.limits import get_working_memory_bytes
from skteach._utils.threads import ThreadPool, count_threads, open_thread_pool
from skteach._utils.workers import SharedValue, WorkerPool

# The solver gets at least this much time, so that a small problem converges after the deadline too.
MIN_SECONDS = 0.1


class Cluster(NamedTuple):
    """Workers in other processes. They receive `X` once, and after that only indices into it."""

    workers: WorkerPool
    X: SharedValue


@dataclass(frozen=True)
class Resources:
    threads: ThreadPool
    memory_bytes: int
    deadline: float = math.inf  # A value of ``time.perf_counter``.
    cluster: Cluster | None = None

    @property
    def is_expired(self) -> bool:
        """Whether the deadline has passed, or another thread has failed or been interrupted."""
        return time.perf_counter() > self.deadline or self.threads.cancelled.is_set()


@contextmanager
def open_resources(X: Any, n_jobs: int | None, deadline: float) -> Iterator[Resources]:
    """Yield resources for `X`. Remote tasks cannot be stopped, so a deadline disables them."""
    workers = WorkerPool(n_jobs)
    is_remote = workers.is_remote and deadline == math.inf
    cluster = Cluster(workers, SharedValue(X, broadcast=True)) if is_remote else None
    deadline = max(deadline, time.perf_counter() + MIN_SECONDS)
    with open_thread_pool(count_threads(workers)) as threads:
        yield Resources(threads, get_working_memory_bytes(), deadline, cluster)
