"""The teachers' partial_fit versus scikit-learn's, on stationary and non-stationary streams."""

import argparse
import pickle
import warnings
from itertools import product

import numpy as np
from common import load_dataset, print_table, time_call
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, SGDClassifier, SGDRegressor
from sklearn.metrics import precision_score, recall_score
from sklearn.preprocessing import normalize

from skteach import (
    ImitationTeacherSGD,
    OmniscientTeacherSGD,
    OmniscientTeacherSGDRegressor,
    SurrogateTeacherSGD,
)

MODELS = {
    "SGD": SGDClassifier("log_loss", random_state=0),
    "averaged SGD": SGDClassifier("log_loss", average=True, random_state=0),
    "omniscient": OmniscientTeacherSGD(random_state=0),
    "imitation": ImitationTeacherSGD(random_state=0),
    "surrogate": SurrogateTeacherSGD(random_state=0),
}


def make_documents(
    n_classes=2, n_samples=10_000, n_words=30_000, document_length=50, n_features=2**18
):
    """Return training and test sets of hashed words, with class-dependent word frequencies."""
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n_samples)
    words = np.empty((n_samples, document_length), dtype=np.int32)
    for label in range(n_classes):
        frequencies = np.exp(0.45 * rng.normal(size=n_words)) / np.arange(10, n_words + 10)
        words[y == label] = rng.choice(
            n_words, words[y == label].shape, p=frequencies / frequencies.sum()
        )
    feature_indices = rng.integers(n_features, size=n_words)[words.ravel()]
    X = sparse.csr_matrix(
        (np.ones(words.size), (np.arange(n_samples).repeat(document_length), feature_indices)),
        (n_samples, n_features),
    )
    X, n_train = normalize(X), n_samples * 4 // 5
    return X[:n_train], y[:n_train], X[n_train:], y[n_train:]


def make_drifting_stream(kind, seed, n_samples=6000, n_features=10):
    """Return X, and the noisy outputs of a linear model that changes with time."""
    rng = np.random.default_rng(seed)
    X, time = rng.normal(size=(n_samples, n_features)), np.arange(n_samples) / n_samples
    first_outputs, second_outputs = rng.normal(size=(2, n_features)) @ X.T
    outputs = {
        "none": first_outputs,
        "abrupt": np.where(time < 0.5, first_outputs, -first_outputs),
        "gradual": np.cos(np.pi * time) * first_outputs + np.sin(np.pi * time) * second_outputs,
        "recurring": np.where(time * 5 % 2 < 1, first_outputs, second_outputs),
    }[kind]
    return X, outputs + 0.5 * rng.normal(size=n_samples)


def fit_stream(model, X, y, n_chunks):
    """Fit a clone in one pass. Return it, the fit time and the mean prequential accuracy.

    Prequential accuracy scores each chunk before the model is trained on it.
    """
    model, classes, seconds, scores = clone(model), np.unique(y), 0.0, []
    for indices in np.array_split(np.arange(len(y)), n_chunks):
        chunk = X[indices], y[indices]
        if seconds:
            scores.append(np.mean(model.predict(chunk[0]) == chunk[1]))
        seconds += time_call(model.partial_fit, *chunk, classes=classes)[1]
    return model, seconds, np.mean(scores)


def benchmark_stationary_streams(data_dir):
    """Stream each data set once, in 20 shuffled chunks."""
    datasets = {name: load_dataset(name, data_dir) for name in ("mnist", "fashion", "letter")}
    records = []
    datasets["hashed words"] = make_documents()
    for dataset_name, (X, y, X_test, y_test) in datasets.items():
        order = np.random.default_rng(0).permutation(len(y))
        X, y, sgd_seconds = X[order], y[order], None
        for name, model in MODELS.items():
            model, seconds, _ = fit_stream(model, X, y, 20)
            sgd_seconds = sgd_seconds or seconds
            records.append(
                {
                    "data": dataset_name,
                    "estimator": name,
                    "test accuracy": model.score(X_test, y_test),
                    "seconds": seconds,
                    "time / SGD": seconds / sgd_seconds,
                    "pickle KiB": len(pickle.dumps(model)) // 1024,
                }
            )
    print_table("One pass in 20 chunks", records)
    X, y, X_test, y_test = datasets["mnist"]
    scores = {
        name: fit_stream(model, X, y, 20)[0].score(X_test, y_test) for name, model in MODELS.items()
    }
    print_table("MNIST, unshuffled", [scores])


