"""Timings on small and medium data sets: other samplers, and each public method."""

import multiprocessing

import numpy as np
from cells import CASES, load_case, score_refit
from common import Split, print_table, time_call
from imblearn.under_sampling import CondensedNearestNeighbour, OneSidedSelection
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from skteach import TeachingSetSelector

SAMPLER_TIMEOUT_SECONDS = 30


def measure_min_time(function, *args, n_repeats=3):
    return min(time_call(function, *args)[1] for _ in range(n_repeats))


def benchmark_small_cases(data_dir):
    records = []
    for name in CASES:
        learner, data = load_case(name, data_dir)
        n_repeats = 3 if "forest" not in name else 1
        train = data.X_train, data.y_train
        serial, threaded = (TeachingSetSelector(learner, n_jobs=n, random_state=0) for n in (1, 2))
        record = {
            "case": name,
            "learner fit": measure_min_time(clone(learner).fit, *train, n_repeats=n_repeats),
            "n_jobs=1": measure_min_time(serial.fit, *train, n_repeats=n_repeats),
            "n_jobs=2": measure_min_time(threaded.fit, *train, n_repeats=n_repeats),
            "loss": score_refit(learner, data) - threaded.score(data.X_test, data.y_test),
        }
        _, seconds = time_call(serial.fit_resample, *train)
        learner_seconds = serial.history_["fit_time"].sum() + serial.history_["probe_time"].sum()
        records.append(record | {"overhead fraction": 1 - learner_seconds / seconds})
    print_table("Fit time in seconds, best of three (forests: one run)", records)


def _resample_and_send(sampler, X, y, connection):
    connection.send("started")
    _, seconds = time_call(sampler.fit_resample, X, y)
    connection.send((sampler.sample_indices_, seconds))


def resample_in_new_process(sampler, X, y):
    """Return the selected indices and the time in seconds, or None on timeout."""
    # Pool workers are daemon processes, in which joblib ignores n_jobs, so use a Process.
    context = multiprocessing.get_context("spawn")
    parent_connection, child_connection = context.Pipe()
    process = context.Process(target=_resample_and_send, args=(sampler, X, y, child_connection))
    process.start()
    parent_connection.recv()  # Start the timeout after the child's imports.
    if parent_connection.poll(SAMPLER_TIMEOUT_SECONDS):
        result = parent_connection.recv()
    else:
        result = None
        process.terminate()
    process.join()
    return result


def benchmark_samplers(data_dir):
    records = []
    for name in ("spam / svc", "magic / svc"):
        learner, data = load_case(name, data_dir)
        for sampler in (
            TeachingSetSelector(learner, n_jobs=2, random_state=0),
            CondensedNearestNeighbour(random_state=0),
            OneSidedSelection(random_state=0),
        ):
            record = {"case": name, "sampler": type(sampler).__name__}
            if result := resample_in_new_process(sampler, data.X_train, data.y_train):
                indices, seconds = result
                record |= {"samples": len(indices), "refit": score_refit(learner, data, indices)}
            records.append(
                record
                | {"seconds": f"{seconds:.2f}" if result else f"over {SAMPLER_TIMEOUT_SECONDS}"}
            )
    print_table(
        f"fit_resample versus imbalanced-learn, timeout {SAMPLER_TIMEOUT_SECONDS} s", records
    )


def make_dense_dataset(n_samples, n_features):
    X, y = make_classification(
        n_samples + 4000,
        n_features,
        n_informative=6,
        n_redundant=n_features - 8,
        n_classes=3,
        class_sep=1.5,
        random_state=0,
    )
    return Split(X[:n_samples], y[:n_samples], X[n_samples:], y[n_samples:])


def make_sparse_dataset(n_samples, n_features):
    """Generate 40-word documents as normalised counts, with six class-dependent words each."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=n_samples + 4000)
    words = rng.zipf(1.3, (len(y), 40))
    words[:, :6] += 7 * y[:, None]
    documents = np.repeat(np.arange(len(y)), 40)
    X = normalize(sparse.csr_matrix((np.ones(words.size), (documents, words.ravel() % n_features))))
    return Split(X[:n_samples], y[:n_samples], X[n_samples:], y[n_samples:])


def benchmark_methods():
    records = []
    for name, data in {
        "1,000 x 10": make_dense_dataset(1000, 10),
        "40,000 x 10": make_dense_dataset(40_000, 10),
        "1,000 x 1,000": make_dense_dataset(1000, 1000),
        "8,000 x 1,000": make_dense_dataset(8000, 1000),
        "1,000 x 20,000 sparse": make_sparse_dataset(1000, 20_000),
        "8,000 x 20,000 sparse": make_sparse_dataset(8000, 20_000),
    }.items():
        for model, prefix in (
            (SVC(), ""),
            (TeachingSetSelector(SVC(), n_jobs=2, random_state=0), "estimator__"),
        ):
            record = {"data": name, "model": type(model).__name__}
            record["fit"] = time_call(model.fit, data.X_train, data.y_train)[1]
            predicted, record["predict"] = time_call(model.predict, data.X_test)
            for method in ("decision_function", "transform"):
                if hasattr(model, method):
                    record[method] = time_call(getattr(model, method), data.X_test)[1]
            record["predict one"] = measure_min_time(model.predict, data.X_test[:1])
            search = GridSearchCV(model, {f"{prefix}C": [1, 10]}, cv=2)
            record["grid search"] = time_call(search.fit, data.X_train, data.y_train)[1]
            records.append(record | {"accuracy": np.mean(predicted == data.y_test)})
    print_table("Seconds per method call, on synthetic data with 4,000 test samples", records)


def main(data_dir):
    benchmark_small_cases(data_dir)
    benchmark_samplers(data_dir)
    benchmark_methods()
