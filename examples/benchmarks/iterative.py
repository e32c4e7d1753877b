"""The iterative teachers: step counts, scores with default parameters, and speed."""

import argparse
import tracemalloc
import warnings

import numpy as np
from common import load_dataset, print_table, time_call
from scipy.special import expit
from scipy.stats import ortho_group
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.preprocessing import FunctionTransformer, scale
from streams import make_documents

import skteach
from skteach import ImitationTeacherSGD, OmniscientTeacherSGD

TEACHERS = ("Omniscient", "Imitation", "Surrogate")
PAPER_SETTINGS = {"alpha": 5e-5, "eta0": 1e-3, "n_candidates": None, "tol": 0}
MAX_RANDOM_STEPS = 300_000
MAX_TAUGHT_STEPS = 40_000


def load_digit_pair(data_dir, digits, n_features=None, seed=0):
    """Return the MNIST training samples of two digits, randomly projected to `n_features`."""
    X, y, _, _ = load_dataset("mnist", data_dir)
    mask = np.isin(y, digits)
    if n_features is None:
        return X[mask], y[mask]
    rng = np.random.default_rng(seed)
    projection = rng.normal(size=(X.shape[1], n_features)) / np.sqrt(n_features)
    return X[mask] @ projection, y[mask]


def make_linear_transformer(matrix):
    """Return a transformer that multiplies by ``matrix``."""
    return FunctionTransformer(lambda X: X @ matrix)


def get_target(student):
    """Return a fitted student's target as (coef, intercept)."""
    return student.target_coef_, student.target_intercept_


def solve_target(X, y, estimator=OmniscientTeacherSGD, **parameters):
    """Return the default target, without teaching it."""
    return get_target(estimator(**parameters | {"max_iter": 1, "tol": 0}).fit(X, y))


def count_steps_to_converge(student, coef_init=0.0):
    """Return the number of steps to reach 10% of the initial distance, or infinity."""
    initial_distance = np.linalg.norm(
        np.append(student.target_coef_ - coef_init, student.target_intercept_)
    )
    converged_steps = np.flatnonzero(student.history_["distance"] <= 0.1 * initial_distance)
    return converged_steps[0] + 1 if len(converged_steps) else np.inf


def benchmark_step_counts(data_dir):
    """Count the steps that each teacher needs on MNIST 3 versus 5, over five seeds."""
    runs = {}
    for seed in range(5):
        X, y = load_digit_pair(data_dir, (3, 5), n_features=24, seed=seed)
        rng = np.random.default_rng(100 + seed)
        rotated = {
            "teacher_features": make_linear_transformer(ortho_group.rvs(24, random_state=rng))
        }
        mapped = {"teacher_features": make_linear_transformer(rng.normal(size=(24, 24)))}
        random_teaching = {"teaching": "random", "max_iter": MAX_RANDOM_STEPS, "tol": 0}
        zero_coef, random_coef = np.zeros(24), rng.normal(size=24) / np.sqrt(24)
        for name, estimator, parameters, coef_init in [
            ("omniscient", OmniscientTeacherSGD, {}, zero_coef),
            ("random", OmniscientTeacherSGD, random_teaching, zero_coef),
            ("imitation, rotation", ImitationTeacherSGD, rotated, zero_coef),
            ("imitation, Gaussian map", ImitationTeacherSGD, mapped, zero_coef),
            ("omniscient, random init", OmniscientTeacherSGD, {}, random_coef),
            ("imitation, Gaussian map, random init", ImitationTeacherSGD, mapped, random_coef),
        ]:
            # tol is below 10%, so it stops the run only after the step that is measured.
            settings = PAPER_SETTINGS | {"max_iter": MAX_TAUGHT_STEPS, "tol": 0.05} | parameters
            student = estimator(random_state=seed, **settings).fit(X, y, coef_init=coef_init)
            runs.setdefault(name, []).append(count_steps_to_converge(student, coef_init))

    records = []
    for name, steps in runs.items():
        omniscient = runs["omniscient, random init" if "init" in name else "omniscient"]
        records.append(
            {
                "teacher": name,
                "median steps": f"{np.median(steps):.0f}".replace("inf", "not reached"),
                "relative steps": np.median(steps) / np.median(omniscient),
                "each seed": " ".join(f"{count:.0f}" for count in steps).replace("inf", "-"),
            }
        )
    print_table("Steps to 10% of the initial distance, MNIST 3 versus 5, 24 features", records)


