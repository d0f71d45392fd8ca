"""Losses of a linear model, as functions of each row's margin m = aᵢ·w, or residual xᵢ·w − yᵢ."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdcore._util.checks import Array

# How the compiled code tells the losses apart.
EXPONENTIAL, LOGISTIC, SQUARE, HINGE, POLYNOMIAL = range(5)
_TINY = 1e-300  # stands in for a loss of exactly 0, so that its logarithm is finite
KINK = 1 - 1e-12  # The hinge is flat from here: ten steps of 0.1 add up to just short of 1.


@dataclass(frozen=True)
class Loss:
    """A loss ℓ, carried as its logarithm because a long run's loss underflows."""

    name: str
    code: int
    log_value: Callable[[Array], Array]
    log_pull: Callable[[Array], Array] = np.negative  # log(−ℓ′), for the decreasing losses
    summed: bool = False  # over the rows, and not averaged

    @property
    def regression(self) -> bool:
        return self.code == SQUARE

    @property
    def exponential_tail(self) -> bool:
        """Only these losses lead to the max margin."""
        return self.code in (EXPONENTIAL, LOGISTIC)

    @property
    def decreasing(self) -> bool:
        """It never reaches 0, so the weights grow for ever. N-MD and the flow need that."""
        return self.exponential_tail or self.code == POLYNOMIAL

    def __reduce__(self) -> tuple[Callable[[str], "Loss"], tuple[str]]:
        """It goes to another process by its name."""
        return _named, (self.name,)

    def log_total(self, margins: Array) -> Array:
        """log L, taken along the last axis."""
        logs = self.log_value(margins)
        largest = logs.max(axis=-1)
        total = np.exp(logs - largest[..., None]).sum(axis=-1)
        return largest + np.log(total if self.summed else total / logs.shape[-1])


def _named(name: str) -> Loss:
    return LOSSES[name]


def _log_logistic(m: Array) -> Array:
    # Past m = 40, log(1 + e^−m) is e^−m to the last digit.
    return np.where(m > 40, -m, np.log(np.logaddexp(0.0, -np.minimum(m, 40))))


LOSSES = {
    loss.name: loss
    for loss in (
        Loss("exponential", EXPONENTIAL, np.negative),
        Loss("logistic", LOGISTIC, _log_logistic, lambda m: -np.logaddexp(0.0, m)),
        # 1/(1 + m) for m ≥ 0, and 1 − m below.
        Loss(
            "polynomial",
            POLYNOMIAL,
            lambda m: -np.sign(m) * np.log1p(np.abs(m)),
            lambda m: -2 * np.log1p(np.maximum(m, 0)),
        ),
        Loss("square", SQUARE, lambda r: 2 * np.log(np.maximum(np.abs(r), _TINY**0.5))),
        # Summed, and flat from m = 1 on, as in Example 1 of Sun et al. (2023).
        Loss("hinge", HINGE, lambda m: np.log(np.maximum(1 - m, _TINY)), summed=True),
    )
}
