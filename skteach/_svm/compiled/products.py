"""Kernel matrices and their products with dual coefficients.

`left` is the value of `Points.arrays`, `right` that of `Points.inverted_arrays`, and `params` that
of `Kernel._get_compiled_params`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skteach._svm.compiled import compile_helper, compile_lazily

# Indices into `KERNEL_NAMES`.
POLY, RBF, SIGMOID = 1, 2, 3
# Exponents of 2 are clipped at this value, since denormal numbers are slow.
MIN_EXPONENT = np.float32(-86)
# Adding this rounds a float32 to an integer, and leaves that plus 127 in its low bits.
ROUNDING_OFFSET = np.float32(1.5 * 2**23 + 127)


@compile_helper
def _compute_exp2(exponent: Any, taylor: tuple) -> Any:
    """Return ``2 ** min(exponent, 0)``. Unlike ``np.exp2``, this is vectorised without AVX-512."""
    exponent = exponent if exponent > MIN_EXPONENT else MIN_EXPONENT
    exponent = exponent if exponent < 0 else np.float32(0)
    rounded = np.float32(np.float32(exponent) + ROUNDING_OFFSET)
    rest, series = exponent - (rounded - ROUNDING_OFFSET), taylor[0]
    for term in range(1, len(taylor)):
        series = series * rest + taylor[term]
    return series * np.int32(rounded.view(np.int32) << np.int32(23)).view(np.float32)


@compile_lazily
def invert_entries(
    ranges: NDArray, columns: NDArray, data: NDArray, out: tuple[NDArray, NDArray, NDArray]
) -> None:
    """Write sparse rows into `out` in CSC format. ``out[0]`` is zeroed, and has 2 extra entries."""
    pointers, samples, values = out
    for sample in range(len(ranges)):
        for entry in range(ranges[sample, 0], ranges[sample, 1]):
            pointers[columns[entry] + 2] += 1
    for column in range(2, len(pointers)):
        pointers[column] += pointers[column - 1]
    for sample in range(len(ranges)):
        for entry in range(ranges[sample, 0], ranges[sample, 1]):
            index = pointers[columns[entry] + 1]
            pointers[columns[entry] + 1] += 1
            samples[index], values[index] = sample, data[entry]


@compile_lazily
def fill_kernel(out: NDArray, start: int, left: tuple, right: tuple, params: tuple) -> None:
    """Write the kernel values of ``left[start : start + len(out)]`` and `right` into `out`."""
    dense, half_norms, ranges, columns, data = left
    right_dense, right_half_norms, pointers, samples, right_data = right
    kind, degree, coef0, taylor = params
    one = taylor[-1]
    np.dot(dense[start : start + len(out)], right_dense.T, out)
    for index in range(len(out)):
        row, half_norm = out[index], half_norms[start + index]
        for entry in range(ranges[start + index, 0], ranges[start + index, 1]):
            column, value = columns[entry], data[entry]
            for match in range(pointers[column], pointers[column + 1]):
                row[samples[match]] += value * right_data[match]
        if kind == RBF:
            for t in range(len(row)):
                row[t] = _compute_exp2(row[t] - half_norm - right_half_norms[t], taylor)
        elif kind == SIGMOID:
            for t in range(len(row)):
                argument = row[t] + coef0
                power = _compute_exp2(-abs(argument), taylor)
                row[t] = (one - power if argument > 0 else power - one) / (one + power)
        elif kind == POLY and degree < 4:  # A power with a variable exponent is not vectorised.
            for t in range(len(row)):
                base = row[t] + coef0
                row[t] = (base if degree & 1 else one) * (base * base if degree & 2 else one)
        elif kind == POLY:
            for t in range(len(row)):
                row[t] = (row[t] + coef0) ** degree


@compile_lazily
def subtract_rows(total: NDArray, matrix: NDArray, rows: NDArray, weights: NDArray) -> None:
    """Compute ``total -= weights @ matrix[rows]`` in float64, without copying the rows."""
    n_unrolled = len(rows) // 4 * 4
    for i in range(0, n_unrolled, 4):
        a, b, c, d = matrix[rows[i]], matrix[rows[i + 1]], matrix[rows[i + 2]], matrix[rows[i + 3]]
        u, v, w, x = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for t in range(len(total)):
            total[t] -= u * a[t] + v * b[t] + w * c[t] + x * d[t]
    for i in range(n_unrolled, len(rows)):
        a, u = matrix[rows[i]], weights[i]
        for t in range(len(total)):
            total[t] -= u * a[t]


@compile_lazily
def process_tiles(
    left: tuple,
    right: tuple,
    params: tuple,
    buffer: NDArray,
    rows: NDArray,
    coef: NDArray,
    total: NDArray,
    matrix: NDArray,
    column: int,
) -> None:
    """Compute the kernel matrix K of ``left[: len(rows)]`` and `right`, a `buffer` at a time.

    If there is a `coef`, compute ``total -= coef @ K``; `rows` must then count from 0. Otherwise
    write K to ``matrix[rows]``, from `column` on.
    """
    for start in range(0, len(rows), len(buffer)):
        tile = buffer[: len(rows) - start]
        fill_kernel(tile, start, left, right, params)
        if len(coef):
            subtract_rows(total, tile, rows[: len(tile)], coef[start:])
            continue
        for index in range(len(tile)):
            source, destination = tile[index], matrix[rows[start + index], column:]
            for t in range(len(source)):
                destination[t] = source[t]


@compile_lazily
def mirror_entries(matrix: NDArray, rows: NDArray, columns: NDArray) -> None:
    """Set ``matrix[row, column] = matrix[column, row]`` for all `rows` and `columns`."""
    for start in range(0, len(columns), 16):  # Each source row is read in order.
        group = columns[start : start + 16]
        for row in rows:
            destination = matrix[row]
            for column in group:
                destination[np.uint64(column)] = matrix[np.uint64(column), np.uint64(row)]
