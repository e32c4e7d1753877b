"""The learning curve of a selector or an iterative teacher."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skteach._evaluation.baselines import BaselineFitter
from skteach._evaluation.scoring import (
    get_history_scorers,
    is_history_class_weighted,
)
from skteach._evaluation.selectors import (
    get_n_samples_seen,
    get_validation_indices,
    has_validation_scores,
)
from skteach._plot.inputs import check_indices_in_bounds, transform_copy, unwrap_fitted_teacher
from skteach._plot.legend import add_legend_below
from skteach._plot.pyplot import escape_text, get_or_create_axes, import_pyplot
from skteach._selection.estimators.base import BaseTeachingSet
from skteach._selection.scoring.guards import find_deciding_score, get_scorer_name
from skteach._utils.sklearn_private import num_samples

# The y-axis label for each metric of the iterative teachers.
STEP_METRIC_LABELS = {"distance": "Distance to the target", "objective": "Objective"}
# The y-axis label for scorers whose name is not readable as it is.
SCORER_LABELS = {"r2": "R²", "roc_auc": "ROC AUC"}
# The y axis extends this far below the target and final scores, to show the preceding rounds.
Y_MARGIN_BELOW = 0.04
# The minimum range of the y axis if there is no tol.
MIN_Y_RANGE = 0.01


class TeachingCurveDisplay:
    """A selector's score by teaching set size, or an iterative teacher's progress by step.

    The size is on a logarithmic axis. The y axis is limited to the region around the target score
    and the final score, so early rounds may be out of range. Call ``ax_.set_ylim`` to see them.
    Create a display with :meth:`from_estimator`. All parameters are stored as attributes. Read more
    in the :ref:`user guide <pictures>`.

    Parameters
    ----------
    sizes : array-like of shape (n_points,)
        The numbers of samples, or of steps.
    values : array-like of shape (n_points,)
        The value of the metric at each size.
    metric : str, default="score"
        "distance" and "objective" are plotted against steps. Any other value names a score.
    held_out : bool, default=False
        True for validation scores, and False for training scores.
    errors : array-like of shape (n_points,), default=None
        The standard errors, which are plotted as a band around `values`.
    target_score : float, default=None
        The target score of the selector.
    tol : float, default=None
        The accepted loss, which is plotted as a line at ``target_score - tol``.
    random_sizes, random_scores : array-like of shape (n_random,), default=None
        The sizes and scores of random subsets.
    full_score : float, default=None
        The score of a fit on all samples outside the validation set.
    n_chosen : int, default=None
        The size of the final teaching set.
    deciding_score : str, default=None
        A description of the guarded score that decided when to stop.
    name : str, default=None
        The curve's label in the legend.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The teaching curve.
    band_ : matplotlib PolyCollection or None
        Its error band.
    target_line_, tol_line_ : matplotlib Line2D or None
        The lines at `target_score` and at ``target_score - tol``.
    random_line_, full_line_ : matplotlib Line2D or None
        The curve of the random subsets, and the line at `full_score`.
    chosen_line_ : matplotlib Line2D or None
        The marker at `n_chosen`: a star, or a vertical line if that size has no score.
    deciding_text_ : matplotlib Annotation or None
        The note that shows `deciding_score`.
    ax_ : matplotlib Axes
        The axes that contain the curve.
    figure_ : matplotlib Figure
        The figure that contains the axes.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skteach import TeachingCurveDisplay, TeachingSetSelector
    >>> X, y = make_moons(2000, noise=0.15, random_state=0)
    >>> selector = TeachingSetSelector(random_state=0).fit(X, y)
    >>> display = TeachingCurveDisplay.from_estimator(selector, X, y)
    >>> display.ax_.get_ylabel(), display.full_score > 0.98
    ('Validation accuracy', True)
    """

    def __init__(
        self,
        sizes: ArrayLike,
        values: ArrayLike,
        *,
        metric: str = "score",
        held_out: bool = False,
        errors: ArrayLike | None = None,
        target_score: float | None = None,
        tol: float | None = None,
        random_sizes: ArrayLike | None = None,
        random_scores: ArrayLike | None = None,
        full_score: float | None = None,
        n_chosen: int | None = None,
        deciding_score: str | None = None,
        name: str | None = None,
    ) -> None:
        self.sizes = sizes
        self.values = values
        self.metric = metric
        self.held_out = held_out
        self.errors = errors
        self.target_score = target_score
        self.tol = tol
        self.random_sizes = random_sizes
        self.random_scores = random_scores
        self.full_score = full_score
        self.n_chosen = n_chosen
        self.deciding_score = deciding_score
        self.name = name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        y: Any = None,
        *,
        metric: str | None = None,
        sample_weight: Any = None,
        params: dict[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
        name: str | None = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Plot the ``history_`` of a fitted teacher.

        A selector's curve is its validation score. The band is the standard error of the difference
        between that score and the target score. One line marks the target score, and another lies
        ``tol`` below it. A note gives the score in ``losses_`` that decided when to stop, which
        need not be the plotted one. With ``committee``, the curve and the target are the means of
        its members, and `X` must be None.

        Without a validation set, the curve is the training score. With ``strategy="support"`` that
        is accuracy or R², and a sample counts as correct only if its class wins against every other
        class.

        If `X` and `y` are given, the learner is also fitted on up to 12 random subsets and on all
        samples, always excluding the validation set. These fits are scored like the curve: on the
        same samples, with the same scorer, weights and labels. For scores on samples that did not
        influence the selection, see :func:`evaluate_shrinkage`.

        Parameters
        ----------
        estimator : fitted teacher, or Pipeline that ends in one
            A selector, regressor, sampler or iterative teacher.
        X : array-like of shape (n_samples, ...), default=None
            The selector's training data: after ``partial_fit``, all chunks in order. None plots
            only the teaching curve, and fits nothing. It is ignored for iterative teachers.
        y : array-like of shape (n_samples,), default=None
            The class labels or regression targets of `X`.
        metric : {"validation_score", "score", "distance", "objective"}, default=None
            The key of ``history_`` to plot. A selector has "score", the training score, and
            "validation_score", the default if it used a validation set. An iterative teacher has
            "distance" (to the target, the default) and "objective".
        sample_weight : array-like of shape (n_samples,), default=None
            The weights that the selector was fitted with.
        params : dict, default=None
            The other parameters that were passed to its ``fit``.
        random_state : int, RandomState instance or None, default=None
            Seeds the random subsets. None means the selector's ``random_state``.
        name : str, default=None
            The curve's label in the legend. None means "Teaching" for a selector, and the class
            name for an iterative teacher.
        ax : matplotlib Axes, default=None
            The axes to plot on, which several curves can share. If they mix training and validation
            scores, the kind that is added later gets a second y axis. None creates a new figure.
        **kwargs : dict
            Passed to :meth:`matplotlib.axes.Axes.plot` for the teaching curve.

        Returns
        -------
        display : TeachingCurveDisplay
            The display, with its curves plotted.
        """
        import_pyplot()  # Fail before the baseline fits if matplotlib is missing.
        transformers, teacher = unwrap_fitted_teacher(estimator)
        history = teacher.history_
        metric = _resolve_metric(teacher, metric, has_data=X is not None)
        if not isinstance(teacher, BaseTeachingSet):
            is_recorded = ~np.isnan(history[metric])
            steps, values = history["step"][is_recorded], history[metric][is_recorded]
            name = type(teacher).__name__ if name is None else name
            return cls(steps, values, metric=metric, name=name).plot(ax, **kwargs)

        if (X is None) != (y is None):
            raise ValueError("Pass both X and y, to compare with a random subset, or neither.")
        if X is not None and teacher.committee is not None:
            raise ValueError(
                "With committee, the curve is the mean of its members, so X and y must be None. "
                "To compare the set with a random subset, call evaluate_shrinkage."
            )
        held_out = metric == "validation_score"
        is_recorded = np.isfinite(history[metric])
        display = cls(
            history["n_samples"][is_recorded],
            history[metric][is_recorded],
            metric=_get_score_label(teacher),
            held_out=held_out,
            n_chosen=len(teacher.sample_indices_),
            name=name,
        )
        if held_out and "validation_std" in history:
            display.errors = history["validation_std"][is_recorded]
        if held_out and np.isfinite(teacher.target_score_):
            display.target_score = teacher.target_score_
            display.tol = _get_main_bound(teacher)
        if held_out and (losses := getattr(teacher, "losses_", None)):
            display.deciding_score = _describe_deciding_score(losses)
        if X is not None:
            check_indices_in_bounds(X, teacher.sample_indices_)
            if held_out and num_samples(X) != (n_seen := get_n_samples_seen(teacher)):
                raise ValueError(
                    f"X and y must be the training data, of {n_seen} samples, "
                    f"but X has {num_samples(X)}."
                )
            X = transform_copy(transformers, X)
            fitter = BaselineFitter(teacher, X, y, sample_weight, params, random_state)
            curve = fitter.compute_curve(get_validation_indices(teacher) if held_out else None)
            display.random_sizes, display.random_scores, display.full_score = curve
        return display.plot(ax, **kwargs)

    def plot(self, ax: Any = None, *, name: str | None = None, **kwargs: Any) -> Self:
        """Plot the curves.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            The axes to plot on. None creates a new figure.
        name : str, default=None
            The curve's label in the legend. None means the stored `name`.
        **kwargs : dict
            Passed to :meth:`matplotlib.axes.Axes.plot` for the teaching curve.

        Returns
        -------
        display : TeachingCurveDisplay
            This object.
        """
        name = self.name if name is None else name
        ax = get_or_create_axes(ax)
        self.band_ = self.target_line_ = self.tol_line_ = self.deciding_text_ = None
        self.random_line_ = self.full_line_ = self.chosen_line_ = None
        style = {"label": "Teaching" if name is None else escape_text(name)}
        if self.metric in STEP_METRIC_LABELS:
            self.ax_ = ax
            (self.line_,) = ax.plot(self.sizes, self.values, **(style | kwargs))
            ax.set(xlabel="Teaching steps", ylabel=STEP_METRIC_LABELS[self.metric])
            if self.metric == "distance" and np.any(self.values):
                ax.set_yscale("log")
        else:
            ax.set_xlabel("Rows taught")
            self.ax_ = _select_score_axes(ax, self.held_out)
            style["label"] += "" if self.ax_ is ax else ", right axis"
            self._plot_scores(style | {"marker": "."} | kwargs, name)
        self.figure_ = ax.figure
        twins = _get_twin_axes(ax)
        handles = [
            handle for axes in [ax, *twins] for handle in axes.get_legend_handles_labels()[0]
        ]
        add_legend_below(ax, handles, sibling_axes=twins)
        return self

    def _plot_scores(self, curve_style: dict[str, Any], name: str | None) -> None:
        ax, sizes, values = self.ax_, np.asarray(self.sizes), np.asarray(self.values, dtype=float)
        previous_y_interval = ax.dataLim.intervaly.copy()
        (self.line_,) = ax.plot(sizes, values, **({"zorder": 3} | curve_style))
        curve_color = self.line_.get_color()

        def make_style(label: str, color: str, linestyle: str) -> dict[str, Any]:
            # A named curve may share the axes, so its name and colour identify all of its lines.
            if name is not None:
                label, color = f"{label} ({escape_text(name)})", curve_color
            return {"label": label, "color": color, "linestyle": linestyle, "linewidth": 1.2}

        errors = np.zeros(len(sizes)) if self.errors is None else np.nan_to_num(self.errors)
        if errors.any():
            # A band around a single point needs a nonzero width to be visible.
            band_x = sizes if len(sizes) > 1 else sizes * [0.97, 1.03]
            style = make_style("± 1 standard error", curve_color, "-")
            style |= {"linewidth": 0, "alpha": 0.2}
            self.band_ = ax.fill_between(band_x, values - errors, values + errors, **style)
        if self.target_score is not None:
            self.target_line_ = ax.axhline(self.target_score, **make_style("Target", "black", "-"))
            if self.tol:
                style = make_style(f"Target \N{MINUS SIGN} tol of {self.tol:g}", "tab:red", "-.")
                self.tol_line_ = ax.axhline(self.target_score - self.tol, **style)
        if self.random_scores is not None:
            style = make_style("Random subset", "gray", "--") | {"marker": ".", "markersize": 4}
            (self.random_line_,) = ax.plot(self.random_sizes, self.random_scores, **style)
        if self.full_score is not None:
            label = "All but the validation rows" if self.held_out else "All rows"
            self.full_line_ = ax.axhline(self.full_score, **make_style(label, "gray", ":"))
        chosen_index = np.flatnonzero(sizes == self.n_chosen)[-1:]  # Empty if it has no score.
        if self.n_chosen is not None:
            style = make_style(f"Kept: {self.n_chosen:,} rows", curve_color, ":")
            if len(chosen_index):
                style |= {"linestyle": "", "marker": "*", "mec": "black", "ms": 13, "zorder": 4}
                (self.chosen_line_,) = ax.plot(self.n_chosen, values[chosen_index], **style)
            else:
                self.chosen_line_ = ax.axvline(self.n_chosen, **style)

        if self.deciding_score is not None:
            text = self.deciding_score if name is None else f"{name}: {self.deciding_score}"
            self.deciding_text_ = _add_corner_text(ax, escape_text(text), curve_color)

        score_kind = "Validation" if self.held_out else "Training"
        ax.set_ylabel(escape_text(f"{score_kind} {self.metric}"))
        # Unlike set_ylim, changing the data limits respects the user's limits and other curves.
        ax.dataLim.intervaly = previous_y_interval
        y_limits = self._compute_y_limits(values, errors, chosen_index)
        ax.update_datalim([(1, score) for score in y_limits], updatex=False)
        _set_log_x_axis(ax)
        ax.autoscale_view()

    def _compute_y_limits(
        self, values: NDArray, errors: NDArray, chosen_index: NDArray
    ) -> list[float]:
        """Return the minimum and maximum score to show, or an empty list if none is finite."""
        if not len(finite_indices := np.flatnonzero(np.isfinite(values))):
            return []
        final_index = chosen_index if len(chosen_index) else finite_indices[-1]
        lines: list[Any] = [self.target_line_, self.tol_line_, self.full_line_]
        required_scores = np.r_[
            (values - errors)[final_index],
            (values + errors)[final_index],
            values[finite_indices].max(),
            [line.get_ydata()[0] for line in lines if line is not None],
        ]
        random_scores = np.asarray([] if self.random_scores is None else self.random_scores, float)
        min_score = np.nanmin(np.r_[required_scores, values - errors, random_scores])
        low = max(np.nanmin(required_scores) - Y_MARGIN_BELOW, min_score)
        high = np.nanmax(np.r_[required_scores, random_scores])
        if np.isfinite(random_scores).any():  # Show at least the best random subset.
            low = min(low, np.nanmax(random_scores))
        return [min(low, high - (self.tol or MIN_Y_RANGE)), high]


