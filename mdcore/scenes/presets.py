"""Ready-made scenes, each with a sentence on what to look at."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdcore.scenes.methods import matching_scale
from mdcore.scenes.run_spec import RunSpec
from mdcore.scenes.scene import Scene, Start
from mdcore.scenes.sources import (
    Digits,
    PaperPlane,
    Pattern,
    Points,
    SparseSample,
    TableData,
    TeacherSample,
    has_digits,
)

SIX = (1.1, 1.5, 2.0, 3.0, 6.0, 10.0)  # the paper's values of p


@dataclass(frozen=True)
class Preset:
    build: Callable[[], Scene]
    reading: str
    available: Callable[[], bool] = lambda: True


def _scene(**fields: Any) -> Scene:
    """The pages' scenes fast-forward to the limit."""
    return Scene.create(**{"log10_horizon": math.inf} | fields)


def runs(*exponents: float, beta: float | None = None) -> tuple[RunSpec, ...]:
    return tuple(RunSpec(p=p, beta=beta) for p in exponents)


def opening(step_size: float | None = None) -> Scene:
    positives = (0.5, 1.5), (1.3, 1.9), (0, 2.3), (2, 1.4)
    negatives = (-1.1, -1.6), (-0.2, -2.1), (-2.2, -1.2), (-1.5, -2.4)
    data = Points.of(np.array(positives + negatives), np.repeat([1.0, -1.0], 4))
    start = Start(weights=(0.4, -0.3))
    return _scene(data=data, runs=runs(1.1, 2, 10), start=start, step_size=step_size)


def paper_plane(seed: int = 0) -> Scene:
    return _scene(
        data=PaperPlane(seed=seed),
        runs=runs(1.5, 2, 3),
        start=Start(seed=seed),
        step_size=1e-3,
        decay=1e-3,
        steps=10**6,
    )


def single_point() -> Scene:
    return _scene(data=Points(points=((0.5, 1.5, 1),)), runs=runs(1.1, 2, 10))


def spurious_feature() -> Scene:
    data = Points(points=((1, 10, 1), (-1, -10, -1)), features=("true feature", "spurious feature"))
    return _scene(data=data, runs=runs(1.1, 2, 10))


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
    return _scene(data=data, runs=runs(1.1, 2, 10))


def three_classes() -> Scene:
    groups = {
        1: [(0.4, 1.0), (1.0, 2.1), (0.1, 2.3), (0.5, 2.8)],
        -1: [(-1.6, -0.6), (-2.6, -0.8), (-2.2, -1.4), (-2.9, -1.6)],
        2: [(1.9, -1.6), (2.8, -1.5), (2.0, -2.4), (2.9, -2.3)],
    }
    points = [(*place, label) for label, places in groups.items() for place in places]
    data = Points.model_validate({"points": points, "classes": [*"ABC"]})
    return _scene(data=data, runs=runs(1.1, 2, 10), loss="logistic")


def _four_classes(*specs: dict[str, Any], horizon: float) -> Scene:
    """Gaussian points, labelled in turn."""
    X, y = np.random.RandomState(0).normal(size=(16, 16)).round(2), np.arange(16) % 4
    return Scene.of(X, y, runs=specs, loss="logistic", steps=300_000, log10_horizon=horizon)


def muon_race() -> Scene:
    muon = {"method": "muon"}
    return _four_classes(
        muon, muon | {"newton_schulz": 5}, {"method": "adam", "epsilon": 0}, {}, horizon=0
    )


def singular_values() -> Scene:
    return _four_classes({"method": "schatten", "p": 1.2}, {}, {"method": "muon"}, horizon=math.inf)


def digits() -> Scene:
    specs = {"method": "nmd", "p": 1.2}, {"method": "nmd"}, {"method": "sign"}, {"method": "muon"}
    return _scene(data=Digits(), runs=specs, loss="logistic", steps=3000, decay=0)


