"""The student: a linear model that takes one SGD step on each batch of examples."""

import math

import numpy as np

from skteach._iterative.linear.arrays import (
    Floats,
    Indexer,
    Matrix,
    compute_outputs,
    make_indexer,
    multiply_coef,
)
from skteach._iterative.linear.features import Features
from skteach._iterative.linear.problem import Problem

# Tracked outputs are recomputed after this number of steps, to limit accumulated rounding errors.
RECOMPUTE_INTERVAL = 1000


class Student:
    """SGD with a constant `learning_rate` (the paper's eta), starting from a copy of `model`.

    `target` is used only by `compute_distance`. The attribute ``decay`` is the factor by which the
    L2 penalty multiplies the coefficients at each step.
    """

    def __init__(
        self, problem: Problem, model: Floats, target: Floats, learning_rate: float
    ) -> None:
        self.constant_feature = problem.features.constant_feature
        self.learning_rate = learning_rate
        self.decay = max(0.0, 1 - learning_rate * problem.alpha)
        self.target = target
        self._model = np.array(model, order="C")
        self._coef, self.intercept = self._model[:-1], self._model[-1:].T  # Both are views.

    @property
    def model(self) -> Floats:
        return self._model

    def compute_outputs(self, X: Matrix) -> Floats:
        return compute_outputs(X, self._model)

    def compute_distance(self) -> float:
        """Return the Euclidean distance to the target, including the intercept."""
        difference = (self._model - self.target).ravel()
        return math.sqrt(difference.dot(difference))

    def take_step(self, X: Matrix, indices: list[int], output_gradients: Floats) -> Floats:
        """Take a step on the batch ``X[indices]``, given its weighted output gradients.

        Return the multipliers: the step adds ``multipliers @ X[indices]`` to the coefficients.
        """
        batch_size = len(indices)
        multipliers = output_gradients * (-self.learning_rate / batch_size)
        self._update_coef(X, indices, multipliers)
        if self.constant_feature:
            self.intercept += multipliers if batch_size == 1 else multipliers.sum(1, keepdims=True)
        return multipliers

    def _update_coef(self, X: Matrix, indices: list[int], multipliers: Floats) -> None:
        self._coef *= self.decay
        self._coef += X[make_indexer(indices)].T.dot(multipliers.T)


class SparseStudent(Student):
    """A student for CSR input, for which the cost of a step is independent of ``n_features``.

    The true coefficients are ``_scale * _coef``, so the penalty updates only a scalar. The distance
    is derived from two running sums over ``difference = coef - target``: its squared norm, and its
    dot product with the target.
    """

    _squared_distance: float
    _max_squared_distance: float
    _difference_dot_target: float

    def __init__(
        self, problem: Problem, model: Floats, target: Floats, learning_rate: float
    ) -> None:
        super().__init__(problem, model, target, learning_rate)
        self._scale = 1.0
        self._target_squared_norm = float(np.vdot(target[:-1], target[:-1]))
        self._recompute_sums()

    @property
    def model(self) -> Floats:
        self._apply_scale()
        return self._model

    def compute_outputs(self, X: Matrix) -> Floats:
        return self._scale * multiply_coef(X, self._coef) + self.intercept

    def compute_distance(self) -> float:
        difference = self.intercept[:, 0] - self.target[-1]
        return math.sqrt(self._squared_distance + difference.dot(difference))

    def _update_coef(self, X: Matrix, indices: list[int], multipliers: Floats) -> None:
        # The penalty changes the difference to decay * difference - shrinkage * target.
        decay, shrinkage = self.decay, 1 - self.decay
        self._squared_distance = (
            decay**2 * self._squared_distance
            - 2 * decay * shrinkage * self._difference_dot_target
            + shrinkage**2 * self._target_squared_norm
        )
        self._difference_dot_target *= decay
        self._difference_dot_target -= shrinkage * self._target_squared_norm
        self._scale *= decay
        if self._scale < 1e-9:
            self._apply_scale()

        for index, multiplier in zip(indices, multipliers.T, strict=True):
            entries = slice(X.indptr[index], X.indptr[index + 1])
            columns = X.indices[entries]
            update = X.data[entries, np.newaxis] * multiplier
            coef, target = self._coef.take(columns, 0), self.target.take(columns, 0)
            self._squared_distance += np.vdot(update, 2 * (self._scale * coef - target) + update)
            self._difference_dot_target += np.vdot(update, target)
            self._coef[columns] = coef + update / self._scale

        # The rounding error of a running sum is proportional to the largest value that it has had.
        self._max_squared_distance = max(self._max_squared_distance, self._squared_distance)
        if self._squared_distance < 1e-2 * self._max_squared_distance:
            self._recompute_sums()

    def _apply_scale(self) -> None:
        if self._scale != 1:
            self._coef *= self._scale
            self._scale = 1.0

    def _recompute_sums(self) -> None:
        difference = self.model[:-1] - self.target[:-1]
        self._max_squared_distance = self._squared_distance = float(np.vdot(difference, difference))
        self._difference_dot_target = float(np.vdot(difference, self.target[:-1]))


class OutputTracker:
    """Updates the student's outputs on a set of samples after each step, without a matrix product.

    A step adds a multiple of a sample to the coefficients, and therefore the same multiple of that
    sample's cached Gram row to the outputs. SciPy's ``axpy`` would save a pass, but its BLAS
    threads compete with NumPy's, which can make a step a hundred times slower.
    """

    def __init__(self, student: Student, features: Features) -> None:
        self._student = student
        self._features = features
        self._outputs = student.compute_outputs(features.X)
        self._n_steps = 0
        # The outputs after the next step's penalty, which spares the intercept. Updated in place.
        self.decayed_outputs = np.empty_like(self._outputs)
        self._apply_decay()

    def get_outputs(self, indexer: Indexer) -> Floats:
        """Return the outputs on the samples at `indexer`. Do not modify the result."""
        return self._outputs[:, indexer]

    def record_step(self, indices: list[int], multipliers: Floats) -> None:
        """Update the outputs, given the `multipliers` that `Student.take_step` returned."""
        self._n_steps += 1
        get_gram_row = self._features.get_gram_row
        if self._n_steps % RECOMPUTE_INTERVAL:
            np.multiply(multipliers[:, :1], get_gram_row(indices[0]), out=self._outputs)
            self._outputs += self.decayed_outputs
            for position in range(1, len(indices)):
                self._outputs += multipliers[:, position, None] * get_gram_row(indices[position])
        else:
            self._outputs = self._student.compute_outputs(self._features.X)
        self._apply_decay()

    def _apply_decay(self) -> None:
        student = self._student
        np.multiply(self._outputs, student.decay, out=self.decayed_outputs)
        if student.constant_feature:
            self.decayed_outputs += (1 - student.decay) * student.intercept
