"""Momentum that comes from accelerating the dual of the margin problem."""

from dataclasses import dataclass

from mdcore._util.checks import Array
from mdcore._util.pieces import Code, piece
from mdcore.geometry.compiled_maps import dot
from mdcore.geometry.entrywise import Entrywise
from mdcore.geometry.norm import Norm
from mdcore.objectives.problem import Problem
from mdcore.rules.rule import Optimizer


@piece
def _move(
    numbers: Array, t: int, rate: float, g: Array, log_loss: float, z: Array, memory: Array
) -> float:
    m, scale = memory[0], 1 / (1 + numbers[0] * dot(z, z)) if numbers[0] else 1.0
    for j in range(len(g)):
        m[j] = t / (t + 1) * (m[j] + scale * g[j])
        g[j] = m[j] + scale * g[j]
    return rate


@dataclass(frozen=True)
class DualMomentum(Optimizer):
    """m ← t/(t + 1)·(m + g), then w ← w + η(m + g), where g = −∇L/L.

    It reaches the ℓ2 max margin at about 1/t² (Ji, Srebro and Telgarsky, 2021). It takes
    `schedule`, `batch_size`, `order` and `seed`, which `Rule` describes.

    Args:
        step_size: η. None is 1 over the largest squared length of a row.
    """

    step_size: float | None = None
    title, memory_rows = "Dual momentum", 1

    @property
    def norm(self) -> Norm:
        return Entrywise(2).bound(self._shape)

    def stable_step(self, problem: Problem, w0: Array) -> float:
        return problem.radius(self.norm) ** -2

    def code(self) -> Code:
        return Code.of(_move, 0.0)

    def code_for(self, problem: Problem) -> Code:
        """A network's gradient grows with its weights, and is divided lest they explode."""
        return Code.of(_move, problem.model.degree > 1)
