"""Work done once as the server starts, so that the first visitor does not wait for it."""

import gc
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from mdcore.figures.pages import playground
from mdcore.scenes import presets
from mdcore.scenes.simulation import simulate
from mdcore.scenes.warm import warm_up


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    print("Starting. The first start compiles the loops, which takes half a minute.", flush=True)
    warm_up()
    playground(simulate(presets.opening()))
    gc.freeze()  # Full collections then skip the libraries, and pause no visitor.
    gc.set_threshold(10_000)  # A figure is thousands of short-lived lists.
    host, port, path = (
        st.get_option(f"server.{name}") for name in ("address", "port", "baseUrlPath")
    )
    shown = (
        socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    )
    print(f"Mirror Lab is at http://{shown}:{port}/{path}", flush=True)
    yield
