"""The limits that theory predicts of a rule, and their solvers."""

from collections.abc import Callable
from dataclasses import dataclass

from mdcore.geometry.norm import Norm
from mdcore.objectives.problem import Problem
from mdcore.solvers.margin import MarginSolver, Target
from mdcore.solvers.regularized import least_reciprocals


@dataclass(frozen=True)
class Limit:
    """The max-margin direction of a norm, or its regularized direction under a polynomial tail."""

    norm: Norm
    regularized: bool = False

    @property
    def plain(self) -> bool:
        """Whether it is an ℓp max margin."""
        return self.norm.plain and not self.regularized

    @property
    def name(self) -> str:
        return f"{self.norm.name} {'regularized direction' if self.regularized else 'max margin'}"


def solve_limit(
    problem: Problem, limit: Limit, should_stop: Callable[[], bool] | None = None
) -> Target:
    """Its direction has length 1 in the limit's norm."""
    if limit.regularized:
        return least_reciprocals(problem, limit.norm, should_stop)
    return MarginSolver(problem, should_stop).solve(limit.norm)
