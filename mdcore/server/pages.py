"""The pages, in the order of the navigation. A new one is a file in pages/ and an entry here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mdcore.figures import compare
from mdcore.figures.networks import networks
from mdcore.figures.pages import comparison, high_dimensions, playground
from mdcore.figures.payload import Stage
from mdcore.figures.regression import regression
from mdcore.objectives.losses import LOSSES
from mdcore.scenes import presets
from mdcore.scenes.results import Results
from mdcore.scenes.scene import Scene
from mdcore.scenes.sources import MOST_ON_THE_BOARD
from mdcore.solvers import rescaled


@dataclass(frozen=True)
class Page:
    """A page with a scene has the one that it begins with, and says which others it `takes`."""

    name: str  # of its file, its address and its bench
    title: str
    first_scene: Callable[[], Scene] | None = None
    takes: Callable[[Scene], bool] = lambda scene: False
    draw: Callable[[Results], Stage] | None = None
    norms: Sequence[float] = ()  # further targets that `draw` needs
    draws_paths: bool = False  # the regularization paths
    has_board: bool = False  # for many classes
    group: str = "Linear models"  # in the navigation

    @property
    def address(self) -> str:
        return "" if self is _IN_ORDER[0] else self.name


def _classifies(scene: Scene) -> bool:
    return LOSSES[scene.loss].decreasing and not scene.network


_IN_ORDER = [
    Page(
        "playground",
        "Playground",
        presets.opening,
        lambda scene: (
            _classifies(scene)
            and scene.data.dimension == 2
            and len(scene.data.class_names) <= MOST_ON_THE_BOARD
        ),
        playground,
        draws_paths=True,
        has_board=True,
        group="",
    ),
    Page("lessons", "Lessons", group=""),
    Page(
        "high_dimensions",
        "High dimensions",
        presets.paper_sparse,
        _classifies,
        high_dimensions,
        rescaled.NORMS,
        draws_paths=True,
    ),
    Page(
        "regression",
        "Regression",
        presets.one_equation,
        lambda scene: scene.regression and not scene.network,
        regression,
    ),
    Page("compare", "Compare", presets.six_optimizers, _classifies, comparison, compare.NORMS),
    Page("generalization", "Generalization"),
    Page("paper", "The paper"),
    Page(
        "networks",
        "Networks",
        presets.network,
        lambda scene: bool(scene.network) and LOSSES[scene.loss].decreasing,
        networks,
        group="Neural networks",
    ),
    Page("deep_networks", "Deep networks", group="Neural networks"),
]
PAGES = {page.name: page for page in _IN_ORDER}


def page_of(scene: Scene) -> Page:
    """The first that takes it."""
    for page in _IN_ORDER:
        if page.takes(scene):
            return page
    raise ValueError(
        f"No page runs the {scene.loss} loss on a scene. Use mdcore.simulate in Python."
    )
