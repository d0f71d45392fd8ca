"""One compiled, implicit step of the mirror flow  dz/dτ = −η e^τ ∇L(w),  τ = log(1 + t).

The method is the L-stable SDIRK of order 4 in Hairer and Wanner, Solving Ordinary Differential
Equations II, Table IV.6.5. Each stage  z = z̃ − h∇L(w)  is the minimum of the convex function
F(w) = ψ(w) − z̃·w + hL(w), so Newton's method with a line search finds it even where w(z) is
vertical, which is where general stiff solvers stall.

Far out, w grows like τ. There the clock is x = log(τ/τ₀), and the state is w/eˣ with its mirror
image, which comes to rest:  dz/dx = −(β − 1)z + τ e^(τ − βx) (η/n) Σ exp(−eˣaᵢ·w) eˣaᵢ.
Past τ = SHARPEST the sum is held as it is then. It acts as a hard minimum over the margins, to
within 1/SHARPEST, and a sharper one would be lost in their rounding.
"""

import math
from typing import NamedTuple

import numpy as np

from mdcore._util.checks import Array
from mdcore._util.compiling import compiled, inlined
from mdcore.engines import kernel
from mdcore.geometry.compiled_maps import absolute_sum, dot, inverse, mirror, signed_power
from mdcore.objectives.losses import LOGISTIC, POLYNOMIAL

_STAGES = np.array(
    [
        [1 / 4, 0, 0, 0, 0],
        [1 / 2, 1 / 4, 0, 0, 0],
        [17 / 50, -1 / 25, 1 / 4, 0, 0],
        [371 / 1360, -137 / 2720, 15 / 544, 1 / 4, 0],
        [25 / 24, -49 / 48, 125 / 16, -85 / 12, 1 / 4],
    ]
)
_TIMES = _STAGES.sum(axis=1)
_ERROR = _STAGES[-1] - np.array([59 / 48, -17 / 96, 225 / 32, -85 / 12, 0])
_NEWTON_STEPS = 30
_NEWTON_TOLERANCE = 1e-14  # on the squared decrement, relative to z·w
_FAINT = 1e-6  # relative to the largest entry of z
SHARPEST = 1e6


class Flow(NamedTuple):
    rows: Array
    loss: int
    p: float
    beta: float
    log_rate: float  # log(η/n)
    offsets: Array  # added to each row's margin
    origin: float = 0.0  # τ₀ if the clock is x, and 0 if it is τ


class Room(NamedTuple):
    """Scratch for Newton's steps, which in the plane would spend most of their time allocating."""

    vectors: Array  # four for `stage`, and then the three below
    B: Array
    BG: Array
    small: Array  # the matrix of a Newton step, for few weights


_G, _SHARES, _DZ = range(4, 7)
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
def _combine(out: Array, x: Array, factor: float, y: Array) -> None:
    for j in range(len(out)):
        out[j] = x[j] + factor * y[j]


@inlined
def _add(out: Array, factor: float, y: Array) -> None:
    for j in range(len(out)):
        out[j] += factor * y[j]


@inlined
def _objective(flow: Flow, log_h: float, anchor: Array, z: Array, w: Array, by_row: Array) -> float:
    """F(w). Leaves each row's margin, pull −hℓ′ and loss hℓ in `by_row`."""
    margins, pulls, values = by_row[0], by_row[1], by_row[2]
    for i in range(len(margins)):
        margins[i] = dot(flow.rows[i], w) + flow.offsets[i]
    kernel.pull_and_value(flow.loss, margins, log_h, pulls, values)
    return dot(z, w) / flow.beta - dot(anchor, w) + absolute_sum(values)


@inlined
def _linearize(flow: Flow, z: Array, w: Array, by_row: Array, room: Room) -> tuple[int, float]:
    """Find B, g and ρ such that h∇²L = BᵀB and dw/dz = diag(g) + ρwwᵀ.

    B and g are left in `room`. Returns the number of B's rows, and ρ.
    """
    p, d, g, shares = flow.p, len(z), room.vectors[_G], room.vectors[_SHARES]
    z_scale, w_scale, product = largest(z), largest(w), dot(z, w)
    for j in range(d):
        shares[j] = max(abs(z[j]) / z_scale, 1e-12)
    signed_power(shares, 1.0, 1 / (p - 1) - 1, g)
    for j in range(d):
        g[j] *= w_scale / z_scale / (p - 1)
    margins, pulls, B = by_row[0], by_row[1], room.B
    least, felt = 1e-13 * largest(pulls), 0
    for i in range(len(pulls)):
        bend = pulls[i]
        if not bend > least:
            continue
        if flow.loss == LOGISTIC:
            bend /= 1 + math.exp(-margins[i])
        elif flow.loss == POLYNOMIAL:
            bend *= 2 / (1 + margins[i]) if margins[i] > 0 else 0.0
        root = math.sqrt(bend)
        for j in range(d):
            B[felt, j] = root * flow.rows[i, j]
        felt += 1
    return felt, (1 / (flow.beta - 1) - 1 / (p - 1)) / product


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
            _add(matrix[i, k:], factor, matrix[k, k:])
    for k in range(n - 1, -1, -1):
        x[k] = (x[k] - dot(matrix[k, k + 1 :], x[k + 1 :])) / matrix[k, k]


@compiled
def _newton_direction(n: int, rho: float, w: Array, residual: Array, room: Room) -> Array:
    """Solve (I + BᵀB·dw/dz) dz = residual, in the smaller of B's two dimensions."""
    g, dz, B, BG, d = room.vectors[_G], room.vectors[_DZ], room.B[:n], room.BG[:n], len(w)
    _combine(dz, residual, 0.0, residual)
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
            _add(dz, -by_row[i], B[i])
    return dz


