"""`mdcore serve`."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import nullcontext
from http.client import HTTPConnection, HTTPException
from pathlib import Path, PurePosixPath
from typing import Annotated

import typer

from mdcore._util.paths import APP
from mdcore.cli import settings
from mdcore.jobs.supervisor import local_workers

BasePath = Annotated[
    str, typer.Option(envvar="MDCORE_BASE_PATH", help="The sub-path behind a proxy, as in /lab.")
]


def health(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8501, base_path: BasePath = ""
) -> None:
    """Exit with 0 if the dashboard on this machine answers, else with 1."""
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", str(PurePosixPath("/", base_path.strip("/"), "_stcore/health")))
        answer = connection.getresponse().reason
    except (OSError, HTTPException) as error:
        answer = str(error)
    print(answer)
    raise typer.Exit(int(answer != "OK"))


def allow_many_sockets() -> None:
    """Each visitor takes five file descriptors, and the usual limit is 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_000 if hard == resource.RLIM_INFINITY else min(10_000, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _try_importing(models: list[str]) -> None:
    """In another process, since the server itself runs none of their code."""
    program = "import sys, mdcore.deep.factories as f; sys.exit(f.first_fault(sys.argv[1:]))"
    tried = subprocess.run([sys.executable, "-c", program, *models], stderr=subprocess.PIPE)
    if tried.returncode:
        raise ValueError(tried.stderr.decode(errors="replace").strip())


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
    base_path: BasePath = "",
    lessons: Annotated[
        Path | None,
        typer.Option(
            envvar="MDCORE_LESSONS",
            exists=True,
            file_okay=False,
            help="A folder of your own lessons.",
        ),
    ] = None,
    database: settings.Database = None,
    workers: Annotated[bool, typer.Option(help="Train queued jobs on this machine.")] = True,
    models: settings.OwnModels = None,
    plugins: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODULE",
            help="Put this module's rules and potentials on the pages. Repeat it for more. "
            "Default: MDCORE_PLUGINS.",
        ),
    ] = None,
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

    if lessons:
        os.environ["MDCORE_LESSONS"] = str(lessons.resolve())

    if (offered := settings.offer(models)) and workers:
        _try_importing(offered)

    from mdcore.scenes.plugins import load_offered

    if plugins:
        os.environ["MDCORE_PLUGINS"] = ",".join(plugins)
    load_offered()  # A fault in one ends this command with a message, before the server starts.

    from streamlit.web import cli

    allow_many_sockets()
    options = [f"--server.address={host}", f"--server.port={port}"]
    options.append(f"--server.baseUrlPath={base_path.strip('/')}")
    # uvicorn raises the signal again once it has shut down, and the workers are yet to stop.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with local_workers() if workers else nullcontext():
        cli.main(["run", str(APP / "app.py"), *options], prog_name="streamlit")
