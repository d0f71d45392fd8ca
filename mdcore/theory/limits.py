"""What theory predicts of an update rule: the direction that it tends to, and how fast."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util.checks import Array
from mdcore._util.notation import superscript
from mdcore.geometry.lp import conjugate, divide, duality_map, norm


@dataclass(frozen=True)
class Norm:
    """‖Rw‖ₚ along the last axis. Without the matrix R, the ℓp norm."""

    p: float
    root: Array | None = field(default=None, compare=False, repr=False)
    _entries: bytes = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_entries", b"" if self.root is None else self.root.tobytes())

    @classmethod
    def quadratic(cls, P: Array) -> "Norm":
        """√(wᵀPw)."""
        return cls(2.0, np.asarray(np.linalg.cholesky(P).T, float))

    def __call__(self, w: ArrayLike) -> Array:
        return norm(self.forward(w), self.p)

    @property
    def name(self) -> str:
        if self.root is not None:
            return "Mahalanobis"
        return "ℓ∞" if self.p == math.inf else f"ℓ{self.p:g}"

    @property
    def smooth(self) -> bool:
        return 1 < self.p < math.inf

    def forward(self, w: ArrayLike) -> Array:
        """v = Rw, the weights in which this is the ℓp norm."""
        w = np.asarray(w, dtype=np.float64)
        return w if self.root is None else w @ self.root.T

    def back(self, v: Array) -> Array:
        return v if self.root is None else np.asarray(np.linalg.solve(self.root, v.T).T, float)

    def rows(self, A: Array) -> Array:
        """The rows that give v the margins that A gives w."""
        return A if self.root is None else np.asarray(np.linalg.solve(self.root.T, A.T).T, float)

    def radius(self, A: Array) -> float:
        """The most that a step of length 1 can change a margin, or 1 if it can change none."""
        return float(norm(self.rows(A), conjugate(self.p)).max()) or 1.0

    def unit(self, w: ArrayLike) -> Array:
        return divide(w, self(w)[..., None])

    def divergence(self, u: ArrayLike, w: ArrayLike) -> Array:
        """That of ½‖·‖² between the directions of u and w. NaN where the norm has corners."""
        if not self.smooth:
            return np.full(np.shape(w)[:-1], np.nan)
        aligned = duality_map(self.forward(w), self.p) @ self.forward(self.unit(u))
        return 2 * np.maximum(1 - aligned, 0.0)


@dataclass(frozen=True)
class Limit:
    """The max-margin direction of a norm, or its regularized direction under a polynomial tail."""

    norm: Norm
    regularized: bool = False

    @property
    def plain(self) -> bool:
        """Whether it is an ℓp max margin."""
        return self.norm.root is None and not self.regularized

    @property
    def name(self) -> str:
        return f"{self.norm.name} {'regularized direction' if self.regularized else 'max margin'}"


@dataclass(frozen=True)
class Rate:
    """t^exponent, or (log t)^exponent if `of_log`, up to a constant."""

    exponent: float
    of_log: bool = False

    def log10(self, log10_step: Array) -> Array:
        return self.exponent * (np.log10(log10_step * math.log(10)) if self.of_log else log10_step)

    def __str__(self) -> str:
        base, size = "(log t)" if self.of_log else "t", abs(self.exponent)
        return "1/" * (self.exponent < 0) + (base if size == 1 else base + superscript(size))


@dataclass(frozen=True)
class Prediction:
    """`margin_rate` bounds the gap to the max margin; a power of t leaves out factors of log t."""

    limit: Limit | None
    note: str
    margin_rate: Rate | None = None
    proved: bool = True


def no_prediction(of: str) -> Prediction:
    return Prediction(
        None, f"No theorem predicts a limit for {of}, so no target is drawn.", None, False
    )
