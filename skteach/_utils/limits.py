"""Limits on the memory of a block of samples, and on the threads of BLAS and OpenMP."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache

from sklearn import get_config
from threadpoolctl import ThreadpoolController

_blas_lock = threading.Lock()  # Makes reading and setting a limit atomic.
_active_blas_limits: set[ExitStack] = set()  # One entry for each open `limit_blas_threads` block.


def get_working_memory_bytes() -> int:
    """Return scikit-learn's ``working_memory`` in bytes."""
    return int(get_config()["working_memory"] * 2**20)


def compute_block_size(row_bytes: int, max_size: int) -> int:
    """Return how many rows fit in ``working_memory / 16``, leaving room for copies and workers."""
    return max(1, min(get_working_memory_bytes() // (16 * row_bytes + 1), max_size))


@cache  # Searching the loaded libraries takes milliseconds.
def get_libraries(user_api: str) -> ThreadpoolController:
    """Return a controller for the loaded ``"blas"`` or ``"openmp"`` libraries."""
    return ThreadpoolController().select(user_api=user_api)


def limit_openmp_threads() -> AbstractContextManager:
    """Return a context in which this thread's OpenMP loops use one thread."""
    return get_libraries("openmp").limit(limits=1)


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread, at least for the calls that this thread makes.

    A limit is per thread in MKL and OpenMP builds of OpenBLAS, and process-wide in other builds.
    Plain ``threadpool_limits`` could save another thread's temporary process-wide limit, and
    restore it after that thread has finished. So this restores only the limits that it changed.
    """
    blas = get_libraries("blas")
    with ExitStack() as stack:
        stack.callback(_active_blas_limits.discard, stack)
        _active_blas_limits.add(stack)
        with _blas_lock:
            for library in blas.lib_controllers:
                if library.num_threads != 1:
                    limiter = blas.select(filepath=library.filepath).limit(limits=1)
                    # threadpoolctl ignores the call while another thread controls the library.
                    if library.num_threads == 1:
                        stack.enter_context(limiter)
        yield


def inherit_blas_limit() -> AbstractContextManager:
    """Return a context that extends an open `limit_blas_threads` block to this worker thread.

    A worker in another process has no such block, and keeps the limit that its backend has set.
    """
    return limit_blas_threads() if _active_blas_limits else nullcontext()
