"""The hyperbolic entropy as the potential."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore._util.pieces import Code, piece
from mdcore.geometry.entrywise import Entrywise
from mdcore.geometry.mirror_map import Valued
from mdcore.geometry.norm import Norm


@piece
def _sinh(numbers: Array, z: Array, w: Array) -> None:
    for j in range(len(z)):
        w[j] = numbers[0] * math.sinh(z[j])


@dataclass(frozen=True)
class Hyperbolic(Valued):
    """w = scale · sinh z. Large weights move fastest, which leads to the ℓ1 max margin.

    It is also exponentiated gradient on positive and negative copies of each weight (EG±).

    Args:
        scale: Weights well below it move as under gradient descent. In regression, a small scale
            leads from zero to the fit of least ℓ1 norm, and a large one to that of least ℓ2 norm.
    """

    scale: float = 1.0
    flow_only, source = True, "Pesme et al. (2024)"

    def __post_init__(self) -> None:
        checks.number("scale", self.scale, above=0)

    @property
    def norm(self) -> Norm:
        return Entrywise(1)

    def value(self, w: ArrayLike) -> Array:
        rise = np.square(w) / (np.hypot(w, self.scale) + self.scale)
        return (self.mirror(w) * np.asarray(w) - rise).sum(axis=-1)

    def mirror(self, w: ArrayLike) -> Array:
        return np.arcsinh(np.divide(w, self.scale))

    def inverse(self, z: ArrayLike) -> Array:
        return self.scale * np.sinh(np.asarray(z, dtype=np.float64))

    def code(self) -> Code:
        return Code.of(_sinh, self.scale)
