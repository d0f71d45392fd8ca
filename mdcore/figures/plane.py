"""The two pictures of a scene in the plane: the board, and the space of weights."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from mdcore._util.checks import Array
from mdcore.figures.payload import Geometry, Panel, Shape, ShapeKind
from mdcore.figures.style import GUIDE_DASH, NEUTRAL, TARGET_DASH, Pen, numbers, pens
from mdcore.geometry.lp import divide, norm, unit
from mdcore.geometry.norm import Norm
from mdcore.geometry.quadratic import Quadratic
from mdcore.scenes.results import Results
from mdcore.scenes.scene import Scene
from mdcore.scenes.sources import BOARD_LABELS, MOST_POINTS
from mdcore.solvers.certificates import Target

_MOST_RINGS = 60


def shape(
    kind: ShapeKind, pen: Pen, run: int | None, tip: str = "", **more: Unpack[Geometry]
) -> Shape:
    made: Shape = {"kind": kind, "color": pen.color, "dash": pen.dash, "run": run, "tip": tip}
    made.update(more)  # type: ignore[typeddict-item]
    return made | {"mark": pen.mark} if kind in ("line", "regions", "network", "trail") else made


def boundary(k: int, pen: Pen, moving: Array) -> Shape:
    """Run k's boundary at each row."""
    rows = numbers(unit(moving, math.inf))
    return shape("line", pen, k, f"Boundary of {pen.label}", rows=rows, width=2.5)


def target_line(k: int, pen: Pen, line: Array) -> Shape:
    dashed, tip = replace(pen, dash=TARGET_DASH, mark=""), f"Target of {pen.label}"
    return shape("line", dashed, k, tip, line=numbers(line, 8), width=1.5)


def targets(scene: Scene, solved: Sequence[Target | None]) -> list[Shape]:
    """Each run's target on the board, with its margin and support points."""
    shapes: list[Shape] = []
    for k, (pen, target) in enumerate(zip(pens(scene.runs), solved, strict=False)):
        if not (target and scene.problem):
            continue
        line = target_line(k, pen, _as_lines(target.direction).ravel())
        shapes.append(_for_classes(scene, line))
        if not scene.multiclass:
            shapes.append(shape("band", pen, k, line=line["line"], margin=target.margin, solo=True))
        support = numbers(scene.problem.X[target.support[:_MOST_RINGS], :2], 9)
        shapes.append(shape("rings", pen, k, points=support, radius=11, solo=True))
    return [part | {"target": True} for part in shapes]


def _for_classes(scene: Scene, line: Shape) -> Shape:
    """Many classes have regions in place of a line."""
    labels = [BOARD_LABELS[place] for place in scene.data.present]
    return line | {"kind": "regions", "labels": labels} if scene.multiclass else line


def _as_lines(weights: Array) -> Array:
    """With no intercept, c is 0."""
    return np.concatenate([weights, np.zeros((*weights.shape[:-1], 3 - weights.shape[-1]))], -1)


def scaled_to_margin(path: Array, worst: Array) -> Array:
    """The path until its smallest margin, `worst`, reaches 1, and scaled back to that after."""
    return path / np.maximum(worst, 1)[:, None]


def shown_rows(results: Results, n: int) -> Any:
    """All rows, or an even selection of a large table together with its support points."""
    if n <= MOST_POINTS:
        return np.arange(n)
    supports = [target.support[:_MOST_RINGS] for target in results.targets.values()]
    return np.unique(np.concatenate([np.linspace(0, n - 1, MOST_POINTS).astype(int), *supports]))


