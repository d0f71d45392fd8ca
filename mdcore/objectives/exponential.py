"""ℓ(m) = e^(−m)."""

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
        pulls[i] = values[i] = simd.exp(shift - margins[i])


@piece
def _bends(margins: Array, out: Array) -> None:
    for i in range(len(margins)):
        out[i] = 1.0


class Exponential(Loss):
    name, tail, steep, shifts = "exponential", "exponential", True, (-math.inf, math.inf)
    terms, bends = staticmethod(_terms), staticmethod(_bends)

    def log_value(self, m: Any, xp: ModuleType = np) -> Any:
        return -m

    def log_pull(self, m: Any, xp: ModuleType = np) -> Any:
        return -m
