"""Pictures of a scene with many features: its weights, a projection, and the table of norms."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mdcore._util.checks import Array
from mdcore._util.notation import shortened
from mdcore.figures import leaning
from mdcore.figures.payload import Panel, Row, Shape
from mdcore.figures.plane import boundary, extent, shape, shown_rows, target_line
from mdcore.figures.stage import table_panel
from mdcore.figures.style import NEUTRAL, Pen, norm_name, numbers, pens
from mdcore.geometry.lp import divide, norm, unit
from mdcore.ranking import heaviest_first
from mdcore.scenes.results import Results
from mdcore.scenes.scene import Scene
from mdcore.solvers.rescaled import NORMS, rescaled_norms

MOST_BARS = 100
_LANE = 220  # A lane's height, in the units in which its largest target is 100.
_NAMED_TICKS = 8


def weights(results: Results) -> Panel:
    """One lane for each run: bars for its weights, and marks for its target's."""
    scene, directions = results.scene, not results.scene.regression
    goals = [results.goal(run) for run in results.runs]
    paths = [
        divide(frame["weights"], frame["norm"][:, None]) if directions else frame["weights"]
        for frame in results.frames
    ]
    answers, names = [w for *_, w in leaning.answers(results)], scene.weight_names
    named: list[tuple[float, str]] | None
    if scene.multiclass:
        shown, named = _by_class(scene, answers)
        across = "each class's features"
    else:
        shown = _heaviest(answers, scene.dimension)[:MOST_BARS]
        heights = [unit(end, np.inf) for end in _ends(paths, goals)]
        total = np.reshape(heights, (-1, scene.dimension)).sum(axis=0)
        shown = shown[np.argsort(-total[shown], kind="stable")]
        named = [(place, shortened(names[j], 12)) for place, j in enumerate(shown, start=1)]
        named = named if len(shown) <= _NAMED_TICKS else None
        across = "features, sorted by the targets' weights"
    reading = "Bars: W/‖W‖." if scene.multiclass else "Bars: w/‖w‖ₚ." if directions else "Bars: w."
    reading += " Marks: the target. Each lane has its own scale."
    if len(shown) < scene.dimension:
        reading += f" These are the {len(shown)} largest of {scene.dimension:,} weights."
    panel = lanes("weights", results, paths, goals, shown, names, named)
    return panel | {"title": "The weights", "reading": reading, "axes": (across, "")}


def _ends(paths: Sequence[Array], goals: Sequence[Array | None]) -> list[Array]:
    return [path[-1] if goal is None else goal for path, goal in zip(paths, goals, strict=True)]