def make_logistic_regression(alpha, **params):
    """Return a LogisticRegression with penalty `alpha`, which is ``1 / C`` in scikit-learn 1.9."""
    model = LogisticRegression(**params)
    penalty = {"alpha": alpha} if "alpha" in model.get_params() else {"C": 1 / alpha}
    return model.set_params(**penalty)


def benchmark_default_scores(data_dir):
    """Compare the defaults with scikit-learn's solvers at the same penalty."""
    alpha = OmniscientTeacherSGD().alpha
    records = []
    for name in ("magic", "spam", "letter", "mnist", "power_plant"):
        X, y, X_test, y_test = load_dataset(name, data_dir)
        if name == "power_plant":
            suffix, solver = "Regressor", Ridge(alpha=alpha * len(y))
        else:
            suffix, solver = "", make_logistic_regression(alpha * len(y), max_iter=1000)
        solver_score = solver.fit(X, y).score(X_test, y_test)
        estimators = [getattr(skteach, f"{teacher}TeacherSGD{suffix}") for teacher in TEACHERS]
        target, target_time = time_call(solve_target, X, y, estimators[0])
        for teacher, estimator in zip(TEACHERS, estimators, strict=True):
            student, seconds = time_call(estimator(target=target, random_state=0).fit, X, y)
            score = student.score(X_test, y_test)
            records.append(
                {
                    "data": name,
                    "teacher": teacher.lower(),
                    "score": score,
                    "solver score": solver_score,
                    "loss": round(solver_score - score, 4),
                    "steps": student.n_iter_,
                    "teaching s": round(seconds, 2),
                    "target s": round(target_time, 2),
                }
            )
    print_table("Test score with default settings", records)


def benchmark_fit_and_predict(data_dir):
    """Time the default ``fit`` and ``predict`` on small and large, dense and sparse input."""
    X, y = make_classification(
        3000,
        50,
        n_informative=30,
        n_classes=100,
        n_clusters_per_class=1,
        class_sep=2,
        random_state=0,
    )
    X = scale(X)
    spam = load_dataset("spam", data_dir)
    datasets = {
        "200 samples of spam": (spam.X_train[:200], spam.y_train[:200], *spam[2:]),
        "100 classes": (X[:2000], y[:2000], X[2000:], y[2000:]),
        "letter": load_dataset("letter", data_dir),
        "hashed words": make_documents(),
    }
    records = []
    for name, (X, y, X_test, y_test) in datasets.items():
        for model in (
            OmniscientTeacherSGD(random_state=0),
            SGDClassifier("log_loss", random_state=0),
        ):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                _, seconds = time_call(model.fit, X, y)
            records.append(
                {
                    "data": name,
                    "estimator": type(model).__name__,
                    "test accuracy": model.score(X_test, y_test),
                    "fit s": seconds,
                    "predict ms": 1000 * min(time_call(model.predict, X_test)[1] for _ in range(5)),
                }
            )
    print_table("fit and predict with default settings", records)


def benchmark_threads(data_dir):
    """Score every sample of a small and of a large pool, in one thread and in two."""
    records = []
    for name, n_steps in (("spam", 10_000), ("mnist", 200)):
        X, y, _, _ = load_dataset(name, data_dir)
        X = X @ np.random.default_rng(0).normal(size=(X.shape[1], 24)) / np.sqrt(X.shape[1])
        student = OmniscientTeacherSGD(
            target=solve_target(X, y), max_iter=n_steps, **PAPER_SETTINGS
        )
        record = {"samples": len(y), "classes": len(np.unique(y)), "steps": n_steps}
        for n_jobs in (1, 2):
            student.set_params(n_jobs=n_jobs)
            record[f"n_jobs={n_jobs} s"] = min(time_call(student.fit, X, y)[1] for _ in range(3))
            record[f"distance ({n_jobs})"] = student.history_["distance"][-1]
        records.append(record)
    print_table("Threads, 24 features, best of three", records)


