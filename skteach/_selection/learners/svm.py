"""The learner adapter for an SVM: warm-started solves, and probes by matrix products."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from skteach._selection.learners.interface import MarginKind, Predictions
from skteach._selection.pool import SampleBlock, TrainingSet
from skteach._svm.conversion.factory import make_problem
from skteach._svm.conversion.problem import SVMProblem
from skteach._svm.kernels import check_matrix
from skteach._svm.model import SVMModel, SVMSolution
from skteach._svm.points import Points
from skteach._svm.prediction.decision_function import DecisionFunction
from skteach._svm.prediction.predictor import FastSVMPredictor
from skteach._svm.solver.libsvm import get_libsvm_max_iter, is_small_problem
from skteach._svm.statistics import list_parameter_terms, restore_statistics
from skteach._utils.pipelines import apply_transformers, get_last_step, split_pipeline
from skteach._utils.sklearn_private import SVR
from skteach._utils.warning_filters import suppress_warnings

# The solver's tolerance for a trial model, as a fraction of the margin's width. Selecting samples
# needs less precision than the final model does.
TRIAL_TOL_FRACTION = 0.02


@dataclass(frozen=True)
class SVMLearner:
    """Adapts a `template` for which `ends_in_svm` holds. `deadline` interrupts a running solve."""

    template: Any
    n_jobs: int | None
    deadline: float = math.inf
    margin_kind: MarginKind = "natural"

    def fit(self, data: TrainingSet, warm_start_model: Any = None, final: bool = False) -> Any:
        """Return a fitted estimator if `final`, or else a trial model."""
        problem = make_problem(self.template, data.X, data.y, data.params)
        svm, is_small = problem.svm, is_small_problem(problem.X)
        start_model = warm_start_model.svm_model if warm_start_model else None
        if not final:
            tol = max(svm.tol, 0 if is_small else TRIAL_TOL_FRACTION * problem.margin_width)
            return self._solve_trial(problem, start_model, tol)
        if self.deadline == math.inf:  # A native fit cannot be interrupted.
            if problem.requires_native_fit or (is_small and svm.max_iter != -1):
                return problem.fit_natively()
            if is_small:
                estimator = problem.fit_natively(get_libsvm_max_iter(svm, len(problem.y)))
                if not get_last_step(estimator).fit_status_:
                    return estimator
                # libsvm has not converged, and has emitted the SVM's warnings. An explicit `tol`
                # keeps the solver from repeating that native fit.
                with suppress_warnings():
                    return self._solve_final(problem, start_model, svm.tol)
        return self._solve_final(problem, start_model, tol=None)

    def _solve_trial(
        self, problem: SVMProblem, start_model: SVMModel | None, tol: float
    ) -> _TrialModel:
        solution = problem.solve(self.n_jobs, self.deadline, start_model, tol)
        if problem.has_reached_max_iter(solution):  # The user's model is libsvm's last iterate.
            svm = get_last_step(problem.fit_natively())
            solution = replace(solution, model=SVMModel.from_estimator(svm))
        transformers = split_pipeline(problem.estimator)[0]
        return _TrialModel(
            solution.model, problem.svm, transformers, (problem, solution), self.n_jobs
        )

    def _solve_final(
        self, problem: SVMProblem, start_model: SVMModel | None, tol: float | None
    ) -> Any:
        solution = problem.solve(self.n_jobs, self.deadline, start_model, tol)
        if problem.has_reached_max_iter(solution):  # The user's model is libsvm's last iterate.
            return problem.fit_natively()
        if (
            start_model and not solution.converged
        ):  # An interrupted solve can be worse than its start.
            solution = replace(solution, model=start_model)
        return problem.to_estimator(solution)

    def probe(self, model: _TrialModel, block: SampleBlock) -> Predictions:
        function, X = model.float32_function, model.transform_features(block.get_features())
        if isinstance(get_last_step(self.template), SVR):
            return Predictions.from_regression(
                function.compute_scores(X, self.n_jobs), block.targets
            )

        def classify_batch(values: NDArray, _: Points, batch: slice) -> tuple[NDArray, ...]:
            labels, samples = block.targets[batch], np.arange(values.shape[2])
            pair_margins = values[labels, :, samples]  # The true class against each class.
            pair_margins[samples, labels] = np.inf
            scores = function.to_ovr_scores(values)
            return function.predict_labels(scores) == labels, pair_margins.min(axis=1), scores

        is_correct, margins, scores = function.map_batches(classify_batch, X, self.n_jobs)
        scores = np.c_[-scores, scores] if scores.ndim == 1 else scores
        return Predictions.from_classification(is_correct, margins, scores)


class _TrialModel:
    """The model of one round. It builds a fitted estimator only if a scorer needs one."""

    def __init__(
        self,
        svm_model: SVMModel,
        svm: Any,
        transformers: list[Any],
        solved: tuple[SVMProblem, SVMSolution] | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.svm_model, self._svm, self.transformers = svm_model, svm, transformers
        self._solved, self._n_jobs = solved, n_jobs

    def __reduce__(self) -> tuple:
        """Omit `solved`, which holds the training data: a worker only probes."""
        return type(self), (self.svm_model, self._svm, self.transformers)

    @cached_property
    def float32_function(self) -> DecisionFunction:
        return DecisionFunction(self.svm_model, allow_float32=True)

    @cached_property
    def _predictor(self) -> FastSVMPredictor:
        assert self._solved is not None
        problem, solution = self._solved
        return FastSVMPredictor(problem.to_estimator(solution), self._n_jobs, exact_ties=False)

    def generate_essential_masks(self) -> Iterator[NDArray]:
        """Yield the support vectors, then those plus the samples that keep ``gamma="scale"``."""
        assert self._solved is not None
        problem, solution = self._solved
        yield solution.is_essential
        if terms := list_parameter_terms(problem.svm, problem.X, problem.y):
            yield restore_statistics(np.hstack(terms), solution.is_essential, len(problem.y))

    def transform_features(self, X: Any) -> Any:
        return check_matrix(apply_transformers(self.transformers, X))

    @available_if(lambda self: hasattr(self._svm, "decision_function"))
    def decision_function(self, X: Any) -> NDArray:
        is_ovo = self._svm.decision_function_shape == "ovo"
        return self.float32_function.compute_scores(
            self.transform_features(X), self._n_jobs, is_ovo
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or (name == "predict_proba" and not hasattr(self._svm, name)):
            raise AttributeError(name)
        return getattr(self._predictor, name)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self._predictor)
