import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests import needs


def pytest_addoption(parser):
    parser.addoption("--bare", action="store_true", help="Skip tests whose packages are missing.")


def pytest_configure(config):
    needs.BARE = config.getoption("--bare")


def pytest_collection_modifyitems(items):
    """The tests of jobs mostly wait, so they run first, beside the browser's, which do not."""
    items.sort(key=lambda item: item.path.parent.name != "jobs")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which are not part of the repository."""
    folder = os.environ.get("MDCORE_TEST_DATA")
    if not folder:
        pytest.skip("MDCORE_TEST_DATA does not name a folder with the public data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def real_tables(real_data):
    return real_data / "tables"


@pytest.fixture(scope="session", autouse=True)
def mirror(tmp_path_factory):
    """A download server on loopback, so that no test reaches a public host or the user's home.

    `mirror.files` maps a path to bytes, or to a function that answers the request.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            file = server.files.get(self.path)
            if file is None:
                self.send_error(404)
            elif callable(file):
                file(self)
            else:
                self.begin(len(file))
                self.wfile.write(file)

        def begin(self, length):
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.asked, server.address = {}, [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MDCORE_MIRROR", server.address)
        patch.setenv("MDCORE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("OMP_NUM_THREADS", "1")  # for the processes that tests start
        for name in ("MDCORE_DATABASE", "MDCORE_PASSWORD"):
            patch.delenv(name, raising=False)
        patch.setenv("no_proxy", f"127.0.0.1,{os.environ.get('no_proxy', '')}")
        yield server
    server.shutdown()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty MDCORE_HOME."""
    monkeypatch.setenv("MDCORE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def mdcore(monkeypatch, capsys):
    """Runs the command in this process, and gives its status, output and errors."""
    from mdcore.cli import main

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["mdcore", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return call
