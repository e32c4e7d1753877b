"""Suppress the warnings of one thread and its joblib tasks, and keep the caller's filters intact.

``warnings.catch_warnings`` cannot do this. Unless ``-X context_aware_warnings=1`` is set, it
replaces the filters of all threads, and on exit restores the list that it found on entry. So it
silences other threads, and threads that exit it in the wrong order leak temporary filters.
scikit-learn enters it in most calls. This module has three parts:

1. `suppress_warnings` uses one filter, which matches only in the context that entered the block.
2. `protect_filters` and `preserve_filters` undo the leaks of concurrent fits and of worker threads.
3. `propagate_to_joblib` applies 1 and 2 to joblib tasks, which do not inherit the context.
"""

import copy
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

from joblib import parallel, parallel_config


@dataclass
class _Suppression:
    """The arguments of one `suppress_warnings` block."""

    category: type[Warning]
    exclude: tuple[type[Warning], ...]
    is_active: bool = True  # False after the block, which a copy of the context can outlive.


_suppressions: ContextVar[tuple[_Suppression, ...]] = ContextVar("suppressions", default=())


class _SuppressedWarningMeta(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return any(
            issubclass(category, block.category) and not issubclass(category, block.exclude)
            for block in _suppressions.get()
            if block.is_active
        )


class _SuppressedWarning(Warning, metaclass=_SuppressedWarningMeta):
    """A filter category that matches the warnings that are suppressed in the current context."""


# The entry of ``warnings.filters`` that implements `suppress_warnings`. Elsewhere it has no effect.
SUPPRESSION_FILTER = ("ignore", None, _SuppressedWarning, None, 0)


@contextmanager
def suppress_warnings(
    category: type[Warning] = Warning, *, exclude: tuple[type[Warning], ...] = ()
) -> Iterator[None]:
    """Suppress `category`, except for `exclude`, in this thread and its joblib tasks."""
    block = _Suppression(category, exclude)
    with (
        _suppressions.set((*_suppressions.get(), block)),
        warnings.catch_warnings(action="ignore", category=_SuppressedWarning)
        if sys.flags.context_aware_warnings
        else _global_filters.install(),
        propagate_to_joblib(),
    ):
        try:
            yield
        finally:
            block.is_active = False


def protect_filters() -> AbstractContextManager:
    """Return a context for a whole fit, which undoes the filters that concurrent fits leak."""
    if sys.flags.context_aware_warnings:
        return nullcontext()
    return _global_filters.install(is_fit=True)


@contextmanager
def preserve_filters() -> Iterator[None]:
    """Undo the filters that worker threads leak inside this block."""
    if sys.flags.context_aware_warnings:
        yield
        return
    with _global_filters.install():
        # scikit-learn's tasks clear the current list and refill it from `original`, so use a copy.
        original, tag = warnings.filters, object()
        warnings.filters = _TaggedFilters(original, tag)
        try:
            yield
        finally:
            if tag in _get_tags(warnings.filters):
                warnings.filters = original


class _TaggedFilters(list):
    """A copy of a list of filters, with tags that further copies by ``catch_warnings`` inherit.

    A block restores the list that it found on entry only if the current list has the block's tag.
    Otherwise the former belonged to another thread's ``catch_warnings``, which has since exited,
    and its filters were temporary. A tag cannot be an entry, since scikit-learn clears those.
    """

    def __init__(self, filters: Any, *tags: object) -> None:
        super().__init__(filters)
        self.tags = (*_get_tags(filters), *tags)

    def __getitem__(self, index: Any) -> Any:
        return _TaggedFilters(self) if index == slice(None) else super().__getitem__(index)


def _get_tags(filters: Any) -> tuple[object, ...]:
    return getattr(filters, "tags", ())


class _GlobalFilters:
    """Keeps `SUPPRESSION_FILTER` in the process-wide filters while any thread needs it.

    It stays installed from the start of the first fit to the end of the last one, so that it is in
    every list that a ``catch_warnings`` block of a concurrent fit can restore.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._n_blocks = self._n_fits = 0

    @contextmanager
    def install(self, is_fit: bool = False) -> Iterator[None]:
        """Make `SUPPRESSION_FILTER` the first filter, and remove it when the last block exits."""
        with self._lock:
            if not self._n_blocks:
                self._original: Any = warnings.filters
                self._tag, self._fits_overlapped = object(), False
                warnings.filters = self._copy = _TaggedFilters(self._original, self._tag)
            filters: Any = warnings.filters
            if filters[:1] != [SUPPRESSION_FILTER]:
                filters[:] = SUPPRESSION_FILTER, *_exclude_suppression_filter(filters)
            self._fits_overlapped |= is_fit and self._n_fits > 0
            self._n_blocks += 1
            self._n_fits += is_fit
        try:
            yield
        finally:
            with self._lock:
                self._n_blocks -= 1
                self._n_fits -= is_fit
                if not self._n_blocks:
                    self._uninstall()

    def _uninstall(self) -> None:
        current: Any = warnings.filters
        for filters in (self._copy, current):
            filters[:] = _exclude_suppression_filter(filters)
        if self._fits_overlapped and self._tag in _get_tags(current):
            warnings.filters = self._original
        elif current is self._copy:
            # Only overlapping fits leak filters. Here any change is the caller's, so keep it.
            self._original[:] = current
            warnings.filters = self._original


def _exclude_suppression_filter(filters: list) -> list:
    return [entry for entry in filters if entry != SUPPRESSION_FILTER]


_global_filters = _GlobalFilters()


def propagate_to_joblib() -> AbstractContextManager:
    """Return a context in which joblib tasks inherit `suppress_warnings` and leak no filters."""
    backend, _ = parallel.get_active_backend(prefer=None, require=None)
    if isinstance(backend, _PropagatingBackend):
        return nullcontext()
    if type(backend).__module__ != parallel.ThreadingBackend.__module__:
        return preserve_filters()  # Dask or a third-party backend, which may be unsafe to copy.
    for_threads, _ = parallel.get_active_backend(prefer="threads", require=None)
    for_sharedmem, _ = parallel.get_active_backend(prefer=None, require="sharedmem")
    return parallel_config(backend=_PropagatingBackend(backend, for_threads, for_sharedmem))


def get_backend(prefer: str) -> Any:
    """Return the joblib backend that runs the tasks of ``Parallel(prefer=prefer)``."""
    backend, _ = parallel.get_active_backend(prefer=prefer)
    return backend.select_backend(prefer) if isinstance(backend, _PropagatingBackend) else backend


class _PropagatingBackend(parallel.ParallelBackendBase):
    """Redirects each ``Parallel`` call to the backend that joblib would select, with wrapped tasks.

    joblib ignores ``prefer`` once a backend is set, so this stores the backend for each hint.
    """

    supports_sharedmem = supports_retrieve_callback = True

    def __init__(self, default: Any, for_threads: Any, for_sharedmem: Any) -> None:
        super().__init__(nesting_level=default.nesting_level)
        self.uses_threads = getattr(default, "uses_threads", False)
        self._default, self._for_threads, self._for_sharedmem = default, for_threads, for_sharedmem

    def select_backend(self, prefer: str | None, require: str | None = None) -> Any:
        if require == "sharedmem":
            return self._for_sharedmem
        return self._for_threads if prefer == "threads" else self._default

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        return self._default.effective_n_jobs(n_jobs)

    def configure(self, *args: Any, **kwargs: Any) -> NoReturn:
        backend = self.select_backend(kwargs.get("prefer"), kwargs.get("require"))
        if isinstance(backend, parallel.SequentialBackend):
            raise parallel.FallbackToBackend(backend)
        nested, n_jobs = backend.get_nested_backend()
        if isinstance(backend, parallel.ThreadingBackend):
            backend = _ContextThreadingBackend(backend.nesting_level)
        else:
            # A copy keeps the backend's type, which joblib checks, and the caller's settings.
            submit = (backend := copy.copy(backend)).submit
            call = partial(_call_with_suppressions, _suppressions.get())
            backend.submit = lambda func, callback=None: submit(partial(call, func), callback)
        backend.get_nested_backend = lambda: (_PropagatingBackend(nested, nested, nested), n_jobs)
        raise parallel.FallbackToBackend(backend)


def _call_with_suppressions(blocks: tuple[_Suppression, ...], function: Callable[[], Any]) -> Any:
    """Call `function` in a worker process, inside the caller's `suppress_warnings` blocks."""
    with ExitStack() as stack:
        for block in blocks:
            if block.is_active:
                stack.enter_context(suppress_warnings(block.category, exclude=block.exclude))
        return function()


class _ContextThreadingBackend(parallel.ThreadingBackend):
    """Runs each task in a copy of the caller's context, inside `preserve_filters`."""

    def __init__(self, nesting_level: int) -> None:
        super().__init__(nesting_level=nesting_level)
        self._context, self._exit_stack = copy_context(), ExitStack()

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Any:
        return super().submit(partial(self._context.copy().run, func), callback)

    def start_call(self) -> None:
        self._exit_stack.enter_context(preserve_filters())

    def stop_call(self) -> None:
        self._exit_stack.close()

    def terminate(self) -> None:
        # After an error, joblib leaves tasks running. On exit they would overwrite the warning
        # filters and BLAS limits that the caller has restored, so wait for them.
        pool = self._pool
        super().terminate()
        if pool is not None:
            pool.join()
