"""Solves for the limit that theory predicts of a rule."""

from collections.abc import Callable
from dataclasses import replace

from mdcore.linear.limits import Limit
from mdcore.linear.margin import Target, max_margin
from mdcore.linear.problem import Problem
from mdcore.linear.regularized import regularized_direction


def solve_limit(
    problem: Problem, limit: Limit, should_stop: Callable[[], bool] | None = None
) -> Target:
    """Its direction has length 1 in the limit's norm."""
    solve = regularized_direction if limit.regularized else max_margin
    target = solve(limit.norm.rows(problem.X), problem.y, limit.norm.p, should_stop=should_stop)
    return replace(target, direction=limit.norm.back(target.direction))
