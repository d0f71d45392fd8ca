"""A light stand-in for a browser: Streamlit's own messages over a real websocket."""

import asyncio
import json
import random
import time
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from mdcore.scenes import links, presets
from mdcore.scenes.scene import Scene
from mdcore.scenes.sources import PlaneSample, Points

_GIVE_UP = 60.0  # seconds


class Visitor:
    """Opens one page as a student on a shared server does, and polls as the stage does."""

    def __init__(self, address: str, page: str = "", query: str = "") -> None:
        self._address, self._page, self._query = address, page, query
        self.errors: list[str] = []
        self.saw_busy = False
        self.stage: dict[str, Any] = {}
        self._widget = self._fragment = self._script = ""
        self._state: dict[str, Any] = {}
        self._timer: tuple[float, str] | None = None
        self._news = asyncio.Event()

    async def __aenter__(self) -> "Visitor":
        self._socket = await connect(
            f"ws{self._address.removeprefix('http')}/_stcore/stream",
            subprotocols=["streamlit"],  # type: ignore[list-item]
            additional_headers={"X-Forwarded-For": "192.0.2.1"},
            compression=None,
            max_size=None,
            proxy=None,
            open_timeout=_GIVE_UP,
            ping_interval=None,
        )
        self._reader = asyncio.create_task(self._read())
        await self.tell()
        return self

    async def __aexit__(self, *error: object) -> None:
        self._reader.cancel()
        await self._socket.close()

    async def tell(self, kind: str = "", **message: Any) -> str:
        id, request = f"{random.getrandbits(48):x}", BackMsg()
        rerun = request.rerun_script
        rerun.query_string, rerun.page_name = self._query, self._page
        rerun.page_script_hash = self._script
        if kind:
            self._state[kind] = {"id": id, **message}
            rerun.widget_states.widgets.add(id=self._widget, json_value=json.dumps(self._state))
            rerun.fragment_id = self._fragment
        await self._socket.send(request.SerializeToString())
        return id

    async def _read(self) -> None:
        async for data in self._socket:
            message = ForwardMsg.FromString(data)
            element = message.delta.new_element
            if message.HasField("navigation"):
                self._script = message.navigation.page_script_hash
            elif message.HasField("auto_rerun"):
                self._timer = message.auto_rerun.interval, message.auto_rerun.fragment_id
            elif element.HasField("exception"):
                self.errors.append(element.exception.message)
            elif element.HasField("alert") and element.alert.format == element.alert.ERROR:
                self.errors.append(element.alert.body)
            elif element.HasField("bidi_component"):
                component = element.bidi_component
                self._widget, self._fragment = component.id, message.delta.fragment_id
                stage = json.loads(component.json or component.mixed.json)
                self.stage = stage | {"figures": stage["figures"] or self.stage["figures"]}
                self.saw_busy |= bool(self.stage.get("busy"))
                self._news.set()

    async def watch(self) -> None:
        """Keep a page with long work up to date, once."""
        if self._timer:
            await asyncio.sleep(self._timer[0])
            self._fragment = self._timer[1]
            await self.tell("poll", revision=self.stage.get("revision"))
        elif self.stage:
            await self.answer()
        else:
            await asyncio.sleep(0.1)

    async def answer(self) -> dict[str, Any]:
        """The stage's next state. It is asked for if the last one was unfinished."""
        if self.stage.get("activity") and not self._news.is_set():
            await asyncio.sleep(self.stage["poll"] / 1000)
            await self.tell("poll", revision=self.stage["revision"])
        await asyncio.wait_for(self._news.wait(), _GIVE_UP)
        self._news.clear()
        return self.stage


def link(scene: Scene) -> str:
    token = links.to_token(scene)
    assert token, "The scene is too large for a link."
    return f"{links.PARAMETER}={token}"


class Student(Visitor):
    """Has points of their own, three runs, and drags one point at each edit."""

    def __init__(self, address: str, seed: int) -> None:
        self._random = random.Random(seed)
        data = Points.of(*PlaneSample(n=10, seed=seed).arrays())
        self._points = [list(point) for point in data.points]
        super().__init__(address, query=link(presets.opening().edit(data=data)))

    async def curves(self, edit: str | None = None) -> None:
        """Wait for targets and curves, and check that they are of this student's points."""
        while True:
            stage = await self.answer()
            figures = json.loads(stage["figures"])
            if stage["edit"] == edit and figures["runs"]:
                board, _, _, bregman, *_ = figures["panels"]
                if board["points"] != self._points:
                    self.errors.append("These are not this student's points.")
                if len(bregman["figure"]["data"]) >= 3 or not stage["activity"]:
                    return

    async def edit(self) -> float:
        """Seconds from an edit to its first curves."""
        while self.stage["activity"]:
            await self.answer()
        points = [list(point) for point in self._points]
        moved = self._random.choice(points)
        moved[:2] = [round(x + self._random.uniform(-0.03, 0.03), 3) for x in moved[:2]]
        self._points, begun = points, time.perf_counter()
        await self.curves(
            await self.tell("edit", points=points, axes=["x1", "x2"], classes=["+1", "−1"])
        )
        return time.perf_counter() - begun
