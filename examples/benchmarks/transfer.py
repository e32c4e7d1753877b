"""How a committee's set serves other learners, beside random subsets and other samplers."""

import warnings

import numpy as np
import pandas as pd
from apricot import FacilityLocationSelection
from common import load_dataset, print_table, time_call
from imblearn.under_sampling import ClusterCentroids, NearMiss
from joblib import Parallel, delayed
from scipy.stats import gmean
from sklearn.cluster import KMeans
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR
from wide import LARGE_DATASETS, MAX_SAMPLES, MAX_TEST_SAMPLES
from xgboost import XGBClassifier, XGBRegressor

from skteach import TeachingSetRegressor, TeachingSetSampler, TeachingSetSelector

REGRESSION_DATASETS = ["diamond_price", "california"]
SEEDS = range(2)  # The other samplers run with the first only.
# A difference beyond this counts as a loss. It is about the standard error of one comparison.
NOISE_LEVEL = 0.005


def load_table(name, data_dir):
    X, y, X_test, y_test = load_dataset(name, data_dir, MAX_SAMPLES)
    if name in REGRESSION_DATASETS:
        y, y_test = (y - y.mean()) / y.std(), (y_test - y.mean()) / y.std()
    return X, y, X_test[:MAX_TEST_SAMPLES], y_test[:MAX_TEST_SAMPLES]


def predict_with_gaussian_process(X, targets, X_test):
    """Regress on `targets`, which for classes are one-hot. The kernel is not optimised."""
    model = GaussianProcessRegressor(RBF((X.shape[1] / 2) ** 0.5), alpha=0.3, optimizer=None)
    return model.fit(X, targets).predict(X_test)


def score_learners(X, y, X_test, y_test, is_regression, seed):
    """Return each learner's test scores, by learner and metric."""
    warnings.simplefilter("ignore")
    if is_regression:
        models = {
            "svm": TeachingSetRegressor(SVR(), strategy="support"),  # The same model, but faster.
            "mlp": MLPRegressor(random_state=seed),
            "xgboost": XGBRegressor(),
        }
        outputs = {name: model.fit(X, y).predict(X_test) for name, model in models.items()}
        outputs["gp"] = predict_with_gaussian_process(X, y, X_test)
        return {(name, "score"): r2_score(y_test, each) for name, each in outputs.items()}

    classes, y = np.unique(y, return_inverse=True)
    svm = TeachingSetSelector(SVC(break_ties=True), strategy="support", calibrate=False)
    decisions = svm.fit(X, y).decision_function(X_test)
    outputs = {
        "svm": np.c_[-decisions, decisions] if decisions.ndim == 1 else decisions,
        "mlp": MLPClassifier(random_state=seed).fit(X, y).predict_proba(X_test),
        "xgboost": XGBClassifier().fit(X, y).predict_proba(X_test),
        "gp": predict_with_gaussian_process(X, np.eye(len(classes))[y] - 1 / len(classes), X_test),
    }
    scores = {}
    for name, columns in outputs.items():
        scores[name, "score"] = np.mean(classes[columns.argmax(axis=1)] == y_test)
        scores[name, "auc"] = np.mean(
            [
                roc_auc_score(y_test == label, column)
                for label, column in zip(classes, columns.T, strict=True)
                if np.sum(y_test == label) >= 30
            ]
        )
    return scores


def select_subsets(X, y, is_regression, seed):
    """Return ``(X, y), seconds`` by sampler. All have the size that the committee chooses."""
    sampler = TeachingSetSampler(
        SVR() if is_regression else SVC(),
        committee="auto",
        max_samples=0.1,
        n_jobs=2,
        random_state=seed,
    )
    subsets = {"committee": time_call(sampler.fit_resample, X, y)}
    size, order = len(sampler.sample_indices_), np.random.default_rng(seed).permutation(len(y))
    for name, indices in (("random", order[:size]), ("3x random", order[: 3 * size])):
        subsets[name] = (X[indices], y[indices]), np.nan
    if seed != SEEDS[0]:
        return subsets
    location = FacilityLocationSelection(size, optimizer="lazy")
    subsets["facility location"] = time_call(location.fit_transform, X, y)
    if not is_regression:
        labels, counts = np.unique(y, return_counts=True)
        sizes = dict(zip(labels, np.ceil(counts * size / len(y)).astype(int), strict=True))
        kmeans = KMeans(random_state=seed)
        for peer in (
            NearMiss(sampling_strategy=sizes),
            ClusterCentroids(sampling_strategy=sizes, estimator=kmeans, voting="hard"),
        ):
            subsets[type(peer).__name__] = time_call(peer.fit_resample, X, y)
    return subsets


def run_dataset(name, data_dir):
    """Yield a record for each seed, sampler, learner and metric."""
    X, y, *test = load_table(name, data_dir)
    is_regression = name in REGRESSION_DATASETS
    runs = [
        (seed, sampler, subset, seconds)
        for seed in SEEDS
        for sampler, (subset, seconds) in select_subsets(X, y, is_regression, seed).items()
    ]
    results = Parallel(2)(
        delayed(score_learners)(*subset, *test, is_regression, seed) for seed, _, subset, _ in runs
    )
    for (_, sampler, subset, seconds), scores in zip(runs, results, strict=True):
        for (learner, metric), value in scores.items():
            keys = {"data": name, "sampler": sampler, "learner": learner, "metric": metric}
            yield keys | {"value": value, "samples": len(subset[1]), "seconds": seconds}


def main(data_dir):
    warnings.simplefilter("ignore")
    names = LARGE_DATASETS + REGRESSION_DATASETS
    runs = pd.DataFrame(record for name in names for record in run_dataset(name, data_dir))
    cells = runs.pivot_table("value", ["data", "metric", "learner"], "sampler", sort=False)
    gains = cells.sub(cells["random"], axis=0).drop(columns="random")
    sizes = runs[runs["sampler"] == "committee"].groupby("data")["samples"].mean()
    for sampler in ("committee", "3x random"):
        table = gains[sampler].unstack("learner", sort=False).join(sizes)
        print_table(f"Gain over a random subset: {sampler}", table.round(4).reset_index())
    seconds = runs.dropna().groupby("sampler")["seconds"].agg(gmean)
    records = []
    for sampler, column in gains.items():
        values = column.dropna()
        is_classification = ~values.index.isin(REGRESSION_DATASETS, level="data")
        shortfalls = (gains["3x random"] - column).dropna()
        records.append(
            {"sampler": sampler, "cells": len(values), "seconds": seconds.get(sampler)}
            | values[is_classification].groupby("metric").mean().to_dict()
            | {
                "r2": values[~is_classification].mean(),
                "worst": values.min(),
                "below random": (values < -NOISE_LEVEL).sum(),
                "at least 3x": (shortfalls <= 0).sum(),
                "near 3x": (shortfalls <= NOISE_LEVEL).sum(),
            }
        )
    print_table("Mean gain over a random subset of the committee's size", records)
