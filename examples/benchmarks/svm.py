"""The selector's fit time with an SVC on tables, compared with scikit-learn-intelex."""

import os
import subprocess
import sys
import tempfile

import numpy as np
from common import (
    IMAGE_DATASETS,
    load_dataset,
    load_one_hot_table,
    print_table,
    split_train_test,
    time_call,
)
from scipy.stats import gmean
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearnex.svm import SVC as IntelSVC

from skteach import TeachingSetSelector

# The number of training samples that each table is limited to.
TABLE_SIZES = {
    "letter": None,
    "magic": None,
    "chess": None,
    "diamond_cut": None,
    "shuttle": None,
    "bank": None,
    "movies": 20_000,
    "flights": 50_000,
    "ijcnn1": 50_000,
    "fars": 20_000,
    "elec_stream": 25_000,
    "california": None,
    "mnist": 30_000,
    "fashion": 20_000,
}
FIRST_FIT_SCRIPT = """
import time
from sklearn.datasets import make_moons
from skteach import TeachingSetSelector
data = make_moons(3000, noise=0.2, random_state=0)
start = time.perf_counter()
TeachingSetSelector(strategy="support").fit(*data)
print(time.perf_counter() - start)
"""


def make_selector(svc_params, **selector_params):
    return TeachingSetSelector(
        SVC(**svc_params), **{"n_jobs": 2, "random_state": 0} | selector_params
    )


def benchmark_first_fit():
    """Time a fit dominated by Numba start-up, with an empty and then a filled Numba cache."""
    with tempfile.TemporaryDirectory() as cache_directory:
        env = os.environ | {"NUMBA_CACHE_DIR": cache_directory}
        cold_seconds, warm_seconds = (
            float(subprocess.check_output([sys.executable, "-c", FIRST_FIT_SCRIPT], env=env))
            for _ in range(2)
        )
    print(
        f"\nA first fit takes {cold_seconds:.2f} s after installation, "
        f"and {warm_seconds:.2f} s in a new process."
    )


def compare_with_intelex(case, params, data, with_default):
    train = data.X_train, data.y_train
    intelex_model, exact_selector = IntelSVC(**params), make_selector(params, strategy="support")
    record = {
        "case": case,
        "shape": data.X_train.shape,
        "intelex": time_call(intelex_model.fit, *train)[1],
        "support": time_call(exact_selector.fit, *train)[1],
    }
    data = data._replace(X_test=data.X_test[:10_000], y_test=data.y_test[:10_000])
    predicted = exact_selector.predict(data.X_test)
    record |= {
        "support speed-up": record["intelex"] / record["support"],
        "support vectors": len(exact_selector.sample_indices_),
        "agreement": np.mean(predicted == intelex_model.predict(data.X_test)),
        "accuracy": np.mean(predicted == data.y_test),
    }
    if with_default:
        default_selector, seconds = time_call(make_selector(params).fit, *train)
        record |= {
            "default": seconds,
            "default speed-up": record["intelex"] / seconds,
            "samples": len(default_selector.sample_indices_),
            "loss": record["accuracy"] - default_selector.score(data.X_test, data.y_test),
            "estimate": default_selector.loss_estimate_,
        }
    return record


def load_table(name, data_dir):
    """Return a classification table of 6 to 133 features, converted from any kind of data set."""
    size = TABLE_SIZES[name]
    if name == "fars":
        X, y = load_one_hot_table(data_dir, size * 5 // 4, min_frequency=0.02)
        return split_train_test(X.toarray(), y)
    if name == "elec_stream":
        with np.load(f"{data_dir}/{name}.npz") as arrays:
            data = split_train_test(scale(arrays["X"].astype(float)), arrays["y"])
        return data._replace(X_train=data.X_train[:size], y_train=data.y_train[:size])
    data = load_dataset(name, data_dir, size)
    if name == "california":
        median = np.median(data.y_train)
        return data._replace(y_train=data.y_train > median, y_test=data.y_test > median)
    if name in IMAGE_DATASETS:
        pca = PCA(50 if name == "mnist" else 100, random_state=0).fit(data.X_train)
        return data._replace(X_train=pca.transform(data.X_train), X_test=pca.transform(data.X_test))
    return data


def main(data_dir):
    benchmark_first_fit()
    make_selector({}, strategy="support").fit(*load_dataset("magic", data_dir, 4000)[:2])
    records = []
    for name in TABLE_SIZES:
        data = load_table(name, data_dir)
        for C in (1, 100):
            record = compare_with_intelex(f"{name}, C={C}", {"C": C}, data, with_default=C == 1)
            records.append(record)
    print_table("Tabular data, fit time in seconds", records)
    speed_ups = [record["support speed-up"] for record in records]
    print(f"Speed-up: geometric mean {gmean(speed_ups):.2f}, minimum {min(speed_ups):.2f}")
