"""The negative entropy as the potential."""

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
def _exp(numbers: Array, z: Array, w: Array) -> None:
    for j in range(len(z)):
        w[j] = math.exp(z[j])


@dataclass(frozen=True)
class ExponentiatedGradient(Valued):
    """ψ(w) = Σ wⱼ log wⱼ − wⱼ, so a step multiplies w by exp(−η∇L) (Kivinen and Warmuth, 1997).

    The weights stay positive and are not normalized. Zero would never move, so a start of zero
    means 1/d for each weight. `Hyperbolic` is the form for weights of either sign.

    Examples:
        >>> from mdcore import closest_fit
        >>> closest_fit([[1.0, 1.0]], [3.0], ExponentiatedGradient()).weights.round(9).tolist()
        [1.5, 1.5]
    """

    @property
    def title(self) -> str:
        return "Exponentiated gradient"

    @property
    def norm(self) -> Norm:
        return Entrywise(1)

    def start(self, w0: Array) -> Array:
        if not w0.any():
            return np.full(len(w0), 1 / len(w0))
        if w0.min() <= 0:
            raise ValueError(
                f"Exponentiated gradient needs positive weights, but the start has {w0.min():g}. "
                "Start at zero, which here means 1/d for each weight."
            )
        return w0

    def value(self, w: ArrayLike) -> Array:
        return ((self.mirror(w) - 1) * np.asarray(w)).sum(axis=-1)

    def mirror(self, w: ArrayLike) -> Array:
        w = np.asarray(w, dtype=np.float64)
        return np.log(np.where(w == 0, 1e-320, w))  # A weight that has underflowed is still there.

    def inverse(self, z: ArrayLike) -> Array:
        return np.exp(np.asarray(z, dtype=np.float64))

    def code(self) -> Code:
        return Code.of(_exp)
