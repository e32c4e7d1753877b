"""A plain refit on what ``fit_resample`` returns gives the SVM of all samples."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, QuantileTransformer, StandardScaler
from sklearn.svm import SVC, SVR

from skteach import RefitWarning, TeachingSetRegressor, TeachingSetSampler, TeachingSetSelector

pytestmark = pytest.mark.filterwarnings("error::skteach.RefitWarning")


def make_imbalanced_blobs(seed=0):
    """The support vectors lie between the classes, so they have a much smaller variance than X."""
    return make_blobs([1800, 500, 200], centers=[[0, 9], [5, 9], [10, 9]], random_state=seed)


def compute_refit_agreement(learner, subset, X, y):
    return np.mean(clone(learner).fit(*subset).predict(X) == clone(learner).fit(X, y).predict(X))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "learner, max_fraction",
    [
        (SVC(), 0.1),
        (SVC(class_weight="balanced"), 0.2),
        (SVC(kernel="poly", degree=2, class_weight="balanced"), 0.3),
        (SVC(kernel="linear", class_weight="balanced"), 0.2),
        (make_pipeline(StandardScaler(), SVC()), 0.3),
        (make_pipeline(MinMaxScaler(), SVC(gamma=2)), 0.3),
        (make_pipeline(QuantileTransformer(n_quantiles=20), SVC()), 1),
    ],
    ids=repr,
)
def test_plain_refit_agrees_with_full_model(learner, max_fraction, seed):
    X, y = make_imbalanced_blobs(seed)
    sampler = TeachingSetSampler(learner, strategy="support", random_state=seed)
    subset = sampler.fit_resample(X, y)
    assert compute_refit_agreement(learner, subset, X, y) >= 0.999
    assert len(subset[1]) <= max_fraction * len(y)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, lambda X: X + 1e4])
def test_refit_derives_same_gamma_and_class_weights(convert):
    X, y = make_moons((5000, 1000), noise=0.2, random_state=0)
    svc = SVC(class_weight="balanced")
    selector = TeachingSetSelector(svc, strategy="support", calibrate=False)
    refitted = clone(svc).fit(*selector.fit_resample(convert(X), y))
    assert refitted._gamma == pytest.approx(selector.estimator_.gamma, rel=0.005)
    np.testing.assert_allclose(refitted.class_weight_, [0.6, 3], rtol=0.005)


def test_fitted_attributes_describe_returned_samples():
    X, y = make_imbalanced_blobs()
    selector = TeachingSetSelector(SVC(), strategy="support")
    support_indices = selector.fit(X, y).sample_indices_
    expected = selector.decision_function(X)
    X_selected, _ = selector.fit_resample(X, y)
    indices, model = selector.sample_indices_, selector.estimator_
    np.testing.assert_array_equal(X_selected, X[indices])
    np.testing.assert_array_equal(X[indices[model.support_]], model.support_vectors_)
    np.testing.assert_allclose(selector.decision_function(X), expected)
    assert set(support_indices) < set(indices) and (np.diff(indices) > 0).all()
    assert selector.history_["n_samples"][-1] == len(selector.teaching_rounds_) == len(indices)


def test_explicit_parameters_need_no_further_samples():
    X, y = make_imbalanced_blobs()
    selector = TeachingSetSelector(SVC(gamma=0.1), strategy="support", calibrate=False)
    assert len(selector.fit_resample(X, y)[1]) == len(selector.fit(X, y).sample_indices_)


@pytest.mark.parametrize("learner", [SVR(), make_pipeline(StandardScaler(), SVR(C=10))], ids=repr)
def test_plain_refit_of_svr_predicts_same_values(learner):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 2))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.03 * rng.normal(size=len(X))
    subset = TeachingSetRegressor(learner, strategy="support").fit_resample(X, y)
    expected = clone(learner).fit(X, y).predict(X)
    np.testing.assert_allclose(clone(learner).fit(*subset).predict(X), expected, atol=0.03)
    assert len(subset[1]) < 0.7 * len(y)


def test_refit_knows_category_that_no_support_vector_has():
    X, y = make_imbalanced_blobs()
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": np.where(X[:, 0] < -1.5, "x", "y")})
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    learner = make_pipeline(encoder, SVC(kernel="linear"))
    subset = TeachingSetSampler(learner, strategy="support").fit_resample(frame, y)
    assert compute_refit_agreement(learner, subset, frame, y) >= 0.999
    assert len(subset[1]) < len(y) / 2


@pytest.mark.parametrize("n_extra", [-10, 0, 3])
def test_refit_equals_selector_if_max_samples_excludes_exact_set(n_extra):
    X, y = make_imbalanced_blobs()
    selector = TeachingSetSelector(SVC(), strategy="support", random_state=0)
    limit = len(selector.fit(X, y).sample_indices_) + n_extra
    subset = selector.set_params(max_samples=limit).fit_resample(X, y)
    assert len(subset[1]) <= limit
    assert np.mean(SVC().fit(*subset).predict(X) == selector.predict(X)) >= 0.999


def test_refit_equals_selector_if_max_iter_stops_the_run():
    X, y = make_imbalanced_blobs()
    selector = TeachingSetSelector(SVC(), strategy="support", max_iter=3, random_state=0)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        subset = selector.fit_resample(X, y)
    assert np.mean(SVC().fit(*subset).predict(X) == selector.predict(X)) >= 0.999


def test_warning_if_gamma_depends_on_samples_of_weight_zero():
    X, y = make_moons(600, noise=0.2, random_state=0)
    X[:100] *= 30
    with pytest.warns(RefitWarning, match="sample_weight of zero"):
        TeachingSetSelector(SVC(), strategy="support").fit_resample(X, y, np.arange(600) >= 100)


def test_max_samples_that_excludes_no_sample_keeps_exact_model():
    X, y = make_moons(600, noise=0.2, random_state=0)
    X[:100] *= 30
    selector = TeachingSetSelector(SVC(), strategy="support", max_samples=500)
    with pytest.warns(RefitWarning):
        selector.fit_resample(X, y, np.arange(600) >= 100)
    assert selector.stop_reason_ == "certified"


def test_timeout_during_refit_check_keeps_exact_model(monkeypatch):
    monkeypatch.setattr("skteach._selection.stopping.Budget.is_expired", lambda _: True)
    X, y = make_imbalanced_blobs()
    selector = TeachingSetSelector(SVC(), strategy="support", calibrate=False)
    assert len(selector.fit_resample(X, y)[1]) == len(y)
    with pytest.warns(ConvergenceWarning, match="max_time"):
        assert len(selector.set_params(max_samples=1000).fit_resample(X, y)[1]) <= 1000
    assert np.mean(selector.predict(X) == SVC().fit(X, y).predict(X)) >= 0.999
