"""The selector with a linear SVC on unscaled features, versus plain SVC and intelex."""

import multiprocessing
from contextlib import suppress

import numpy as np
from common import load_dataset, print_table, time_call
from sklearn.svm import SVC
from sklearnex.svm import SVC as IntelSVC

from skteach import TeachingSetSelector

DATASETS = ["spam", "ada", "magic"]
TIMEOUT_SECONDS = 60
MODELS = {
    "SVC": SVC(kernel="linear"),
    "intelex": IntelSVC(kernel="linear"),
    "support": TeachingSetSelector(SVC(kernel="linear"), strategy="support", n_jobs=2),
    "default": TeachingSetSelector(SVC(kernel="linear"), n_jobs=2, random_state=0),
}


def evaluate_model(name, data):
    """Return the fit time, the test accuracy and the primal SVM objective of ``MODELS[name]``."""
    model, seconds = time_call(MODELS[name].fit, *data[:2])
    signs = np.where(data.y_train == model.classes_[1], 1, -1)
    hinge_losses = np.maximum(1 - signs * (data.X_train @ model.coef_[0] + model.intercept_), 0)
    objective = hinge_losses.sum() + np.sum(model.coef_**2) / 2
    return {"seconds": seconds, "accuracy": model.score(*data[2:]), "objective": f"{objective:.1f}"}


def main(data_dir):
    for dataset in DATASETS:
        records = [{"model": name} for name in MODELS]
        for record in records:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                result = pool.apply_async(
                    evaluate_model, (record["model"], load_dataset(dataset, data_dir, raw=True))
                )
                with suppress(multiprocessing.TimeoutError):
                    record |= result.get(TIMEOUT_SECONDS)
        print_table(
            f"{dataset}. Results are empty if the fit timed out after {TIMEOUT_SECONDS} s", records
        )
