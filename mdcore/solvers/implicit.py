"""One implicit step of mirror descent with an ℓp potential:  z = z̃ − h∇L(w).

It is the minimum of the convex function F(w) = ψ(w) − z̃·w + hL(w), so Newton's method with a line
search finds it even where w(z) is vertical, which is where general stiff solvers stall.
"""

import math
from typing import NamedTuple

import numpy as np

from mdcore._util.checks import Array
from mdcore._util.compiling import compiled, inlined
from mdcore.geometry.compiled_maps import absolute_sum, dot, inverse, mirror, signed_power
from mdcore.geometry.power import Potential
from mdcore.objectives.loss import BENDS, call_bends, call_terms, weigh
from mdcore.objectives.problem import Problem

_NEWTON_STEPS = 30
_NEWTON_TOLERANCE = 1e-14  # on the squared decrement, relative to z·w


class Flow(NamedTuple):
    rows: Array
    shares: Array  # as in `Problem`
    loss: int  # the address of its terms,
    bends: int  # and of its bends
    p: float
    beta: float
    log_rate: float  # log(η/n)
    offsets: Array  # added to each row's margin
    origin: float = 0.0  # τ₀ on the far clock of `flow_step.py`, and otherwise 0


def flow_of(problem: Problem, rows: Array, psi: Potential, log_rate: float) -> Flow:
    loss = problem.loss.code().terms, BENDS.address(problem.loss.bends)
    return Flow(rows, problem.shares, *loss, psi.p, psi.beta, log_rate, np.zeros(len(rows)))


class Room(NamedTuple):
    """Scratch for Newton's steps, which in the plane would spend most of their time allocating."""

    vectors: Array  # four for `stage`, and then the three below
    B: Array
    BG: Array
    small: Array  # the matrix of a Newton step, for few weights


SLOPES, _SHARES, _DZ = range(4, 7)
_FEW = 3  # weights, for which calling BLAS takes longer than the product itself


@compiled
def room_for(rows: Array) -> Room:
    d = rows.shape[1]
    small = np.empty((min(d, _FEW), min(d, _FEW)))
    return Room(np.empty((7, d)), np.empty(rows.shape), np.empty(rows.shape), small)


@inlined
def largest(x: Array) -> float:
    result = 0.0
    for j in range(len(x)):
        result = max(result, abs(x[j]))
    return result


@inlined
def combine(out: Array, x: Array, factor: float, y: Array) -> None:
    for j in range(len(out)):
        out[j] = x[j] + factor * y[j]


@inlined
def add(out: Array, factor: float, y: Array) -> None:
    for j in range(len(out)):
        out[j] += factor * y[j]


@inlined
def _objective(flow: Flow, log_h: float, anchor: Array, z: Array, w: Array, by_row: Array) -> float:
    """F(w). Leaves each row's margin, pull −hℓ′ and loss hℓ in `by_row`."""
    margins, pulls, values = by_row[0], by_row[1], by_row[2]
    for i in range(len(margins)):
        margins[i] = dot(flow.rows[i], w) + flow.offsets[i]
    call_terms(flow.loss, (margins, log_h, pulls, values))
    weigh(flow.shares, pulls, values)
    return dot(z, w) / flow.beta - dot(anchor, w) + absolute_sum(values)


@inlined
def linearize(flow: Flow, z: Array, w: Array, by_row: Array, room: Room) -> tuple[int, float]:
    """Find B, g and ρ such that h∇²L = BᵀB and dw/dz = diag(g) + ρwwᵀ.

    B and g are left in `room`. Returns the number of B's rows, and ρ.
    """
    p, d, g, shares = flow.p, len(z), room.vectors[SLOPES], room.vectors[_SHARES]
    z_scale, w_scale, product = largest(z), largest(w), dot(z, w)
    for j in range(d):
        shares[j] = max(abs(z[j]) / z_scale, 1e-12)
    signed_power(shares, 1.0, 1 / (p - 1) - 1, g)
    for j in range(d):
        g[j] *= w_scale / z_scale / (p - 1)
    pulls, bends, B = by_row[1], by_row[2], room.B
    call_bends(flow.bends, (by_row[0], bends))
    least, pulling = 1e-13 * largest(pulls), 0
    for i in range(len(pulls)):
        if not pulls[i] > least:
            continue
        root = math.sqrt(pulls[i] * bends[i])
        for j in range(d):
            B[pulling, j] = root * flow.rows[i, j]
        pulling += 1
    return pulling, (1 / (flow.beta - 1) - 1 / (p - 1)) / product