def benchmark_drift(data_dir):
    """Measure the prequential accuracy under each kind of concept drift."""
    records = []
    for kind in ("none", "abrupt", "gradual", "recurring"):
        streams = [make_drifting_stream(kind, seed) for seed in range(3)]
        for chunk_size in (200, 20):
            record = {"drift": kind, "chunk": chunk_size}
            for name, model in MODELS.items():
                record[name] = np.mean(
                    [fit_stream(model, X, y > 0, len(y) // chunk_size)[2] for X, y in streams]
                )
            records.append(record)
    print_table("Prequential accuracy, 6,000 samples, three seeds", records)


def benchmark_sorted_and_unscaled(data_dir):
    """Stream three classes in sorted or nearly sorted order, or with one unscaled feature."""
    X, y = make_classification(
        6000, 10, n_informative=6, n_classes=3, n_clusters_per_class=1, random_state=0
    )
    order = np.argsort(y, kind="stable")
    label_shift_order = np.argsort(y + np.random.default_rng(0).normal(size=len(y)))
    streams = {
        "sorted by class": (X[order], y[order]),
        "gradual label shift": (X[label_shift_order], y[label_shift_order]),
    } | {
        f"one feature x {factor}": (X * np.append(factor, np.ones(9)), y)
        for factor in (30, 100, 1000)
    }
    records = []
    for name, data in streams.items():
        with warnings.catch_warnings(record=True, action="always") as caught_warnings:
            student = fit_stream(MODELS["omniscient"], *data, 30)[0]
        outputs = data[0] @ student.target_coef_.T + student.target_intercept_
        records.append(
            {
                "stream": name,
                "SGD": fit_stream(MODELS["SGD"], *data, 30)[0].score(*data),
                "student": student.score(*data),
                "target": np.mean(outputs.argmax(axis=1) == data[1]),
                "warnings": len(caught_warnings),
            }
        )
    print_table(
        "Sorted or unscaled streams, where a solver scores "
        f"{LogisticRegression().fit(X, y).score(X, y):.3f}",
        records,
    )


def benchmark_rare_class(data_dir):
    """Stream 3,000 samples of which 2% are positive, and test on 5,000 more."""
    records = []
    for loss, chunk_size in product(("log_loss", "hinge"), (200, 2)):
        record = {"loss": loss, "chunk": chunk_size}
        for name in ("SGD", "omniscient"):
            model, scores = clone(MODELS[name]).set_params(loss=loss), []
            for seed in range(3):
                X, outputs = make_drifting_stream("none", seed, n_samples=8000)
                y = outputs > np.quantile(outputs, 0.98)
                fitted_model = fit_stream(model, X[:3000], y[:3000], 3000 // chunk_size)[0]
                predictions = fitted_model.predict(X[3000:])
                scores.append(
                    [recall_score(y[3000:], predictions), precision_score(y[3000:], predictions)]
                )
            record[f"{name} recall"], record[f"{name} precision"] = np.mean(scores, axis=0)
        records.append(record)
    print_table("A class of 2%, three seeds", records)


def benchmark_single_sample_calls(data_dir):
    """Time single-sample calls, alternating the models so that system load affects both."""
    classifiers = MODELS["omniscient"], MODELS["SGD"]
    regressors = OmniscientTeacherSGDRegressor(random_state=0), SGDRegressor(random_state=0)
    datasets = {
        name: load_dataset(name, data_dir) for name in ("magic", "spam", "mnist", "power_plant")
    }
    X, y, X_test, y_test = datasets["mnist"]
    datasets["mnist, odd or even"] = X, y % 2, X_test, y_test % 2
    records = []
    for name, (X, y, X_test, y_test) in datasets.items():
        models = [clone(model) for model in (regressors if name == "power_plant" else classifiers)]
        first_call_params = {"classes": np.unique(y)} if is_classifier(models[0]) else {}
        times = [[], []]
        for block_indices in np.split(np.arange(2000), 20):
            for model, seconds in zip(models, times, strict=True):
                for index in block_indices:
                    chunk = X[index : index + 1], y[index : index + 1]
                    params = {} if index else first_call_params
                    seconds.append(time_call(model.partial_fit, *chunk, **params)[1])
        teacher_microseconds, sgd_microseconds = 1e6 * np.median(times, axis=1)
        records.append(
            {
                "data": name,
                "microseconds": teacher_microseconds,
                "SGD microseconds": sgd_microseconds,
                "time / SGD": teacher_microseconds / sgd_microseconds,
                "test score": models[0].score(X_test, y_test),
                "SGD score": models[1].score(X_test, y_test),
            }
        )
    print_table("2,000 calls of one sample each, median time", records)


def main(data_dir):
    for benchmark in (
        benchmark_stationary_streams,
        benchmark_drift,
        benchmark_sorted_and_unscaled,
        benchmark_rare_class,
        benchmark_single_sample_calls,
    ):
        benchmark(data_dir)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir")
    main(parser.parse_args().data_dir)
