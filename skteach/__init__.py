"""Machine teaching for scikit-learn.

The public estimators are declared here, with their documentation, and their base classes implement
them. A class's ``__module__`` is both what pickle and skops store and where ``inspect`` looks for
its source, so only a class that is defined here has a stable stored name and a readable source.
"""

from dataclasses import dataclass
from typing import Any

from skteach import datasets
from skteach._evaluation.shrinkage import evaluate_shrinkage
from skteach._evaluation.size import score_set_size
from skteach._evaluation.split import BaseTeachingSplit
from skteach._iterative.estimators.classifier import BaseTeacherSGDClassifier
from skteach._iterative.estimators.constraints import (
    CLASSIFIER_CONSTRAINTS,
    IMITATION_CONSTRAINTS,
    OMNISCIENT_CONSTRAINTS,
    REGRESSOR_CONSTRAINTS,
    SURROGATE_CONSTRAINTS,
)
from skteach._iterative.estimators.regressor import BaseTeacherSGDRegressor
from skteach._persistence import format_1_iterative, format_1_selection
from skteach._plot.curve_display import TeachingCurveDisplay
from skteach._plot.set_display import TeachingSetDisplay
from skteach._selection.estimators.classifier import BaseTeachingSelector
from skteach._selection.estimators.diagnostics import RefitWarning
from skteach._selection.estimators.regressor import BaseTeachingRegressor
from skteach._selection.estimators.sampler import BaseTeachingSampler

__version__ = "0.7.0"

__all__ = [
    "ImitationTeacherSGD",
    "ImitationTeacherSGDRegressor",
    "OmniscientTeacherSGD",
    "OmniscientTeacherSGDRegressor",
    "RefitWarning",
    "SurrogateTeacherSGD",
    "SurrogateTeacherSGDRegressor",
    "TeachingCurveDisplay",
    "TeachingSetDisplay",
    "TeachingSetRegressor",
    "TeachingSetSampler",
    "TeachingSetSelector",
    "TeachingSetSplit",
    "datasets",
    "evaluate_shrinkage",
    "score_set_size",
]

format_1_iterative.register_modules()
format_1_selection.register_modules()


