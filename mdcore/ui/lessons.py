"""A lesson's step: its text, the prediction, the scene and the explanation."""

from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from mdcore.figures import compare
from mdcore.figures.lesson import lesson_stage, without_scene
from mdcore.lessons import facts
from mdcore.lessons.course import Lesson, Step
from mdcore.scenes.results import Results
from mdcore.scenes.scene import Scene
from mdcore.scenes.simulation import Simulation
from mdcore.ui import run_controls, sharing, views
from mdcore.ui.stage import gallery, stage
from mdcore.ui.widgets import bound, optional_number, setting
from mdcore.ui.workbench import Workbench, open_on_its_page

Place = tuple[Lesson, int]
_ANSWERS, _BENCH, _LINE = "lessons.answers", "lessons.bench", "lessons.line"
_FIRST_LINE = 20  # degrees
_NO_ANSWER = -1


def _query(place: Place) -> dict[str, str]:
    return {"lesson": place[0].name, "step": str(place[1] + 1)}


def _go(place: Place) -> None:
    st.query_params.update(_query(place))


def _answers() -> dict[tuple[str, int], int]:
    return st.session_state.setdefault(_ANSWERS, {})


def current_place(lessons: dict[str, Lesson]) -> Place:
    """The address says where the visitor is."""
    first = next(iter(lessons.values()))
    lesson = lessons.get(st.query_params.get("lesson", first.name))
    numbers = [str(k + 1) for k in range(len(lesson.steps))] if lesson else []
    if lesson and (number := st.query_params.get("step", "1")) in numbers:
        return lesson, numbers.index(number)
    st.warning("This link names a lesson or a step that is not here. This is the first one.")
    return first, 0


def navigation(lessons: dict[str, Lesson], place: Place) -> None:
    places = [(lesson, k) for lesson in lessons.values() for k in range(len(lesson.steps))]
    at = [*map(_query, places)].index(_query(place))
    key = place[0].name, place[1]
    # A presenter has one key for both: it first shows the answer, and then goes on.
    reveal = views.presenting() and key not in _answers()
    back: dict[str, Any] = {"on_click": lambda: _go(places[at - 1]), "disabled": at == 0}
    on: dict[str, Any] = {
        "on_click": partial(_answers().setdefault, key, _NO_ANSWER)
        if reveal
        else lambda: _go(places[at + 1]),
        "disabled": at == len(places) - 1 and not reveal,
    }
    titles = {name: f"{k}. {lesson.title}" for k, (name, lesson) in enumerate(lessons.items(), 1)}
    with st.container(horizontal=True, vertical_alignment="center"):
        if views.current():
            st.caption(titles[place[0].name], width="stretch")
        else:
            look: dict[str, Any] = {"format_func": titles.get, "label_visibility": "collapsed"}
            with st.container(width="stretch"):
                bound(
                    st.selectbox,
                    "Lesson",
                    "lessons.name",
                    key[0],
                    lambda name: _go((lessons[name], 0)),
                    options=[*titles],
                    width=380,
                    **look,
                )
        st.caption(f"Step {at + 1} of {len(places)}", width="content")
        st.button("Back", key="lessons.back", shortcut="Left", **back)
        st.button("Reveal" if reveal else "Next", key="lessons.next", shortcut="Right", **on)
        if views.current() != views.EMBEDDED:
            with sharing.share_menu("lessons.share") as is_open:
                if is_open:
                    sharing.ways_to_share(f"{st.context.url}?{urlencode(_query(place))}")
        views.way_out(urlencode(_query(place)))
    if views.presenting():  # A clicker sends these keys.
        with st.container(key="unseen"):
            st.button("Page up", shortcut="PageUp", **back)
            st.button("Page down", shortcut="PageDown", **on)


def show_step(place: Place) -> None:
    step, key = place[0].steps[place[1]], (place[0].name, place[1])
    words, picture = st.container(key="lesson").columns([2, 3], gap="medium")
    answer = _answers().get(key)
    with words:
        st.header(step.title, anchor=False)
        st.markdown(step.text)
        _prediction(step, key, answer)
    with picture:
        bench, simulation = (
            _scene(step, step.scene, answer is not None) if step.scene else (None, None)
        )
        if step.scene is None and answer is not None:
            gallery("lessons.gallery", without_scene())
        elif answer is None and not (step.scene and step.scene.data.dimension == 2):
            st.info("The figures appear once you have committed to a prediction.")
    if answer is not None:
        with words:
            _explanation(step, simulation)
            if bench and not views.current():
                _ways_on(bench, step)


