"""Compare ``strategy="support"`` with plain ``SVC.fit`` on random problems."""

import warnings

import numpy as np
import pandas as pd
from common import print_table, time_call
from scipy import sparse
from scipy.stats import gmean
from sklearn.datasets import make_classification
from sklearn.preprocessing import KBinsDiscretizer, scale
from sklearn.svm import SVC

from skteach import TeachingSetSelector

DATA_KINDS = ["plain", "one-hot", "duplicated", "unscaled", "sparse"]
# The maximum of iterations * n_samples * (n_classes - 1). libsvm would take hours on some problems,
# so those that exceed this limit are excluded.
LIBSVM_WORK_LIMIT = 3e8


def draw_problem(seed):
    """Return a description, an SVC, the training set (X, y) and X_test."""
    rng = np.random.default_rng(seed)
    n_samples, kind = int(200 * 100 ** rng.random()), rng.choice(DATA_KINDS)
    n_classes = min(rng.choice([2, 2, 2, 3, 5, 10, 30, 100, 300]), n_samples // 8)
    X, y = make_classification(
        n_samples + 500,
        rng.choice([12, 20, 60]),
        n_informative=10,
        n_classes=n_classes,
        n_clusters_per_class=1 + (n_classes < 10),
        class_sep=rng.uniform(0.8, 2.5),
        flip_y=rng.choice([0, 0.02, 0.2]),
        random_state=seed,
    )
    X = scale(X)
    if kind == "one-hot":
        X = KBinsDiscretizer(4, encode="onehot-dense", strategy="uniform").fit_transform(X[:, :12])
    elif kind == "duplicated":
        X[:n_samples], y[:n_samples] = (
            array[np.arange(n_samples) % (n_samples // 4)] for array in (X, y)
        )
    elif kind == "unscaled":
        X = (X + rng.uniform(0, 3, X.shape[1])) * 10 ** rng.uniform(-1, 2, X.shape[1])
    elif kind == "sparse":
        X = KBinsDiscretizer(80, strategy="uniform").fit_transform(X)
    default_gamma = 1 / (X.shape[1] * (X[:500].toarray() if sparse.issparse(X) else X).var())
    params = {
        "kernel": str(rng.choice(["rbf", "rbf", "linear", "poly", "sigmoid"])),
        "C": 10 ** rng.uniform(-2, 4),
        "gamma": default_gamma * 10 ** rng.uniform(-3, 3),
    }
    description = {"seed": seed, "samples": n_samples, "classes": n_classes, "data": kind} | params
    return description, SVC(**params), (X[:n_samples], y[:n_samples]), X[n_samples:]


def compare_with_libsvm(seed):
    description, svc, train, X_test = draw_problem(seed)
    selector = TeachingSetSelector(SVC(**svc.get_params()), strategy="support", n_jobs=2)
    svc.set_params(
        max_iter=int(LIBSVM_WORK_LIMIT / description["samples"] / (description["classes"] - 1))
    )
    try:
        _, libsvm_seconds = time_call(svc.fit, *train)
    except ValueError:  # libsvm's coefficients are not finite.
        return None
    if svc.fit_status_:
        return None
    _, selector_seconds = time_call(selector.fit, *train)
    agreement = np.mean(svc.predict(X_test) == selector.predict(X_test))
    return description | {
        "SVC": libsvm_seconds,
        "support": selector_seconds,
        "ratio": selector_seconds / libsvm_seconds,
        "agreement": agreement,
    }


def main(data_dir, seeds=range(1000, 1060)):
    warnings.simplefilter("ignore")
    TeachingSetSelector(strategy="support").fit(*make_classification(3000))  # Warm up Numba.
    results = pd.DataFrame(filter(None, map(compare_with_libsvm, seeds)))
    slow_results = results[results["support"] > 0.2]
    print_table("The highest time ratios, among fits over 0.2 s", slow_results.nlargest(5, "ratio"))
    print_table("The lowest agreement", results.nsmallest(5, "agreement"))
    print(
        f"{len(results)} problems on which SVC converges. Time ratio over 1.2 and time over 0.2 s: "
        f"{(slow_results['ratio'] > 1.2).sum()}. Agreement under 99.9%: "
        f"{(results['agreement'] < 0.999).sum()}. Where SVC takes over 0.2 s, the geometric mean "
        f"ratio is {gmean(results[results['SVC'] > 0.2]['ratio']):.2f}."
    )
