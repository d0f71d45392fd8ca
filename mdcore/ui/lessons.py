"""A lesson's step: its text, the prediction, the scene and the explanation."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st
from pydantic import FiniteFloat

from mdcore.figures import compare
from mdcore.lessons import explanation
from mdcore.lessons.course import Step
from mdcore.lessons.panels import LessonStage, without_scene
from mdcore.scenes.results import Results
from mdcore.scenes.scene import Scene
from mdcore.server import benches
from mdcore.server.progress import NO_ANSWER, Place, Progress
from mdcore.server.scene_feed import SceneFeed
from mdcore.server.screen import Address
from mdcore.server.workbench import Workbench
from mdcore.ui import run_controls, scene_settings, sharing, stage, tab, views
from mdcore.ui.widgets import (
    bound,
    button,
    kept,
    optional_number,
    radio,
    row,
    segments,
    select,
    setting,
    slider,
)
from mdcore.ui.workbench import follow_controls, open_on_its_page, show_error

_FIRST_LINE = 20  # degrees
_PATIENCE = 0.2  # seconds for which the explanation waits for its run


def follow_address(progress: Progress) -> None:
    """A link and the Back button name a step. A bare address leads to where the visitor was."""
    desk, arrival = tab.desk(), tab.current().take_arrival()
    query = arrival.query if arrival and arrival.how != "reload" else {}
    if query.keys() & {"lesson", "step"} and not progress.find(query):
        desk.tell("This link names a lesson or a step that is not here.", "warning")

    def now() -> Address:
        return Address(query := progress.place.query, " ".join(query.values()), push=True)

    desk.screen.address = now


def navigation(progress: Progress) -> None:
    place, places, presenting = progress.place, progress.places, views.presenting()
    at = places.index(place)

    # A presenter has one key for both: it first shows the answer, and then goes on.
    def reveals() -> bool:
        return presenting and progress.answer(progress.place) is None

    def go_on() -> None:
        if reveals():
            progress.commit(progress.place, NO_ANSWER)
        else:
            progress.move(1)

    back: dict[str, Any] = {"act": partial(progress.move, -1), "disabled": at == 0}
    on: dict[str, Any] = {"act": go_on, "disabled": at == len(places) - 1 and not reveals()}
    lessons = enumerate(progress.lessons.items(), 1)
    titles = {name: f"{k}. {lesson.title}" for k, (name, lesson) in lessons}
    with st.container(horizontal=True, vertical_alignment="center"):
        if views.current():
            st.caption(titles[place.lesson.name], width="stretch")
        else:
            look: dict[str, Any] = {"format_func": titles.get, "label_visibility": "collapsed"}
            with st.container(width="stretch"):
                bound(
                    select,
                    "Lesson",
                    "lessons.name",
                    place.lesson.name,
                    lambda name: progress.find({"lesson": name}),
                    options=[*titles],
                    width=380,
                    **look,
                )
        st.caption(f"Step {at + 1} of {len(places)}", width="content")
        button("Back", key="lessons.back", shortcut="Left", **back)
        button("Reveal" if reveals() else "Next", key="lessons.next", shortcut="Right", **on)
        sharing.share_address("lessons.share")
        sharing.way_out()
    if presenting:  # A clicker sends these keys.
        with st.container(key="unseen"):
            button("Page up", shortcut="PageUp", **back)
            button("Page down", shortcut="PageDown", **on)


def show_step(progress: Progress) -> None:
    place = progress.place
    step, answer = place.step, progress.answer(place)
    words, picture = st.container(key="lesson").columns([2, 3], gap="medium")
    with words:
        st.header(step.title, anchor=False)
        st.markdown(step.text)
        _prediction(progress, place, answer)
    with picture:
        bench = _scene(place, step.scene, answer is not None) if step.scene else None
        if step.scene is None and answer is not None:
            stage.gallery("lessons.gallery", without_scene())
        elif answer is None and not (step.scene and step.scene.data.dimension == 2):
            st.info("The figures appear once you have committed to a prediction.")
    if answer is not None:
        with words:
            _explanation(step, bench)
            if bench and not views.current():
                _ways_on(bench, step)
        if place != progress.places[-1] and not views.presenting():
            with st.container(horizontal=True, horizontal_alignment="right"):
                button("Next step", partial(progress.move, 1), key="lessons.on", type="primary")


def _prediction(progress: Progress, place: Place, answer: str | None) -> None:
    step, shelf, key = place.step, tab.desk().shelf, f"{place.key}.choice"
    right = step.options[step.answer]

    def commit() -> None:
        progress.commit(place, shelf.get(key, str, None))

    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{step.question}**")
        if answer is None and views.presenting():
            st.markdown("\n".join(f"{k}. {text}" for k, text in enumerate(step.options, 1)))
        elif answer is None:
            look = {"options": [*dict.fromkeys(step.options)], "label_visibility": "collapsed"}
            choice = kept(radio, "Your prediction", key, None, **look)
            button("Commit", commit, key=f"{key}.commit", type="primary", disabled=choice is None)
        else:
            if answer not in (right, NO_ANSWER):
                st.markdown(f":orange[:material/close: You said:] {answer}")
            verdict = "Right" if answer == right else "The answer"
            st.markdown(f":green[:material/check: {verdict}:] {right}")


def _scene(place: Place, scene: Scene, answered: bool) -> Workbench:
    step, desk = place.step, tab.desk()
    bench = desk.bench(benches.of_step(place.lesson.name, place.index, scene))
    follow_controls(bench)
    controls = step.controls if answered else ()
    with row(vertical_alignment="bottom"):
        for name in () if views.presenting() else controls:
            _CONTROLS[name](bench)
    show_error(bench)
    bench.simulation(compare.NORMS if {"race", "matrix"} & {*step.show} else ())
    desk.screen.watch(partial(_angle, bench), angle := _angle(bench))
    if show := step.show if answered else ("points",) * (scene.data.dimension == 2):
        draw = LessonStage(show, "points" in controls, angle if "line" in controls else None)
        editable = bool({*controls} - {"line"})
        feed = SceneFeed(bench, draw, aim=bench.key("line"), undoable=editable)
        stage.show("stage", "lessons.stage", feed, 420)
    return bench


def _angle(bench: Workbench) -> int:
    """Of the visitor's own line, from −90° to 90°."""
    degrees = round(bench.desk.shelf.get(bench.key("line"), FiniteFloat, _FIRST_LINE))
    return degrees if abs(degrees) <= 90 else (degrees + 90) % 180 - 90


