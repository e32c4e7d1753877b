"""The samples that a strategy chooses from, and the subsets that a learner is given."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from skteach._utils.indexing import compute_class_ranks, slice_params, take_rows
from skteach._utils.sklearn_private import check_sample_weight, num_samples

# A per-class score on fewer samples is noisy, so a macro average weights such a class by its size.
MIN_CLASS_SIZE = 100
# `Pool.move_rare_classes_forward` moves MIN_CLASS_SIZE samples of each class into a prefix of about
# this length.
RARE_CLASS_PREFIX = 10_000
# Every fifth sample of each class is held out for validation, up to MAX_VALIDATION_SIZE.
VALIDATION_STRIDE = 5
MAX_VALIDATION_SIZE = 10_000
# In a stream, this part of that size is for a uniform subsample of the training samples.
UNIFORM_FRACTION = 0.25
# The assumed number of values in a sample that has no shape, such as a text.
DEFAULT_SAMPLE_LENGTH = 128


class TrainingSet(NamedTuple):
    """The arguments of a learner's ``fit``."""

    X: Any
    y: NDArray
    params: dict[str, Any]


@dataclass(frozen=True, eq=False)
class SampleBlock:
    """Samples to probe. It refers to all of `X`, but its pickle holds only its own rows."""

    X: Any
    input_indices: NDArray
    targets: NDArray  # Class codes, or regression targets.
    columns: NDArray | None = None  # For a precomputed kernel, the model's training samples.

    def get_features(self, subset: Any = slice(None)) -> Any:
        """Return a copy of the features, which a model may modify in place."""
        return take_rows(self.X, self.input_indices[subset], self.columns)

    def __getitem__(self, subset: Any) -> Self:
        return replace(self, input_indices=self.input_indices[subset], targets=self.targets[subset])

    def __reduce__(self) -> tuple:
        return type(self), (self.get_features(), np.arange(len(self.targets)), self.targets)


