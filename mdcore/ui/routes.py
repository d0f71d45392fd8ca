"""The app's own routes: the stage's scripts with Plotly, and each tab's websocket."""

import gzip
from collections.abc import Mapping
from fnmatch import fnmatch
from functools import cache
from importlib.resources import files
from urllib.parse import urlsplit

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from mdcore._util.paths import ASSETS
from mdcore.server.endpoint import converse
from mdcore.server.release import fingerprint

_TYPES = {"js": "text/javascript", "css": "text/css"}
_PLOTLY = "plotly.min.js"


@cache
def _files() -> dict[str, bytes]:
    folder = ASSETS / "stage"
    paths = sorted(path for kind in _TYPES for path in folder.rglob(f"*.{kind}"))
    contents = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    return contents | {_PLOTLY: (files("plotly") / "package_data" / _PLOTLY).read_bytes()}


@cache
def _packed(name: str) -> bytes:
    return gzip.compress(_files()[name], 6)


def modules() -> list[str]:
    return [name for name in _files() if name.endswith(".js") and name != _PLOTLY]


def _prefix() -> str:
    # Streamlit does not put its base path before an app's own routes.
    base = st.get_option("server.baseUrlPath").strip("/")
    return f"/{base}/stage" if base else "/stage"


def stage_folder() -> str:
    """Its name changes with each release, so that browsers may keep the files for good."""
    return f"{_prefix()}/{fingerprint()}"


def _serve(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _files():
        return Response(status_code=404)
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    body = _files()[name]
    if "gzip" in request.headers.get("accept-encoding", ""):
        body, headers["Content-Encoding"] = _packed(name), "gzip"
    return Response(body, headers=headers, media_type=_TYPES.get(name.rpartition(".")[2]))


def _hostname(address: str) -> str:
    try:
        return urlsplit(address if "//" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def may_connect(headers: Mapping[str, str]) -> bool:
    """Whether the page that asks is one of ours, by the options that guard Streamlit's socket.

    Streamlit's own check is not called, since it looks up this machine's public address.
    """
    host, patterns = _hostname(headers.get("host", "")), st.get_option("server.allowedHosts")
    if patterns and not any(fnmatch(host, pattern.strip().lower()) for pattern in patterns):
        return False
    if "origin" not in headers or not st.get_option("server.enableCORS"):
        return True
    named = [*st.get_option("server.corsAllowedOrigins"), st.get_option("browser.serverAddress")]
    ours = {host, "localhost", "127.0.0.1", *map(_hostname, named)} - {""}
    return _hostname(headers["origin"]) in ours


async def _desk(socket: WebSocket) -> None:
    await converse(socket, st.get_option("server.address"), may_connect)


def routes() -> list[BaseRoute]:
    return [
        Route(_prefix() + "/{fingerprint}/{name:path}", _serve),
        WebSocketRoute(_prefix() + "/desk", _desk),
    ]
