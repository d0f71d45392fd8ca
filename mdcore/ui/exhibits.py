"""Shows one of the paper's figures or tables, with ours beside what was published."""

import pandas as pd
import streamlit as st

from mdcore.experiments.outcome import Exhibit, Outcome
from mdcore.experiments.paper import findings_table
from mdcore.experiments.paper_tables import OPTIMUM
from mdcore.figures.stage import chart_panel, still
from mdcore.ui.stage import gallery

_SMALLEST = "font-weight: 700; background-color: rgba(100, 121, 238, 0.22)"


def show_exhibit(name: str, exhibit: Exhibit, outcome: Outcome | None) -> None:
    if outcome:
        st.markdown(findings_table(outcome))
    if exhibit.published:
        ours, theirs = st.columns(2)
        with theirs:
            _table("Published", exhibit.published())
        with ours:
            if outcome:
                _table("Ours, after a million steps", outcome.numbers["ours"])
                _table("Ours, fast-forwarded", outcome.numbers["ours-fast-forward"])
            else:
                st.info("Press Compute to see our table here.")
    if not outcome:
        return
    if outcome.charts:
        span = 4 if len(outcome.charts) % 3 == 0 else 6
        lines = (line for chart in outcome.charts for line in chart.lines)
        key = dict.fromkeys(line.pen for line in lines if not line.guide and not line.marker)
        gallery(
            f"paper.{name}",
            still([chart_panel(c, span) | {"tall": True} for c in outcome.charts], [*key]),
        )
    with st.container(horizontal=True):
        for part, table in outcome.numbers.items():
            st.download_button(
                f"{part.replace('-', ' ').capitalize()} (CSV)",
                table.to_csv(index=table.index.name is not None),
                f"{name}-{part}.csv",
                "text/csv",
                on_click="ignore",
                icon=":material/download:",
            )


def _table(title: str, table: pd.DataFrame) -> None:
    st.subheader(title, anchor=False)
    runs = pd.IndexSlice[[name for name in table.index if name != OPTIMUM], :]
    styled = table.style.format("{:.3f}", na_rep="–").highlight_min(runs, props=_SMALLEST)
    st.table(styled, border="horizontal", alt=f"{title}: norms, with each column's smallest marked")
