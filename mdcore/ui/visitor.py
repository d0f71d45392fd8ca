"""One visitor: how far they are trusted, and how much work they may have going on."""

import os
from contextlib import AbstractContextManager, nullcontext

import streamlit as st

from mdcore.data.sheet import LIMITS, MOST_MEGABYTES, Allowance, within
from mdcore.jobs import access
from mdcore.turns import Work

INSTRUCTOR = "instructor"  # the session key that signing in sets
BUSY = "The server is busy. Your turn is coming."
_MOST_WORKS = 3
_STUDENT = Allowance(cells=200_000, columns=2_500, megabytes=10)


def trusted() -> bool:
    """Whether they sit at the server's machine, or have signed in."""
    local = access.is_local(st.get_option("server.address"), st.context.headers.to_dict())
    return local or bool(st.session_state.get(INSTRUCTOR))


def _limited() -> bool:
    return not (trusted() or os.environ.get("MDCORE_LARGE_TABLES") == "1")


def allowance() -> AbstractContextManager[None]:
    """Inside it, tables are held to this visitor's limits."""
    return within(_STUDENT) if _limited() else nullcontext()


def limits() -> str:
    return str(_STUDENT) if _limited() else LIMITS


def megabytes() -> int:
    """The largest file that they may upload."""
    return _STUDENT.megabytes if _limited() else MOST_MEGABYTES


def _leave(works: list[Work]) -> None:
    for work in works:
        work.stop()


@st.cache_resource(scope="session", on_release=_leave, show_spinner=False)
def _works() -> list[Work]:
    return []


def own(work: Work) -> None:
    """It stops when this visitor leaves, or has begun too many others since."""
    works = _works()
    works[:] = [*(other for other in works if not (other.stopped or other.done())), work]
    _leave(works[:-_MOST_WORKS])
