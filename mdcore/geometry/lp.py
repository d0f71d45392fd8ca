"""ℓp norms along the last axis. Entries are divided by the largest before any power."""

import math

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util.checks import Array


def conjugate(p: float) -> float:
    """The exponent q of the dual norm: 1/p + 1/q = 1."""
    if p == 1:
        return math.inf
    return 1.0 if p == math.inf else p / (p - 1)


def divide(top: ArrayLike, bottom: ArrayLike) -> Array:
    """top / bottom, taking anything over 0 as 0."""
    return np.divide(top, np.where(np.equal(bottom, 0), np.inf, bottom))


def norm(w: ArrayLike, p: float) -> Array:
    """‖w‖ₚ for 1 ≤ p ≤ ∞."""
    size = np.abs(np.asarray(w, dtype=np.float64))
    largest = size.max(axis=-1)
    if p == math.inf:
        return largest
    return largest * (divide(size, largest[..., None]) ** p).sum(axis=-1) ** (1 / p)


def unit(w: ArrayLike, p: float) -> Array:
    """w / ‖w‖ₚ, and 0 at 0."""
    return divide(w, norm(w, p)[..., None])


def duality_map(w: ArrayLike, p: float) -> Array:
    """J(w) = sign(w)·(|w|/‖w‖ₚ)^(p−1): the gradient of the norm, and 0 at 0."""
    return np.sign(w) * np.abs(unit(w, p)) ** (p - 1)


def steepest(z: ArrayLike, p: float) -> Array:
    """A v with ‖v‖ₚ = 1 and the largest z·v, and 0 at 0. At p = 1 a tie goes to the first."""
    z = np.asarray(z, dtype=np.float64)
    if p == 1:
        return np.sign(z) * (np.arange(z.shape[-1]) == np.abs(z).argmax(axis=-1)[..., None])
    return np.sign(z) if p == math.inf else duality_map(z, conjugate(p))


def degrees_between(u: ArrayLike, v: ArrayLike) -> Array:
    """From the chord, which keeps small angles exact."""
    chord = norm(unit(u, 2) - unit(v, 2), 2)
    return np.degrees(2 * np.arcsin(np.minimum(chord / 2, 1)))
