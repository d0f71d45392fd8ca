"""Controls that choose a scene's data: examples, samplers and the table of points."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mdcore.data.samplers import SHAPES
from mdcore.scenes.presets import Preset
from mdcore.scenes.sources import MOST_POINTS, Points, Source
from mdcore.ui.widgets import bound, folded
from mdcore.ui.workbench import Workbench

# The widget for each argument of a sampler.
_ARGUMENTS: dict[str, tuple[Any, str, dict[str, Any]]] = {
    "n": (st.number_input, "Points n", {"step": 1}),
    "d": (st.number_input, "Features d", {"step": 1}),
    "nonzeros": (st.number_input, "Nonzeros in each row", {"step": 1}),
    "planted": (
        partial(st.number_input, value=None, min_value=1),
        "Nonzeros in the teacher",
        {"step": 1, "placeholder": "all (dense)", "help": "They sit on the first features."},
    ),
    "margin": (
        st.number_input,
        "Margin",
        {"step": 0.1, "format": "%g", "help": "Below zero, the classes reach into each other."},
    ),
    "shape": (st.selectbox, "Shape", {"options": SHAPES, "format_func": str.capitalize}),
    "seed": (st.number_input, "Seed", {"step": 1}),
}


def examples(bench: Workbench, presets: Mapping[str, Preset]) -> None:
    def choose(name: str | None) -> None:
        if name and bench.attempt(presets[name].build, fresh=True):
            bench.example = name

    st.subheader("Data", anchor=False)
    bound(
        st.selectbox,
        "Example",
        bench.key("example"),
        bench.example,
        choose,
        options=[*presets],
        index=None,
        placeholder="Choose an example",
        label_visibility="collapsed",
    )
    if bench.example:
        st.caption(presets[bench.example].reading)


def _sampler(bench: Workbench, default: Source) -> None:
    """The arguments of one kind of sampler. Changing any of them draws the sample."""
    active = type(bench.scene.data) is type(default)
    arguments = (bench.scene.data if active else default).model_dump()

    def change(name: str, value: Any) -> None:
        now = bench.scene.data if type(bench.scene.data) is type(default) else default
        bench.edit(data=now.model_dump() | {name: value}, fresh=True)

    for name in filter(_ARGUMENTS.__contains__, arguments):
        widget, label, options = _ARGUMENTS[name]
        key = bench.key(f"{arguments['kind']}.{name}")
        bound(widget, label, key, arguments[name], partial(change, name), **options)
    st.button(
        "Next seed" if active else "Draw the sample",
        key=bench.key(f"{arguments['kind']}.draw"),
        icon=":material/casino:",
        on_click=change,
        args=("seed", arguments["seed"] + active),
    )


def samplers(bench: Workbench, defaults: Mapping[str, Source]) -> None:
    panel = folded("Sample points", bench.key("sampler"), ":material/scatter_plot:")
    if not panel.open:
        return
    bench.shows_data = True
    kinds = {type(default): name for name, default in defaults.items()}
    name = kinds.get(type(bench.scene.data))
    with panel:
        if len(defaults) > 1:
            bound(
                st.segmented_control,
                "Sampler",
                bench.key("kind"),
                name,
                lambda new: bench.edit(data=defaults.get(new, bench.scene.data), fresh=True),
                options=[*defaults],
            )
        _sampler(bench, defaults[name or next(iter(defaults))])


def points_table(bench: Workbench) -> None:
    """The board's other way in."""
    panel = folded("Edit as a table", bench.key("table"), ":material/table:")
    memory_key = bench.key("table_memory")
    if not panel.open:
        st.session_state.pop(memory_key, None)
        return
    data, bench.shows_data = bench.scene.data, True
    X, y = data.arrays()
    if len(X) > MOST_POINTS:
        panel.caption(f"Up to {MOST_POINTS:,} points can be edited.")
        return
    # The editor keeps its edits relative to a first frame, so it starts anew when the board moves.
    memory = st.session_state.setdefault(memory_key, {"data": None, "round": 0})
    if memory["data"] != data:
        frame = pd.DataFrame({"x1": X[:, 0], "x2": X[:, 1], "class": y.astype(int)})
        memory.update(data=data, frame=frame, round=memory["round"] + 1)
    number = st.column_config.NumberColumn
    edited = panel.data_editor(
        memory["frame"],
        key=bench.key(f"table{memory['round']}"),
        num_rows="dynamic",
        hide_index=True,
        column_config={
            "x1": number(width=56),
            "x2": number(width=56),
            "class": st.column_config.SelectboxColumn(options=[1, -1], default=1, width=64),
        },
        alt="The points on the board: two coordinates and a class",
    )
    complete = edited.dropna()
    if len(complete) < len(edited):
        panel.caption("A row joins the board once all three of its cells are filled.")
    points = [[x1, x2, int(label)] for x1, x2, label in complete.to_numpy(dtype=float).tolist()]
    if points != [[*row, label] for row, label in zip(X.tolist(), y.tolist(), strict=True)]:
        set_points(bench, points, data.feature_names, data.class_names)
        memory["data"] = bench.scene.data


def set_points(bench: Workbench, points: Any, features: Any, classes: Any) -> None:
    fields = {"points": points, "features": features, "classes": classes}
    bench.attempt(lambda: bench.scene.edit(data=Points.model_validate(fields)))
