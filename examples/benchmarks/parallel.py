"""The speed-up from a second thread, and the fraction of work that stays on a Dask client."""

import time

import numpy as np
from common import load_dataset, print_table, time_call
from distributed import Client, LocalCluster
from joblib import parallel_config
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from skteach import TeachingSetSelector

# Each case is (data set, maximum number of samples, learner, strategy).
CASES = {
    "flights / forest": ("flights", None, RandomForestClassifier(30), "adaptive"),
    "flights / knn": ("flights", 100_000, KNeighborsClassifier(), "adaptive"),
    "flights / svc": ("flights", None, SVC(), "adaptive"),
    "flights / svc, support": ("flights", 100_000, SVC(), "support"),
    "mnist / svc": ("mnist", None, SVC(), "adaptive"),
    "mnist / svc, support": ("mnist", None, SVC(), "support"),
}


def compare_backends(name, data, selector):
    serial, threaded, remote = (clone(selector).set_params(n_jobs=n) for n in (1, 2, -1))
    with threadpool_limits(1):
        record = {"case": name, "n_jobs=1": time_call(serial.fit, *data[:2])[1]}
    record["n_jobs=2"] = time_call(threaded.fit, *data[:2])[1]
    record["speed-up"] = record["n_jobs=1"] / record["n_jobs=2"]
    # The scheduler runs in this process, so its time counts as the client's.
    cpu_start = time.process_time()
    with parallel_config(backend="dask"), threadpool_limits(1):
        record["dask"] = time_call(remote.fit, *data[:2])[1]
    record["client fraction"] = (time.process_time() - cpu_start) / record["n_jobs=1"]
    has_same_indices = all(
        np.array_equal(serial.sample_indices_, other.sample_indices_)
        for other in (threaded, remote)
    )
    record |= {"samples": len(serial.sample_indices_), "same samples": has_same_indices}
    return record | {"accuracy": serial.score(*data[2:])}


def main(data_dir):
    cluster_params = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "threads_per_worker": 1,
    }
    with LocalCluster(n_workers=2, **cluster_params) as cluster, Client(cluster):
        # Load the Numba-compiled functions in each process before timing.
        warm_up_selector = TeachingSetSelector(strategy="support")
        compare_backends("", load_dataset("letter", data_dir), warm_up_selector)
        records = [
            compare_backends(
                name,
                load_dataset(dataset, data_dir, n_samples),
                TeachingSetSelector(learner, strategy=strategy, random_state=0),
            )
            for name, (dataset, n_samples, learner, strategy) in CASES.items()
        ]
    print_table("Fit time in seconds, with threads and on two Dask workers", records)
