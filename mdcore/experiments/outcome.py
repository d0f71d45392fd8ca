"""The parts of a reproduction: what to run, what came out, and how that compares."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from mdcore.figures.chart import Chart
from mdcore.scenes.results import Results
from mdcore.scenes.scene import Scene


@dataclass(frozen=True)
class Finding:
    agrees: bool | None  # None: our run does not decide it
    published: str
    ours: str

    @property
    def verdict(self) -> str:
        return {True: "Agrees", False: "Differs", None: "Cannot tell"}[self.agrees]


@dataclass(frozen=True, eq=False)
class Outcome:
    findings: list[Finding]
    numbers: dict[str, pd.DataFrame]  # ours, by the name of their file
    charts: list[Chart] = field(default_factory=list)


@dataclass(frozen=True)
class Exhibit:
    """One figure or table of the paper."""

    title: str
    about: str
    scene: Callable[[int], Scene]  # from the seed
    analyse: Callable[[Results], Outcome]
    norms: tuple[float, ...] = ()  # further targets that `analyse` needs
    published: Callable[[], pd.DataFrame] | None = None
