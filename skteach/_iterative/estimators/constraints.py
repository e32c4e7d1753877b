"""The valid values of the estimators' parameters, in scikit-learn's constraint format."""

from numbers import Integral, Real
from typing import Any

from skteach._iterative.linear.losses import CLASSIFICATION_LOSSES, REGRESSION_LOSSES
from skteach._iterative.teachers.synthesis import SYNTHETIC_MODES
from skteach._utils.sklearn_private import HasMethods, Interval, StrOptions

type Constraints = dict[str, list[Any]]

# Constraints that several parameters have.
POSITIVE_REAL = Interval(Real, 0, None, closed="neither")
POSITIVE_INTEGER = Interval(Integral, 1, None, closed="left")

# The parameters of all six estimators.
COMMON_CONSTRAINTS: Constraints = {
    "teaching": [StrOptions({"pool", "random"})],
    "target": [None, tuple, list, HasMethods(["fit"])],
    "alpha": [Interval(Real, 0, None, closed="left")],
    "eta0": [StrOptions({"auto"}), POSITIVE_REAL],
    "batch_size": [POSITIVE_INTEGER],
    "max_iter": [POSITIVE_INTEGER],
    "tol": [Interval(Real, 0, 1, closed="left")],
    "n_candidates": [None, StrOptions({"auto"}), POSITIVE_INTEGER],
    "fit_intercept": ["boolean"],
    "warm_start": ["boolean"],
    "n_jobs": [None, POSITIVE_INTEGER, Interval(Integral, None, -1, closed="right")],
    "random_state": ["random_state"],
    "verbose": ["verbose"],
}
# A public class combines the constraints of its student with those of its teacher.
CLASSIFIER_CONSTRAINTS: Constraints = COMMON_CONSTRAINTS | {
    "loss": [StrOptions(set(CLASSIFICATION_LOSSES))],
    "class_weight": [None, dict, StrOptions({"balanced"})],
}
REGRESSOR_CONSTRAINTS = COMMON_CONSTRAINTS | {"loss": [StrOptions(set(REGRESSION_LOSSES))]}
OMNISCIENT_CONSTRAINTS: Constraints = {
    "teaching": [StrOptions({"pool", "random", *SYNTHETIC_MODES})],
    "radius": [None, POSITIVE_REAL],
}
SURROGATE_CONSTRAINTS = {"teacher_features": [None, HasMethods(["fit", "transform"])]}
IMITATION_CONSTRAINTS = SURROGATE_CONSTRAINTS | {"eta_v": [StrOptions({"auto"}), POSITIVE_REAL]}
