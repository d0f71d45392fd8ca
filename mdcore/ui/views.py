"""Two other ways to show any page, chosen by ?view=: for a projector, and inside a course page."""

import streamlit as st

from mdcore._util.paths import ASSETS

PARAMETER = "view"
PRESENTER, EMBEDDED = "presenter", "embed"


def current() -> str | None:
    view = st.query_params.get(PARAMETER)
    return view if view in (PRESENTER, EMBEDDED) else None


def presenting() -> bool:
    return current() == PRESENTER


def style() -> None:
    names = ["page", *(["bare"] if current() else []), *(["presenter"] if presenting() else [])]
    st.html(
        f"<style>{''.join((ASSETS / f'{name}.css').read_text('utf-8') for name in names)}</style>"
    )
