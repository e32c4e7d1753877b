import io

import matplotlib.pyplot as plt
import pytest

from skteach import TeachingCurveDisplay, TeachingSetDisplay

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize(
    "layout", [None, "constrained", "tight", "tight_layout", "subfigure", "new_figure"]
)
@pytest.mark.parametrize("display_class", [TeachingCurveDisplay, TeachingSetDisplay])
def test_legend_does_not_overlap_in_any_layout(
    display_class, layout, selector, moons, assert_legend_does_not_overlap
):
    engine = layout if layout in ("constrained", "tight") else None
    figure = plt.figure(figsize=(9, 8), layout=engine)
    parent = figure.subfigures(1, 2, width_ratios=[2, 1])[0] if layout == "subfigure" else figure
    for ax in [None] if layout == "new_figure" else parent.subplots(2, 1):
        display = display_class.from_estimator(selector, *moons, ax=ax)
        if layout == "tight_layout":
            figure.tight_layout()
        assert_legend_does_not_overlap(display.ax_)


def test_axes_shrink_only_once_for_repeated_legends(teacher, assert_legend_does_not_overlap):
    _, ax = plt.subplots()
    heights = []
    for name in "abc":
        TeachingCurveDisplay.from_estimator(teacher, name=name, ax=ax)
        ax.figure.draw_without_rendering()
        heights.append(ax.bbox.height)
    assert heights[-1] == pytest.approx(heights[0], abs=2)
    assert_legend_does_not_overlap(ax)


def test_savefig_preserves_constrained_layout(selector):
    display = TeachingCurveDisplay.from_estimator(selector)
    display.figure_.savefig(io.BytesIO())
    assert 0 <= display.ax_.get_legend().get_window_extent().y0 < 10
