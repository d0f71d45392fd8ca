"""The stage: one component that draws and animates all of a page's figures in the browser."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from pydantic_core import to_json

from mdcore.scenes import links
from mdcore.scenes.results import Results
from mdcore.scenes.simulation import Simulation
from mdcore.tasks import Pace
from mdcore.ui import visitor
from mdcore.ui.data_controls import set_points
from mdcore.ui.routes import stage_address
from mdcore.ui.workbench import Workbench

_PATIENCE = 0.6  # Seconds to wait for a first answer before showing progress instead.
_LOADER = """
export default function (component) {
  const root = component.parentElement;
  const loaded = import(new URL(component.data.address, location.href));
  loaded.then((stage) => stage.render(root, component));
  return () => loaded.then((stage) => stage.remove(root));
}
"""


@dataclass
class _Shown:
    """What one stage has sent to the browser, and heard from it."""

    simulation: Simulation | None = None
    results: Results | None = None
    variant: object = None
    figures: str = ""
    revision: int = 0  # of the figures
    answers: int = 0
    heard: dict[str, str] = field(default_factory=dict)  # the id of each kind's last message
    pace: Pace = field(default_factory=Pace)


def stage(
    bench: Workbench,
    draw: Callable[[Results], Any],
    *,
    variant: object = None,
    on_aim: Callable[[float], None] = lambda degrees: None,
    linked: bool = True,
) -> None:
    """Show `draw`'s figures. While work goes on, the browser asks for newer ones.

    A new `variant` draws the same results again. With `linked`, the address follows the scene.
    """
    key = bench.key("stage")
    shown = st.session_state.setdefault(bench.key("shown"), _Shown())

    def news(kind: str) -> dict[str, Any]:
        # Messages are states with an id, since Streamlit may drop a trigger when reruns queue up.
        message = st.session_state.get(key, {}).get(kind)
        if not message or message["id"] == shown.heard.get(kind):
            return {}
        shown.heard[kind] = message["id"]
        return message

    def on_edit() -> None:
        if edit := news("edit"):
            before = bench.example, bench.notes, bench.error
            set_points(bench, edit["points"], edit["axes"], edit["classes"])
            # Redrawing the stage alone costs half as much as the whole page.
            if bench.shows_data or before != (bench.example, bench.notes, bench.error):
                st.rerun()

    def on_aimed() -> None:
        if aim := news("aim"):
            on_aim(float(aim["degrees"]))
            st.rerun()

    def on_order() -> None:
        action = news("order").get("action")
        if action == "stop":
            bench.simulation().stop()
        elif action == "again":
            bench.run_again()
            st.rerun()

    @st.fragment
    def mount() -> None:
        simulation = bench.simulation()
        first = shown.simulation is not simulation or shown.variant != variant
        results = simulation.look(_PATIENCE if first else 0)
        if simulation.about_to_answer:
            results = Results(simulation.scene, activity="Starting")
        waiting = bool(results.activity) and not results.runs
        due = shown.pace.due() or not (results.activity and shown.results and shown.results.runs)
        if first or (due and not waiting and shown.results is not results):
            with shown.pace:
                shown.figures = _as_text(draw(results))
            shown.simulation, shown.results, shown.variant = simulation, results, variant
            shown.revision += 1
        shown.answers += bool(results.activity)  # Each answer prompts the browser's next question.
        busy = bool(results.activity) and simulation.work.busy
        state = {
            "revision": shown.revision,
            "generation": bench.generation,
            "edit": shown.heard.get("edit"),
            "answers": shown.answers,
            "activity": visitor.BUSY if busy else results.activity,
            "busy": busy,
            "poll": 1500 if busy else max(200, len(shown.figures) // 1000),  # milliseconds
            "progress": results.progress,
            "stopped": results.stopped,
        }
        listeners = {
            "on_edit_change": on_edit,
            "on_order_change": on_order,
            "on_aim_change": on_aimed,
        }
        # A question names the figures that the browser has, and those are not sent again.
        known = news("poll").get("revision") == shown.revision
        _mount(
            key,
            "" if known else shown.figures,
            bench if linked else None,
            state,
            on_poll_change=lambda: None,
            **listeners,
        )

    mount()


def gallery(key: str, figures: Any, bench: Workbench | None = None) -> None:
    """Figures that do not move."""
    text = _as_text(figures)
    _mount(key, text, bench, dict.fromkeys(["revision", "generation"], str(hash(text))))


def _as_text(figures: Any) -> str:
    """JSON of our own spares Streamlit a walk through every number at every rerun."""
    return to_json(figures, inf_nan_mode="null").decode()


def _mount(
    key: str, figures: str, bench: Workbench | None, state: dict[str, Any], **callbacks: Any
) -> None:
    link = [links.PARAMETER, bench.token] if bench else None
    data = state | {"figures": figures, "address": stage_address(), "link": link}
    component = st.components.v2.component("mirror_lab_stage", js=_LOADER, isolate_styles=False)
    component(key=key, data=data, **callbacks)
