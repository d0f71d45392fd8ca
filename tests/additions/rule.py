import math
from dataclasses import dataclass

from mdcore import Entrywise
from mdcore._util.pieces import Code, piece
from mdcore.rules.rule import Optimizer


@piece
def _move(numbers, t, rate, g, log_loss, z, memory):
    for j in range(len(g)):
        g[j] = memory[0, j] = numbers[0] * memory[0, j] + (1 - numbers[0]) * g[j]
    return rate


@dataclass(frozen=True)
class Signum(Optimizer):
    """The sign of an average of −∇L/L."""

    momentum: float = 0.9
    step_size: float | None = None
    fading, memory_rows = 1.0, 1

    @property
    def norm(self):
        return Entrywise(math.inf)

    def code(self):
        return Code.of(_move, self.momentum)

    def shaping(self):
        return self.norm.code(0.0, 1.0)
