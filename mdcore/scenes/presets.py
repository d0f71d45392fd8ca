"""Ready-made scenes, each with a sentence on what to look at."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdcore.scenes.scene import RunSpec, Scene, Start
from mdcore.scenes.sources import PaperPlane, Points


@dataclass(frozen=True)
class Preset:
    build: Callable[[], Scene]
    reading: str


def runs(*exponents: float, beta: float | None = None) -> tuple[RunSpec, ...]:
    return tuple(RunSpec(p=p, beta=beta) for p in exponents)


def opening(step_size: float | None = None) -> Scene:
    positives = (0.5, 1.5), (1.3, 1.9), (0, 2.3), (2, 1.4)
    negatives = (-1.1, -1.6), (-0.2, -2.1), (-2.2, -1.2), (-1.5, -2.4)
    data = Points.of(np.array(positives + negatives), np.repeat([1.0, -1.0], 4))
    start = Start(weights=(0.4, -0.3))
    return Scene.create(data=data, runs=runs(1.1, 2, 10), start=start, step_size=step_size)


def paper_plane(seed: int = 0) -> Scene:
    return Scene.create(
        data=PaperPlane(seed=seed),
        runs=runs(1.5, 2, 3),
        start=Start(seed=seed),
        step_size=1e-3,
        decay=1e-3,
        steps=10**6,
    )


def single_point() -> Scene:
    return Scene.create(data=Points(points=((0.5, 1.5, 1),)), runs=runs(1.1, 2, 10))


def spurious_feature() -> Scene:
    data = Points(points=((1, 10, 1), (-1, -10, -1)), features=("true feature", "spurious feature"))
    return Scene.create(data=data, runs=runs(1.1, 2, 10))


def iris() -> Scene:
    """Fisher's iris (1936), from the copy that Plotly ships."""
    from plotly.data import iris

    table = iris().query("species != 'virginica'")
    data = Points.of(
        table[["sepal_width", "petal_length"]].to_numpy(),
        np.where(table["species"] == "setosa", 1.0, -1.0),
        features=("sepal width (cm)", "petal length (cm)"),
        classes=("setosa", "versicolor"),
    )
    return Scene.create(data=data, runs=runs(1.1, 2, 10))


PLANE = {
    "Opening scene": Preset(
        lambda: opening(step_size=0.1),
        "With η = 0.1, p = 1.1 is still 30° from its target after a million steps.",
    ),
    "The paper's 15 points": Preset(
        paper_plane,
        "Three support points in a row give every p the same target. Compare the speeds.",
    ),
    "One point (Figure 1)": Preset(
        single_point, "Small p puts all weight on one feature, and large p shares it equally."
    ),
    "A spurious feature": Preset(
        spurious_feature,
        "Only the first feature decides the class, but small p leans on the large second one.",
    ),
    "Iris: setosa and versicolor": Preset(
        iris, "Two of Fisher's measurements (1936). Try the intercept under More settings."
    ),
}