def _explanation(step: Step, bench: Workbench | None) -> None:
    if bench is None:
        st.markdown(explanation.write(step.explanation, None))
        return

    def finished(otherwise: Results | None = None) -> Results | None:
        simulation = bench.simulation()
        if (results := simulation.look()).activity:
            return otherwise if simulation.about_to_answer else None
        return results

    bench.simulation().work.done(_PATIENCE)
    results = finished()
    bench.desk.screen.watch(partial(finished, results), results)
    if results is None:
        st.caption("The explanation follows when the run has finished.")
    else:
        st.markdown(explanation.write(step.explanation, results, _angle(bench)))


def _ways_on(bench: Workbench, step: Step) -> None:
    page = tab.current()
    with st.container(horizontal=True):
        if bench.scene != step.scene:
            button("Reset the scene", bench.reset, icon=":material/undo:", type="tertiary")
        button(
            "Explore this scene",
            lambda: open_on_its_page(page, bench.scene),
            icon=":material/open_in_new:",
            type="tertiary",
        )


def _line(bench: Workbench) -> None:
    label, key = "Your line's angle, in degrees", bench.key("line")
    keep = partial(bench.desk.shelf.put, key)
    bound(slider, label, key, _angle(bench), keep, min_value=-90, max_value=90)


def _nonzeros(bench: Workbench) -> None:
    def change(planted: int) -> None:
        bench.attempt(lambda: bench.sample(bench.scene.data.model_dump() | {"planted": planted}))

    data = bench.scene.data.model_dump()
    now = data["planted"] or data["d"]
    options = sorted({k for k in (1, 3, 10, 30) if k < data["d"]} | {data["d"], now})
    label, key = "Features that decide the label", bench.key("nonzeros")
    bound(segments, label, key, now, change, options=options, required=True)


def _step_size(bench: Workbench) -> None:
    look = {"placeholder": "automatic", "format": "%g", "width": 160}
    setting(bench, optional_number, "Step size η", "step_size", **look)


def _start(bench: Workbench) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        scene_settings.start(bench)


_CONTROLS: dict[str, Callable[[Workbench], None]] = {
    "line": _line,
    "points": lambda bench: None,  # The board itself is the control.
    "p": partial(run_controls.of_each_run, field="p"),
    "beta": partial(run_controls.of_each_run, field="beta"),
    "start": _start,
    "step_size": _step_size,
    "nonzeros": _nonzeros,
}
