"""ℓ(m) = max(0, 1 − m), summed over the rows as in Example 1 of Sun et al. (2023)."""

from types import ModuleType
from typing import Any

import numpy as np

from mdcore._util.checks import Array
from mdcore._util.pieces import piece
from mdcore.objectives.loss import TINY, Loss

KINK = 1 - 1e-12  # It is flat from here: ten steps of 0.1 add up to just short of 1.


@piece
def _terms(margins: Array, shift: float, pulls: Array, values: Array) -> None:
    for i in range(len(margins)):
        pulls[i], values[i] = 1.0 * (margins[i] < KINK), max(0.0, 1.0 - margins[i])


class Hinge(Loss):
    name, summed, terms = "hinge", True, staticmethod(_terms)

    def log_value(self, m: Any, xp: ModuleType = np) -> Any:
        return xp.log((1 - m).clip(min=TINY))

    def pull(self, m: Any, xp: ModuleType = np) -> Any:
        return xp.ones_like(m) * (m < KINK)
