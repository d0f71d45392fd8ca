"""The compiled loop of exact steps. tests/linear/test_descent.py holds it to the formulas."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdcore.checks import Array
from mdcore.linear import simd
from mdcore.linear.losses import EXPONENTIAL
from mdcore.linear.simd import compiled, inlined, summing

LARGEST_WEIGHT = 1e150  # Beyond it a margin may overflow.
LANES = 4  # Vectors are padded to a multiple of this, so that no loop has a scalar tail.
WARMING = -1


class Settings(NamedTuple):
    loss: int
    p: float
    beta: float
    step_size: float
    decay: float
    normalized: bool


@inlined
def signed_power(x: Array, scale: float, exponent: float, out: Array) -> None:
    """out = sign(x)·|scale·x|^exponent."""
    if exponent == 1.0:
        for j in range(len(x)):
            out[j] = scale * x[j]
    elif exponent == 2.0:
        for j in range(len(x)):
            out[j] = scale * x[j] * abs(scale * x[j])
    elif exponent == 0.5:
        for j in range(len(x)):
            out[j] = math.copysign(math.sqrt(abs(scale * x[j])), x[j])
    elif len(x) < LANES:
        for j in range(len(x)):
            out[j] = math.copysign(abs(scale * x[j]) ** exponent, x[j])
    else:
        for j in range(len(x)):
            size = abs(scale * x[j])
            power = simd.exp(exponent * simd.log(size))
            out[j] = math.copysign(power if 1e-307 < size < math.inf else size, x[j])


@summing
def dot(x: Array, y: Array) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j]
    return total


@summing
def absolute_sum(x: Array) -> float:
    total = 0.0
    for j in range(len(x)):
        total += abs(x[j])
    return total


@inlined
def norm_gradient(x: Array, p: float, degree: float, factor: float, out: Array) -> None:
    """out = (factor·‖x‖ₚ)^degree · J(x). The mirror map and its inverse both have this form."""
    largest = 0.0
    for j in range(len(x)):
        largest = max(largest, abs(x[j]))
    if largest < 1e-307:
        out[:] = 0.0
        return
    signed_power(x, 1 / largest, p - 1, out)
    total = dot(x, out) / largest
    scale = (factor * largest) ** degree * total ** ((degree + 1) / p - 1)
    for j in range(len(x)):
        out[j] *= scale


@inlined
def inverse(z: Array, p: float, beta: float, w: Array) -> None:
    if p == beta:
        signed_power(z, 1.0, 1 / (p - 1), w)
    else:
        norm_gradient(z, p / (p - 1), 1 / (beta - 1), p / beta, w)


@inlined
def mirror(w: Array, p: float, beta: float, z: Array) -> None:
    if p == beta:
        signed_power(w, 1.0, p - 1, z)
    else:
        norm_gradient(w, p, beta - 1, (beta / p) ** (1 / (beta - 1)), z)


class Rows(NamedTuple):
    """The rows aᵢ, laid out for the loop. One of three layouts is filled; see `lay_out`."""

    n: int
    narrow: Array  # d × padded n
    dense: Array  # n × d
    values: Array  # n × the longest row's number of nonzeros
    columns: NDArray[np.uint32]  # where each of `values` stands


def padded(length: int) -> int:
    return length if length < LANES else -(-length // LANES) * LANES


def lay_out(rows: Array) -> Rows:
    """Choose the layout whose inner loops are longest and touch the least memory."""
    n, d = rows.shape
    narrow = dense = values = np.zeros((0, 0))
    columns = np.zeros((0, 0), dtype=np.uint32)
    longest = max(1, int(np.count_nonzero(rows, axis=1).max()))
    if d <= 16:
        narrow = np.zeros((d, padded(n)))
        narrow[:, :n] = rows.T
    elif longest * 6 <= d:
        order = np.argsort(rows == 0, axis=1, kind="stable")[:, :longest]
        values, columns = np.take_along_axis(rows, order, axis=1), order.astype(np.uint32)
    else:
        dense = np.array(rows, order="C")
    return Rows(n, narrow, dense, values, columns)


@summing
def _margins(rows: Rows, first: int, last: int, w: Array, margins: Array) -> None:
    narrow, dense, values, columns = rows.narrow, rows.dense, rows.values, rows.columns
    if narrow.size:
        for i in range(len(margins)):
            margins[i] = narrow[0, i] * w[0]
        for j in range(1, len(narrow)):
            weight = w[j]
            for i in range(len(margins)):
                margins[i] += narrow[j, i] * weight
    elif dense.size:
        for i in range(first, last):
            margins[i - first] = dot(dense[i], w)
    else:
        for i in range(first, last):
            total = 0.0
            for k in range(values.shape[1]):
                total += values[i, k] * w[columns[i, k]]
            margins[i - first] = total


@summing
def _accumulate(rows: Rows, first: int, last: int, pulls: Array, force: Array) -> None:
    narrow, dense, values, columns = rows.narrow, rows.dense, rows.values, rows.columns
    if narrow.size:
        for j in range(len(narrow)):
            force[j] += dot(narrow[j], pulls)
    elif dense.size:
        for i in range(first, last):
            pull, row = pulls[i - first], dense[i]
            if pull != 0.0:
                for j in range(len(row)):
                    force[j] += pull * row[j]
    else:
        for i in range(first, last):
            pull = pulls[i - first]
            for k in range(values.shape[1]):
                force[columns[i, k]] += pull * values[i, k]


@inlined
def pull_and_value(loss: int, margins: Array, shift: float, pulls: Array, values: Array) -> None:
    """pulls = −ℓ′(m)·e^shift and values = ℓ(m)·e^shift, at each margin m."""
    if loss == EXPONENTIAL:
        for i in range(len(margins)):
            pulls[i] = values[i] = simd.exp(shift - margins[i])
    else:
        for i in range(len(margins)):
            m = margins[i]
            small = simd.exp(-abs(m))
            tail = simd.exp(shift - max(m, 0.0))
            soft = simd.log1p(small)
            pulls[i] = tail / (1.0 + small)
            values[i] = tail * (soft - m if m < 0.0 else (soft / small if m < 40.0 else 1.0))


@inlined
def _force(rows: Rows, loss: int, shifted: bool, w: Array, work: Array, force: Array) -> float:
    """Set force = −n∇L(w) and return nL(w). If `shifted`, both carry one unknown factor.

    Rows go through in blocks, so a large table is read from memory once a step and not twice.
    """
    margins, pulls, values = work[0], work[1], work[2]
    total, shift = 0.0, math.inf if shifted else 0.0
    for j in range(len(force)):
        force[j] = 0.0
    for first in range(0, rows.n, len(margins)):
        size = min(len(margins), rows.n - first)
        _margins(rows, first, first + size, w, margins)
        if shifted:
            lowest = shift
            for i in range(size):
                lowest = min(lowest, margins[i])
            if loss != EXPONENTIAL:
                lowest = max(lowest, 0.0)
            if first and lowest < shift:
                rescale = simd.exp(lowest - shift)
                total *= rescale
                for j in range(len(force)):
                    force[j] *= rescale
            shift = lowest
        pull_and_value(loss, margins, shift, pulls, values)
        for i in range(size, len(margins)):
            pulls[i] = values[i] = 0.0
        total += absolute_sum(values)
        _accumulate(rows, first, first + size, pulls, force)
    return total


def workspace(rows: Rows) -> Array:
    """Room for one block's margins, pulls and values."""
    block = max(LANES, 32_768 // rows.dense.shape[1]) if rows.dense.size else rows.n
    return np.zeros((3, padded(min(block, rows.n))))


@compiled
def take_steps(
    rows: Rows,
    settings: Settings,
    step: int,
    switched: int,
    stops: NDArray[np.int64],
    state: Array,
    work: Array,
    path: Array,
) -> tuple[int, int]:
    """Go on from `step` through `stops`, writing w at each into `path`.

    `state` holds z, w and two rows of scratch. `switched` is the step at which N-MD began, or
    WARMING. Returns both anew; a step short of the last stop means the next one would overflow.
    """
    loss, p, beta, step_size, decay, normalized = settings
    z, w, next_z, next_w = state[0], state[1], state[2], state[3]
    for stop in range(len(stops)):
        while step < stops[stop]:
            normalize = normalized and switched != WARMING
            total = _force(rows, loss, normalize, w, work, next_z)
            if normalized and not normalize and total <= 0.5:
                switched = step
                continue
            if normalize:
                rate = step_size / (math.sqrt(1.0 + decay * (step - switched)) * total)
            else:
                rate = step_size / rows.n
            for j in range(len(z)):
                next_z[j] = z[j] + rate * next_z[j]
            inverse(next_z, p, beta, next_w)
            if not (absolute_sum(next_w) < LARGEST_WEIGHT and absolute_sum(next_z) < math.inf):
                return step, switched
            for j in range(len(z)):
                z[j], w[j] = next_z[j], next_w[j]
            step += 1
        for j in range(len(w)):
            path[stop, j] = w[j]
    return step, switched