def _by_class(
    scene: Scene, answers: list[Array]
) -> tuple[NDArray[np.intp], list[tuple[float, str]]]:
    """The same features for each class in turn, and a tick in the middle of each class."""
    k, d = len(scene.class_names), len(scene.feature_names)
    features = _heaviest([np.abs(w).reshape(k, d).sum(axis=0) for w in answers], d)
    features = np.sort(features[: MOST_BARS // k])
    ticks = [
        ((c + 0.5) * len(features) + 0.5, shortened(name, 12))
        for c, name in enumerate(scene.class_names)
    ]
    return np.add.outer(d * np.arange(k), features).ravel(), ticks


def lanes(
    name: str,
    results: Results,
    paths: Sequence[Array],
    goals: Sequence[Array | None],
    shown: NDArray[np.intp],
    names: Sequence[str],
    ticks: list[tuple[float, str]] | None,
) -> Panel:
    """The `shown` entries of each run's path as bars, and those of its goal as marks."""
    tips = [f"{place}. {names[j]}" for place, j in enumerate(shown, start=1)]
    shapes: list[Shape] = []
    heads = []
    drawn = zip(pens(results.scene.runs), paths, _ends(paths, goals), strict=False)
    for k, (pen, path, end) in enumerate(drawn):
        base, top = -k * _LANE, norm(end, np.inf)
        bars = np.clip(divide(100 * path[:, shown], top), -_LANE / 2, _LANE / 2).round().astype(int)
        solid = Pen(pen.label, pen.color)
        shapes.append(shape("bars", solid, k, rows=bars.tolist(), base=base, fill=0.75, width=0))
        heads.append((base, pen.mark))
        if goals[k] is not None:
            marks = numbers(base + divide(100 * end[shown], top), 5)
            shapes.append(shape("marks", Pen("", ""), k, heights=marks, width=1.5))
            tips = [
                f"{tip}\ntarget of {pen.label}: {v:.4g}"
                for tip, v in zip(tips, end[shown], strict=True)
            ]
    shapes += [
        shape("column", Pen("", NEUTRAL), None, tip, at=j + 1, width=0)
        for j, tip in enumerate(tips)
    ]
    return {
        "kind": "plane",
        "name": name,
        "extent": [0.3, len(shown) + 0.7, -_LANE * (max(len(heads), 1) - 0.5), _LANE / 2],
        "ticks": [ticks, heads],
        "stretch": True,
        "hover": "Hover for names and values.",
        "shapes": shapes,
    }


def _heaviest(vectors: list[Array], dimension: int) -> NDArray[np.intp]:
    """Each vector's first few features, and then those with the largest share of any."""
    shares = unit(np.abs(vectors).reshape(-1, dimension), 1)
    claims = shares.max(axis=0, initial=0)
    for share in shares:
        claims[heaviest_first(share)[: leaning.NAMED]] = np.inf
    return heaviest_first(claims)


def projection(results: Results) -> Panel:
    """The plane of the targets' mean direction and of one in which targets and points differ."""
    scene, problem = results.scene, results.scene.problem
    panel: Panel = {
        "kind": "plane",
        "name": "projection",
        "title": "A plane through the data",
        "reading": "Lines show where each boundary cuts this plane. Points are shadows cast onto "
        "it, so one can lie on the wrong side here and on the right side in full.",
        "axes": ("along the targets' mean direction", "where targets and points differ"),
        "classes": scene.data.class_names,
        "keyed": True,
    }
    if problem is None or not results.runs:
        return panel | {"extent": [-1, 1, -1, 1], "shapes": []}
    goals = [results.goal(run) for run in results.runs]
    ends = [run.weights if g is None else g for run, g in zip(results.runs, goals, strict=True)]
    rows = shown_rows(results, problem.n)
    X = problem.X[rows]
    axes = plane_through(unit(ends, 2), X)
    if all(goal is None for goal in goals):
        panel["axes"] = ("along the runs' mean direction", "where runs and points differ")

    def cut(w: Array) -> Array:
        return np.pad(w @ axes.T, [*[(0, 0)] * (w.ndim - 1), (0, 1)])

    shapes: list[Shape] = []
    for k, (pen, frame, goal) in enumerate(
        zip(pens(scene.runs), results.frames, goals, strict=False)
    ):
        shapes.append(boundary(k, pen, cut(frame["weights"])))
        if goal is not None:
            shapes.append(target_line(k, pen, cut(goal)))
    shadows = X @ axes.T
    if len(rows) < problem.n:
        panel["reading"] += f" {len(rows):,} of {problem.n:,} points are drawn."
    return panel | {
        "extent": extent(np.vstack([shadows, [0.0, 0.0]])),
        "shapes": shapes,
        "points": numbers(np.column_stack([shadows, problem.y[rows]])),
    }


def plane_through(directions: Array, X: Array) -> Array:
    """Two orthonormal rows: the directions' mean, and a blend of two principal axes beside it.

    The directions' axis alone would pile all support points onto two spots, since every target
    gives them equal margins. The points' axis alone would hide how the targets differ.
    """
    first = unit(directions.mean(axis=0), 2)

    def principal(rows: Array) -> Array:
        rest = unit(rows, 2) - np.outer(unit(rows, 2) @ first, first)
        _, sizes, axes = np.linalg.svd(rest, full_matrices=False)
        return axes[0] * (sizes[0] > 1e-4) * np.sign(axes[0, np.abs(axes[0]).argmax()])

    apart, spread = principal(directions), principal(X[:: max(1, len(X) // 20)])
    return np.array([first, unit(apart + np.copysign(1, apart @ spread) * spread, 2)])


def norm_table(results: Results) -> Panel:
    rows: list[Row] = []
    for k, frame in enumerate(results.frames):
        sizes = rescaled_norms(frame["weights"], frame["margin"] * frame["norm"])
        rows.append({"run": k, "cells": numbers(sizes.T, 4), "competes": True})
    best = [1 / results.targets[p].margin if p in results.targets else np.nan for p in NORMS]
    if rows:
        rows.append({"label": "Solved optimum", "cells": numbers(best, 4)})
    reading = (
        "Each column's smallest is marked. In the limit every p is smallest in its own norm and "
        "meets the optimum; move the scrubber to see how late. A dash: w does not separate yet."
    )
    title = "Norms after rescaling to margin 1"
    return table_panel("norms", title, reading, [norm_name(p) for p in NORMS], rows)
