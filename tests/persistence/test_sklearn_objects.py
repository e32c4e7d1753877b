"""Learners that an older scikit-learn pickled still predict, and can be cloned and refitted."""

import copy
import pickle
import warnings

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.metrics import mean_squared_error
from sklearn.utils.metadata_routing import get_routing_for_object

import skteach
from stored_pickles import load_cases

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

LEARNERS = load_cases("learners_*")


@pytest.mark.parametrize("name", LEARNERS)
def test_learner_from_older_sklearn_predicts_and_resumes(name):
    stored, X, y, predictions, resumed_predictions = LEARNERS[name]
    model = pickle.loads(stored)
    method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
    np.testing.assert_allclose(getattr(model, method)(X[-50:]), predictions, atol=1e-12)
    assert repr(clone(model)) == repr(model)
    is_nested = hasattr(model, "sample_indices_") and "support" not in name
    prefix = (
        model.sample_indices_[model.teaching_rounds_ < max(model.n_iter_ - 1, 1)]
        if is_nested
        else None
    )
    # A value that the user passed for a deprecated parameter is kept, and so is its warning.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore" if "deprecated" in name else "error", "", FutureWarning)
        # On scikit-learn 1.9, a default LogisticRegressionCV warns about its future defaults.
        warnings.filterwarnings(
            "ignore", ".*(l1_ratios|use_legacy_attributes).*1.10|The fitted attr"
        )
        model.partial_fit(X[800:], y[800:]) if "partial_fit" in name else model.fit(X, y)
    if is_nested:
        np.testing.assert_array_equal(model.sample_indices_[: len(prefix)], prefix)
    expected_error = mean_squared_error(y, resumed_predictions)
    assert mean_squared_error(y, model.predict(X)) <= expected_error + 0.01


@pytest.mark.parametrize("name", [name for name in LEARNERS if "penalty" in name])
def test_removed_penalty_parameter_keeps_its_effect(name):
    stored, X, y, *_ = LEARNERS[name]
    model = pickle.loads(stored)
    indices = model.sample_indices_
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        refitted = clone(model.estimator).fit(X[indices], y[indices])
    np.testing.assert_allclose(refitted.coef_, model.coef_, rtol=1e-3)


@pytest.mark.parametrize("name", [name for name in LEARNERS if "routing" in name])
def test_metadata_requests_are_kept(name):
    model = clone(pickle.loads(LEARNERS[name][0]))
    routing = get_routing_for_object(model)
    assert routing.consumes("fit", ["importance"]) == {"importance"}
    assert routing.consumes("score", ["sample_weight"]) == set()


def test_new_parameter_of_teacher_features_does_not_refit_it(make_dataset):
    X, y, X_next, y_next = make_dataset(100)
    model = skteach.ImitationTeacherSGD(teacher_features=PCA(3)).partial_fit(X, y, classes=[0, 1])
    state = copy.deepcopy(model.__getstate__()) | {"_sklearn_version": "1.0"}
    stream = state["_stream_state"]
    del stream["transformer_params"]["whiten"], state["teacher_features"].whiten
    model.__setstate__(state)
    model.partial_fit(X_next[:100], y_next[:100])
    assert model._stream_state["fitted_transformer"] is stream["fitted_transformer"]
