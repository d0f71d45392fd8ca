"""Widgets that show a value held elsewhere, and report changes to it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from mdcore.ui.workbench import Workbench

_UNSET = object()


def bound(
    widget: Callable[..., Any],
    label: str,
    key: str,
    value: Any,
    apply: Callable[[Any], object],
    **options: Any,
) -> None:
    # Writing an unchanged value would wipe out what is being typed.
    if st.session_state.get(key, _UNSET) != value:
        st.session_state[key] = value
    widget(label, key=key, on_change=lambda: apply(st.session_state[key]), **options)


def setting(
    bench: Workbench, widget: Callable[..., Any], label: str, field: str, **options: Any
) -> None:
    """A widget for one field of the scene."""
    value = getattr(bench.scene, field)
    bound(widget, label, bench.key(field), value, lambda new: bench.edit(**{field: new}), **options)


def optional_number(label: str, **options: Any) -> None:
    """A number input that can be left empty."""
    st.number_input(label, value=None, format="%g", **options)


def folded(label: str, key: str, icon: str) -> Any:
    """An expander whose `.open` says whether its content needs drawing."""
    return st.expander(label, key=key, icon=icon, on_change="rerun")
