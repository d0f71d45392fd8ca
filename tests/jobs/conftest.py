import contextlib
import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from mdcore.data.image_store import import_images
from tests import pictures
from tests.needs import excused

LEASE = 3  # seconds

if excused("dbos"):
    collect_ignore_glob = ["*.py"]


class Postgres:
    """A server of the tests' own, on loopback."""

    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self.user:
            shutil.chown(folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.run("initdb", "-D", "data", "-U", "lab", "-A", "trust", "-E", "UTF8", "--no-sync")

    def run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync=off"
        self.run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")

    def new_database(self):
        name = f"lab_{secrets.token_hex(4)}"
        self.run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "lab", name)
        return f"postgresql://lab@127.0.0.1:{self.port}/{name}"


@pytest.fixture(scope="session")
def postgres():
    if not (programs := os.environ.get("MDCORE_TEST_POSTGRES")):
        pytest.skip("MDCORE_TEST_POSTGRES does not name the folder of initdb and pg_ctl")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(programs), folder)
        server.start()
        yield server
        server.stop()


@pytest.fixture(params=["sqlite", "postgres"])
def queue(request, home, monkeypatch, tmp_path):
    from mdcore.jobs.queue import JobQueue

    if request.param == "postgres":
        monkeypatch.setenv("MDCORE_DATABASE", request.getfixturevalue("postgres").new_database())
    files = pictures.as_idx(pictures.made_up("mnist"))
    import_images("mnist", pictures.write(tmp_path / "mnist", files))
    queue = JobQueue()
    yield queue
    queue.close()


@pytest.fixture
def outage(request, queue, home):
    """A context in which PostgreSQL is down, or SQLite is locked."""

    @contextlib.contextmanager
    def outage():
        if queue.database.sqlite:
            with contextlib.closing(sqlite3.connect(home / "jobs.sqlite", timeout=30)) as holder:
                holder.execute("BEGIN EXCLUSIVE")
                yield
        else:
            request.getfixturevalue("postgres").stop()
            try:
                yield
            finally:
                request.getfixturevalue("postgres").start()

    return outage


@pytest.fixture
def faults(tmp_path):
    (tmp_path / "faults").mkdir()
    return tmp_path / "faults"


@pytest.fixture
def start_worker(queue, faults):
    started = []

    def start(name="one", **env):
        program = Path(__file__).with_name("faulty_worker.py")
        options = ["worker", "--device", "cpu", "--name", name, "--lease", str(LEASE)]
        env = {**os.environ, "FAULTS": str(faults), **env}
        started.append(subprocess.Popen([sys.executable, program, *options], env=env))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
