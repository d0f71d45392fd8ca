"""A scene's targets without its runs, quickly enough to follow a dragged point."""

import time

from mdcore.scenes.scene import Scene
from mdcore.solvers.margin import MarginSolver, NotSeparableError, Target, UncertifiedError
from mdcore.solvers.targets import Limit, solve_limit
from mdcore.theory.predictions import predict


def quick_targets(scene: Scene, seconds: float = 0.3) -> list[Target | None]:
    """Each run's target, or None where there is none or the time has run out."""
    deadline = time.monotonic() + seconds

    def late() -> bool:
        return time.monotonic() > deadline

    if (problem := scene.problem) is None:
        return [None] * len(scene.runs)
    limits = [predict(rule, problem).limit for rule in scene.rules]
    solver = MarginSolver(problem, late)
    solved: dict[Limit | None, Target] = {}
    for limit in dict.fromkeys(filter(None, limits)):
        try:
            plain = limit.plain
            solved[limit] = (
                solver.solve(limit.norm.p) if plain else solve_limit(problem, limit, late)
            )
        except (NotSeparableError, UncertifiedError):
            break
    return [solved.get(limit) for limit in limits]
