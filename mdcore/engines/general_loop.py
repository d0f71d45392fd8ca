"""Exact steps of any model, loss, rule and potential, each of which brings its piece.

If all the pieces are compiled, so is the loop. Otherwise the same loop runs in Python.
`kernel.py` is the faster one for the common case, full-batch steps with an ℓp potential.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mdcore._util.checks import Array
from mdcore._util.pieces import Code, piece
from mdcore.geometry.compiled_maps import absolute_sum
from mdcore.geometry.norm import MAP
from mdcore.models.model import BACKWARD, FORWARD
from mdcore.objectives.loss import TINY, LossCode, call_terms, shift_for
from mdcore.objectives.problem import LARGEST_WEIGHT, Problem
from mdcore.rules.batches import Batches, draw
from mdcore.rules.rule import MOVE, UpdateRule
from mdcore.rules.schedules import factors

_forward, _backward, _move, _map = FORWARD.call, BACKWARD.call, MOVE.call, MAP.call
_SLOTS = FORWARD, BACKWARD, MOVE, MAP, MAP


class Pieces(NamedTuple):
    forward: Code
    backward: Code
    move: Code
    shaping: Code
    inverse: Code

    @classmethod
    def of(cls, problem: Problem, rule: UpdateRule) -> "Pieces":
        return cls(*problem.passes, rule.code_for(problem), rule.shaping(), rule.potential.code())

    @property
    def is_compiled(self) -> bool:
        return all(code.is_compiled for code in self)


class _Data(NamedTuple):
    X: Array
    labels: Array
    aims: Array
    shares: Array
    loss: LossCode
    log_divisor: float


class _Rates(NamedTuple):
    step_size: float
    fading: float
    factors: Array  # the schedule's from the first step on, if there is one


class _Room(NamedTuple):
    batch: Any
    deck: Any
    by_row: Array  # margins, pulls and values
    by_weight: Array  # g, g after shaping, and the next z and w
    model: Array


@piece
def _pulls(
    aims: Array, shares: Array, terms: int, least: float, most: float, batch: Any, by_row: Array
) -> float:
    """From the margins, set the pulls −ℓ′/Σℓ. Returns log Σℓ."""
    margins, pulls, values = by_row[0], by_row[1], by_row[2]
    lowest = math.inf
    for k in range(len(batch)):
        margins[k] -= aims[batch[k]]
        lowest = min(lowest, margins[k])
    shift = shift_for(LossCode(terms, least, most), lowest)
    call_terms(terms, (margins, shift, pulls, values))
    for k in range(len(batch) if len(shares) else 0):
        pulls[k] *= shares[batch[k]]
        values[k] *= shares[batch[k]]
    total = max(absolute_sum(values), TINY)
    for k in range(len(batch)):
        pulls[k] /= total
    return math.log(total) - shift


@piece
def _copy(source: Array, target: Array) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@piece
def _push(z: Array, factor: float, g: Array) -> None:
    for j in range(len(z) if factor != 0 else 0):
        z[j] += factor * g[j]


@piece
def _accept(next_z: Array, next_w: Array, z: Array, w: Array) -> bool:
    if not (absolute_sum(next_w) < LARGEST_WEIGHT and absolute_sum(next_z) < math.inf):
        return False
    for j in range(len(z)):
        z[j], w[j] = next_z[j], next_w[j]
    return True


def _loop(
    pieces: Pieces,
    data: _Data,
    rates: _Rates,
    batches: Batches,
    first: int,
    stops: NDArray[np.int64],
    state: tuple[Array, Array, Any],
    room: _Room,
    path: Array,
) -> int:
    forward, backward, move, shaping, inverse = pieces
    (z, w, memory), (X, labels, aims, shares, loss, log_divisor) = state, data
    batch, by_row, by_weight = room.batch, room.by_row, room.by_weight
    g, shaped, next_z, next_w = by_weight[0], by_weight[1], by_weight[2], by_weight[3]
    margins, pulls, step, dealt = by_row[0], by_row[1], first, -1
    for stop in range(len(stops)):
        while step < stops[stop]:
            if len(batch) < len(X):
                dealt = draw(batches, step, room.deck, dealt, batch)
            _forward(forward.function, (forward.numbers, X, labels, batch, w, room.model, margins))
            log_loss = _pulls(aims, shares, loss[0], loss[1], loss[2], batch, by_row) - log_divisor
            _backward(
                backward.function, (backward.numbers, X, labels, batch, w, room.model, pulls, g)
            )
            if len(rates.factors):
                rate = rates.step_size * rates.factors[step - first]
            else:
                rate = rates.step_size / math.sqrt(1 + rates.fading * step)
            _copy(z, next_z)
            factor = _move(move.function, (move.numbers, step, rate, g, log_loss, next_z, memory))
            if shaping.function:
                _map(shaping.function, (shaping.numbers, g, shaped))
            _push(next_z, factor, shaped if shaping.function else g)
            _map(inverse.function, (inverse.numbers, next_z, next_w))
            if not _accept(next_z, next_w, z, w):
                return step
            step += 1
        _copy(w, path[stop])
    return step


_compiled_loop = piece(_loop)


def take_steps(
    problem: Problem,
    rule: UpdateRule,
    pieces: Pieces,
    step: int,
    stops: NDArray[np.int64],
    state: tuple[Array, Array, Any],
    path: Array,
) -> int:
    """Advance z, w and the memory through `stops`, writing w at each into `path`.

    Returns the step reached, which is short of the last stop if the next one would overflow.
    """
    n, loss, batches = problem.n, problem.loss, rule.batch
    batches = batches if batches and batches.size < n else Batches(n, 0, 0)
    size, log_divisor = batches.size, 0.0 if loss.summed else math.log(batches.size)
    data = _Data(problem.X, problem.labels, problem.aims, problem.shares, loss.code(), log_divisor)
    scheduled = factors(rule.schedule, step, int(stops[-1])) if rule.schedule else np.zeros(0)
    arrays = map(np.zeros, [(3, size), (4, len(state[0])), (size, problem.model.room)])
    room = _Room(np.arange(size), np.arange(n), *arrays)
    given = data, _Rates(rule.eta, rule.fading, scheduled), batches, step, stops, state, room, path
    if not pieces.is_compiled:
        with np.errstate(all="ignore"):  # An overflow ends the run, which says so.
            return _loop(pieces, *given)
    pairs = zip(_SLOTS, pieces, strict=True)
    addresses = (slot.addressed(code) for slot, code in pairs)
    return _compiled_loop(Pieces(*addresses), *given)