def extent(points: Array, room: float = 0.16) -> list[float]:
    """Left, right, bottom and top of a view that holds the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    pad = room * (float((high - low).max()) or float(np.abs(high).max()) or 1.0)
    return [float(v) for v in (low[0] - pad, high[0] + pad, low[1] - pad, high[1] + pad)]


def board(results: Results) -> Panel:
    scene = results.scene
    shapes: list[Shape] = []
    for k, (pen, frame) in enumerate(zip(pens(scene.runs), results.frames, strict=False)):
        moving = _as_lines(scene.data.model.weights(frame["weights"]))
        line = boundary(k, pen, moving.reshape(len(moving), -1))
        shapes.append(_for_classes(scene, line) | {"sides": True})
    shapes += targets(scene, [*map(results.target, results.runs)])
    return board_with(results, shapes)


def board_with(results: Results, shapes: list[Shape]) -> Panel:
    scene = results.scene
    X, y = scene.data.on_the_board()
    rows = shown_rows(results, len(X))
    corners = X if scene.intercept else np.vstack([X, [0.0, 0.0]])
    reading = ""
    if len(rows) < len(X):
        reading = f"{len(rows):,} of {len(X):,} points are drawn, and they cannot be edited."
    return {
        "kind": "plane",
        "name": "board",
        "title": "The board",
        "reading": reading,
        "axes": scene.data.feature_names,
        "extent": extent(corners) if len(X) and np.ptp(corners) else [-3, 3, -3, 3],
        "shapes": shapes,
        "points": np.column_stack([X, y])[rows].tolist(),
        "classes": scene.data.class_names,
        "editable": len(rows) == len(X),
        "mostPoints": MOST_POINTS,
        "showsTargets": True,
        "keyed": True,
    }


def weight_space(results: Results) -> Panel:
    scene = results.scene
    drawn = list(zip(results.runs, results.frames, pens(scene.runs), strict=False))
    shapes: list[Shape] = []
    seen = [np.zeros((1, 2))]
    for k, (run, frame, pen) in enumerate(drawn):
        path = scaled_to_margin(frame["weights"], frame["margin"] * frame["norm"])[:, :2]
        if target := results.target(run):
            best = target.direction / target.margin
            ball = _ball(run.norm, best)
            if scene.intercept or not any(old["kind"] == "polygon" for old in shapes):
                region = numbers(_feasible(run.problem.rows, best, 200 * np.abs(ball).max()), 8)
                tint, owner = (pen, k) if scene.intercept else (Pen("", NEUTRAL), None)
                shapes.append(shape("polygon", tint, owner, points=region, fill=0.16, width=0.75))
            dashed, name = Pen(pen.label, pen.color, TARGET_DASH), run.norm.name
            tip = f"Target of {pen.label}: w = ({', '.join(f'{v:.6g}' for v in best)})"
            shapes += [
                shape("polygon", dashed, k, f"The {name} ball", points=numbers(ball, 5), width=1.5),
                shape("rings", pen, k, tip, points=numbers([best[:2]]), radius=7),
            ]
            reach = 2.2 * np.abs(ball).max()
            seen += [ball, 1.45 * best[None, :2], np.clip(path, -reach, reach)]
        else:
            seen.append(path)
        if found := results.paths.get(run.norm):
            points = numbers(
                scaled_to_margin(found.path, run.problem.measure(found.path)[1])[:, :2]
            )
            dotted, tip = Pen(pen.label, pen.color, GUIDE_DASH), "The regularization path"
            shapes.append(shape("path", dotted, k, tip, points=points, width=2.2))
        shapes.append(shape("trail", pen, k, f"Path of {pen.label}", rows=numbers(path), width=2.2))
    reading = (
        "Grey: all w with margin 1 or more. Each p's ball, dashed, touches it at the target. "
        "A path that would enter it is scaled back to its edge."
    )
    if scene.loss == "polynomial":
        reading = reading.replace(
            "touches it at the target", "passes through its target, and cuts into it"
        )
    reading += " Dotted: the least loss for each norm." * bool(results.paths)
    if scene.intercept:
        reading += " Ball and region are sliced at the target's intercept."
    corners = np.vstack(seen)
    return {
        "kind": "plane",
        "name": "weight-space",
        "title": "Weight space",
        "reading": reading
        if any(map(results.target, results.runs))
        else "The path of w. There is no target to mark.",
        "axes": ("w1", "w2"),
        "extent": extent(corners, 0.06) if np.ptp(corners) else [-1, 1, -1, 1],
        "shapes": shapes,
    }


def _ball(measure: Norm, best: Array) -> Array:
    """The outline of the norm's ball through `best`, in the plane of its first two weights."""
    if (lp := measure.lp) is None:
        return _along_rays(measure, best)
    centre = np.zeros(2)
    if lp.root is not None:  # A slice of an ellipsoid is an ellipse about another centre.
        P = lp.root.T @ lp.root
        centre -= np.linalg.solve(P[:2, :2], P[:2, 2:] @ best[2:])
        lp = Quadratic.of(P[:2, :2]).lp
    reach = lp.forward(best[:2] - centre)
    angles = np.append(
        np.linspace(0, 2 * np.pi, 160, endpoint=False), math.atan2(reach[1], reach[0])
    )
    angles = np.sort(angles % (2 * np.pi))
    radius = float(norm(reach, lp.p)) or 1e-3 * float(norm(best, 2))
    edge = radius * unit(np.column_stack([np.cos(angles), np.sin(angles)]), lp.p)
    return centre + lp.back(edge)


def _along_rays(measure: Norm, best: Array) -> Array:
    """The same for any norm, where the slice holds its origin."""

    def inside(points: Array) -> Any:
        return measure(np.hstack([points, np.tile(best[2:], (len(points), 1))])) < measure(best)

    return outline(inside, np.zeros(2), float(norm(best, 2)))


def outline(inside: Callable[[Array], Any], centre: Array, size: float) -> Array:
    """The edge of a convex set, by bisection along rays from a point in it."""
    angles = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    rays = size * np.column_stack([np.cos(angles), np.sin(angles)])
    low, high = np.zeros((240, 1)), np.full((240, 1), 100.0)
    with np.errstate(all="ignore"):
        for _ in range(22):
            middle = (low + high) / 2
            within = inside(centre + middle * rays)[:, None]
            low, high = np.where(within, middle, low), np.where(within, high, middle)
    return centre + low * rays


def _feasible(rows: Array, best: Array, reach: float) -> Array:
    """The corners of {w: aᵢ·w ≥ 1} inside a large square, with any intercept held at `best`'s."""
    normals, levels = rows[:, :2], 1 - rows[:, 2:] @ best[2:]
    lengths = norm(normals, 2)
    corners = reach * np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
    for _ in range(200):
        slack = divide(corners @ normals.T - levels, lengths)
        if not len(corners) or slack.min() > -1e-9 * reach:
            break
        side = slack[:, slack.min(axis=0).argmin()]
        kept = []
        for i in range(len(corners)):
            if side[i - 1] * side[i] < 0:
                share = side[i - 1] / (side[i - 1] - side[i])
                kept.append(corners[i - 1] + share * (corners[i] - corners[i - 1]))
            if side[i] >= 0:
                kept.append(corners[i])
        corners = np.array(kept).reshape(-1, 2)
    return corners
