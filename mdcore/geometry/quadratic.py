"""The norm √(wᵀPw)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util.checks import Array
from mdcore.geometry.entrywise import Entrywise
from mdcore.geometry.lp import norm, unit
from mdcore.geometry.norm import Lp, Norm


@dataclass(frozen=True)
class Quadratic(Norm):
    """‖Rw‖₂, where P = RᵀR."""

    root: Array = field(compare=False, repr=False)
    _entries: bytes = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_entries", self.root.tobytes())

    @classmethod
    def of(cls, P: Array) -> "Quadratic":
        return cls(np.asarray(np.linalg.cholesky(P).T, float))

    @property
    def name(self) -> str:
        return "Mahalanobis"

    @property
    def lp(self) -> Lp:
        return Lp(2.0, self.root)

    def __call__(self, w: ArrayLike) -> Array:
        return norm(self.lp.forward(w), 2)

    def dual(self, z: ArrayLike) -> Array:
        return norm(self.lp.rows(np.asarray(z)), 2)

    def gradient(self, w: ArrayLike) -> Array:
        return unit(self.lp.forward(w), 2) @ self.root

    def steepest(self, z: ArrayLike) -> Array:
        return self.lp.back(unit(self.lp.rows(np.asarray(z)), 2))

    def as_cvxpy(self, w: Any) -> Any:
        return Entrywise(2).as_cvxpy(self.root @ w)
