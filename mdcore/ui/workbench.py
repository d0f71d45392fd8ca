"""One page's scene for one visitor: its edits, its link and the work on it."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from mdcore.scenes import links
from mdcore.scenes.scene import Scene, explain
from mdcore.scenes.simulation import Simulation
from mdcore.ui.text import plain

_BENCHES = "workbenches"


class Workbench:
    """The scene is the truth: controls show it, and their callbacks edit it.

    `check` raises a ValueError for a scene that this page cannot show.
    """

    def __init__(self, name: str, default: Callable[[], Scene], check: Callable[[Scene], None]):
        self.name, self._default, self._check = name, default, check
        self.scene = default()
        self.example: str | None = None  # the preset on show, until its data is edited
        self.generation = 0  # counts replacements of the data; each resets zoom
        self.device = "cpu"
        self.error = ""
        self._linked: tuple[Scene | None, str | None] = None, None
        self._known_links: set[int] = set()
        self._simulation: Simulation | None = None

    def key(self, control: str) -> str:
        """The session key of one of this page's controls."""
        return f"{self.name}.{control}"

    def attempt(self, build: Callable[[], Scene], *, fresh: bool = False) -> bool:
        """Take the scene that `build` returns, or keep the present one and say why."""
        try:
            scene = build()
            self._check(scene)
        except ValueError as error:
            self.error = explain(error)
            return False
        if fresh or scene.data != self.scene.data:
            self.example = None
        self.scene, self.error = scene, ""
        self.generation += fresh
        return True

    def edit(self, *, fresh: bool = False, **changes: Any) -> None:
        self.attempt(lambda: self.scene.edit(**changes), fresh=fresh)

    def simulation(self, norms: Sequence[float] = ()) -> Simulation:
        """The work on the present scene. Work that an edit has outdated is dropped."""
        old = self._simulation
        if old is not None and old.scene is self.scene and old.device == self.device:
            return old
        if old is not None:
            old.cancel()
        earlier = old.look() if old else None
        new = Simulation(self.scene, device=self.device, norms=norms, earlier=earlier)
        self._simulation = new.start()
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


def open_workbench(
    name: str, default: Callable[[], Scene], check: Callable[[Scene], None]
) -> Workbench:
    benches = st.session_state.setdefault(_BENCHES, {})
    if name not in benches:
        benches[name] = Workbench(name, default, check)
    benches[name].follow_link()
    return benches[name]
