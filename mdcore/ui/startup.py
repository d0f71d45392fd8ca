"""Work done once as the server starts, so that the first visitor does not wait for it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mdcore.scenes import presets
from mdcore.scenes.simulation import simulate


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    print("Loading the compiled loops. The first start compiles them, which takes 20 seconds.")
    simulate(presets.opening())
    yield
