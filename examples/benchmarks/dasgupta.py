"""The theorems and SVM experiments of Dasgupta et al., "Teaching a Black-Box Learner" (2019).

The paper runs its Figure 1 with delta = 0.1, until the accuracy is within 0.01 of a fit on all
samples. It does not give N, the SVM parameters or the noise levels, so this script chooses them.
"""

import math
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from common import load_dataset, print_table, save_figure, time_call
from sklearn.base import clone
from sklearn.datasets import make_circles, make_moons
from sklearn.frozen import FrozenEstimator
from sklearn.svm import SVC

from skteach import TeachingCurveDisplay, TeachingSetDisplay, TeachingSetSelector
from skteach.datasets import ThresholdClassifier, make_mixtures

N_SAMPLES = 4000
N_SEEDS = 5
TOL = 0.01
# Each entry is (generator, noise of the separable variant, noise of the overlapping variant).
SHAPES = {
    "moons": (make_moons, 0.1, 0.3),
    "circles": (partial(make_circles, factor=0.5), 0.05, 0.2),
    "mixtures": (make_mixtures, 0.15, 0.45),
}
KERNELS = {
    "linear": SVC(kernel="linear"),
    "quadratic": SVC(kernel="poly", degree=2, coef0=1),
    "rbf": SVC(),
}


def make_paper_selector(learner, full_model, random_state=0, **params):
    """Return a selector with the paper's settings, and `full_model` as its reference."""
    return TeachingSetSelector(
        learner,
        strategy="set_cover",
        reference=FrozenEstimator(full_model),
        delta=0.1,
        tol=TOL,
        random_state=random_state,
        **params,
    )


def get_table_1_counts(selector, support_indices):
    """Return the three counts of the paper's Table 1, and the number of fits."""
    selected_indices = selector.sample_indices_
    return {
        "support": len(support_indices),
        "selected": len(selected_indices),
        "both": len(np.intersect1d(selected_indices, support_indices)),
        "fits": selector.n_iter_,
    }


def benchmark_thresholds(m=1000, delta=0.1):
    """Check Theorems 3 and 7 on `m` samples: t = 2, m + 1 threshold hypotheses and theta = 2."""
    X = np.arange(m)[:, np.newaxis]
    y = X[:, 0] >= m // 3
    log_n = math.log(m + 1)
    bounds = {
        "set_cover": (1 + 2 * math.log2(2 * m)) * (log_n - math.log(delta)),
        "disagreement": 2 + 2 * math.log(m) * (log_n + math.log(m)),
    }
    records = []
    for strategy, bound in bounds.items():
        selector = TeachingSetSelector(
            ThresholdClassifier(), strategy=strategy, tol=0, delta=delta, log_n_hypotheses=log_n
        )
        runs = [clone(selector).set_params(random_state=seed).fit(X, y) for seed in range(N_SEEDS)]
        records.append(
            {
                "strategy": strategy,
                "mean selected": np.mean([len(run.sample_indices_) for run in runs]),
                "bound": bound,
                "max rounds": max(run.n_iter_ for run in runs),
                "min accuracy": min(run.score(X, y) for run in runs),
            }
        )
    print_table(f"Thresholds on {m} samples: {N_SEEDS} seeds", records)


def find_random_subset_size(X, y, learner, goal, seed):
    """Return the first random subset size that scores at least `goal`, in increments of 25%."""
    order = np.random.default_rng(seed).permutation(len(y))
    size = 2
    while size < len(y):
        indices = order[:size]
        if np.ptp(y[indices]) and clone(learner).fit(X[indices], y[indices]).score(X, y) >= goal:
            return size
        size = math.ceil(1.25 * size)
    return len(y)


def evaluate_2d_dataset(X, y, learner, axes):
    """Return the median results over N_SEEDS runs, and plot the first run on `axes`."""
    full_model = clone(learner).fit(X, y)
    runs = [make_paper_selector(learner, full_model, seed).fit(X, y) for seed in range(N_SEEDS)]
    TeachingSetDisplay.from_estimator(runs[0], X, y, ax=axes[0])
    TeachingCurveDisplay.from_estimator(runs[0], X, y, random_state=0, ax=axes[1])
    goal = full_model.score(X, y) - TOL
    results = [
        get_table_1_counts(run, full_model.support_)
        | {
            "random subset size": find_random_subset_size(X, y, learner, goal, seed),
            "accuracy": run.score(X, y),
        }
        for seed, run in enumerate(runs)
    ]
    sizes = [result["selected"] for result in results]
    return {name: np.median([result[name] for result in results]) for name in results[0]} | {
        "full accuracy": full_model.score(X, y),
        "size range": f"{min(sizes)}-{max(sizes)}",
        "at goal": sum(run.stop_reason_ == "goal" for run in runs),
    }


