"""Data and a loss, checked once."""

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore.objectives.losses import LOSSES

LARGEST_ENTRY = 1e100
_MARGINS_AT_ONCE = 2_000_000


class Problem:
    """Minimize the loss of a linear model, a function of `rows @ w − aims`.

    In classification `rows` holds aᵢ = yᵢxᵢ and `aims` is zero. In regression they are X and y.
    """

    def __init__(self, X: ArrayLike, y: ArrayLike, loss: str = "exponential") -> None:
        self.loss = LOSSES[checks.choice("loss", loss, LOSSES)]
        self.X = checks.finite_array("X", X, ndim=2)
        self.y = checks.finite_array("y", y, ndim=1)
        self.n, self.d = self.X.shape
        if self.X.size == 0:
            raise ValueError(f"X needs at least one row and one column, not shape {self.X.shape}.")
        if len(self.y) != self.n:
            raise ValueError(f"X has {self.n} rows but y has {len(self.y)} labels.")
        if max(self.X.max(), -self.X.min(), np.abs(self.y).max()) > LARGEST_ENTRY:
            raise ValueError(f"The data has entries beyond ±{LARGEST_ENTRY:g}. Rescale it.")
        other = self.y[np.abs(self.y) != 1]
        if other.size and not self.loss.regression:
            raise ValueError(
                f"y must hold the labels +1 and -1 only, but has {other[0]:g}. "
                "For 0/1 labels pass 2 * y - 1."
            )
        self.rows: Array = self.X.copy() if self.loss.regression else self.y[:, None] * self.X
        self.divisor = 1 if self.loss.summed else self.n  # L is the rows' sum over this
        self.aims: Array = self.y * self.loss.regression

    def start(self, w0: ArrayLike | None) -> Array:
        """`w0` as checked starting weights. None is zero."""
        start = checks.finite_array("w0", np.zeros(self.d) if w0 is None else w0, ndim=1)
        if len(start) != self.d:
            raise ValueError(f"w0 has {len(start)} entries but X has {self.d} columns.")
        if np.abs(start).max() > LARGEST_ENTRY:
            raise ValueError(f"w0 has entries beyond ±{LARGEST_ENTRY:g}.")
        return start

    def measure(self, path: Array) -> tuple[Array, Array]:
        """log L and minᵢ aᵢ·w at each row w of `path`. Regression has no margin: NaN."""
        log_loss, worst = np.empty((2, len(path)))
        batch = max(1, _MARGINS_AT_ONCE // self.n)
        for first in range(0, len(path), batch):
            part = slice(first, first + batch)
            margins = path[part] @ self.rows.T - self.aims
            log_loss[part] = self.loss.log_total(margins)
            worst[part] = np.nan if self.loss.regression else margins.min(axis=-1)
        return log_loss, worst
