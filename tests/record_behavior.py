"""Record the results of every public estimator, or compare them bit for bit with a recording.

Use it around a change that must not alter results. Both runs need the same machine and libraries::

    python tests/record_behavior.py record before.pickle
    python tests/record_behavior.py compare before.pickle [--match REGEX]
"""

import argparse
import pickle
import re
import sys
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context, datasets
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, scale
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import skteach
from skteach import TeachingSetRegressor, TeachingSetSampler, TeachingSetSelector

OUTPUT_METHODS = ("predict", "decision_function", "predict_proba", "transform")


@cache
def make_input(name):
    rng, classify = np.random.default_rng(0), partial(datasets.make_classification, random_state=0)
    match name:
        case "moons":
            return datasets.make_moons(3000, noise=0.2, random_state=0)
        case "large":
            return datasets.make_moons(130_000, noise=0.15, random_state=0)
        case "tiny":
            return classify(40, 4)
        case "separable":
            return datasets.make_blobs(80, centers=[[-3, 0], [3, 0]], random_state=0)
        case "noisy":
            return classify(7000, 10, n_informative=6, flip_y=0.2)
        case "imbalanced":
            return classify(4000, 8, n_informative=5, weights=[0.9])
        case "multiclass":
            return classify(4000, 10, n_informative=7, n_classes=4, class_sep=1.5)
        case "digits":
            X, y = datasets.load_digits(return_X_y=True)
            return X / 16, y
        case "sorted":
            X, y = make_input("multiclass")
            return X[np.argsort(y, kind="stable")], np.sort(y)
        case "drift":
            X, y = classify(4000, 6, n_informative=4, n_clusters_per_class=1, class_sep=2)
            return X.astype(np.float32), np.r_[y[:2000], 1 - y[2000:]]
        case "sparse":
            X = sparse.random_array((2500, 1500), density=0.01, format="csr", rng=rng)
            return X, (X @ rng.normal(size=1500) > 0).astype(int)
        case "frame":
            X, y = make_input("moons")
            towns = [f"town {number}" for number in rng.zipf(1.8, len(X)).clip(max=60)]
            frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "town": towns})
            return frame, np.array(["no", "yes"])[y]
        case "text":
            y = rng.integers(0, 2, 1000)
            return [" ".join(f"w{i}" for i in rng.integers(0, 40, 8) + 12 * k) for k in y], y
        case "kernel":
            X, y = make_input("moons")
            return rbf_kernel(X[:900]), y[:900]
        case "friedman":
            X, y = datasets.make_friedman1(4000, 6, noise=1, random_state=0)
            return scale(X), scale(y)
        case "sorted_target":
            X, y = make_input("friedman")
            return X[np.argsort(y)], np.sort(y)


def describe_model(model, X):
    """Return the fitted attributes and outputs, without timings and nested estimators."""
    attributes = {
        name: value
        for name, value in vars(model).items()
        if name.endswith("_") and not name.startswith("_") and name != "estimator_"
    }
    history = {key: values for key, values in model.history_.items() if "time" not in key}
    learner = getattr(model, "estimator_", None)
    coefficients = {name: getattr(learner, name, None) for name in ("coef_", "dual_coef_")}
    predictor = model if hasattr(model, "predict") else learner
    methods = [name for name in OUTPUT_METHODS if hasattr(predictor, name)]
    outputs = {name: getattr(predictor, name)(X[:300]) for name in methods}
    return coefficients | attributes | {"history_": history} | outputs


