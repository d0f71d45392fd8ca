"""Losses of a linear model, as functions of each row's margin m = aᵢ·w."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdcore.checks import Array

# How the compiled code tells the losses apart.
EXPONENTIAL, LOGISTIC = range(2)


@dataclass(frozen=True)
class Loss:
    """A loss ℓ, carried as its logarithm because a long run's loss underflows."""

    name: str
    code: int
    log_value: Callable[[Array], Array]

    def log_total(self, margins: Array) -> Array:
        """log L, where L is the mean of ℓ along the last axis."""
        logs = self.log_value(margins)
        largest = logs.max(axis=-1)
        return largest + np.log(np.exp(logs - largest[..., None]).mean(axis=-1))


def _log_logistic(m: Array) -> Array:
    # Past m = 40, log(1 + e^−m) is e^−m to the last digit.
    return np.where(m > 40, -m, np.log(np.logaddexp(0.0, -np.minimum(m, 40))))


LOSSES = {
    loss.name: loss
    for loss in (
        Loss("exponential", EXPONENTIAL, np.negative),
        Loss("logistic", LOGISTIC, _log_logistic),
    )
}
