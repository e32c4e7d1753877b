"""The default selector with six learners on thirteen data sets, without and with ``reweight``."""

import warnings

import numpy as np
import pandas as pd
from common import load_dataset, print_table, time_call
from lightgbm import LGBMClassifier
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from skteach import TeachingSetSelector

LEARNERS = {
    "svc": SVC(),
    "logistic": LogisticRegression(max_iter=200),
    "knn": KNeighborsClassifier(),
    "forest": RandomForestClassifier(30),
    "lgbm": LGBMClassifier(verbose=-1),
    "tree": DecisionTreeClassifier(min_samples_leaf=50),
}
LARGE_DATASETS = ["letter", "magic", "chess", "diamond_cut", "movies", "flights", "ijcnn1", "bank"]
SMALL_DATASETS = ["spam", "ada", "wine", "optdigits", "phoneme"]
MAX_SAMPLES = 24_000
MAX_TEST_SAMPLES = 12_000
EXCLUDED_CASES = {("letter", "lgbm"), ("chess", "lgbm")}  # Excluded to limit the run time.


def evaluate_refit(learner, data, indices, seed, **fit_params):
    """Fit on `indices`, and return a mask of correct test predictions and the mean ROC AUC."""
    model = clone(learner)
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    if isinstance(model, SVC) and len(indices) == len(data.y_train):  # The same model, but faster.
        model = TeachingSetSelector(model, strategy="support", calibrate=False)
    model.fit(data.X_train[indices], data.y_train[indices], **fit_params)
    scores = (getattr(model, "predict_proba", None) or model.decision_function)(data.X_test)
    scores = np.c_[-scores, scores] if scores.ndim == 1 else scores
    class_aucs = [
        roc_auc_score(data.y_test == label, class_scores)
        for label, class_scores in zip(model.classes_, scores.T, strict=True)
        if np.sum(data.y_test == label) >= 30
    ]
    return model.predict(data.X_test) == data.y_test, np.mean(class_aucs)


def compute_losses(learner, data, indices, seed, **fit_params):
    """Return the accuracy and AUC losses of a fit on `indices`, relative to all samples."""
    is_correct_full, full_auc = evaluate_refit(learner, data, np.arange(len(data.y_train)), seed)
    is_correct, auc = evaluate_refit(learner, data, indices, seed, **fit_params)
    differences = is_correct_full.astype(int) - is_correct
    return {
        "loss": differences.mean(),
        "auc loss": full_auc - auc,
        "test std": differences.std() / len(differences) ** 0.5,
    }


def evaluate_selector(learner, data, seed, reweight=False):
    data = data._replace(
        X_test=data.X_test[:MAX_TEST_SAMPLES], y_test=data.y_test[:MAX_TEST_SAMPLES]
    )
    selector = TeachingSetSelector(learner, reweight=reweight, n_jobs=2, random_state=seed)
    _, seconds = time_call(selector.fit, data.X_train, data.y_train)
    indices = selector.sample_indices_
    fit_params = {"sample_weight": selector.sample_weight_} if reweight else {}
    return {
        "samples": len(indices),
        "fraction": len(indices) / len(data.y_train),
        "seconds": seconds,
        "estimate": selector.loss_estimate_,
        "std": selector.loss_std_,
    } | compute_losses(learner, data, indices, seed, **fit_params)


def print_report(runs):
    runs = pd.DataFrame(runs)
    cases = runs.groupby(["dataset", "learner"], sort=False).mean()
    cases["max loss"] = cases[["loss", "auc loss"]].max(axis=1)
    columns = ["samples", "fraction", "loss", "auc loss", "estimate", "seconds"]
    print_table("Means over the seeds", cases[columns].reset_index().round(4))

    def summarize_cases(name, group):
        return {
            "cases": name,
            "fraction": gmean(group["fraction"]),
            "loss": group["loss"].mean(),
            "auc loss": group["auc loss"].mean(),
            "within 0.01": f"{(group['max loss'] <= 0.01).sum()} of {len(group)}",
            "max loss": group["max loss"].max(),
            "seconds": gmean(group["seconds"]),
        }

    datasets, learners = (cases.index.get_level_values(level) for level in (0, 1))
    masks = {
        "large": datasets.isin(LARGE_DATASETS),
        "small": datasets.isin(SMALL_DATASETS),
        "not svc": learners != "svc",
    }
    masks |= {name: learners == name for name in learners.unique()}
    print_table(
        "Geometric means of fractions and times, arithmetic means of losses",
        [summarize_cases(name, cases[mask].round(5)) for name, mask in masks.items() if mask.any()],
    )
    runs = runs[runs["fraction"] < 1]
    estimate_errors = runs["loss"] - runs["estimate"]
    is_covered = estimate_errors.abs() <= 2 * np.hypot(runs["std"], runs["test std"])
    print(
        "In runs that dropped samples, test loss minus loss_estimate_ has mean "
        f"{estimate_errors.mean():.4f} and mean absolute value {estimate_errors.abs().mean():.4f}. "
        "It is within two standard errors in "
        f"{is_covered.mean():.0%} of {len(runs)} runs."
    )


def main(data_dir):
    warnings.simplefilter("ignore")
    for reweight in (False, True):
        print(f"\nreweight={reweight}")
        print_report(
            {"dataset": dataset, "learner": name}
            | evaluate_selector(
                learner, load_dataset(dataset, data_dir, MAX_SAMPLES), seed, reweight
            )
            for dataset in LARGE_DATASETS + SMALL_DATASETS
            for name, learner in LEARNERS.items()
            if (dataset, name) not in EXCLUDED_CASES and not (reweight and name == "knn")
            for seed in range(3)
        )