def run_numpy_teacher(X, signs, target, n_steps):
    """Run the baseline omniscient teacher in plain NumPy, recomputing ``X @ w`` at each step."""
    eta, alpha = PAPER_SETTINGS["eta0"], PAPER_SETTINGS["alpha"]
    decay = 1 - eta * alpha
    squared_norms = (X**2).sum(axis=1) + 1
    target_outputs = X @ target[0].ravel() + target[1]
    w, b, selected_indices = np.zeros(X.shape[1]), 0.0, []
    for _ in range(n_steps):
        products = X @ w
        beta = -signs * expit(-signs * (products + b))
        output_differences = decay * products + b - target_outputs
        index = np.argmin(eta**2 * beta**2 * squared_norms - 2 * eta * beta * output_differences)
        w = decay * w - eta * beta[index] * X[index]
        b -= eta * beta[index]
        selected_indices.append(index)
    return np.array(selected_indices)


def benchmark_step_time(data_dir, n_steps=10_000):
    """Compare the median time of ``fit``, given its target, with that of the NumPy baseline."""
    records = []
    for n_features, n_repeats in ((None, 1), (24, 5)):
        X, y = load_digit_pair(data_dir, (3, 5), n_features)
        target = solve_target(X, y, **PAPER_SETTINGS)
        student = OmniscientTeacherSGD(target=target, max_iter=n_steps, **PAPER_SETTINGS)
        signs, times = np.where(y == 5, 1.0, -1.0), []
        for _ in range(n_repeats):
            selected_indices, numpy_seconds = time_call(
                run_numpy_teacher, X, signs, target, n_steps
            )
            times.append((numpy_seconds, time_call(student.fit, X, y)[1]))
        numpy_seconds, seconds = np.median(times, axis=0)
        agreement = np.mean(selected_indices == student.teaching_indices_)
        records.append(
            {
                "features": X.shape[1],
                "NumPy s": numpy_seconds,
                "skteach s": seconds,
                "speed-up": numpy_seconds / seconds,
                "identical selections": f"{agreement:.2%}",
                "distinct samples": len(np.unique(selected_indices)),
            }
        )
    print_table(f"{n_steps:,} omniscient steps on MNIST 3 versus 5", records)


def benchmark_memory_and_rounding(data_dir, n_steps=1_000_000, n_checked=1000):
    """Measure peak memory, and check that rounding errors do not accumulate in a long run."""
    X, y = load_digit_pair(data_dir, (3, 5), n_features=24)
    target = solve_target(X, y, **PAPER_SETTINGS)
    student = OmniscientTeacherSGD(target=target, max_iter=10_000, **PAPER_SETTINGS)
    records = []
    for mebibytes in (1024, 16, 0):
        with config_context(working_memory=mebibytes):
            tracemalloc.start()
            student.fit(X, y)
            records.append(
                {
                    "working_memory": mebibytes,
                    "peak MiB of fit": tracemalloc.get_traced_memory()[1] / 2**20,
                    "final distance": student.history_["distance"][-1],
                }
            )
            tracemalloc.stop()
    print_table("Memory over 10,000 steps, 24 features", records)

    X, y = X[:2000], y[:2000]
    student.set_params(max_iter=n_steps).fit(X, y)
    selected_indices, learning_rate = student.teaching_indices_, student.eta_
    replay = SGDClassifier("log_loss", learning_rate="constant", shuffle=False)
    replay.set_params(alpha=student.alpha, eta0=learning_rate)
    replay.partial_fit(
        X[selected_indices[:-n_checked]], y[selected_indices[:-n_checked]], classes=student.classes_
    )
    restarted = OmniscientTeacherSGD(target=target, max_iter=n_checked, **PAPER_SETTINGS)
    restarted.fit(X, y, coef_init=replay.coef_, intercept_init=replay.intercept_)
    replay.partial_fit(X[selected_indices[-n_checked:]], y[selected_indices[-n_checked:]])
    record = {
        "max coef_ difference from SGDClassifier": np.abs(student.coef_ - replay.coef_).max(),
        f"last {n_checked} selections equal to a restarted run's": (
            f"{np.mean(restarted.teaching_indices_ == selected_indices[-n_checked:]):.2%}"
        ),
    }
    print_table(f"Rounding error after {n_steps:,} steps, 2,000 samples", [record])


def main(data_dir):
    for benchmark in (
        benchmark_step_counts,
        benchmark_default_scores,
        benchmark_fit_and_predict,
        benchmark_step_time,
        benchmark_threads,
        benchmark_memory_and_rounding,
    ):
        benchmark(data_dir)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir")
    main(parser.parse_args().data_dir)
