"""Long work on a page: a progress bar with a Stop button, and then its result."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from mdcore.tasks import Report, Task
from mdcore.ui import visitor
from mdcore.ui.text import plain

T = TypeVar("T")
_TASKS = "tasks"
_PATIENCE = 0.5


def in_background(
    slot: str,
    inputs: object,
    label: str,
    work: Callable[[Report], T],
    so_far: Callable[[], None] = lambda: None,
) -> T | None:
    """The result of `work`, or None while it runs or if it failed. New `inputs` start it anew.

    `so_far` draws what there is already, and is called again as the work goes on.
    """
    tasks = st.session_state.setdefault(_TASKS, {})
    if slot not in tasks or tasks[slot][0] != inputs:
        forget(slot)
        with visitor.allowance():
            tasks[slot] = inputs, Task(work)
        visitor.own(tasks[slot][1])
        tasks[slot][1].done(_PATIENCE)
    task: Task[T] = tasks[slot][1]

    working = not task.done()

    # It is a fragment also when the work is done, so that what `so_far` drew keeps its place.
    @st.fragment(run_every=0.4 if working else None)
    def watch() -> None:
        if working and task.done():
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if working:
                st.progress(task.progress, visitor.BUSY if task.busy else label)
                st.button("Stop", key=f"{slot}.stop", on_click=task.stop, disabled=task.stopped)
            elif task.error:
                st.error(plain(task.error), icon=":material/error:")
            elif task.result is None and st.button("Stopped. Start again", key=f"{slot}.again"):
                forget(slot)
                st.rerun()
        so_far()

    watch()
    return None if working else task.result


def forget(slot: str) -> None:
    """Stop the slot's work and free its result."""
    if entry := st.session_state.get(_TASKS, {}).pop(slot, None):
        entry[1].stop()


def has_work(slot: str, inputs: object) -> bool:
    entry = st.session_state.get(_TASKS, {}).get(slot)
    return entry is not None and entry[0] == inputs
