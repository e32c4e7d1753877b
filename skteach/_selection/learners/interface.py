"""The interface between strategies and an estimator: fit a training set, then probe samples."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from skteach._selection.pool import SampleBlock, TrainingSet

# Classification margins are clipped to this magnitude, so that distant samples do not dominate.
MAX_MARGIN = 3

# "probability" margins are from -1 to 1, and include those of a model that gives only labels.
# "natural" ones need no conversion: an SVM's, whose margin is at 1, and a regressor's. "arbitrary"
# ones are decision values of unknown scale, which `compute_margin_unit` measures for each model.
type MarginKind = Literal["probability", "natural", "arbitrary"]


@dataclass(frozen=True)
class Predictions:
    """A model's outputs on some samples.

    A classification *margin* is positive if and only if the sample is classified correctly. It is
    the true class's probability or decision value minus the best other one. For a binary decision
    function it is that value, signed by the true class, and for `SVMLearner` the true class's
    smallest one-vs-one decision value. A regression margin is the negated absolute error.

    `scores` has a column for each class, or is None if the model gives only labels. In
    regression, its one column holds the predictions.
    """

    margins: NDArray
    scores: NDArray | None

    @classmethod
    def from_classification(
        cls, is_correct: NDArray, margins: NDArray, scores: NDArray | None
    ) -> Self:
        """Make the signs of `margins` agree with `is_correct`."""
        sizes = np.where((margins > 0) == is_correct, np.abs(margins), 0)
        sizes = np.fmax(sizes, np.finfo(np.float32).tiny)
        return cls(np.where(is_correct, sizes, -sizes), scores)

    @classmethod
    def from_regression(cls, predicted: NDArray, targets: NDArray) -> Self:
        return cls(-np.abs(np.ravel(predicted) - targets), np.reshape(predicted, (-1, 1)))

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        scores = [part.scores for part in parts if part.scores is not None]
        margins = np.concatenate([part.margins for part in parts])
        return cls(margins, np.concatenate(scores) if scores else None)

    def __getitem__(self, subset: Any) -> Self:
        scores = None if self.scores is None else self.scores[subset]
        return type(self)(self.margins[subset], scores)


def compute_margin_unit(margins: NDArray) -> float:
    """Return the unit of a model's "arbitrary" margins, from their values on random samples."""
    return float(np.abs(margins[np.isfinite(margins)]).sum() / len(margins)) or 1.0


def normalize_margins(margins: NDArray, unit: float) -> NDArray:
    """Return classification margins as clipped multiples of `unit`, with the same signs."""
    sizes = (np.abs(margins) / unit).clip(np.finfo(np.float32).tiny, MAX_MARGIN)
    return np.copysign(sizes, margins).astype(np.float32)


def compute_class_margins(scores: NDArray, codes: NDArray) -> NDArray:
    """Return each sample's score for its class in `codes`, minus its best other score."""
    true_class, other_scores = (np.arange(len(codes)), codes), scores.copy()
    other_scores[true_class] = -np.inf
    with np.errstate(invalid="ignore"):
        return scores[true_class] - other_scores.max(axis=1)


class Learner(Protocol):
    """Fits and probes clones of one estimator. It holds no data, and can be sent to a worker."""

    @property
    def template(self) -> Any:
        """The unfitted estimator."""

    @property
    def n_jobs(self) -> int | None:
        """The number of threads that one fit or probe may use."""

    @property
    def margin_kind(self) -> MarginKind:
        """The unit of the margins that `probe` returns."""

    def fit(self, data: TrainingSet, warm_start_model: Any = None, final: bool = False) -> Any:
        """Return a fitted clone of `template` if `final`, and otherwise a *trial model*.

        A trial model must work with `probe`, with scorers and with `calibrate_model`. It may have
        ``generate_essential_masks``, which yields subsets of `data` that may give the same model.
        `warm_start_model` is a trial model of the first samples of `data`.
        """

    def probe(self, model: Any, block: SampleBlock) -> Predictions:
        """Return a trial model's predictions for `block`."""


@dataclass(frozen=True)
class LearnerWrapper:
    """The base class of a `Learner` that changes only how `plain` is fitted."""

    plain: Learner

    @property
    def template(self) -> Any:
        return self.plain.template

    @property
    def n_jobs(self) -> int | None:
        return self.plain.n_jobs

    @property
    def margin_kind(self) -> MarginKind:
        return self.plain.margin_kind

    def probe(self, model: Any, block: SampleBlock) -> Predictions:
        return self.plain.probe(model, block)
