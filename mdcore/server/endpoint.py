"""The websocket between a tab and its desk."""

import asyncio
import queue
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel
from pydantic_core import from_json
from starlette import status
from starlette.websockets import WebSocket, WebSocketDisconnect

from mdcore.jobs import access
from mdcore.server.connection import Connection
from mdcore.server.desk import Desk, desks
from mdcore.server.release import fingerprint

_LONGEST = 3_000_000  # characters in one message
_TO_GREET = 30.0  # seconds
_UNTIL_REST, _UNTIL_CLOSE = 10.0, 60.0  # seconds without the browser; a reload resumes the desk

_connections: dict[str, Connection] = {}  # each desk's newest


class _Hello(BaseModel):
    type: Literal["hello"]
    release: str
    desk: str | None = None  # the one that this tab had
    saved: int = 0  # the version of that desk's shelf which `values` are
    done: int = 0
    values: dict[str, Any] = {}


async def converse(
    socket: WebSocket, bound_to: str | None, allowed: Callable[[Mapping[str, str]], bool]
) -> None:
    """`bound_to` is the address that the server listens on. `allowed` judges a tab's headers."""
    if not allowed(socket.headers):
        await socket.close(status.WS_1008_POLICY_VIOLATION)
        return
    await socket.accept()
    with suppress(WebSocketDisconnect, RuntimeError):  # Starlette's, once the socket is closed.
        try:
            hello = _Hello.model_validate(await asyncio.wait_for(receive(socket), _TO_GREET))
            if hello.release == fingerprint():
                await _attend(socket, hello, access.is_local(bound_to, socket.headers))
            else:
                await socket.send_json({"type": "outdated"})
        except (ValueError, TimeoutError, queue.Full):
            await socket.close(status.WS_1008_POLICY_VIOLATION)


async def receive(socket: WebSocket, longest: int = _LONGEST) -> Any:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    if len(text := message.get("text") or "") > longest:
        raise ValueError("The message is too long.")
    return from_json(text, allow_inf_nan=False)


async def _attend(socket: WebSocket, hello: _Hello, local: bool) -> None:
    loop, outgoing = asyncio.get_running_loop(), asyncio.Queue[str]()

    def send(text: str) -> None:
        with suppress(RuntimeError):  # The server is stopping.
            loop.call_soon_threadsafe(outgoing.put_nowait, text)

    async def write() -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                await socket.send_text(await outgoing.get())

    resumed = desks.get(hello.desk or "")
    desk = resumed or Desk(hello.values, hello.done)
    desk.rights.local, desks[desk.id] = local, desk
    if earlier := _connections.get(desk.id):
        earlier.close()
    connection = _connections[desk.id] = Connection(desk, hello.saved if resumed else 0, send)
    writer = asyncio.create_task(write())
    connection.open()
    try:
        while True:
            connection.hear(await receive(socket))
    finally:
        writer.cancel()
        connection.close()
        _unless_resumed(connection, lambda: desk.shelf.connect(None))
        loop.call_later(_UNTIL_REST, _unless_resumed, connection, desk.rest)
        loop.call_later(_UNTIL_CLOSE, _unless_resumed, connection, lambda: _close(desk))


def _unless_resumed(connection: Connection, step: Callable[[], None]) -> None:
    if _connections.get(connection.desk.id) is connection:
        step()


def _close(desk: Desk) -> None:
    del _connections[desk.id]
    desk.close()
