"""A legend below the axes, where it cannot cover any data."""

from typing import Any

# The padding between the axes and the legend, for tick and axis labels, in font-size units.
LEGEND_PADDING = 4.2
# The maximum number of columns in a legend.
MAX_COLUMNS = 5
# The maximum ratio of legend width to axes width. Above 1, it extends under the y-axis labels.
MAX_WIDTH_RATIO = 1.15


def add_legend_below(
    ax: Any, handles: list[Any], title: str | None = None, sibling_axes: Any = ()
) -> None:
    """Add a legend with as many columns as fit, and shrink `ax` and `sibling_axes` to fit it."""
    for n_columns in range(min(MAX_COLUMNS, len(handles)), 0, -1):
        legend = ax.legend(
            handles=handles,
            title=title,
            ncols=n_columns,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=LEGEND_PADDING,
            columnspacing=1.2,
            fontsize="small",
            title_fontsize="small",
            frameon=False,
        )
        if legend.get_window_extent().width <= MAX_WIDTH_RATIO * ax.bbox.width:
            break
    if ax.figure.get_constrained_layout():  # The layout engine reserves the space.
        return
    for axes in [ax, *sibling_axes]:
        if not isinstance(axes.get_axes_locator(), _AboveLegendLocator):
            axes.set_axes_locator(_AboveLegendLocator(axes, ax))


class _AboveLegendLocator:
    """An axes locator that shrinks `ax` by the height of the legend of `legend_axes`.

    matplotlib calls it on every draw, so it still applies after ``tight_layout()`` or a resize.
    """

    def __init__(self, ax: Any, legend_axes: Any) -> None:
        self._previous_locator, self._legend_axes = ax.get_axes_locator(), legend_axes
        self.get_subplotspec = ax.get_subplotspec  # tight_layout requires this method.

    def __call__(self, ax: Any, renderer: Any) -> Any:
        locator = self._previous_locator
        box = locator(ax, renderer) if locator else ax.get_position(original=True)
        legend = self._legend_axes.get_legend()
        if not (legend and legend.get_visible() and legend.borderaxespad == LEGEND_PADDING):
            return box
        legend_height = legend.get_window_extent(renderer).height / ax.figure.bbox.height
        return box.shrunk(1, max(1 - legend_height / box.height, 0.4)).anchored("N", box)