class TeachingSetSelector(BaseTeachingSelector):
    """A classifier that fits its learner on a small, well-chosen part of the training set.

    It fits the learner on a few samples, probes it on the others, and adds those that it predicts
    worst (Dasgupta et al., 2019), until a validation set shows that little is lost. It *wraps* the
    learner: ``make_pipeline(StandardScaler(), TeachingSetSelector(SVC()))``. To get the samples,
    call :meth:`fit_resample`. Read more in the :ref:`user guide <blackbox>`.

    Parameters
    ----------
    estimator : classifier, default=None
        The learner: anything with ``fit`` and ``predict``. None means ``SVC(break_ties=True)``.
    strategy : {"adaptive", "set_cover", "disagreement", "support"}, default="adaptive"
        How the samples are selected.

        - "adaptive" teaches toward a model of all samples, and measures the loss against it. It
          suits noisy labels and slow learners.
        - "set_cover" is the paper's Figure 1.
        - "disagreement" is the paper's Section 4.1. It refits once for each sample and each other
          class, at most 20,000 times, and needs a learner that can fit all of its examples.
        - "support" solves the ``SVC`` of all samples, faster than its own ``fit``, and selects the
          support vectors. It ignores `tol` and `scoring`.
    tol : float or dict, default=0.01
        The acceptable loss against a fit on all samples, in accuracy, in ROC AUC and in each
        `scoring`. Balanced accuracy may lose 4 times `tol`. Without `reweight`, a larger positive
        value never selects more samples. Without `max_samples`, `cv` and `reweight`, 0 uses another
        algorithm, with no validation set: it adds misclassified samples until none is left. A dict
        maps scorer names, or names in ``losses_``, to bounds, and only those scores are guarded.
    scoring : str, callable or list of them, default=None
        Further scores to keep within `tol`. The first is the main score, which is reported. None
        means accuracy, with the sample weights and, on a validation set, the class weights.
    cv : int, splitter or iterable, default=None
        The test samples of its first split are the validation set. Pass its ``groups`` to ``fit``.
        None holds out a random, stratified fifth. See :ref:`validation-set`.
    committee : "auto" or list of classifiers, default=None
        Learners to probe in place of `estimator`, which is then fitted only on the final set.
        Each is held within `tol` of its own fit on all samples. The loss of `estimator` is not
        measured, unless it is listed too. "auto" is a few fast learners with their own
        preprocessing. See :ref:`committee`.
    reweight : bool, default=False
        Whether the teacher also chooses a factor for the sample weights, with which a regularised
        learner needs fewer samples. The learner must take ``sample_weight``. See :ref:`reweight`.
    reference : "full", classifier or float, default=None
        The target to come within `tol` of. "full" is the learner on all training samples, where
        None may extrapolate from a subset. A classifier is cloned and fitted, unless it is a
        :class:`~sklearn.frozen.FrozenEstimator`. A number is a value of the main score.
    labels : {"given", "reference"}, default="given"
        With "reference", the reference's predictions replace ``y``. Teaching goes on until the two
        models disagree on at most `tol` of the training samples, or only on selected ones.
    max_samples : int or float, default=None
        The maximum number of samples to select, as a count or a fraction.
    max_iter : int, default=None
        The maximum number of rounds.
    max_time : float, default=None
        The time limit of ``fit``, in seconds. A round is skipped if it would leave no time for the
        final fit, and the solver of an ``SVC`` is interrupted. The first round always runs.
    delta : float, default=0.1
        For "set_cover": the probability of failure that Theorem 3 allows.
    log_n_hypotheses : float, default=None
        For "set_cover": ln N, where N is the number of the learner's hypotheses. Larger values give
        larger batches. None means ln(n_samples), which is exact for VC dimension 1.
    calibrate : bool, default=True
        Whether :meth:`predict_proba` is calibrated on held-out samples. That corrects the bias from
        fitting on difficult samples, and gives probabilities to a learner that has only
        ``decision_function``, such as ``SVC()``. It has no effect on the sampler.
    warm_start : bool, default=False
        Whether a ``fit`` on the last fit's samples, followed by new ones, starts from the last set.
        It starts from scratch if the old labels or weights have changed, or `tol` has been raised.
    n_jobs : int, default=None
        Threads for probing the learner, and for fitting it if it is an ``SVC`` or a forest. With a
        :func:`joblib.parallel_config`, they can be processes or a Dask cluster: see :ref:`large`.
        None means one or, for an ``SVC``, as many as BLAS uses. The result does not depend on it.
    random_state : int, RandomState instance or None, default=None
        Seeds the selection, and any ``random_state`` of the learner that is None.
    verbose : int, default=0
        If positive, show each phase of the fit, with the current estimate of the loss.

    Attributes
    ----------
    sample_indices_ : ndarray of shape (n_selected,)
        The indices of the selected samples, in the order of selection. So its first ``n`` are the
        teaching set of that size, for each ``n`` in ``history_["n_samples"]`` up to its length.
        Support vectors have no such order, and are sorted. With `reweight`, an SVM's final set
        omits some samples of the earlier ones.
    sample_weight_ : ndarray of shape (n_selected,)
        With `reweight`, the weights of those samples: ``weight_scale_`` times the learner's
        ``sample_weight``.
    weight_scale_ : float
        With `reweight`, the factor that the teacher chose.
    teaching_rounds_ : ndarray of shape (n_selected,)
        For each selected sample, the round that added it, as an index into ``history_``.
    estimator_ : classifier
        A clone of the learner, fitted on those samples.
    classes_ : ndarray of shape (n_classes,)
        The class labels of the samples with a positive weight.
    n_iter_ : int
        The number of rounds of the last run. After a warm start or ``partial_fit``, ``history_``
        also lists those of earlier runs.
    stop_reason_ : str
        Why teaching ended: "plateau", "goal", "nothing_left", "certified", "all_rows",
        "max_samples", "max_iter", "max_time" or "working_memory". See :ref:`stop-reasons`.
    history_ : dict of ndarray of shape (n_rounds,)
        For each round: the set's ``n_samples``, the ``score`` on the probed samples, the
        ``validation_score`` (NaN without a validation set), the standard error of its difference
        from ``target_score_`` as ``validation_std``, and the seconds of ``fit_time`` and
        ``probe_time``. With `reweight`, also its ``weight_scale``, and the last set can be smaller
        than the one before.
    target_score_ : float
        The score that ``validation_score`` is compared with. NaN without a validation set.
    loss_estimate_ : float
        The loss in the main score, against a fit on all samples or the `reference`. It is 0 if the
        model is that fit, and NaN without a validation set or if `max_time` expired too early.
        With `committee`, it is the largest loss of a member, and says nothing of `estimator`.
    loss_std_ : float
        Its standard error.
    losses_ : dict of dict
        For each guarded score by name, its "loss", the standard error "std", and its "bound". If
        all samples were kept, they are those of the largest set that was tried, and so show which
        score required more. It is empty if no loss was measured. With `committee`, the names are
        "member/score". See :ref:`losses`.
    coef_, intercept_, feature_importances_ : ndarray
        Those of ``estimator_``, if it has them.
    n_features_in_ : int
        The number of features seen in ``fit``, if ``X`` is a table.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if all are strings.

    See Also
    --------
    TeachingSetRegressor : The same, for regression.
    TeachingSetSampler : The same, for the middle of an imbalanced-learn pipeline.
    evaluate_shrinkage : Measure what teaching gains on your data.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sklearn.svm import SVC
    >>> from skteach import TeachingSetSelector
    >>> X, y = make_moons(5000, noise=0.15, random_state=0)
    >>> model = make_pipeline(StandardScaler(), TeachingSetSelector(SVC(), random_state=0))
    >>> model.fit(X, y).score(X, y) > 0.98
    True
    >>> len(model[-1].sample_indices_) < 250
    True
    """


