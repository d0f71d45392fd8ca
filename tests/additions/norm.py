from dataclasses import dataclass

import numpy as np

from mdcore import Norm
from mdcore.geometry.lp import norm, steepest, unit
from tests.needs import needs


def _pairs(w):
    return np.reshape(w, (*np.shape(w)[:-1], -1, 2))


@dataclass(frozen=True)
class Grouped(Norm):
    """The sum of the Euclidean lengths of neighbouring pairs of weights, as in the group lasso."""

    p, name = 1.0, "group"

    def __call__(self, w):
        return norm(_pairs(w), 2).sum(axis=-1)

    def gradient(self, w):
        return unit(_pairs(w), 2).reshape(np.shape(w))

    def steepest(self, z):
        longest = steepest(norm(_pairs(z), 2), 1)
        return (longest[..., None] * unit(_pairs(z), 2)).reshape(np.shape(z))

    def as_cvxpy(self, w):
        cp = needs("cvxpy")
        return cp.sum(cp.norm(cp.reshape(w, (-1, 2), order="C"), axis=1))
