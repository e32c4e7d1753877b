"""The exact SVM on sparse features, compared with libsvm's own and a precomputed kernel."""

import numpy as np
import pandas as pd
from common import load_one_hot_table, measure_peak_memory, print_table, time_call
from sklearn.base import clone, is_classifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import LabelEncoder
from sklearn.svm import SVC, SVR

from skteach import TeachingSetRegressor, TeachingSetSelector

N_TEST_SAMPLES = 1000


def load_texts(name, data_dir, n_samples=None):
    """Return the TF-IDF features and labels of shuffled texts from ``data_dir/name.csv.gz``."""
    frame = pd.read_csv(f"{data_dir}/{name}.csv.gz").sample(frac=1, random_state=0)[:n_samples]
    return TfidfVectorizer().fit_transform(frame["text"]), LabelEncoder().fit_transform(
        frame["label"]
    )


def make_teacher(svm, strategy):
    teacher_class = TeachingSetSelector if is_classifier(svm) else TeachingSetRegressor
    return teacher_class(svm, strategy=strategy, n_jobs=2, random_state=0)


def fit_precomputed(svm, X, y):
    gamma = 1 / (X.shape[1] * (X.multiply(X).mean() - X.mean() ** 2))
    gram = pairwise_kernels(X, metric=svm.kernel, filter_params=True, gamma=gamma)
    return clone(svm).set_params(kernel="precomputed").fit(gram, y)


def compare_routes(case, svm, X, y):
    train, test = (X[N_TEST_SAMPLES:], y[N_TEST_SAMPLES:]), (X[:N_TEST_SAMPLES], y[:N_TEST_SAMPLES])
    plain, plain_seconds = time_call(clone(svm).fit, *train)
    precomputed_seconds = time_call(fit_precomputed, svm, *train)[1]
    exact, seconds = time_call(make_teacher(svm, "support").fit, *train)
    default, default_seconds = time_call(make_teacher(svm, "adaptive").fit, *train)
    return {
        "case": case,
        "learner": f"{type(svm).__name__}, {svm.kernel}",
        "samples": len(train[1]),
        "plain": plain_seconds,
        "precomputed": precomputed_seconds,
        "support": seconds,
        "over plain": plain_seconds / seconds,
        "over precomputed": precomputed_seconds / seconds,
        "agreement": np.mean(np.abs(plain.predict(test[0]) - exact.predict(test[0])) < 0.01),
        "score": exact.score(*test),
        "default": default_seconds,
        "rounds": default.n_iter_,
        "default samples": len(default.sample_indices_),
        "default score": default.score(*test),
    }


def main(data_dir):
    X, y = load_texts("imdb", data_dir)
    make_teacher(SVC(), "support").fit(X[:2500], y[:2500])  # Loads the compiled solver.
    teacher = make_teacher(SVC(), "support")
    gibibytes, seconds = time_call(measure_peak_memory, teacher.fit, X, y)
    print(f"imdb, {len(y)} texts: {seconds:.1f} s and {gibibytes:.2f} GiB")
    gibibytes, seconds = time_call(measure_peak_memory, fit_precomputed, SVC(), X, y)
    print(f"With a precomputed kernel: {seconds:.1f} s and {gibibytes:.2f} GiB")

    X_banking, y_banking = load_texts("banking77", data_dir)
    problems = {
        "imdb": load_texts("imdb", data_dir, 6000 + N_TEST_SAMPLES),
        "banking77, 20 classes": (X_banking, y_banking % 20),
        "banking77": (X_banking, y_banking),
        "fars, one-hot": load_one_hot_table(data_dir, 15_000 + N_TEST_SAMPLES),
    }
    records = [
        compare_routes(case, SVC(kernel=kernel), *problem)
        for case, problem in problems.items()
        for kernel in ("rbf", "linear")
    ]
    records.append(compare_routes("imdb", SVR(), *problems["imdb"]))
    print_table("Sparse features, fit time in seconds", records)
