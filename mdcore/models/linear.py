"""One weight for each feature."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdcore._util.checks import Array
from mdcore._util.pieces import Code, piece
from mdcore.geometry.compiled_maps import dot
from mdcore.geometry.norm import Norm
from mdcore.models.model import Model


@piece
def _forward(
    numbers: Array, X: Array, labels: Array, batch: Any, w: Array, room: Array, margins: Array
) -> None:
    for k in range(len(batch)):
        margins[k] = labels[batch[k]] * dot(X[batch[k]], w)


@piece
def _backward(
    numbers: Array,
    X: Array,
    labels: Array,
    batch: Any,
    w: Array,
    room: Array,
    pulls: Array,
    g: Array,
) -> None:
    for j in range(len(g)):
        g[j] = 0.0
    for k in range(len(batch)):
        share, row = labels[batch[k]] * pulls[k], X[batch[k]]
        if share != 0:
            for j in range(len(g)):
                g[j] += share * row[j]


@dataclass(frozen=True)
class Linear(Model):
    """The score of x is w·x. This is the default model, and it starts at zero."""

    linear = has_rows = True

    def start(self, features: int) -> Array:
        return np.zeros(features)

    def scores(self, theta: Array, X: Array) -> Array:
        return X @ theta

    def pullback(self, theta: Array, X: Array, pulls: Array) -> Array:
        return pulls @ X

    def margins(self, path: Array, X: Array, labels: Array) -> Array:
        return labels * (path @ X.T)

    def rows(self, X: Array, labels: Array) -> Array:
        return labels[:, None] * X

    def radius(self, X: Array, labels: Array, norm: Norm) -> float:
        return norm.radius(X)

    def code(self) -> tuple[Code, Code]:
        return Code.of(_forward), Code.of(_backward)
