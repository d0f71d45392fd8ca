"""The list of jobs, which follows the queue while it is on show."""

import contextlib
import math
import shutil
from collections import Counter
from collections.abc import Sequence

import streamlit as st

from mdcore.jobs.job import ACTIVE, STATES, Job
from mdcore.jobs.queue import LIMIT, JobQueue
from mdcore.paths import home
from mdcore.ui import visitor
from mdcore.ui.deep import lab
from mdcore.ui.text import plain

_PER_PAGE = 10
_COLOURS = {"running": "blue", "finished": "green", "failed": "red", "diverged": "orange"}
_DONE = {"cancel": "Cancelled", "resume": "Queued", "delete": "Deleted"}


@st.fragment(run_every=1.5)
def job_list() -> None:
    lab.show_news()
    try:
        _list(lab.job_queue())
    except (OSError, ValueError) as error:
        st.warning(f"{plain(str(error))} Nothing is lost; this page keeps trying.")


def _list(queue: JobQueue) -> None:
    jobs = sorted(queue.jobs(), key=lambda job: (STATES.index(job.state), job.number))
    counts = Counter(job.state for job in jobs)
    with st.container(horizontal=True, vertical_alignment="center"):
        summary = ", ".join(f"{count} {state}" for state, count in counts.items())
        st.subheader(f"Jobs: {summary or 'none yet'}", anchor=False, width="stretch")
        if visitor.trusted() and len(jobs) > 1:
            _for_all(jobs)
    pages = math.ceil(len(jobs) / _PER_PAGE)
    page = st.pagination(pages, key="deep.page") if pages > 1 else 1
    with st.container(gap="xsmall"):
        for job in jobs[(page - 1) * _PER_PAGE :][:_PER_PAGE]:
            _row(queue, job)
    workers = ", ".join(worker.name for worker in queue.workers()) or "none"
    st.caption(
        f"Live workers: {plain(workers)}. The queue holds up to {LIMIT} unfinished jobs. "
        + _disk_use(queue, str(queue.database.folder))
    )


def _button(label: str, verb: str, jobs: Sequence[Job], key: str) -> None:
    def act(queue: JobQueue) -> str:
        count = getattr(queue, verb)(*(job.id for job in jobs))
        return f"{_DONE[verb]} {count} job{'s' * (count != 1)}."

    st.button(label, key=f"deep.{verb}.{key}", on_click=lab.change, args=(act,))


def _for_all(jobs: Sequence[Job]) -> None:
    if active := [job for job in jobs if job.state in ACTIVE]:
        _button("Cancel all", "cancel", active, "all")
    if stopped := [job for job in jobs if job.state in ("cancelled", "failed")]:
        _button("Resume all", "resume", stopped, "all")
        with st.popover("Clear stopped", key="deep.clear"):
            st.markdown(
                f"This removes {len(stopped)} cancelled or failed jobs and their checkpoints."
            )
            _button("Delete them", "delete", stopped, "all")


def _row(queue: JobQueue, job: Job) -> None:
    with st.container(border=True, gap="xsmall", key=f"job-{job.id}"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            badge = f":{_COLOURS.get(job.state, 'gray')}-badge[{job.state}]"
            details = plain(" · ".join(filter(None, [job.context, job.progress])))
            st.markdown(f"{badge} **{job.title}**  \n:small[{details}]", width="stretch")
            log = st.popover("Log", key=f"deep.log.{job.id}", on_change="rerun")
            if log.open:
                text = queue.log(job.id) or "No worker has taken this job yet."
                log.container(width=680).code(text, language=None, height=300, wrap_lines=True)
            if visitor.trusted():
                _actions(job)
        if job.state == "running":
            st.progress(min(1.0, job.live.done / job.settings.epochs))
        if job.note:
            st.markdown(f":{'red' if job.state == 'failed' else 'orange'}[{plain(job.note)}]")


def _actions(job: Job) -> None:
    if job.state in ACTIVE:
        _button("Cancel", "cancel", [job], job.id)
        return
    if job.state in ("cancelled", "failed"):
        _button("Retry" if job.state == "failed" else "Resume", "resume", [job], job.id)
    with st.popover("Delete", key=f"deep.ask.{job.id}"):
        st.markdown("This removes the job with its result and its weights.")
        _button("Delete for good", "delete", [job], job.id)


@st.cache_data(ttl=10, show_spinner=False, max_entries=2)
def _disk_use(_queue: JobQueue, folder: str) -> str:
    def megabytes(name: str) -> str:
        total = 0
        for path in (home() / name).rglob("*"):
            with contextlib.suppress(OSError):  # Checkpoints come and go.
                total += path.stat().st_size
        return f"{total / 1e6:,.0f} MB"

    return (
        f"On this server's disk: {megabytes('data')} of images and {megabytes('jobs')} of "
        f"checkpoints and weights, with {shutil.disk_usage(home()).free / 1e9:,.0f} GB free. "
        f"The database takes {_queue.database.size() / 1e6:,.0f} MB."
    )
