"""The panels that a lesson's step can show, by name."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from mdcore._util.notation import plural
from mdcore.deep.comparison import recorded_studies
from mdcore.figures import classes, compare, deep, high, networks, plane, regression
from mdcore.figures.chart import Axis, Chart, Line
from mdcore.figures.curves import Curves
from mdcore.figures.payload import Panel, Shape, Stage
from mdcore.figures.stage import chart_panel, readings, stage, still
from mdcore.figures.style import NEUTRAL, TARGET_DASH, Pen, numbers, pens
from mdcore.lessons.facts import normal_of
from mdcore.objectives.problem import Problem
from mdcore.scenes.results import Results
from mdcore.scenes.scene import Scene

Panels: TypeAlias = dict[str, Callable[[Results], list[Panel]]]
_OWN = Pen("Your line", "#5b6ee8")


def _still_board(results: Results, targets: bool) -> Panel:
    shapes = plane.targets(results.scene, [*map(results.target, results.runs)]) if targets else []
    return plane.board_with(results, shapes) | {"moves": False, "showsTargets": targets}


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


def _own(build: Callable[[Results], list[Panel]], *names: str) -> Panels:
    """Some of the panels of a page, by their names there."""

    def pick(name: str, results: Results) -> list[Panel]:
        found = [panel for panel in build(results) if panel["name"] == name.replace("_", "-")]
        return [panel | {"span": 6} if panel["kind"] == "chart" else panel for panel in found]

    return {name: partial(pick, name) for name in names}


_POINTS: Panels = {"points": lambda results: [_still_board(results, targets=False)]}
_LINEAR: Panels = _POINTS | {
    "target": lambda results: [_still_board(results, targets=True)],
    "board": lambda results: [plane.board(results)],
    "weights": lambda results: [high.weights(results)],
    "runs": lambda results: [readings(results)],
    **{name: _curve(name) for name in ("bregman", "margin", "norm", "loss")},
    "race": compare.race,
    "matrix": lambda results: [compare.matrix(results)],
}
_OF_ONE_VECTOR: Panels = {
    "primal": lambda results: [_path(results, dual=False)],
    "dual": lambda results: [_path(results, dual=True)],
    "tangent": lambda results: [_tangent(results)],
}
WITHOUT_SCENE: Panels = {"histograms": lambda results: _histograms()}
PLANE_ONLY = ("points", "target", "board", "weight_space", "primal", "dual")


def panels_of(scene: Scene) -> Panels:
    """Those that this kind of scene has."""
    if scene.network:
        names = "board", "neurons", "sizes", "runs", "margin", "test", "loss"
        own = _POINTS | _own(networks.panels, *names)
    elif scene.regression:
        kept = "weight_space", "weights", "runs", "bregman", "distance", "loss"
        own = _own(regression.panels, *kept)
    elif scene.multiclass:
        own = _LINEAR | {
            "weight_space": lambda results: [classes.weight_space(results)],
            "singular_values": lambda results: [classes.singular_values(results)],
        }
    else:
        space: Panels = {"weight_space": lambda results: [plane.weight_space(results)]}
        own = _LINEAR | space | _OF_ONE_VECTOR
    return own | WITHOUT_SCENE


def without_scene() -> Stage:
    return still(_histograms()) | {"lesson": True}


def _line(angle: float, problem: Problem, pen: Pen, width: float) -> Shape:
    line = [*normal_of(angle, problem.rows)[:2], 0]
    return plane.shape("line", pen, None, pen.label, line=line, width=width)


@dataclass(frozen=True)
class LessonStage:
    """Draws one step. Lines are given by their angles, in degrees."""

    show: tuple[str, ...]
    editable: bool = False
    angle: float | None = None  # of the visitor's own line
    turning: bool = True  # whether they may still turn it
    others: tuple[int, ...] = ()  # the lines of a class

    @property
    def norms(self) -> Sequence[float]:
        """The further targets that it needs."""
        return compare.NORMS if {"race", "matrix"} & {*self.show} else ()

    def __call__(self, results: Results) -> Stage:
        known = panels_of(results.scene)
        panels = [panel for name in self.show for panel in known[name](results)]
        for board in (panel for panel in panels if panel["name"] == "board"):
            if not self.editable or self.angle is not None:
                board |= {"name": "fixed-board", "mostPoints": None}
            if results.scene.problem:
                self._add_lines(board, results.scene.problem)
        figures = stage(results, panels)
        # The explanation says the rest, and only a smaller step keeps a lesson's point.
        messages = [
            message if results.solvable else message | {"remedy": None}
            for message in figures["messages"]
            if message["level"] == "warning"
        ]
        figures |= {"lesson": True, "messages": messages}
        moves = any(panel.get("moves", True) for panel in panels)
        return figures if moves else figures | {"timeline": None}

    def _add_lines(self, board: Panel, problem: Problem) -> None:
        counts = Counter(self.others)
        board["shapes"][:0] = [
            _line(angle, problem, Pen(f"{plural(count, 'line')} at {angle}°", NEUTRAL), width)
            for angle, count in counts.items()
            for width in [0.7 + 1.5 * count / max(counts.values())]
        ]
        if counts:
            board["reading"] = f"Grey: the room's {plural(len(self.others), 'line')}."
        if self.angle is not None:
            own = _line(self.angle, problem, _OWN, 3) | {"mark": "yours", "sides": True}
            board["shapes"].append(own)
            if self.turning:
                reading = f"{board['reading']} Drag or tap on the board to turn your line.".strip()
                board |= {"name": "own-line", "aim": True, "reading": reading}
