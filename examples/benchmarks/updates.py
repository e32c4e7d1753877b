"""Calibrated probabilities of an SVC, warm starts, and ``partial_fit``."""

import warnings

import numpy as np
from common import load_dataset, print_table, time_call
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.svm import SVC
from sklearnex.svm import SVC as IntelSVC
from wide import LEARNERS

from skteach import TeachingSetSelector


def make_selector(learner, **params):
    return TeachingSetSelector(learner, n_jobs=2, random_state=0, **params)


def evaluate_probabilities(dataset, data):
    # intelex's SVC fits the same model as scikit-learn's, several times faster.
    models = {"calibrated SVC": CalibratedClassifierCV(IntelSVC(), ensemble=False)}
    models |= {name: make_selector(SVC(), strategy=name) for name in ("adaptive", "support")}
    record = {"dataset": dataset}
    for name, model in models.items():
        seconds = time_call(model.fit, *data[:2])[1]
        record |= {
            name: log_loss(data.y_test, model.predict_proba(data.X_test)),
            f"{name}, s": seconds,
        }
    uncalibrated = make_selector(SVC(), strategy="support", calibrate=False)
    return record | {"uncalibrated support, s": time_call(uncalibrated.fit, *data[:2])[1]}


def evaluate_warm_start(dataset, name, data):
    n_old, test = len(data.y_train) * 10 // 11, data[2:]
    warm_selector = make_selector(LEARNERS[name], warm_start=True).fit(
        data.X_train[:n_old], data.y_train[:n_old]
    )
    cold_selector = clone(warm_selector)
    record = {"dataset": dataset, "learner": name}
    record |= {
        "cold": time_call(cold_selector.fit, *data[:2])[1],
        "warm": time_call(warm_selector.fit, *data[:2])[1],
    }
    full_model = (
        make_selector(SVC(), strategy="support") if name == "svc" else clone(LEARNERS[name])
    )
    full_score = full_model.fit(*data[:2]).score(*test)
    return record | {
        "cold loss": full_score - cold_selector.score(*test),
        "warm loss": full_score - warm_selector.score(*test),
    }


def evaluate_partial_fit(name, data):
    batch_selector, stream_selector = make_selector(LEARNERS[name]), make_selector(LEARNERS[name])
    record = {"learner": name}
    chunks = zip(np.array_split(data.X_train, 10), np.array_split(data.y_train, 10), strict=True)
    record["fit, s"] = time_call(batch_selector.fit, *data[:2])[1]
    record["chunks, s"] = sum(time_call(stream_selector.partial_fit, *chunk)[1] for chunk in chunks)
    for label, model in (("fit", batch_selector), ("chunks", stream_selector)):
        record[f"{label} samples"] = len(model.sample_indices_)
        record[label] = model.score(*data[2:])
        record[f"{label} auc"] = roc_auc_score(data.y_test, model.predict_proba(data.X_test)[:, 1])
    return record


def main(data_dir):
    warnings.simplefilter("ignore")
    records = [
        evaluate_probabilities(dataset, load_dataset(dataset, data_dir))
        for dataset in ("magic", "letter", "diamond_cut")
    ]
    print_table("Log loss and fit time in seconds, with SVC()", records)
    records = [
        evaluate_warm_start(dataset, name, load_dataset(dataset, data_dir, 24_000))
        for dataset in ("magic", "letter", "diamond_cut", "flights")
        for name in ("svc", "forest", "logistic")
    ]
    print_table("Fit time in seconds and accuracy loss, after adding 10% more samples", records)
    records = [
        evaluate_partial_fit(name, load_dataset("flights", data_dir))
        for name in ("svc", "forest", "logistic")
    ]
    print_table("All of flights, in one fit and in ten chunks", records)
