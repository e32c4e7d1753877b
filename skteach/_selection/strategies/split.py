"""Splitting the pool into the initial set, other training samples, and the validation set."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from skteach._selection.incremental.start import StartState
from skteach._selection.learners.interface import Learner
from skteach._selection.learners.probing import Prober
from skteach._selection.pool import MAX_VALIDATION_SIZE, UNIFORM_FRACTION, VALIDATION_STRIDE, Pool
from skteach._selection.rounds import fit_and_probe

INITIAL_SET_SIZE = 20
# A huge pool holds out this fraction: its rounds are slow, and a precise estimate saves one or two.
MIN_VALIDATION_FRACTION = 1 / 32

# Returns a set of the pool with its required samples, as `add_required_samples` does.
type Extender = Callable[[Pool, NDArray], NDArray]


def choose_initial_set(pool: Pool, max_samples: int) -> NDArray:
    """Return about `INITIAL_SET_SIZE` samples, or a quarter of `max_samples`, balanced by class."""
    size = min(INITIAL_SET_SIZE, max_samples // 4)
    return pool.get_first_per_class(max(1, size // len(pool.classes)))


def add_required_samples(
    learner: Learner, pool: Pool, indices: NDArray, max_samples: int
) -> NDArray:
    """Extend `indices` until `learner` can fit them and predict the whole pool.

    A model of any superset has then seen every categorical value of the pool.
    """
    prober = Prober(pool, len(pool), n_jobs=1)  # A cluster is sent only the final pool.
    return fit_and_probe(learner, prober, indices, [range(len(pool))], max_samples)[0]


def split_pool(
    pool: Pool, start: StartState, max_samples: int, held_out: NDArray | None, extend_set: Extender
) -> tuple[Pool, int, int]:
    """Reorder the pool as required samples, other training samples, and validation samples.

    Returns that pool, the number of required samples, and the number of all training samples.
    `held_out` are the input indices of the user's validation set, if there is one.
    """
    if held_out is not None:  # A required sample comes from these only if no other one will do.
        pool = pool.take(np.argsort(np.isin(pool.input_indices, held_out), kind="stable"))
    required = extend_set(pool, choose_initial_set(pool, max_samples))
    others = pool.get_complement(required)
    if held_out is None:
        validation = _choose_validation_set(pool, others, start)
    else:
        unselected = np.setdiff1d(held_out, start.input_indices)
        validation = others[np.isin(pool.input_indices[others], unselected)]

    training = pool.get_complement(np.append(required, validation))
    is_uniform = np.isin(pool.input_indices[training], start.uniform_input_indices)
    order = np.r_[required, training[is_uniform], training[~is_uniform], validation]
    return pool.take(order), len(required), len(pool) - len(validation)


def _choose_validation_set(pool: Pool, candidates: NDArray, start: StartState) -> NDArray:
    input_indices, ranks = pool.input_indices[candidates], pool.class_ranks[candidates]
    # Of the old samples, only the validation set is reused. The others were candidates for
    # selection, so the unselected ones are biased.
    old = candidates[np.isin(input_indices, start.validation_input_indices)]
    new = candidates[
        (ranks % VALIDATION_STRIDE == VALIDATION_STRIDE - 1) & (input_indices >= start.n_old)
    ]
    max_size = max(MAX_VALIDATION_SIZE, int(MIN_VALIDATION_FRACTION * len(pool)))
    if len(start.uniform_input_indices):
        max_size = int((1 - UNIFORM_FRACTION) * max_size)
    n_new, n_input = len(pool.y) - start.n_old, len(pool.y) + pool.n_discarded
    new = new[: max(math.ceil(max_size * n_new / n_input), max_size - len(old))]
    return np.sort(np.append(old[: max_size - len(new)], new))
