"""`mdcore serve`."""

import socket
from typing import Annotated

import typer

from mdcore.paths import APP


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
) -> None:
    """Serve the dashboard."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise ValueError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --host or --port."
        ) from None

    from streamlit.web import cli

    options = [f"--server.address={host}", f"--server.port={port}"]
    cli.main(["run", str(APP / "app.py"), *options], prog_name="streamlit")
