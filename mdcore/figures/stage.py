"""All that the browser needs to play a scene: the timeline, the runs and their panels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mdcore.figures.chart import Chart
from mdcore.figures.curves import Curves
from mdcore.figures.style import Pen, numbers, pens, time_label
from mdcore.figures.timeline import Timeline, labels
from mdcore.linear import theory
from mdcore.linear.norms import degrees_between
from mdcore.linear.run import Run
from mdcore.scenes.results import Results

Panel = dict[str, Any]


def classification(results: Results, pictures: Sequence[Panel]) -> dict[str, Any]:
    """A stage with the page's own pictures, then the runs' readings and the four curves."""
    curves = Curves(results)
    charts = [curves.bregman(), curves.margin(), curves.norm(), curves.loss()]
    panels = [*pictures, readings(results), *map(chart_panel, charts)]
    return stage(results, panels)


def stage(results: Results, panels: Sequence[Panel]) -> dict[str, Any]:
    for trace in (t for panel in panels if "figure" in panel for t in panel["figure"]["data"]):
        if trace.get("meta") is not None:  # The browser takes these from that run.
            trace.update(x=None, text=None)
    notes = [theory.coverage(run, results.solvable) for run in results.runs]
    timeline = Timeline.of(results)
    drawn = zip(results.runs, results.frames, pens(results.scene.runs), notes, strict=False)
    return {
        "timeline": timeline.payload(results),
        "runs": [
            {
                **vars(pen),
                "at": numbers(timeline.place(frame["log10_step"])),
                "times": labels(frame["log10_step"]),
                "exactRows": int(np.count_nonzero(frame["phase"] == "exact")),
                "hold": _hold(run, bool(results.activity)),
                **vars(note),
            }
            for run, frame, pen, note in drawn
        ],
        "panels": panels,
        "messages": _messages(results),
    }


def still(panels: Sequence[Panel], key: Sequence[Pen] = ()) -> dict[str, Any]:
    """A stage with no player. `key` is its legend."""
    return {"runs": [], "panels": panels, "messages": [], "key": [vars(pen) for pen in key]}


def chart_panel(chart: Chart, span: int = 3) -> Panel:
    """`span` is the width on a large screen, in twelfths."""
    words = {"name": chart.name, "title": chart.title, "reading": chart.reading}
    return {
        "kind": "chart",
        **words,
        "figure": chart.plotly(),
        "summary": chart.summary(),
        "span": span,
    }


def table_panel(name: str, title: str, reading: str, columns: list[str], rows: list[Any]) -> Panel:
    """A row is {"run": k, "cells": […]}. A cell is a text, a number or one for each of k's rows."""
    words = {"name": name, "title": title, "reading": reading}
    return {"kind": "table", **words, "columns": columns, "rows": rows}


def readings(results: Results) -> Panel:
    rows = []
    for k, (run, frame) in enumerate(zip(results.runs, results.frames, strict=True)):
        best = angle = None
        if target := results.target(run):
            best = target.margin
            degrees = degrees_between(frame["weights"], target.direction)
            angle = numbers(np.where(frame["norm"] > 0, degrees.round(2), np.nan), 3)
        moving = [numbers(frame["margin"]), numbers(frame["bregman"], 3), numbers(frame["norm"], 4)]
        rows.append({"run": k, "cells": [angle, moving[0], best, *moving[1:], run.step_size]})
    columns = ["Degrees off target", "Margin", "Max margin", "Bregman", "Norm", "Step size"]
    if results.scene.loss == "polynomial":
        columns[2] = "Target's margin"
    return table_panel("runs", "", "", columns, rows) | {"phase": True}


def _hold(run: Run, working: bool) -> str:
    """What the table says of a run once the scrubber has passed its end."""
    where = f"holds at t = {time_label(float(run.trace.log10_step[-1]))}"
    if run.status == "diverged":
        return f"diverged; {where}"
    if working and run.status == "finished":
        return "computing…"
    if not run.rule.has_flow:
        return f"{where}: {run.rule.title if run.rule.power else 'it'} has no fast-forward"
    return where


def _messages(results: Results) -> list[dict[str, str]]:
    scene, problem = results.scene, results.scene.problem
    hints = []
    if problem is None:
        hints.append("The board is empty. Click it to add a point, or choose an example.")
    elif problem.n > 1 and np.ptp(problem.y) == 0 and any(map(results.target, results.runs)):
        hints.append("All points are of one class, so the boundary only keeps them on one side.")
    warnings = list(results.problems)
    if not results.solvable:
        warnings[0] += " The runs go on without a target."
    for spec, run in zip(scene.runs, results.runs, strict=False):
        prediction = run.rule.predict(run.problem.loss)
        if run.problem.loss.decreasing and results.solvable and not prediction.limit:
            hints.append(f"{spec.label}: {prediction.note}")
        if run.status == "diverged":
            warnings.append(f"{spec.label} diverged. {run.cause}")
        elif run.status == "stopped" and results.solvable and not results.stopped:
            hints.append(f"{spec.label}: {run.cause}")
    return [{"level": "warning", "text": text} for text in warnings] + [
        {"level": "hint", "text": text} for text in hints
    ]