def _resolve_metric(teacher: Any, metric: str | None, has_data: bool) -> str:
    """Validate `metric`, or return the default key of ``history_`` if it is None."""
    if not isinstance(teacher, BaseTeachingSet):
        metrics, reason = list(STEP_METRIC_LABELS), ""
    elif not has_validation_scores(teacher):
        metrics, reason = ["score"], ", which used no validation set"
    elif has_data and get_validation_indices(teacher) is None:
        metrics, reason = ["score"], " if X is given, since its pickle has no validation indices"
    else:
        metrics, reason = ["validation_score", "score"], ""
    if metric is not None and metric not in metrics:
        raise ValueError(
            f"metric must be one of {metrics} for this {type(teacher).__name__}{reason}. "
            f"Got {metric!r}."
        )
    return metric or metrics[0]


def _get_score_label(selector: BaseTeachingSet) -> str:
    """Return the y-axis label for the score in the selector's ``history_``."""
    if scorers := get_history_scorers(selector):
        name = get_scorer_name(scorers[0])
    elif selector._is_regression():
        name = "r2"
    else:
        name = "class-weighted accuracy" if is_history_class_weighted(selector) else "accuracy"
    label = SCORER_LABELS.get(name, name.replace("_", " "))
    label += "" if selector.committee is None else ", mean of the committee"
    return f"{label} on the reference's labels" if selector.labels == "reference" else label


