"""Recovery from a learner that raises an error or predicts a constant on a small teaching set."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from skteach import TeachingSetSelector


@pytest.mark.parametrize("strategy", ["adaptive", "set_cover"])
@pytest.mark.parametrize(
    "learner, min_samples",
    [(KNeighborsClassifier(40), 40), (make_pipeline(PCA(25), LogisticRegression()), 25)],
)
def test_initial_set_grows_until_learner_fits(make_dataset, learner, min_samples, strategy):
    X, y, *_ = make_dataset(600, n_features=30)
    selector = TeachingSetSelector(learner, strategy=strategy, random_state=0).fit(X, y)
    assert min_samples <= selector.history_["n_samples"][0] <= 3 * min_samples
    with pytest.raises(ValueError, match="max_samples allows"):
        selector.set_params(max_samples=min_samples - 1).fit(X, y)


def test_teaching_set_grows_while_predictions_are_constant(make_dataset):
    X, y, X_test, y_test = make_dataset(4000)
    learner = DecisionTreeClassifier(min_samples_split=1500, random_state=0)
    selector = TeachingSetSelector(learner, random_state=0).fit(X, y)
    assert selector.score(X_test, y_test) > 0.7


@pytest.mark.parametrize(
    "learner, message, max_fits",
    [
        (LogisticRegression(tol=-1), "The 'tol' parameter of LogisticRegression", 1),
        (LogisticRegression(class_weight={"cat": 1}), "class", 12),
    ],
)
def test_persistent_learner_error_is_raised_after_few_fits(
    make_dataset, spy_class, learner, message, max_fits
):
    X, y, *_ = make_dataset(20_000)
    with pytest.raises(ValueError, match=message):
        TeachingSetSelector(spy_class(learner)).fit(X, y)
    assert len(spy_class.fits) <= max_fits


def test_learner_that_requires_all_samples_receives_them(make_dataset):
    class AllSamplesClassifier(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.model_ = LogisticRegression().fit(X, y) if len(X) == 500 else None
            return self

        def predict(self, X):
            return self.model_.predict(X) if self.model_ else np.zeros(len(X), dtype=int)

    X, y, *_ = make_dataset(500)
    selector = TeachingSetSelector(AllSamplesClassifier(), random_state=0).fit(X, y)
    assert selector.stop_reason_ == "all_rows"
    np.testing.assert_array_equal(selector.sample_indices_, np.arange(500))


@pytest.mark.parametrize("learner", [SVC(), LogisticRegression()])
def test_single_nan_raises_learner_error(make_dataset, learner):
    X, y, *_ = make_dataset(40_000)
    X[12_345, 2] = np.nan
    with pytest.raises(ValueError, match="contains NaN"):
        TeachingSetSelector(learner, random_state=0).fit(X, y)


def test_category_outside_probed_samples_is_selected():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(100_000, 4))
    y = X[:, 0] > 1
    X[rng.choice(len(X), 4), range(4)] = 9
    selector = TeachingSetSelector(CategoricalNB(), tol=0.1, random_state=0).fit(X, y)
    assert selector.score(X, y) > 0.9
    assert len(selector.sample_indices_) < 1000


def test_unknown_category_in_dict_input_is_found_by_bisection():
    rng = np.random.default_rng(0)
    sizes = rng.normal(size=600)
    records = [{"size": size, "category": 0} for size in sizes]
    for category, index in enumerate([17, 300, 599], start=1):
        records[index]["category"] = category
    encoder = make_column_transformer((OneHotEncoder(), [0]), remainder="passthrough")
    learner = make_pipeline(DictVectorizer(sparse=False), encoder, LogisticRegression())
    selected_counts = []
    for seed in range(3):
        selector = TeachingSetSelector(learner, tol=0.05, random_state=seed).fit(records, sizes > 0)
        assert {17, 300, 599} <= set(selector.sample_indices_[:30])
        selected_counts.append(len(selector.sample_indices_))
    assert np.mean(selected_counts) < 100


class UnknownFlagClassifier(LogisticRegression):
    """A classifier that raises on flagged samples, whose last feature is nonzero.

    It does so only if its training set has at least 100 samples and none of them is flagged.
    """

    def fit(self, X, y):
        self.rejects_flag_ = len(y) >= 100 and not X[:, -1].any()
        return super().fit(X, y)

    def predict_proba(self, X):
        if self.rejects_flag_ and X[:, -1].any():
            raise ValueError("The last feature is nonzero, but was zero in all training samples.")
        return super().predict_proba(X)


def test_sample_that_fails_candidate_probe_is_selected(monkeypatch):
    monkeypatch.setattr("skteach._selection.strategies.batches.CANDIDATES_PER_SELECTED", 1000)
    X, y = make_moons(30_000, noise=0.3, random_state=0)
    X = np.c_[X, 0 * y]
    for seed in range(4):
        learner = UnknownFlagClassifier()
        selector = TeachingSetSelector(learner, tol=1e-6, max_samples=300, random_state=seed)
        validation_indices = selector.fit(X, y)._checkpoint["validation_indices"]
        X_flagged, index = X.copy(), np.setdiff1d(np.arange(len(y)), validation_indices)[0]
        X_flagged[index, -1] = 1
        assert index in selector.fit(X_flagged, y).sample_indices_


def test_single_sample_with_new_category_in_large_chunk_is_selected():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"category": rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 60_000)})
    y = (X["category"] < "m").to_numpy() != (rng.random(len(X)) < 0.1)
    X.loc[50_000, "category"] = "new"
    for seed in range(3):
        learner = make_pipeline(OneHotEncoder(), LogisticRegression())
        selector = TeachingSetSelector(learner, random_state=seed).fit(X[:10_000], y[:10_000])
        assert 50_000 in selector.partial_fit(X[10_000:], y[10_000:]).sample_indices_
