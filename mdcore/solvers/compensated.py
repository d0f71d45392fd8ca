"""Products as if in twice float64's precision, on any platform: Ogita, Rump and Oishi's Dot2."""

from functools import partial

import numpy as np

from mdcore._util.checks import Array
from mdcore._util.compiling import compiled, inlined

_SPLITTER = 2.0**27 + 1


@partial(inlined, fastmath=False)
def _halves(a: float) -> tuple[float, float]:
    """Two numbers of 26 bits, whose products are exact."""
    scaled = _SPLITTER * a
    high = scaled - (scaled - a)
    return high, a - high


@partial(compiled, fastmath=False)
def product(A: Array, x: Array) -> Array:
    """A @ x, for entries far from overflow."""
    result = np.empty(len(A))
    for i in range(len(A)):
        total = error = 0.0
        for j in range(len(x)):
            (a, a_low), (b, b_low), term = _halves(A[i, j]), _halves(x[j]), A[i, j] * x[j]
            error += a_low * b_low - (((term - a * b) - a_low * b) - a * b_low)
            before, total = total, total + term
            part = total - before
            error += (before - (total - part)) + (term - part)
        result[i] = total + error
    return result
