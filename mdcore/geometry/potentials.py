"""The potential ψ, whose gradient is the mirror map."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore.geometry.lp import conjugate, duality_map, norm
from mdcore.theory.limits import Norm

if TYPE_CHECKING:
    from mdcore.engines.general_loop import Code


class MirrorMap(ABC):
    """What mirror descent needs of a potential. `mirror_maps.py` has more of them."""

    source = ""  # who proved that MD reaches the max margin in `norm`; "" if nobody has
    flow_only = False  # whether they proved it of the mirror flow, and not of steps
    homogeneous = False  # a power of its norm, as Theorem 13 assumes

    @property
    @abstractmethod
    def norm(self) -> Norm:
        """The norm in which its runs are measured."""

    @abstractmethod
    def mirror(self, w: ArrayLike) -> Array:
        """z = ∇ψ(w), along the last axis."""

    @abstractmethod
    def inverse(self, z: ArrayLike) -> Array:
        """The w whose mirror image is z."""

    @abstractmethod
    def code(self) -> "Code":
        """`inverse` for the general loop."""

    def check(self, w0: Array) -> None:
        """Raise a ValueError if a run cannot start there."""
        self.mirror(w0)

    def direction_divergence(self, u: ArrayLike, w: ArrayLike) -> Array:
        return self.norm.divergence(u, w)

    def stable_step(self, rows: Array, w0: Array) -> float:
        """A first step moves no margin by more than about 1, nor z by more than ¼."""
        radius, z0 = Norm(2).radius(rows), self.mirror(w0)
        slope = float(np.abs(self.inverse(z0 + 0.25) - w0).max()) / 0.25
        return min(radius**-2, 0.25 / radius) / max(1.0, slope)


@dataclass(frozen=True, init=False)
class Potential(MirrorMap):
    """ψ(w) = (1/p)‖w‖ₚ^β for p, β > 1 (Sun et al., 2023, Section 4). β defaults to p.

    p sets the direction that mirror descent converges to, and β only how fast.
    Every method acts along the last axis, so it takes one vector or a whole path.

    >>> psi = Potential(p=3)
    >>> psi.mirror([2.0, -1.0]).round(9).tolist()
    [4.0, -1.0]
    """

    p: float
    beta: float
    homogeneous, source = True, "Theorem 13"

    def __init__(self, p: float = 2.0, beta: float | None = None) -> None:
        object.__setattr__(self, "p", checks.number("p", p, above=1))
        beta = self.p if beta is None else checks.number("beta", beta, above=1)
        object.__setattr__(self, "beta", beta)

    @property
    def q(self) -> float:
        """The exponent of the dual norm."""
        return conjugate(self.p)

    @property
    def norm(self) -> Norm:
        return Norm(self.p)

    def code(self) -> "Code":
        from mdcore.engines.general_loop import Code
        from mdcore.geometry.compiled_maps import inverse_by_numbers

        return Code.of(inverse_by_numbers, self.p, self.beta)

    def value(self, w: ArrayLike) -> Array:
        """ψ(w)."""
        return norm(w, self.p) ** self.beta / self.p

    def mirror(self, w: ArrayLike) -> Array:
        """z = ∇ψ(w) = (β/p)‖w‖ₚ^(β−1) J(w)."""
        if self.p == self.beta:  # The norm cancels, and at p = 2 nothing is rounded.
            return np.sign(w) * np.abs(w) ** (self.p - 1)
        size = self.beta / self.p * norm(w, self.p) ** (self.beta - 1)
        return size[..., None] * duality_map(w, self.p)

    def inverse(self, z: ArrayLike) -> Array:
        """The w whose mirror image is z."""
        size = (self.p / self.beta * norm(z, self.q)) ** (1 / (self.beta - 1))
        return size[..., None] * duality_map(z, self.q)

    def bregman(self, u: ArrayLike, v: ArrayLike) -> Array:
        """D_ψ(u, v) = ψ(u) − ψ(v) − ∇ψ(v)·(u − v)."""
        tangent = self.value(v) + (self.mirror(v) * np.subtract(u, v)).sum(axis=-1)
        return np.maximum(self.value(u) - tangent, 0.0)

    def direction_divergence(self, u: ArrayLike, w: ArrayLike) -> Array:
        """D_ψ(u/‖u‖_ψ, w/‖w‖_ψ) = β(1 − J(w)·u/‖u‖ₚ): 0 when w points along u, β at w = 0."""
        alignment = (duality_map(w, self.p) * np.asarray(u)).sum(axis=-1) / norm(u, self.p)
        return self.beta * np.maximum(1 - alignment, 0.0)
