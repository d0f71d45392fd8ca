"""Long work on a page: a progress bar with a Stop button, and then its result."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from mdcore.tasks import Report, Task
from mdcore.ui.text import plain

T = TypeVar("T")
_TASKS = "tasks"
_PATIENCE = 0.5


def in_background(slot: str, inputs: object, label: str, work: Callable[[Report], T]) -> T | None:
    """The result of `work`, or None while it runs or if it failed. New `inputs` start it anew."""
    tasks = st.session_state.setdefault(_TASKS, {})
    if slot not in tasks or tasks[slot][0] != inputs:
        forget(slot)
        tasks[slot] = inputs, Task(work)
        tasks[slot][1].done(_PATIENCE)
    task: Task[T] = tasks[slot][1]

    @st.fragment(run_every=0.4)
    def watch() -> None:
        if task.done():
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(task.progress, label)
            st.button("Stop", key=f"{slot}.stop", on_click=task.stop, disabled=task.stopped)

    if not task.done():
        watch()
        return None
    if task.error:
        st.error(plain(task.error), icon=":material/error:")
    elif task.result is None:
        st.button("Stopped. Start again", key=f"{slot}.again", on_click=forget, args=(slot,))
    return task.result


def forget(slot: str) -> None:
    """Stop the slot's work and free its result."""
    if entry := st.session_state.get(_TASKS, {}).pop(slot, None):
        entry[1].stop()


def has_work(slot: str, inputs: object) -> bool:
    entry = st.session_state.get(_TASKS, {}).get(slot)
    return entry is not None and entry[0] == inputs
