"""Sequential minimal optimisation on kernel matrices that are in memory."""

import numpy as np
from numpy.typing import NDArray

from skteach._svm.compiled import compile_helper, compile_lazily

# The low bits of a score in which `run_smo` stores an index. It limits a block to 16,384 samples.
INDEX_MASK = np.int32(2**14 - 1)
# Coefficients are feasible if their sum is at most this fraction of the sum of their magnitudes.
MAX_IMBALANCE = 1e-12
# A pair's length is rounded up to a multiple of this, since a loop's remainder is not vectorised.
PADDING = 32


@compile_helper
def _load_row(gram: NDArray, index: int, source: tuple) -> None:
    """Copy one row of the matrix ``[[first, cross], [cross.T, second]]``, unless it is loaded.

    `source` is ``(is_loaded, first, cross, second)``. SMO reads only the support vectors' rows.
    """
    is_loaded, first, cross, second = source
    if is_loaded[index]:
        return
    is_loaded[index], head, tail = True, gram[index], gram[index, len(first) :]
    for t in range(len(second), len(tail)):  # The padding.
        tail[t] = 0
    if index < len(first):
        for t in range(len(first)):
            head[t] = first[index, t]
        for t in range(len(second)):
            tail[t] = cross[index, t]
    else:
        index -= len(first)
        for t in range(len(first)):
            head[t] = cross[t, index]
        for t in range(len(second)):
            tail[t] = second[index, t]


@compile_lazily
def run_smo(
    gram: NDArray,
    coef: NDArray,
    lower: NDArray,
    upper: NDArray,
    gradient: NDArray,
    tol: float,
    max_steps: int,
    buffer: NDArray,
    source: tuple[NDArray, NDArray, NDArray, NDArray],
) -> int:
    """Run sequential minimal optimisation (SMO) on `coef` in place. Return the number of steps.

    Each step increases ``coef[i]`` and decreases ``coef[j]``, with libsvm's second-order choice of
    the pair (Fan, Chen and Lin, 2005). `gradient` is overwritten. It has the dtype of `gram`, as
    does the scratch array `buffer` of shape (4, n_samples), whose first row must be the diagonal of
    `gram`. Missing rows of `gram` are loaded from `source`: see `_load_row`.

    The compiler vectorises an integer maximum, but not an argmax. Positive floats sort as their bit
    patterns do, so each score is viewed as an integer with the sample's index in its low bits.
    """
    n_samples = len(coef)
    # `at_upper` and `at_lower` are inf for a coefficient at that bound, and 0 otherwise.
    diagonal, at_upper, at_lower, scalars = buffer[0], buffer[1], buffer[2], buffer[3]
    for t in range(n_samples):
        at_upper[t] = 0 if coef[t] < upper[t] else np.inf
        at_lower[t] = 0 if coef[t] > lower[t] else np.inf
    i, j, step, min_gradient = np.int32(0), np.int32(0), 0.0, np.inf
    _load_row(gram, np.int64(i), source)
    for n_steps in range(max_steps):
        if step == 0:
            min_gradient = np.inf
            for t in range(n_samples):
                min_gradient = min(min_gradient, gradient[t] + at_lower[t])
        scalars[0], scalars[1] = step, min_gradient  # Casts both to the dtype of `gram`.
        last_step, offset = scalars[0], scalars[1]
        # Apply the last step to the gradient. Select i: the maximum gradient that can increase.
        row_i, row_j = gram[i], gram[j]
        best = np.int32(0)
        for t in range(n_samples):
            gradient[t] -= last_step * (row_i[t] - row_j[t])
            bits = np.float32(gradient[t] - at_upper[t] - offset).view(np.int32)
            best = max(best, np.int32((bits & ~INDEX_MASK) | t) if bits > 0 else np.int32(0))
        if best == 0:
            if step == 0:
                return n_steps
            step = 0.0  # The last step moved every candidate below `min_gradient`: recompute it.
            continue
        i = best & INDEX_MASK
        _load_row(gram, np.int64(i), source)
        # Select j: the maximum gain in the objective when paired with i.
        row_i, gradient_i, diagonal_i = gram[i], gradient[i], diagonal[i]
        best, violation_bits = np.int32(0), np.int32(0)
        for t in range(n_samples):
            gap = np.float32(gradient_i - gradient[t] - at_lower[t])
            curvature = np.float32(diagonal_i - row_i[t] + diagonal[t] - row_i[t])
            gain = gap * gap / (curvature if curvature > np.float32(1e-12) else np.float32(1e-12))
            bits = np.float32(gain + np.float32(1e-36)).view(np.int32)
            best = max(best, np.int32((bits & ~INDEX_MASK) | t) if gap > 0 else np.int32(0))
            violation_bits = max(violation_bits, np.float32(gap).view(np.int32))
        violation = np.int32(violation_bits).view(np.float32)
        if violation <= tol:
            return n_steps
        j, min_gradient = best & INDEX_MASK, gradient_i - violation
        _load_row(gram, np.int64(j), source)
        # Step to the optimum of the pair, or to the first box constraint on the way.
        max_step_i, max_step_j = upper[i] - coef[i], coef[j] - lower[j]
        step = min(max_step_i, max_step_j)
        pair_curvature = np.float64(diagonal_i) - row_i[j] + diagonal[j] - row_i[j]
        if pair_curvature * step > gradient_i - gradient[j]:
            step = (gradient_i - gradient[j]) / pair_curvature
        coef[i] = upper[i] if step == max_step_i else coef[i] + step
        coef[j] = lower[j] if step == max_step_j else coef[j] - step
        at_upper[i], at_lower[i] = 0 if coef[i] < upper[i] else np.inf, 0
        at_lower[j], at_upper[j] = 0 if coef[j] > lower[j] else np.inf, 0
    return max_steps


