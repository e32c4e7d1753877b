"""The default selector with every scikit-learn classifier, and on string features."""

import warnings

import numpy as np
import pandas as pd
from cells import fit_selectors, score_refit
from common import Split, print_table, split_train_test, time_call
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.utils import all_estimators
from xgboost import XGBClassifier

from skteach import TeachingSetSelector


def benchmark_all_classifiers():
    X, y = make_classification(
        13_000,
        12,
        n_informative=6,
        n_redundant=0,
        n_classes=3,
        class_sep=1.5,
        flip_y=0.02,
        random_state=3,
    )
    X = MinMaxScaler((0, 5)).fit_transform(X)  # Some learners reject negative values.
    data = Split(X[:3000], y[:3000], X[3000:], y[3000:])
    records = []
    for name, make_classifier in [
        *all_estimators("classifier"),
        ("XGBClassifier", XGBClassifier),
        ("LGBMClassifier", lambda: LGBMClassifier(verbose=-1)),
    ]:
        try:
            with warnings.catch_warnings(action="ignore"):
                learner = make_classifier()
                if "random_state" in learner.get_params():
                    learner.set_params(random_state=0)
                full_score = score_refit(learner, data)
        except TypeError, ValueError, IndexError:
            # The classifier does not support this task with its default parameters.
            continue
        with warnings.catch_warnings(record=True) as caught_warnings:
            warnings.simplefilter("always")
            selectors, seconds = time_call(fit_selectors, learner, data)
        with warnings.catch_warnings(action="ignore"):
            scores = [selector.score(data.X_test, data.y_test) for selector in selectors]
        mean_size = np.mean([len(selector.sample_indices_) for selector in selectors])
        records.append(
            {
                "learner": name,
                "full": full_score,
                "loss": full_score - np.mean(scores),
                "fraction": mean_size / 3000,
                "seconds": seconds / len(selectors),
                "warnings": len(caught_warnings),
            }
        )
    print_table("Every classifier on 3,000 synthetic samples, three seeds", records)


def benchmark_fars(data_dir):
    X = pd.read_csv(f"{data_dir}/fars.csv.gz")
    y = X.pop("INJURY_SEVERITY")
    data = split_train_test(X, y)
    preprocessor = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    records = []
    for classifier in (
        LogisticRegression(max_iter=500),
        HistGradientBoostingClassifier(random_state=0),
    ):
        learner = make_pipeline(preprocessor, classifier)
        full_model, full_seconds = time_call(clone(learner).fit, data.X_train, data.y_train)
        selector = TeachingSetSelector(learner, n_jobs=2, random_state=0)
        _, seconds = time_call(selector.fit, data.X_train, data.y_train)
        full_score = full_model.score(data.X_test, data.y_test)
        records.append(
            {
                "learner": type(classifier).__name__,
                "full": full_score,
                "loss": full_score - selector.score(data.X_test, data.y_test),
                "fraction": len(selector.sample_indices_) / len(data.y_train),
                "seconds": seconds,
                "full fit seconds": full_seconds,
            }
        )
    print_table("fars, a data frame of mostly strings, one seed", records)


def main(data_dir):
    benchmark_all_classifiers()
    if data_dir:
        benchmark_fars(data_dir)
