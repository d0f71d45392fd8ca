"""The dialog that turns a person's file into a scene's data."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mdcore.data import tables
from mdcore.data.formats import SUFFIXES, load_sheet
from mdcore.data.scaling import SCALINGS
from mdcore.data.sheet import Sheet
from mdcore.scenes.errors import explain
from mdcore.scenes.scene import Start
from mdcore.scenes.sources import from_table
from mdcore.server.workbench import Workbench
from mdcore.ui import tab
from mdcore.ui.stage import in_background
from mdcore.ui.text import plain
from mdcore.ui.widgets import button

_OPEN, _USE, _SHEET = "upload.open", "upload.use", "upload.sheet"
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 6, 30
_MOST_CLASSES = 500
_FEW_ENTRIES, _FEW_STEPS = 2_000, 10_000


def upload(bench: Workbench, *, features: int | None = None) -> None:
    """A button that puts a table in the scene. `features` is the number that the page needs."""

    def take(table: tables.Table, intercept: bool) -> None:
        with bench.lock:
            scene = bench.scene
            steps = scene.steps if table.X.size <= _FEW_ENTRIES else min(scene.steps, _FEW_STEPS)
            anew = {"step_size": None, "start": Start(), "steps": steps, "intercept": intercept}
            bench.replace(scene.edit(data=from_table(table), **anew), notes=table.notes)

    table_dialog(take, features, bench.scene.regression)
    show_notes(bench.draft.details.notes)


def table_dialog(
    take: Callable[[tables.Table, bool], None],
    features: int | None = None,
    regression: bool = False,
    preprocessing: bool = True,
) -> None:
    """`take` receives the table and whether to add an intercept, and may raise a ValueError."""
    page = tab.current()

    def close() -> None:
        page.memory.pop(_OPEN, None)
        page.desk.forget(_SHEET)

    @st.dialog("Use your own table", width="large", on_dismiss=page.callback(close))
    def dialog() -> None:
        with tab.guarded():
            # The press waits in memory, so that it is not lost if this run is cut short.
            chosen = _choose(features, regression, preprocessing)
            if page.memory.pop(_USE, False) and chosen and page.memory.get(_OPEN):
                try:
                    with page.desk.rights.allowance():
                        take(*chosen)
                except ValueError as error:
                    st.error(plain(explain(error)), icon=":material/error:")
                    return
                page.callback(close)()
                st.rerun()

    opening = partial(page.memory.update, {_OPEN: True, _USE: False})
    button("Upload a table", opening, icon=":material/upload:", width="stretch")
    if page.memory.get(_OPEN):
        dialog()


def show_notes(notes: tuple[str, ...]) -> None:
    if notes:
        with st.expander("How the table was read", icon=":material/info:"):
            _show(notes)


def _show(notes: tuple[str, ...]) -> None:
    st.caption("\n".join(f"- {plain(note)}" for note in notes))


def _choose(
    wanted: int | None, regression: bool, preprocessing: bool
) -> tuple[tables.Table, bool] | None:
    label = "A CSV, TSV, XLSX, Parquet or NPZ file, with one row for each example"
    page = tab.current()
    most, limits = page.desk.rights.megabytes, f"Up to {page.desk.rights.limits}."
    file = st.file_uploader(label, SUFFIXES, max_upload_size=most, help=limits)
    if file is None:
        return None
    options = _reading_options(file.name)

    def read(report: Any) -> Sheet:
        copy = io.BytesIO(file.getvalue())
        copy.name = file.name
        return load_sheet(copy, **options, progress=report)

    sheet = in_background(_SHEET, (file.file_id, options), "Reading the file", read)
    if sheet is None:
        return None
    choices = _roles(sheet, regression, wanted, f"upload.{file.file_id}.{options}")
    scaling, intercept = _preprocessing() if preprocessing else ("none", False)
    try:
        table = tables.select(sheet, **choices, scaling=scaling, regression=regression)
        if wanted and len(table.features) != wanted:
            raise ValueError(
                f"Choose {wanted} features. The High dimensions page takes any number."
            )
    except ValueError as error:
        st.error(plain(str(error)), icon=":material/error:")
        _preview_sheet(sheet)
        return None
    _preview(table)
    st.button("Use this table", type="primary", on_click=page.memory.update, args=({_USE: True},))
    return table, intercept


def _reading_options(name: str) -> dict[str, Any]:
    if name.lower().endswith((".parquet", ".npz")):
        return {}
    headers = {"Automatic": None, "Yes": True, "No": False}
    marks = {"Automatic": None, "Point": ".", "Comma": ","}
    with st.container(horizontal=True):
        options: dict[str, Any] = {
            "header": headers[st.selectbox("Header row", headers)],
            "decimal": marks[st.selectbox("Decimal mark", marks)],
        }
        if name.lower().endswith(".xlsx"):
            options["worksheet"] = st.text_input("Worksheet", placeholder="the largest") or None
    return options


def _roles(sheet: Sheet, regression: bool, wanted: int | None, key: str) -> dict[str, Any]:
    """Arguments of `tables.select`."""
    try:
        guess = tables.guess_label(sheet, regression)
    except ValueError:
        guess = min(sheet.text, default=len(sheet.names) - 1)
    with st.container(horizontal=True):
        label = st.selectbox("Response" if regression else "Label", sheet.names, guess, key=key)
        column, key = sheet.names.index(label), f"{key}.{label}"
        classes = None
        names = [] if regression else [*tables.class_counts(sheet, column)][:_MOST_CLASSES]
        if len(names) >= 2:
            signs = ("Class +1", 0), ("Class −1", 1)
            classes = [st.selectbox(sign, names, k, key=f"{key}.{k}") for sign, k in signs]
    usable = [sheet.names[j] for j in tables.usable_features(sheet, column)[0]]
    features = st.multiselect(
        f"{wanted} features" if wanted else "Features",
        [name for name in sheet.names if name != label],
        usable[:wanted] if wanted else None,
        key=f"{key}.features",
        max_selections=wanted,
        placeholder=f"All {len(usable):,} columns of numbers",
    )
    return {"label": label, "classes": classes, "features": features or None}


def _preprocessing() -> tuple[str, bool]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scaling = st.selectbox(
            "Scaling",
            SCALINGS,
            format_func=SCALINGS.__getitem__,
            help="Scaling changes the target, and can make the runs far faster.",
        )
        return scaling, st.toggle("Add an intercept", help="It counts in the norm.")


def _preview(table: tables.Table) -> None:
    summary = f"{len(table.y):,} rows and {len(table.features):,} features"
    if table.classes:
        counts = zip(table.classes, (np.sum(table.y > 0), np.sum(table.y < 0)), strict=True)
        summary += ": " + " and ".join(f"{count:,} of class {name}" for name, count in counts)
    st.markdown(f"**{plain(summary)}**")
    rows, columns = slice(_PREVIEW_ROWS), slice(_PREVIEW_COLUMNS)
    frame = pd.DataFrame(table.X[rows, columns], table.rows[rows], [*table.features[columns]])
    frame.insert(0, table.label, table.y[rows])
    st.dataframe(frame.rename_axis("row in file"), alt="The first rows, as the runs will see them")
    _show(table.notes)


def _preview_sheet(sheet: Sheet) -> None:
    rows = slice(_PREVIEW_ROWS)
    cells = {name: sheet.spelled(j, rows) for j, name in enumerate(sheet.names[:_PREVIEW_COLUMNS])}
    frame = pd.DataFrame(cells, sheet.lines[rows]).rename_axis("row in file")
    st.dataframe(frame, alt="The first rows of the file")
