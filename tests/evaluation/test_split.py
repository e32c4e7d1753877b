"""``TeachingSetSplit``."""

import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal, assert_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from skteach import TeachingSetRegressor, TeachingSetSampler, TeachingSetSelector, TeachingSetSplit

X, y = make_moons(600, noise=0.2, random_state=0)
BUDGET = {"max_samples": 30, "random_state": 0}


@pytest.mark.parametrize(
    ("sampler", "cv"),
    [
        (TeachingSetSampler(GaussianNB(), **BUDGET), StratifiedKFold(2)),
        (TeachingSetSelector(SVC(), strategy="support"), StratifiedKFold(2)),
        (TeachingSetRegressor(committee=[Ridge()], **BUDGET), KFold(2)),
    ],
)
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_splits_are_teaching_sets_and_unchanged_test_sets(sampler, cv, n_jobs):
    splitter = TeachingSetSplit(sampler, 2, n_jobs=n_jobs)
    assert splitter.get_n_splits() == 2
    with parallel_config(backend="threading"):
        splits = list(splitter.split(X, y))
    for (indices, test), (train, expected_test) in zip(splits, cv.split(X, y), strict=True):
        (fitted := clone(sampler)).fit_resample(X[train], y[train])
        assert_array_equal(indices, train[fitted.sample_indices_])
        assert_array_equal(test, expected_test)
    assert not hasattr(sampler, "sample_indices_")


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame, sparse.csr_array])
def test_repeated_searches_select_once(spy_class, convert):
    member = make_pipeline(FunctionTransformer(lambda X: X), spy_class(LogisticRegression()))
    sampler = TeachingSetSelector(committee=[member], max_samples=30)
    cv = KFold(2, shuffle=True, random_state=np.random.RandomState(0))
    search, data = GridSearchCV(SVC(), {"C": [1]}, cv=TeachingSetSplit(sampler, cv)), convert(X)
    score, fit_count = search.fit(data, y).best_score_, len(spy_class.fits)
    assert clone(search).fit(data, y).best_score_ == search.fit(convert(X), y).best_score_ == score
    assert len(spy_class.fits) == fit_count > 0


def test_change_of_data_or_parameters_selects_again(spy_class):
    sampler, data, counts = TeachingSetSampler(spy_class(GaussianNB()), **BUDGET), X.copy(), []
    splitter = TeachingSetSplit(sampler, 2)
    for change in [data.copy, lambda: data.put(0, 9), lambda: sampler.set_params(tol=0.1)]:
        change()
        next(splitter.split(data, y))[0][:] = -1  # This must not reach the cache.
        assert next(splitter.split(data, y))[0].min() >= 0
        counts.append(len(spy_class.fits))
    assert counts[0] < counts[1] < counts[2]


def test_committee_selector_does_not_fit_its_estimator(spy_class):
    selector = TeachingSetSelector(spy_class(SVC()), committee=[GaussianNB()], **BUDGET)
    assert len(list(TeachingSetSplit(selector, 2).split(X, y))) == 2
    assert not spy_class.fits


@pytest.mark.parametrize(
    ("is_routed", "cv"), [(False, GroupKFold(3)), (True, GroupKFold(3)), (True, 3)]
)
def test_groups_reach_both_splitters(is_routed, cv):
    groups = np.arange(len(y)) % 10
    sampler = TeachingSetSampler(GaussianNB(), cv=cv, **BUDGET)
    cv = TeachingSetSplit(make_pipeline(FunctionTransformer(), sampler), GroupKFold(2))
    arguments = {"params": {"groups": groups}} if is_routed else {"groups": groups}
    with config_context(enable_metadata_routing=is_routed):
        indices = cross_validate(SVC(), X, y, cv=cv, return_indices=True, **arguments)["indices"]
    for train, test in zip(indices["train"], indices["test"], strict=True):
        assert len(train) <= 30 and not set(groups[train]) & set(groups[test])


def test_pickle_keeps_generator_splits_and_omits_cache():
    sampler = TeachingSetSampler(GaussianNB(), **BUDGET)
    splitter = TeachingSetSplit(sampler, KFold(2).split(X), n_jobs=1)
    stored, splits = pickle.dumps(splitter), list(splitter.split(X, y))
    assert len(pickle.dumps(splitter)) == len(stored)
    assert_equal(list(pickle.loads(stored).split(X, y)), splits)
    assert repr(pickle.loads(stored)) == repr(splitter)


@pytest.mark.parametrize(
    ("sampler", "error", "message"),
    [
        (SVC(), TypeError, "sampler must be a TeachingSetSelector"),
        (TeachingSetSelector(reweight=True), ValueError, "reweight=False"),
        (TeachingSetSampler(labels="reference", reference=SVC()), ValueError, "labels='given'"),
        (TeachingSetSampler(tol=-1), ValueError, "'tol' parameter"),
    ],
)
def test_invalid_sampler_is_rejected(sampler, error, message):
    with pytest.raises(error, match=message):
        next(TeachingSetSplit(sampler).split(X, y))