def run_case(model, input_name, method="fit", *, weighted=False, chunk_size=None, **config):
    """Yield a description after each call. Between calls, the model is pickled and loaded."""
    X, y = make_input(input_name)
    model, n_samples = clone(model).set_params(random_state=0), len(y)
    weights = np.random.default_rng(0).integers(0, 4, n_samples) if weighted else None
    if method == "partial_fit":
        parts = [slice(start, start + chunk_size) for start in range(0, n_samples, chunk_size)]
        parts = parts[:400]
    elif model.warm_start:
        parts = [slice(int(fraction * n_samples)) for fraction in (0.4, 0.45, 1)]
    else:
        parts = [slice(None)]
    params = {"classes": np.unique(y)} if method == "partial_fit" and is_classifier(model) else {}
    for index, part in enumerate(parts):
        params |= {"sample_weight": weights[part]} if weighted else {}
        with config_context(**config):
            result = getattr(model, method)(X[part], y[part], **params)
        if method == "fit_resample":
            yield result[1]
        if index % (1 + len(parts) // 8) == 0 or part is parts[-1]:
            model = pickle.loads(pickle.dumps(model))
            yield describe_model(model, X)


def list_selection_cases():
    selector, regressor, sampler = TeachingSetSelector, TeachingSetRegressor, TeachingSetSampler
    logistic, neighbors, tree = LogisticRegression(), KNeighborsClassifier(), DecisionTreeClassifier
    forest, balanced = RandomForestClassifier(8), SVC(class_weight="balanced")
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    for name in ("moons", "tiny", "noisy", "imbalanced", "multiclass", "digits", "sparse"):
        for model in selector(), selector(logistic), selector(SVC(), strategy="support"):
            yield model, name, {}
    for learner in neighbors, forest, tree(min_samples_leaf=30), RidgeClassifier(), GaussianNB():
        yield selector(learner), "noisy", {}
    for learner in SVC(kernel="poly", degree=2), SVC(kernel="linear"), SVC(kernel="sigmoid"):
        yield selector(learner, strategy="support"), "moons", {"weighted": True}
    for settings in [
        {"strategy": "set_cover"},
        {"strategy": "set_cover", "reference": "full", "log_n_hypotheses": 3, "scoring": "f1"},
        {"strategy": "set_cover", "warm_start": True, "max_samples": 200},
        {"strategy": "support", "max_samples": 150},
        {"strategy": "support", "max_iter": 3},
        {"strategy": "support", "max_time": 1e4},
        {"strategy": "support", "warm_start": True},
        {"tol": 0, "max_samples": 0.05},
        {"tol": 0, "reference": 0.95},
        {"tol": 1e-9},
        {"tol": 0.03, "warm_start": True},
        {"tol": 1e-9, "warm_start": True},
        {"max_iter": 4},
        {"max_samples": 30},
        {"max_time": 1e4, "n_jobs": 2},
        {"scoring": ["average_precision", "f1", "roc_auc", "accuracy"]},
        {"scoring": "neg_log_loss", "tol": 0.05},
        {"reference": "full", "calibrate": False},
        {"reference": 0.9},
        {"reference": neighbors},
        {"reference": neighbors, "labels": "reference"},
        {"reference": "full", "labels": "reference"},
    ]:
        yield selector(SVC(), **settings), "moons", {"method": "fit_resample"}
    for learner in balanced, LogisticRegression(class_weight="balanced"):
        yield selector(learner), "imbalanced", {"weighted": True}
        yield selector(learner), "imbalanced", {"method": "partial_fit", "chunk_size": 1500}
    yield selector(balanced, strategy="support"), "multiclass", {}
    yield selector(SVC(decision_function_shape="ovo"), scoring="roc_auc_ovr"), "multiclass", {}
    yield selector(SVC(kernel="linear", C=100), strategy="disagreement"), "separable", {}
    yield selector(KNeighborsClassifier(1), strategy="set_cover"), "digits", {}
    yield selector(max_samples=12), "tiny", {}
    yield selector(), "large", {}
    yield selector(logistic), "large", {}
    yield selector(SVC(kernel="precomputed")), "kernel", {}
    yield selector(make_pipeline(TfidfVectorizer(), logistic)), "text", {}
    yield selector(make_pipeline(StandardScaler(), SVC()), strategy="support"), "noisy", {}
    for method in ("fit", "partial_fit"):
        options = {"method": method, "chunk_size": 1000}
        yield selector(make_pipeline(encoder, SVC())), "frame", options
        yield selector(forest), "multiclass", options | {"weighted": True}
        yield regressor(), "friedman", options
    yield selector(tol=0.03), "moons", {"method": "partial_fit", "chunk_size": 130}
    yield selector(max_samples=100), "noisy", {"method": "partial_fit", "chunk_size": 2000}
    yield selector(tol=0), "moons", {"method": "partial_fit", "chunk_size": 1000}
    yield sampler(SVC()), "multiclass", {"method": "fit_resample"}
    yield sampler(Ridge()), "friedman", {"method": "fit_resample"}
    for model in [
        regressor(Ridge(), warm_start=True),
        regressor(KNeighborsRegressor(), scoring=["neg_mean_absolute_error", "r2"]),
        regressor(SVR(), strategy="support"),
        regressor(Ridge(), reference=SVR(), labels="reference"),
        regressor(Ridge(), tol=0, max_samples=200),
    ]:
        yield model, "friedman", {"weighted": not hasattr(model.estimator, "n_neighbors")}
    yield regressor(GaussianProcessRegressor(alpha=0.1)), "friedman", {"working_memory": 8}


def list_iterative_cases():
    names = [name for name in skteach.__all__ if "SGD" in name]
    stream = {"method": "partial_fit"}
    for name in names:
        kind = getattr(skteach, name)
        inputs = ["friedman", "sorted_target"]
        if is_classifier(kind()):
            inputs = ["noisy", "digits", "sparse", "sorted", "drift"]
        for input_name in inputs:
            yield kind(max_iter=600), input_name, {}
            for chunk_size in (1, 25, 700):
                yield kind(), input_name, stream | {"chunk_size": chunk_size}
        variants = [
            {"teaching": "random"},
            {"batch_size": 3, "n_candidates": 50, "fit_intercept": False},
            {"eta0": 0.01, "tol": 0, "n_candidates": None, "warm_start": True},
        ]
        if "Omniscient" in name:
            variants += [{"teaching": each} for each in ("rescaled", "combination", "synthesis")]
            variants += [{"teaching": "synthesis", "radius": 3}]
        else:
            variants += [{"teacher_features": PCA(4)}]
        if "Imitation" in name:
            variants += [{"teacher_features": PCA(), "eta_v": 0.01}]
        if is_classifier(kind()):
            variants += [{"loss": "hinge", "class_weight": "balanced"}]
            variants += [{"target": LogisticRegression()}]
        else:
            variants += [{"target": (np.ones(6), 0.5)}]
        for settings in variants:
            model = kind(max_iter=300, **settings)
            yield model, inputs[0], {"weighted": "batch_size" in settings}
            yield model, inputs[0], stream | {"chunk_size": 200, "weighted": "loss" in settings}
    yield skteach.OmniscientTeacherSGD(), "large", {}
    yield skteach.OmniscientTeacherSGD("hinge"), "digits", stream | {"chunk_size": 10}


def run_evaluation(model, input_name):
    X, y = make_input(input_name)
    model = clone(model).set_params(random_state=0)
    results = skteach.evaluate_shrinkage(model, X, y, cv=2, random_state=0)
    yield {name: values for name, values in results.items() if "time" not in name}
    display = skteach.TeachingCurveDisplay.from_estimator(model.fit(X, y), X, y)
    yield display.values, display.random_sizes, display.random_scores, display.full_score


def list_cases():
    """Yield each case's name, and a function that runs it."""
    for group, cases in ("selection", list_selection_cases), ("iterative", list_iterative_cases):
        for index, (model, input_name, options) in enumerate(cases()):
            name = f"{group} {index} {input_name} {' '.join(repr(model).split())} {options}"
            yield name, partial(run_case, model, input_name, **options)
    for model, input_name in [
        (TeachingSetSelector(scoring="neg_log_loss", tol=0.05), "moons"),
        (TeachingSetSelector(LogisticRegression(class_weight="balanced")), "imbalanced"),
        (TeachingSetSelector(strategy="set_cover"), "kernel"),
        (TeachingSetRegressor(Ridge()), "friedman"),
    ]:
        yield f"evaluation {input_name}", partial(run_evaluation, model, input_name)


def densify(value):
    """Return `value` with dense arrays in place of sparse ones, at any depth."""
    if isinstance(value, dict):
        return {name: densify(each) for name, each in value.items()}
    return value.toarray() if sparse.issparse(value) else value


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--match", default="", help="run only the cases whose names match")
    arguments = parser.parse_args()
    is_recording = arguments.action == "record"
    expected = {} if is_recording else pickle.loads(arguments.path.read_bytes())
    actual, n_different = {}, 0
    threadpool_limits(1)
    for name, run in list_cases():
        if not re.search(arguments.match, name):
            continue
        with warnings.catch_warnings(record=True, action="always") as caught:
            results = [densify(each) for each in run()]
        actual[name] = results, [each.category.__name__ for each in caught]
        try:
            np.testing.assert_equal(actual[name], actual[name] if is_recording else expected[name])
        except AssertionError as error:
            n_different += 1
            print(name, str(error)[:400], sep="\n", flush=True)
    if is_recording:
        arguments.path.write_bytes(pickle.dumps(actual))
    print(f"{len(actual)} cases, {n_different} different")
    sys.exit(bool(n_different))


if __name__ == "__main__":
    main()
