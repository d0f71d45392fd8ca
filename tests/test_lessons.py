import json
import re
import shutil

import pytest

from tests.needs import needs

needs("pydantic")
from mdcore import simulate
from mdcore.lessons import explanation, facts
from mdcore.lessons.course import course, read_lesson
from mdcore.lessons.panels import PANELS, lesson_stage
from mdcore.scenes import presets
from mdcore.scenes.sources import Points
from mdcore.scenes.verdicts import verdicts
from tests.examples import SAMPLES

SAMPLE = SAMPLES / "lesson-v1"
TEXT = (SAMPLE / "9-own.md").read_text("utf-8")


def figures_of(name, step, text, **changes):
    scene = course()[0][name].steps[step].scene
    filled = facts.fill(text, scene and simulate(scene.edit(**changes)), line=-18)
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", filled)]


def test_the_course_takes_fifty_minutes_and_every_number_is_filled_in():
    lessons, problems = course()
    assert (len(lessons), sum(one.minutes for one in lessons.values()), problems) == (8, 50, [])
    for step in (step for lesson in lessons.values() for step in lesson.steps):
        filled = explanation.write(step.explanation, step.scene and simulate(step.scene))
        assert not re.search(r"\{\{|\(none\)|nan", filled)


def test_the_runs_bear_out_the_answers():
    own, best = figures_of("many-lines", 1, "{{line_margin}} {{best}}")
    assert own == pytest.approx(best, abs=2e-3) and best == pytest.approx(2.5**0.5, abs=1e-3)
    late, last = figures_of("gradient-descent", 2, "{{off at 1e30}} {{off at end}}")
    assert late > 1 > last
    assert figures_of("gradient-descent", 1, "{{off at end}}", start={"weights": (-2, 1)})[0] < 1
    w1, w2, z1, z2, gap = figures_of("mirror-step", 0, "{{weights}} {{dual}} {{gap}}", runs=[{}])
    assert (w1, w2) == (z1, z2) and gap == pytest.approx(
        ((w1 - 0.8) ** 2 + (w2 + 0.6) ** 2) / 2, 0.02
    )
    for name, step, fact in (
        ("p-changes-the-answer", 0, "heaviest {}"),
        ("beta-changes-the-speed", 0, "off {} at 1e30"),
        ("no-free-lunch", 0, "heaviest {}"),
    ):
        a, b, c = figures_of(name, step, " ".join("{{" + fact.format(k) + "}}" for k in (1, 2, 3)))
        assert a > b > c
    a, b, c = figures_of(
        "no-free-lunch", 1, "{{error 1 at end}} {{error 2 at end}} {{error 3 at end}}"
    )
    assert a < b < c
    plain, normalized = figures_of("normalizing", 0, "{{off 1}} {{off 2}}")
    assert plain > 4 * normalized
    a, b, c = figures_of("deep-network", 0, "{{spread 1.1}} {{spread 2}} {{spread 10}}")
    assert a > b > c


def settings_of(control, scene):
    """The edits that a control allows, out to its limits."""
    runs = [run.model_dump() for run in scene.runs]
    if control in ("p", "beta"):
        return [
            {"runs": [runs[0] | {control: v}, *runs[1:]]} for v in (1.001, 1.05, 1.5, 2, 7, 100)
        ]
    boards = [(), ((1, 1, 1),), ((1, 1, 1), (1, 1, -1)), ((1, 1, 1), (2, 2, -1)), ((0, 0, 1),)]
    boards += [((1, 0.9, 1), (1.2, 1.2, -1)), ((90, 50, 1), (-70, 20, -1), (-80, 90, 1))]
    starts = [{"weights": w} for w in ((), (-2, -2), (-2, 1), (1e4, 0), (-30, -30), (1e12, 1e12))]
    return {
        "line": [{}],
        "points": [{"data": Points(points=points)} for points in boards],
        "start": [{"start": start} for start in (*starts, {"seed": 1, "scale": 1e6})],
        "step_size": [{"step_size": eta} for eta in (None, 1e-12, 1e-3, 0.01, 1, 30, 1e4, 1e200)],
        "nonzeros": [{"data": scene.data.model_dump() | {"planted": k}} for k in (1, 10, 30, 100)],
    }[control]


STEPS = [
    (name, k)
    for name, lesson in course()[0].items()
    for k, s in enumerate(lesson.steps)
    if s.controls
]


