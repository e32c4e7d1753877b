"""Loading, timing and printing, shared by the benchmarks."""

import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import fetch_openml
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import LabelEncoder, OneHotEncoder, StandardScaler

Split = namedtuple("Split", "X_train y_train X_test y_test")

OPENML_NAMES = {
    "mnist": "mnist_784",
    "fashion": "Fashion-MNIST",
    "letter": "letter",
    "shuttle": "shuttle",
    "magic": "MagicTelescope",
    "spam": "spambase",
}
IMAGE_DATASETS = ("mnist", "fashion")


def split_train_test(X, y):
    """Return a stratified split with a fifth of the samples as the test set."""
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.2, random_state=0, stratify=y
    )
    return Split(X_train, y_train, X_test, y_test)


def _fetch_dataset(name):
    if name not in OPENML_NAMES:
        raise SystemExit(
            f"Pass --data-dir with a directory that has {name}.npz: see doc/benchmarks.rst."
        )
    X, y = fetch_openml(OPENML_NAMES[name], version=1, return_X_y=True, as_frame=False)
    y = LabelEncoder().fit_transform(y)
    if name in IMAGE_DATASETS:
        return Split(X[:60_000], y[:60_000], X[60_000:], y[60_000:])
    return split_train_test(X, y)


@cache
def load_dataset(name, data_dir, n_samples=None, raw=False):
    """Load a data set from ``data_dir/name.npz``, or from OpenML if `data_dir` is None.

    Pixels are divided by 255. Other features are standardised unless `raw` is True.
    If `n_samples` is given, only the first `n_samples` training samples are kept.
    """
    if data_dir is None:
        data = _fetch_dataset(name)
    else:
        with np.load(f"{data_dir}/{name}.npz") as arrays:
            data = Split(*(arrays[field] for field in Split._fields))
    data = data._replace(X_train=data.X_train[:n_samples], y_train=data.y_train[:n_samples])
    if name in IMAGE_DATASETS:
        return data._replace(X_train=data.X_train / 255, X_test=data.X_test / 255)
    X_train, X_test = data.X_train.astype(float), data.X_test.astype(float)
    scaler = StandardScaler(with_mean=not raw, with_std=not raw).fit(X_train)
    return data._replace(X_train=scaler.transform(X_train), X_test=scaler.transform(X_test))


def load_one_hot_table(data_dir, n_samples, min_frequency=None):
    """Return a random part of ``data_dir/fars.csv.gz``, with every feature one-hot encoded."""
    frame = pd.read_csv(f"{data_dir}/fars.csv.gz").sample(n_samples, random_state=0)
    frame = frame.groupby("INJURY_SEVERITY").filter(lambda group: len(group) > 1)
    y = LabelEncoder().fit_transform(frame.pop("INJURY_SEVERITY"))
    return OneHotEncoder(min_frequency=min_frequency).fit_transform(frame.astype(str)), y


def time_call(function, *args, **kwargs):
    """Call `function`, and return its result and the wall time in seconds."""
    start = time.perf_counter()
    result = function(*args, **kwargs)
    return result, time.perf_counter() - start


def measure_peak_memory(function, *args):
    """Call `function`, and return the peak memory increase in GiB, excluding mapped files."""

    def get_private_memory():
        info = psutil.Process().memory_info()
        return info.rss - getattr(info, "shared", 0)

    byte_counts = [get_private_memory()]
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(function, *args)
        while wait([future], timeout=0.05).not_done:
            byte_counts.append(get_private_memory())
    future.result()
    return (max(byte_counts) - byte_counts[0]) / 2**30


def save_figure(figure, name):
    """Save `figure` as a PNG file in ``benchmark-figures/``."""
    output_directory = Path("benchmark-figures")
    output_directory.mkdir(exist_ok=True)
    figure.savefig(output_directory / f"{name}.png", dpi=100, bbox_inches="tight")
    plt.close(figure)


def print_table(title, records):
    """Print a list of dicts as a table."""
    table = pd.DataFrame(records).to_string(index=False, float_format="{:.4g}".format, na_rep="")
    print(f"\n{title}\n{table}", flush=True)