class TeachingSetRegressor(BaseTeachingRegressor):
    """A regressor that fits its learner on a small, well-chosen part of the training set.

    It selects the samples on which the learner's error most exceeds that of a model of all samples,
    until a validation set shows that little R² is lost. For other details and for the attributes,
    see :class:`TeachingSetSelector`. Read more in the :ref:`user guide <regression>`.

    Parameters
    ----------
    estimator : regressor, default=None
        The learner: anything with ``fit`` and ``predict``, for one target. None means ``SVR()``.
    strategy : {"adaptive", "support"}, default="adaptive"
        "adaptive" teaches toward a model of all samples, and measures the loss. "support" solves
        the ``SVR`` of all samples, faster than its own ``fit``, and selects the support vectors.
    tol : float or dict, default=0.01
        The acceptable loss against a fit on all samples, in R², in the learner's own ``score`` and
        in each `scoring`. The absolute error and the bias are bounded too. A dict maps scorer
        names, or names in ``losses_``, to their bounds, and only those scores are then guarded.
    scoring : str, callable or list of them, default=None
        Further scores to keep within `tol`, each in its own unit. The first is the main one, which
        is reported. None means R².
    cv : int, splitter or iterable, default=None
        The test samples of its first split are the validation set. Pass its ``groups`` to ``fit``.
    committee : "auto" or list of regressors, default=None
        Learners to probe in place of `estimator`, whose loss is then not measured. See
        :ref:`committee`.
    reweight : bool, default=False
        Whether the teacher also chooses a factor for the sample weights: see :ref:`reweight`.
    reference : "full", regressor or float, default=None
        The target to come within `tol` of.
    labels : {"given", "reference"}, default="given"
        With "reference", the reference's predictions replace ``y``.
    max_samples : int or float, default=None
        The maximum number of samples to select, as a count or a fraction.
    max_iter : int, default=None
        The maximum number of rounds.
    max_time : float, default=None
        The time limit of ``fit``, in seconds.
    warm_start : bool, default=False
        Whether a ``fit`` on the last fit's samples, followed by new ones, starts from the last set.
    n_jobs : int, default=None
        Threads for probing the learner, and for fitting it if it is an ``SVR`` or a forest.
    random_state : int, RandomState instance or None, default=None
        Seeds the selection, and any ``random_state`` of the learner that is None.
    verbose : int, default=0
        If positive, show each phase of the fit, with the current estimate of the loss.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from sklearn.svm import SVR
    >>> from skteach import TeachingSetRegressor
    >>> X, y = make_friedman1(8000, n_features=5, noise=1, random_state=0)
    >>> model = TeachingSetRegressor(SVR(C=10), random_state=0).fit(X, y)
    >>> model.score(X, y) > 0.93, len(model.sample_indices_) < 500
    (True, True)
    """


