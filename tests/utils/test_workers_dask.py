"""On Dask, tasks run on the workers, data is sent once, and a fit survives the loss of workers."""

import itertools
import os
import signal
import time
import warnings
from collections import Counter
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from distributed import Client, KilledWorker, LocalCluster, get_task_stream
from joblib import parallel_config
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, SVR

from skteach import TeachingSetRegressor, TeachingSetSelector
from skteach._selection.learners.probing import ModelProbe
from skteach._selection.pool import SampleBlock
from skteach._svm.model import get_dense_dual_coef
from skteach._utils import workers as _workers
from skteach._utils.workers import SharedValue, WorkerPool


@contextmanager
def start_cluster(n_workers, **options):
    """Start a cluster on loopback, with one thread for each worker."""
    quiet_options = {
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
        "worker_dashboard_address": None,
        "silence_logs": 50,
    }
    options |= {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "n_workers": n_workers,
        "threads_per_worker": 1,
    }
    with LocalCluster(**quiet_options, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def client():
    with start_cluster(2) as client:
        yield client


def fit_model(model, X, y, client=None):
    with parallel_config(backend="dask", client=client) if client else parallel_config():
        return model.set_params(n_jobs=-1 if client else 1, random_state=0).fit(X, y)


def get_selection(learner, X, y, client=None):
    selector = TeachingSetSelector(learner, tol=0.05)
    return fit_model(selector, X, y, client).sample_indices_.tolist()


@pytest.fixture
def task_counts(monkeypatch):
    """Count the tasks that are submitted to workers, by function name."""

    def count_job(self, function, *args):
        counts[function.__name__] += 1
        return create_job(self, function, *args)

    counts, create_job = Counter(), WorkerPool._create_job
    monkeypatch.setattr(WorkerPool, "_create_job", count_job)
    return counts


@pytest.mark.parametrize("learner", [SVC(), LogisticRegression()])
def test_selection_is_identical_and_data_is_sent_once(make_dataset, monkeypatch, client, learner):
    X, y, *_ = make_dataset(2500, n_features=60, class_sep=3)
    expected = get_selection(learner, X, y)
    pickled_sizes, reduce = [], SampleBlock.__reduce__

    def record_reduce(self):
        if self.X is X:  # The scheduler runs in this process too, and pickles its own copy.
            pickled_sizes.append(len(self.targets))
        return reduce(self)

    monkeypatch.setattr(SampleBlock, "__reduce__", record_reduce)
    assert get_selection(learner, X, y, client) == expected
    assert sum(pickled_sizes) == len(X)


def test_each_model_is_sent_once(make_dataset, monkeypatch, client):
    models, get_future = [], SharedValue.get_future

    def record_model(self, *args):
        if isinstance(self.value, tuple) and not self._futures:
            models.append(self.value[1])
        return get_future(self, *args)

    monkeypatch.setattr(SharedValue, "get_future", record_model)
    get_selection(LogisticRegression(), *make_dataset(20_000, flip_y=0.2)[:2], client)
    assert len(set(map(id, models))) == len(models) > 3


def test_target_folds_are_fitted_on_workers(make_dataset, client, task_counts, monkeypatch):
    monkeypatch.setattr("skteach._selection.target.auxiliary.MAX_FEATURES", 1)
    X, y, *_ = make_dataset(1500, flip_y=0.3)
    forest = RandomForestClassifier(5)
    assert get_selection(forest, X, y, client) == get_selection(forest, X, y)
    assert task_counts["_fit_and_compute_margins"] == 2


def make_barely_sparse(X):
    """Return a matrix just below the density at which it is densified. Its first rows exceed it."""
    X = X * ((np.arange(len(X)) < 500)[:, None] | (np.arange(X.shape[1]) < 3))
    return sparse.csr_matrix(np.c_[X, np.zeros((len(X), 90))])


@pytest.mark.parametrize(
    "model, n_classes, task_name, convert",
    [
        (TeachingSetSelector(SVC()), 3, "_solve_on_worker", np.asarray),
        (TeachingSetSelector(SVC()), 2, "_subtract_on_worker", np.asarray),
        (TeachingSetSelector(SVC()), 2, "_subtract_on_worker", make_barely_sparse),
        (TeachingSetRegressor(SVR()), 2, "_subtract_on_worker", np.asarray),
    ],
)
def test_svm_is_solved_on_workers_with_one_upload(
    make_dataset, monkeypatch, client, task_counts, model, n_classes, task_name, convert
):
    monkeypatch.setattr("skteach._svm.solver.gradient.MIN_REMOTE_ENTRIES", 5e5)
    X, y, *_ = make_dataset(3000, n_classes, flip_y=0.1)
    X = convert(X)
    model.set_params(
        strategy="support", **{"calibrate": False} if "calibrate" in vars(model) else {}
    )
    local = fit_model(model, X, y).estimator_
    uploads, submit = [], client.submit

    def record_submit(function, *args, **kwargs):
        uploads.append(isinstance(function, partial))
        return submit(function, *args, **kwargs)

    monkeypatch.setattr(client, "submit", record_submit)
    with get_task_stream(client) as stream:
        remote = fit_model(model, X, y, client).estimator_
    assert task_counts[task_name] >= 2 and sum(uploads) == 1
    assert len({task["worker"] for task in stream.data if "batch" in task["key"]}) == 2
    np.testing.assert_array_equal(remote.support_, local.support_)
    np.testing.assert_array_equal(get_dense_dual_coef(remote), get_dense_dual_coef(local))


def test_grid_search_scores_are_identical_on_cluster(make_dataset, client):
    X, y, *_ = make_dataset(1500, n_classes=3, flip_y=0.3)
    selector = TeachingSetSelector(SVC(), n_jobs=2, max_samples=60, random_state=0)
    search = GridSearchCV(selector, {"tol": [0.02, 0.03]}, cv=2, refit=False, error_score="raise")
    expected = search.fit(X, y).cv_results_["mean_test_score"]
    with parallel_config(backend="dask", client=client):
        scores = search.set_params(n_jobs=2).fit(X, y).cv_results_["mean_test_score"]
    np.testing.assert_array_equal(scores, expected)


def test_learner_joblib_calls_run_locally(make_dataset, monkeypatch, client):
    X, y, *_ = make_dataset(1500, class_sep=3)
    expected, original_filters = get_selection(KNeighborsClassifier(), X, y), list(warnings.filters)
    monkeypatch.delattr(Client, "scatter")
    with get_task_stream(client) as stream:
        assert get_selection(KNeighborsClassifier(), X, y, client) == expected
    names = {str(task["key"]).partition("-")[0] for task in stream.data}
    assert names and not any("query" in name for name in names)
    assert warnings.filters == original_filters


def test_worker_error_is_raised_and_not_treated_as_too_few_samples(make_dataset, monkeypatch):
    def fail_once(*args):
        if next(call_indices) == 5:
            raise KilledWorker("task", None, 3)
        return original_method(*args)

    original_method, call_indices = ModelProbe.predict, itertools.count()
    monkeypatch.setattr(ModelProbe, "predict", fail_once)
    with pytest.raises(KilledWorker):
        get_selection(SVC(), *make_dataset()[:2])


def test_cluster_memory_is_released_after_fit(make_dataset, client):
    get_selection(SVC(), *make_dataset()[:2], client)
    for _ in range(1000):  # The scheduler releases the data asynchronously.
        if not any(client.has_what().values()):
            break
        time.sleep(0.01)
    assert not any(client.has_what().values())


def test_selection_is_identical_on_single_thread_cluster(make_dataset):
    X, y, *_ = make_dataset(2500, class_sep=3)
    with start_cluster(1, processes=False) as client:
        assert get_selection(SVC(), X, y, client) == get_selection(SVC(), X, y)


def kill_worker_once(marker_path, value):
    if not marker_path.exists():
        marker_path.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return value


def test_fit_survives_loss_of_all_but_one_worker(make_dataset, monkeypatch):
    """The first loss removes data that later tasks need. The second leaves joblib one thread."""
    X, y, *_ = make_dataset(2500, n_classes=3, flip_y=0.1)
    expected, call_indices, parallel = (
        get_selection(SVC(), X, y),
        itertools.count(),
        _workers.Parallel,
    )

    def remove_worker_and_create_parallel(*args, **kwargs):
        if next(call_indices) in (2, 4):
            keys_by_worker = client.has_what()
            address = max(keys_by_worker, key=lambda worker: len(keys_by_worker[worker]))
            assert keys_by_worker[address]
            client.sync(client.cluster.scheduler.remove_worker, address, stimulus_id="test")
        return parallel(*args, **kwargs)

    monkeypatch.setattr(_workers, "Parallel", remove_worker_and_create_parallel)
    with start_cluster(3, processes=False) as client:
        assert get_selection(SVC(), X, y, client) == expected
        assert len(client.nthreads()) == 1 and next(call_indices) > 5


def test_task_is_retried_after_worker_is_killed(client, tmp_path):
    values = [SharedValue(np.arange(size)) for size in (1000, 2000)]
    with parallel_config(backend="dask", client=client):
        workers = WorkerPool(-1)
        workers.map(len, [(value,) for value in values])
        results = workers.map(kill_worker_once, [(tmp_path / "killed", v) for v in values])
    assert [len(result) for result in results] == [1000, 2000] and (tmp_path / "killed").exists()
    client.wait_for_workers(2, timeout=60)
