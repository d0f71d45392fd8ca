"""One study's histograms, accuracy tables and curves."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mdcore.deep.catalog import MODELS
from mdcore.deep.comparison import (
    AccuracyTable,
    Column,
    published_table,
    recorded_studies,
)
from mdcore.deep.results import Magnitudes, Result
from mdcore.figures import deep
from mdcore.figures.stage import chart_panel, still
from mdcore.notation import shortened
from mdcore.server.jobs_feed import job_queue, trouble
from mdcore.ui import tab
from mdcore.ui.deep.runs import STUDY, imports, runs_of, server_studies
from mdcore.ui.stage import gallery
from mdcore.ui.text import plain
from mdcore.ui.widgets import kept, segments, select, slider

_ALL_LAYERS = "All layers"
_MOST_CAUSES = 5


def show_results() -> None:
    desk = tab.desk()
    try:
        own = job_queue().results.all()
    except (OSError, ValueError) as error:
        own = {}
        st.warning(f"{plain(trouble(desk, error))} Only the recorded results are shown.")
    found = {study.key: study for study in (*server_studies(own), *recorded_studies())}
    titles = {key: study.title for key, study in found.items()}
    if len(set(titles.values())) < len(titles):
        titles = {key: f"{s.title} [{s.data.fingerprint[:6]}]" for key, s in found.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        study = found[_choice("Runs", STUDY, [*titles], format_func=titles.__getitem__)]
        table = study.table()
        names = {"format_func": lambda name: MODELS[name].title, "width": 190}
        model = _choice("Model", "deep.model", [*table.models], **names)
    if own and study.origin == "Recorded":
        st.caption("This server has results of its own too. Choose them under **Runs**.")
    if "JPEG" in study.data.title:
        st.caption(
            "These images were re-encoded as JPEG, so the accuracies are not comparable with "
            "published ones."
        )
    runs = study.by_column(model)
    _divergences(runs)
    if trained := {column: seeds for column, seeds in runs.items() if any(r.epochs for r in seeds)}:
        _histograms(runs, study.title)

    st.subheader("Test accuracy", anchor=False)
    st.caption("In percent: mean ± standard deviation (number of seeds), with the best in bold.")
    for column, shown in zip(st.columns(2), (table, published_table(study.dataset)), strict=True):
        with column:
            _table(shown, "accuracy" if shown is table else "published-accuracy")

    if trained:
        st.subheader(f"{MODELS[model].title} network: training and pruning", anchor=False)
        panels = [chart_panel(chart, 4) for chart in deep.curves(trained, study.data.title)]
        gallery("deep.curves", still(panels, [*map(deep.pen, trained)]))
        with st.container(horizontal=True):
            _download("Epochs (CSV)", study.epochs_csv, "epochs.csv")
            _download("Pruning (CSV)", study.pruning_csv, "pruning.csv")
    runs_of(study)
    imports()
    desk.screen.watch(partial(_result_ids, [*own]), [*own], seconds=4)


def _result_ids(otherwise: list[str]) -> list[str]:
    try:
        return job_queue().results.ids()
    except (OSError, ValueError):
        return otherwise


def _choice(label: str, key: str, options: list[Any], widget: Any = select, **more: Any) -> Any:
    return kept(widget, label, key, options[0], options=options, **more)


def _download(label: str, content: Callable[[], str], name: str) -> None:
    icon = ":material/download:"
    st.download_button(label, content, name, on_click="ignore", icon=icon, key=f"deep.{name}")


def _divergences(runs: dict[Column, list[Result]]) -> None:
    lines = [
        f"- {plain(f'{column}, seed {run.settings.seed}, diverged. {shortened(run.cause, 200)}')}"
        for column, seeds in runs.items()
        for run in seeds
        if run.status == "diverged"
    ]
    slot = st.empty()
    if lines:
        more = [f"- And {len(lines) - _MOST_CAUSES} more."] * (len(lines) > _MOST_CAUSES)
        slot.warning("\n".join([*lines[:_MOST_CAUSES], *more]))


def _histograms(runs: dict[Column, list[Result]], source: str) -> None:
    st.subheader("Sizes of the weights", anchor=False)
    every = [run for seeds in runs.values() for run in seeds]
    last = max(len(run.epochs) for run in every)
    layers = [layer.name for layer in max((run.layers for run in every), key=len)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        layouts, scales = ["Side by side", "Overlaid"], ["Linear", "Log"]
        layout = _choice("Layout", "deep.layout", layouts, segments, required=True)
        scale = _choice("Scale", "deep.scale", scales, segments, required=True)
        seed = _choice("Seed", "deep.seed", sorted({run.settings.seed for run in every}), width=90)
        about = "Single layers are recorded at the last epoch."
        layer = _choice("Layer", "deep.layer", [_ALL_LAYERS, *layers], width=140, help=about)
        epoch = last
        if last > 1:
            look = {"min_value": 1, "max_value": last, "disabled": layer != _ALL_LAYERS}
            epoch = kept(slider, "Epoch", f"deep.epoch_of_{last}", last, width=300, **look)
    found = {
        column: sizes
        for column, seeds in runs.items()
        for run in seeds
        if run.settings.seed == seed and (sizes := _sizes(run, layer, epoch))
    }
    if missing := [str(column) for column in runs if column not in found]:
        st.caption(
            f"Nothing to show for {'; '.join(missing)}: not run with this seed, or diverged."
        )
    if not found:
        return
    log = scale == "Log"
    if layout == "Overlaid":
        panels, key = [chart_panel(deep.overlaid(found, log), 12)], [*found]
    else:
        span = {1: 6, 2: 6, 4: 3}.get(len(found), 4)
        panels, key = [chart_panel(deep.histogram(c, s, log), span) for c, s in found.items()], []
    gallery("deep.histograms", still(panels, [*map(deep.pen, key)]))
    when = epoch if layer == _ALL_LAYERS else last
    whose = {"source": source, "model": every[0].settings.model, "seed": seed}
    whose |= {"layer": layer, "epoch": when}
    _download("Histograms (CSV)", lambda: deep.histograms_csv(found, whose), "histograms.csv")


def _sizes(run: Result, layer: str, epoch: int) -> Magnitudes | None:
    if layer == _ALL_LAYERS:
        return run.epochs[epoch - 1].weights if epoch <= len(run.epochs) else None
    return next((found.weights for found in run.layers if found.name == layer), None)


def _table(table: AccuracyTable, name: str) -> None:
    origin, _, rest = table.source.partition(": ")
    st.markdown(f"**{plain(origin)}:** {plain(rest)}")
    # Turned as the paper has it, with a row for each p, so that two fit side by side.
    frame = pd.DataFrame(
        {row[0]: row[1:] for row in table.rows("**{}**")}, index=[*map(str, table.columns)]
    )
    frame.index = frame.index.str.replace(" ", "\u00a0")
    st.table(frame.replace(" ", "\u00a0", regex=True), border="horizontal", alt=table.source)
    with st.container(horizontal=True):
        _download("CSV", table.to_csv, f"{name}.csv")
        _download("LaTeX", table.to_latex, f"{name}.tex")
