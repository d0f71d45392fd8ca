"""The stage: one component that draws and animates all of a page's figures in the browser."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from pydantic_core import to_json

from mdcore.scenes import links
from mdcore.scenes.results import Results
from mdcore.scenes.simulation import Simulation
from mdcore.ui.data_controls import set_points
from mdcore.ui.routes import stage_address
from mdcore.ui.workbench import Workbench

_PATIENCE = 0.4  # Seconds to wait for a first answer before showing progress instead.
_LOADER = """
export default function (component) {
  const root = component.parentElement;
  const loaded = import(new URL(component.data.address, location.href));
  loaded.then((stage) => stage.render(root, component));
  return () => loaded.then((stage) => stage.remove(root));
}
"""


def stage(bench: Workbench, simulation: Simulation, draw: Callable[[Results], Any]) -> None:
    """Show `draw`'s figures. While work goes on, the browser asks for newer ones."""
    key = bench.key("stage")
    seen = st.session_state.setdefault(bench.key("stage_memory"), {"edit": None, "revision": 0})

    def on_edit() -> None:
        edit = st.session_state[key].get("edit")
        if edit and edit["id"] != seen["edit"]:
            seen["edit"] = edit["id"]
            set_points(bench, edit["points"], edit["axes"], edit["classes"])
        st.rerun()

    def on_resume() -> None:
        bench.run_again()
        st.rerun()

    @st.fragment
    def mount() -> None:
        first = seen.get("simulation") is not simulation
        results = simulation.look(_PATIENCE if first else 0)
        if seen.get("results") is not results:
            seen.update(simulation=simulation, results=results, figures=_as_text(draw(results)))
            seen["revision"] += 1
        state = {"revision": seen["revision"], "generation": bench.generation, "edit": seen["edit"]}
        _mount(
            key,
            seen["figures"],
            bench,
            state,
            on_edit_change=on_edit,
            on_poll_change=lambda: None,
            on_stop_change=simulation.stop,
            on_resume_change=on_resume,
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
    link = [links.PARAMETER, bench.token if bench else None]
    data = state | {"figures": figures, "address": stage_address(), "link": link}
    component = st.components.v2.component("mirror_lab_stage", js=_LOADER, isolate_styles=False)
    component(key=key, data=data, **callbacks)