def _get_main_bound(selector: BaseTeachingSet) -> float | None:
    """Return the loss that the plotted score may have, or None if it has no bound."""
    if selector.strategy == "support":
        return None
    if not isinstance(selector.tol, dict):
        return selector.tol
    names = [*map(get_scorer_name, get_history_scorers(selector)), "weighted_accuracy"]
    return selector.tol.get(names[0])


def _describe_deciding_score(losses: dict[str, dict[str, float]]) -> str:
    name = find_deciding_score(losses)
    template = "Deciding score: {name}\nloss {loss:.2g} ± {std:.2g}, bound {bound:g}"
    return template.format(name=name, **losses[name])


def _add_corner_text(ax: Any, text: str, color: Any) -> Any:
    """Write two lines in the lower right corner, above those of earlier curves."""
    n_earlier = sum(each.get_gid() == "deciding_score" for each in ax.texts)
    position = {
        "xycoords": "axes fraction",
        "xytext": (-4, 4 + 24 * n_earlier),
        "textcoords": "offset points",
    }
    style = {"ha": "right", "va": "bottom", "fontsize": "small", "color": color, "in_layout": False}
    box = {"facecolor": ax.get_facecolor(), "edgecolor": "none", "alpha": 0.85, "pad": 1}
    return ax.annotate(text, (1, 0), gid="deciding_score", bbox=box, zorder=5, **position, **style)


