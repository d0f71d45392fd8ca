"""`mdcore serve`."""

import os
import socket
from contextlib import nullcontext
from typing import Annotated

import typer

from mdcore.cli import settings
from mdcore.jobs.supervisor import local_workers
from mdcore.paths import APP


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
    database: settings.Database = None,
    workers: Annotated[bool, typer.Option(help="Train queued jobs on this machine.")] = True,
) -> None:
    """Serve the dashboard."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise ValueError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --host or --port."
        ) from None

    if database := database or os.environ.get("MDCORE_DATABASE"):
        from mdcore.jobs.database import database_url

        database_url(database)
        os.environ["MDCORE_DATABASE"] = database

    from streamlit.web import cli

    options = [f"--server.address={host}", f"--server.port={port}"]
    with local_workers() if workers else nullcontext():
        cli.main(["run", str(APP / "app.py"), *options], prog_name="streamlit")