class TeachingSetSampler(BaseTeachingSampler):
    """Shrink a training set in the middle of an imbalanced-learn pipeline.

    Such a pipeline refuses a step that has both ``fit_resample`` and ``transform``. This is
    :class:`TeachingSetSelector` without ``transform``, ``predict`` or ``reweight``, and has its
    other parameters and attributes. Give it the classifier or regressor that the pipeline ends in.
    With ``committee``, it never fits that estimator, and has no ``estimator_``.

    imbalanced-learn passes only ``X`` and ``y`` to the next step, which is therefore fitted without
    sample weights. So :meth:`fit_resample` refuses unequal positive weights. For a weighted fit,
    use the learner's ``class_weight``, or :class:`TeachingSetSelector`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.svm import SVC
    >>> from skteach import TeachingSetSampler
    >>> X, y = make_moons(10_000, noise=0.15, random_state=0)
    >>> X_small, y_small = TeachingSetSampler(SVC(), random_state=0).fit_resample(X, y)
    >>> len(X_small) < 250
    True
    >>> SVC().fit(X_small, y_small).score(X, y) > 0.98
    True
    """


class TeachingSetSplit(BaseTeachingSplit):
    """A cross-validator that replaces each training fold by its teaching set.

    The test folds are unchanged, so a search trains every candidate on few samples, and scores it
    without selection bias. It selects once for each input, and keeps the indices of the last ten
    inputs in memory. Read more in the :ref:`user guide <teaching-set-split>`.

    Parameters
    ----------
    sampler : TeachingSetSampler, TeachingSetSelector, TeachingSetRegressor or Pipeline
        Selects from each training fold. It is cloned, and gets no sample weights. A Pipeline must
        end in one of the three classes. With ``committee``, the sets suit many learners, and the
        sampler's ``estimator`` is not fitted.
    cv : int, splitter or iterable, default=5
        The splits, as in :func:`~sklearn.model_selection.cross_validate`. A number of folds is
        stratified if the sampler's learner is a classifier.
    n_jobs : int, default=None
        The number of folds to select for in parallel. None means the sampler's ``n_jobs``.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.svm import SVC
    >>> from skteach import TeachingSetSampler, TeachingSetSplit
    >>> X, y = make_moons(3000, noise=0.2, random_state=0)
    >>> sampler = TeachingSetSampler(committee="auto", max_samples=0.1, random_state=0)
    >>> cv = TeachingSetSplit(sampler, cv=2)
    >>> GridSearchCV(SVC(), {"gamma": [0.01, 1]}, cv=cv).fit(X, y).best_params_
    {'gamma': 1}
    """


