"""The three views of the Generalization page."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from mdcore.data.scaling import SCALINGS
from mdcore.data.tables import Table
from mdcore.figures import generalization as figures
from mdcore.figures.stage import chart_panel, still
from mdcore.figures.style import colour
from mdcore.generalization import folds, teacher
from mdcore.generalization.teacher import Setup
from mdcore.generalization.trials import Summary, Sweep, name_of, rows_of
from mdcore.ui import visitor
from mdcore.ui.background import in_background
from mdcore.ui.stage import gallery
from mdcore.ui.text import plain
from mdcore.ui.upload import show_notes, table_dialog

T = TypeVar("T")
# These keep one trial to some seconds. `mdcore generalize` has no such limits.
MOST_ENTRIES, _STUDENT_ENTRIES, MOST_WORK = 500_000, 200_000, 2 * 10**9
_TABLE, _FOLDS = "generalization.table", "generalization.folds"
_NOISE = "“Within the noise” means a paired t-test against the best p, at 95%."

# Visitors with the same settings share the trials that have finished.
_error_sweep, _map_sweep = lru_cache(32)(teacher.error_sweep), lru_cache(8)(teacher.map_sweep)


def teacher_controls() -> Setup:
    """The address holds them, so that it can be shared."""

    def number(label: str, key: str, least: float, most: float, **options: Any) -> Any:
        value = getattr(Setup, key)
        return st.number_input(label, least, most, value, key=key, bind="query-params", **options)

    st.subheader("The teacher's data", anchor=False)
    fraction = {"step": 0.05, "format": "%g"}
    with st.container(horizontal=True, wrap=False):
        n, d = (
            number("Points n", "n", 2, 2_000, step=10),
            number("Features d", "d", 1, 5_000, step=50),
        )
    about = "The number of features that decide the label. d or more is a dense teacher."
    nonzeros = number("Nonzeros in the teacher", "nonzeros", 1, 5_000, help=about)
    about = "The chance that a training label is flipped."
    noise = number("Label noise", "noise", 0.0, 0.5, help=about, **fraction)
    about = "One more feature of ± this size, where the others have size 1. 0 leaves it out."
    size = number(
        "Spurious feature's size", "spurious", 0.0, 1000.0, step=1.0, format="%g", help=about
    )
    about = "With the label, in training. In testing it has none."
    correlation = number(
        "Its correlation", "correlation", 0.0, 1.0, help=about, disabled=not size, **fraction
    )
    seeds = number("Seeds", "seeds", 2, 50)
    about = "MD with β = p and the automatic step size. 0 leaves it out."
    steps = number("Steps of the finite run", "steps", 0, 10**6, step=10_000, help=about)
    return Setup(n, d, min(nonzeros, d), noise, size, correlation, seeds, steps)


def _fits(n: int, d: int, steps: int) -> bool:
    most = MOST_ENTRIES if visitor.trusted() else _STUDENT_ENTRIES
    if n * d > most:
        problem = f"This page takes up to {most:,} entries, and {n:,} × {d:,} is more."
    elif n * d * steps > MOST_WORK:
        problem = f"At this size the finite run may have up to {MOST_WORK // (n * d):,} steps."
    else:
        return True
    st.error(f"{problem} `mdcore generalize` has no such limit.", icon=":material/error:")
    return False


def _filling(sweep: Sweep[T], label: str, show: Callable[[Sweep[T]], None]) -> None:
    in_background("sweep", id(sweep), label, sweep.run, partial(show, sweep))


def _download(label: str, rows: Callable[[], Sequence[Mapping[str, object]]], name: str) -> None:
    look: dict[str, Any] = {"on_click": "ignore", "icon": ":material/download:"}
    st.download_button(label, lambda: figures.as_csv(rows()), name, "text/csv", **look)


def _curves(summaries: list[Summary], done: int, unit: str, accuracy: bool = False) -> None:
    if not done:
        return
    panel = chart_panel(figures.against_p(summaries, accuracy), 12) | {"height": 380}
    shown = [(pen, s) for pen, s in zip(figures.PENS, summaries, strict=True) if s.trials]
    lines = [f"- **{pen.label}**, {s.trials} {unit}: {s.verdict()}" for pen, s in shown]
    if missing := done - summaries[0].trials:
        lines.append(
            f"- {missing} of {done} {unit} have no solved direction, since their training data is "
            "not separable or could not be certified. They are left out of that curve."
        )
    st.markdown("\n".join(lines))
    gallery("generalization.curves", still([panel], [pen for pen, _ in shown]))
    st.caption(_NOISE)
    _download("Numbers (CSV)", lambda: rows_of(summaries), "against-p.csv")


def against_p(setup: Setup) -> None:
    def show(sweep: Sweep[Any]) -> None:
        _curves(teacher.summaries(sweep), len(sweep), "seeds")

    if _fits(setup.n, setup.d, setup.steps):
        _filling(_error_sweep(setup), "Fitting every p to each seed", show)


def best_p_map(setup: Setup) -> None:
    def text(summary: Summary) -> str:
        if not summary.trials:
            return "–"
        ties = f"  \n:small[as good: {summary.others}]" * (len(summary.tied) > 1)
        return f"**p = {name_of(summary.tied[0])}**, {summary.mean.min():.0%}{ties}"

    def tint(summary: Summary) -> str:
        strength = "55" if len(summary.tied) <= 3 else "20"
        return f"background-color: {colour(summary.tied[0])}{strength}" if summary.trials else ""

    def show(sweep: Sweep[Any]) -> None:
        found = teacher.map_summaries(setup, sweep)
        grid: dict[str, dict[str, Summary]] = {}
        for cell, summary in found.items():
            column = "dense" if cell.nonzeros == cell.d else f"{cell.nonzeros} nonzero"
            grid.setdefault(column, {})[f"n\u00a0=\u00a0{cell.n}"] = summary
        cells = pd.DataFrame(grid)
        styled = cells.map(text).style.apply(lambda _: cells.map(tint), axis=None)
        st.table(styled, alt="The best p for each number of points and each teacher")
        st.caption(
            "Each cell has the p whose solved direction tests best, its error, and every p within "
            f"the noise of it. Pale cells have many. A dash: not done, or not separable. {_NOISE}"
        )
        _download("Numbers (CSV)", lambda: teacher.map_rows(found), "best-p.csv")

    if _fits(2 * setup.n, setup.d, 0):
        _filling(_map_sweep(teacher.map_key(setup)), "Filling in the map", show)


def table_controls() -> folds.Plan:
    def take(table: Table, intercept: bool) -> str:
        st.session_state[_TABLE] = table
        return ""

    st.subheader("Your table", anchor=False)
    table_dialog("generalization", take, preprocessing=False)
    if table := st.session_state.get(_TABLE):
        show_notes(table.notes)
    about = "It is fitted on each fold's training rows alone."
    scaling = st.selectbox("Scaling", SCALINGS, 1, SCALINGS.__getitem__, help=about)
    intercept = st.toggle("Intercept", True, help="It counts in the norm.")
    with st.container(horizontal=True, wrap=False):
        count, repeats = st.number_input("Folds", 2, 10, 5), st.number_input("Repeats", 1, 10, 3)
    steps = st.number_input("Steps of the finite run", 0, 10**6, folds.Plan.steps, 1_000)
    return folds.Plan(count, repeats, scaling, intercept, steps)


def own_table(plan: folds.Plan) -> None:
    table: Table | None = st.session_state.get(_TABLE)
    if table is None:
        st.info("Upload a table with two classes in the sidebar, to see which p suits it.")
        return

    def show(sweep: Sweep[folds.Fold]) -> None:
        _curves(folds.summaries(sweep, plan), len(sweep), "folds", accuracy=True)
        kind, shares = folds.leaning(sweep)
        if shares:
            st.subheader("The features that each p leans on", anchor=False)
            st.caption(f"Shares of Σ|w| after scaling, averaged over the folds ({kind}).")
            frame = pd.DataFrame(figures.leaned_on(shares, table.features)).set_index("p")
            st.table(frame.map(lambda cell: plain(str(cell))), border="horizontal", alt="Features")
            rows = partial(figures.share_rows, shares, table.features)
            _download("Every feature's share (CSV)", rows, "features.csv")

    if not _fits(len(table.y), len(table.features), plan.steps):
        return
    if st.session_state.get(_FOLDS, (None, None))[:2] != (table, plan):
        try:
            st.session_state[_FOLDS] = table, plan, folds.fold_sweep(table.X, table.y, plan)
        except ValueError as error:
            st.error(plain(str(error)), icon=":material/error:")
            return
    _filling(st.session_state[_FOLDS][2], "Fitting every p to each fold", show)
