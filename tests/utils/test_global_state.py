"""Fits and workers leave the process-wide warning filters and thread limits unchanged."""

import itertools
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from contextvars import Context

import pytest
from joblib import parallel_config
from joblib.parallel import ThreadingBackend
from sklearn.datasets import make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_info

from skteach import TeachingSetSelector
from skteach._selection.pool import SampleBlock
from skteach._utils.warning_filters import (
    preserve_filters,
    propagate_to_joblib,
    protect_filters,
    suppress_warnings,
)
from skteach._utils.workers import WorkerPool


def get_thread_limits():
    return [library["num_threads"] for library in threadpool_info()]


def can_warn():
    """Return True if a new warning from this thread passes the filters."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.warn(f"unique message {time.perf_counter()}", stacklevel=1)
    return bool(caught)


def test_overlapping_suppressions_are_per_thread():
    def suppress_in_thread():
        with suppress_warnings():
            barrier.wait()  # Both threads are inside their blocks.
            barrier.wait()  # The main thread has left its block.
            results.append(can_warn())

    original_filters, barrier, results = list(warnings.filters), threading.Barrier(2), []
    thread = threading.Thread(target=suppress_in_thread, context=Context())
    with suppress_warnings():
        thread.start()
        barrier.wait()
        results.append(can_warn())
        stale_filters = list(warnings.filters)
    results.append(can_warn())
    barrier.wait()
    thread.join()
    assert results == [False, True, False] and warnings.filters == original_filters
    warnings.filters[:] = stale_filters  # As another thread's ``catch_warnings`` can do on exit.
    assert can_warn()


def test_temporary_filters_of_another_thread_are_not_restored():
    def run_task(should_exit):
        if should_exit:
            other_block.__exit__()

    other_block, original_filters = warnings.catch_warnings(action="ignore"), list(warnings.filters)
    other_block.__enter__()
    WorkerPool(2).map(run_task, [(False,), (True,)], is_slow=True)
    assert warnings.filters == original_filters


def test_filter_added_by_another_thread_during_a_block_is_kept():
    with suppress_warnings(), ThreadPoolExecutor(1) as executor:
        executor.submit(Context().run, warnings.filterwarnings, "error", "added").result()
    assert warnings.filters[0][1].pattern == "added"


@pytest.mark.parametrize("concurrent_fits", [False, True])
@pytest.mark.parametrize("n_refilled", [0, 1, 3])
def test_partly_refilled_filters_are_restored(concurrent_fits, n_refilled):
    """scikit-learn's tasks clear and refill the filters, and a race can leak a partial list."""
    original_filters = list(warnings.filters)
    with protect_filters(), protect_filters() if concurrent_fits else preserve_filters():
        warnings.catch_warnings().__enter__()
        warnings.resetwarnings()
        warnings.filters.extend(original_filters[:n_refilled])
    assert warnings.filters == original_filters and type(warnings.filters) is list


def test_other_thread_can_warn_during_fit(make_dataset):
    class RecordingClassifier(LogisticRegression):
        def fit(self, X, y):
            results.append((can_warn(), executor.submit(can_warn).result()))
            return super().fit(X, y)

    X, y, *_ = make_dataset()
    results = []
    with ThreadPoolExecutor(1) as executor:
        executor.submit(int).result()  # Start the thread before the fit.
        TeachingSetSelector(RecordingClassifier(), random_state=0).fit(X, y)
    assert set(results[:-1]) == {(False, True)} and results[-1] == (True, True)


def test_learner_threads_leave_filters_unchanged(make_dataset, select_indices):
    X, y, *_ = make_dataset(600)
    original_filters = list(warnings.filters)
    with parallel_config(backend="threading", n_jobs=2):
        select_indices(RandomForestClassifier(8), X, y)
    assert warnings.filters == original_filters


def test_filters_leaked_under_third_party_backend_are_removed():
    class ThirdPartyBackend(ThreadingBackend):
        pass

    original_filters = list(warnings.filters)
    with parallel_config(backend=ThirdPartyBackend()), propagate_to_joblib():
        warnings.filterwarnings("error", "leaked")
    assert warnings.filters == original_filters


def test_multiclass_svm_threads_leave_filters_unchanged():
    X, y = make_blobs(2800, centers=70, random_state=0)
    original_filters, interval = list(warnings.filters), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)  # Makes scikit-learn's ``catch_warnings`` blocks interleave.
    try:
        for _ in range(4):
            TeachingSetSelector(strategy="support", n_jobs=2).fit(X, y)
    finally:
        sys.setswitchinterval(interval)
    assert warnings.filters == original_filters


@pytest.mark.usefixtures("force_threads", "two_native_threads")
@pytest.mark.parametrize("error", [None, ValueError, KeyboardInterrupt])
@pytest.mark.parametrize(
    "learner", [SVC(), RandomForestClassifier(3), KNeighborsClassifier(algorithm="brute")]
)
def test_fit_restores_filters_and_limits(make_dataset, select_indices, monkeypatch, learner, error):
    def fail_after_seven_calls(self, *args):
        if error and next(call_indices) >= 7:
            raise error
        return get_features(self, *args)

    get_features, call_indices = SampleBlock.get_features, itertools.count()
    monkeypatch.setattr(SampleBlock, "get_features", fail_after_seven_calls)
    X, y, *_ = make_dataset()
    original_state = list(warnings.filters), get_thread_limits()
    with pytest.raises(error) if error else nullcontext():
        select_indices(learner, X, y, n_jobs=2)
    assert (warnings.filters, get_thread_limits()) == original_state


@pytest.mark.usefixtures("two_native_threads")
@pytest.mark.parametrize("strategy", ["adaptive", "support"])
def test_overlapping_fits_restore_warnings_and_limits(make_dataset, strategy):
    X, y, *_ = make_dataset(3000)
    original_limits = get_thread_limits()
    for seed in range(3):
        selector = TeachingSetSelector(strategy=strategy, n_jobs=1 + seed % 2, random_state=seed)
        with parallel_config(backend="threading"):
            cross_val_score(selector, X, y, cv=4, n_jobs=2, error_score="raise")
        assert can_warn() and get_thread_limits() == original_limits