@dataclass(eq=False, repr=False, kw_only=True)
class OmniscientTeacherSGD(BaseTeacherSGDClassifier):
    """A linear classifier, trained by SGD on the examples that an omniscient teacher selects.

    At each step the teacher selects the example that moves the student closest to a target model
    (Liu et al., "Iterative Machine Teaching", 2017). This reduces the number of examples and steps.
    It is not faster than a solver, because by default a solver computes the target first. Like
    :class:`~sklearn.linear_model.SGDClassifier`, the student needs scaled features.

    Read more in the :ref:`user guide <iterative>`.

    Parameters
    ----------
    loss : {"log_loss", "hinge"}, default="log_loss"
        With more than two classes, ``"log_loss"`` is the softmax loss, and ``"hinge"`` is
        one-vs-rest.
    teaching : {"pool", "rescaled", "combination", "synthesis", "random"}, default="pool"
        The examples that the teacher can select. ``"pool"`` allows a sample of ``X``,
        ``"rescaled"`` a multiple of a sample, ``"combination"`` a linear combination of samples,
        and ``"synthesis"`` any vector. The last two require binary classification. ``"random"`` is
        plain SGD, the baseline.
    target : (coef, intercept), linear model or None, default=None
        The model that the student should reach. An estimator is cloned and fitted, unless it is a
        :class:`~sklearn.frozen.FrozenEstimator`. None means the minimizer of the student's
        objective, ``mean(weight * loss) + alpha / 2 * |coef|**2``. If that would give several
        classes the same constant ``"hinge"`` output, their outputs come from a smoothed hinge loss.
        ``partial_fit`` updates the target with each chunk, unless it is a pair or frozen.
    alpha : float, default=1e-4
        The strength of the L2 penalty, which does not apply to the intercept.
    eta0 : float or "auto", default="auto"
        The constant learning rate. ``"auto"`` computes it from the norms of the samples and the
        distance to the target, and recomputes it for each chunk of a stream.
    batch_size : int, default=1
        The number of examples in a step, which uses their mean gradient. They are selected
        jointly, and a batch contains no sample of the pool twice.
    max_iter : int, default=20000
        The maximum number of steps in one call. ``partial_fit`` also takes at most one step for
        each sample. With a teacher and ``tol > 0`` it takes at most ``max(256, n_samples // 4)``,
        once the stream has more samples than features. Each limit gives the stop reason "max_iter".
    tol : float, default=1e-3
        Teaching stops when the distance to the target is at most ``tol`` times the norm of the
        target's coefficients, and their predictions differ by at most ``10 * tol``. It stalls after
        1,000 steps without a decrease or, in ``partial_fit``, when no candidate reduces the
        distance. The steps after the best one are discarded. With ``tol=0``, all steps are kept.
    radius : float or None, default=None
        The maximum norm of a rescaled or synthetic example. None means the largest norm in ``X``.
    n_candidates : int, "auto" or None, default="auto"
        The number of random samples that are scored at each step. None scores all, as in the
        paper. On a large pool, ``"auto"`` shortlists 128 of 500 random samples every 32 steps.
    fit_intercept : bool, default=True
        Whether the student has an intercept.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the loss of the samples of each class, like ``sample_weight``. The target uses
        the exact weights; for the student's steps, see ``teaching_weights_``.
    warm_start : bool, default=False
        Whether ``fit`` starts from the student of the previous call.
    n_jobs : int or None, default=None
        The number of threads that score a very large pool. None means 1.
    random_state : int, RandomState instance or None, default=None
        Controls the sampling of candidates and ``teaching="random"``. A randomized ``target`` or
        ``teacher_features`` needs its own seed.
    verbose : int, default=0
        Whether to show a progress bar.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The student's coefficients.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The student's intercept.
    target_coef_, target_intercept_ : ndarray
        The target model, in the same shapes.
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    eta_ : float
        The learning rate of the last call.
    n_iter_ : int
        The number of steps kept in the last call. Steps after the best one are not counted.
    t_ : int
        One plus the number of steps kept since ``fit`` began, as in scikit-learn's SGD.
    stop_reason_ : {"tol", "stalled", "max_iter"}
        The reason why the last call stopped.
    teaching_indices_ : ndarray of shape (n_taught,) or None
        The indices of the samples taught or rescaled in the last call, in order, with the batches
        concatenated. None for ``"combination"`` and ``"synthesis"``.
    teaching_weights_ : ndarray of shape (n_taught,) or None
        The weight that multiplied the step on each taught sample, or None if all are 1, as for
        rescaled and synthetic examples. A teacher caps the weights at ten times their mean.
    teaching_examples_ : {ndarray, sparse array} of shape (n_taught, n_features) or None
        The rescaled or synthetic examples of the last call. None for ``"pool"`` and ``"random"``.
    teaching_labels_ : ndarray of shape (n_taught,) or None
        The labels of ``teaching_examples_``.
    history_ : dict of ndarray of shape (n_steps,)
        For each ``"step"`` of the last call, the ``"distance"`` to the target and the
        ``"objective"``. The objective is computed at steps about 20% apart and at the last step,
        and is NaN elsewhere. It uses at most 20,000 samples, and in a stream only the chunk.
    n_features_in_ : int
        The number of features.
    feature_names_in_ : ndarray of shape (n_features,)
        The feature names. Defined only if ``X`` has column names that are all strings.

    See Also
    --------
    ImitationTeacherSGD, SurrogateTeacherSGD : Teachers that observe only the student's outputs.
    OmniscientTeacherSGDRegressor : The same teacher for regression.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from skteach import OmniscientTeacherSGD
    >>> X, y = make_classification(n_samples=1000, random_state=0)
    >>> for teaching in ("pool", "random"):
    ...     student = OmniscientTeacherSGD(teaching=teaching, max_iter=500, tol=0, random_state=0)
    ...     print(teaching, student.fit(X, y).history_["distance"][-1].round(1))
    pool 0.0
    random 1.2
    """

    radius: float | None = None

    _teacher_name = "omniscient"
    _parameter_constraints = CLASSIFIER_CONSTRAINTS | OMNISCIENT_CONSTRAINTS


