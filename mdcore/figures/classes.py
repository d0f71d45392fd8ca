"""Pictures of the weights of many classes."""

import base64
import io
from dataclasses import replace

import numpy as np
from PIL import Image

from mdcore._util.checks import Array
from mdcore._util.notation import shortened
from mdcore.figures.high import lanes
from mdcore.figures.payload import Panel, Shape, Strip
from mdcore.figures.plane import extent, shape
from mdcore.figures.style import numbers, pens
from mdcore.geometry.lp import divide
from mdcore.scenes.results import Results
from mdcore.scenes.sources import DIGIT_SIDE

_MOST_IMAGES = 14  # of a run, in time
_SHADES = 15  # for each sign
_BLUE, _ORANGE = (59, 143, 224), (242, 132, 38)


def _directions(results: Results) -> tuple[list[Array], list[Array | None]]:
    """Each run's path and target as matrices of norm 1."""
    shaped = results.scene.data.model.weights
    goals = [None if (goal := results.goal(run)) is None else shaped(goal) for run in results.runs]
    return [shaped(divide(f["weights"], f["norm"][:, None])) for f in results.frames], goals


def singular_values(results: Results) -> Panel:
    scene, (paths, goals) = results.scene, _directions(results)
    count = min(len(scene.class_names), len(scene.feature_names))
    names = [f"σ{j + 1}" for j in range(count)]
    moving = [np.linalg.svdvals(np.nan_to_num(path)) for path in paths]
    marks = [None if goal is None else np.linalg.svdvals(goal) for goal in goals]
    panel = lanes(
        "singular", results, moving, marks, np.arange(count), names, [*enumerate(names, 1)]
    )
    reading = (
        "Of W/‖W‖. Marks: the target's. The spectral norm makes them equal, and the nuclear norm "
        "few. Adding the same weights to every class changes nothing, so k classes need k − 1."
    )
    return panel | {"title": "Singular values", "reading": reading, "axes": ("largest first", "")}


def weight_space(results: Results) -> Panel:
    """For the board: each class's two weights."""
    scene, shapes, seen = results.scene, list[Shape](), [np.zeros((1, 2))]
    for k, (pen, path, goal) in enumerate(
        zip(pens(scene.runs), *_directions(results), strict=False)
    ):
        for c, name in enumerate(scene.class_names):
            named, tip = replace(pen, mark=shortened(name, 12)), f"class {name}, {pen.label}"
            shapes.append(
                shape(
                    "trail", named, k, f"Path of {tip}", rows=numbers(path[:, c, :2], 4), width=2.2
                )
            )
            if goal is not None:
                shapes.append(
                    shape(
                        "rings",
                        pen,
                        k,
                        f"Target of {tip}",
                        points=numbers(goal[c : c + 1, :2]),
                        radius=7,
                    )
                )
                seen.append(goal[c : c + 1, :2])
        seen.append(path[..., :2].reshape(-1, 2))
    corners = np.nan_to_num(np.vstack(seen))
    return {
        "kind": "plane",
        "name": "weight-space",
        "title": "Each class's weights",
        "reading": "The rows of W/‖W‖, each named by its class. Rings: the target's. A point "
        "belongs to the class whose weights give it the largest score.",
        "axes": ("w1", "w2"),
        "extent": extent(corners, 0.12) if np.ptp(corners) else [-1, 1, -1, 1],
        "shapes": shapes,
    }


def _image(W: Array) -> str:
    """The classes side by side. Zero is transparent, so that it suits both themes."""
    tiles = np.pad(W.reshape(-1, DIGIT_SIDE, DIGIT_SIDE), ((0, 0), (0, 0), (1, 1)))
    top = max(np.quantile(np.abs(W), 0.995), np.abs(W).max() / 4)
    shades = (_SHADES * divide(np.hstack([*tiles]), top).clip(-1, 1)).round() + _SHADES
    image = Image.fromarray(np.nan_to_num(shades, nan=_SHADES).astype(np.uint8))
    image.putpalette([*_ORANGE * _SHADES, *_BLUE * (_SHADES + 1)])
    opacities = bytes(255 * abs(shade) // _SHADES for shade in range(-_SHADES, _SHADES + 1))
    image.save(file := io.BytesIO(), "png", transparency=opacities)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def pictures(results: Results) -> Panel:
    """For images of digits."""
    strips: list[Strip] = []
    drawn = zip(pens(results.scene.runs), *_directions(results), strict=False)
    for k, (pen, path, goal) in enumerate(drawn):
        rows = np.unique(np.linspace(0, len(path) - 1, _MOST_IMAGES).astype(int)).tolist()
        strips.append(
            {"label": pen.label, "run": k, "rows": rows, "images": [_image(path[r]) for r in rows]}
        )
        if goal is not None:
            strips.append(
                {"label": "its target", "run": None, "rows": [0], "images": [_image(goal)]}
            )
    return {
        "kind": "pictures",
        "name": "pictures",
        "title": "Each class's weights",
        "reading": "Ink on a blue pixel speaks for that digit, and on an orange one against it. "
        "Each row has its own scale.",
        "columns": [*results.scene.class_names],
        "strips": strips,
        "span": 12,
    }