def benchmark_synthetic_data():
    """Reproduce Figures 2 to 20."""
    records = []
    for shape, (make_dataset, *noises) in SHAPES.items():
        for kind, noise in zip(("separable", "overlapping"), noises, strict=True):
            X, y = make_dataset(N_SAMPLES, noise=noise, random_state=0)
            figure, axes = plt.subplots(2, len(KERNELS), figsize=(16, 9), layout="constrained")
            for column_axes, (kernel, learner) in zip(axes.T, KERNELS.items(), strict=True):
                column_axes[0].set_title(f"{shape}, {kind}, {kernel} kernel")
                setting = {"data": shape, "classes": kind, "kernel": kernel}
                records.append(setting | evaluate_2d_dataset(X, y, learner, column_axes))
            save_figure(figure, f"dasgupta_{shape}_{kind}")
    print_table(
        f"Synthetic data: medians of {N_SEEDS} seeds (paper: moons in 19 samples and 5 fits)",
        records,
    )


def benchmark_hypothesis_counts():
    """Vary ln N, which the paper omits, to compare with its 19 samples in 5 fits on moons."""
    make_dataset, noise, _ = SHAPES["moons"]
    X, y = make_dataset(N_SAMPLES, noise=noise, random_state=0)
    full_model = SVC().fit(X, y)
    records = []
    for log_n in (0, 2, None, 30):
        runs = [
            make_paper_selector(SVC(), full_model, seed, log_n_hypotheses=log_n).fit(X, y)
            for seed in range(4 * N_SEEDS)
        ]
        sizes = [len(run.sample_indices_) for run in runs]
        records.append(
            {
                "ln N": "default" if log_n is None else log_n,
                "selected": np.median(sizes),
                "size range": f"{min(sizes)}-{max(sizes)}",
                "fits": np.median([run.n_iter_ for run in runs]),
            }
        )
    print_table(f"Separable moons, rbf kernel: medians of {4 * N_SEEDS} seeds", records)


def benchmark_mnist(data_dir):
    """Reproduce Table 1 and Figure 21(a), with gamma="scale" and the 2019 default, "auto"."""
    X, y, X_test, y_test = load_dataset("mnist", data_dir)
    support_records = [{"gamma": "(paper)", "support vectors": 32_320}]
    records = [{"gamma": "(paper)", "support": 32_320, "selected": 4_445, "both": 4_357}]
    figure, ax = plt.subplots(layout="constrained")
    # With gamma="auto" accuracy increases slowly, so limit that run to twice the paper's size.
    for gamma, max_samples, log_ns in (("scale", None, (None, 100)), ("auto", 2 * 4_445, (100,))):
        learner = SVC(kernel="poly", degree=2, gamma=gamma)
        # This gives the exact SVM on all samples, much faster than SVC.fit.
        full_model = TeachingSetSelector(learner, strategy="support", random_state=0).fit(X, y)
        support_indices = full_model.sample_indices_[full_model.estimator_.support_]
        full_accuracy = full_model.score(X, y)
        support_records.append(
            {
                "gamma": gamma,
                "support vectors": len(support_indices),
                "counted in each pair": np.count_nonzero(full_model.estimator_.dual_coef_),
                "accuracy": full_accuracy,
                "test accuracy": full_model.score(X_test, y_test),
            }
        )
        for log_n in log_ns:
            selector = make_paper_selector(
                learner, full_model, log_n_hypotheses=log_n, max_samples=max_samples
            )
            _, seconds = time_call(selector.fit, X, y)
            setting = {"gamma": gamma, "ln N": log_n or "default"}
            result = {
                "stop": selector.stop_reason_,
                "accuracy": selector.score(X, y),
                "test accuracy": selector.score(X_test, y_test),
                "seconds": seconds,
            }
            records.append(setting | get_table_1_counts(selector, support_indices) | result)
            name = f"gamma={gamma}, ln N={setting['ln N']}"
            curve = TeachingCurveDisplay.from_estimator(selector, name=name, ax=ax)
        ax.axhline(full_accuracy, color=curve.line_.get_color(), linestyle=":")
    ax.set_title("MNIST, quadratic kernel (dotted: all samples)")
    save_figure(figure, "dasgupta_mnist")
    print_table("MNIST, quadratic kernel: the SVM of all samples", support_records)
    print_table("MNIST, quadratic kernel: Table 1", records)


def main(data_dir):
    benchmark_thresholds()
    benchmark_synthetic_data()
    benchmark_hypothesis_counts()
    benchmark_mnist(data_dir)