@pytest.mark.parametrize(("name", "k"), STEPS)
def test_a_lesson_is_true_over_the_range_of_its_controls(name, k):
    step = course()[0][name].steps[k]
    for changes in (c for control in step.controls for c in settings_of(control, step.scene)):
        results = simulate(step.scene.edit(**changes))
        text = " ".join(explanation.write(step.explanation, results).split())
        kinds = {verdict.kind for verdict in verdicts(results)}
        assert not re.search(r"\{\{|\(none\)|\bnan\b|\binf\b|\de[-+]\d|10\^\(|intercept", text), (
            text
        )
        assert json.dumps(lesson_stage(results, step.show, True), allow_nan=False)
        if re.search(r"run ends|runs end|grows for ever|To come within", text):
            assert kinds == {"arrived"}, text
        if "N-MD is ahead" in text or "not ahead" in text or "no nearer" in text:
            md, nmd = map(float, re.findall(r"\*\*([\d.]+)°", text))
            assert ("N-MD is ahead" in text) == (nmd < md), text
        if "overshot" in kinds:
            assert "too large" in text, text


@pytest.mark.parametrize(
    ("name", "k", "changes", "words"),
    [
        ("gradient-descent", 1, {"start": {"weights": (-2, -2)}}, "the run ends 0.0° from"),
        ("gradient-descent", 0, {"data": Points(points=((1, 1, 1), (2, 2, -1)))}, "not separable"),
        ("normalizing", 0, {"step_size": 0.001}, "not ahead yet"),
        ("normalizing", 0, {}, "N-MD is ahead"),
    ],
)
def test_a_lesson_chooses_its_sentences_by_the_run(name, k, changes, words):
    step = course()[0][name].steps[k]
    assert words in explanation.write(step.explanation, simulate(step.scene.edit(**changes)))


def test_a_lesson_of_version_2_has_conditions():
    (step,) = read_lesson(SAMPLES / "lesson-v2/9-own.md").steps
    written = [
        explanation.write(step.explanation, simulate(step.scene.edit(**changes)))
        for changes in ({}, {"log10_horizon": 0})
    ]
    assert [text.split()[0] for text in written] == ["All", "Not"]
    assert all(text.count("\n\n") == 1 for text in written)


@pytest.mark.parametrize("points", [((1, 2, 1),), ((1, 1, 1), (1, 1, -1)), ()])
def test_every_panel_and_number_survives_a_students_edit(points):
    results = simulate(presets.opening().edit(data=Points(points=points)))
    for name in PANELS:
        assert lesson_stage(results, [name], True)["panels"]
    filled = {name: facts.fill("{{" + name + " at end}}", results) for name in facts.OF_A_RUN}
    assert (filled["best"] == "(none)") == (len(points) != 1)


def test_a_lecturers_folder_of_version_1_joins_the_course(tmp_path, monkeypatch):
    monkeypatch.setenv("MDCORE_LESSONS", str(shutil.copytree(SAMPLE, tmp_path / "own")))
    (step,) = course()[0]["own"].steps
    assert (step.options[step.answer], step.controls, step.show) == ("Yes", ("p",), ("board",))
    assert facts.fill(step.explanation, simulate(step.scene)).startswith("At p = 1.1 it is 1.500")
    (tmp_path / "own/9-own.md").write_bytes(TEXT.replace("\n", "\r\n").upper().encode("utf-16"))
    lessons, (problem,) = course()
    assert len(lessons) == 8 and problem.startswith("9-own.md: ")


def test_a_lesson_as_windows_saves_it(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "own")
    text = TEXT.replace("\n", "\r\n").replace("[x]", "[X]").replace("### Predict", "### predict ")
    (folder / "9-own.md").write_bytes(text.encode("utf-8-sig"))
    assert read_lesson(folder / "9-own.md") == read_lesson(SAMPLE / "9-own.md")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 3", "Upgrade"),
        ("At p =", "{{when sunny}} At p =", "needs one of arrived"),
        ("At p =", "{{when arrived 7}} At p =", "a run that the scene does not have"),
        ("At p =", "{{when start < off}} At p =", "or two numbers"),
        ("[x]", "[ ]", "step 1: Predict needs"),
        ("### Explanation", "### Why", "### Explanation"),
        ("one-point.json", "absent.json", "absent.json: No such file"),
        ('["p"]', '["q"]', "controls must be one of"),
        ('["p"]', '["nonzeros"]', "Gaussian sampler"),
        ("minutes", "hours", "hours"),
        ("{{best 1}}", "{{best 7}}", "a run that the scene does not have"),
        ("{{best 1}}", "{{worst}}", "with one of p, beta"),
        ("# My lesson", "", "one '# Title'"),
    ],
)
def test_a_faulty_lesson_is_explained(tmp_path, old, new, message):
    folder = shutil.copytree(SAMPLE, tmp_path / "own")
    (folder / "9-own.md").write_text(TEXT.replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=f"^9-own.md.*{message}"):
        read_lesson(folder / "9-own.md")
