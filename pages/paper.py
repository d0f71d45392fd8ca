import streamlit as st

from mdcore.experiments.paper import CITATION, EXHIBITS, LARGEST_SEED, run_exhibit
from mdcore.ui.background import has_work, in_background
from mdcore.ui.exhibits import show_exhibit
from mdcore.ui.workbench import open_on_its_page

st.header("The paper, computed again", anchor=False)
st.markdown(
    f"The linear results of {CITATION}, at the paper's settings. It gives no seed, so our random "
    "data is not theirs: compare patterns, not digits, and try other seeds."
)
name = st.pills(
    "Figure or table",
    EXHIBITS,
    default="figure-2",
    required=True,
    format_func=lambda name: EXHIBITS[name].title,
    label_visibility="collapsed",
    key="paper.exhibit",
    persist_state="session",
)
exhibit = EXHIBITS[name]
st.markdown(f"**{exhibit.title}.** {exhibit.about}")

with st.container(horizontal=True, vertical_alignment="bottom"):
    seed = st.number_input(
        "Seed", 0, LARGEST_SEED, width=130, key="paper.seed", persist_state="session"
    )
    asked = st.button("Compute", type="primary", icon=":material/play_arrow:")
    if st.button("Open this scene", icon=":material/open_in_new:"):
        open_on_its_page(exhibit.scene(seed))

outcome, slot = None, f"paper.{name}.work"
if asked or has_work(slot, seed):
    outcome = in_background(
        slot, seed, "Computing", lambda report: exhibit.analyse(run_exhibit(exhibit, seed, report))
    )
show_exhibit(name, exhibit, outcome)