def _get_twin_axes(ax: Any) -> list[Any]:
    """Return the other axes that share the x axis and the position of `ax`."""
    bounds = ax.get_position(original=True).bounds
    return [
        sibling
        for sibling in ax.get_shared_x_axes().get_siblings(ax)
        if sibling is not ax and sibling.get_position(original=True).bounds == bounds
    ]


def _select_score_axes(ax: Any, held_out: bool) -> Any:
    """Return `ax`, or a twin if training and validation scores would share its y axis."""
    other_kind = "Training" if held_out else "Validation"
    for axes in [ax, *_get_twin_axes(ax)]:
        siblings = axes.get_shared_y_axes().get_siblings(axes)
        if not any(sibling.get_ylabel().startswith(other_kind) for sibling in siblings):
            return axes
    twin = ax.twinx()
    # Reverse the colour cycle, so that the first curves on the two axes differ in colour.
    twin.set_prop_cycle(import_pyplot().rcParams["axes.prop_cycle"][::-1])
    return twin


def _set_log_x_axis(ax: Any) -> None:
    """Make the x axis logarithmic, with decimal tick labels that do not overlap."""
    from matplotlib import ticker

    low, high = ax.dataLim.intervalx
    if 0 < high < 3 * low:  # Such a narrow range might contain no tick.
        ax.update_datalim([(low / 2, 0), (high * 2, 0)], updatey=False)
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
    ax.xaxis.set_major_formatter("{x:,.12g}")
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())
