"""A stretch of the mirror flow, as its integrators hand it to `fast_forward`."""

import math
from typing import NamedTuple

import numpy as np

from mdcore._util.checks import Array

STOPPED = "it was stopped"
SPENT = "its budget of work is spent"
STUCK = "the flow cannot be followed within its tolerance"
OVERFLOW = "its numbers would overflow"
CANCELLED = "the points' pulls cancel to within rounding, as on overlapping classes"


class Stretch(NamedTuple):
    """The next rows of the history, which may be none."""

    duals: Array
    weights: Array
    trouble: str = ""  # why there are no more, in one of the phrases above
    jumps_from: float = math.inf  # as in `Run`
    resting: bool = False  # whether a regression has come to its end


def tau_at(log10_step: float | Array) -> Array:
    """τ = log(1 + t), the time in which the flow is smooth."""
    return np.logaddexp(0.0, log10_step * math.log(10))