def paper_sparse(seed: int = 0, beta: float | None = None) -> Scene:
    return _scene(
        data=SparseSample(n=15, d=100, nonzeros=10, seed=seed),
        runs=runs(*SIX, beta=beta),
        start=Start(seed=seed, scale=0.1),
        step_size=1e-4,
        steps=10**6,
    )


def teacher(planted: int | None) -> Scene:
    return _scene(data=TeacherSample(n=40, d=100, planted=planted), runs=runs(1.1, 2, 10))


def one_equation() -> Scene:
    data = TableData.of(np.array([[1.0, 2.0]]), np.array([3.0]), features=("x1", "x2"))
    start = Start(weights=(-1.0, 0.5))
    settings = {"loss": "square", "start": start, "step_size": 0.005}
    return _scene(data=data, runs=runs(1.2, 2, 4), **settings)


def few_equations(planted: int | None) -> Scene:
    data = TeacherSample(n=20, d=60, planted=planted, signs=False)
    return _scene(data=data, runs=runs(1.1, 2, 3), loss="square", steps=10**5)


def network(pattern: str = "xor", n: int = 24, *exponents: float, **settings: Any) -> Scene:
    data = Pattern.model_validate({"pattern": pattern, "n": n})
    specs = [RunSpec(p=p, method="nmd") for p in exponents or (2, 1.1, 3)]
    return Scene.create(data=data, runs=specs, network=settings, log10_horizon=0)


def two_starts() -> Scene:
    specs = [RunSpec(method="nmd", start_scale=scale) for scale in (0.1, 100)]
    return network().edit(runs=specs)


def on_a_network(scene: Scene) -> Scene:
    """The same points."""
    return network().edit(data=scene.data)


def diagonal(alpha: float = 0.1, large_step: float | None = None) -> Scene:
    """Beside its potential, and gradient descent on w itself or else a large step."""
    own = {"method": "diagonal", "alpha": alpha}
    specs = [own, {"method": "hyperbolic", "scale": matching_scale(alpha)}]
    specs.append(own | {"step_size": large_step} if large_step else {})
    data = TeacherSample(n=20, d=60, planted=3, signs=False)
    return _scene(data=data, runs=specs, loss="square")


def diagonal_classifier() -> Scene:
    data = TeacherSample(n=20, d=60, planted=3)
    return _scene(data=data, runs=diagonal().runs, log10_horizon=100)


def race(*specs: dict[str, Any], horizon: float = 0) -> Scene:
    data = TeacherSample(n=20, d=40, planted=3)
    return _scene(data=data, runs=specs, steps=10**5, log10_horizon=horizon)


def adam_by_rows() -> Scene:
    """Each row's entries are equal in size, as in the example of Baek, Song and Yun (2025)."""
    random = np.random.RandomState(0)
    X = random.choice([-1.0, 1.0], (6, 15)) * random.uniform(0.5, 2, (6, 1))
    y = np.resize([1.0, -1.0], 6)
    adam = {"method": "adam", "epsilon": 0, "beta2": 0.95}
    specs = adam, adam | {"order": "cyclic"}, {"method": "nmd"}
    return Scene.of(y[:, None] * X, y, runs=specs, steps=10**6, log10_horizon=0)


def multiplying() -> Scene:
    specs = {"method": "exponentiated"}, {"method": "hyperbolic", "scale": 0.01}, {"p": 2}
    return one_equation().edit(runs=specs, start=Start(weights=(0.01, 0.01)), step_size=None)


def six_optimizers() -> Scene:
    others = ({"method": name} for name in ("md", "nmd", "momentum", "coordinate"))
    return race(*others, {"method": "adam", "epsilon": 0}, {"method": "adam"})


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
    "Three classes": Preset(
        three_classes, "Each class has weights of its own, and the largest score wins."
    ),
}

