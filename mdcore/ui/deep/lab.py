"""The server's queue, and whether this visitor may change it."""

import os
from collections.abc import Callable
from functools import cache

import streamlit as st

from mdcore.jobs import access
from mdcore.jobs.queue import JobQueue
from mdcore.paths import home
from mdcore.ui import visitor
from mdcore.ui.text import plain

_NEWS, _PASSWORD = "deep.news", "deep.password"
_gate = access.Gate()


def job_queue() -> JobQueue:
    """Raises an OSError or a ValueError if the database cannot be used."""
    return _open(os.environ.get("MDCORE_DATABASE"), str(home()))


@cache
def _open(address: str | None, folder: str) -> JobQueue:
    return JobQueue(address)


def change(action: Callable[[JobQueue], str]) -> None:
    """The one way from the page to a change. `action` returns what to tell the visitor."""
    try:
        if not visitor.trusted():
            raise ValueError("Only the instructor may do that.")
        st.session_state[_NEWS] = "done", action(job_queue())
    except (ValueError, OSError) as error:
        st.session_state[_NEWS] = "error", str(error)


def show_news() -> None:
    kind, text = st.session_state.pop(_NEWS, (None, ""))
    if text:
        icon, stay = (":material/error:", "infinite") if kind == "error" else (None, "short")
        st.toast(plain(text), icon=icon, duration=stay)  # type: ignore[arg-type]


def sign_in() -> None:
    """What stands in place of the controls for a visitor who may only look."""
    if not access.has_password():
        st.info(
            "Queueing, cancelling, deleting and importing are off, since others can reach this "
            "server. To turn them on, start it with the instructor's password in the environment "
            "variable `MDCORE_PASSWORD`.",
            icon=":material/lock:",
        )
        return
    with st.form("deep.sign_in", clear_on_submit=True, width=460):
        st.markdown("Anyone may look. Changing the queue or importing needs the password.")
        attempt = st.text_input("Instructor's password", type="password", key=_PASSWORD)
        if st.form_submit_button("Sign in"):
            try:
                _gate.check(attempt, st.context.ip_address)
            except ValueError as error:
                st.error(str(error))
            else:
                st.session_state[visitor.INSTRUCTOR] = True
                st.rerun()


def sign_out() -> None:
    if st.session_state.get(visitor.INSTRUCTOR):
        st.button(
            "Sign out", type="tertiary", on_click=st.session_state.pop, args=(visitor.INSTRUCTOR, 0)
        )
