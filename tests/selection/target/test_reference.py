"""The parameters `reference` and `labels`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_friedman1, make_moons
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from selection_datasets import make_regression_dataset
from skteach import TeachingSetRegressor, TeachingSetSelector
from skteach._selection.pool import Pool
from skteach._selection.scoring.guards import Scoring
from skteach._selection.target.reference import ReferenceModel, compute_goal


@pytest.mark.parametrize("reference", ["full", KNeighborsClassifier(15), 0.9])
def test_set_cover_stops_at_first_round_within_tol_of_reference(make_dataset, reference):
    X, y, *_ = make_dataset()
    model = SVC() if reference == "full" else reference
    reference_score = reference if reference == 0.9 else clone(model).fit(X, y).score(X, y)
    selector = TeachingSetSelector(
        strategy="set_cover", reference=reference, tol=0.02, random_state=0
    )
    assert selector.fit(X, y).stop_reason_ == "goal"
    assert (
        selector.history_["score"][:-1].max()
        < reference_score - 0.02
        <= selector.score(X, y) + 1e-12
    )


@pytest.mark.parametrize("reference", ["full", LogisticRegression(), 0.9])
def test_reference_determines_target_score(make_dataset, reference):
    X, y, X_test, y_test = make_dataset(5000, class_sep=1)
    model = SVC() if reference == "full" else reference
    reference_score = (
        reference if reference == 0.9 else clone(model).fit(X, y).score(X_test, y_test)
    )
    selector = TeachingSetSelector(reference=reference, tol=0.03, random_state=0).fit(X, y)
    assert selector.stop_reason_ == "goal"
    assert selector.target_score_ == pytest.approx(reference_score, abs=0.03)
    assert selector.score(X_test, y_test) > reference_score - 0.06


def test_frozen_reference_labels_are_taught_to_different_learner(make_dataset):
    X, y, X_other, y_other = make_dataset(flip_y=0.2)
    class_names = np.array(["no", "yes"])
    reference = FrozenEstimator(SVC().fit(X_other, class_names[y_other]))
    y = pd.Series(class_names[y], index=np.arange(len(y)) * 2, name="label", dtype="category")
    selector = TeachingSetSelector(
        DecisionTreeClassifier(random_state=0),
        reference=reference,
        labels="reference",
        random_state=0,
    )
    X_selected, y_selected = selector.fit_resample(X, y)
    assert list(y_selected) == list(reference.predict(X_selected))
    assert (y_selected.name, y_selected.dtype) == (y.name, y.dtype)
    assert list(y_selected.index) == list(2 * selector.sample_indices_)
    assert np.mean(selector.predict(X) != reference.predict(X)) <= 0.01 + 1e-12
    assert len(X_selected) < len(X) / 2


def test_regressor_uses_reference_predictions_as_regression_targets():
    X, y, *_ = make_regression_dataset(1000)
    reference = FrozenEstimator(LinearRegression().fit(X, y))
    model = TeachingSetRegressor(reference=reference, labels="reference", random_state=0)
    X_selected, y_selected = model.fit_resample(X, y)
    np.testing.assert_allclose(y_selected, reference.predict(X_selected))
    assert len(y_selected) < 300 and model.score(X, reference.predict(X)) > 0.97


def test_goal_of_regression_reference_is_r2():
    X, y = make_friedman1(100, random_state=0)
    pool = Pool.from_samples(
        X, y, None, True, np.random.default_rng(0), fit_params={}, is_pairwise=False
    )
    goal = compute_goal(ReferenceModel(Ridge(), {}, is_learner=False), pool, Scoring(), None)
    assert goal == pytest.approx(Ridge().fit(X, y).score(X, y))


@pytest.mark.parametrize("reference, expected", [(None, 0), ("full", 0), (0.99, np.nan)])
def test_unmeasured_loss_of_all_samples_is_0_only_against_the_learner(reference, expected):
    X, y = make_moons(8, random_state=0)
    selector = TeachingSetSelector(LogisticRegression(), reference=reference).fit(X, y)
    np.testing.assert_equal(
        (selector.stop_reason_, selector.loss_estimate_), ("all_rows", expected)
    )
