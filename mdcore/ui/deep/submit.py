"""Choosing a grid of runs, and queueing it."""

from collections.abc import Sequence

import streamlit as st

from mdcore.data.image_store import fetch_images, stored
from mdcore.data.images import DATASETS, DataRecord
from mdcore.deep.catalog import MODELS, models_for
from mdcore.deep.recipes import Settings, recipes_for
from mdcore.jobs.estimates import estimate
from mdcore.jobs.job import KINDS, LiveWorker, best_kind, duration
from mdcore.jobs.queue import JobQueue, grid
from mdcore.jobs.sweeps import SIX, classroom_sweep, table_12
from mdcore.linear.rules import METHODS
from mdcore.tasks import Report
from mdcore.ui.background import forget, has_work, in_background
from mdcore.ui.deep import lab
from mdcore.ui.text import plain
from mdcore.ui.widgets import folded

_DOWNLOAD = "deep.download"


def new_jobs(queue: JobQueue) -> None:
    workers = queue.workers()
    kind = st.segmented_control(
        "Device kind",
        KINDS,
        default=best_kind(workers),
        required=True,
        format_func=KINDS.__getitem__,
        key="deep.kind",
    )
    cards = (
        ("The classroom sweep", "The small network at p = 1.1, 2, 3 and 10.", classroom_sweep()),
        ("The paper's Table 12", "Four networks, six p, five seeds, 400 epochs.", table_12()),
    )
    for column, (title, about, runs) in zip(st.columns(2, border=True), cards, strict=True):
        with column:
            st.markdown(f"**{title}.** {about}")
            _offer(f"Queue t{title[1:]}", runs, kind, primary=title == cards[0][0])
    dataset, panel = "cifar10", folded("Your own grid", "deep.grid", ":material/grid_on:")
    if panel.open:
        with panel:
            dataset = _own_grid(kind)
    _data(dataset, [worker for worker in workers if worker.kind == kind])


def _offer(label: str, runs: Sequence[Settings], kind: str, primary: bool = True) -> None:
    def submit(queue: JobQueue) -> str:
        added = len(queue.submit(runs, kind))
        listed = f" {len(runs) - added} were in the list already." * (added < len(runs))
        return f"Queued {added} job{'s' * (added != 1)}.{listed}"

    @st.fragment(run_every=2)
    def row() -> None:
        lab.show_news()
        with st.container(horizontal=True, vertical_alignment="center"):
            look = "primary" if primary else "secondary"
            st.button(label, type=look, on_click=lab.change, args=(submit,))  # type: ignore[arg-type]
            st.caption(f"{len(runs)} job{'s' * (len(runs) > 1)}. {_time(runs, kind)}")

    row()


def _time(runs: Sequence[Settings], kind: str) -> str:
    try:
        queue = lab.job_queue()
        workers = [worker for worker in queue.workers() if worker.kind == kind]
        seconds = estimate(queue, runs, kind)
    except OSError:
        return ""  # The list of jobs says that the database is away.
    if seconds is not None:
        return f"About {duration(seconds)} on {len(workers)} worker{'s' * (len(workers) > 1)}."
    if not workers:
        return f"No {KINDS[kind]} worker is live, so they would wait."
    if not any(runs[0].dataset in worker.data for worker in workers):
        return "The time can be measured once the data is here."
    return "A worker measures the time as soon as it is free…"


def _own_grid(kind: str) -> str:
    """Returns the chosen data set."""
    first, second = st.container(horizontal=True), st.container(horizontal=True)
    dataset = first.selectbox(
        "Data set", DATASETS, format_func=lambda name: DATASETS[name].title, width=160
    )
    names = models_for(dataset)
    recipe = first.selectbox("Recipe", recipes_for(dataset, names[0]), width=160)
    models = first.multiselect("Models", names, names[:1], lambda name: MODELS[name].title)
    typed = second.multiselect(
        "Values of p",
        [f"{p:g}" for p in SIX],
        ["2", "3"],
        accept_new_options=True,
        help="Type any other value above 1.",
    )
    methods = second.pills(
        "Methods", METHODS, selection_mode="multi", default="md", format_func=METHODS.__getitem__
    )
    seeds = second.number_input("Seeds", 1, 50, 1, width=120, help="How many, counting from 0.")
    epochs = second.number_input("Epochs", 1, 10_000, None, placeholder="recipe's", width=140)
    try:
        ps = [*dict.fromkeys(map(_number, typed))]
        runs = grid(dataset, models, ps, methods, range(seeds), recipe, epochs=epochs)
    except ValueError as error:
        st.error(plain(str(error)), icon=":material/error:")
        return dataset
    if runs:
        _offer("Queue this grid", runs, kind)
    else:
        st.caption("Choose at least one model, one p and one method.")
    return dataset


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"p must be one number, such as 2.5, not {text!r}.") from None


def _data(dataset: str, workers: list[LiveWorker]) -> None:
    """Say which images the jobs will see, or how to get them."""
    spec = DATASETS[dataset]
    held = {w.data[dataset] for w in workers if dataset in w.data}
    held |= {record} if not held and (record := stored(dataset)) else set()
    if held:
        st.caption(f"Data at hand: {plain(' and '.join(sorted(map(str, held))))}.")
        return
    with st.container(border=True):
        st.markdown(f"**{spec.title} is not here yet.**")
        if not spec.streamed:
            _download(dataset)
            st.caption("A worker on another machine downloads it with its first job.")
        st.markdown("If you have the files, import them in a shell on the worker's machine:")
        st.code(f"mdcore data import {dataset} PATH", language=None)


def _download(dataset: str) -> None:
    def fetch(report: Report) -> DataRecord:
        return fetch_images(dataset, lambda _, share: report(share)).record()

    title = DATASETS[dataset].title
    if st.button(f"Download {title}", icon=":material/download:"):
        forget(_DOWNLOAD)
    elif not has_work(_DOWNLOAD, dataset):
        return
    if in_background(_DOWNLOAD, dataset, f"Downloading, then decoding {title}", fetch):
        forget(_DOWNLOAD)
        st.rerun()
