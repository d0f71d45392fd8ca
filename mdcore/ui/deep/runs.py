"""Single runs: where each came from, its files, and importing more."""

import streamlit as st

from mdcore.deep.catalog import MODELS
from mdcore.deep.comparison import Column, Study
from mdcore.deep.results import MAX_BYTES, Result
from mdcore.jobs.job import duration
from mdcore.jobs.queue import JobQueue
from mdcore.jobs.store import IMPORTED
from mdcore.ui import visitor
from mdcore.ui.deep import lab
from mdcore.ui.text import plain
from mdcore.ui.widgets import folded

_UPLOADS, _REFUSED = "deep.uploads", "deep.refused"


def runs_of(study: Study) -> None:
    panel = folded(
        "Single runs: commands, result files and weights", "deep.runs", ":material/list:"
    )
    if not panel.open:
        return

    def name(id: str) -> str:
        s, where = study.runs[id].settings, f" ({id})" * (study.origin != "Recorded")
        return f"{MODELS[s.model].title}, {Column.of(s)}, seed {s.seed}{where}"

    with panel:
        id = st.selectbox("Run", study.runs, format_func=name)
        run = study.runs[id]
        versions = ", ".join(f"{package} {version}" for package, version in run.versions.items())
        st.markdown(
            plain(
                f"{run.status.capitalize()} after {duration(run.seconds)}. {run.cause} "
                f"{run.parameters:,} parameters; {run.device}; {run.precision}; {versions}. "
                f"The data's fingerprint is {run.data.fingerprint}."
            )
        )
        # Built from the settings, since a file's own text is not safe to paste into a shell.
        st.code(run.settings.command(), language=None, wrap_lines=True)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.download_button("Result (JSON)", run.to_json, f"{run.name}.json", on_click="ignore")
            if study.origin != "Recorded":
                _own(id, run)


def _own(id: str, run: Result) -> None:
    def remove(queue: JobQueue) -> str:
        return "Removed the imported result." * bool(queue.results.delete_imported(id))

    if id.startswith(IMPORTED):
        if visitor.trusted():
            st.button("Remove this import", on_click=lab.change, args=(remove,))
    elif path := lab.job_queue().results.weights(id):
        name = f"{run.name}.safetensors"
        st.download_button("Weights (safetensors)", path.read_bytes, name, on_click="ignore")
    else:
        st.caption("The weights are on the disk of the worker that trained them.")


def imports() -> None:
    panel = folded("Import results", "deep.import", ":material/upload:")
    if not panel.open:
        return
    key = f"{_UPLOADS}.{st.session_state.setdefault(_UPLOADS, 0)}"

    def take(queue: JobQueue) -> str:
        files, added, refused = st.session_state[key], 0, []
        for file in files:
            try:
                added += queue.results.add(Result.from_json(file.getvalue()))
            except ValueError as error:
                refused.append(f"{file.name}: {error}")
        st.session_state[_REFUSED] = refused
        st.session_state[_UPLOADS] += 1  # A new key empties the uploader.
        known = len(files) - added - len(refused)
        return f"Imported {added} of {len(files)}." + f" {known} were here already." * bool(known)

    with panel:
        if not visitor.trusted():
            lab.sign_in()
            return
        st.file_uploader(
            "Result files that `mdcore train` wrote, on any machine",
            "json",
            accept_multiple_files=True,
            key=key,
            on_change=lab.change,
            args=(take,),
            max_upload_size=MAX_BYTES // 10**6,
        )
        for message in st.session_state.get(_REFUSED, []):
            st.error(plain(message), icon=":material/error:")
