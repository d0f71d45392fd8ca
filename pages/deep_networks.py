import contextlib

import streamlit as st

from mdcore.ui import visitor
from mdcore.ui.deep import lab
from mdcore.ui.deep.job_list import job_list
from mdcore.ui.deep.results import show_results
from mdcore.ui.deep.submit import new_jobs

st.header("Deep networks", anchor=False)
st.markdown(
    "The same bias shapes a network's weights: a small p piles them up near zero and lets a few "
    "grow, and a large p evens them out. Compare the histograms, or queue runs of your own."
)
results, queue = st.tabs(["Results", "Queue"], key="tab", bind="query-params", on_change="rerun")
if results.open:
    with results:
        show_results()
else:
    with queue:
        if visitor.trusted():
            with contextlib.suppress(OSError):  # The list says why the database is away.
                new_jobs(lab.job_queue())
        else:
            lab.sign_in()
        job_list()
        lab.sign_out()
