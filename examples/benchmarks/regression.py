"""Regression: four learners on three data sets, the exact SVR, and a Gaussian process."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from common import load_dataset, measure_peak_memory, print_table, time_call
from lightgbm import LGBMRegressor
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR
from sklearnex.svm import SVR as IntelSVR

from skteach import TeachingSetRegressor

DATASETS = ["diamond_price", "cpu_activity", "power_plant"]
LEARNERS = {
    "svr": SVR(),
    "ridge": KernelRidge(kernel="rbf"),
    "knn": KNeighborsRegressor(),
    "lgbm": LGBMRegressor(verbose=-1),
}
MAX_KERNEL_RIDGE_SAMPLES = 9000  # KernelRidge on all of diamond_price would need 45 GiB.


@cache
def load_scaled_dataset(dataset, data_dir):
    """Load a data set and standardise its regression target, as the kernel defaults assume."""
    data = load_dataset(dataset, data_dir)
    mean, std = data.y_train.mean(), data.y_train.std()
    return data._replace(y_train=(data.y_train - mean) / std, y_test=(data.y_test - mean) / std)


def score_random_subset(learner, data, n_samples, seed=0):
    indices = np.random.default_rng(seed).permutation(len(data.y_train))[:n_samples]
    return clone(learner).fit(data.X_train[indices], data.y_train[indices]).score(*data[2:])


def find_random_subset_size(learner, data, goal):
    """Return the first random subset size that scores at least `goal`, in increments of 25%."""
    size = 25.0
    while size < len(data.y_train):
        scores = [score_random_subset(learner, data, int(size), seed) for seed in range(2)]
        if np.mean(scores) >= goal:
            return int(size)
        size *= 1.25
    return len(data.y_train)


def evaluate_case(dataset, name, data, reweight=False):
    learner = LEARNERS[name]
    baseline = TeachingSetRegressor(learner, strategy="support") if name == "svr" else learner
    full_score = score_random_subset(
        baseline, data, MAX_KERNEL_RIDGE_SAMPLES if name == "ridge" else None
    )
    runs = []
    for seed in range(3):
        model = TeachingSetRegressor(learner, reweight=reweight, n_jobs=2, random_state=seed)
        seconds, n_selected = time_call(model.fit, *data[:2])[1], len(model.sample_indices_)
        loss, estimate = full_score - model.score(*data[2:]), model.loss_estimate_
        runs.append({"samples": n_selected, "loss": loss, "estimate": estimate, "seconds": seconds})
    record = {"dataset": dataset, "learner": name, "full": full_score, **pd.DataFrame(runs).mean()}
    return record | {
        "random subset size": find_random_subset_size(baseline, data, full_score - 0.01)
    }


def benchmark_exact_svr(data):
    records = []
    for params in ({}, {"C": 10, "epsilon": 0.05}):
        intelex_model = IntelSVR(**params)
        support_model = TeachingSetRegressor(SVR(**params), strategy="support")
        record = {"SVR": str(params), "intelex": time_call(intelex_model.fit, *data[:2])[1]}
        record |= {
            "support": time_call(support_model.fit, *data[:2])[1],
            "support vectors": len(support_model.sample_indices_),
        }
        record["R2"] = support_model.score(*data[2:])
        records.append(record | {"intelex R2": intelex_model.score(*data[2:])})
    print_table("The exact SVR on diamond_price, fit time in seconds", records)


def benchmark_gaussian_process(data):
    learner = GaussianProcessRegressor(RBF(3) + WhiteKernel(0.01), optimizer=None)
    model = TeachingSetRegressor(learner, random_state=0)
    seconds, n_selected = time_call(model.fit, *data[:2])[1], len(model.sample_indices_)
    record = {
        "samples": n_selected,
        "seconds": seconds,
        "GiB": measure_peak_memory(model.fit, *data[:2]),
    }
    record |= {
        "R2": model.score(*data[2:]),
        "random subset R2": score_random_subset(learner, data, n_selected),
    }
    print_table("A Gaussian process on diamond_price", [record])


def main(data_dir):
    warnings.simplefilter("ignore")
    records = [
        evaluate_case(dataset, name, load_scaled_dataset(dataset, data_dir))
        for dataset in DATASETS
        for name in LEARNERS
    ]
    print_table("Means over three seeds", records)
    n_within_tol = sum(record["loss"] <= 0.01 for record in records)
    size_ratio = gmean([record["samples"] / record["random subset size"] for record in records])
    print(
        f"{n_within_tol} of {len(records)} lose at most 0.01, "
        f"with {size_ratio:.2f} times the random subset size."
    )
    records = [
        evaluate_case(each, "svr", load_scaled_dataset(each, data_dir), reweight=True)
        for each in DATASETS
    ]
    print_table("With reweight=True", records)
    benchmark_exact_svr(load_dataset("diamond_price", data_dir))
    benchmark_gaussian_process(load_scaled_dataset("diamond_price", data_dir))
