"""The time of ``committee="auto"``, and two learners for which it pays."""

import warnings

import numpy as np
from common import load_dataset, print_table, time_call
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from skteach import TeachingSetSampler, TeachingSetSelector


def time_selection(name, X, y):
    boosting = HistGradientBoostingClassifier(random_state=0)
    record = {"data": name, "boosting fit": time_call(boosting.fit, X, y)[1]}
    for n_jobs in (None, 2):
        sampler = TeachingSetSampler(
            committee="auto", max_samples=0.1, n_jobs=n_jobs, random_state=0
        )
        record[f"n_jobs={n_jobs}"] = time_call(sampler.fit, X, y)[1]
    return record | {"samples": len(sampler.sample_indices_)}


def compare_subsets(learner, data, max_samples, fits_all):
    """Yield the results of `learner` on a committee's set, a random subset and all samples."""
    X, y = data.X_train, data.y_train
    order, fits = np.random.default_rng(0).permutation(len(y)), []
    for tol in (0.01, 0):
        options = {"tol": tol, "max_samples": max_samples, "n_jobs": 2, "random_state": 0}
        selector = TeachingSetSelector(learner, committee="auto", **options)
        result = time_call(selector.fit, X, y)
        indices = order[: len(selector.sample_indices_)]
        fits.append((f"committee, tol={tol}", len(indices), *result))
        fits.append(
            ("random", len(indices), *time_call(clone(learner).fit, X[indices], y[indices]))
        )
    if fits_all:
        fits.append(("all", len(y), *time_call(clone(learner).fit, X, y)))
    for subset, size, model, seconds in fits:
        yield {
            "subset": subset,
            "samples": size,
            "accuracy": model.score(data.X_test, data.y_test),
            "auc": roc_auc_score(data.y_test, model.predict_proba(data.X_test)[:, 1]),
            "seconds": seconds,
        }


def main(data_dir):
    warnings.simplefilter("ignore")
    synthetic = make_classification(
        100_000, 50, n_informative=15, n_clusters_per_class=4, flip_y=0.05, random_state=0
    )
    records = [time_selection("100,000 x 50", *synthetic)]
    records += [
        time_selection(name, *load_dataset(name, data_dir)[:2]) for name in ("ijcnn1", "flights")
    ]
    print_table("Seconds to select a tenth", records)

    data = load_dataset("ijcnn1", data_dir)
    data = data._replace(X_test=data.X_test[:12_000], y_test=data.y_test[:12_000])
    network = MLPClassifier((256, 256), random_state=0)
    print_table("A neural network on ijcnn1", compare_subsets(network, data, 0.1, True))
    process = GaussianProcessClassifier(25 * RBF(4), optimizer=None)
    print_table("A Gaussian process on ijcnn1", compare_subsets(process, data, 3000, False))
