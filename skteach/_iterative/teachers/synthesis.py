"""The omniscient teacher's synthetic examples: "rescaled", "combination" and "synthesis".

Theorem 4 of Liu et al. constructs an example by a formula that requires a target of small norm, no
intercept and no penalty. These sources search for the best example instead, which is at least as
good where the theorem applies, and still converges elsewhere.

In this module, `difference` is the student minus the target, and a *length* is the signed
coordinate of an example along a unit vector.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg
from sklearn import get_config
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from skteach._iterative.linear.arrays import (
    ALL_SAMPLES,
    Floats,
    Indexer,
    Indices,
    Matrix,
    compute_outputs,
    dot_outputs,
    multiply_coef,
    stack_rows,
    to_dense,
)
from skteach._iterative.teachers.sources import ExampleSource

# The values of ``teaching`` that this module implements.
SYNTHETIC_MODES = ("rescaled", "combination", "synthesis")
# The search for the best length maps UNIT_GRID onto the best interval, N_REFINEMENTS times.
UNIT_GRID = np.linspace(0, 1, 33)
N_REFINEMENTS = 5
# The number of samples, the best on the initial grid, for which the length is refined.
N_REFINED_SAMPLES = 16
# The number of samples that are processed at once, which limits the size of temporary arrays.
BLOCK_SIZE = 1024
# Both binary labels, with the shape (n_outputs, n_labels, 1) to broadcast against a grid.
BINARY_LABELS = np.array([[[-1.0], [1.0]]])


class _Example(NamedTuple):
    x: Matrix  # Of shape (1, n_features).
    label: Floats  # Of shape (n_outputs, 1).
    pool_index: int | None = None  # The sample of which x is a multiple.


@dataclass
class _SyntheticSource(ExampleSource):
    """Builds each batch greedily from examples whose norm is at most ``_radius``."""

    requested_radius: float | None  # None means the largest norm in the pool.

    def __post_init__(self) -> None:
        super().__post_init__()
        X = self.problem.features.X
        self._radius = self.requested_radius or row_norms(X).max()
        self._learning_rate = self.student.learning_rate / self.batch_size
        # An empty first batch defines the shapes of the sequence if no step is taken.
        self._batches, self._batch_labels = [X[:0]], [self.problem.labels[:, :0]]

    def teach_batch(self, require_progress: bool) -> bool:
        student = self.student
        difference = student.model.copy()
        difference[:-1] *= student.decay
        difference -= student.target
        initial_squared_distance = np.vdot(difference, difference)

        examples, output_gradients = [], []
        for _ in range(self.batch_size):
            example = self._find_best_example(difference)
            if self.problem.is_regression:  # The target labels the example.
                example = example._replace(label=compute_outputs(example.x, student.target))
            outputs = student.compute_outputs(example.x)
            output_gradients.append(self.problem.loss.compute_gradient(outputs, example.label))
            multiplier = self._learning_rate * output_gradients[-1].T
            difference[:-1] -= example.x.T @ multiplier
            difference[-1:] -= student.constant_feature * multiplier
            examples.append(example)
        if require_progress and np.vdot(difference, difference) >= initial_squared_distance:
            return False

        rows, labels, pool_indices = zip(*examples, strict=True)
        self._taught_indices.extend(index for index in pool_indices if index is not None)
        self._batches.append(batch := stack_rows(list(rows)))
        self._batch_labels.append(np.hstack(labels))
        student.take_step(batch, list(range(self.batch_size)), np.hstack(output_gradients))
        return True

    def get_sequence(self, n_steps: int) -> tuple[Indices | None, Matrix | None, Floats | None]:
        indices = super().get_sequence(n_steps)[0] if isinstance(self, RescaledSource) else None
        kept = slice(1 + n_steps)
        return indices, stack_rows(self._batches[kept]), np.hstack(self._batch_labels[kept])

    @abstractmethod
    def _find_best_example(self, difference: Floats) -> _Example:
        """Return the example whose step minimizes the norm of `difference`."""

    def _get_gradient_model(self) -> Floats:
        """Return the model whose output determines the output gradient of an example.

        In regression the target labels the example, so this model outputs the residual, and the
        search uses a label of zero.
        """
        student = self.student
        return student.model - student.target if self.problem.is_regression else student.model

    def _make_length_grid(self, difference: Floats) -> Floats:
        """Return zero, and lengths of both signs that halve from the radius to a negligible one."""
        rate = self._learning_rate
        useful_length = min(self._radius, linalg.norm(difference) / rate, rate**-0.5)
        n_halvings = 6 + min(50, np.log2(self._radius / useful_length)) if useful_length else 0
        lengths = self._radius * np.append(0.5 ** np.arange(int(n_halvings) + 1), 0.75)
        return np.unique(np.concatenate([-lengths, [0], lengths]))


class RescaledSource(_SyntheticSource):
    """Teaches multiples of samples. In classification, an example has the label of its sample."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._pool_indices = np.arange(self.problem.n_samples)
        self._norms = row_norms(self.problem.features.X)
        self._inverse_norms = 1 / np.where(self._norms > 0, self._norms, np.inf)

    def _find_best_example(self, difference: Floats) -> _Example:
        problem, model = self.problem, self._get_gradient_model()
        drawn = self.sampler.draw_indices()
        pool_indices, X = self._pool_indices[drawn], problem.features.get_rows(drawn)
        # The outputs on the normalized samples, without the intercept.
        unit_outputs = multiply_coef(X, model[:-1]) * self._inverse_norms[pool_indices]
        unit_differences = multiply_coef(X, difference[:-1]) * self._inverse_norms[pool_indices]
        labels = problem.labels[:, pool_indices] * (not problem.is_regression)

        def compute_scores(indexer: Indexer, lengths: Floats) -> Floats:
            """Return ``eta / 2 * difficulty - usefulness`` for each candidate and length."""
            outputs = unit_outputs[:, indexer, None] * lengths + model[-1, :, None, None]
            offsets = unit_differences[:, indexer, None] * lengths + difference[-1, :, None, None]
            gradients = problem.loss.compute_gradient(outputs, labels[:, indexer, None])
            squared_norms = lengths**2 + problem.features.constant_feature
            difficulty_factors = 0.5 * self._learning_rate * squared_norms
            return dot_outputs(gradients, difficulty_factors * gradients - offsets)

        grid = self._make_length_grid(difference)
        blocks = gen_batches(len(pool_indices), BLOCK_SIZE)
        scores = np.concatenate([compute_scores(block, grid).min(axis=1) for block in blocks])
        # The best unscaled sample is included, so that the step is never worse than with "pool".
        norms = np.minimum(self._norms[pool_indices], self._radius)
        best_unscaled = compute_scores(ALL_SAMPLES, norms[:, None]).argmin()
        refined = np.append(np.argsort(scores, kind="stable")[:N_REFINED_SAMPLES], best_unscaled)
        grid = np.union1d(grid, norms[best_unscaled])
        best, length = _minimize_on_grid(lambda lengths: compute_scores(refined, lengths), grid)

        index = int(pool_indices[refined[best]])
        x = problem.features.X[index : index + 1] * (length * self._inverse_norms[index])
        return _Example(x, problem.labels[:, index : index + 1], index)


