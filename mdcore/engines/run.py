"""The result of running one rule: its recorded path, and the history measured on it."""

import math
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mdcore._util.checks import Array
from mdcore.geometry.lp import divide
from mdcore.geometry.potentials import MirrorMap, Potential
from mdcore.objectives.problem import Problem
from mdcore.rules.mirror import UpdateRule
from mdcore.solvers.fit import NoExactFitError, closest_fit
from mdcore.solvers.margin import NotSeparableError, UncertifiedError
from mdcore.solvers.targets import solve_limit

if TYPE_CHECKING:
    import pandas as pd

Status: TypeAlias = Literal["finished", "diverged", "stopped"]


@dataclass(frozen=True, eq=False)
class Trace:
    """Weights at increasing times, with what only the data can tell about them."""

    step: Array  # infinite past 10³⁰⁸
    log10_step: Array
    weights: Array
    log_loss: Array
    worst: Array  # minᵢ aᵢ·w

    @classmethod
    def at_steps(cls, problem: Problem, steps: ArrayLike, weights: Array) -> "Trace":
        step = np.asarray(steps, dtype=np.float64)
        with np.errstate(divide="ignore"):
            return cls(step, np.log10(step), weights, *problem.measure(weights))

    @classmethod
    def join(cls, *parts: "Trace") -> "Trace":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.step)

    def __getitem__(self, rows: Any) -> "Trace":
        return Trace(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """What `descend` and `fast_forward` return.

    `status` is "finished", "diverged" or "stopped", and `cause` explains the last two.
    `steps` counts exact steps; later rows of the history come from the mirror flow.
    """

    problem: Problem
    rule: UpdateRule
    w0: Array
    trace: Trace
    dual: Array  # z at the last row, which w may not determine; scaled down if it would overflow
    steps: int
    status: Status = "finished"
    cause: str = ""
    warm_steps: int | None = 0  # MD steps before N-MD began; None if it has not begun
    memory: Array | None = None  # what else the rule keeps between steps
    jumps_from: float = math.inf  # log₁₀ t past which only smaller steps would follow the flow

    @property
    def potential(self) -> MirrorMap:
        return self.rule.potential

    @property
    def step_size(self) -> float:
        """The η that was used."""
        return self.rule.eta

    @property
    def path(self) -> Array:
        """The weights at each row of the history."""
        return self.trace.weights

    @property
    def weights(self) -> Array:
        """The last iterate. For a diverged run, the last one that was finite."""
        return self.trace.weights[-1]

    def from_start(self) -> "Run":
        """This run with a row for step 0, whose `log10_step` is −∞."""
        first = Trace.at_steps(self.problem, [0], self.w0[None])
        return replace(self, trace=Trace.join(first, self.trace[self.trace.step > 0]))

    @cached_property
    def history(self) -> "pd.DataFrame":
        """`score` against this run's own target, which is solved for on first use."""
        problem, psi = self.problem, self.potential
        with suppress(NotSeparableError, NoExactFitError, UncertifiedError):
            if problem.loss.regression and isinstance(psi, Potential):
                return self.score(closest_fit(problem.X, problem.y, psi, self.w0).weights)
            if limit := self.rule.predict(problem.loss).limit:
                return self.score(solve_limit(problem, limit).direction)
        return self.score(None)

    def score(self, target: ArrayLike | None) -> "pd.DataFrame":
        """The history, with `bregman` measured against `target`, or NaN without one.

        In classification it compares directions. In regression it is D_ψ(target, w) itself.
        """
        import pandas as pd

        return pd.DataFrame(self.columns(target))

    def columns(self, target: ArrayLike | None) -> dict[str, Any]:
        """The columns of `score` as arrays."""
        trace, psi = self.trace, self.potential
        size = self.rule.norm(trace.weights)
        bregman = np.full(len(trace), np.nan)
        if target is not None:
            with np.errstate(over="ignore", invalid="ignore"):  # for a run that blew up
                if not self.problem.loss.regression:
                    bregman = self.rule.direction_divergence(np.asarray(target), trace.weights)
                elif isinstance(psi, Potential):
                    bregman = psi.bregman(target, trace.weights)
        flow = np.where(trace.log10_step > self.jumps_from, "small-step flow", "flow")
        return {
            "step": trace.step,
            "log10_step": trace.log10_step,
            "phase": np.where(trace.step <= self.steps, "exact", flow),
            "log_loss": trace.log_loss,
            "norm": size,
            "margin": divide(trace.worst, size),
            "bregman": bregman,
        }

    def __repr__(self) -> str:
        return f"<Run of {self.rule} to t = {self.trace.step[-1]:g}: {self.status}>"
