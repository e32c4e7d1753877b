"""When teaching stops: the user's budget, and the estimated loss against the target."""

import math
import time
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from skteach._selection.pool import Pool
from skteach._selection.rounds import Round
from skteach._selection.scoring.guards import DEFAULT_TOL

# A loss that has fallen more slowly than this power of the set's size is assumed to go on so.
MAX_LOSS_DECAY = 1.5


@dataclass(frozen=True)
class Budget:
    """The user's limits. `deadline` is a value of ``time.perf_counter``."""

    max_samples: int
    max_iter: float = math.inf
    deadline: float = math.inf

    @property
    def remaining_seconds(self) -> float:
        return self.deadline - time.perf_counter()

    def is_expired(self) -> bool:
        return self.remaining_seconds < 0

    def get_stop_reason(self, rounds: list[Round], batch_size: int) -> str | None:
        """Return why no round can follow `rounds` with `batch_size` more samples, or None."""
        last = rounds[-1]
        if not batch_size:
            return "max_time" if self.is_expired() else "nothing_left"
        if len(last.indices) >= self.max_samples:
            return "max_samples"
        if len(rounds) >= self.max_iter:
            return "max_iter"
        # Allow for two fits of quadratic cost, the round's and the final one, and for one probe.
        growth = min(1 + batch_size / len(last.indices), 2)
        seconds = 2 * last.fit_time * growth**2 + last.probe_time * growth
        return "max_time" if seconds > self.remaining_seconds else None


def resolve_max_samples(max_samples: float | None, pool: Pool) -> int:
    """Convert the parameter `max_samples`, which may be a fraction or None, to a count."""
    n_samples, n_classes = len(pool.y), len(pool.classes)
    if max_samples is None:
        return n_samples
    is_count, n_input = isinstance(max_samples, Integral), n_samples + pool.n_discarded
    count = int(max_samples if is_count else max_samples * n_input + 1e-9)
    if count < n_classes:
        raise ValueError(
            f"max_samples={max_samples} allows {count} samples"
            + (f", fewer than the number of classes ({n_classes})" if n_classes > 1 else "")
            + f". The learner needs at least {n_classes}."
        )
    return min(count, n_samples)


def estimate_losses(rounds: list[Round]) -> tuple[NDArray, NDArray]:
    """Return the last round's losses in the guarded scores, and their standard errors.

    Each is a mean over the last two rounds. A run stops when the losses are small, so those of a
    single round would be biased low.

    Part of a loss may be a gain that was extrapolated from the target's learning curve, and that no
    set can achieve. That part counts only as far as the rounds' own scores are still improving.
    """
    last, losses = rounds[-1], _average_last_losses(rounds)
    assert last.losses is not None
    if up_to_half := [each for each in rounds if 2 * len(each.indices) <= len(last.indices)]:
        # If the excess error is proportional to n**-0.5, the gain of the last doubling of n is
        # sqrt(2) - 1 times the gain that remains.
        achievable = (_average_last_losses(up_to_half) - losses).clip(min=0) / (math.sqrt(2) - 1)
        losses = np.fmin(losses, np.maximum(achievable, losses - last.losses.extrapolated_gains))
    return losses, last.losses.stds


def _average_last_losses(rounds: list[Round]) -> NDArray:
    return np.mean([each.losses.values for each in rounds[-2:] if each.losses], axis=0)


def is_within_tol(rounds: list[Round], tol: float) -> bool:
    """Return True if every estimated loss plus its standard error is at most `tol`.

    Among many rounds, one passes by chance, and its true loss is then about a standard error above
    `tol`. So a standard error above `tol` counts up to twice.
    """
    assert rounds[-1].losses is not None
    losses, stds = map(rounds[-1].losses.weigh, estimate_losses(rounds))
    return bool((losses + stds + (stds - tol).clip(min=0) <= tol).all())


def needs_all_samples(rounds: list[Round], tol: float, max_size: float) -> bool:
    """Return True if the loss falls too slowly to come within `tol` by `max_size` samples."""
    size, loss = len(rounds[-1].indices), rounds[-1].max_loss
    # A regularised learner's loss can stay flat until the set outweighs the penalty.
    if 4 * size < max_size or len(rounds) < 2:
        return False
    if any(each.max_loss * (len(each.indices) / size) ** MAX_LOSS_DECAY > loss for each in rounds):
        return False
    # A small tol can be reached by a set that beats the target.
    return loss * (size / max_size) ** MAX_LOSS_DECAY > max(tol, DEFAULT_TOL)
