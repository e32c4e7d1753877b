"""``partial_fit``: buffering of chunks, stored samples, parameters and errors."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from lightgbm import LGBMClassifier
from sklearn import config_context
from sklearn.datasets import make_blobs, make_moons
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from selection_runs import partial_fit_chunks
from skteach import TeachingSetSelector


@pytest.fixture
def fitted_stream():
    """Return a selector after one chunk, and a second chunk small enough to be buffered."""
    X, y = make_moons(1550, noise=0.2, random_state=0)
    selector = TeachingSetSelector(SVC(), tol=0.03, random_state=0).partial_fit(X[:1500], y[:1500])
    return selector, (X[1500:], y[1500:])


def test_stream_stores_teaching_set_and_bounded_sample_of_all_chunks(monkeypatch):
    for module in ("strategies.split", "incremental.stream"):
        monkeypatch.setattr(f"skteach._selection.{module}.MAX_VALIDATION_SIZE", 400)
    X, y = make_moons(20_000, noise=0.1, random_state=0)
    selector = partial_fit_chunks(TeachingSetSelector(tol=0.02, random_state=0), X, y, 10)
    serialized = pickle.dumps(selector)
    stored_indices = np.flatnonzero([sample.tobytes() in serialized for sample in X])
    validation_indices = np.setdiff1d(stored_indices, selector.sample_indices_)
    assert 350 < len(validation_indices) <= 400
    assert np.bincount(validation_indices // 4000).min() > 40
    loaded = pickle.loads(serialized).partial_fit(X[:500], y[:500])
    expected = selector.partial_fit(X[:500], y[:500]).sample_indices_
    np.testing.assert_array_equal(loaded.sample_indices_, expected)


def test_partial_fit_continues_after_fit_with_chunk_of_one_new_class():
    X, y = make_blobs(3000, centers=[(0, 0), (0, 6), (6, 0)], shuffle=False, random_state=0)
    y = np.array(["a", "b", "long"])[y]
    selector = TeachingSetSelector(random_state=0).fit(X[:2000], y[:2000].astype("U1"))
    previous_indices = selector.sample_indices_
    selector.partial_fit(X[2000:], y[2000:])
    np.testing.assert_array_equal(
        selector.sample_indices_[: len(previous_indices)], previous_indices
    )
    assert list(selector.classes_) == ["a", "b", "long"] and selector.score(X, y) > 0.98


def test_stream_at_max_samples_learns_from_later_chunks():
    X, y = make_blobs(3000, centers=[(0, 0), (0, 3), (3, 0)], shuffle=False, random_state=0)
    selector = TeachingSetSelector(tol=1e-6, max_samples=60, random_state=0)
    selector.partial_fit(X[:2000], y[:2000]).partial_fit(X[2000:], y[2000:])
    assert len(selector.sample_indices_) <= 60 and selector.score(X[2000:], y[2000:]) > 0.7


def test_small_chunks_are_buffered_without_changing_fitted_attributes(make_dataset):
    X, y, X_test, y_test = make_dataset(4400, weights=[0.9])
    selector = TeachingSetSelector(KNeighborsClassifier(), tol=0.03, random_state=0)
    attributes_before = dict(vars(selector.fit(X[:4000], y[:4000])))
    initial_loss = log_loss(y_test, selector.predict_proba(X_test))
    partial_fit_chunks(selector, X[4000:4399], y[4000:4399], 3).partial_fit(X[4399:], y[4399:])
    assert selector.estimator_ is not attributes_before["estimator_"] and selector.loss_std_ > 0
    assert log_loss(y_test, selector.predict_proba(X_test)) < 1.5 * initial_loss
    attributes_before = dict(vars(selector))
    selector.partial_fit(X[:1], y[:1]).partial_fit(X[:9], y[:9])
    assert all(
        vars(selector)[name] is attributes_before[name]
        for name in attributes_before.keys() - {"_buffer"}
    )
    with pytest.raises(ValueError, match="NaN"):
        selector.partial_fit(X[:1] * np.nan, y[:1])
    assert 2 in selector.partial_fit(X[:1], [2]).classes_


@pytest.mark.parametrize(
    "params, is_applied",
    [
        ({"estimator": LogisticRegression()}, lambda model: hasattr(model, "coef_")),
        ({"estimator__C": 7}, lambda model: model.estimator_.C == 7),
        ({"max_samples": 10}, lambda model: len(model.sample_indices_) <= 10),
        ({"calibrate": False}, lambda model: not hasattr(model, "predict_proba")),
    ],
)
def test_set_params_applies_to_small_chunk(fitted_stream, params, is_applied):
    selector, small_chunk = fitted_stream
    assert not is_applied(selector)
    assert is_applied(selector.set_params(**params).partial_fit(*small_chunk))


def test_small_chunk_is_buffered_if_only_n_jobs_changed(fitted_stream):
    selector, small_chunk = fitted_stream
    selector = pickle.loads(pickle.dumps(selector))
    model = selector.estimator_
    assert selector.set_params(n_jobs=2).partial_fit(*small_chunk).estimator_ is model


@pytest.mark.parametrize("is_routed", [False, True])
def test_sample_weight_stays_aligned_across_chunks(is_routed):
    X, y = make_moons(3000, noise=0.3, random_state=0)
    weights = np.where(y, 20.0, 1.0) * (np.arange(3000) % 7 > 0)
    with config_context(enable_metadata_routing=is_routed):
        learner = SVC().set_fit_request(sample_weight=True) if is_routed else SVC()
        selector = partial_fit_chunks(
            TeachingSetSelector(learner, random_state=0), X, y, 3, sample_weight=weights
        )
        selector.partial_fit(X[:5], y[:5], sample_weight=np.zeros(5))
    indices = selector.sample_indices_
    expected = SVC().fit(X[indices], y[indices], weights[indices]).predict(X)
    assert weights[indices].all()
    np.testing.assert_array_equal(selector.predict(X), expected)


def test_fit_parameters_are_checked_and_forwarded_across_chunks():
    X = np.random.default_rng(0).integers(30, size=(2000, 1))
    y, params = X[:, 0] % 2, {"categorical_feature": [0]}
    learner = LGBMClassifier(
        n_estimators=3, num_leaves=2, min_data_per_group=1, n_jobs=1, verbose=-1
    )
    selector = TeachingSetSelector(learner, random_state=0).fit(X[:1000], y[:1000], **params)
    with pytest.raises(ValueError, match="passed .*categorical_feature"):
        selector.partial_fit(X[1000:], y[1000:])
    with pytest.raises(ValueError, match="but sample_weight, got init_score"):
        selector.partial_fit(X[1000:], y[1000:], init_score=y[1000:], **params)
    assert selector.partial_fit(X[1000:], y[1000:], **params).score(X, y) > 0.98


def test_invalid_chunk_raises_and_keeps_attributes(make_dataset):
    X, y, *_ = make_dataset(400)
    selector = TeachingSetSelector(random_state=0).partial_fit(X, y)
    attributes_before = dict(vars(selector))
    for args, message in [
        ((X[:, 1:], y), "has 7 features"),
        ((X, y + 1, [0, 1]), r"not in classes: \[2\]"),
        ((X, y.astype(str)), "mixes strings and numbers"),
        ((X, y, None, -y), "Negative"),
        ((pd.DataFrame(X), y), "every chunk must be a data frame"),
        ((X * np.nan, y), "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            selector.partial_fit(*args)
    assert all(vars(selector)[name] is value for name, value in attributes_before.items())
    assert not hasattr(selector.set_params(strategy="support").fit(X, y), "partial_fit")
    with pytest.raises(ValueError, match="kept no samples"):
        selector.set_params(strategy="adaptive").partial_fit(X, y)


def test_new_frozen_reference_applies_to_small_chunk(make_dataset):
    X, y, *_ = make_dataset(400)
    first, second = (FrozenEstimator(LogisticRegression().fit(X, each)) for each in (y, 1 - y))
    selector = TeachingSetSelector(LogisticRegression(), reference=first, labels="reference")
    selector.partial_fit(X, y).set_params(reference=second).partial_fit(X[:5], y[:5])
    assert np.mean(selector.predict(X) == second.predict(X)) > 0.9


def test_record_batches_give_same_set_as_arrays(make_dataset):
    X, y, *_ = make_dataset(300)
    batch = pa.record_batch(list(X.T), names=list("abcdefgh"))
    expected, actual = (
        TeachingSetSelector(tol=0.1, random_state=0).partial_fit(each, y).partial_fit(each, y)
        for each in (X, batch)
    )
    np.testing.assert_array_equal(actual.sample_indices_, expected.sample_indices_)
