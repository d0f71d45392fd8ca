"""Serves the stage's scripts and Plotly from the app's own origin."""

import gzip
import hashlib
from functools import cache
from importlib.resources import files

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mdcore.paths import ASSETS

_TYPES = {"js": "text/javascript", "css": "text/css"}


@cache
def _files() -> dict[str, bytes]:
    contents = {path.name: path.read_bytes() for path in sorted((ASSETS / "stage").iterdir())}
    contents["plotly.min.js"] = (files("plotly") / "package_data/plotly.min.js").read_bytes()
    return contents


@cache
def _packed(name: str) -> bytes:
    return gzip.compress(_files()[name], 6)


@cache
def _fingerprint() -> str:
    """Part of the address, so that browsers may keep the files for good."""
    return hashlib.sha256(b"".join(_files().values())).hexdigest()[:12]


def _prefix() -> str:
    # Streamlit does not put its base path before an app's own routes.
    base = st.get_option("server.baseUrlPath").strip("/")
    return f"/{base}/stage" if base else "/stage"


def stage_address() -> str:
    return f"{_prefix()}/{_fingerprint()}/stage.js"


def _serve(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _files():
        return Response(status_code=404)
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    body = _files()[name]
    if "gzip" in request.headers.get("accept-encoding", ""):
        body, headers["Content-Encoding"] = _packed(name), "gzip"
    return Response(body, headers=headers, media_type=_TYPES.get(name.rpartition(".")[2]))


def routes() -> list[Route]:
    return [Route(_prefix() + "/{fingerprint}/{name}", _serve)]