def _prediction(step: Step, key: tuple[str, int], answer: int | None) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{step.question}**")
        if answer is None and views.presenting():
            st.markdown("\n".join(f"{k}. {text}" for k, text in enumerate(step.options, 1)))
        elif answer is None:
            options, name = range(len(step.options)), f"lessons.choice.{key}"
            choice = st.radio(
                "Your prediction",
                options,
                None,
                step.options.__getitem__,
                name,
                label_visibility="collapsed",
            )
            commit = partial(_answers().__setitem__, key, choice or 0)
            st.button("Commit", type="primary", disabled=choice is None, on_click=commit)
        else:
            if answer not in (step.answer, _NO_ANSWER):
                st.markdown(f":orange[:material/close: You said:] {step.options[answer]}")
            verdict = "Right" if answer == step.answer else "The answer"
            st.markdown(f":green[:material/check: {verdict}:] {step.options[step.answer]}")


def _scene(step: Step, scene: Scene, answered: bool) -> tuple[Workbench, Simulation]:
    """One workbench serves all steps, so that a visitor holds one scene at a time."""
    shown, bench = st.session_state.get(_BENCH) or (None, Workbench("lessons", lambda: scene))
    if shown is not step:
        bench.replace(scene)
        st.session_state[_BENCH], st.session_state[_LINE] = (step, bench), _FIRST_LINE
    controls = step.controls if answered else ()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name in () if views.presenting() else controls:
            _CONTROLS[name](bench)
    bench.show_error()
    races = {"race", "matrix"} & {*step.show}
    simulation = bench.simulation(compare.NORMS if races else ())
    show = step.show if answered else ("points",) * (scene.data.dimension == 2)
    angle = st.session_state[_LINE] if "line" in controls else None

    def draw(results: Results) -> Any:
        problem = results.scene.problem
        line = facts.normal_of(angle, problem.rows) if problem and angle is not None else None
        return lesson_stage(results, show, "points" in controls, line)

    def aim(degrees: float) -> None:
        st.session_state[_LINE] = (round(degrees) + 90) % 180 - 90

    if show:
        stage(bench, draw, variant=(show, controls, angle), on_aim=aim, linked=False)
    return bench, simulation


def _explanation(step: Step, simulation: Simulation | None) -> None:
    if simulation and not simulation.work.done(0.2):

        @st.fragment(run_every=1)
        def wait() -> None:
            if simulation.work.done():
                st.rerun()
            st.caption("The explanation follows when the run has finished.")

        wait()
        return
    results = simulation.look() if simulation else None
    st.markdown(facts.fill(step.explanation, results, st.session_state.get(_LINE, _FIRST_LINE)))


def _ways_on(bench: Workbench, step: Step) -> None:
    with st.container(horizontal=True):
        if step.scene and bench.scene != step.scene:
            again = partial(bench.replace, step.scene)
            st.button("Reset the scene", icon=":material/undo:", type="tertiary", on_click=again)
        if st.button("Explore this scene", icon=":material/open_in_new:", type="tertiary"):
            open_on_its_page(bench.scene)


def _line(bench: Workbench) -> None:
    label, keep = "Your line's angle, in degrees", partial(st.session_state.__setitem__, _LINE)
    ends = {"min_value": -90, "max_value": 90}
    bound(st.slider, label, bench.key("angle"), st.session_state[_LINE], keep, **ends)


def _nonzeros(bench: Workbench) -> None:
    def change(planted: int) -> None:
        bench.edit(data=bench.scene.data.model_dump() | {"planted": planted})

    data = bench.scene.data.model_dump()
    now = data["planted"] or data["d"]
    options = sorted({k for k in (1, 3, 10, 30) if k < data["d"]} | {data["d"], now})
    label, key = "Features that decide the label", bench.key("nonzeros")
    bound(st.segmented_control, label, key, now, change, options=options, required=True)


def _start(bench: Workbench) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run_controls.start(bench)


_CONTROLS: dict[str, Callable[[Workbench], None]] = {
    "line": _line,
    "points": lambda bench: None,  # The board itself is the control.
    "p": partial(run_controls.of_each_run, field="p"),
    "beta": partial(run_controls.of_each_run, field="beta"),
    "start": _start,
    "step_size": lambda bench: setting(
        bench, optional_number, "Step size η", "step_size", placeholder="automatic", width=160
    ),
    "nonzeros": _nonzeros,
}
