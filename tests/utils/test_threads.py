"""`ThreadPool` returns the same results as a sequential loop, and stops after an error."""

import time

import pytest
from sklearn import config_context
from sklearn.svm import SVC

from skteach import TeachingSetSelector
from skteach._utils.threads import open_thread_pool


def test_nested_map_preserves_order():
    with open_thread_pool(3) as threads:
        sums = threads.map(lambda stop: sum(threads.map(abs, range(stop))), range(50))
    assert sums == [sum(range(stop)) for stop in range(50)]


def test_error_cancels_remaining_items():
    def fail_on_item_one(item):
        started_items.append(item)
        if item == 1:
            raise KeyError(item)
        time.sleep(0.01)

    started_items = []
    with open_thread_pool(3) as threads:
        with pytest.raises(KeyError):
            threads.map(fail_on_item_one, range(200))
        assert threads.cancelled.is_set() and len(started_items) < 100


@pytest.mark.usefixtures("two_native_threads")
def test_svm_solution_is_independent_of_n_jobs_with_full_kernel_cache(make_dataset):
    X, y, *_ = make_dataset(5000, n_classes=3, flip_y=0.1)
    with config_context(working_memory=2):
        sequential, parallel = (
            TeachingSetSelector(SVC(C=10), strategy="support", calibrate=False, n_jobs=n).fit(X, y)
            for n in (1, 3)
        )
    assert (sequential.estimator_.dual_coef_ == parallel.estimator_.dual_coef_).all()
