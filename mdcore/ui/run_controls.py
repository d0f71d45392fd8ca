"""Controls for the runs of a scene and for the settings that they share."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from mdcore.linear.devices import available_devices
from mdcore.linear.losses import LOSSES
from mdcore.scenes.methods import BASIC, METHODS, OPTIMIZERS, POTENTIALS
from mdcore.scenes.scene import MOST_RUNS, MOST_STEPS, RunSpec, Start
from mdcore.ui.widgets import bound, folded, optional_number, setting
from mdcore.ui.workbench import Workbench

_USUAL_P = (3.0, 1.5, 6.0, 2.0, 1.1, 10.0)
_MOST_TYPED_WEIGHTS = 3
# The widget for each field of a run.
_FIELDS: dict[str, tuple[Any, str, dict[str, Any]]] = {
    "p": (st.number_input, "p", {"step": 0.1, "format": "%g", "width": 50}),
    "beta": (optional_number, "β", {"step": 0.1, "placeholder": "= p", "width": 52}),
    "batch_size": (st.number_input, "Batch size", {"step": 1}),
    "epsilon": (st.number_input, "ε", {"step": 1e-8, "format": "%g", "width": 100}),
    "ridge": (st.number_input, "Ridge", {"step": 0.05, "format": "%g", "width": 70}),
}


def runs(bench: Workbench) -> None:
    st.subheader(
        "Runs",
        anchor=False,
        help="Each run uses the potential ψ(w) = (1/p)‖w‖ₚ^β. p decides where it goes and β how "
        "fast. p = β = 2 is gradient descent. N-MD divides each step by the loss, which is faster.",
    )
    specs = bench.scene.runs
    first = next((k for k, spec in enumerate(specs) if spec.method in BASIC), None)
    with st.container(gap="xsmall"):
        for k, spec in enumerate(specs):
            _run_row(bench, k, spec, headed=k == first)
    unused = next((p for p in _USUAL_P if all(p != spec.p for spec in specs)), 2.0)
    full, menu_key = len(specs) >= MOST_RUNS, bench.key("more_runs")

    def add(method: str) -> None:
        bench.edit(runs=(*bench.scene.runs, RunSpec(p=unused, method=method)))
        st.session_state[menu_key] = False

    with st.container(horizontal=True, vertical_alignment="center"):
        look: dict[str, Any] = {"type": "tertiary", "disabled": full}
        st.button("Add a run", icon=":material/add:", on_click=add, args=("md",), **look)
        if not bench.scene.regression:
            menu = st.popover("More", key=menu_key, on_change="rerun", **look)
            if menu.open:
                with menu.container(width=440, gap="xxsmall"):
                    _more_methods(add)
    if full:
        st.caption("Six is the most. Remove a run to add another.")


def _more_methods(add: Callable[[str], None]) -> None:
    for heading, methods in (("Other optimizers", OPTIMIZERS), ("Other potentials", POTENTIALS)):
        st.markdown(f"**{heading}**")
        for name, method in methods.items():
            label = f":primary[{method.title}:] :gray[:small[{method.about}]]"
            st.button(label, type="tertiary", on_click=add, args=(name,))


def _change(bench: Workbench, k: int, field: str, value: Any) -> None:
    specs = [run.model_dump() for run in bench.scene.runs]
    specs[k][field] = value
    bench.edit(runs=specs)


def of_each_run(bench: Workbench, field: str) -> None:
    """One field alone, for each run that has it."""
    widget, label, options = _FIELDS[field]
    for k, spec in enumerate(bench.scene.runs):
        if field in METHODS[spec.method].fields:
            name = f"{label} of run {k + 1}" if len(bench.scene.runs) > 1 else label
            value, apply = getattr(spec, field), partial(_change, bench, k, field)
            bound(
                widget,
                name,
                bench.key(f"{field}{k}"),
                value,
                apply,
                **options | {"width": 135, "step": 0.5},
            )


def _run_row(bench: Workbench, k: int, spec: RunSpec, headed: bool) -> None:
    method, basic = METHODS[spec.method], spec.method in BASIC

    def control(field: str, widget: Any, label: str, options: dict[str, Any]) -> None:
        hidden = basic and not headed
        name = f"{label} of run {k + 1}" if hidden else label
        options = options | {"label_visibility": "collapsed" if hidden else "visible"}
        key = bench.key(f"{field}{k}")
        bound(widget, name, key, getattr(spec, field), partial(_change, bench, k, field), **options)

    def title(row: Any) -> None:
        row.markdown(method.title, width="stretch")

    if len(method.fields) > 2:
        title(st)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False):
        if not basic and len(method.fields) <= 2:
            title(st.container(height=32, border=False))
        for field in method.fields:
            control(field, *_FIELDS[field])
        if basic and not bench.scene.regression:
            titles = {"options": [*BASIC], "format_func": lambda name: BASIC[name].title}
            control("method", st.selectbox, "Method", titles)
        st.button(
            ":material/close:",
            key=bench.key(f"remove{k}"),
            help=f"Remove run {k + 1}",
            type="tertiary",
            disabled=len(bench.scene.runs) == 1,
            on_click=lambda: bench.edit(runs=bench.scene.runs[:k] + bench.scene.runs[k + 1 :]),
        )


def common_beta(bench: Workbench) -> None:
    """Sets every run's β at once, to either of the paper's choices."""
    betas = {"β = p": None, "β = 2": 2.0}
    runs = bench.scene.runs
    shared = next((name for name, beta in betas.items() if all(r.beta == beta for r in runs)), None)

    def change(name: str | None) -> None:
        if name:
            bench.edit(runs=[run.model_dump() | {"beta": betas[name]} for run in bench.scene.runs])

    bound(st.segmented_control, "For all runs", bench.key("beta"), shared, change, options=[*betas])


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
            help="Leave it empty, and each run gets a stable step from the data.",
        )
        _steps(bench)
        if not bench.scene.regression:
            _classification_settings(bench)
        setting(bench, st.toggle, "Intercept", "intercept")
        st.caption(
            "The intercept is the weight of a constant feature 1. It counts in the norm, "
            "unlike a textbook SVM's."
        )
        if not bench.scene.regression:  # The Regression page has it in plain view.
            start(bench)
        _device(bench)


def _classification_settings(bench: Workbench) -> None:
    setting(
        bench,
        st.number_input,
        "Fast-forward to t = 10 to the power",
        "log10_horizon",
        step=10.0,
        format="%g",
        help="After the exact steps, MD goes on along the mirror flow. 0 turns that off.",
    )
    losses = [name for name, loss in LOSSES.items() if loss.decreasing]
    about = "Under the polynomial tail 1/(1 + m) the limit is not the max margin (Theorem 13)."
    setting(
        bench, st.selectbox, "Loss", "loss", options=losses, format_func=str.capitalize, help=about
    )
    if bench.name != "compare":
        about = "For each size of w, the w of least loss (Definition 6). MD ends where it ends."
        setting(bench, st.toggle, "Regularization path", "regularization_path", help=about)
    about = "N-MD's step is η/√(1 + λt). MD ignores λ."
    setting(bench, st.number_input, "Decay λ", "decay", step=0.1, format="%g", help=about)
    about = "N-MD first takes MD steps until the loss is at most 1/(2n)."
    setting(bench, st.toggle, "Warm start for N-MD", "warm_start", help=about)


def _device(bench: Workbench) -> None:
    bound(
        st.selectbox,
        "Device",
        bench.key("device"),
        bench.device,
        partial(setattr, bench, "device"),
        options=["auto", *available_devices()],
        help="For the exact steps. auto takes a GPU, if there is one, only for a large table.",
    )


def _steps(bench: Workbench) -> None:
    def change(text: str) -> None:
        try:
            steps = float(text.replace(",", "").replace(" ", "").replace("10^", "1e"))
        except ValueError:
            bench.error = f"Exact steps must be a number from 1 to {MOST_STEPS:,}."
        else:
            bench.edit(steps=steps)

    counts = sorted({bench.scene.steps, *(10**k for k in range(2, 8))})
    options = [f"{count:,}" for count in counts]
    key, value = bench.key("steps"), f"{bench.scene.steps:,}"
    bound(st.selectbox, "Exact steps", key, value, change, options=options, accept_new_options=True)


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
        st.segmented_control,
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
        weights[j] = value
        bench.edit(start={"weights": weights.tolist()})

    with st.container(horizontal=True, wrap=False):
        if kind == "Random":
            key = bench.key("start_seed")
            bound(st.number_input, "Start's seed", key, now.seed, partial(redraw, "seed"), step=1)
            key, apply = bench.key("start_scale"), partial(redraw, "scale")
            bound(st.number_input, "Spread", key, now.scale, apply, step=0.1, format="%g")
        elif kind == "Given" and scene.dimension <= _MOST_TYPED_WEIGHTS:
            for j, value in enumerate(scene.w0.tolist()):
                key, apply = bench.key(f"start{j}"), partial(move, j)
                bound(st.number_input, f"w{j + 1}", key, value, apply, step=0.1, format="%g")
