"""The history curve of TeachingCurveDisplay."""

import copy

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.svm import SVC

from skteach import TeachingCurveDisplay, TeachingSetSelector


def get_chosen_score(display):
    return display.chosen_line_.get_ydata()[0]


def copy_with_history(selector, **history):
    """Return a copy of `selector` with this history, whose last round is the final teaching set."""
    modified = copy.copy(selector)
    modified.history_ = {name: np.array(values) for name, values in history.items()}
    modified.sample_indices_ = np.arange(history["n_samples"][-1])
    return modified


def test_validation_curve_has_band_target_and_tol_on_log_axis(selector):
    display = TeachingCurveDisplay.from_estimator(selector)
    is_recorded = np.isfinite(selector.history_["validation_score"])
    sizes, scores, errors = (
        selector.history_[name][is_recorded]
        for name in ("n_samples", "validation_score", "validation_std")
    )
    assert_array_equal(display.line_.get_data(), [sizes, scores])
    corners = set(map(tuple, display.band_.get_paths()[0].vertices))
    assert corners == {
        *zip(sizes, scores - errors, strict=True),
        *zip(sizes, scores + errors, strict=True),
    }
    assert_allclose(display.target_line_.get_ydata(), selector.target_score_)
    assert_allclose(display.tol_line_.get_ydata(), selector.target_score_ - selector.tol)
    assert (display.ax_.get_xscale(), display.ax_.get_ylabel()) == ("log", "Validation accuracy")
    assert display.random_line_ is None and display.full_line_ is None


@pytest.mark.parametrize("last_score", [0.895, np.nan])
def test_y_axis_resolves_tol_and_missing_score_is_not_interpolated(selector, last_score):
    modified = copy_with_history(
        selector,
        n_samples=[10, 20, 40, 80],
        validation_score=[0.5, 0.8, 0.892, last_score],
        validation_std=[0.05, 0.02, 0.004, 0.004],
    )
    modified.target_score_ = 0.9
    display = TeachingCurveDisplay.from_estimator(modified)
    low, high = display.ax_.get_ylim()
    assert low < 0.888 and 0.9 < high < low + 0.1
    assert display.chosen_line_.get_xdata()[0] == 80 < display.ax_.get_xlim()[1]
    assert list(display.chosen_line_.get_ydata()) == (
        [0, 1] if np.isnan(last_score) else [last_score]
    )


@pytest.mark.parametrize(
    ("settings", "n_samples"),
    [({"strategy": "set_cover"}, 500), ({"strategy": "support"}, 500), ({"tol": 0}, 200), ({}, 6)],
)
def test_run_without_validation_set_plots_training_score(moons, settings, n_samples):
    X, y = moons[0][:n_samples], moons[1][:n_samples]
    selector = TeachingSetSelector(random_state=0, **settings).fit(X, y)
    display = TeachingCurveDisplay.from_estimator(selector, X, y)
    assert display.ax_.get_ylabel() == "Training accuracy"
    assert display.band_ is display.target_line_ is display.tol_line_ is None
    assert get_chosen_score(display) == pytest.approx(selector.score(X, y))
    low, high = display.ax_.get_ylim()
    assert low < min(get_chosen_score(display), display.full_score, max(display.random_scores))
    assert high > max(get_chosen_score(display), display.full_score)
    with pytest.raises(ValueError, match="used no validation set"):
        TeachingCurveDisplay.from_estimator(selector, metric="validation_score")


def test_selector_without_validation_indices_is_plotted(selector, moons):
    names = ("n_samples", "score", "validation_score")
    old = copy_with_history(selector, **{name: selector.history_[name] for name in names})
    del old._checkpoint
    without_data = TeachingCurveDisplay.from_estimator(old)
    assert (
        without_data.held_out
        and without_data.band_ is None
        and without_data.target_line_ is not None
    )
    with_data = TeachingCurveDisplay.from_estimator(old, *moons)
    assert not with_data.held_out
    assert with_data.full_score == pytest.approx(SVC().fit(*moons).score(*moons))


def test_only_history_is_plotted_without_data(selector):
    display = TeachingCurveDisplay.from_estimator(selector, metric="score")
    assert display.random_line_ is None and display.full_line_ is None
    assert len(display.line_.get_xdata()) == selector.n_iter_


def test_plot_accepts_new_name_and_style(teacher):
    display = TeachingCurveDisplay.from_estimator(teacher)
    first = display.ax_
    assert display.plot(name="Renamed", c="red") is display
    assert display.ax_ is not first
    assert (display.line_.get_label(), display.line_.get_color()) == ("Renamed", "red")


@pytest.mark.parametrize("parse_math", [True, False])
def test_names_are_rendered_verbatim(teacher, render_strings, parse_math):
    names = {"_private", r"$\nonsense$", "$1 to $2", r"\$"}
    with plt.rc_context({"text.parse_math": parse_math}):
        figure, ax = plt.subplots()
        for name in names:
            TeachingCurveDisplay.from_estimator(teacher, name=name, ax=ax)
        ax.legend()
        assert names <= render_strings(figure)


def test_invalid_input_raises_before_figure_is_created(selector, teacher, moons):
    X, y = moons
    for args, kwargs, error, message in [
        ((SVC().fit(X, y),), {}, TypeError, "got SVC"),
        ((clone(selector),), {}, ValueError, "not fitted"),
        ((selector,), {"metric": "distance"}, ValueError, "metric must be"),
        ((teacher,), {"metric": "score"}, ValueError, "metric must be"),
        ((selector, X), {}, ValueError, "both X and y"),
        ((selector, X, y[1:]), {}, ValueError, "inconsistent numbers"),
        ((selector, X[:20], y[:20]), {}, ValueError, "training data"),
        ((selector, np.r_[X, X], np.r_[y, y]), {}, ValueError, "training data, of 500 samples"),
    ]:
        with pytest.raises(error, match=message):
            TeachingCurveDisplay.from_estimator(*args, **kwargs)
    assert not plt.get_fignums()


def test_display_names_deciding_score_and_bounds_main_score_of_dict_tol(moons):
    selector = TeachingSetSelector(tol={"f1": 0.5, "roc_auc": 0.02}, random_state=0).fit(*moons)
    display = TeachingCurveDisplay.from_estimator(selector, *moons)
    assert display.ax_.get_ylabel() == "Validation f1" and display.tol == 0.5
    text = display.deciding_text_.get_text()
    assert "Deciding score: roc_auc" in text and "bound 0.02" in text
