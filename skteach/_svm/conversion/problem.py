"""The base class of `SVCProblem` and `SVRProblem`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from skteach._svm.kernels import Kernel
from skteach._svm.model import SVMModel, SVMSolution
from skteach._svm.points import ColumnLayout
from skteach._svm.prediction.decision_function import DecisionFunction
from skteach._svm.solver.resources import Resources, open_resources
from skteach._utils.indexing import take_rows
from skteach._utils.pipelines import get_last_step, replace_last_step
from skteach._utils.sklearn_private import SVC, SVR
from skteach._utils.warning_filters import suppress_warnings

# The number of samples on which `to_estimator` compares the fitted SVM with the solution.
N_CHECKED_SAMPLES = 8
# A native fit may disagree with the solution on at most this fraction of the samples.
MAX_MISMATCH_FRACTION = 0.05


@dataclass(frozen=True, eq=False)
class SVMProblem(ABC):
    """The training data and kernel of an SVM estimator, as its ``fit`` would pass them to libsvm.

    A *native fit* is one by the SVM's own ``fit`` method. In the public methods, `SVMModel.support`
    indexes the data given to `make_problem`, so a model carries over between subproblems.
    """

    estimator: Any  # The unfitted SVM, or a Pipeline of fitted transformers that ends in it.
    X_raw: Any  # The SVM's input in its original container, such as a DataFrame.
    X: Any  # The same as a validated matrix.
    y: NDArray
    sample_weight: NDArray | None
    kernel: Kernel
    indices: NDArray  # Each sample's index in the data given to `make_problem`, in sorted order.

    @property
    def svm(self) -> Any:
        return get_last_step(self.estimator)

    @property
    def requires_native_fit(self) -> bool:
        """Whether ``fit`` may do more than solve the dual: in a subclass, or for probabilities."""
        return type(self.svm) not in (SVC, SVR) or hasattr(self.svm, "predict_proba")

    @property
    def weighted_C(self) -> NDArray:
        weights = np.ones(len(self.y)) if self.sample_weight is None else self.sample_weight
        return self.svm.C * weights

    @property
    @abstractmethod
    def margin_width(self) -> float:
        """The scale of the SVM's outputs: 1 for an SVC, and ``epsilon`` for an SVR."""

    def resolve_params(self) -> dict[str, Any]:
        """Return the values of the SVM's data-dependent parameters, such as ``gamma="scale"``."""
        is_data_dependent = self.svm.gamma == "scale" and self.svm.kernel != "linear"
        return {"gamma": self.kernel.gamma} if is_data_dependent else {}

    def select_samples(self, indices: NDArray) -> Self:
        """Return the subproblem of the samples at the sorted `indices`, with the same kernel."""
        if len(indices) == len(self.y):
            return self
        X, y, indices_in_data = self.X[indices], self.y[indices], self.indices[indices]
        X_raw = X if self.X_raw is self.X else take_rows(self.X_raw, indices)
        weights = None if self.sample_weight is None else self.sample_weight[indices]
        return replace(self, X_raw=X_raw, X=X, y=y, sample_weight=weights, indices=indices_in_data)

    def read_warm_start(self, estimator: Any, indices: NDArray, n_classes: int) -> SVMModel | None:
        """Return the model of `estimator`, which was fitted on the samples at `indices`.

        Return None if it has fewer than `n_classes`, or a support vector outside this problem.
        """
        model = SVMModel.from_estimator(get_last_step(estimator))
        support = indices[model.support]
        is_usable = len(model.alphas) >= n_classes and np.isin(support, self.indices).all()
        return replace(model, support=support) if is_usable else None

    def solve(
        self,
        n_jobs: int | None = 1,
        deadline: float = math.inf,
        start: SVMModel | None = None,
        tol: float | None = None,
    ) -> SVMSolution:
        """Solve the problem. `deadline` is a value of ``time.perf_counter``.

        `start` is a warm start, whose support vectors must be among these samples. `tol`, if given,
        replaces the SVM's ``tol``, and the solution is then not certified in float64.
        """
        if start is not None:
            start = replace(start, support=np.searchsorted(self.indices, start.support))
        with open_resources(self.X, n_jobs, deadline) as resources:
            solution = self._solve(resources, start, tol)
        model = replace(solution.model, support=self.indices[solution.model.support])
        return replace(solution, model=model)

    def has_reached_max_iter(self, solution: SVMSolution) -> bool:
        return 0 <= self.svm.max_iter <= solution.n_steps.max()

    def fit_natively(self, max_iter: int | None = None) -> Any:
        """Return the estimator after a native fit of its SVM.

        `max_iter` is an internal limit, so reaching it sets ``fit_status_`` without a warning.
        """
        svm = clone(self.svm).set_params(max_iter=max_iter or self.svm.max_iter)
        with suppress_warnings(ConvergenceWarning) if max_iter else nullcontext():
            svm.fit(self.X_raw, self.y, sample_weight=self.sample_weight)
        return replace_last_step(self.estimator, svm.set_params(max_iter=self.svm.max_iter))

    def to_estimator(self, solution: SVMSolution) -> Any:
        """Return the estimator, with `solution` written into an ordinary fitted SVM.

        Falls back to a native fit if one is required, or if the SVM's outputs do not match.
        """
        model, n_samples = solution.model, len(self.y)
        # libsvm has no deadline, so limit its steps on a problem that the solver did not finish.
        max_iter = None if solution.converged else n_samples
        if self.requires_native_fit or not len(model.support):
            return self.fit_natively(max_iter)
        # A fit on two samples, which the huge tol ends at once, sets the attributes that do not
        # depend on the solution. It also emits the SVM's warnings about its parameters.
        svm = self._clone_svm().set_params(max_iter=-1, tol=1e300)
        svm.fit(take_rows(self.X_raw, np.r_[0, n_samples - 1]), [0, 1])
        svm.shape_fit_ = self.X.shape
        svm.support_ = np.searchsorted(self.indices, model.support).astype(np.int32)
        if sparse.issparse(self.X):
            vectors = model.vectors.astype(np.float64).sorted_indices()
            svm.support_vectors_ = type(svm.support_vectors_)(vectors)
        else:
            svm.support_vectors_ = np.ascontiguousarray(model.vectors, dtype=np.float64)
        compute_outputs = self._write_solution(svm, solution)

        checked = np.linspace(0, n_samples - 1, N_CHECKED_SAMPLES).astype(np.intp)
        function, points = DecisionFunction(model), model.kernel.prepare_points(self.X[checked])
        expected = function.to_ovo_scores(function.compute_values(points))
        # libsvm predicts from uncentred samples.
        X_checked = self.X[checked]
        kernel = replace(self.kernel, layout=ColumnLayout.from_samples(X_checked, center=False))
        kernel_error = kernel.bound_error(kernel.prepare_points(X_checked)).max()
        atol = self.svm.tol + kernel_error * model.alphas.sum()
        if np.allclose(compute_outputs(take_rows(self.X_raw, checked)), expected, atol=atol):
            return replace_last_step(self.estimator, svm.set_params(**self.svm.get_params()))
        with suppress_warnings(exclude=(ConvergenceWarning,)):  # The first fit emitted the others.
            return self.fit_natively(max_iter)

    def is_consistent(self, estimator: Any, solution: SVMSolution) -> bool:
        """Return False if `to_estimator` required a native fit, and that found another model."""
        if not (self.requires_native_fit and solution.converged):
            return True
        checked = np.arange(0, len(self.y), 1 + len(self.y) // 200)
        function = DecisionFunction(solution.model)
        expected = self.convert_scores(function.compute_scores(self.X[checked], 1), function)
        predictions = get_last_step(estimator).predict(take_rows(self.X_raw, checked))
        is_different = self.find_differences(predictions, expected, tolerance=0.05)
        return bool(np.mean(is_different) <= MAX_MISMATCH_FRACTION)

    @abstractmethod
    def convert_scores(self, scores: NDArray, function: DecisionFunction) -> NDArray:
        """Return the predictions for the `scores` of `function`."""

    @abstractmethod
    def find_differences(self, actual: NDArray, expected: NDArray, tolerance: float) -> NDArray:
        """Return the mask of predictions that differ, in regression by `tolerance` times std(y)."""

    @abstractmethod
    def _solve(
        self, resources: Resources, start: SVMModel | None, tol: float | None
    ) -> SVMSolution:
        """Implement `solve`. Here `SVMModel.support` indexes ``self.X``."""

    def _clone_svm(self) -> Any:
        """Return a clone of the SVM that can be fitted on any two samples."""
        return clone(self.svm)

    @abstractmethod
    def _write_solution(self, svm: Any, solution: SVMSolution) -> Callable[[Any], NDArray]:
        """Write the coefficients into `svm`, and return its method for decision values."""