@compiled
def stage(
    flow: Flow, log_h: float, anchor: Array, z: Array, w: Array, by_row: Array, room: Room
) -> int:
    """Move z and w from a guess to the minimum of F. Returns the steps taken, negated if lost."""
    vectors = room.vectors
    residual, dw, trial_z, trial_w, g = vectors[0], vectors[1], vectors[2], vectors[3], vectors[_G]
    value = _objective(flow, log_h, anchor, z, w, by_row)
    for taken in range(1, _NEWTON_STEPS + 1):
        if not (value < math.inf and dot(z, w) > 0):
            return -taken
        _combine(residual, anchor, -1.0, z)
        for i in range(len(flow.rows)):
            _add(residual, by_row[1, i], flow.rows[i])
        felt, rho = _linearize(flow, z, w, by_row, room)
        dz = _newton_direction(felt, rho, w, residual, room)
        along = rho * dot(w, dz)
        for j in range(len(z)):
            dw[j] = g[j] * dz[j] + along * w[j]
        decrement, scale, length = dot(residual, dw), dot(z, w), 1.0
        while True:
            # Step in the variable of which the other is a smooth function.
            if flow.p > 2:
                _combine(trial_w, w, length, dw)
                mirror(trial_w, flow.p, flow.beta, trial_z)
            else:
                _combine(trial_z, z, length, dz)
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


@inlined
def _place_faint(flow: Flow, anchor: Array, z: Array, w: Array, pulls: Array) -> None:
    """Set each entry whose z is too faint for F to notice straight from the stage's equation.

    At p = 10 a weight 3% of the largest is that faint. One that holds up a margin stays as it is.
    """
    z_scale, w_scale = largest(z), largest(w)
    for j in range(len(z)):
        if abs(z[j]) < _FAINT * z_scale:
            wanted, bend = anchor[j], 0.0
            for i in range(len(pulls)):
                wanted += pulls[i] * flow.rows[i, j]
                bend += pulls[i] * flow.rows[i, j] ** 2
            weight = math.copysign(w_scale * abs(wanted / z_scale) ** (1 / (flow.p - 1)), wanted)
            if bend * abs(weight - w[j]) <= 0.01 * abs(wanted):
                z[j], w[j] = wanted, weight


class Outcome(NamedTuple):
    state: Array
    work: int  # Newton steps
    error: float  # relative to z; infinite if a stage failed
    pulled: float  # the rows' pulls, added without their signs, relative to z
    stiffness: float  # a bound on the Jacobian of dz/dτ, times the span


@compiled
def step(whole: Flow, clock: float, span: float, state: Array) -> Outcome:
    """Advance `state`, whose rows are z, w and the velocity of w, from `clock` by `span`."""
    rows = np.empty(whole.rows.shape) if whole.origin else whole.rows
    flow = Flow(rows, whole.loss, whole.p, whole.beta, whole.log_rate, whole.offsets, whole.origin)
    kept = 1 / (1 + (flow.beta - 1) * span / 4) if flow.origin else 1.0  # of z, by each stage
    z0, w0 = state[0], state[1]
    result = state.copy()
    z, w, velocity = result[0], result[1], result[2]
    changes, anchor = np.zeros((5, len(z))), np.empty(len(z))  # span·dz/dτ at each stage
    by_row, faded = np.empty((3, len(flow.rows))), np.empty(len(z))
    room, work = room_for(flow.rows), 0
    for s in range(5):
        _combine(anchor, z0, 0.0, z0)
        for earlier in range(s):
            _add(anchor, _STAGES[s, earlier], changes[earlier])
        _combine(w, w0, _TIMES[s] * span, velocity)
        mirror(w, flow.p, flow.beta, z)
        now = clock + _TIMES[s] * span
        log_h = flow.log_rate + math.log(kept * span / 4)
        if flow.origin:
            x = min(now, math.log(SHARPEST / flow.origin))
            growth = math.exp(x)
            log_h += flow.origin * growth + math.log(flow.origin * growth) - flow.beta * x
            for i in range(len(rows)):
                for j in range(len(z)):
                    rows[i, j] = growth * whole.rows[i, j]
        else:
            log_h += now
        for j in range(len(z)):
            faded[j] = kept * anchor[j]
        taken = stage(flow, log_h, faded, z, w, by_row, room)
        work += abs(taken)
        if taken < 0:
            return Outcome(result, work, math.inf, 0.0, 0.0)
        if flow.origin and flow.p > 2:
            _place_faint(flow, faded, z, w, by_row[1])
        for j in range(len(z)):
            changes[s, j] = 4 * (z[j] - anchor[j])
            velocity[j] = (w[j] - w0[j]) / (_TIMES[s] * span)
    error = np.zeros(len(z))
    for s in range(5):
        _add(error, _ERROR[s], changes[s])
    pulled = stiffness = 0.0
    for i in range(len(flow.rows)):
        pulled += by_row[1, i] * largest(flow.rows[i])
    felt, rho = _linearize(flow, z, w, by_row, room)
    for i in range(felt):
        for j in range(len(z)):
            stiffness += 4 * room.B[i, j] * room.B[i, j] * room.vectors[_G, j]
    # In stiff directions the estimate does not shrink with the span, though the step damps them.
    damped = max(largest(_newton_direction(felt, rho, w, error, room)), 0.2 * largest(error))
    return Outcome(result, work, damped / largest(z), pulled / largest(z), stiffness)
