"""Independent tasks through joblib: in threads, in processes or on a Dask cluster."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

from skteach._utils.limits import inherit_blas_limit, limit_blas_threads
from skteach._utils.pipelines import get_last_step
from skteach._utils.progress import enable_progress
from skteach._utils.warning_filters import (
    get_backend,
    preserve_filters,
    propagate_to_joblib,
    protect_filters,
    suppress_warnings,
)

# Minimum total duration for which threads are faster, since joblib polls for results every 10 ms.
MIN_PARALLEL_SECONDS = 0.03
# Estimators that fit in threads, and give the same model for any ``n_jobs``.
FORESTS = RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor

# True inside a task, where nested pools get one worker to avoid oversubscription.
is_worker = ContextVar("is_worker", default=False)
# The arguments of ``parallel_config`` for the Dask backend that `use_local_backend` has replaced.
_dask_config: ContextVar[dict[str, Any] | None] = ContextVar("dask_config", default=None)


@contextmanager
def use_local_backend() -> Iterator[None]:
    """Wrap a whole fit: protect the warning filters, and reserve any Dask backend for `WorkerPool`.

    A learner's own joblib calls then run locally. On Dask, joblib would scatter the learner's
    arrays again for each call, and could not recover them after the loss of a worker.
    """
    backend, n_jobs = get_active_backend()
    with ExitStack() as stack:
        if not is_worker.get():
            stack.enter_context(protect_filters())
        if hasattr(backend, "client"):
            stack.enter_context(_dask_config.set({"backend": backend, "n_jobs": n_jobs}))
            stack.enter_context(parallel_config(backend="threading", n_jobs=1))
        with propagate_to_joblib():
            yield


def _use_caller_backend() -> AbstractContextManager:
    """Return a context that reactivates the Dask backend, if `use_local_backend` replaced one."""
    return parallel_config(**config) if (config := _dask_config.get()) else nullcontext()


@contextmanager
def configure_fit(estimator: Any, n_jobs: int | None, *, silent: bool) -> Iterator[None]:
    """Wrap one ``estimator.fit`` call. If `silent`, suppress its warnings.

    A forest whose own ``n_jobs`` is None fits in the local threads of ``WorkerPool(n_jobs)``.
    """
    last_step = get_last_step(estimator)
    with ExitStack() as stack:
        if isinstance(last_step, FORESTS) and last_step.n_jobs is None:
            stack.callback(setattr, last_step, "n_jobs", None)
            last_step.n_jobs = WorkerPool(n_jobs).n_local_threads
            stack.enter_context(parallel_config(backend="threading"))
        # An outer `suppress_warnings` is not enough: another thread may have removed its filter.
        with suppress_warnings() if silent else propagate_to_joblib():
            yield


def is_worker_error(error: Exception) -> bool:
    """Return True if `error` is a failure of memory or of the workers, and not of the learner."""
    package = type(error).__module__.partition(".")[0]
    return isinstance(error, MemoryError | TimeoutError) or package in ("distributed", "joblib")


class SharedValue:
    """A task argument that is sent to a Dask cluster once, and stays there while this object lives.

    The task's function receives `value` itself. Dask runs a task on a worker that has its data, so
    set `broadcast` if tasks have no other large argument. Each worker then gets a copy.
    """

    _futures: Sequence[Any] = ()

    def __init__(self, value: Any, broadcast: bool = False) -> None:
        self.value, self._broadcast = value, broadcast

    def get_future(self, client: Any, task_index: int) -> Any:
        """Return a future of the value, uploading it on first use. Copies are used round-robin."""
        if not self._futures:
            # Unlike scattered data, the result of a task is recomputed if its worker is lost.
            upload = client.submit(partial(_identity, self.value), pure=False)
            self._futures = [
                client.submit(_identity, upload, workers=name, allow_other_workers=True, pure=False)
                for name in (client.nthreads() if self._broadcast else ())
            ] or [upload]
        return self._futures[task_index % len(self._futures)]

    def __getstate__(self) -> dict[str, Any]:
        return {} if self._futures else vars(self)  # An uploaded value is not sent again.


def _identity(value: Any) -> Any:
    return value


def _call_unwrapped(function: Callable[..., Any], args: tuple, *uploaded_values: Any) -> Any:
    """Call ``function(*args)``, with each `SharedValue` replaced by its value.

    On Dask, `uploaded_values` has one entry for each `SharedValue`, which was pickled without its
    value. If the cluster has only one thread, joblib runs the task locally. The entries are then
    unresolved futures, but each `SharedValue` still has its value.
    """
    uploaded = iter(uploaded_values)
    values = [
        getattr(arg, "value", next(uploaded, None)) if isinstance(arg, SharedValue) else arg
        for arg in args
    ]
    return function(*values)


def run_as_worker(config: dict[str, Any], function: Callable[..., Any], *args: Any) -> Any:
    """Call `function` with scikit-learn's `config`, and without warnings or nested parallelism."""
    with (
        is_worker.set(True),
        config_context(**config),
        use_local_backend(),
        parallel_config(n_jobs=1),
        suppress_warnings(),
        inherit_blas_limit(),
        enable_progress(0),  # A thread may have inherited the caller's progress line.
    ):
        return function(*args)


