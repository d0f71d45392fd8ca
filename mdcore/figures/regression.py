"""The stage of a regression scene."""

import math
from typing import Any

import numpy as np

from mdcore._util.checks import Array
from mdcore.figures import high
from mdcore.figures.chart import Axis
from mdcore.figures.curves import Curves
from mdcore.figures.payload import Panel, Row, Shape, Stage
from mdcore.figures.plane import extent, outline, shape
from mdcore.figures.stage import chart_panel, stage, table_panel
from mdcore.figures.style import NEUTRAL, TARGET_DASH, Pen, numbers, pens
from mdcore.geometry.lp import divide, norm
from mdcore.geometry.mirror_map import MirrorMap
from mdcore.objectives.problem import Problem
from mdcore.scenes.results import Results

_ROUNDING = 1e-14


def regression(results: Results) -> Stage:
    return stage(results, panels(results))


def panels(results: Results) -> list[Panel]:
    curves = Curves(results)
    apart, divergences, losses, rows = [], [], [], list[Row]()
    for k, (run, frame, _, line) in enumerate(curves.each()):
        loss = np.exp(np.minimum(frame["log_loss"], 700))
        losses.append(line(np.maximum(loss, (_ROUNDING * np.abs(run.problem.y).max()) ** 2)))
        cells = [None, None, numbers(loss * (loss > 1e-299), 3), None, run.step_size]
        if fit := results.fit(run):
            distance = divide(norm(frame["weights"] - fit.weights, 2), norm(fit.weights, 2))
            apart.append(line(np.maximum(distance, _ROUNDING)))
            divergences.append(line(np.maximum(frame["bregman"], fit.accuracy)))
            cells[:2] = numbers(distance, 3), numbers(frame["bregman"], 3)
            cells[3] = fit.divergence if math.isfinite(fit.divergence) else None
        rows.append({"run": k, "cells": cells})
    flat = "A flat end is the limit of rounding or of the solver."
    charts = [
        curves.chart(
            "bregman",
            "Bregman divergence",
            f"From the target w* to w. Under a small enough step it only falls. {flat}",
            Axis("D(w*, w)", log=True),
            divergences,
        ),
        curves.chart(
            "distance",
            "Distance to the target",
            "In the Euclidean norm, as a share of the target's length.",
            Axis("‖w − w*‖ / ‖w*‖", log=True),
            apart,
        ),
        curves.chart("loss", "Loss", "The mean squared error.", Axis("loss L", log=True), losses),
    ]
    columns = ["Distance to target", "Bregman", "Loss", "D(w*, w₀)", "Step size"]
    pictures = [high.weights(results)]
    if results.scene.dimension == 2:
        pictures.insert(0, _paths(results))
    readings = table_panel("runs", "", "", columns, rows) | {"phase": True}
    return [*pictures, readings, *(chart_panel(chart, 4) for chart in charts)]


def equations(problem: Problem) -> list[Shape]:
    """For two weights, the line of exact fits of each of the first rows."""
    lines = np.column_stack([problem.X, -problem.y])[:50]
    pen, tip = Pen("", NEUTRAL), "The weights that fit one row exactly"
    return [shape("line", pen, None, tip, line=numbers(line, 9), width=3) for line in lines]


def _paths(results: Results) -> Panel:
    scene = results.scene
    shapes = equations(scene.problem) if scene.problem else []
    seen = [np.zeros((1, 2)), scene.w0[None]]
    for k, (run, frame, pen) in enumerate(
        zip(results.runs, results.frames, pens(scene.runs), strict=False)
    ):
        if fit := results.fit(run):
            ball = _level_set(run.potential, run.origin, fit.weights)
            dashed, tip = Pen(pen.label, pen.color, TARGET_DASH), f"Target of {pen.label}"
            shapes += [
                shape(
                    "polygon", dashed, k, "As far from the start", points=numbers(ball), width=1.2
                ),
                shape("rings", pen, k, tip, points=numbers([fit.weights]), radius=7),
            ]
            seen.append(fit.weights[None])
        elif run.status != "diverged":
            seen.append(frame["weights"])
        shapes.append(
            shape(
                "trail", pen, k, f"Path of {pen.label}", rows=numbers(frame["weights"]), width=2.2
            )
        )
    return {
        "kind": "plane",
        "name": "weight-space",
        "title": "Weight space",
        "reading": "Grey: the exact fits. Dashed: all w as far from the start as the target is, "
        "in each run's Bregman divergence.",
        "axes": ("w1", "w2"),
        "extent": extent(np.vstack(seen), 0.45),
        "shapes": shapes,
    }


def _level_set(psi: MirrorMap, centre: Array, through: Array) -> Array:
    """Where D_ψ(w, centre) equals its value at `through`."""

    def inside(points: Array) -> Any:
        return psi.bregman(points, centre) < psi.bregman(through, centre)

    return outline(inside, centre, float(norm(through - centre, 2)))
