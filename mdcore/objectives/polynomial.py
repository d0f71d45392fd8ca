"""ℓ(m) = 1/(1 + m) for m ≥ 0, and 1 − m below."""

from types import ModuleType
from typing import Any

import numpy as np

from mdcore._util import simd
from mdcore._util.checks import Array
from mdcore._util.pieces import piece
from mdcore.objectives.loss import Loss


@piece
def _terms(margins: Array, shift: float, pulls: Array, values: Array) -> None:
    scale = simd.exp(shift)
    for i in range(len(margins)):
        value = 1.0 / (1.0 + max(margins[i], 0.0))
        pulls[i], values[i] = scale * value * value, scale * (value - min(margins[i], 0.0))


@piece
def _bends(margins: Array, out: Array) -> None:
    for i in range(len(margins)):
        out[i] = 2 / (1 + margins[i]) if margins[i] > 0 else 0.0


class Polynomial(Loss):
    name, tail = "polynomial", "polynomial"
    terms, bends = staticmethod(_terms), staticmethod(_bends)

    def log_value(self, m: Any, xp: ModuleType = np) -> Any:
        return -xp.sign(m) * xp.log1p(abs(m))

    def log_pull(self, m: Any, xp: ModuleType = np) -> Any:
        return -2 * xp.log1p(m.clip(min=0))