@dataclass(eq=False, repr=False, kw_only=True)
class OmniscientTeacherSGDRegressor(BaseTeacherSGDRegressor):
    """A linear regressor, trained by SGD on the examples that an omniscient teacher selects.

    The parameters and attributes are those of :class:`OmniscientTeacherSGD`, without
    ``class_weight`` and ``classes_``, and with ``coef_`` of shape ``(n_features,)``. Rescaled and
    synthetic examples are labeled with the predictions of the target model.

    Read more in the :ref:`user guide <iterative>`.

    Parameters
    ----------
    loss : {"squared_error", "absolute_error"}, default="squared_error"
        Half the squared residual, or the absolute residual.

    Examples
    --------
    >>> from sklearn.datasets import make_regression
    >>> from skteach import OmniscientTeacherSGDRegressor
    >>> X, y = make_regression(n_samples=500, n_features=10, noise=1, random_state=0)
    >>> student = OmniscientTeacherSGDRegressor(teaching="synthesis").fit(X, y)
    >>> student.n_iter_ < 100, student.score(X, y) > 0.99
    (True, True)
    """

    radius: float | None = None

    _teacher_name = "omniscient"
    _parameter_constraints = REGRESSOR_CONSTRAINTS | OMNISCIENT_CONSTRAINTS


@dataclass(eq=False, repr=False, kw_only=True)
class SurrogateTeacherSGD(BaseTeacherSGDClassifier):
    """A linear classifier, trained by SGD with a teacher that observes only its outputs.

    The teacher selects the sample on which the student's loss most exceeds the target's, minus a
    penalty on the squared norm of the step.

    The attributes, and the parameters not listed here, are those of
    :class:`OmniscientTeacherSGD`, without ``radius``.

    Read more in the :ref:`user guide <iterative>`.

    Parameters
    ----------
    teaching : {"pool", "random"}, default="pool"
        Samples that the teacher selects, or plain SGD.
    teacher_features : transformer or None, default=None
        Maps ``X`` to the teacher's feature space, of any dimension. A clone is fitted on ``X``. In
        a stream it is fitted on the first chunk, and refitted if its parameters change. ``target``
        is still given in the student's features, and the teacher uses the closest linear model in
        its own.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.preprocessing import scale
    >>> from skteach import SurrogateTeacherSGD
    >>> X, y = load_wine(return_X_y=True)
    >>> SurrogateTeacherSGD(max_iter=100, tol=0).fit(scale(X), y).score(scale(X), y) > 0.95
    True
    """

    teacher_features: Any = None

    _teacher_name = "surrogate"
    _parameter_constraints = CLASSIFIER_CONSTRAINTS | SURROGATE_CONSTRAINTS


