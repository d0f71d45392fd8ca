"""What the loop and a run need of a model."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from mdcore._util.checks import Array
from mdcore._util.pieces import DATA, INDICES, MATRIX, NOTHING, VECTOR, Code, Slot

# f(numbers, X, labels, batch, θ, room, margins) writes the margin of each row in `batch`.
FORWARD = Slot(NOTHING, VECTOR, DATA, VECTOR, INDICES, VECTOR, MATRIX, VECTOR)
# f(numbers, X, labels, batch, θ, room, pulls, g) writes g = Σ pullsₖ · ∇(margin k).
BACKWARD = Slot(NOTHING, VECTOR, DATA, VECTOR, INDICES, VECTOR, MATRIX, VECTOR, VECTOR)


class Model(ABC):
    """Scores from one flat vector θ of parameters. A point's margin is its score times its label.

    A subclass is a frozen dataclass with the abstract methods. CONTRIBUTING.md has the recipe.
    """

    degree = 1  # Doubling θ multiplies the scores by 2 to this power.
    linear = False  # whether the scores are Xθ, which the solvers and the fast-forward need
    room = 0  # numbers for each row that the compiled forward pass leaves for the backward one

    @abstractmethod
    def start(self, features: int) -> Array:
        """θ at the start, unless one is given. Its length is the number of parameters."""

    @abstractmethod
    def scores(self, theta: Array, X: Array) -> Array:
        """One score for each row of X."""

    @abstractmethod
    def pullback(self, theta: Array, X: Array, pulls: Array) -> Array:
        """The gradient in θ of `pulls @ scores`."""

    def weights(self, theta: Array) -> Array:
        """What a run reports as its weights, along the last axis."""
        return theta

    def margins(self, path: Array, X: Array, labels: Array) -> Array:
        """For each row θ of `path` and each point. In regression the labels are all 1."""
        return labels * np.array([self.scores(theta, X) for theta in path])

    def code(self) -> tuple[Code, Code]:
        """The forward and the backward pass for the loop. Compile them for speed."""

        def forward(
            _: Array, X: Array, labels: Array, batch: Any, theta: Array, *out: Array
        ) -> None:
            out[1][:] = labels[batch] * self.scores(theta, X[batch])

        def backward(
            _: Array, X: Array, labels: Array, batch: Any, theta: Array, *out: Array
        ) -> None:
            out[2][:] = self.pullback(theta, X[batch], labels[batch] * out[1])

        return Code.of(forward), Code.of(backward)
