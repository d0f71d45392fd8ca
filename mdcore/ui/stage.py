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
            # As text, which spares Streamlit a walk through every number at every rerun.
            figures = to_json(draw(results), inf_nan_mode="null").decode()
            seen.update(simulation=simulation, results=results, figures=figures)
            seen["revision"] += 1
        st.components.v2.component("mirror_lab_stage", js=_LOADER, isolate_styles=False)(
            key=key,
            data={
                "figures": seen["figures"],
                "address": stage_address(),
                "revision": seen["revision"],
                "generation": bench.generation,
                "edit": seen["edit"],
                "link": [links.PARAMETER, bench.token],
            },
            on_edit_change=on_edit,
            on_poll_change=lambda: None,
            on_stop_change=simulation.stop,
            on_resume_change=on_resume,
        )

    mount()