@dataclass(eq=False, repr=False, kw_only=True)
class SurrogateTeacherSGDRegressor(BaseTeacherSGDRegressor):
    """A linear regressor, trained by SGD with a teacher that observes only its outputs.

    The teacher and its parameters are those of :class:`SurrogateTeacherSGD`, and the student is
    that of :class:`OmniscientTeacherSGDRegressor`.

    Read more in the :ref:`user guide <iterative>`.

    Examples
    --------
    >>> from sklearn.datasets import make_regression
    >>> from skteach import SurrogateTeacherSGDRegressor
    >>> X, y = make_regression(n_samples=500, n_features=10, noise=1, random_state=0)
    >>> SurrogateTeacherSGDRegressor(max_iter=50).fit(X, y).score(X, y) > 0.99
    True
    """

    teacher_features: Any = None

    _teacher_name = "surrogate"
    _parameter_constraints = REGRESSOR_CONSTRAINTS | SURROGATE_CONSTRAINTS


@dataclass(eq=False, repr=False, kw_only=True)
class ImitationTeacherSGD(BaseTeacherSGDClassifier):
    """A linear classifier, trained by SGD with a teacher that estimates it from its outputs.

    The teacher maintains a copy of the student in its own features, and selects the sample that an
    omniscient teacher would select for that copy.

    The attributes, and the parameters not listed here, are those of
    :class:`SurrogateTeacherSGD`.

    Read more in the :ref:`user guide <iterative>`.

    Parameters
    ----------
    eta_v : float or "auto", default="auto"
        How the copy is updated. ``"auto"`` fits it by least squares to the student's outputs on a
        fixed subsample. A number is the learning rate of the paper's update, one gradient step on
        the last taught sample. That update can fail to track the student if the two feature spaces
        differ by more than a rotation.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.decomposition import PCA
    >>> from skteach import ImitationTeacherSGD
    >>> X, y = make_classification(n_samples=1000, random_state=0)
    >>> student = ImitationTeacherSGD(teacher_features=PCA()).fit(X, y)
    >>> distances = student.history_["distance"]
    >>> bool(distances[-1] < distances[0] / 10)
    True
    """

    teacher_features: Any = None
    eta_v: float | str = "auto"

    _teacher_name = "imitation"
    _parameter_constraints = CLASSIFIER_CONSTRAINTS | IMITATION_CONSTRAINTS


@dataclass(eq=False, repr=False, kw_only=True)
class ImitationTeacherSGDRegressor(BaseTeacherSGDRegressor):
    """A linear regressor, trained by SGD with a teacher that estimates it from its outputs.

    The teacher and its parameters are those of :class:`ImitationTeacherSGD`, and the student is
    that of :class:`OmniscientTeacherSGDRegressor`.

    Read more in the :ref:`user guide <iterative>`.

    Examples
    --------
    >>> from sklearn.datasets import make_regression
    >>> from sklearn.decomposition import PCA
    >>> from skteach import ImitationTeacherSGDRegressor
    >>> X, y = make_regression(n_samples=500, n_features=10, noise=1, random_state=0)
    >>> student = ImitationTeacherSGDRegressor(teacher_features=PCA(), max_iter=50).fit(X, y)
    >>> student.score(X, y) > 0.99
    True
    """

    teacher_features: Any = None
    eta_v: float | str = "auto"

    _teacher_name = "imitation"
    _parameter_constraints = REGRESSOR_CONSTRAINTS | IMITATION_CONSTRAINTS
