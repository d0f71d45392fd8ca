"""Work done once as the server starts, so that the first visitor does not wait for it."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st

from mdcore.figures.pages import playground
from mdcore.scenes import presets
from mdcore.scenes.plugins import load_offered
from mdcore.scenes.simulation import simulate
from mdcore.scenes.warm import warm_up
from mdcore.server.classroom.rooms import rooms


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    print("Starting. The first start compiles the loops, which takes about a minute.", flush=True)
    warm_up()
    load_offered()
    playground(simulate(presets.opening()))
    gc.freeze()  # Full collections then skip the libraries, and pause no visitor.
    gc.set_threshold(10_000)  # A figure is thousands of short-lived lists.
    host, port, path = (
        st.get_option(f"server.{name}") for name in ("address", "port", "baseUrlPath")
    )
    print(greeting(host, port, path), flush=True)
    tidying = asyncio.create_task(_delete_old_classes())
    yield
    tidying.cancel()


async def _delete_old_classes() -> None:
    while True:
        with suppress(ValueError, OSError):  # The instructor's menu says what is wrong.
            rooms().all()
        await asyncio.sleep(3600)


def greeting(host: str, port: int, path: str) -> str:
    """A container's own name and address mean nothing outside it, so neither is given."""
    if host in ("0.0.0.0", "::"):
        return (
            f"Mirror Lab is at http://localhost:{port}/{path}, or at the port that Docker "
            "publishes. Others put this computer's name or address in place of localhost."
        )
    return f"Mirror Lab is at http://{f'[{host}]' if ':' in host else host}:{port}/{path}"
