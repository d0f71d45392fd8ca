"""A power of a norm as the potential."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore._util.pieces import Code, piece
from mdcore.geometry.compiled_maps import inverse
from mdcore.geometry.entrywise import Entrywise
from mdcore.geometry.lp import conjugate
from mdcore.geometry.mirror_map import Valued
from mdcore.geometry.norm import Norm


@piece
def _inverse(numbers: Array, z: Array, w: Array) -> None:
    inverse(z, numbers[0], numbers[1], w)


@dataclass(frozen=True, init=False, repr=False)
class Potential(Valued):
    """ψ(w) = (1/p)‖w‖ₚ^β (Sun et al., 2023, Section 4).

    p sets the direction that mirror descent converges to, and β only how fast. At p = β = 2,
    mirror descent is gradient descent. Every method takes one vector or a whole path.

    Args:
        p: A number above 1, or a smooth `Norm` such as `Schatten(3)`.
        beta: The degree β, above 1. None means p.

    Examples:
        >>> Potential(p=3).mirror([2.0, -1.0]).round(9).tolist()
        [4.0, -1.0]
    """

    p: float
    beta: float
    _other: Norm | None = field(default=None, init=False)  # its norm, if that is not ℓp
    homogeneous, source = True, "Theorem 13"

    def __init__(self, p: float | Norm = 2.0, beta: float | None = None) -> None:
        if isinstance(p, Norm):
            vars(self)["norm"] = p
            if not p.smooth:
                raise ValueError(f"The {p.name} norm has corners. Use SteepestDescent for it.")
            object.__setattr__(self, "_other", None if p.plain else p)
            p = p.p
        object.__setattr__(self, "p", checks.number("p", p, above=1))
        beta = self.p if beta is None else checks.number("beta", beta, above=1)
        object.__setattr__(self, "beta", beta)

    def __repr__(self) -> str:
        return f"Potential(p={self._other or self.p!r}, beta={self.beta!r})"

    @property
    def title(self) -> str:
        norm = self._other.name if self._other else f"p = {self.p:g}"
        return norm + f", β = {self.beta:g}" * (self.beta != self.p)

    @property
    def q(self) -> float:
        """The exponent of the dual norm."""
        return conjugate(self.p)

    @cached_property
    def norm(self) -> Norm:
        return self._other or Entrywise(self.p)

    @property
    def power(self) -> Self | None:
        return None if self._other else self

    @property
    def radial(self) -> Self | None:
        return self if self.norm.plain or self.norm.singular else None

    def bound(self, shape: tuple[int, int]) -> "Potential":
        return Potential(self.norm.bound(shape), self.beta)

    def code(self) -> Code:
        if self._other:
            return self._other.code(1 / (self.beta - 1), self.p / self.beta)
        return Code.of(_inverse, self.p, self.beta)

    def value(self, w: ArrayLike) -> Array:
        """ψ(w)."""
        return self.norm(w) ** self.beta / self.p

    def mirror(self, w: ArrayLike) -> Array:
        """z = ∇ψ(w) = (β/p)‖w‖^(β−1) ∇‖w‖."""
        if self.power and self.p == self.beta:  # The norm cancels, and at p = 2 nothing is rounded.
            return np.sign(w) * np.abs(w) ** (self.p - 1)
        size = self.beta / self.p * self.norm(w) ** (self.beta - 1)
        return _times(size, self.norm.gradient(w))

    def inverse(self, z: ArrayLike) -> Array:
        """The w whose mirror image is z."""
        size = (self.p / self.beta * self.norm.dual(z)) ** (1 / (self.beta - 1))
        return _times(size, self.norm.steepest(z))


def _times(sizes: Array, weights: Array) -> Array:
    """One size for each vector or matrix."""
    return (np.transpose(sizes) * weights.T).T
