"""`WorkerPool` uses the requested workers, and the selection does not depend on them."""

import multiprocessing
import threading
import time
from contextlib import nullcontext

import pytest
from joblib import parallel_config
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from skteach._utils.workers import WorkerPool, configure_fit


@pytest.mark.usefixtures("force_threads", "two_native_threads")
@pytest.mark.parametrize(
    "learner, strategy",
    [(SVC(), "adaptive"), (SVC(gamma=0.01), "support"), (DecisionTreeClassifier(), "adaptive")],
)
def test_selection_is_independent_of_n_jobs(make_dataset, select_indices, learner, strategy):
    X, y, *_ = make_dataset(2500, n_classes=3, n_features=60, class_sep=3)
    expected = select_indices(learner, X, y, strategy=strategy, n_jobs=1)
    assert len(expected) < len(X) / 2
    for n_jobs in (None, 3):
        assert select_indices(learner, X, y, strategy=strategy, n_jobs=n_jobs) == expected


def test_selection_is_identical_with_processes(make_dataset, select_indices):
    X, y, *_ = make_dataset(2500, class_sep=3)
    with parallel_config(backend="loky"):
        indices = select_indices(SVC(), X, y, n_jobs=2)
    assert indices == select_indices(SVC(), X, y)


@pytest.mark.filterwarnings("error")
def test_daemon_process_uses_threads(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert WorkerPool(2).n_workers == 2


def test_n_jobs_defaults_to_joblib_config():
    barrier = threading.Barrier(2, timeout=60)
    with parallel_config(n_jobs=2):
        assert sorted(WorkerPool(None).map(barrier.wait, [(), ()], is_slow=True)) == [0, 1]


def test_no_task_is_running_after_an_error():
    def run_task(should_fail):
        barrier.wait()
        if should_fail:
            raise KeyError
        time.sleep(0.2)
        has_finished.set()

    barrier, has_finished = threading.Barrier(2, timeout=60), threading.Event()
    with pytest.raises(KeyError):
        WorkerPool(2).map(run_task, [(True,), (False,)], is_slow=True)
    assert has_finished.is_set()


@pytest.mark.parametrize("should_fail", [False, True])
@pytest.mark.parametrize("forest_n_jobs, expected_n_jobs", [(None, 3), (2, 2)])
def test_configure_fit_sets_and_restores_forest_n_jobs(forest_n_jobs, expected_n_jobs, should_fail):
    forest = RandomForestClassifier(n_jobs=forest_n_jobs)
    with (
        pytest.raises(KeyError) if should_fail else nullcontext(),
        configure_fit(make_pipeline(forest), 3, silent=False),
    ):
        assert forest.n_jobs == expected_n_jobs
        if should_fail:
            raise KeyError
    assert forest.n_jobs == forest_n_jobs
