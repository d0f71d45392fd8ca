"""A scene's targets without its runs, quickly enough to follow a dragged point."""

import time

from mdcore.scenes.scene import Scene
from mdcore.solvers.certificates import NotSeparableError, Target, UncertifiedError
from mdcore.solvers.targets import Limit, margin_solver, solve_limit
from mdcore.theory.predictions import predict


def quick_targets(scene: Scene, seconds: float = 0.3) -> list[Target | None]:
    """Each run's target, or None where there is none or the time has run out."""
    deadline = time.monotonic() + seconds

    def late() -> bool:
        return time.monotonic() > deadline

    if (problem := scene.problem) is None:
        return [None] * len(scene.runs)
    limits = [
        predict(rule, own).limit for rule, (own, _) in zip(scene.rules, scene.setups, strict=True)
    ]
    solver = margin_solver(problem, late)
    solved: dict[Limit | None, Target] = {}
    for limit in dict.fromkeys(filter(None, limits)):
        try:
            solved[limit] = (
                solve_limit(problem, limit, late) if limit.regularized else solver.solve(limit.norm)
            )
        except (NotSeparableError, UncertifiedError):
            break
    return [solved.get(limit) for limit in limits]
