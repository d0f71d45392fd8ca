"""Reads lessons from Markdown files: the shipped ones, and a lecturer's own."""

import os
import re
import tomllib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from mdcore._util import checks
from mdcore._util.paths import ASSETS
from mdcore.lessons import explanation
from mdcore.lessons.panels import PANELS, PLANE_ONLY, WITHOUT_SCENE
from mdcore.scenes.errors import explain
from mdcore.scenes.scene import Scene
from mdcore.scenes.sources import TeacherSample, Value

CONTROLS = ("line", "points", "p", "beta", "start", "step_size", "nonzeros")
_SETTINGS = re.compile(r"^```toml[ \t]*\n(.*?)^```[ \t]*$", re.M | re.S | re.I)
_OPTION = re.compile(r"^[-*+] \[([ xX])\] +(.+)$", re.M)


class _Settings(Value):
    version: Literal[1, 2] = 1  # Version 2 adds conditions.
    minutes: int | None = Field(default=None, ge=1)
    scene: str | None = None
    show: tuple[str, ...] = ("board",)
    controls: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    question: str
    options: tuple[str, ...]
    answer: int  # an index into `options`
    explanation: str
    scene: Scene | None
    show: tuple[str, ...]
    controls: tuple[str, ...]


@dataclass(frozen=True)
class Lesson:
    name: str  # for links: its file's, without the number that orders it
    title: str
    minutes: int | None
    steps: tuple[Step, ...]


def _sections(text: str, mark: str) -> tuple[str, list[tuple[str, str]]]:
    """What precedes the headings of one level, and each heading with its text."""
    # A # in a code block is no heading, so blocks are matched too and then passed over.
    found = re.finditer(rf"^```.*?^```|^{mark} +([^\n]+)", text, re.M | re.S)
    heads = [head for head in found if head[1]]
    ends = [*(head.start() for head in heads), len(text)]
    parts = [(h[1].strip(), text[h.end() : end]) for h, end in zip(heads, ends[1:], strict=True)]
    return text[: ends[0]], parts


def _settings(text: str, inherited: dict[str, Any]) -> dict[str, Any]:
    block = _SETTINGS.search(text)
    values = inherited | {
        key.lower(): v for key, v in tomllib.loads(block[1] if block else "").items()
    }
    if isinstance(values.get("version"), int) and values["version"] > 2:
        raise ValueError(f"It has version {values['version']}. Upgrade Mirror Lab.")
    try:
        return _Settings.model_validate(values).model_dump()
    except ValidationError as error:
        raise ValueError(explain(error)) from None


def _step(title: str, body: str, inherited: dict[str, Any], folder: Path) -> Step:
    text, sections = _sections(body, "###")
    settings, parts = _Settings(**_settings(text, inherited)), {h.lower(): t for h, t in sections}
    if sorted(heading.lower() for heading, _ in sections) != ["explanation", "predict"]:
        raise ValueError("It needs the headings ### Predict and ### Explanation, and no others.")
    options = _OPTION.findall(parts["predict"])
    right = [k for k, (tick, _) in enumerate(options) if tick != " "]
    if len(options) < 2 or len(right) != 1:
        raise ValueError("Predict needs a list of '- [ ]' options, with one of them '- [x]'.")
    scene = Scene.load(folder / settings.scene) if settings.scene else None
    _check_fit(settings, scene)
    explanation.check(parts["explanation"], len(scene.runs) if scene else 0)
    return Step(
        title,
        _SETTINGS.sub("", text, count=1).strip(),
        _OPTION.sub("", parts["predict"]).strip(),
        tuple(option.strip() for _, option in options),
        right[0],
        parts["explanation"].strip(),
        scene,
        settings.show,
        settings.controls,
    )


def _check_fit(settings: _Settings, scene: Scene | None) -> None:
    if scene and not (scene.problem and scene.problem.loss.decreasing):
        raise ValueError("Its scene must be one of classification, with some points.")
    wanted = [checks.choice("show", name, PANELS) for name in settings.show]
    wanted += [checks.choice("controls", name, CONTROLS) for name in settings.controls]
    for name in wanted:
        if scene is None and name not in WITHOUT_SCENE:
            raise ValueError(f'{name} needs a scene, as in scene = "my-scene.json".')
        if scene and scene.multiclass:
            raise ValueError("A lesson's scene may have only two classes.")
        if scene and name in (*PLANE_ONLY, "line") and scene.data.dimension != 2:
            raise ValueError(f"{name} needs a scene with two features.")
        if scene and name == "nonzeros" and not isinstance(scene.data, TeacherSample):
            raise ValueError("nonzeros needs a scene from the Gaussian sampler.")


def read_lesson(path: Path) -> Lesson:
    """Raises a ValueError that names the file, the step and the cause."""
    where = path.name
    try:
        _, titled = _sections(path.read_text(encoding="utf-8-sig"), "#")
        head, sections = _sections(titled[0][1], "##") if len(titled) == 1 else ("", [])
        if not sections:
            raise ValueError("It needs one '# Title', and under it a '## Heading' for each step.")
        settings = _settings(head, {})
        steps: list[Step] = []
        for title, body in sections:
            where = f"{path.name}, step {len(steps) + 1}"
            steps.append(_step(title, body, settings, path.parent))
    except OSError as error:
        raise ValueError(f"{where}: {Path(error.filename).name}: {error.strerror}.") from None
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from None
    return Lesson(
        re.sub(r"^\d+-(?=.)", "", path.stem), titled[0][0], settings["minutes"], tuple(steps)
    )


def course() -> tuple[dict[str, Lesson], list[str]]:
    """The lessons by name, and what is wrong with any others. Changed files are read anew.

    Those in MDCORE_LESSONS come after the shipped ones, or replace one of the same name.
    """
    folders = [ASSETS / "lessons", *map(Path, filter(None, [os.environ.get("MDCORE_LESSONS")]))]
    files = [path for folder in folders for path in sorted(folder.glob("[!.]*")) if path.is_file()]
    return _read(tuple((path, path.stat().st_mtime_ns) for path in files))


@lru_cache(maxsize=1)
def _read(files: tuple[tuple[Path, int], ...]) -> tuple[dict[str, Lesson], list[str]]:
    lessons, problems = {}, []
    for path, _ in files:
        if path.suffix.lower() == ".md" and path.stem.lower() != "readme":
            try:
                lesson = read_lesson(path)
                lessons[lesson.name] = lesson
            except ValueError as error:
                problems.append(str(error))
    return lessons, problems
