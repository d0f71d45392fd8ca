import json

import numpy as np
import pytest

go = pytest.importorskip("plotly.graph_objects")

from mdcore import simulate
from mdcore.figures import plane, style
from mdcore.figures.stage import classification
from mdcore.scenes import presets
from mdcore.scenes.scene import RunSpec, Start
from mdcore.scenes.sources import Points

RUNS = RunSpec(p=1.1), RunSpec(p=10), RunSpec(p=2, method="nmd")


def staged(**changes):
    results = simulate(presets.opening().edit(**{"runs": RUNS} | changes))
    stage = classification(results, [plane.board(results), plane.weight_space(results)])
    json.dumps(stage, allow_nan=False)
    return results, stage, {panel["name"]: panel for panel in stage["panels"]}


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("start", [Start(), Start(seed=0)])
@pytest.mark.parametrize(
    ("points", "without", "with_intercept"),
    [
        ([], "empty", "empty"),
        ([(1, 1, 1)], "", ""),
        ([(1, 1, 1), (1, 1, 1), (2, 1, 1)], "one class", "one class"),
        ([(1, 1, 1), (-1, -1, 1)], "not separable", "one class"),
        ([(1, 1, 1), (1, 1, -1)], "not separable", "not separable"),
        ([(0, 0, 1)], "origin", ""),
        ([(0, 0, 1), (1, 2, -1)], "origin", ""),
        ([(1, 0, 1), (-1, 0, -1)], "", ""),
        ([(1, 1, 1), (2, 2, -1)], "Add an intercept", ""),
    ],
)
def test_awkward_boards_are_drawn_and_explained(points, without, with_intercept, start, intercept):
    _, stage, _ = staged(data=Points(points=points), intercept=intercept, start=start)
    text, expected = (
        " ".join(m["text"] for m in stage["messages"]),
        with_intercept if intercept else without,
    )
    assert expected in text if expected else not text
    assert len(stage["runs"]) == (3 if points else 0)


def test_a_blow_up_is_explained():
    _, stage, _ = staged(step_size=1e30)
    assert "p = 1.1 diverged" in stage["messages"][0]["text"]
    assert "Lower the step size" in stage["messages"][0]["text"]


def test_charts_are_plotly_figures_with_no_divergence_below_the_floor():
    _, stage, panels = staged()
    figures = {name: go.Figure(p["figure"]) for name, p in panels.items() if p["kind"] == "chart"}
    assert [*figures] == ["bregman", "margin", "norm", "loss"]
    assert min(min(trace.y) for trace in figures["bregman"].data if trace.text) > 0
    assert "no fast-forward" in stage["runs"][2]["hold"]
    assert stage["runs"][2]["at"][-1] == stage["timeline"]["flowFrom"]


@pytest.mark.parametrize("intercept", [False, True])
def test_each_ball_touches_the_feasible_region_at_its_target(intercept):
    results, _, panels = staged(intercept=intercept, runs=[RunSpec(p=3)])
    region, ball, *_ = (
        np.array(shape.get("points", [])) for shape in panels["weight-space"]["shapes"]
    )
    target, rows = results.targets[3], results.scene.problem.rows
    offset = rows[:, 2:] @ target.direction[2:] / target.margin
    assert (region @ rows[:, :2].T + offset).min() == pytest.approx(1, abs=1e-4)
    assert (ball @ rows[:, :2].T + offset).min(axis=1).max() == pytest.approx(1, abs=1e-3)


def test_runs_that_share_a_p_share_a_colour_and_not_a_dash():
    pens = style.pens([RunSpec(p=2), RunSpec(p=3), RunSpec(p=2, beta=3)])
    assert pens[0].color == pens[2].color != pens[1].color
    assert pens[0].dash != pens[2].dash
