import streamlit as st

from mdcore.ui import address, sharing
from mdcore.ui import generalization as views
from mdcore.ui.widgets import tabs

address.follow(**views.SETTINGS)
sharing.plain_header("Which p generalizes?", "generalization.share")
st.markdown(
    "Every p fits the training data, but the best on new data is the one whose bias matches the "
    "truth."
)
curve, best, own = tabs("generalization.part", views.PARTS)
if own.open:
    with st.sidebar:
        plan = views.table_controls()
    with own:
        views.own_table(plan)
else:
    with st.sidebar:
        setup = views.teacher_controls(for_map=bool(best.open))
    with curve if curve.open else best:
        (views.against_p if curve.open else views.best_p_map)(setup)