@dataclass
class SynthesisSource(_SyntheticSource):
    """Teaches any vector, or with `within_span` any linear combination of samples.

    The student has one output, so the output gradient depends only on the example's length
    parallel to the coefficients. Given that length, the best orthogonal component points along the
    rest of `difference`. The search is therefore one-dimensional.
    """

    within_span: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        self._basis = _compute_row_basis(self.problem.features.X) if self.within_span else None
        self._batches = [to_dense(self._batches[0])]

    def _find_best_example(self, difference: Floats) -> _Example:
        n_examples = len(self._batches) * self.batch_size
        _check_working_memory(n_examples, len(difference) - 1, "teaching_examples_")
        problem, model, radius = self.problem, self._get_gradient_model(), self._radius
        coef_difference = self._project_onto_span(difference[:-1, 0])
        parallel, coef_norm = _normalize_vector(self._project_onto_span(model[:-1, 0]))
        if coef_norm == 0:
            parallel, _ = _normalize_vector(coef_difference)
        # The components of coef_difference along the unit vectors parallel and orthogonal.
        parallel_part = coef_difference @ parallel
        orthogonal, orthogonal_part = _normalize_vector(coef_difference - parallel_part * parallel)
        if orthogonal_part < 1e-10 * abs(parallel_part):
            orthogonal_part = 0.0  # It is a rounding error, which need not be orthogonal.
        labels = np.zeros((1, 1, 1)) if problem.is_regression else BINARY_LABELS

        def compute_multipliers(lengths: Floats, labels: Floats) -> Floats:
            outputs = coef_norm * lengths + model[-1, 0]
            return self._learning_rate * problem.loss.compute_gradient(outputs, labels)[0]

        def compute_max_orthogonal(lengths: Floats) -> Floats:
            return np.sqrt(np.maximum(radius**2 - lengths**2, 0))

        def compute_squared_distances(lengths: Floats) -> Floats:
            multipliers = compute_multipliers(lengths, labels)
            max_orthogonal_steps = np.abs(multipliers) * compute_max_orthogonal(lengths)
            return (
                (parallel_part - multipliers * lengths) ** 2
                + np.maximum(orthogonal_part - max_orthogonal_steps, 0) ** 2
                + (difference[-1, 0] - multipliers * problem.features.constant_feature) ** 2
            )

        # The grid includes the parallel length of the example of Theorem 4, at the full radius.
        theorem_length = radius * parallel_part / (np.hypot(parallel_part, orthogonal_part) or 1.0)
        extra_lengths = np.append(radius * (2 * UNIT_GRID - 1), [-theorem_length, theorem_length])
        grid = np.union1d(self._make_length_grid(difference), extra_lengths)
        best, length = _minimize_on_grid(compute_squared_distances, grid)
        multiplier = compute_multipliers(np.array(length), labels[:, best])[0]
        limit = compute_max_orthogonal(np.array(length))
        orthogonal_length = (
            np.clip(orthogonal_part / multiplier, -limit, limit) if multiplier else 0
        )
        x = length * parallel + orthogonal_length * orthogonal
        return _Example(x[np.newaxis], labels[:, best])

    def _project_onto_span(self, vector: Floats) -> Floats:
        return vector if self._basis is None else (self._basis @ vector) @ self._basis


