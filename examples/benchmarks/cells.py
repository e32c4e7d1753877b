"""Subset size and accuracy loss for seven (data set, learner) cases, and harder variants."""

import numpy as np
from common import Split, load_dataset, print_table, time_call
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, recall_score
from sklearn.svm import SVC
from sklearn.utils import resample

from skteach import TeachingSetSelector

FOREST = RandomForestClassifier(30, random_state=0)
# The learner, and the size at which a random subset scores within 0.01 of all samples.
CASES = {
    "letter / svc": (SVC(C=10), 10_400),
    "magic / svc": (SVC(), 3_400),
    "spam / svc": (SVC(), 1_800),
    "shuttle / svc": (SVC(C=10), 180),
    "magic / logistic": (LogisticRegression(max_iter=200), 190),
    "magic / forest": (FOREST, 4_800),
    "letter / forest": (FOREST, 11_600),
}


def load_case(name, data_dir):
    """Return the learner and the data set of the case `name`."""
    return CASES[name][0], load_dataset(name.split()[0], data_dir)


def score_refit(learner, data, indices=slice(None)):
    """Return the test accuracy of a clone of `learner` fitted on the samples at `indices`."""
    model = clone(learner).fit(data.X_train[indices], data.y_train[indices])
    return model.score(data.X_test, data.y_test)


def draw_random_indices(data, n_samples, seed=0):
    """Return the indices of a stratified random subset."""
    indices = np.arange(len(data.y_train))
    return resample(
        indices, n_samples=n_samples, replace=False, stratify=data.y_train, random_state=seed
    )


def fit_selectors(learner, data, n_seeds=3, **params):
    """Return a selector for each seed, after ``fit_resample``."""
    selectors = [
        TeachingSetSelector(learner, n_jobs=2, random_state=seed, **params)
        for seed in range(n_seeds)
    ]
    for selector in selectors:
        selector.fit_resample(data.X_train, data.y_train)
    return selectors


def evaluate_selection(learner, data, **params):
    """Compare the teaching set with all samples, and with a random subset of the same size."""
    selectors, seconds = time_call(fit_selectors, learner, data, **params)
    subsets = [selector.sample_indices_ for selector in selectors]
    full_score = score_refit(learner, data)
    losses = [full_score - score_refit(learner, data, indices) for indices in subsets]
    random_scores = [
        score_refit(learner, data, draw_random_indices(data, len(subsets[i]), i))
        for i in range(len(subsets))
    ]
    mean_size = np.mean([len(indices) for indices in subsets])
    return {
        "full": full_score,
        "samples": round(mean_size),
        "fraction": mean_size / len(data.y_train),
        "loss": np.mean(losses),
        "max loss": max(losses),
        "random subset loss": full_score - np.mean(random_scores),
        "seconds": seconds / len(subsets),
        "stop": "/".join(sorted({selector.stop_reason_ for selector in selectors})),
    }


def flip_labels(data, fraction):
    rng = np.random.default_rng(0)
    classes, codes = np.unique(data.y_train, return_inverse=True)
    shifts = rng.integers(1, len(classes), len(codes)) * (rng.random(len(codes)) < fraction)
    return data._replace(y_train=classes[(codes + shifts) % len(classes)])


def evaluate_rare_classes(name, learner, data):
    classes, counts = np.unique(data.y_test, return_counts=True)

    def compute_balanced_accuracy(model):
        predicted = model.predict(data.X_test)
        return recall_score(data.y_test, predicted, labels=classes[counts >= 30], average="macro")

    selectors = fit_selectors(learner, data, n_seeds=5)
    return {
        "task": name,
        "full": compute_balanced_accuracy(clone(learner).fit(data.X_train, data.y_train)),
        "selector": np.mean([compute_balanced_accuracy(selector) for selector in selectors]),
        "samples": round(np.mean([len(selector.sample_indices_) for selector in selectors])),
        "has all classes": all(
            set(data.y_train[selector.sample_indices_]) == set(data.y_train)
            for selector in selectors
        ),
    }


def evaluate_probabilities(name, data_dir):
    learner, data = load_case(name, data_dir)

    def compute_mean_log_loss(models):
        return np.mean(
            [log_loss(data.y_test, model.predict_proba(data.X_test)) for model in models]
        )

    selectors = fit_selectors(learner, data)
    return {
        "case": name,
        "full": compute_mean_log_loss([clone(learner).fit(data.X_train, data.y_train)]),
        "selector": compute_mean_log_loss(selectors),
        "uncalibrated": compute_mean_log_loss([selector.estimator_ for selector in selectors]),
    }


def main(data_dir):
    records = [{"case": name} | evaluate_selection(*load_case(name, data_dir)) for name in CASES]
    print_table("Defaults, three seeds", records)
    fractions = [record["fraction"] for record in records]
    print(
        f"Geometric mean fraction: {gmean(fractions):.2%}; "
        f"of the SVC cases: {gmean(fractions[:4]):.2%}"
    )

    records = [
        {"case": name}
        | evaluate_selection(*load_case(name, data_dir), max_samples=int(random_subset_size / 3.5))
        for name, (_, random_subset_size) in CASES.items()
    ]
    print_table("max_samples = required random subset size / 3.5, three seeds", records)
    print(f"Mean loss: {np.mean([record['loss'] for record in records]):.4f}")

    paper_params = {"strategy": "set_cover", "reference": "full", "n_seeds": 1}
    print_table(
        "set_cover with reference='full', one seed",
        [
            {"case": name} | evaluate_selection(*load_case(name, data_dir), **paper_params)
            for name in CASES
        ],
    )

    records = []
    for name in ("letter / svc", "spam / svc"):
        learner, data = load_case(name, data_dir)
        for fraction in (0.1, 0.2):
            noisy_data = flip_labels(data, fraction)
            records.append(
                {"case": name, "flipped": fraction} | evaluate_selection(learner, noisy_data)
            )
    print_table("Flipped training labels, three seeds", records)

    X, y = make_classification(
        40_000, n_informative=5, weights=[0.99], flip_y=0, class_sep=1.5, random_state=0
    )
    imbalanced_data = Split(X[:20_000], y[:20_000], X[20_000:], y[20_000:])
    print_table(
        "Balanced accuracy over classes with at least 30 test samples, five seeds",
        [
            evaluate_rare_classes("shuttle / svc", *load_case("shuttle / svc", data_dir)),
            evaluate_rare_classes("1% positives / svc", SVC(), imbalanced_data),
            evaluate_rare_classes("1% positives / logistic", LogisticRegression(), imbalanced_data),
            evaluate_rare_classes(
                "1% positives / balanced svc", SVC(class_weight="balanced"), imbalanced_data
            ),
        ],
    )
    print_table(
        "Test log loss, three seeds",
        [evaluate_probabilities(name, data_dir) for name in ("magic / logistic", "magic / forest")],
    )
