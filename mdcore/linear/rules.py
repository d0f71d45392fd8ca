"""Update rules: what one step does, apart from the data it is run on."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mdcore import checks
from mdcore.checks import Array
from mdcore.linear.losses import EXPONENTIAL
from mdcore.linear.norms import norm
from mdcore.linear.potentials import Potential
from mdcore.linear.problem import Problem

METHODS = {"md": "MD", "nmd": "N-MD"}


@dataclass(frozen=True)
class Rule:
    """A mirror descent update of z = ∇ψ(w) (Sun et al., 2023, equations MD and 9).

        md:   z ← z − η ∇L(w)
        nmd:  z ← z − η/√(1 + λt) · ∇L(w)/L(w),  t = 0, 1, …

    η is `step_size`, where None picks a stable one, and λ is `decay`. With `warm_start`, N-MD
    takes MD steps until L ≤ 1/(2n), and t counts from there. MD ignores `decay` and `warm_start`.
    """

    potential: Potential
    method: str = "md"
    step_size: float | None = None
    decay: float = 1.0
    warm_start: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.potential, Potential):
            raise ValueError(f"The potential must be a mdcore.Potential, not {self.potential!r}.")
        checks.choice("method", self.method, METHODS)
        checks.number("decay", self.decay, least=0)
        if self.step_size is not None:
            checks.number("step_size", self.step_size, above=0)

    @property
    def normalized(self) -> bool:
        return self.method == "nmd"

    @property
    def eta(self) -> float:
        """The step size of a resolved rule."""
        if self.step_size is None:
            raise ValueError("This rule has no step size yet: call resolve first.")
        return float(self.step_size)

    def resolve(self, problem: Problem, w0: Array) -> "Rule":
        """This rule with a definite step size."""
        if self.normalized and not problem.loss.exponential_tail:
            raise ValueError(
                f"N-MD divides by the loss, and the {problem.loss.name} loss reaches 0."
            )
        if self.step_size is not None:
            return self
        return replace(self, step_size=stable_step(self, problem, w0))


def stable_step(rule: Rule, problem: Problem, w0: Array) -> float:
    """A step size at which the loss's curvature stays below the potential's.

    With C = maxᵢ‖aᵢ‖_q, η = (β/p)/C^β changes no margin by more than 1 in a first step from
    zero, whatever the data's units. It is cut where the inverse mirror map is steep (p or β
    below 2, or β below p) and where the loss starts above 1. docs/mathematics.md has the reasons.
    """
    psi = rule.potential
    radius = float(norm(problem.rows, psi.q).max()) or 1.0
    log_step = math.log(psi.beta / psi.p) - psi.beta * math.log(radius)
    log_step += math.log(min(1.0, psi.p - 1, psi.beta - 1))
    reach = radius * float(norm(w0, psi.p))
    if problem.loss.regression:
        log_step += _regression_factor(psi, problem, reach)
    else:
        log_step -= max(0.0, 2 - psi.beta) * math.log(max(4.0, reach))
        log_step -= problem.loss.summed * math.log(problem.n)
    if problem.loss.exponential_tail and (rule.warm_start or not rule.normalized):
        log_step -= max(0.0, psi.p - max(2.0, psi.beta)) * math.log(3)
        if problem.loss.code == EXPONENTIAL:
            log_step -= max(0.0, float(problem.loss.log_total(problem.rows @ w0)))
    # Two digits can be read off the page and typed again.
    return float(f"{math.exp(np.clip(log_step, -690, 690)):.2g}")


def _regression_factor(psi: Potential, problem: Problem, reach: float) -> float:
    """In logarithms. Predictions are as large as the labels, and the square's curvature is 2."""
    size = float(np.abs(problem.y).max()) or reach or 1.0
    if psi.beta < 2:
        size = 4 * max(size, reach)
    return (psi.beta - 2) * math.log(size) - (1 + max(0.0, psi.p - max(2.0, psi.beta))) * math.log(
        2
    )
