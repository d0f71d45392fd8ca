"""Ways to take a scene away, and to bring one back."""

import streamlit as st

from mdcore.scenes import links
from mdcore.scenes.scene import Scene
from mdcore.scenes.simulation import Simulation
from mdcore.scenes.snippet import SCENE_FILE, snippet
from mdcore.ui import visitor
from mdcore.ui.workbench import Workbench


def header(bench: Workbench, simulation: Simulation, title: str, lead: str) -> None:
    """The page's title and first sentence, with the Share and Download menus."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(title, anchor=False, width="stretch")
        _share(bench)
        _downloads(bench, simulation)
    st.markdown(lead)
    bench.show_error()


def _share(bench: Workbench) -> None:
    menu = st.popover("Share", icon=":material/link:", key=bench.key("share"), on_change="rerun")
    if not menu.open:
        return
    with menu.container(width=340):
        if bench.token is None:
            st.info("This scene is too large for a link. Download it and pass on the file.")
        else:
            st.caption("This link holds the whole scene. Nothing is stored on the server.")
            st.code(f"{st.context.url}?{links.PARAMETER}={bench.token}", language=None)
        key = bench.key("scene_file")

        def open_file() -> None:
            if file := st.session_state[key]:
                text = file.getvalue().decode("utf-8-sig", errors="replace")
                bench.attempt(lambda: Scene.from_json(text), fresh=True)

        st.file_uploader(
            "Open a scene file",
            "json",
            key=key,
            on_change=open_file,
            max_upload_size=visitor.megabytes(),
        )


def _downloads(bench: Workbench, simulation: Simulation) -> None:
    key = bench.key("downloads")
    menu = st.popover("Download", icon=":material/download:", key=key, on_change="rerun")
    if not menu.open:
        return
    files = {
        "Scene (JSON)": (SCENE_FILE, "application/json", bench.scene.to_json),
        "History (CSV)": (
            "mirror-lab-history.csv",
            "text/csv",
            lambda: simulation.look().history().to_csv(index=False),
        ),
        "Python snippet": ("mirror_lab.py", "text/x-python", lambda: snippet(simulation.look())),
    }
    with menu.container(width=240):
        for label, (name, mime, content) in files.items():
            st.download_button(label, content, name, mime, on_click="ignore", width="stretch")
        st.caption("Each figure has an SVG button of its own.")
