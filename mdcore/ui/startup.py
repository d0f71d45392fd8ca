"""Work done once as the server starts, so that the first visitor does not wait for it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mdcore.scenes.warm import warm_up


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    print("Loading the compiled loops. The first start compiles them, which takes half a minute.")
    warm_up()
    yield
