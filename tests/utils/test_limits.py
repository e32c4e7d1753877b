"""Probes respect ``working_memory``, and each worker thread uses one BLAS thread."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from skteach._utils import limits
from skteach._utils.threads import open_thread_pool
from skteach._utils.workers import WorkerPool


def test_probes_respect_working_memory(make_dataset, select_indices, spy_class):
    X, y, *_ = make_dataset(2000, n_features=50)
    expected = select_indices(spy_class(LogisticRegression()), X, y)
    spy_class.probes.clear()
    with config_context(working_memory=1):
        assert select_indices(spy_class(LogisticRegression()), X, y) == expected
    assert 50 < max(spy_class.probes) < 2**20 / X[0].nbytes / 4


class ProcessWideLibrary:
    filepath, num_threads = "mock", 4


class PerThreadLibrary(threading.local, ProcessWideLibrary):
    pass


@pytest.fixture(params=[None, PerThreadLibrary, ProcessWideLibrary])
def get_blas_limit(request, monkeypatch, two_native_threads):
    """Return a function that reads this thread's limit from the installed BLAS, or from a mock."""
    if request.param is None:
        return lambda: max(info["num_threads"] for info in limits.get_libraries("blas").info())

    def set_limit(limits):
        limiter = ExitStack()
        limiter.callback(setattr, library, "num_threads", library.num_threads)
        library.num_threads = limits
        return limiter

    library = request.param()
    controller = SimpleNamespace(
        lib_controllers=[library], limit=set_limit, select=lambda filepath: controller
    )
    monkeypatch.setattr(limits, "get_libraries", lambda user_api: controller)
    return lambda: library.num_threads


def test_worker_threads_use_one_blas_thread(get_blas_limit):
    def read_limit(_):
        barrier.wait()
        return get_blas_limit()

    barrier, original = threading.Barrier(3, timeout=60), get_blas_limit()
    with open_thread_pool(3) as threads:
        assert threads.map(read_limit, range(3)) == [1, 1, 1]
    assert WorkerPool(3).map(read_limit, [(0,), (1,), (2,)], is_slow=True) == [1, 1, 1]
    assert get_blas_limit() == original > 1


def test_concurrent_fits_each_use_one_blas_thread(get_blas_limit):
    def run_second_fit():
        with open_thread_pool(2) as threads:
            limits_during_fit = [get_blas_limit()]
            has_started.set()
            assert first_has_ended.wait(60)
            return limits_during_fit + threads.map(lambda _: get_blas_limit(), range(2))

    has_started, first_has_ended = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as executor:
        originals = get_blas_limit(), executor.submit(get_blas_limit).result()
        with open_thread_pool(2):
            second_fit = executor.submit(run_second_fit)
            assert has_started.wait(60)
        first_has_ended.set()
        assert second_fit.result() == [1, 1, 1]
        assert (get_blas_limit(), executor.submit(get_blas_limit).result()) == originals