HIGH = {
    "The paper's data, β = p": Preset(
        paper_sparse, "15 sparse rows in 100 dimensions, at the settings of Tables 2, 6 and 7."
    ),
    "The paper's data, β = 2": Preset(
        lambda: paper_sparse(beta=2), "The same targets at other speeds, as in Tables 3, 8 and 9."
    ),
    "A sparse teacher": Preset(
        lambda: teacher(3), "Only x1, x2 and x3 decide the label. Does p = 1.1 find them?"
    ),
    "A dense teacher": Preset(lambda: teacher(None), "All 100 features count equally."),
    "A diagonal network": Preset(
        diagonal_classifier,
        "Every α leads to the ℓ1 margin in the end, but α = 10 keeps to "
        "gradient descent's weights beyond t = 10¹⁰⁰. Move α.",
    ),
    "Four classes": Preset(
        singular_values, "Schatten p = 1.2 makes the singular values unequal, and Muon equal."
    ),
    "MNIST digits": Preset(
        digits,
        "Each digit's weights as a picture, from 100 images (LeCun et al., 1998).",
        has_digits,
    ),
}
NETWORKS = {
    "XOR": Preset(network, "p = 1.1 keeps a handful of neurons, and p = 3 uses most of them."),
    "Circles": Preset(lambda: network("circles", 30), "Few neurons make a polygon of the circle."),
    "Moons": Preset(lambda: network("moons", 30), "Compare the test errors."),
    "Spiral": Preset(lambda: network("spiral", 50), "Its margin is thin, so fitting takes longer."),
    "A narrow network gets stuck": Preset(
        lambda: network("xor", 24, 2, width=4),
        "Four neurons could fit XOR, but from most seeds they do not. Try others, or more neurons.",
    ),
    "A large start against a small one": Preset(
        two_starts, "From the large start the neurons turn slowly, so its margin lags far behind."
    ),
}
REGRESSION = {
    "One equation, two weights": Preset(one_equation, "Every w on the grey line fits exactly."),
    "A sparse teacher": Preset(
        lambda: few_equations(3), "20 equations in 60 weights, made from x1, x2 and x3 alone."
    ),
    "A dense teacher": Preset(lambda: few_equations(None), "20 equations in 60 weights."),
    "A diagonal network": Preset(
        diagonal, "The network and its potential end at one fit. Move α, from ℓ1 to ℓ2."
    ),
    "A diagonal network with a large step": Preset(
        lambda: diagonal(0.3, large_step=0.35),
        "The large step fits the data too, but leaves the target.",
    ),
    "Multiplicative updates": Preset(
        multiplying, "Large weights grow fastest, so both lean on w2 more than p = 2 does."
    ),
}
COMPARE = {
    "Six optimizers": Preset(six_optimizers, "Three of them share the ℓ2 target, at three speeds."),
    "Muon, Adam and gradient descent": Preset(
        muon_race,
        "On these four classes, exact Muon reaches the spectral margin. With five Newton–Schulz "
        "steps, as it is used in practice, it stalls short of that.",
    ),
    "Adam and its ε": Preset(
        lambda: race(
            {"method": "sign"}, *({"method": "adam", "epsilon": e} for e in (0, 1e-30, 1e-8, 1e-2))
        ),
        "Each leaves the path of ε = 0 when the gradient falls below its ε.",
    ),
    "Adam, one row at a time": Preset(
        adam_by_rows, "The same Adam ends near the ℓ2 margin on single rows. See the matrix."
    ),
    "Steepest descent in four norms": Preset(
        lambda: race(
            {"method": "coordinate"},
            *({"method": "steepest", "p": p} for p in (1.5, 3)),
            {"method": "sign"},
        ),
        "The matrix should show one 100 in each row.",
    ),
    "Four potentials": Preset(
        lambda: race(
            *({"method": name} for name in ("md", "mahalanobis", "hyperbolic", "cosh")),
            horizon=math.inf,
        ),
        "All are plain MD, so they need the fast-forward.",
    ),
}