@compile_helper
def _subtract_multiple(total: NDArray, weight: float, row: NDArray) -> None:
    for t in range(len(total)):
        total[t] -= weight * row[t]


@compile_helper
def _compute_pair_gradient(gradient: NDArray, coef: NDArray, source: tuple) -> None:
    """Write the gradient of two classes into `gradient`. See `_load_row` for `source`."""
    _, first, cross, second = source
    n_first, n_samples = len(first), len(first) + len(second)
    head, tail = gradient[:n_first], gradient[n_first:n_samples]
    np.dot(cross, coef[n_first:n_samples], head)
    for t in range(len(head)):
        head[t] = 1 - head[t]
    for t in range(len(tail)):
        tail[t] = -1
    for index in range(n_first):
        if coef[index] != 0:
            _subtract_multiple(head, coef[index], first[index])
            _subtract_multiple(tail, coef[index], cross[index])
    for index in range(len(second)):
        if coef[n_first + index] != 0:
            _subtract_multiple(tail, coef[n_first + index], second[index])


@compile_lazily
def solve_pairs(
    label: int,
    other_labels: NDArray,
    cross: NDArray,
    classes: tuple[NDArray, NDArray, NDArray, NDArray, NDArray],
    results: tuple[NDArray, NDArray, NDArray],
    tol: float,
    max_steps: NDArray,
    scratch: tuple[NDArray, NDArray, NDArray],
) -> None:
    """Solve the pairs of the class `label` with each of the consecutive `other_labels`.

    `cross` is the kernel matrix of their samples with its samples. SMO alternates with a new
    gradient in float64. See `SmallClassSolver.solve` for the tuples.
    """
    bounds, block_bounds, blocks, C, diagonal = classes
    alphas, outputs, n_steps = results
    storage, vectors, is_loaded = scratch
    size = bounds[label + 1] - bounds[label]
    block = blocks[block_bounds[label] : block_bounds[label + 1]].reshape(size, size)
    for other in other_labels:
        n_other = bounds[other + 1] - bounds[other]
        first_row = bounds[other] - bounds[other_labels[0]]
        other_block = blocks[block_bounds[other] : block_bounds[other + 1]].reshape(
            n_other, n_other
        )
        source = is_loaded, other_block, cross[first_row : first_row + n_other], block
        n_samples = n_other + size
        n_padded = (n_samples + PADDING - 1) // PADDING * PADDING
        matrix = storage[: (n_padded + 5) * n_padded].reshape(n_padded + 5, n_padded)
        buffer, gram = matrix[:5], matrix[5:]
        coef, gradient = vectors[0, :n_padded], vectors[1, :n_padded]
        lower, upper = vectors[2, :n_padded], vectors[3, :n_padded]

        balance = total = 0.0
        for t in range(n_padded):
            coef[t] = gradient[t] = lower[t] = upper[t] = buffer[0, t] = 0
            is_loaded[t] = False
            if t < n_other:
                sample = bounds[other] + t
                coef[t], upper[t] = min(alphas[label, sample], C[sample]), C[sample]
                buffer[0, t] = diagonal[sample]
            elif t < n_samples:
                sample = bounds[label] + t - n_other
                coef[t], lower[t] = -min(alphas[other, sample], C[sample]), -C[sample]
                buffer[0, t] = diagonal[sample]
            balance, total = balance + coef[t], total + abs(coef[t])
        if abs(balance) > MAX_IMBALANCE * total:  # The warm start is infeasible.
            for t in range(n_padded):
                coef[t] = 0

        n_left = max_steps[other]
        while True:
            _compute_pair_gradient(gradient, coef, source)
            up, down = -np.inf, np.inf
            for t in range(n_samples):
                up = gradient[t] if coef[t] < upper[t] and gradient[t] > up else up
                down = gradient[t] if coef[t] > lower[t] and gradient[t] < down else down
            if up - down <= tol:
                break
            for t in range(n_padded):
                buffer[4, t] = gradient[t] - (up + down) / 2
            n_new = run_smo(gram, coef, lower, upper, buffer[4], 0.9 * tol, n_left, buffer, source)
            n_left -= n_new
            if not n_new:
                break

        n_steps[label, other] += max_steps[other] - n_left
        for t in range(n_other):
            sample = bounds[other] + t
            alphas[label, sample], outputs[label, sample] = coef[t], 1 - gradient[t]
        for t in range(n_other, n_samples):
            sample = bounds[label] + t - n_other
            alphas[other, sample], outputs[other, sample] = abs(coef[t]), 1 + gradient[t]
