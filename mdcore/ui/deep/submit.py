"""Choosing a grid of runs, and queueing it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from mdcore._util.notation import plural
from mdcore._util.progress import Report
from mdcore.data.image_store import fetch_images, stored
from mdcore.data.images import DataRecord
from mdcore.data.images.datasets import DATASETS
from mdcore.deep.catalog import model_title, models_for, offered_models
from mdcore.deep.recipes import BASELINES, Settings, recipes_for
from mdcore.jobs import supervisor
from mdcore.jobs.estimates import estimate
from mdcore.jobs.job import KINDS, best_kind, duration
from mdcore.jobs.queue import JobQueue, grid
from mdcore.jobs.sweeps import SIX, classroom_sweep, table_12
from mdcore.rules.mirror import METHODS
from mdcore.server.chores import Chore
from mdcore.server.jobs_feed import change, job_queue
from mdcore.ui import tab
from mdcore.ui.stage import in_background, live_caption
from mdcore.ui.text import plain
from mdcore.ui.widgets import (
    folded,
    kept,
    number,
    optional_number,
    pills,
    segments,
    select,
    several,
    single_button,
)

_DOWNLOAD = "deep.download"
_UNASKED = 24  # More jobs at once need a confirmation.
_OWN_MODELS = "To offer your own, start with: mdcore serve --model package.module:factory"
_UNTUNED = "They run once for each model and seed, with their usual settings and no tuning."


def new_jobs(queue: JobQueue) -> None:
    workers = queue.workers()
    kinds = {"options": [*KINDS], "format_func": KINDS.__getitem__, "required": True}
    kind = kept(segments, "Device kind", "deep.kind", best_kind(workers), **kinds)
    for complaint in supervisor.complaints:
        st.warning(plain(complaint))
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
    _data(dataset, kind)


def _offer(label: str, runs: Sequence[Settings], kind: str, primary: bool = True) -> None:
    def submit(queue: JobQueue) -> str:
        ids = queue.submit(runs, kind)
        return f"Queued {plural(len(ids), 'job')}. {queue.passed_over(runs, ids, kind)}".rstrip()

    def size() -> str:
        return f"{len(runs)} job{'s' * (len(runs) > 1)}. {_time(runs, kind)}"

    with st.container(horizontal=True, vertical_alignment="center"):
        look: Any = "primary" if primary else "secondary"
        act = partial(change, tab.desk(), submit)
        if len(runs) <= _UNASKED:
            single_button(label, act, type=look)
        else:
            with st.popover(label, type=look, key=tab.current().fresh_key(f"ask {label}")):
                st.markdown(
                    f"This queues {len(runs)} jobs of {runs[0].epochs} epochs, "
                    "less any that are listed already."
                )
                single_button(
                    f"Yes, queue these {len(runs)}", partial(_confirmed, tab.current(), label, act)
                )
        live_caption(label, size, seconds=2)


def _confirmed(page: tab.Tab, label: str, act: Callable[[], None]) -> None:
    page.spend(f"ask {label}")  # A new menu is a closed one.
    act()


def _time(runs: Sequence[Settings], kind: str) -> str:
    try:
        queue = job_queue()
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
    key = "deep.grid.{}".format
    look: dict[str, Any]
    with st.container(horizontal=True):
        look = {"options": [*DATASETS], "format_func": lambda name: DATASETS[name].title}
        dataset = kept(select, "Data set", key("dataset"), "cifar10", width=160, **look)
        names = [*models_for(dataset), *offered_models()]
        recipes = [*recipes_for(dataset, names[0])]
        recipe = kept(select, "Recipe", key("recipe"), recipes[0], options=recipes, width=160)
        look = {"options": names, "format_func": model_title, "help": _OWN_MODELS}
        models = kept(several, "Models", key(f"{dataset}.models"), names[:1], **look)
    with st.container(horizontal=True):
        look = {"options": [f"{p:g}" for p in SIX], "help": "Type any other value above 1."}
        typed = kept(several, "Values of p", key("p"), ["2", "3"], accept_new_options=True, **look)
        look = {"options": [*METHODS], "format_func": METHODS.__getitem__}
        methods = kept(pills, "Methods", key("methods"), ["md"], selection_mode="multi", **look)
        look = {"options": [*BASELINES], "format_func": BASELINES.__getitem__, "help": _UNTUNED}
        others = kept(pills, "Baselines", key("baselines"), [], selection_mode="multi", **look)
        look = {"min_value": 1, "max_value": 50, "help": "How many, counting from 0."}
        seeds = kept(number, "Seeds", key("seeds"), 1, width=120, **look)
        look = {"min_value": 1, "max_value": 10_000, "placeholder": "recipe's"}
        epochs = kept(optional_number, "Epochs", key("epochs"), None, width=140, **look)
    try:
        ps = [*dict.fromkeys(map(_number, typed))]
        runs = grid(dataset, models, ps, [*methods, *others], range(seeds), recipe, epochs=epochs)
    except ValueError as error:
        st.error(plain(str(error)), icon=":material/error:")
        return dataset
    if runs:
        _offer("Queue this grid", runs, kind)
    else:
        st.caption("Choose at least one model, and a p with a method, or a baseline.")
    return dataset


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"p must be one number, such as 2.5, not {text!r}.") from None


def _held(dataset: str, kind: str) -> set[DataRecord]:
    """The copies of the data set that workers of that kind have, or else this machine."""
    try:
        workers = [worker for worker in job_queue().workers() if worker.kind == kind]
    except OSError:
        workers = []  # The list of jobs says that the database is away.
    held = {w.data[dataset] for w in workers if dataset in w.data}
    with suppress(ValueError):  # A damaged copy is none.
        held |= {record} if not held and (record := stored(dataset)) else set()
    return held


def _data(dataset: str, kind: str) -> None:
    """Say which images the jobs will see, or how to get them."""
    spec = DATASETS[dataset]
    held = _held(dataset, kind)
    tab.desk().screen.watch(partial(_held, dataset, kind), held, seconds=3)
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

    page, title = tab.current(), DATASETS[dataset].title

    def begin() -> None:
        page.desk.forget(slot)
        page.desk.chore(slot, Chore(page.desk, repr(dataset), label, fetch))

    slot, label = f"{_DOWNLOAD}.{dataset}", f"Downloading, then decoding {title}"
    single_button(f"Download {title}", begin, icon=":material/download:")
    if page.desk.has_chore(slot) and in_background(slot, dataset, label, fetch) is not None:
        page.desk.forget(slot)
        st.rerun()
