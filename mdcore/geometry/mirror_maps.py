"""Potentials other than powers of an ℓp norm."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore._util.compiling import compiled
from mdcore.engines.general_loop import Code
from mdcore.geometry.compiled_maps import dot
from mdcore.geometry.potentials import MirrorMap
from mdcore.theory.limits import Norm


@compiled
def _multiply(matrix: Array, z: Array, w: Array) -> None:
    for j in range(len(z)):
        w[j] = dot(matrix[j * len(z) : (j + 1) * len(z)], z)


class Mahalanobis(MirrorMap):
    """ψ(w) = ½wᵀPw, which leads to the max margin in the norm √(wᵀPw) (Sun et al., Section 2.2)."""

    homogeneous, source = True, "Theorem 13"

    def __init__(self, P: ArrayLike) -> None:
        P = checks.finite_array("P", P, ndim=2)
        if P.shape != P.T.shape or not P.size or np.abs(P - P.T).max() > 1e-10 * np.abs(P).max():
            raise ValueError("P must be a square, symmetric matrix.")
        try:
            self._norm = Norm.quadratic(P)
        except np.linalg.LinAlgError:
            raise ValueError("P must be positive definite.") from None
        self.P, self._inverse = P, np.asarray(np.linalg.inv(P), float)

    @classmethod
    def of_data(cls, X: ArrayLike, ridge: float = 0.05) -> "Mahalanobis":
        """P is XᵀX scaled to a mean diagonal of 1, plus ridge·I: as if the data were whitened."""
        X = checks.finite_array("X", X, ndim=2)
        moments = X.T @ X
        scaled = moments / (float(np.diag(moments).mean()) or 1.0)
        return cls(scaled + checks.number("ridge", ridge, above=0) * np.eye(len(moments)))

    @property
    def norm(self) -> Norm:
        return self._norm

    def mirror(self, w: ArrayLike) -> Array:
        if np.shape(w)[-1] != len(self.P):
            raise ValueError(f"P has {len(self.P)} rows, but there are {np.shape(w)[-1]} weights.")
        return np.asarray(w) @ self.P

    def inverse(self, z: ArrayLike) -> Array:
        return np.asarray(z) @ self._inverse

    def code(self) -> Code:
        return Code(_multiply, self._inverse.ravel())

    def stable_step(self, rows: Array, w0: Array) -> float:
        return self.norm.radius(rows) ** -2

    def __repr__(self) -> str:
        return f"Mahalanobis({self.P.tolist() if len(self.P) < 10 else '…'})"


@compiled
def _sinh(numbers: Array, z: Array, w: Array) -> None:
    for j in range(len(z)):
        w[j] = math.sinh(z[j])


@dataclass(frozen=True)
class Hyperbolic(MirrorMap):
    """w = sinh z. Large weights move fastest, which leads to the ℓ1 max margin."""

    flow_only, source = True, "Pesme et al. (2024)"

    @property
    def norm(self) -> Norm:
        return Norm(1.0)

    def mirror(self, w: ArrayLike) -> Array:
        return np.arcsinh(np.asarray(w, dtype=np.float64))

    def inverse(self, z: ArrayLike) -> Array:
        return np.sinh(np.asarray(z, dtype=np.float64))

    def code(self) -> Code:
        return Code.of(_sinh)


@compiled
def _asinh(numbers: Array, z: Array, w: Array) -> None:
    for j in range(len(z)):
        w[j] = math.asinh(z[j])


@dataclass(frozen=True)
class Cosh(MirrorMap):
    """ψ(w) = Σ cosh wⱼ, so w = asinh z. Large weights stall, which leads to the ℓ∞ max margin."""

    flow_only, source = True, "Pesme et al. (2024)"

    @property
    def norm(self) -> Norm:
        return Norm(math.inf)

    def mirror(self, w: ArrayLike) -> Array:
        return np.sinh(np.asarray(w, dtype=np.float64))

    def inverse(self, z: ArrayLike) -> Array:
        return np.arcsinh(np.asarray(z, dtype=np.float64))

    def code(self) -> Code:
        return Code.of(_asinh)


class CustomPotential(MirrorMap):
    """A potential of your own: ∇ψ and its inverse, each from one vector to one vector.

    With `p`, runs are scored against the ℓp max margin; without it they have no target.
    The steps run in Python, some ten times slower than the built-in potentials'.

    >>> CustomPotential(lambda w: w**3, np.cbrt, p=4).inverse([8.0, -1.0]).tolist()
    [2.0, -1.0]
    """

    def __init__(
        self,
        mirror: Callable[[Array], ArrayLike],
        inverse: Callable[[Array], ArrayLike],
        p: float | None = None,
    ) -> None:
        if not (callable(mirror) and callable(inverse)):
            raise ValueError("The mirror map and its inverse must be functions of one vector.")
        self._mirror, self._inverse = mirror, inverse
        self.p = p if p in (None, math.inf) else checks.number("p", p, least=1)
        self.source = "your own prediction" if p else ""

    @property
    def norm(self) -> Norm:
        return Norm(self.p or 2.0)

    def mirror(self, w: ArrayLike) -> Array:
        return _apply(self._mirror, w)

    def inverse(self, z: ArrayLike) -> Array:
        return _apply(self._inverse, z)

    def code(self) -> Code:
        return Code.of(lambda numbers, z, w: np.copyto(w, self._inverse(z.copy())))

    def check(self, w0: Array) -> None:
        probes = np.array([w0, w0 + np.linspace(1e-3, 2e-3, len(w0))])
        if not np.allclose(self.inverse(self.mirror(probes)), probes, rtol=1e-6, atol=1e-9):
            raise ValueError("inverse(mirror(w)) is not w near the start. Are they inverses?")

    def __repr__(self) -> str:
        return f"CustomPotential({self._mirror!r}, {self._inverse!r}, p={self.p})"


def _apply(function: Callable[[Array], ArrayLike], vectors: ArrayLike) -> Array:
    given = np.array(vectors, dtype=np.float64)
    result = np.array([function(row) for row in given.reshape(-1, given.shape[-1])], np.float64)
    if result.size != given.size:
        raise ValueError(f"The mirror map and its inverse must return {given.shape[-1]} numbers.")
    return result.reshape(given.shape)
