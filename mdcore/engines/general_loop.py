"""Exact steps of any update rule, given as a compiled move and a compiled inverse mirror map.

`kernel.py` is the faster loop for the common case, full-batch steps with an ℓp potential.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from mdcore._util.checks import Array
from mdcore._util.compiling import compiled
from mdcore.engines.kernel import LARGEST_WEIGHT, pull_and_value
from mdcore.geometry.compiled_maps import absolute_sum, dot
from mdcore.objectives.losses import EXPONENTIAL, LOGISTIC
from mdcore.objectives.problem import Problem

_VECTOR, _MATRIX = types.float64[::1], types.float64[:, ::1]
_MOVE = types.void(_VECTOR, types.int64, _VECTOR, types.float64, _VECTOR, _MATRIX)
_INVERSE = types.void(_VECTOR, _VECTOR, _VECTOR)
MEMORY_ROWS = 3


class Code(NamedTuple):
    """A function, and the numbers that it takes first.

    A move is f(numbers, t, g, log L, z, memory), where g = −∇L/L. It changes z and may keep
    anything in `memory`, which has MEMORY_ROWS × d zeros at first. An inverse is f(numbers, z, w).
    """

    function: Callable[..., None]
    numbers: Array

    @classmethod
    def of(cls, function: Callable[..., None], *numbers: Any) -> "Code":
        return cls(function, np.array(numbers, dtype=np.float64).ravel())


@compiled
def _draw(seed: int, step: int, n: int, batch: NDArray[np.int64]) -> None:
    """Rows drawn with replacement by SplitMix64, which needs no state but the step."""
    for k in range(len(batch)):
        x = np.uint64(seed << 32) + np.uint64(step * len(batch) + k + 1) * np.uint64(
            0x9E3779B97F4A7C15
        )
        x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        batch[k] = (x ^ (x >> np.uint64(31))) % np.uint64(n)


@compiled
def _gradient(
    A: Array, aims: Array, loss: int, batch: NDArray[np.int64], w: Array, work: Array, g: Array
) -> float:
    """Set g = −∇L/L on the batch, and return the logarithm of its summed loss."""
    margins, pulls, values = work[0], work[1], work[2]
    shift = math.inf
    for k in range(len(batch)):
        margins[k] = dot(A[batch[k]], w) - aims[batch[k]]
        shift = min(shift, margins[k])
    if loss != EXPONENTIAL:
        shift = max(shift, 0.0) if loss == LOGISTIC else 0.0
    pull_and_value(loss, margins, shift, pulls, values)
    total = max(absolute_sum(values), 1e-300)
    for j in range(len(g)):
        g[j] = 0.0
    for k in range(len(batch)):
        share, row = pulls[k] / total, A[batch[k]]
        if share != 0:
            for j in range(len(g)):
                g[j] += share * row[j]
    return math.log(total) - shift


def _loop(
    move: Any,
    move_numbers: Array,
    inverse: Any,
    inverse_numbers: Array,
    A: Array,
    aims: Array,
    loss: int,
    size: int,
    divisor: int,
    seed: int,
    step: int,
    stops: NDArray[np.int64],
    z: Array,
    w: Array,
    memory: Array,
    path: Array,
) -> int:
    batch, work, room = np.arange(size), np.empty((3, size)), np.empty((3, len(z)))
    g, next_z, next_w = room[0], room[1], room[2]
    for stop in range(len(stops)):
        while step < stops[stop]:
            if size < len(A):
                _draw(seed, step, len(A), batch)
            log_loss = _gradient(A, aims, loss, batch, w, work, g) - math.log(divisor)
            for j in range(len(z)):
                next_z[j] = z[j]
            move(move_numbers, step, g, log_loss, next_z, memory)
            inverse(inverse_numbers, next_z, next_w)
            if not (absolute_sum(next_w) < LARGEST_WEIGHT and absolute_sum(next_z) < math.inf):
                return step
            for j in range(len(z)):
                z[j], w[j] = next_z[j], next_w[j]
            step += 1
        for j in range(len(w)):
            path[stop, j] = w[j]
    return step


@cache
def _compiled_loop() -> Any:
    """With the functions' types declared, one compiled loop serves every rule and is cached."""
    code = types.FunctionType(_MOVE), _VECTOR, types.FunctionType(_INVERSE), _VECTOR
    place = *[types.int64] * 5, types.int64[::1]
    signature = types.int64(*code, _MATRIX, _VECTOR, *place, _VECTOR, _VECTOR, _MATRIX, _MATRIX)
    loop: Any = compiled(_loop, fastmath=False)
    loop.compile(signature)
    loop.disable_compile()
    return loop


def take_steps(
    problem: Problem,
    move: Code,
    inverse: Code,
    batch: tuple[int, int] | None,
    step: int,
    stops: NDArray[np.int64],
    state: tuple[Array, Array, Array],
    path: Array,
) -> int:
    """Advance z, w and the memory through `stops`. `batch` is a size and a seed.

    Returns the step reached, which is short of the last stop if the next one would overflow.
    """
    size, seed = batch if batch and batch[0] < problem.n else (problem.n, 0)
    data = problem.rows, problem.aims, problem.loss.code, size, 1 if problem.loss.summed else size
    loop: Any = _compiled_loop() if numba.extending.is_jitted(inverse.function) else _loop
    return loop(*move, *inverse, *data, seed, step, stops, *state, path)
