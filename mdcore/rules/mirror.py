"""Mirror descent, plain and normalized."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore._util.pieces import Code, piece
from mdcore.geometry.mirror_map import MirrorMap
from mdcore.geometry.norm import Norm
from mdcore.geometry.power import Potential
from mdcore.objectives.problem import Problem
from mdcore.rules import step_sizes
from mdcore.rules.networks import network_step, normalized_move
from mdcore.rules.rule import MatrixRule, PowerRule, UpdateRule
from mdcore.rules.schedules import Schedule

METHODS = {"md": "MD", "nmd": "N-MD"}


@piece
def _move(
    numbers: Array, t: int, rate: float, g: Array, log_loss: float, z: Array, memory: Array
) -> float:
    return rate if numbers[0] else rate * math.exp(log_loss)


@dataclass(frozen=True)
class Rule(UpdateRule):
    """A mirror descent update of z = ∇ψ(w) (Sun et al., 2023, equations MD and 9).

        md:   z ← z − η ∇L(w)
        nmd:  z ← z − η/√(1 + λt) · ∇L(w)/L(w),  t = 0, 1, …

    On a network, N-MD's η is the share of z by which a step moves it: see docs/networks.md.

    Args:
        potential: ψ, such as `Potential(3)`.
        method: "md" or "nmd".
        step_size: η. None picks a stable one from the data.
        decay: λ, which MD ignores.
        warm_start: N-MD first takes MD steps until L ≤ 1/(2n), and t counts from there.
        batch_size: If it is below n, each step's L is the mean over that many rows.
        seed: Of the batches.
        order: Of the batches' rows. "random" draws with replacement, "cyclic" goes round the
            table, and "shuffled" goes through it in a new order each time.
        schedule: A function of t, such as `CosineDecay(1000)`. The step size is then
            η·schedule(t), in place of the rule's own decay.

    Examples:
        >>> Rule(Potential(3), "nmd", batch_size=2, order="cyclic").label
        'p = 3, N-MD'
    """

    potential: MirrorMap
    method: str = "md"
    step_size: float | None = None
    decay: float = 1.0
    warm_start: bool = False
    batch_size: int | None = None
    seed: int = 0
    order: str = "random"
    schedule: Schedule | None = None
    keeps_to_the_span = True

    def __post_init__(self) -> None:
        if not isinstance(self.potential, MirrorMap):
            raise ValueError(f"The potential must be a mdcore.Potential, not {self.potential!r}.")
        checks.choice("method", self.method, METHODS)
        checks.number("decay", self.decay, least=0)
        super().__post_init__()
        if self.warm_start and self.normalized and not self._power:
            raise ValueError(
                "The warm start needs a mdcore.Potential of an ℓp norm, whole batches and no "
                "schedule."
            )

    @property
    def title(self) -> str:
        return METHODS[self.method]

    @property
    def label(self) -> str:
        return self.potential.title + ", N-MD" * self.normalized

    @property
    def normalized(self) -> bool:
        return self.method == "nmd"

    @property
    def fading(self) -> float:
        return float(self.decay) * self.normalized

    @property
    def norm(self) -> Norm:
        return self.potential.norm

    @property
    def _power(self) -> Potential | None:
        return None if self.batch or self.schedule else self.potential.power

    @property
    def power(self) -> PowerRule | None:
        if (psi := self._power) is None:
            return None
        return PowerRule(psi, self.eta, float(self.decay), self.normalized, self.warm_start)

    @property
    def has_flow(self) -> bool:
        return not (self.normalized or self.schedule)

    @property
    def on_matrices(self) -> MatrixRule | None:
        psi = self.potential.radial
        return MatrixRule(psi, self.normalized) if psi else None

    def bound(self, shape: tuple[int, int]) -> Self:
        return self.changed(potential=self.potential.bound(shape))

    def direction_divergence(self, u: Array, w: Array) -> Array:
        return self.potential.direction_divergence(u, w)

    def check(self, problem: Problem) -> None:
        if self.normalized and not problem.loss.decreasing:
            raise ValueError(
                f"N-MD divides by the loss, and the {problem.loss.name} loss reaches 0."
            )
        if self.warm_start and self.normalized and not problem.model.linear:
            raise ValueError("The warm start is only for the linear model with two classes.")

    def code(self) -> Code:
        return Code.of(_move, self.normalized)

    def code_for(self, problem: Problem) -> Code:
        if self.normalized and problem.model.degree > 1:
            return normalized_move(self.potential, problem, 0.0 if self.schedule else self.decay)
        return self.code()

    def stable_step(self, problem: Problem, w0: Array) -> float:
        """It is cut where the loss starts above 1, and for small batches."""
        psi, plain = self.potential, self.warm_start or not self.normalized
        if problem.model.degree > 1:
            log_step = network_step(psi, problem, w0, self.normalized)
        elif not psi.homogeneous:
            log_step = step_sizes.probed_step(psi, problem, w0)
        elif plain:
            log_step = step_sizes.plain_step(psi, problem, w0)
        else:
            log_step = step_sizes.normalized_step(psi, problem, w0, self.decay)
        if problem.loss.steep and plain:
            log_loss, worst = problem.measure(w0[None])
            log_step -= max(0.0, float(-worst[0] if self.batch else log_loss[0]))
        if self.batch:
            log_step += math.log(np.clip(self.batch.size / problem.n, 0.25, 1))
            log_step -= math.log(problem.shares.max(initial=1.0))
        return math.exp(np.clip(log_step, -690, 690))
