"""Several TeachingCurveDisplay objects on shared axes."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skteach import (
    OmniscientTeacherSGDRegressor,
    TeachingCurveDisplay,
)


def test_y_limits_cover_all_curves_and_respect_user_limits():
    _, (left, right) = plt.subplots(1, 2, sharey=True)
    for ax, best in ((left, 0.7), (right, 0.9)):
        TeachingCurveDisplay([10, 20], [0.1, best]).plot(ax)
    assert 0.6 < left.get_ylim()[0] < 0.7 and left.get_ylim()[1] > 0.9
    left.set_ylim(0, 1)
    assert TeachingCurveDisplay([10, 20], [0.1, 0.5]).plot(left).ax_.get_ylim() == (0, 1)


def test_training_and_validation_scores_use_separate_y_axes(
    selector, assert_legend_does_not_overlap
):
    _, ax = plt.subplots()
    first, second, third = (
        TeachingCurveDisplay.from_estimator(selector, metric=metric, name=name, ax=ax)
        for name, metric in zip("abc", (None, "score", "score"), strict=True)
    )
    assert first.ax_ is ax is not second.ax_ is third.ax_
    assert (ax.get_ylabel(), second.ax_.get_ylabel()) == (
        "Validation accuracy",
        "Training accuracy",
    )
    assert first.line_.get_color() != second.line_.get_color()
    assert {"a", "b, right axis", "c, right axis"} <= {
        text.get_text() for text in ax.get_legend().get_texts()
    }
    assert_legend_does_not_overlap(ax)


def test_subplots_with_shared_y_separate_score_kinds(selector):
    _, (left, right) = plt.subplots(1, 2, sharey=True)
    TeachingCurveDisplay.from_estimator(selector, ax=left)
    display = TeachingCurveDisplay.from_estimator(selector, metric="score", ax=right)
    assert not left.get_shared_y_axes().joined(left, display.ax_)
    unpickled = pickle.loads(pickle.dumps(display)).figure_.axes[1]
    assert (unpickled.get_xlabel(), unpickled.get_xscale()) == ("Rows taught", "log")


@pytest.mark.parametrize("metric", ["distance", "objective"])
def test_iterative_teachers_share_axes(teacher, moons, metric):
    regressor = OmniscientTeacherSGDRegressor(max_iter=40, tol=0).fit(*moons)
    _, ax = plt.subplots()
    for model, name in ((teacher, "Custom"), (regressor, None)):
        display = TeachingCurveDisplay.from_estimator(model, metric=metric, name=name, ax=ax)
        steps, values = display.line_.get_data()
        assert display.ax_ is ax and steps[-1] == model.n_iter_ and np.isfinite(values).all()
        assert_array_equal(values, model.history_[metric][steps - 1])
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names == ["Custom", "OmniscientTeacherSGDRegressor"]
