"""Controls for the runs of a scene and for the settings that they share."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from mdcore._util.notation import time_label
from mdcore.engines.devices import available_devices
from mdcore.objectives.losses import LOSSES
from mdcore.scenes.methods import BASIC, METHODS, OPTIMIZERS, POTENTIALS
from mdcore.scenes.scene import MOST_RUNS, MOST_STEPS, RunSpec, Scene, Start
from mdcore.server.history import Draft
from mdcore.server.workbench import Workbench
from mdcore.ui import tab
from mdcore.ui.widgets import (
    bound,
    button,
    editing,
    folded,
    number,
    optional_number,
    row,
    segments,
    select,
    setting,
    toggle,
)

_USUAL_P = (3.0, 1.5, 6.0, 2.0, 1.1, 10.0)
_MOST_TYPED_WEIGHTS = 3
# The widget for each field of a run.
_FIELDS: dict[str, tuple[Any, str, dict[str, Any]]] = {
    "p": (number, "p", {"step": 0.1, "format": "%g", "width": 50}),
    "beta": (
        optional_number,
        "β",
        {"step": 0.1, "format": "%g", "placeholder": "= p", "width": 52},
    ),
    "batch_size": (number, "Batch size", {"step": 1}),
    "epsilon": (number, "ε", {"step": 1e-8, "format": "%g", "width": 100}),
    "ridge": (number, "Ridge", {"step": 0.05, "format": "%g", "width": 70}),
}


def runs(bench: Workbench) -> None:
    st.subheader(
        "Runs",
        anchor=False,
        help=r"Each run uses the potential $\psi(w) = \frac1p \|w\|_p^\beta$. p decides where it "
        "goes and β how fast. p = β = 2 is gradient descent. N-MD divides each step by the loss, "
        "so that its steps do not die out.",
    )
    draft, page = bench.draft, tab.current()
    specs = draft.scene.runs
    first = next((k for k, spec in enumerate(specs) if spec.method in BASIC), None)
    with st.container(gap="xsmall"):
        for k, spec in enumerate(specs):
            _run_row(bench, draft, k, spec, headed=k == first)
    full, menu_key = len(specs) >= MOST_RUNS, bench.key("more_runs")

    def add(method: str) -> None:
        bench.add_run(lambda scene: RunSpec(p=_unused_p(scene), method=method))
        page.spend(menu_key)  # which closes it

    with st.container(horizontal=True, vertical_alignment="center"):
        look: dict[str, Any] = {"type": "tertiary", "disabled": full}
        button("Add a run", partial(add, "md"), icon=":material/add:", **look)
        if not draft.scene.regression:
            menu = st.popover("More", key=page.fresh_key(menu_key), on_change="rerun", **look)
            if menu.open:
                with menu.container(width=440, gap="xxsmall"):
                    _more_methods(add)
    if full:
        st.caption("Six is the most. Remove a run to add another.")


def _unused_p(scene: Scene) -> float:
    return next((p for p in _USUAL_P if all(p != spec.p for spec in scene.runs)), 2.0)


def _more_methods(add: Callable[[str], None]) -> None:
    for heading, methods in (("Other optimizers", OPTIMIZERS), ("Other potentials", POTENTIALS)):
        st.markdown(f"**{heading}**")
        for name, method in methods.items():
            label = f":primary[{method.title}:] :gray[:small[{method.about}]]"
            button(label, partial(add, name), type="tertiary")


def _run_field(
    bench: Workbench, draft: Draft, k: int, field: str, widget: Any, label: str, **options: Any
) -> None:
    """Its edits are for that run, and do nothing once the run or its scene has gone."""
    run = draft.lineage, draft.details.runs[k]

    def change(value: Any) -> None:
        bench.edit_runs(lambda runs: runs.get(run, {}).update({field: value}))

    value = getattr(draft.scene.runs[k], field)
    editing(bench, widget, label, bench.key(f"{field}.{run[0]}.{run[1]}"), value, change, **options)


def of_each_run(bench: Workbench, field: str) -> None:
    """One field alone, for each run that has it."""
    (widget, label, options), draft = _FIELDS[field], bench.draft
    for k, spec in enumerate(draft.scene.runs):
        if field in METHODS[spec.method].fields:
            name = f"{label} of run {k + 1}" if len(draft.scene.runs) > 1 else label
            _run_field(
                bench, draft, k, field, widget, name, **options | {"width": 135, "step": 0.5}
            )


def _run_row(bench: Workbench, draft: Draft, k: int, spec: RunSpec, headed: bool) -> None:
    method, basic = METHODS[spec.method], spec.method in BASIC
    run = draft.lineage, draft.details.runs[k]

    def control(field: str, widget: Any, label: str, options: dict[str, Any]) -> None:
        hidden = basic and not headed
        name = f"{label} of run {k + 1}" if hidden else label
        visibility = "collapsed" if hidden else "visible"
        _run_field(bench, draft, k, field, widget, name, label_visibility=visibility, **options)

    def title(place: Any) -> None:
        place.markdown(method.title, width="stretch")

    if len(method.fields) > 2:
        title(st)
    with row(vertical_alignment="bottom", gap="xsmall", wrap=False):
        if not basic and len(method.fields) <= 2:
            title(st.container(height=32, border=False))
        for field in method.fields:
            control(field, *_FIELDS[field])
        if basic and not draft.scene.regression:
            titles = {"options": [*BASIC], "format_func": lambda name: BASIC[name].title}
            control("method", select, "Method", titles)
        button(
            ":material/close:",
            lambda: bench.edit_runs(lambda runs: len(runs) > 1 and runs.pop(run, None)),
            key=bench.key(f"remove.{run[0]}.{run[1]}"),
            help=f"Remove run {k + 1}",
            type="tertiary",
            disabled=len(draft.scene.runs) == 1,
        )


def common_beta(bench: Workbench) -> None:
    """Sets every run's β at once, to either of the paper's choices."""
    betas = {"β = p": None, "β = 2": 2.0}
    runs = bench.scene.runs
    shared = next((name for name, beta in betas.items() if all(r.beta == beta for r in runs)), None)

    def change(name: str | None) -> None:
        if name:
            bench.edit_runs(lambda runs: [run.update(beta=betas[name]) for run in runs.values()])

    bound(segments, "For all runs", bench.key("beta"), shared, change, options=[*betas])


def settings(bench: Workbench) -> None:
    panel = folded("More settings", bench.key("settings"), ":material/tune:")
    if not panel.open:
        return
    with panel:
        setting(
            bench,
            optional_number,
            "Step size η",
            "step_size",
            placeholder="automatic",
            step=0.01,
            format="%g",
            help="Leave it empty, and each run gets a stable step from the data.",
        )
        _steps(bench)
        if not bench.scene.regression:
            _classification_settings(bench)
        setting(bench, toggle, "Intercept", "intercept")
        st.caption(
            "The intercept is the weight of a constant feature 1. It counts in the norm, "
            "unlike a textbook SVM's."
        )
        if not bench.scene.regression:  # The Regression page has it in plain view.
            start(bench)
        _device(bench)


def _classification_settings(bench: Workbench) -> None:
    _horizon(bench)
    losses = [name for name, loss in LOSSES.items() if loss.decreasing]
    about = "Under the polynomial tail 1/(1 + m) the limit is not the max margin (Theorem 13)."
    setting(bench, select, "Loss", "loss", options=losses, format_func=str.capitalize, help=about)
    if bench.name != "compare":
        about = "For each size of w, the w of least loss (Definition 6). MD ends where it ends."
        setting(bench, toggle, "Regularization path", "regularization_path", help=about)
    about = "N-MD's step is η/√(1 + λt). MD ignores λ."
    setting(bench, number, "Decay λ", "decay", step=0.1, format="%g", help=about)
    about = "N-MD first takes MD steps until the loss is at most 1/(2n)."
    setting(bench, toggle, "Warm start for N-MD", "warm_start", help=about)


def _horizon(bench: Workbench) -> None:
    def change(text: str) -> None:
        try:
            horizon = horizons[text] if text in horizons else float(text.removeprefix("10^"))
        except ValueError:
            bench.refuse(ValueError("Fast-forward takes a power of ten: 50 means 10⁵⁰ steps."))
        else:
            bench.edit(log10_horizon=horizon)

    def name(horizon: float) -> str:
        return {0: "Off", math.inf: "To the limit"}.get(horizon) or f"To t = {time_label(horizon)}"

    now = bench.scene.log10_horizon
    horizons = {name(h): h for h in sorted({now, 0.0, 12.0, 100.0, 1000.0, math.inf}, reverse=True)}
    editing(
        bench,
        select,
        "Fast-forward",
        bench.key("log10_horizon"),
        name(now),
        change,
        options=[*horizons],
        accept_new_options=True,
        help="After the exact steps, MD goes on along the mirror flow: until its direction is "
        "still, or to a set time. Type 50 for 10⁵⁰ steps.",
    )


def _device(bench: Workbench) -> None:
    bound(
        select,
        "Device",
        bench.key("device"),
        bench.device,
        partial(bench.desk.shelf.put, "device"),
        options=["auto", *available_devices()],
        help="For the exact steps. auto takes a GPU, if there is one, only for a large table.",
    )


def _steps(bench: Workbench) -> None:
    def change(text: str) -> None:
        try:
            steps = float(text.replace(",", "").replace(" ", "").replace("10^", "1e"))
        except ValueError:
            bench.refuse(ValueError(f"Exact steps must be a number from 1 to {MOST_STEPS:,}."))
        else:
            bench.edit(steps=steps)

    counts = sorted({bench.scene.steps, *(10**k for k in range(2, 8))})
    options = [f"{count:,}" for count in counts]
    key, value = bench.key("steps"), f"{bench.scene.steps:,}"
    editing(
        bench, select, "Exact steps", key, value, change, options=options, accept_new_options=True
    )


def start(bench: Workbench) -> None:
    scene = bench.scene
    now = scene.start
    kind = "Random" if now.seed is not None else "Given" if now.weights else "Zero"
    starts = {
        "Zero": Start(),
        "Random": Start(seed=0, scale=1.0 if scene.dimension <= _MOST_TYPED_WEIGHTS else 0.1),
        "Given": Start(weights=tuple(scene.w0.tolist())),
    }
    if kind != "Given" and scene.dimension > _MOST_TYPED_WEIGHTS:
        del starts["Given"]
    bound(
        segments,
        "Start w₀",
        bench.key("start"),
        kind,
        lambda new: bench.edit(start=starts[new]),
        options=[*starts],
        required=True,
    )

    def redraw(field: str, value: float) -> None:
        bench.edit(start=bench.scene.start.model_dump() | {field: value})

    def move(j: int, value: float) -> None:
        weights = bench.scene.w0
        weights[j : j + 1] = value
        bench.edit(start={"weights": weights.tolist()})

    with row(wrap=False):
        if kind == "Random":
            key = bench.key("start_seed")
            editing(bench, number, "Start's seed", key, now.seed, partial(redraw, "seed"), step=1)
            key, apply = bench.key("start_scale"), partial(redraw, "scale")
            editing(bench, number, "Spread", key, now.scale, apply, step=0.1, format="%g")
        elif kind == "Given" and scene.dimension <= _MOST_TYPED_WEIGHTS:
            for j, value in enumerate(scene.w0.tolist()):
                key, apply = bench.key(f"start{j}"), partial(move, j)
                editing(bench, number, f"w{j + 1}", key, value, apply, step=0.1, format="%g")
