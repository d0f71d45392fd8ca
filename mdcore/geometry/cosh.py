"""The hyperbolic cosine as the potential."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util.checks import Array
from mdcore._util.pieces import Code, piece
from mdcore.geometry.entrywise import Entrywise
from mdcore.geometry.mirror_map import Valued
from mdcore.geometry.norm import Norm


@piece
def _asinh(numbers: Array, z: Array, w: Array) -> None:
    for j in range(len(z)):
        w[j] = math.asinh(z[j])


@dataclass(frozen=True)
class Cosh(Valued):
    """ψ(w) = Σ cosh wⱼ, so w = asinh z. Large weights stall, which leads to the ℓ∞ max margin."""

    flow_only, source = True, "Pesme et al. (2024)"

    @property
    def norm(self) -> Norm:
        return Entrywise(math.inf)

    def value(self, w: ArrayLike) -> Array:
        return 2 * (np.sinh(np.divide(w, 2)) ** 2).sum(axis=-1)  # less its value at 0

    def mirror(self, w: ArrayLike) -> Array:
        return np.sinh(np.asarray(w, dtype=np.float64))

    def inverse(self, z: ArrayLike) -> Array:
        return np.arcsinh(np.asarray(z, dtype=np.float64))

    def code(self) -> Code:
        return Code.of(_asinh)