def check_weights(sample_weight: Any, y: NDArray, is_regression: bool) -> NDArray:
    """Return a weight for each sample. In classification, two classes must have positive ones."""
    weights = check_sample_weight(sample_weight, y, dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    labels = y[weights > 0]
    if not is_regression and (labels == labels[0]).all():
        where = "y" if len(labels) == len(y) else "the samples with a positive sample_weight"
        raise ValueError(f"Teaching needs at least two classes, but found one class in {where}.")
    return weights


@dataclass(frozen=True, eq=False)
class Pool:
    """The samples of positive weight, in a random order. The caller's data is never reordered.

    Pool index ``i`` is row ``input_indices[i]`` of `X`. In regression there is a single class.
    """

    # One entry for each of the caller's samples.
    X: Any
    y: NDArray
    # One entry for each pool index.
    input_indices: NDArray
    codes: NDArray  # Indices into `classes`.
    weights: NDArray  # The sample weights in scores.

    classes: NDArray
    fit_params: dict[str, Any]  # For the learner's ``fit`` on all of `X`.
    is_pairwise: bool  # Whether `X` is a precomputed kernel or distance matrix.
    learner_weights: NDArray | None = None  # The sample weights among `fit_params`.
    # In a stream: the samples that `X` no longer holds, and each label's weight with those.
    n_discarded: int = 0
    stream_class_totals: dict[Any, float] = field(default_factory=dict)

    @classmethod
    def from_samples(
        cls,
        X: Any,
        y: NDArray,
        sample_weight: Any,
        is_regression: bool,
        rng: np.random.Generator,
        **fields: Any,
    ) -> Self:
        """Shuffle the samples so that every prefix is stratified by class."""
        weights = check_weights(sample_weight, y, is_regression)
        shuffled = rng.permutation(np.flatnonzero(weights))
        labels = np.zeros_like(shuffled) if is_regression else y[shuffled]
        classes, codes = np.unique(labels, return_inverse=True)
        keys = (compute_class_ranks(codes) + rng.random(len(codes))) / np.bincount(codes)[codes]
        pool = cls(X, y, shuffled, codes, weights[shuffled], classes, **fields)
        return pool.take(np.argsort(keys))

    def __len__(self) -> int:
        return len(self.input_indices)

    @property
    def n_seen(self) -> int:
        """The number of samples of positive weight, plus those that a stream has discarded."""
        return len(self) + self.n_discarded

    @property
    def is_regression(self) -> bool:
        return len(self.classes) == 1

    @property
    def sufficient_margin(self) -> float:
        """The margin of an ideal prediction: 1 in classification, and 0 in regression."""
        return 0.0 if self.is_regression else 1.0

    @cached_property
    def class_ranks(self) -> NDArray:
        """For each sample, the number of earlier samples of its class."""
        return compute_class_ranks(self.codes)

    @property
    def class_totals(self) -> NDArray:
        """The total weight of each class, including samples that a stream has discarded."""
        totals = zip(self.classes.tolist(), np.bincount(self.codes, self.weights), strict=True)
        return np.array([self.stream_class_totals.get(label, total) for label, total in totals])

    @cached_property
    def class_priors(self) -> NDArray:
        """Each class's fraction of the total weight."""
        totals = self.class_totals
        return totals / totals.sum()

    @cached_property
    def macro_weights(self) -> NDArray:
        """Each class's weight in an average over classes."""
        sizes = np.minimum(np.bincount(self.codes), MIN_CLASS_SIZE)
        return sizes / sizes.sum()

    @property
    def sample_bytes(self) -> int:
        """The approximate size of one sample after conversion to float64."""
        if sparse.issparse(self.X):
            return 16 * (1 + self.X.nnz // num_samples(self.X))
        return 8 * int(np.prod(getattr(self.X, "shape", ())[1:] or DEFAULT_SAMPLE_LENGTH))

    def take(self, indices: NDArray) -> Self:
        """Return the pool of these samples, in this order."""
        names = ("input_indices", "codes", "weights")
        return replace(self, **{name: getattr(self, name)[indices] for name in names})

    def move_rare_classes_forward(self) -> Self:
        """Return the pool reordered so that short prefixes hold enough of each rare class."""
        keys, ranks = np.arange(len(self), dtype=np.float64), self.class_ranks
        spacing = max(RARE_CLASS_PREFIX / MIN_CLASS_SIZE, 2 * len(self.classes))
        is_moved = ranks < MIN_CLASS_SIZE
        keys[is_moved] = np.minimum(keys[is_moved], (ranks[is_moved] + 0.5) * spacing)
        return self.take(np.argsort(keys, kind="stable"))

    def compute_score_weights(
        self, indices: NDArray, class_weights: NDArray | None = None, macro: bool = False
    ) -> NDArray:
        """Return weights for `indices` that sum to 1, and give each class its true fraction.

        With `macro`, the classes get `macro_weights` instead, as in balanced accuracy.
        """
        codes, weights = self.codes[indices], self.weights[indices]
        weights = weights / np.bincount(codes, weights)[codes]
        weights = weights * (self.macro_weights if macro else self.class_priors)[codes]
        if class_weights is not None:
            weights = weights * (class_weights[codes] > 0 if macro else class_weights[codes])
        return weights / weights.sum()

    def get_first_per_class(self, count: int = 1) -> NDArray:
        """Return the indices of the first `count` samples of each class."""
        return np.flatnonzero(self.class_ranks < count)

    def order_one_per_class_first(self) -> NDArray:
        """Return all indices, beginning with one sample of each class."""
        return np.argsort(self.class_ranks > 0, kind="stable")

    def add_missing_classes(self, indices: NDArray) -> NDArray:
        """Return `indices`, followed by one sample of each class that they lack."""
        firsts = self.get_first_per_class()
        return np.append(indices, firsts[~np.isin(self.codes[firsts], self.codes[indices])])

    def find_indices(self, input_indices: NDArray) -> NDArray:
        """Convert input indices to pool indices, dropping samples of weight zero."""
        lookup = np.full(len(self.y), -1)
        lookup[self.input_indices] = np.arange(len(self))
        return lookup[input_indices][lookup[input_indices] >= 0]

    def get_complement(self, indices: NDArray) -> NDArray:
        """Return all other indices, in increasing order."""
        return np.delete(np.arange(len(self)), indices)

    def get_columns(self, train_indices: NDArray) -> NDArray | None:
        """Return the columns of a precomputed kernel that a model of `train_indices` takes."""
        return self.input_indices[train_indices] if self.is_pairwise else None

    def get_features(self, indices: NDArray, train_indices: NDArray) -> Any:
        """Return the samples `indices` as input for a model fitted on `train_indices`."""
        return take_rows(self.X, self.input_indices[indices], self.get_columns(train_indices))

    def get_y(self, indices: NDArray) -> NDArray:
        return self.y[self.input_indices[indices]]

    def get_block(self, indices: NDArray, train_indices: NDArray | None = None) -> SampleBlock:
        """Return the samples `indices`, for probing a model fitted on `train_indices`."""
        columns = None if train_indices is None else self.get_columns(train_indices)
        targets = self.get_y(indices) if self.is_regression else self.codes[indices]
        return SampleBlock(self.X, self.input_indices[indices], targets, columns)

    def slice_params(self, params: dict[str, Any], indices: NDArray) -> dict[str, Any]:
        """Restrict the per-sample values in `params` to `indices`."""
        return slice_params(params, len(self.y), self.input_indices[indices])

    def get_training_set(
        self, indices: NDArray, params: dict[str, Any] | None = None
    ) -> TrainingSet:
        """Return the arguments of ``fit`` for `indices`. `params` defaults to `fit_params`."""
        params = self.slice_params(self.fit_params if params is None else params, indices)
        return TrainingSet(self.get_features(indices, indices), self.get_y(indices), params)
