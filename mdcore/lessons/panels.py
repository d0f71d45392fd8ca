"""The panels that a lesson's step can show, by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdcore.deep.comparison import recorded_studies
from mdcore.figures import compare, deep, high, plane
from mdcore.figures.chart import Axis, Chart, Line
from mdcore.figures.curves import Curves
from mdcore.figures.payload import Panel, Stage
from mdcore.figures.stage import chart_panel, readings, stage, still
from mdcore.figures.style import NEUTRAL, TARGET_DASH, Pen, numbers, pens
from mdcore.lessons.facts import normal_of
from mdcore.scenes.results import Results

_OWN = Pen("Your line", "#5b6ee8")


def _still_board(results: Results, targets: bool) -> Panel:
    board = plane.board(results)
    shapes = [shape for shape in board["shapes"] if targets and "rows" not in shape]
    return board | {"shapes": shapes, "moves": False, "showsTargets": targets}


def _path(results: Results, dual: bool) -> Panel:
    """The exact steps, each marked, in w or in z."""
    shapes, seen, letter = [], [np.zeros((1, 2))], "z" if dual else "w"
    drawn = zip(results.runs, results.frames, pens(results.scene.runs), strict=False)
    for k, (run, frame, pen) in enumerate(drawn):
        path = (run.potential.mirror(frame["weights"]) if dual else frame["weights"])[:, :2]
        exact = path[frame["phase"] == "exact"]
        shapes.append(plane.shape("trail", pen, k, pen.label, rows=numbers(path), width=2.2))
        shapes.append(plane.shape("rings", pen, k, points=numbers(exact[:11]), radius=3))
        seen.append(exact)
    return {
        "kind": "plane",
        "name": "dual" if dual else "primal",
        "title": "Dual: z = ∇ψ(w)" if dual else "Primal: the weights w",
        "reading": f"The path of {letter}. Rings mark the start and the first ten steps.",
        "axes": (f"{letter}1", f"{letter}2"),
        "extent": plane.extent(np.vstack(seen)),
        "shapes": shapes,
        "span": 6,
    }


def _tangent(results: Results) -> Panel:
    """ψ along the line from the first run's start through its last exact step."""
    lines = []
    for run, pen in zip(results.runs[:1], pens(results.scene.runs), strict=False):
        if rule := run.rule.power:
            move = run.path[run.trace.step <= run.steps][-1] - run.w0
            s = np.linspace(-0.5, 1.25, 71)
            height = rule.psi.value(run.w0 + s[:, None] * move)
            tangent = rule.psi.value(run.w0) + s * (rule.psi.mirror(run.w0) @ move)
            ends = np.array([np.interp(1, s, tangent), np.interp(1, s, height)])
            gap = Pen(f"the gap, {ends[1] - ends[0]:.3g}", _OWN.color, mark="gap")
            lines = [
                Line(Pen("ψ", pen.color, mark="ψ"), s, height),
                Line(Pen("the tangent at w₀", NEUTRAL, TARGET_DASH, "tangent"), s, tangent),
                Line(gap, np.ones(9), np.linspace(ends[0], ends[1], 9)),
            ]
    x = Axis("along the line from w₀ to w", ticks={0: "w₀", 1: "w"})
    reading = "The upright gap between ψ and its tangent at w₀ is the Bregman divergence D(w, w₀)."
    chart = Chart("tangent", "The gap to a tangent", reading, x, Axis("ψ"), lines)
    return chart_panel(chart, 12) | {"height": 360, "timeless": True, "moves": False}


def _histograms() -> list[Panel]:
    study = recorded_studies()[0]
    return [
        chart_panel(deep.histogram(column, seeds[0].epochs[-1].weights, False, seeds[0].start), 6)
        | {"timeless": True}
        for column, seeds in study.by_column("small").items()
        if column.p in (1.1, 2, 3, 10)
    ]


def _curve(name: str) -> Callable[[Results], list[Panel]]:
    return lambda results: [chart_panel(getattr(Curves(results), name)(), 6)]


PANELS: dict[str, Callable[[Results], list[Panel]]] = {
    "points": lambda results: [_still_board(results, targets=False)],
    "target": lambda results: [_still_board(results, targets=True)],
    "board": lambda results: [plane.board(results)],
    "weight_space": lambda results: [plane.weight_space(results)],
    "primal": lambda results: [_path(results, dual=False)],
    "dual": lambda results: [_path(results, dual=True)],
    "tangent": lambda results: [_tangent(results)],
    "weights": lambda results: [high.weights(results)],
    "runs": lambda results: [readings(results)],
    **{name: _curve(name) for name in ("bregman", "margin", "norm", "loss")},
    "race": compare.race,
    "matrix": lambda results: [compare.matrix(results)],
    "histograms": lambda results: _histograms(),
}
PLANE_ONLY = ("points", "target", "board", "weight_space", "primal", "dual")
WITHOUT_SCENE = ("histograms",)


def without_scene() -> Stage:
    return still(_histograms())


def lesson_stage(results: Results, show: Sequence[str], editable: bool, line: Any = None) -> Stage:
    """`line` holds the weights of the visitor's own line, if they draw one."""
    panels = [panel for name in show for panel in PANELS[name](results)]
    for board in (panel for panel in panels if panel["name"] == "board"):
        if line is not None or not editable:
            board |= {"name": "fixed-board", "mostPoints": None}
        if line is not None:
            own = plane.shape("line", _OWN, None, _OWN.label, line=[*line[:2], 0], width=3)
            reading = "Drag across the board to turn your line."
            shapes = [*board["shapes"], own | {"mark": "yours", "sides": True}]
            board |= {"name": "own-line", "aim": True, "shapes": shapes, "reading": reading}
    figures = stage(results, panels)
    # The explanation says the rest. The only remedy that keeps a lesson's point is a smaller step.
    messages = [
        message if results.solvable else message | {"remedy": None}
        for message in figures["messages"]
        if message["level"] == "warning"
    ]
    figures |= {"lesson": True, "messages": messages}
    return figures if any(p.get("moves", True) for p in panels) else figures | {"timeline": None}


@dataclass(frozen=True)
class LessonStage:
    """Draws one step. `angle` is that of the visitor's own line, in degrees."""

    show: tuple[str, ...]
    editable: bool
    angle: float | None

    def __call__(self, results: Results) -> Stage:
        problem, angle = results.scene.problem, self.angle
        line = normal_of(angle, problem.rows) if problem and angle is not None else None
        return lesson_stage(results, self.show, self.editable, line)
