"""A scene's exact steps, where its runs may have different models."""

import itertools
from collections.abc import Callable

from mdcore.engines.descent import Descent
from mdcore.engines.run import Run
from mdcore.objectives.problem import Problem
from mdcore.scenes.scene import Scene


class Descents:
    """One `Descent` for each problem, advancing together. The runs keep the scene's order."""

    def __init__(self, scene: Scene, device: str) -> None:
        self._groups: dict[Problem, list[int]] = {}
        for k, (problem, _) in enumerate(scene.setups):
            self._groups.setdefault(problem, []).append(k)
        rules = scene.rules
        self._descents = [
            Descent(problem, [rules[k] for k in group], scene.setups[group[0]][1], device)
            for problem, group in self._groups.items()
        ]

    @property
    def step(self) -> int:
        return self._descents[-1].step

    @property
    def chunk(self) -> int:
        return max(1, int(1 / sum(1 / descent.chunk for descent in self._descents)))

    def advance(
        self,
        until: int,
        progress: Callable[[int], object] = lambda step: None,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        while self.step < until and not should_stop():
            end = min(until, self.step + self.chunk)
            for descent in self._descents:
                descent.advance(end)
            progress(end)

    def runs(self, *, stopped: bool = False) -> list[Run]:
        runs = (run for descent in self._descents for run in descent.runs(stopped=stopped))
        placed = dict(zip(itertools.chain(*self._groups.values()), runs, strict=True))
        return [placed[k] for k in sorted(placed)]
