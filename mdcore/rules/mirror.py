"""Update rules: what one step does, apart from the data it is run on."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore._util.compiling import compiled
from mdcore.engines.general_loop import Code
from mdcore.geometry.potentials import MirrorMap, Potential
from mdcore.objectives.losses import EXPONENTIAL, Loss
from mdcore.objectives.problem import Problem
from mdcore.rules import step_sizes
from mdcore.theory.limits import Limit, Norm, Prediction, Rate, no_prediction

METHODS = {"md": "MD", "nmd": "N-MD"}


class PowerRule(NamedTuple):
    """Full-batch MD or N-MD with an ℓp potential: what the fast loop and the GPU engine run."""

    psi: Potential
    eta: float
    decay: float
    normalized: bool
    warm_start: bool


class UpdateRule(ABC):
    """A frozen dataclass whose `code` moves z. The weights are `potential.inverse(z)`."""

    potential: MirrorMap
    step_size: float | None  # None picks a stable one
    title: str

    def __post_init__(self) -> None:
        if self.step_size is not None:
            checks.number("step_size", self.step_size, above=0)

    @property
    @abstractmethod
    def norm(self) -> Norm:
        """The norm in which its runs are measured."""

    @abstractmethod
    def check(self, problem: Problem, w0: Array) -> None:
        """Raise a ValueError if it cannot run there."""

    @abstractmethod
    def stable_step(self, problem: Problem, w0: Array) -> float: ...

    @abstractmethod
    def code(self) -> Code:
        """Its move, for the general loop."""

    @abstractmethod
    def predict(self, loss: Loss) -> Prediction:
        """Where it goes on separable data."""

    @property
    def batch(self) -> tuple[int, int] | None:
        """The size of its mini-batches, and their seed."""
        return None

    @property
    def power(self) -> PowerRule | None:
        return None

    @property
    def has_flow(self) -> bool:
        """Whether its steps shrink with the loss, so that the mirror flow describes them."""
        return False

    @property
    def eta(self) -> float:
        """The step size of a resolved rule."""
        if self.step_size is None:
            raise ValueError("This rule has no step size yet: call resolve first.")
        return float(self.step_size)

    def direction_divergence(self, u: Array, w: Array) -> Array:
        return self.norm.divergence(u, w)

    def resolve(self, problem: Problem, w0: Array) -> Self:
        """This rule with a definite step size. Its two digits can be read and typed again."""
        with np.errstate(all="ignore"):
            self.check(problem, w0)
            if self.step_size is not None:
                return self
            step = np.clip(np.nan_to_num(self.stable_step(problem, w0)), 1e-300, 1e300)
        return replace(self, step_size=float(f"{step:.2g}"))  # type: ignore[type-var]


@compiled
def _mirror_step(
    numbers: Array, t: int, g: Array, log_loss: float, z: Array, memory: Array
) -> None:
    eta, decay, normalized = numbers[0], numbers[1], numbers[2]
    rate = eta / math.sqrt(1 + decay * t) if normalized else eta * math.exp(log_loss)
    for j in range(len(z)):
        z[j] += rate * g[j]


@dataclass(frozen=True)
class Rule(UpdateRule):
    """A mirror descent update of z = ∇ψ(w) (Sun et al., 2023, equations MD and 9).

        md:   z ← z − η ∇L(w)
        nmd:  z ← z − η/√(1 + λt) · ∇L(w)/L(w),  t = 0, 1, …

    η is `step_size`, where None picks a stable one, and λ is `decay`. With `warm_start`, N-MD
    takes MD steps until L ≤ 1/(2n), and t counts from there. MD ignores `decay` and `warm_start`.
    With a `batch_size` below n, each step's L is the mean over that many rows, drawn with
    replacement from `seed`.
    """

    potential: MirrorMap
    method: str = "md"
    step_size: float | None = None
    decay: float = 1.0
    warm_start: bool = False
    batch_size: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.potential, MirrorMap):
            raise ValueError(f"The potential must be a mdcore.Potential, not {self.potential!r}.")
        checks.choice("method", self.method, METHODS)
        checks.number("decay", self.decay, least=0)
        checks.count("seed", self.seed, most=2**32 - 1)
        if self.batch_size is not None:
            checks.count("batch_size", self.batch_size, least=1)
        plain = isinstance(self.potential, Potential) and not self.batch
        if self.warm_start and self.normalized and not plain:
            raise ValueError("The warm start needs a mdcore.Potential and whole batches.")
        super().__post_init__()

    @property
    def title(self) -> str:  # type: ignore[override]
        return METHODS[self.method]

    @property
    def normalized(self) -> bool:
        return self.method == "nmd"

    @property
    def norm(self) -> Norm:
        return self.potential.norm

    @property
    def batch(self) -> tuple[int, int] | None:
        return (int(self.batch_size), int(self.seed)) if self.batch_size else None

    @property
    def power(self) -> PowerRule | None:
        if self.batch or not isinstance(self.potential, Potential):
            return None
        return PowerRule(
            self.potential, self.eta, float(self.decay), self.normalized, self.warm_start
        )

    @property
    def has_flow(self) -> bool:
        return not self.normalized

    def direction_divergence(self, u: Array, w: Array) -> Array:
        return self.potential.direction_divergence(u, w)

    def check(self, problem: Problem, w0: Array) -> None:
        if self.normalized and not problem.loss.decreasing:
            raise ValueError(
                f"N-MD divides by the loss, and the {problem.loss.name} loss reaches 0."
            )
        self.potential.check(w0)

    def code(self) -> Code:
        return Code.of(_mirror_step, self.eta, self.decay, self.normalized)

    def stable_step(self, problem: Problem, w0: Array) -> float:
        """It is cut where the loss starts above 1, and for small batches."""
        psi, margins = self.potential, problem.rows @ w0
        plain = self.warm_start or not self.normalized
        if not isinstance(psi, Potential):
            log_step = float(np.log(psi.stable_step(problem.rows, w0))) - problem.loss.regression
        elif plain:
            log_step = step_sizes.plain_step(psi, problem, w0)
        else:
            log_step = step_sizes.normalized_step(psi, problem, w0, self.decay)
        if problem.loss.code == EXPONENTIAL and plain:
            start = -margins.min() if self.batch else problem.loss.log_total(margins)
            log_step -= max(0.0, float(start))
        if self.batch:
            log_step += math.log(np.clip(self.batch[0] / problem.n, 0.25, 1))
        return math.exp(np.clip(log_step, -690, 690))

    def predict(self, loss: Loss) -> Prediction:
        psi = self.potential
        if not (psi.source and loss.decreasing):
            return no_prediction("this potential" if loss.decreasing else f"the {loss.name} loss")
        if self.normalized and (self.batch or not (psi.homogeneous and loss.exponential_tail)):
            return no_prediction("normalized steps with these settings")
        if not (loss.exponential_tail or psi.homogeneous):
            return no_prediction(f"this potential under the {loss.name} loss")
        limit = Limit(self.norm, regularized=not loss.exponential_tail)
        euclidean = psi.homogeneous and self.norm.p == getattr(psi, "beta", 2) == 2
        rate = Rate(-0.5 if self.decay else -1) if self.normalized else Rate(-1, of_log=True)
        note = f"By {psi.source}, MD with a small enough η reaches the {limit.name}."
        proved = not self.batch or (euclidean and loss.exponential_tail)
        if psi.flow_only:
            note = (
                f"{psi.source} prove that the mirror flow reaches the {limit.name}. For steps of "
                "a fixed size that is only observed."
            )
            proved = False
        if self.batch:
            note = (
                f"The batches' noise dies with the loss, which leaves MD and the {limit.name}. "
                "Nacson, Srebro and Soudry (2019) prove that for p = β = 2, an exponential tail "
                "and almost all data."
            )
        return Prediction(
            limit, note, rate if euclidean and loss.exponential_tail else None, proved
        )
