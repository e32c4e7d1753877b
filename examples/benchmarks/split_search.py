"""A grid search with ``TeachingSetSplit``, beside successive halving and random subsets."""

import warnings

import numpy as np
from common import load_dataset, print_table, time_call
from sklearn.base import clone
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from skteach import TeachingSetSampler, TeachingSetSplit

SVM_GRID = {"C": [1, 10, 100], "gamma": [0.01, 0.1, 1]}
NETWORK_GRID = {"hidden_layer_sizes": [8, 32, 128], "alpha": [1e-4, 1e-2, 1]}
CASES = [
    ("magic", SVC(), SVM_GRID),
    ("ijcnn1", SVC(), SVM_GRID),
    ("ijcnn1", MLPClassifier(random_state=0), NETWORK_GRID),
    ("magic", LogisticRegression(), {"class_weight": [None, "balanced"], "tol": [1e-4, 1e-2, 1]}),
]


def compare_searches(data, learner, grid):
    """Yield each search's time without the refit, and the test score of that refit."""
    X, y, folds, rng = data.X_train, data.y_train, StratifiedKFold(3), np.random.default_rng(0)
    sampler = TeachingSetSampler(committee="auto", max_samples=0.1, n_jobs=2, random_state=0)
    splitter = TeachingSetSplit(sampler, folds)
    random = [
        (rng.permutation(train)[: len(train) // 10], test) for train, test in folds.split(X, y)
    ]
    options, scores = {"refit": False, "n_jobs": 2}, {}
    for name, search in {
        "all samples": GridSearchCV(learner, grid, cv=folds, **options),
        "halving": HalvingGridSearchCV(learner, grid, cv=folds, random_state=0, **options),
        "random tenth": GridSearchCV(learner, grid, cv=random, **options),
        "TeachingSetSplit": GridSearchCV(learner, grid, cv=splitter, **options),
        "the same again": GridSearchCV(learner, grid, cv=splitter, **options),
    }.items():
        seconds = time_call(search.fit, X, y)[1]
        if (key := str(search.best_params_)) not in scores:
            model = clone(learner).set_params(**search.best_params_).fit(X, y)
            scores[key] = model.score(data.X_test, data.y_test)
        yield {"search": name, "seconds": seconds, "test score": scores[key], "parameters": key}


def main(data_dir):
    warnings.simplefilter("ignore")
    for name, learner, grid in CASES:
        records = compare_searches(load_dataset(name, data_dir, 24_000), learner, grid)
        print_table(f"{type(learner).__name__} on {name}", records)
