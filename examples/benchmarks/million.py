"""Selection from large memory-mapped pools, compared with baselines of equal fit time."""

import tempfile
from pathlib import Path

import numpy as np
from common import Split, load_dataset, measure_peak_memory, print_table, time_call
from sklearn.datasets import make_classification
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearnex.svm import SVC as IntelSVC

from skteach import TeachingSetSelector

N_SAMPLES, N_TEST_SAMPLES = 1_000_000, 30_000
N_EXACT_SAMPLES, N_PILOT_SAMPLES = 400_000, 30_000
MAX_MATRIX_ENTRIES = 3e8  # LinearSVC uses 28 bytes per entry, so this is 8 GiB.


def make_waves(n_samples):
    """Generate a nonlinear boundary in four of 50 features, with 2% of the labels flipped."""
    rng = np.random.default_rng(1)
    X = rng.standard_normal((n_samples, 50), dtype=np.float32)
    X[:, 6:] *= 0.2
    is_above = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] ** 2 > 1
    return X, (is_above != (rng.random(n_samples) < 0.02)).astype(int)


def make_clusters(n_samples):
    """Generate eight overlapping clusters per class, in 15 of 50 features."""
    X, y = make_classification(
        n_samples, 50, n_informative=15, n_clusters_per_class=8, random_state=0
    )
    return X.astype(np.float32), y


def evaluate_selector(data, n_samples):
    selector = TeachingSetSelector(SVC(), n_jobs=2, random_state=0)
    peak_gib, seconds = time_call(
        measure_peak_memory, selector.fit, data.X_train[:n_samples], data.y_train[:n_samples]
    )
    return {
        "model": f"selector on {n_samples:,}",
        "samples": len(selector.sample_indices_),
        "seconds": seconds,
        "accuracy": selector.score(data.X_test, data.y_test),
        "estimate": selector.loss_estimate_,
        "peak GiB": peak_gib,
    }


def evaluate_with_time_budget(seconds, model, data, time_exponent, max_samples):
    """Fit and score `model` on a random subset that is sized to take `seconds`.

    The size is extrapolated from a pilot fit, assuming time ~ ``n_samples ** time_exponent``.
    """
    order = np.random.default_rng(0).permutation(len(data.y_train))

    def time_fit(n_samples):
        indices = np.sort(order[:n_samples])
        return time_call(model.fit, data.X_train[indices], data.y_train[indices])[1]

    size_ratio = (seconds / time_fit(N_PILOT_SAMPLES)) ** (1 / time_exponent)
    n_samples = int(min(N_PILOT_SAMPLES * size_ratio, max_samples, len(order)))
    return {
        "samples": n_samples,
        "seconds": time_fit(n_samples),
        "accuracy": model.score(data.X_test, data.y_test),
    }


def compare_with_baselines(name, data):
    records = [
        evaluate_selector(data, n_samples)
        for n_samples in (len(data.y_train) // 10, len(data.y_train))
    ]
    seconds, gamma = records[1]["seconds"], 1 / (data.X_train.shape[1] * data.X_train.var())
    records.append(
        {"model": "intelex"} | evaluate_with_time_budget(seconds, IntelSVC(), data, 1.8, np.inf)
    )
    for n_components in (500, 2000):
        kernel_map = Nystroem(gamma=gamma, n_components=n_components, random_state=0)
        model = make_pipeline(kernel_map, LinearSVC())
        result = evaluate_with_time_budget(
            seconds, model, data, 1, MAX_MATRIX_ENTRIES / n_components
        )
        records.append({"model": f"Nystroem({n_components}), LinearSVC"} | result)
    print_table(
        f"{name}: ten times as many samples take "
        f"{seconds / records[0]['seconds']:.1f} times as long",
        records,
    )


def compare_with_exact_svm(name, data):
    """Measure the default strategy's true loss, on a subset small enough for the exact SVM."""
    train, test = (data.X_train[:N_EXACT_SAMPLES], data.y_train[:N_EXACT_SAMPLES]), data[2:]
    records = []
    for strategy in ("adaptive", "support"):
        model = TeachingSetSelector(SVC(), strategy=strategy, n_jobs=2, random_state=0)
        record = {"strategy": strategy, "seconds": time_call(model.fit, *train)[1]}
        record |= {"samples": len(model.sample_indices_), "accuracy": model.score(*test)}
        records.append(record | {"estimate": model.loss_estimate_})
    print_table(f"{name}: the first {N_EXACT_SAMPLES:,} samples", records)


def main(data_dir):
    TeachingSetSelector(strategy="support").fit(*make_waves(5000))  # Warm up Numba.
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name, make_dataset in (("waves", make_waves), ("clusters", make_clusters)):
            X, y = make_dataset(N_SAMPLES + N_TEST_SAMPLES)
            np.save(path := Path(temporary_directory, f"{name}.npy"), X[:N_SAMPLES])
            test = X[N_SAMPLES:].copy(), y[N_SAMPLES:]
            del X
            data = Split(np.load(path, mmap_mode="r"), y[:N_SAMPLES], *test)
            compare_with_baselines(name, data)
            if make_dataset is make_waves:  # The exact SVM is much slower on clusters.
                compare_with_exact_svm(name, data)
    compare_with_baselines("flights", load_dataset("flights", data_dir))
