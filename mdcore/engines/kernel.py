"""The ℓp kernel: full-batch MD and N-MD of a linear model, compiled as one loop."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdcore._util import simd
from mdcore._util.checks import Array
from mdcore._util.compiling import inlined, summing
from mdcore._util.pieces import piece
from mdcore._util.simd import LANES
from mdcore.geometry.compiled_maps import absolute_sum, dot, inverse
from mdcore.objectives.loss import LossCode, call_terms, shift_for, weigh
from mdcore.objectives.problem import LARGEST_WEIGHT

WARMING = -1


class Settings(NamedTuple):
    loss: LossCode
    p: float
    beta: float
    step_size: float
    decay: float
    normalized: bool
    divisor: int  # what the sum of the rows' losses is divided by


class Rows(NamedTuple):
    """The rows aᵢ, laid out for the loop. One of three layouts is filled; see `lay_out`."""

    n: int
    aims: Array  # subtracted from the products; empty in classification
    shares: Array  # as in `Problem`
    narrow: Array  # d × padded n
    dense: Array  # n × d
    values: Array  # n × the longest row's number of nonzeros
    columns: NDArray[np.uint32]  # where each of `values` stands


def padded(length: int) -> int:
    return length if length < LANES else -(-length // LANES) * LANES


def lay_out(rows: Array, aims: Array, shares: Array) -> Rows:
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
        dense = np.ascontiguousarray(rows)
    return Rows(n, aims if aims.any() else np.zeros(0), shares, narrow, dense, values, columns)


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
        # Four rows at a time keep more of the memory's bandwidth in use.
        for i in range(first, last - 3, 4):
            a, b, c, d = dense[i], dense[i + 1], dense[i + 2], dense[i + 3]
            ma = mb = mc = md = 0.0
            for j in range(len(a)):
                ma, mb, mc, md = (
                    ma + a[j] * w[j],
                    mb + b[j] * w[j],
                    mc + c[j] * w[j],
                    md + d[j] * w[j],
                )
            k = i - first
            margins[k], margins[k + 1], margins[k + 2], margins[k + 3] = ma, mb, mc, md
        for i in range(last - (last - first) % 4, last):
            margins[i - first] = dot(dense[i], w)
    else:
        for i in range(first, last):
            total = 0.0
            for k in range(values.shape[1]):
                total += values[i, k] * w[columns[i, k]]
            margins[i - first] = total
    if len(rows.aims):
        for i in range(first, last):
            margins[i - first] -= rows.aims[i]


@summing
def _accumulate(rows: Rows, first: int, last: int, pulls: Array, force: Array) -> None:
    narrow, dense, values, columns = rows.narrow, rows.dense, rows.values, rows.columns
    if narrow.size:
        for j in range(len(narrow)):
            force[j] += dot(narrow[j], pulls)
    elif dense.size:
        for i in range(first, last - 3, 4):
            a, b, c, d, k = dense[i], dense[i + 1], dense[i + 2], dense[i + 3], i - first
            pa, pb, pc, pd = pulls[k], pulls[k + 1], pulls[k + 2], pulls[k + 3]
            for j in range(len(a)):
                force[j] += pa * a[j] + pb * b[j] + pc * c[j] + pd * d[j]
        for i in range(last - (last - first) % 4, last):
            pull, row = pulls[i - first], dense[i]
            for j in range(len(row)):
                force[j] += pull * row[j]
    else:
        for i in range(first, last):
            pull = pulls[i - first]
            for k in range(values.shape[1]):
                force[columns[i, k]] += pull * values[i, k]


@inlined
def _force(
    rows: Rows, loss: LossCode, shifted: bool, step: int, w: Array, work: Array, force: Array
) -> tuple[float, float]:
    """Set force = −Σ∇ℓ·e^shift, and return Σℓ·e^shift and the shift, which is 0 unless `shifted`.

    Rows go through in blocks, so a large table is read from memory once a step and not twice.
    Odd steps go backwards, and so begin with the rows that are still in the cache.
    """
    margins, pulls, values = work[0], work[1], work[2]
    total, shift = 0.0, math.inf if shifted else 0.0
    for j in range(len(force)):
        force[j] = 0.0
    last = (rows.n - 1) // len(margins) * len(margins) if rows.n > len(margins) else 0
    for offset in range(0, rows.n, len(margins)):
        first = last - offset if step % 2 else offset
        size = min(len(margins), rows.n - first)
        _margins(rows, first, first + size, w, margins)
        if shifted:
            lowest = shift
            for i in range(size):
                lowest = min(lowest, margins[i])
            lowest = shift_for(loss, lowest)
            if offset and lowest < shift:
                rescale = simd.exp(lowest - shift)
                total *= rescale
                for j in range(len(force)):
                    force[j] *= rescale
            shift = lowest
        call_terms(loss.terms, (margins, shift, pulls, values))
        weigh(rows.shares[first : first + size], pulls, values)
        for i in range(size, len(margins)):
            pulls[i] = values[i] = 0.0
        total += absolute_sum(values)
        _accumulate(rows, first, first + size, pulls, force)
    return total, shift


def workspace(rows: Rows) -> Array:
    """Room for one block's margins, pulls and values."""
    block = max(2 * LANES, 8_192 // rows.dense.shape[1]) if rows.dense.size else rows.n
    return np.zeros((3, padded(min(block, rows.n))))


@inlined
def _update(
    settings: Settings, step: int, switched: int, total: float, state: Array
) -> tuple[int, int]:
    """Take the step whose force is in state[2]. Returns `step` and `switched` anew.

    Both stay as they are if the step would overflow.
    """
    z, w, next_z, next_w = state[0], state[1], state[2], state[3]
    rate = settings.step_size / settings.divisor
    if settings.normalized and switched == WARMING and total <= 0.5:
        return step, step
    if settings.normalized and switched != WARMING:
        rate = settings.step_size / (math.sqrt(1.0 + settings.decay * (step - switched)) * total)
    for j in range(len(z)):
        next_z[j] = z[j] + rate * next_z[j]
    inverse(next_z, settings.p, settings.beta, next_w)
    if not (absolute_sum(next_w) < LARGEST_WEIGHT and absolute_sum(next_z) < math.inf):
        return step, switched
    for j in range(len(z)):
        z[j], w[j] = next_z[j], next_w[j]
    return step + 1, switched


@piece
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
    w = state[1]
    for stop in range(len(stops)):
        while step < stops[stop]:
            shifted = settings.normalized and switched != WARMING
            total, _ = _force(rows, settings.loss, shifted, step, w, work, state[2])
            before = step, switched
            step, switched = _update(settings, step, switched, total, state)
            if (step, switched) == before:
                return step, switched
        for j in range(len(w)):
            path[stop, j] = w[j]
    return step, switched


# The two halves of a step, for a table that several threads share. See `split.py`.


@piece
def part_force(
    rows: Rows, loss: LossCode, shifted: bool, step: int, w: Array, work: Array, out: Array
) -> None:
    """`out` receives the force, then the total and the shift."""
    out[-2], out[-1] = _force(rows, loss, shifted, step, w, work, out[:-2])


@piece
def join_and_update(
    settings: Settings, step: int, switched: int, parts: Array, state: Array
) -> tuple[int, int]:
    shift, total, force = parts[0, -1], 0.0, state[2]
    for k in range(len(parts)):
        shift = min(shift, parts[k, -1])
    for j in range(len(force)):
        force[j] = 0.0
    for k in range(len(parts)):
        scale = math.exp(shift - parts[k, -1])
        total += scale * parts[k, -2]
        for j in range(len(force)):
            force[j] += scale * parts[k, j]
    return _update(settings, step, switched, total, state)