@inlined
def _solve(matrix: Array, x: Array) -> None:
    """Overwrite x with (I + matrix)⁻¹x, by elimination with pivoting.

    numba's own solver would add seven seconds to the first run's compilation.
    """
    n = len(x)
    for i in range(n):
        matrix[i, i] += 1.0
    for k in range(n):
        pivot = k
        for i in range(k + 1, n):
            if abs(matrix[i, k]) > abs(matrix[pivot, k]):
                pivot = i
        x[k], x[pivot] = x[pivot], x[k]
        for j in range(k, n):
            matrix[k, j], matrix[pivot, j] = matrix[pivot, j], matrix[k, j]
        for i in range(k + 1, n):
            factor = -matrix[i, k] / matrix[k, k]
            x[i] += factor * x[k]
            add(matrix[i, k:], factor, matrix[k, k:])
    for k in range(n - 1, -1, -1):
        x[k] = (x[k] - dot(matrix[k, k + 1 :], x[k + 1 :])) / matrix[k, k]


@compiled
def newton_direction(n: int, rho: float, w: Array, residual: Array, room: Room) -> Array:
    """Solve (I + BᵀB·dw/dz) dz = residual, in the smaller of B's two dimensions."""
    g, dz, B, BG, d = room.vectors[SLOPES], room.vectors[_DZ], room.B[:n], room.BG[:n], len(w)
    combine(dz, residual, 0.0, residual)
    for i in range(n):
        along = rho * dot(B[i], w)
        for j in range(d):
            BG[i, j] = B[i, j] * g[j] + along * w[j]
    if d <= _FEW:
        for j in range(d):
            for k in range(d):
                total = 0.0
                for i in range(n):
                    total += B[i, j] * BG[i, k]
                room.small[j, k] = total
        _solve(room.small, dz)
    elif n >= d:
        _solve(np.dot(B.T, BG), dz)
    elif n:
        by_row = np.empty(n)
        for i in range(n):
            by_row[i] = dot(BG[i], dz)
        _solve(np.dot(BG, B.T), by_row)
        for i in range(n):
            add(dz, -by_row[i], B[i])
    return dz


@compiled
def stage(
    flow: Flow, log_h: float, anchor: Array, z: Array, w: Array, by_row: Array, room: Room
) -> int:
    """Move z and w from a guess to the minimum of F. Returns the steps taken, negated if lost."""
    vectors = room.vectors
    residual, dw, trial_z, trial_w, g = (
        vectors[0],
        vectors[1],
        vectors[2],
        vectors[3],
        vectors[SLOPES],
    )
    value = _objective(flow, log_h, anchor, z, w, by_row)
    for taken in range(1, _NEWTON_STEPS + 1):
        if not (value < math.inf and dot(z, w) > 0):
            return -taken
        combine(residual, anchor, -1.0, z)
        for i in range(len(flow.rows)):
            add(residual, by_row[1, i], flow.rows[i])
        pulling, rho = linearize(flow, z, w, by_row, room)
        dz = newton_direction(pulling, rho, w, residual, room)
        along = rho * dot(w, dz)
        for j in range(len(z)):
            dw[j] = g[j] * dz[j] + along * w[j]
        decrement, scale, length = dot(residual, dw), dot(z, w), 1.0
        while True:
            # Step in the variable of which the other is a smooth function.
            if flow.p > 2:
                combine(trial_w, w, length, dw)
                mirror(trial_w, flow.p, flow.beta, trial_z)
            else:
                combine(trial_z, z, length, dz)
                inverse(trial_z, flow.p, flow.beta, trial_w)
            trial = _objective(flow, log_h, anchor, trial_z, trial_w, by_row)
            if trial <= value - 0.01 * length * decrement + 1e-12 * (scale + abs(value)):
                break
            length *= 0.3
            if length < 1e-9:
                return -taken
        value = trial
        for j in range(len(z)):
            z[j], w[j] = trial_z[j], trial_w[j]
        if abs(decrement) <= _NEWTON_TOLERANCE * scale:
            return taken
    return -_NEWTON_STEPS
