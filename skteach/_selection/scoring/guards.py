"""The *guarded scores*, whose loss ``tol`` bounds: their keys, public names and bounds.

The keys are "scoring[i]" for the user's scorers, and `DEFAULT_SCORE` for accuracy or R². The others
are those of `BUILT_IN_NAMES`, `STRICT_ABSOLUTE_SCORE`, "bias_negated", and "recall[code]". The
first key is the *main score*, which the fitted attributes report. Pickles store the keys.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray
from sklearn.metrics import get_scorer_names

DEFAULT_SCORE = "accuracy_or_r2"
ABSOLUTE_SCORE = "relative_absolute_error"
STRICT_ABSOLUTE_SCORE = "strict_relative_absolute_error"  # The same score, with the bound of R².
# The public names, other than scikit-learn's scorers, that a dict `tol` can have.
BUILT_IN_NAMES = re.compile(r"weighted_accuracy|recall\[.*\]|relative_absolute_error|bias|score")
# Scores that are noisier or stricter than accuracy and R² may lose this multiple of a scalar tol.
SECONDARY_TOL_FACTOR = 4
SECONDARY_KEYS = ("balanced_accuracy", "recall", "bias", ABSOLUTE_SCORE)
# A dict tol is treated as this scalar one, with each loss weighted by `Scoring.get_weight`.
DEFAULT_TOL = 0.01


def get_tol_factor(key: str) -> float:
    """Return the multiple of a scalar tol that the score may lose."""
    return SECONDARY_TOL_FACTOR if key.startswith(SECONDARY_KEYS) else 1


def get_scorer_name(scorer: Any) -> str:
    """Return the name of a scorer or of its metric function, or "score" if it has none."""
    if isinstance(scorer, str):
        return scorer
    if match := re.match(r"make_scorer\((\w+)(, greater_is_better=False)?", repr(scorer)):
        return f"neg_{match[1]}" if match[2] else match[1]
    name = getattr(scorer, "__name__", "")
    return name if name.isidentifier() else "score"


def list_scorers(scoring: Any, tol: Any) -> list[Any]:
    """Return the scorers in `scoring`, then the others that a dict `tol` names.

    "accuracy" alone, with a scalar `tol`, is the default score.
    """
    is_default = scoring is None or (scoring == "accuracy" and not isinstance(tol, dict))
    scorers = (
        list(scoring) if isinstance(scoring, list | tuple) else [] if is_default else [scoring]
    )
    if isinstance(tol, dict):
        available = set(get_scorer_names()) - set(map(get_scorer_name, scorers))
        scorers += [name for name in tol if name in available]
    return scorers


@dataclass(frozen=True)
class Scoring:
    """The user's scorers, the keyword arguments of each, and what decides the other guards."""

    scorers: list[Any] = field(default_factory=list)
    params: list[dict[str, Any]] = field(default_factory=list)
    class_weights: NDArray | None = None  # The learner's.
    bounds: dict[str, float] | None = None  # A dict `tol`.
    classes: list[Any] = field(default_factory=list)  # Empty in regression.
    has_own_score: bool = False  # Whether a regressor's ``score`` is not R².
    member_name: str = ""  # Set in a committee.

    @property
    def main_key(self) -> str:
        return "scoring[0]" if self.scorers else DEFAULT_SCORE

    def get_name(self, key: str) -> str:
        """Return the name of a score in a dict `tol`. Keys can share a name."""
        kind, _, number = key.removesuffix("]").partition("[")
        if kind == "scoring":
            return get_scorer_name(self.scorers[int(number)])
        if kind == "recall":
            return f"recall[{self.classes[int(number)]}]"
        if key != DEFAULT_SCORE:
            return key.removesuffix("_negated").removeprefix("strict_")
        if not self.classes:
            return "r2"
        return "accuracy" if self.class_weights is None else "weighted_accuracy"

    def get_label(self, key: str) -> str:
        """Return the name of a score in ``losses_``."""
        return f"{self.member_name}/{self.get_name(key)}".removeprefix("/")

    def get_weight(self, key: str) -> float:
        """Return the factor by which a loss, divided by `get_tol_factor`, is compared with tol.

        It is 0 for a score that a dict `tol` omits, or whose name one of the user's scorers has.
        """
        if self.bounds is None:
            return 1
        name = self.get_name(key)
        if not key.startswith("scoring") and name in map(get_scorer_name, self.scorers):
            return 0.0
        return DEFAULT_TOL * get_tol_factor(key) / self.bounds.get(name, math.inf)

    def describe_losses(
        self, losses: Mapping[str, tuple], tol: float
    ) -> dict[str, dict[str, float]]:
        """Return ``losses_``, from each key's loss and standard error divided by `get_tol_factor`.

        Of the keys that share a name, it has the one that comes nearest to its bound.
        """
        described: dict[str, dict[str, float]] = {}
        for key, (loss, std, *_) in losses.items():
            if not self.get_weight(key):
                continue
            name, factor = self.get_label(key), get_tol_factor(key)
            bound = self.bounds[self.get_name(key)] if self.bounds else max(tol, 0) * factor
            entry = {"loss": loss * factor, "std": std * factor, "bound": float(bound)}
            described[name] = max(described.get(name, entry), entry, key=_compute_bound_fraction)
        return described


def find_deciding_score(losses: dict[str, dict[str, float]]) -> str:
    """Return the name in ``losses_`` whose loss plus standard error is largest for its bound."""
    return max(losses, key=lambda name: _compute_bound_fraction(losses[name]))


def _compute_bound_fraction(entry: dict[str, float]) -> float:
    fraction = (entry["loss"] + entry["std"]) / (entry["bound"] or DEFAULT_TOL)
    return math.inf if math.isnan(fraction) else fraction
