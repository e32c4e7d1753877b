"""The teaching set of a selector or an iterative teacher."""

import math
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from sklearn.base import is_regressor
from sklearn.utils import check_consistent_length, check_scalar, column_or_1d, indexable

from skteach._evaluation.baselines import BaselineFitter
from skteach._plot.coordinates import compute_coordinates
from skteach._plot.images import convert_to_images, tile_images
from skteach._plot.inputs import (
    check_indices_in_bounds,
    get_shape,
    transform_copy,
    unwrap_fitted_teacher,
)
from skteach._plot.legend import add_legend_below
from skteach._plot.pyplot import escape_text, get_or_create_axes, import_pyplot
from skteach._selection.estimators.base import BaseTeachingSet
from skteach._utils.indexing import take_rows
from skteach._utils.pipelines import get_last_step

# The maximum number of classes in the legend. More classes are shown on a colour bar.
MAX_LEGEND_CLASSES = 10
# The maximum number of class labels on the colour bar.
MAX_COLORBAR_LABELS = 30
# A scatter plot with more points than this is shuffled and rasterized, since its points overlap.
MAX_VECTOR_POINTS = 3000


class TeachingSetDisplay:
    """The samples that a teacher selected, as a scatter plot or as a grid of images.

    For two features, this is Figure 2 of Dasgupta et al. (2019): the decision boundary of the
    taught model, the teaching set, the support vectors of a fit on all samples, and the remaining
    samples. Data with more features is projected for plotting, and has no boundary, since samples
    at one point may have different predictions. Create a display with :meth:`from_estimator`. All
    parameters are stored as attributes. Read more in the :ref:`user guide <pictures>`.

    Parameters
    ----------
    X : ndarray of shape (n_samples, 2) or (n_samples, height, width[, n_channels])
        Points, or images.
    y : ndarray of shape (n_samples,)
        Their class labels or regression targets.
    taught : ndarray of shape (n_taught,)
        The indices into `X` of the teaching set, in teaching order.
    support : ndarray of shape (n_support,), default=None
        The indices into `X` of the support vectors.
    regions : tuple of three ndarrays of shape (n_rows, n_columns), default=None
        The x and y coordinates of a grid, and the predicted class at each grid point.
    feature_names : pair of str, default=None
        The axis labels.
    target_name : str, default=None
        If given, `y` holds regression targets, which are shown on a colour bar with this label.

    Attributes
    ----------
    ordinary_, support_, taught_ : matplotlib PathCollection or None
        The scatter plots of the remaining samples, the support vectors and the teaching set.
    boundary_ : list of matplotlib ContourSet
        The decision boundary: one contour for each predicted class except the first.
    colorbar_ : matplotlib Colorbar or None
        The colour bar, for regression targets or more than ten classes.
    image_ : matplotlib AxesImage or None
        The grid of images, in row-major order.
    captions_ : list of matplotlib Text
        The label above each image.
    ax_ : matplotlib Axes
        The axes that contain the plot.
    figure_ : matplotlib Figure
        The figure that contains the axes.

    Examples
    --------
    >>> from sklearn.datasets import load_digits, make_moons
    >>> from skteach import TeachingSetDisplay, TeachingSetSelector
    >>> X, y = make_moons(2000, noise=0.15, random_state=0)
    >>> selector = TeachingSetSelector(random_state=0).fit(X, y)
    >>> display = TeachingSetDisplay.from_estimator(selector, X, y)
    >>> len(display.boundary_)
    1
    >>> X, y = load_digits(return_X_y=True)
    >>> TeachingSetDisplay.from_estimator(selector.fit(X, y), X, y).ax_.get_xlabel()
    'PC 1 (...% of variance)'
    >>> display = TeachingSetDisplay.from_estimator(selector, X, y, image_shape=(8, 8))
    >>> len(display.captions_)
    60
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        taught: ArrayLike,
        *,
        support: ArrayLike | None = None,
        regions: tuple[NDArray, NDArray, NDArray] | None = None,
        feature_names: list[Any] | None = None,
        target_name: str | None = None,
    ) -> None:
        self.X = np.asarray(X)
        self.y = np.asarray(y)
        self.taught = np.asarray(taught)
        self.support = None if support is None else np.asarray(support)
        self.regions = regions
        self.feature_names = feature_names
        self.target_name = target_name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        projection: Any = None,
        image_shape: tuple[int, ...] | None = None,
        max_images: int = 60,
        n_columns: int | None = None,
        show_support: bool | None = None,
        sample_weight: Any = None,
        grid_resolution: int = 200,
        ax: Any = None,
    ) -> Self:
        """Plot the teaching set of a fitted teacher.

        Parameters
        ----------
        estimator : fitted teacher, or Pipeline that ends in one
            A selector, regressor, sampler or iterative teacher. An iterative teacher must select
            samples of `X`, not synthesise examples.
        X : array-like of shape (n_samples, ...)
            The training data. If it has one or two numeric features, or the transformers before or
            inside the teacher reduce it to that, those features are plotted. Otherwise the output
            of the transformers is projected.
        y : array-like of shape (n_samples,)
            The class labels or regression targets of `X`.
        projection : transformer, default=None
            Computes the two coordinates, such as ``LinearDiscriminantAnalysis()`` or ``TSNE()``. A
            clone is fitted on `y` and the model's features, after encoding strings, imputing
            missing values and scaling. None means PCA, if the data needs a projection.
        image_shape : tuple of int, default=None
            The shape of an image, if the samples of `X` are flattened images.
        max_images : int, default=60
            The maximum number of images to show, in teaching order.
        n_columns : int, default=None
            The number of columns in the image grid. None makes the grid slightly wider than high.
        show_support : bool, default=None
            Whether to mark the support vectors of a selector's SVM, which costs a fit on all
            samples. None marks them only if the decision boundary is plotted.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights for the fit that finds the support vectors.
        grid_resolution : int, default=200
            The number of grid points per axis from which the decision boundary is computed.
        ax : matplotlib Axes, default=None
            The axes to plot on. None creates a new figure.

        Returns
        -------
        display : TeachingSetDisplay
            The display, with the teaching set plotted.
        """
        import_pyplot()  # Fail before any fit if matplotlib is missing.
        check_scalar(max_images, "max_images", Integral, min_val=1)
        check_scalar(grid_resolution, "grid_resolution", Integral, min_val=2)
        if projection is not None and not hasattr(projection, "fit_transform"):
            raise TypeError(f"projection must be a transformer such as PCA(2), got {projection!r}.")
        transformers, teacher = unwrap_fitted_teacher(estimator)
        is_selector = isinstance(teacher, BaseTeachingSet)
        indices = getattr(teacher, "sample_indices_" if is_selector else "teaching_indices_", None)
        if indices is None or not len(indices):
            raise ValueError(
                f"This {type(teacher).__name__}, with teaching={teacher.teaching!r}, has selected "
                "no samples of X. Fit it with teaching='pool'."
            )
        is_regression = teacher._is_regression() if is_selector else is_regressor(teacher)
        target_name = str(getattr(y, "name", None) or "y") if is_regression else None
        y = column_or_1d(y, dtype=np.float64 if is_regression else None)
        check_consistent_length(X, y)
        check_indices_in_bounds(X, indices)
        (X,) = indexable(X)
        if image_shape is not None or (len(get_shape(X)) > 2 and projection is None):
            indices = indices[:max_images]
            images = convert_to_images(take_rows(X, indices), image_shape)
            display = cls(images, y[indices], np.arange(len(indices)), target_name=target_name)
            return display.plot(ax, n_columns=n_columns)

        points, names, regions = compute_coordinates(
            transformers, teacher, X, y, is_regression, projection, grid_resolution
        )
        show_support = regions is not None if show_support is None else show_support
        is_svm = hasattr(get_last_step(getattr(teacher, "estimator_", None)), "support_vectors_")
        support = None
        if show_support and is_svm:
            X = transform_copy(transformers, X)
            fitter = BaselineFitter(teacher, X, y, sample_weight, random_state=0)
            support = fitter.find_support_indices()
        return cls(
            points,
            y,
            indices,
            support=support,
            regions=regions,
            feature_names=names,
            target_name=target_name,
        ).plot(ax)

    def plot(self, ax: Any = None, *, n_columns: int | None = None) -> Self:
        """Plot the teaching set.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            The axes to plot on. None creates a new figure.
        n_columns : int, default=None
            The number of columns in the image grid. None makes the grid slightly wider than high.

        Returns
        -------
        display : TeachingSetDisplay
            This object.
        """
        if n_columns is not None:
            check_scalar(n_columns, "n_columns", Integral, min_val=1)
        self.ax_ = get_or_create_axes(ax)
        self.figure_ = self.ax_.figure
        self.ordinary_ = self.support_ = self.taught_ = self.colorbar_ = self.image_ = None
        self.boundary_: list[Any] = []
        self.captions_: list[Any] = []
        if self.X.ndim == 2:
            self._plot_points()
        else:
            self._plot_images(n_columns or math.ceil(math.sqrt(1.6 * len(self.taught))))
        return self

    def _plot_images(self, n_columns: int) -> None:
        grid, anchors = tile_images(convert_to_images(self.X[self.taught], None), n_columns)
        self.image_ = self.ax_.imshow(grid, cmap="gray_r", interpolation="nearest")
        labels = self.y[self.taught]
        captions = labels if self.target_name is None else [f"{value:.4g}" for value in labels]
        self.captions_ = [
            self.ax_.text(*anchor, escape_text(label), ha="center", va="bottom", size="x-small")
            for anchor, label in zip(anchors, captions, strict=True)
        ]
        self.ax_.set_axis_off()

    def _plot_points(self) -> None:
        ax = self.ax_
        colors, class_handles = (
            self._make_class_colors() if self.target_name is None else self._make_target_colors()
        )
        is_finite = np.isfinite(self.X).all(axis=1)

        def scatter_samples(indices: NDArray, label: str, **style: Any) -> Any:
            style["label"] = f"{label} ({len(indices):,})"
            style["rasterized"] = len(indices) > MAX_VECTOR_POINTS
            indices = indices[is_finite[indices]]
            if len(indices) > MAX_VECTOR_POINTS:
                # If the data is sorted by class, the last class would cover the others.
                indices = np.random.default_rng(0).permutation(indices)
            return ax.scatter(*self.X[indices].T, c=colors[indices], **style)

        taught = np.unique(self.taught)
        highlighted = taught if self.support is None else np.union1d(taught, self.support)
        remaining = np.setdiff1d(np.arange(len(self.X)), highlighted)
        area = _compute_marker_area(len(remaining), total_area=60_000, limits=(2, 6))
        self.ordinary_ = scatter_samples(
            remaining, "Ordinary rows", s=area, alpha=0.3, linewidths=0
        )
        if self.support is not None:
            area = _compute_marker_area(len(self.support), total_area=9000, limits=(5, 22))
            self.support_ = scatter_samples(
                self.support, "Support vectors", s=area, marker="x", lw=area / 24
            )
        area = _compute_marker_area(len(taught), total_area=9000, limits=(6, 55))
        self.taught_ = scatter_samples(
            taught, "Teaching rows", s=area, edgecolors="k", lw=min(area / 36, 1)
        )
        if self.regions is not None:
            xx, yy, predictions = self.regions
            for label in np.unique(predictions)[1:]:
                # Smoothing over one grid cell removes the aliasing from the contour.
                region = ndimage.gaussian_filter(predictions == label, 1, output=np.float64)
                self.boundary_.append(ax.contour(xx, yy, region, [0.5], colors="k", linewidths=1))
        if self.feature_names is not None:
            ax.set(
                xlabel=escape_text(self.feature_names[0]), ylabel=escape_text(self.feature_names[1])
            )

        # The legend uses proxy markers, whose size and colour do not depend on the data.
        marker_styles: list[tuple[Any, dict[str, Any]]] = [
            (self.ordinary_, {"marker": ".", "mew": 0}),
            (self.support_, {"marker": "x"}),
            (self.taught_, {"marker": "o", "mec": "black"}),
        ]
        handles = [
            import_pyplot().Line2D([], [], color="gray", ls="", label=points.get_label(), **style)
            for points, style in marker_styles
            if points is not None
        ]
        n_missing = np.count_nonzero(~is_finite)
        title = f"Rows not drawn, for a missing value: {n_missing:,}" if n_missing else None
        colorbar_axes: list[Any] = [self.colorbar_.ax] if self.colorbar_ else []
        add_legend_below(ax, handles + class_handles, title, colorbar_axes)

    def _make_class_colors(self) -> tuple[NDArray, list[Any]]:
        """Return each sample's colour and the legend handles. Many classes get a colour bar."""
        plt = import_pyplot()
        classes, codes = np.unique(self.y, return_inverse=True)
        if len(classes) <= MAX_LEGEND_CLASSES:
            colormap = plt.get_cmap("tab10")
            return colormap(codes), [
                plt.Rectangle(
                    (0, 0), 1, 1, color=colormap(code), label=escape_text(f"Class {label}")
                )
                for code, label in enumerate(classes)
            ]
        colormap = plt.get_cmap("turbo", len(classes))
        mappable = plt.cm.ScalarMappable(plt.Normalize(-0.5, len(classes) - 0.5), colormap)
        self.colorbar_ = colorbar = self.figure_.colorbar(mappable, ax=self.ax_, label="Class")
        ticks = range(0, len(classes), math.ceil(len(classes) / MAX_COLORBAR_LABELS))
        labels = [escape_text(classes[code]) for code in ticks]
        colorbar.set_ticks(ticks, labels=labels, size="x-small")
        return colormap(codes), []

    def _make_target_colors(self) -> tuple[NDArray, list[Any]]:
        """Add a colour bar for regression. Return each sample's colour, and no legend handles."""
        plt = import_pyplot()
        # Without clipping, outliers would compress all other targets into one colour.
        low, high = np.quantile(self.y, [0.01, 0.99])
        limits = (low, high) if low < high else (self.y.min(), self.y.max())
        mappable = plt.cm.ScalarMappable(plt.Normalize(*limits), "viridis")
        label = escape_text(self.target_name)
        self.colorbar_ = self.figure_.colorbar(mappable, ax=self.ax_, label=label, extend="both")
        return mappable.to_rgba(self.y), []


def _compute_marker_area(n_points: int, total_area: float, limits: tuple[float, float]) -> float:
    """Divide `total_area` among the markers, since many large markers would overlap."""
    return float(np.clip(total_area / max(n_points, 1), *limits))