def _compute_row_basis(X: Matrix) -> Floats | None:
    """Return an orthonormal basis of the row space of `X`, or None if `X` has full column rank."""
    n_samples, n_features = X.shape
    _check_working_memory(min(X.shape), n_features, "The basis for teaching='combination'")
    triangular = np.empty((0, n_features))
    for block in gen_batches(n_samples, max(BLOCK_SIZE, 4 * n_features)):
        stacked = np.vstack([triangular, to_dense(X[block])])
        triangular = linalg.qr(stacked, mode="r")[0][:n_features]
    basis = linalg.orth(triangular.T, rcond=max(X.shape) * np.finfo(np.float64).eps).T
    return None if len(basis) == n_features else basis


def _check_working_memory(n_rows: int, n_features: int, array_name: str) -> None:
    if 8 * n_rows * n_features > get_config()["working_memory"] * 2**20:
        raise ValueError(
            f"{array_name} requires a dense array of shape {(n_rows, n_features)}, which exceeds "
            "scikit-learn's working_memory. Increase that setting, or use teaching='rescaled'."
        )


def _normalize_vector(vector: Floats) -> tuple[Floats, float]:
    norm = float(np.linalg.norm(vector))
    return vector / (norm or 1.0), norm


def _minimize_on_grid(evaluate: Callable[[Floats], Floats], grid: Floats) -> tuple[int, float]:
    """Minimize several scalar functions, and return the index and the minimizer of the lowest.

    `evaluate` returns one row of values for each function. The losses have non-differentiable
    points and constant intervals, so each function's grid is refined around its best point.
    """
    values = evaluate(grid)
    points = np.broadcast_to(grid, values.shape)
    rows = np.arange(len(values))
    best_points, best_values = np.zeros(len(values)), np.full(len(values), np.inf)
    for refinement in range(N_REFINEMENTS + 1):
        columns = values.argmin(axis=1)
        is_better = values[rows, columns] < best_values
        best_points = np.where(is_better, points[rows, columns], best_points)
        best_values = np.where(is_better, values[rows, columns], best_values)
        if refinement < N_REFINEMENTS:
            low = points[rows, np.maximum(columns - 1, 0), np.newaxis]
            high = points[rows, np.minimum(columns + 1, points.shape[1] - 1), np.newaxis]
            points = low + (high - low) * UNIT_GRID
            values = evaluate(points)
    best = int(best_values.argmin())
    return best, float(best_points[best])
