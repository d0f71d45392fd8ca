"""Ways to scale a table's columns."""

import numpy as np

from mdcore._util.checks import Array
from mdcore.geometry.lp import divide

SCALINGS = {
    "none": "As it is",
    "standard": "Mean 0, standard deviation 1",
    "max": "Largest magnitude 1",
}


def scaled(X: Array, scaling: str, fitted_on: Array) -> Array:
    """A column that cannot be scaled on those rows becomes 0."""
    if scaling == "standard":
        varies = np.ptp(fitted_on, axis=0) > 0
        return divide(X - fitted_on.mean(axis=0), fitted_on.std(axis=0) * varies)
    return divide(X, np.abs(fitted_on).max(axis=0)) if scaling == "max" else X
