"""Solves for the limit that theory predicts of a rule."""

from collections.abc import Callable
from dataclasses import replace

from mdcore.objectives.problem import Problem
from mdcore.solvers.margin import Target, max_margin
from mdcore.solvers.regularized import regularized_direction
from mdcore.theory.limits import Limit


def solve_limit(
    problem: Problem, limit: Limit, should_stop: Callable[[], bool] | None = None
) -> Target:
    """Its direction has length 1 in the limit's norm."""
    solve = regularized_direction if limit.regularized else max_margin
    target = solve(limit.norm.rows(problem.X), problem.y, limit.norm.p, should_stop=should_stop)
    return replace(target, direction=limit.norm.back(target.direction))
