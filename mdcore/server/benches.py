"""The places that hold a scene: four pages, and each step of a lesson."""

from collections.abc import Callable
from functools import cache, lru_cache

from mdcore.lessons.course import course
from mdcore.scenes import presets
from mdcore.scenes.scene import Scene
from mdcore.server.shelf import digest

_PAGES: dict[str, Callable[[], Scene]] = {
    "playground": presets.opening,
    "high_dimensions": presets.paper_sparse,
    "regression": presets.one_equation,
    "compare": presets.six_optimizers,
}


@cache
def _of_page(name: str) -> Scene:
    return _PAGES[name]()


@lru_cache(maxsize=256)
def of_step(lesson: str, step: int, scene: Scene) -> str:
    """The name of a step's bench. Edits do not outlive the scene that they were made on."""
    return f"lessons.{lesson}.{step + 1}.{digest(scene.to_json())[:8]}"


def first_scene(bench: str) -> Scene:
    """The scene that a bench begins with."""
    if bench in _PAGES:
        return _of_page(bench)
    for lesson in course()[0].values():
        for k, step in enumerate(lesson.steps):
            if step.scene and of_step(lesson.name, k, step.scene) == bench:
                return step.scene
    raise ValueError("This lesson has changed. Reload the page.")


def page_of(scene: Scene) -> str:
    """The name of the page that suits a scene best."""
    if scene.regression:
        return "regression"
    return "playground" if scene.data.dimension == 2 else "high_dimensions"


def check_fit(bench: str, scene: Scene) -> None:
    if scene.loss == "hinge":
        raise ValueError("No page runs the hinge loss on a scene. Use mdcore.simulate in Python.")
    page = page_of(scene)
    if bench != page and (page == "regression" or bench in ("playground", "regression")):
        title = page.replace("_", " ").capitalize()
        raise ValueError(f"That scene belongs to the {title} page: open it there.")
