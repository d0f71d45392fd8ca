"""ℓ(r) = r², of the residual r."""

from types import ModuleType
from typing import Any

import numpy as np

from mdcore._util.checks import Array
from mdcore._util.pieces import piece
from mdcore.objectives.loss import TINY, Loss


@piece
def _terms(margins: Array, shift: float, pulls: Array, values: Array) -> None:
    for i in range(len(margins)):
        pulls[i], values[i] = -2.0 * margins[i], margins[i] ** 2


class Square(Loss):
    name, regression, terms = "square", True, staticmethod(_terms)

    def log_value(self, m: Any, xp: ModuleType = np) -> Any:
        return 2 * xp.log(abs(m).clip(min=TINY**0.5))

    def pull(self, m: Any, xp: ModuleType = np) -> Any:
        return -2 * m
