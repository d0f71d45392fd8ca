"""Data, a model and a loss, checked once."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore.models.linear import Linear
from mdcore.models.model import Model
from mdcore.objectives.loss import Loss
from mdcore.objectives.losses import as_loss

LARGEST_ENTRY = 1e100
LARGEST_WEIGHT = 1e150  # Beyond it a margin may overflow.
_MARGINS_AT_ONCE = 2_000_000


class Problem:
    """Minimize L, the mean over the points of the loss of each one's margin or residual.

    Args:
        X: The points, of shape (n, d).
        y: n labels, each +1 or −1. Under the square loss, any n numbers.
        loss: "exponential", "logistic", "polynomial", "square", "hinge", or a `Loss`.
        model: None is `Linear()`.
        sample_weight: n numbers, none negative, which make L a weighted mean. Points of weight 0
            are left out, also from `X` and `y`.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        loss: str | Loss = "exponential",
        *,
        model: Model | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        self.loss, self.model = as_loss(loss), Linear() if model is None else model
        if not isinstance(self.model, Model):
            raise ValueError(f"model must be one such as mdcore.Linear(), not {model!r}.")
        self.X = checks.finite_array("X", X, ndim=2)
        self.y = checks.finite_array("y", y, ndim=1)
        if self.X.size == 0:
            raise ValueError(f"X needs at least one row and one column, not shape {self.X.shape}.")
        if len(self.y) != len(self.X):
            raise ValueError(f"X has {len(self.X)} rows but y has {len(self.y)} labels.")
        if max(self.X.max(), -self.X.min(), np.abs(self.y).max()) > LARGEST_ENTRY:
            raise ValueError(f"The data has entries beyond ±{LARGEST_ENTRY:g}. Rescale it.")
        other = self.y[np.abs(self.y) != 1]
        if other.size and not self.loss.regression:
            raise ValueError(
                f"y must hold the labels +1 and -1 only, but has {other[0]:g}. "
                "For 0/1 labels pass 2 * y - 1."
            )
        self.shares: Array = np.zeros(0)  # each row's factor in L; none if all are 1
        if sample_weight is not None:
            self._weigh(checks.finite_array("sample_weight", sample_weight, ndim=1))
        self.n, self.d = self.X.shape
        self.divisor = 1 if self.loss.summed else self.n  # L is the rows' sum over this
        # The loss is a function of label × score − aim.
        self.labels: Array = np.ones(self.n) if self.loss.regression else self.y.copy()
        self.aims: Array = self.y * self.loss.regression

    def _weigh(self, weights: Array) -> None:
        if len(weights) != len(self.y):
            raise ValueError(f"X has {len(self.y)} rows but sample_weight has {len(weights)}.")
        if weights.min() < 0 or not weights.any():
            raise ValueError("sample_weight must have no negative weight, and not all zero.")
        kept = weights > 0
        self.X, self.y, weights = self.X[kept], self.y[kept], weights[kept]
        self.X.flags.writeable = False
        shares = weights if self.loss.summed else weights / weights.mean()
        self.shares = shares if (shares != 1).any() else self.shares

    @cached_property
    def rows(self) -> Array:
        """aᵢ = yᵢxᵢ, or xᵢ in regression, so that a linear model's margins are `rows @ w`."""
        if not self.model.linear:
            raise ValueError(
                f"{self.model!r} is not linear, so it has no automatic step size. Give a step_size."
            )
        return self.labels[:, None] * self.X

    def start(self, w0: ArrayLike | None) -> Array:
        """`w0` as checked starting parameters. None is the model's own start."""
        own = self.model.start(self.d)
        start = checks.finite_array("w0", own if w0 is None else w0, ndim=1)
        if len(start) != len(own):
            raise ValueError(
                f"w0 has {len(start)} entries, but with X's {self.d} columns it needs {len(own)}."
            )
        if np.abs(start).max() > LARGEST_ENTRY:
            raise ValueError(f"w0 has entries beyond ±{LARGEST_ENTRY:g}.")
        return start

    def measure(self, path: Array) -> tuple[Array, Array]:
        """log L and the least margin at each row of `path`. Regression has no margin: NaN."""
        log_loss, worst = np.empty((2, len(path)))
        batch = max(1, _MARGINS_AT_ONCE // self.n)
        for first in range(0, len(path), batch):
            part = slice(first, first + batch)
            margins = self.model.margins(path[part], self.X, self.labels) - self.aims
            log_loss[part] = self._log_loss(margins)
            worst[part] = np.nan if self.loss.regression else margins.min(axis=-1)
        return log_loss, worst

    def worst(self, theta: Array) -> float:
        """The least margin."""
        return float(self.model.margins(theta[None], self.X, self.labels).min())

    def _log_loss(self, margins: Array) -> Array:
        logs = self.loss.log_value(margins)
        largest = logs.max(axis=-1)
        terms = np.exp(logs - largest[..., None])
        total = terms @ self.shares if len(self.shares) else terms.sum(axis=-1)
        return largest + np.log(total / self.divisor)
