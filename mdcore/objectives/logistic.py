"""ℓ(m) = log(1 + e^(−m)). Past m = 40 that is e^(−m) to the last digit."""

import math
from types import ModuleType
from typing import Any

import numpy as np

from mdcore._util import simd
from mdcore._util.checks import Array
from mdcore._util.pieces import piece
from mdcore.objectives.loss import Loss


@piece
def _terms(margins: Array, shift: float, pulls: Array, values: Array) -> None:
    for i in range(len(margins)):
        m = margins[i]
        small = simd.exp(-abs(m))
        tail = simd.exp(shift - max(m, 0.0))
        soft = simd.log1p(small)
        pulls[i] = tail / (1.0 + small)
        values[i] = tail * (soft - m if m < 0.0 else (soft / small if m < 40.0 else 1.0))


@piece
def _bends(margins: Array, out: Array) -> None:
    for i in range(len(margins)):
        out[i] = 1 / (1 + simd.exp(-margins[i]))


class Logistic(Loss):
    name, tail, shifts = "logistic", "exponential", (0.0, math.inf)
    terms, bends = staticmethod(_terms), staticmethod(_bends)

    def log_value(self, m: Any, xp: ModuleType = np) -> Any:
        return xp.where(m > 40, -m, xp.log(xp.logaddexp(xp.zeros_like(m), -m.clip(max=40))))

    def log_pull(self, m: Any, xp: ModuleType = np) -> Any:
        return -xp.logaddexp(xp.zeros_like(m), m)

    def convexity(self, m: Array) -> Array:
        return np.tanh(m / 2)
