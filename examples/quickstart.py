"""Shrink a synthetic training set for an SVM, and compare with a fit on all samples."""

import time

from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

from skteach import TeachingSetSelector

X, y = make_classification(
    70_000, 60, n_informative=8, n_redundant=50, n_classes=4, class_sep=2, random_state=0
)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=10_000, random_state=0)

print("Loading the SVM solver. After installation, compiling it takes several seconds.")
TeachingSetSelector(SVC(), random_state=0).fit(X_train[:12_000], y_train[:12_000])

print(f"{'':20}{'samples':>8}{'accuracy':>10}{'fit':>9}{'predict':>9}")
for model in (TeachingSetSelector(SVC(), random_state=0), SVC()):
    start_time = time.perf_counter()
    model.fit(X_train, y_train)
    fit_end_time = time.perf_counter()
    accuracy = model.score(X_test, y_test)
    score_end_time = time.perf_counter()
    n_samples = len(getattr(model, "sample_indices_", X_train))
    print(
        f"{type(model).__name__:20}{n_samples:8,}{accuracy:10.4f}"
        f"{fit_end_time - start_time:7.2f} s{score_end_time - fit_end_time:7.2f} s"
    )
