"""One page's scene for one visitor: its edits, its link and the work on it."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from mdcore.paths import APP
from mdcore.scenes import links
from mdcore.scenes.scene import Scene, explain
from mdcore.scenes.simulation import Simulation
from mdcore.ui import visitor
from mdcore.ui.text import plain

_BENCHES, _HANDED_OVER = "workbenches", "handed_over"


class Workbench:
    """The scene is the truth: controls show it, and their callbacks edit it."""

    def __init__(self, name: str, default: Callable[[], Scene]) -> None:
        self.name, self._default = name, default
        self.scene = default()
        self.example: str | None = None  # the preset on show, until its data is edited
        self.generation = 0  # counts replacements of the data; each resets zoom
        self.notes: tuple[str, ...] = ()  # on how an uploaded table was read
        self.device = "auto"
        self.error = ""
        self.shows_data = True  # whether anything on the page but the stage does
        self._norms: Sequence[float] = ()
        self._linked: tuple[Scene | None, str | None] = None, None
        self._known_links: set[int] = set()
        self._simulation: Simulation | None = None

    def key(self, control: str) -> str:
        """The session key of one of this page's controls."""
        return f"{self.name}.{control}"

    def attempt(self, build: Callable[[], Scene], *, fresh: bool = False) -> bool:
        """Take the scene that `build` returns, or keep the present one and say why."""
        try:
            with visitor.allowance():
                scene = build()
            _check_page(self.name, scene)
        except ValueError as error:
            self.error = explain(error)
            return False
        if fresh or scene.data != self.scene.data:
            self.example, self.notes = None, ()
        self.scene, self.error = scene, ""
        self.generation += fresh
        return True

    def replace(self, scene: Scene) -> None:
        """Take a scene of the server's own, which no limit applies to."""
        self.scene, self.error = scene.model_copy(), ""
        self.generation += 1

    def edit(self, *, fresh: bool = False, **changes: Any) -> None:
        self.attempt(lambda: self.scene.edit(**changes), fresh=fresh)

    def simulation(self, norms: Sequence[float] | None = None) -> Simulation:
        """The work on the present scene. Work that an edit has outdated is dropped.

        `norms` are the further targets to solve, by default the same as before.
        """
        old, self._norms = self._simulation, self._norms if norms is None else norms
        if old is not None and old.scene is self.scene and old.device == self.device:
            return old
        if old is not None:
            old.cancel()
        earlier = old.look() if old else None
        new = Simulation(self.scene, device=self.device, norms=self._norms, earlier=earlier)
        self._simulation = new.start()
        visitor.own(new.work)
        return new

    def run_again(self) -> None:
        self.scene = self.scene.model_copy()

    def follow_link(self) -> None:
        """Open the scene in the address, unless this page has had it: the address lags edits."""
        token = st.query_params.get(links.PARAMETER)
        if token is None or hash(token) in self._known_links:
            return
        self._known_links.add(hash(token))
        if not self.attempt(lambda: links.from_token(token), fresh=True):
            self.scene, self.error = self._default(), f"{self.error} This is the default scene."

    @property
    def token(self) -> str | None:
        """The scene as a link holds it, or None if it is too large."""
        if self._linked[0] is not self.scene:
            self._linked = self.scene, links.to_token(self.scene)
            self._known_links.add(hash(self._linked[1]))
        return self._linked[1]

    def show_error(self) -> None:
        # The slot is there with or without an error, so that the stage below keeps its place.
        slot = st.empty()
        if self.error:
            slot.error(plain(self.error), icon=":material/error:")


def page_of(scene: Scene) -> str:
    """The name of the page that suits a scene best."""
    if scene.regression:
        return "regression"
    return "playground" if scene.data.dimension == 2 else "high_dimensions"


def _check_page(name: str, scene: Scene) -> None:
    if scene.loss == "hinge":
        raise ValueError("No page runs the hinge loss on a scene. Use mdcore.simulate in Python.")
    page = page_of(scene)
    if name != page and (
        page == "regression" or name not in ("high_dimensions", "compare", "lessons")
    ):
        title = page.replace("_", " ").capitalize()
        raise ValueError(f"That scene belongs to the {title} page: open it there.")


def open_on_its_page(scene: Scene) -> None:
    st.session_state[_HANDED_OVER] = scene
    st.switch_page(APP / "pages" / f"{page_of(scene)}.py")


def open_workbench(name: str, default: Callable[[], Scene]) -> Workbench:
    benches = st.session_state.setdefault(_BENCHES, {})
    if name not in benches:
        benches[name] = Workbench(name, default)
    benches[name].follow_link()
    benches[name].shows_data = False
    if scene := st.session_state.pop(_HANDED_OVER, None):
        benches[name].attempt(lambda: scene, fresh=True)
    return benches[name]
