"""The stored format of the selector, regressor and sampler, and the loading of older formats."""

import pickle
import subprocess
import sys
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import skteach
from skteach import TeachingSetSampler, TeachingSetSelector
from skteach._persistence.selection_state import Checkpoint, StreamBuffer
from stored_pickles import load_cases

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

FORMAT_1, FORMAT_2 = load_cases("format_1"), load_cases("format_2")
UPDATES, LEARNERS = load_cases("updates_0.4.0"), load_cases("learners_*")


@pytest.mark.parametrize("name", [name for name in FORMAT_1 if "SGD" not in name])
def test_format_1_loads_and_predicts_as_before(name):
    stored, X, outputs = FORMAT_1[name]
    loaded = pickle.loads(stored)
    # A deferred calibration is fitted on loading, to the optimiser's own tolerance.
    atol = 2e-3 if name.endswith("calibrated fit_resample") else 1e-6
    assert type(loaded) is getattr(skteach, type(loaded).__name__)
    assert type(clone(loaded)) is type(loaded)
    for model in (loaded, pickle.loads(pickle.dumps(loaded))):
        predictor = model.estimator_ if name.endswith("sampler") else model
        for method, expected in outputs.items():
            np.testing.assert_allclose(getattr(predictor, method)(X), expected, atol=atol)
    if hasattr(loaded, "sample_indices_"):
        assert np.isnan(loaded.loss_estimate_)
        assert len(loaded.history_["validation_score"]) == loaded.n_iter_
        assert b"skteach._" not in pickle.dumps(loaded)


@pytest.mark.parametrize("name", FORMAT_2)
def test_format_2_loads_and_predicts_as_before(name):
    stored, X, outputs, attributes = FORMAT_2[name]
    loaded = pickle.loads(stored)
    assert type(clone(loaded)) is getattr(skteach, type(loaded).__name__)
    for model in (loaded, pickle.loads(pickle.dumps(loaded))):
        predictor = model.estimator_ if " sampler" in name else model
        for method, expected in outputs.items():
            np.testing.assert_allclose(getattr(predictor, method)(X), expected, atol=1e-6)
        np.testing.assert_equal({each: getattr(model, each) for each in attributes}, attributes)


@pytest.mark.parametrize("name", UPDATES)
def test_format_2_resumes_from_stored_set(name):
    stored, X, y, outputs = UPDATES[name]
    X = pd.DataFrame(X, columns=["a", "b"]) if "frame" in name else X
    model = pickle.loads(stored)
    np.testing.assert_allclose(getattr(model, "predict_proba", model.predict)(X[-20:]), outputs)
    prefix, score = model._checkpoint["resume_indices"], model.score(X, y)
    model.partial_fit(X[800:], y[800:]) if "partial_fit" in name else model.fit(X, y)
    np.testing.assert_array_equal(model.sample_indices_[: len(prefix)], prefix)
    assert len(prefix) and model.score(X, y) > score - 0.03


def test_format_1_loads_before_skteach_is_imported():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).n_features_in_)"
    stored = FORMAT_1["format_1_sklearn_1.9 calibrated fit_resample"][0]
    assert subprocess.check_output([sys.executable, "-c", code], input=stored).strip() == b"4"


@pytest.mark.parametrize("estimator_class", [TeachingSetSelector, TeachingSetSampler])
@pytest.mark.parametrize(
    "learner, strategy",
    [
        (SVC(), "adaptive"),
        (SVC(), "support"),
        (KNeighborsClassifier(), "adaptive"),
        (LogisticRegression(), "set_cover"),
    ],
)
def test_pickle_holds_only_public_classes_and_selected_samples(
    make_dataset, estimator_class, learner, strategy
):
    X, y, *_ = make_dataset(2200)
    selector = estimator_class(learner, strategy=strategy, tol=0.05, random_state=0)
    selector.fit_resample(X, y)
    stored, others = pickle.dumps(selector), np.delete(X, selector.sample_indices_, axis=0)
    assert stored.count(b"skteach") == 1 and b"skteach." not in stored
    assert len(others) > len(X) / 2
    assert not any(row.tobytes() in stored for row in (*others, *others.astype(np.float32)))


def test_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("skteach._persistence.state.FORMAT_VERSION", 4)
        stored = pickle.dumps(TeachingSetSelector())
    with pytest.raises(ValueError, match="format 4.*Upgrade skteach"):
        pickle.loads(stored)


@pytest.mark.parametrize("name", [name for name in LEARNERS if "default" in name])
def test_format_2_resumes_as_release_0_5_does(name):
    stored, X, y, _, expected = LEARNERS[name]
    model = pickle.loads(stored)
    model.partial_fit(X[800:], y[800:]) if "partial_fit" in name else model.fit(X, y)
    np.testing.assert_array_equal(model.predict(X), expected)


def test_format_3_keys(make_dataset):
    """A failure here means that the stored format has changed, and needs a new version."""
    current = TeachingSetSelector(tol=0.1).partial_fit(*make_dataset(200)[:2])
    migrated = pickle.loads(UPDATES["updates_0.4.0_sklearn_1.9 svc partial_fit"][0])
    attributes = """_buffer _calibration _checkpoint _format_version _is_pairwise
        _n_decision_columns _sklearn_version"""
    checkpoint = """class_totals fingerprint fit_param_names indices loss losses model_params n_seen
        n_seen_by_target resume_indices stop_reason target_params target_score tol
        validation_indices validation_score"""
    buffer = "X n_pending n_seen selected_indices stream_indices validation_indices weights y"
    for state in (current.__getstate__(), migrated.__getstate__()):
        assert state["_format_version"] == 3
        assert sorted(name for name in state if name.startswith("_")) == attributes.split()
        assert (
            sorted(state["_checkpoint"]) == sorted(Checkpoint.__annotations__) == checkpoint.split()
        )
        assert sorted(state["_buffer"]) == sorted(StreamBuffer.__annotations__) == buffer.split()
        assert next(iter(state["_checkpoint"]["losses"])) == "accuracy_or_r2"


def test_format_2_shallow_copies_share_no_migrated_state():
    stored, X, *_ = UPDATES["updates_0.4.0_sklearn_1.9 svc partial_fit"]
    with mock.patch.object(TeachingSetSelector, "_migrate_state"):
        state = vars(pickle.loads(stored))
    first, second = TeachingSetSelector(), TeachingSetSelector()
    first.__setstate__(state)
    second.__setstate__(state)
    np.testing.assert_equal(first._checkpoint, second._checkpoint)
    np.testing.assert_array_equal(first.predict(X), second.predict(X))
