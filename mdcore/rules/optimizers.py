"""Optimizers other than mirror descent. Each moves w itself, and g stands for −∇L/L."""

import math
from dataclasses import dataclass

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore._util.compiling import compiled
from mdcore.engines.general_loop import Code
from mdcore.geometry.compiled_maps import norm_gradient
from mdcore.geometry.potentials import Potential
from mdcore.objectives.losses import EXPONENTIAL, Loss
from mdcore.objectives.problem import Problem
from mdcore.rules.mirror import UpdateRule
from mdcore.theory.limits import Limit, Norm, Prediction, Rate, no_prediction


class _Direct(UpdateRule):
    potential = Potential(2)  # z is w

    def check(self, problem: Problem, w0: Array) -> None:
        if not problem.loss.decreasing:
            raise ValueError(
                f"{self.title} is for classification, not the {problem.loss.name} loss."
            )

    def _predict(self, loss: Loss, source: str, exponent: float, caveat: str = "") -> Prediction:
        if not loss.exponential_tail:
            return no_prediction(f"{self.title} under the {loss.name} loss")
        limit, rate = Limit(self.norm), Rate(exponent)
        note = f"By {source}, it reaches the {limit.name}, at {rate} up to logarithms.{caveat}"
        if loss.code != EXPONENTIAL:
            note += " The rate is for the exponential loss, which this one nears."
        return Prediction(limit, note, rate)


@compiled
def _steepest(numbers: Array, t: int, g: Array, log_loss: float, w: Array, memory: Array) -> None:
    rate, p, v = numbers[0] / math.sqrt(1 + t), numbers[1], memory[0]
    if 1 < p < math.inf:
        norm_gradient(g, p / (p - 1), 0.0, 1.0, v)
    else:
        top = 0
        for j in range(len(g)):
            top = j if abs(g[j]) > abs(g[top]) else top
        for j in range(len(g)):
            v[j] = math.copysign(1.0, g[j]) if g[j] != 0 and (p > 1 or j == top) else 0.0
    for j in range(len(w)):
        w[j] += rate * v[j]


@dataclass(frozen=True)
class SteepestDescent(_Direct):
    """w ← w + η/√(1 + t) · argmax of g·v over ‖v‖ₚ ≤ 1 (Gunasekar et al., 2018).

    p = 1 is greedy coordinate descent, and p = ∞ is sign descent.
    """

    p: float = 2.0
    step_size: float | None = None
    title = "Steepest descent"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.p != math.inf:
            checks.number("p", self.p, least=1)

    @property
    def norm(self) -> Norm:
        return Norm(float(self.p))

    def stable_step(self, problem: Problem, w0: Array) -> float:
        return 1 / self.norm.radius(problem.rows)

    def code(self) -> Code:
        return Code.of(_steepest, self.eta, self.p)

    def predict(self, loss: Loss) -> Prediction:
        caveat = " That is the rate of ℓ2; in this norm it is only measured here." * (self.p != 2)
        return self._predict(loss, "Gunasekar et al. (2018) and Nacson et al. (2019)", -0.5, caveat)


@compiled
def _adam(numbers: Array, t: int, g: Array, log_loss: float, w: Array, memory: Array) -> None:
    eta, epsilon, beta1, beta2 = numbers[0], numbers[1], numbers[2], numbers[3]
    # The moments are kept in units of e^scale, which follows L down as fast as they forget.
    m, v, old = memory[0], memory[1], memory[2, 0] if t else log_loss
    scale = memory[2, 0] = max(log_loss, old + math.log(max(beta1, math.sqrt(beta2), 1e-100)))
    kept, new = math.exp(old - scale), math.exp(log_loss - scale)
    floor = math.exp(math.log(epsilon) - scale) if epsilon else 0.0
    rate, unbias = eta / math.sqrt(1 + t) / (1 - beta1 ** (t + 1.0)), 1 / (1 - beta2 ** (t + 1.0))
    for j in range(len(w)):
        m[j] = beta1 * kept * m[j] + (1 - beta1) * new * g[j]
        v[j] = beta2 * kept**2 * v[j] + (1 - beta2) * (new * g[j]) ** 2
        size = math.sqrt(v[j] * unbias) + floor
        w[j] += rate * m[j] / size if size > 0 else 0.0


@dataclass(frozen=True)
class Adam(_Direct):
    """Full-batch Adam with the step size η/√(1 + t), where 0/0 is 0.

    At ε = 0 it reaches the ℓ∞ max margin (Zhang et al., 2024). Otherwise the gradient soon falls
    below ε, and that bias is lost: with a small constant step it then reaches the ℓ2 max margin
    (Wang et al., 2022). At the usual β₂ = 0.999 it takes about ten times as long.
    """

    epsilon: float = 1e-8
    step_size: float | None = None
    betas: tuple[float, float] = (0.9, 0.99)
    title = "Adam"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.number("epsilon", self.epsilon, least=0)
        betas = checks.finite_array("betas", self.betas, ndim=1)
        if len(betas) != 2 or not 0 <= betas.min() <= betas.max() < 1:
            raise ValueError(f"betas must be two numbers from 0 to below 1, not {self.betas!r}.")

    @property
    def norm(self) -> Norm:
        return Norm(math.inf)

    def stable_step(self, problem: Problem, w0: Array) -> float:
        return 1 / self.norm.radius(problem.rows)

    def code(self) -> Code:
        return Code.of(_adam, self.eta, self.epsilon, *self.betas)

    def predict(self, loss: Loss) -> Prediction:
        if self.epsilon and loss.exponential_tail:
            note = (
                "Once the gradient is below ε, Adam's ℓ∞ bias is lost. Wang et al. (2022) prove "
                "that a small constant step then leads to the ℓ2 max margin. This one's step "
                "decays, so no target is drawn."
            )
            return Prediction(None, note, None, False)
        if self.betas[0] > self.betas[1]:
            return no_prediction("Adam with β₁ > β₂")
        return self._predict(loss, "Zhang et al. (2024)", -0.25)


@compiled
def _momentum(numbers: Array, t: int, g: Array, log_loss: float, w: Array, memory: Array) -> None:
    m = memory[0]
    for j in range(len(w)):
        m[j] = t / (t + 1) * (m[j] + g[j])
        w[j] += numbers[0] * (m[j] + g[j])


@dataclass(frozen=True)
class DualMomentum(_Direct):
    """m ← t/(t + 1)·(m + g), then w ← w + η(m + g) (Ji, Srebro and Telgarsky, 2021)."""

    step_size: float | None = None
    title = "Dual momentum"

    @property
    def norm(self) -> Norm:
        return Norm(2.0)

    def stable_step(self, problem: Problem, w0: Array) -> float:
        return self.norm.radius(problem.rows) ** -2

    def code(self) -> Code:
        return Code.of(_momentum, self.eta)

    def predict(self, loss: Loss) -> Prediction:
        return self._predict(loss, "Ji, Srebro and Telgarsky (2021)", -2.0)
