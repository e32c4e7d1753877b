"""A proxy for a fitted SVM estimator that predicts faster than libsvm."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metaestimators import available_if

from skteach._svm.kernels import check_matrix
from skteach._svm.model import SVMModel
from skteach._svm.points import Points
from skteach._svm.prediction.decision_function import DecisionFunction
from skteach._utils.indexing import take_rows
from skteach._utils.pipelines import apply_transformers, split_pipeline
from skteach._utils.sklearn_private import SVR, num_samples

# Below this number of multiplications, libsvm takes less time than setting up the products.
MIN_MULTIPLICATIONS = 2e6


class FastSVMPredictor:
    """Wraps a fitted ``SVC`` or ``SVR``, or a Pipeline that ends in one. Computes in float64.

    With `exact_ties`, the estimator itself predicts the samples whose class could depend on
    rounding. With discrete features and many classes, that can be every sample. The first sample
    always goes to the estimator too: that validates the input, and a mismatch sends it all of `X`.
    """

    def __init__(self, estimator: Any, n_jobs: int | None, exact_ties: bool = True) -> None:
        self._estimator, self._n_jobs, self._exact_ties = estimator, n_jobs, exact_ties
        self._transformers, self._svm = split_pipeline(estimator)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._estimator, name)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self._estimator)

    def predict(self, X: Any) -> NDArray:
        """Return the estimator's predictions. In regression, they are equal up to rounding."""
        return self._compute_outputs(X, "predict")

    @available_if(lambda self: hasattr(self._svm, "decision_function"))
    def decision_function(self, X: Any) -> NDArray:
        """Return the estimator's decision values, up to rounding."""
        return self._compute_outputs(X, "decision_function")

    def _compute_outputs(self, X: Any, method: str) -> NDArray:
        X, svm = apply_transformers(self._transformers, X), self._svm
        call_libsvm, vectors, n_samples = getattr(svm, method), svm.support_vectors_, num_samples(X)
        n_multiplications = n_samples * (vectors.size + 32 * vectors.shape[0])
        if n_multiplications < MIN_MULTIPLICATIONS or n_samples < 8:
            return call_libsvm(X)
        (X,) = indexable(X)
        expected_first = call_libsvm(take_rows(X, np.arange(1)))
        function = DecisionFunction(SVMModel.from_estimator(svm))
        is_ovo = method == "decision_function" and svm.decision_function_shape == "ovo"

        def process_batch(values: NDArray, points: Points, _: slice) -> tuple[NDArray, NDArray]:
            outputs = function.to_ovo_scores(values) if is_ovo else function.to_ovr_scores(values)
            if method == "predict" and not isinstance(svm, SVR):
                outputs = svm.classes_[function.predict_labels(outputs)]
            return outputs, function.is_near_tie(values, points)

        outputs, is_tie = function.map_batches(process_batch, check_matrix(X), self._n_jobs)
        is_tie[1:] &= self._exact_ties  # A tie in the first sample must not count as a mismatch.
        if is_tie.any():
            outputs[is_tie] = call_libsvm(take_rows(X, np.flatnonzero(is_tie)))
        is_equal = np.allclose if outputs.dtype.kind == "f" else np.array_equal
        return outputs if is_equal(outputs[:1], expected_first) else call_libsvm(X)
