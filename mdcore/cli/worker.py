"""`mdcore worker`."""

import os
import signal
import sys
import threading
import time
from typing import Annotated

from typer import Option

from mdcore.cli import settings as options

_FAREWELL = 3.0  # seconds for handing a job back, after which others recover it instead


def worker(
    device: Annotated[str, Option(help="auto, cpu, mps, cuda or cuda:N.")] = "auto",
    database: options.Database = None,
    name: Annotated[str | None, Option(help="Unique, and the same after a restart.")] = None,
    lease: Annotated[float, Option(help="Seconds of silence before others take its job.")] = 30,
    supervised: Annotated[bool, Option("--supervised", hidden=True)] = False,
) -> None:
    """Take queued jobs for one device. Stopping it leaves its job resumable."""
    stop = threading.Event()
    if supervised:
        _serve_parent(stop)

    from mdcore.deep.memory import keep_freed_memory
    from mdcore.jobs.worker import Worker

    if device != "cpu" and not supervised:  # Otherwise torch loads with the first job.
        from mdcore.deep.hardware import choose_device

        device = str(choose_device(device))
    keep_freed_memory()
    running = Worker(device, name, database, lease)
    running.start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    print(f"The worker {running.name} takes {running.kind} jobs.", file=sys.stderr, flush=True)
    while not stop.is_set():
        time.sleep(0.1)
    farewell = threading.Thread(target=running.hand_back, daemon=True)
    farewell.start()
    farewell.join(_FAREWELL)
    os._exit(0)  # An ordinary exit would wait for the job to end.


def _serve_parent(stop: threading.Event) -> None:
    """Give way to the server, and stop when it closes our standard input or dies."""
    if hasattr(os, "nice"):
        os.nice(10)
    # On Windows a pending read of standard input itself would block the loading of libraries.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(pipe, 1)
        stop.set()

    threading.Thread(target=wait, daemon=True).start()
