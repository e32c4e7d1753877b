"""The size of the set on which a plain refit gives the exact SVM, and the time to find it."""

import numpy as np
from common import load_dataset, print_table, time_call
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skteach import TeachingSetSampler

DATASETS = ["magic", "letter", "ijcnn1", "bank"]
N_SAMPLES = 10_000
LEARNERS = {
    "plain": SVC(),
    "balanced": SVC(class_weight="balanced"),
    "scaler": make_pipeline(StandardScaler(), SVC()),
}


def evaluate_refit(learner, X, y):
    sampler = TeachingSetSampler(learner, strategy="support", random_state=0)
    record = {
        "fit": time_call(sampler.fit, X, y)[1],
        "support vectors": len(sampler.sample_indices_),
    }
    subset, record["fit_resample"] = time_call(sampler.fit_resample, X, y)
    is_equal = clone(learner).fit(*subset).predict(X) == clone(learner).fit(X, y).predict(X)
    return record | {"samples": len(subset[1]), "agreement": np.mean(is_equal)}


def main(data_dir):
    TeachingSetSampler(strategy="support").fit(*load_dataset("magic", data_dir, 4000)[:2])
    records = [
        {"data": dataset, "learner": name}
        | evaluate_refit(learner, *load_dataset(dataset, data_dir, N_SAMPLES)[:2])
        for dataset in DATASETS
        for name, learner in LEARNERS.items()
    ]
    print_table(f"A plain refit, {N_SAMPLES} samples, seconds", records)
