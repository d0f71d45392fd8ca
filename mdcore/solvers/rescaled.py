"""The size of a classifier after rescaling it to margin 1, as in the paper's Tables 6–9."""

import math

import numpy as np

from mdcore._util.checks import Array
from mdcore.geometry.lp import divide

NORMS = (1.0, 1.1, 1.5, 2.0, 3.0, 6.0, 10.0, math.inf)


def rescaled_norms(path: Array, worst: Array) -> Array:
    """‖w‖ / minᵢ aᵢ·w for each row w of `path` and each of NORMS. NaN until w separates.

    The smallest possible value in ℓp is 1/γ, which the ℓp target attains.
    """
    result = np.full((len(path), len(NORMS)), np.nan)
    size = np.abs(path[worst > 0])
    largest = size.max(axis=1, keepdims=True)
    logs = np.log(np.maximum(divide(size, largest), 1e-30))  # once, for all the powers
    norms = [np.exp(p * logs).sum(axis=1) ** (1 / p) for p in NORMS[:-1]]
    result[worst > 0] = (
        np.column_stack([*norms, np.ones(len(size))]) * largest / worst[worst > 0, None]
    )
    return result
