"""The dual problem of a binary SVC or an SVR, and its optimality (KKT) conditions.

    maximise    targets @ coef - coef @ K @ coef / 2
    subject to  lower <= coef <= upper  and  coef.sum() == 0

For two classes the targets are +1 and -1, with the box constraints [0, C] and [-C, 0]. In
regression the targets are y, the box is [-C, C], and ``epsilon * abs(coef).sum()`` is subtracted.

The *gradient* is ``targets - K @ coef``. The coefficients are optimal when none that can increase
has a larger gradient than any that can decrease. The largest such difference is the *KKT
violation*, which libsvm too reduces to ``tol``. The intercept lies between those two gradients.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from skteach._svm.points import Points

# A bound on the accumulated rounding error of a coefficient, relative to the largest one.
RELATIVE_ROUNDING = 1e-12


@dataclass(eq=False)
class Dual:
    """A dual problem and its current iterate. Indexing copies a subproblem, with the rest fixed."""

    points: Points
    lower: NDArray
    upper: NDArray
    coef: NDArray
    gradient: NDArray

    def __getitem__(self, indices: NDArray) -> Self:
        return type(self)(*(field[indices] for field in vars(self).values()))

    @property
    def is_free(self) -> NDArray:
        """The mask of coefficients strictly inside the box. Their samples lie on the margin."""
        return (self.lower < self.coef) & (self.coef < self.upper)

    def split_gradient(self) -> tuple[NDArray, NDArray]:
        """Return the gradient where `coef` can go up (else -inf), and can go down (else inf)."""
        up = np.where(self.coef < self.upper, self.gradient, -np.inf)
        return up, np.where(self.coef > self.lower, self.gradient, np.inf)

    def to_smooth_problem(self) -> Dual:
        """Return a problem without an ``abs(coef)`` term, which shares the array `coef`."""
        return self

    def round_to_bounds(self) -> None:
        """Move each coefficient that is within rounding error of 0 or of a bound onto it.

        It would otherwise count as free, and could alone determine the intercept.
        """
        tolerance = RELATIVE_ROUNDING * np.abs(self.coef).max()
        bounds = np.where(self.coef > 0, self.upper, self.lower)
        nearest = np.where(2 * np.abs(self.coef) > np.abs(bounds), bounds, 0)
        np.copyto(self.coef, nearest, where=np.abs(self.coef - nearest) <= tolerance)

    def compute_violation(self) -> float:
        up, down = self.split_gradient()
        return float(up.max() - down.min())

    def compute_intercept(self) -> float:
        """Return the intercept by libsvm's rule."""
        up, down = self.split_gradient()
        if (is_free := self.is_free).any():
            return float(up[is_free].mean())
        return float(up.max() + down.min()) / 2


@dataclass(eq=False)
class RegressionDual(Dual):
    """The dual problem of an SVR. `gradient` excludes the term ``epsilon * abs(coef)``."""

    epsilon: NDArray

    @property
    def is_free(self) -> NDArray:
        return super().is_free & (self.coef != 0)

    def split_gradient(self) -> tuple[NDArray, NDArray]:
        up, down = super().split_gradient()
        up = up - np.where(self.coef < 0, -self.epsilon, self.epsilon)
        return up, down + np.where(self.coef > 0, -self.epsilon, self.epsilon)

    def to_smooth_problem(self) -> Dual:
        """Fix the sign of each coefficient. One at zero takes the sign of its sample's residual."""
        is_up = np.where(self.coef == 0, self.gradient > self.compute_intercept(), self.coef > 0)
        gradient = self.gradient - np.where(is_up, self.epsilon, -self.epsilon)
        return Dual(self.points, self.lower * ~is_up, self.upper * is_up, self.coef, gradient)


def make_feasible(coef: NDArray, lower: NDArray, upper: NDArray) -> NDArray:
    """Clip `coef` to the box, then shrink the entries of the dominant sign until the sum is 0."""
    coef = coef.clip(lower, upper)
    excess = coef.sum()
    if abs(excess) > RELATIVE_ROUNDING * np.abs(coef).sum():
        dominant = np.flatnonzero(coef * excess > 0)
        magnitudes = np.abs(coef[dominant])
        coef[dominant] = np.sign(excess) * (magnitudes.cumsum() - abs(excess)).clip(0, magnitudes)
    return coef