class WorkerPool:
    """Runs independent tasks through joblib. `prefer` applies unless the caller set a backend."""

    def __init__(self, n_jobs: int | None, prefer: str = "threads") -> None:
        self.n_jobs, self.prefer = n_jobs, prefer
        with _use_caller_backend():
            backend = get_backend(prefer)
            n_jobs = 1 if is_worker.get() else n_jobs or get_active_backend()[1] or 1
        self._resolved_n_jobs = n_jobs
        # ``joblib.effective_n_jobs`` would count processes, which a daemon process cannot start.
        self.n_workers = 1 if n_jobs == 1 else backend.effective_n_jobs(n_jobs)
        self.is_remote = self.n_workers > 1 and not getattr(backend, "uses_threads", False)
        self._dask_client = getattr(backend, "client", None)
        self._seconds_per_task: dict[Callable[..., Any], float] = {}

    @property
    def n_local_threads(self) -> int:
        """The number of threads for work that stays in this process."""
        return min(self.n_workers, cpu_count()) if self.is_remote else self.n_workers

    def map(
        self, function: Callable[..., Any], tasks: Sequence[tuple], is_slow: bool = False
    ) -> list[Any]:
        """Return ``function(*task)`` for each task, with warnings suppressed.

        Threads are used only if `is_slow` is set, or if earlier calls of `function` predict a
        total duration of at least `MIN_PARALLEL_SECONDS`.
        """
        n_workers = min(self.n_workers, len(tasks))
        previous_seconds = self._seconds_per_task.get(function, 0)
        is_slow = is_slow or previous_seconds * len(tasks) >= MIN_PARALLEL_SECONDS
        start_time = time.perf_counter()
        with suppress_warnings():
            if tasks and (self.is_remote or (n_workers > 1 and is_slow)):
                results = self._map_in_parallel(function, tasks)
            else:
                n_workers, results = 1, [_call_unwrapped(function, task) for task in tasks]
        seconds = (time.perf_counter() - start_time) * n_workers / max(len(tasks), 1)
        # The estimate at most halves, because one call on a small input says little about the next.
        self._seconds_per_task[function] = max(seconds, previous_seconds / 2)
        return results

    def _map_in_parallel(self, function: Callable[..., Any], tasks: Sequence[tuple]) -> list[Any]:
        # Some learners set and restore a BLAS limit, which is a race unless it is already 1.
        # The workers of a Dask cluster can be threads of this process, and then leak filters.
        with limit_blas_threads(), preserve_filters(), _use_caller_backend():
            jobs = [self._create_job(function, task, index) for index, task in enumerate(tasks)]
            return Parallel(
                self._resolved_n_jobs, prefer=self.prefer, batch_size=1, pre_dispatch="all"
            )(jobs)

    def _create_job(self, function: Callable[..., Any], task: tuple, index: int) -> tuple:
        client = self._dask_client
        futures = [
            arg.get_future(client, index) for arg in task if client and isinstance(arg, SharedValue)
        ]
        # joblib scatters large arguments to Dask, but does not look inside a partial.
        call = partial(run_as_worker, get_config(), _call_unwrapped, function, task)
        return delayed(call)(*futures)
