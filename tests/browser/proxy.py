"""nginx before a server, under a sub-path, as deploy/nginx.conf has it."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchmarks import harness
from tests.waiting import until

CONFIGURATION = Path(__file__).parents[2] / "deploy/nginx.conf"


@contextmanager
def proxy(folder, server_port):
    """Gives the app's address."""
    if not (nginx := shutil.which("nginx", path=f"{os.defpath}:/usr/sbin:/usr/local/bin")):
        pytest.skip("nginx is not installed")
    port, kinds = harness.free_port(), ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    location = CONFIGURATION.read_text().replace(":8501", f":{server_port}")
    paths = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "conf").write_text(
        "daemon off; master_process off; pid pid; events {} "
        f"http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port};\n{location}}} }}"
    )
    with subprocess.Popen([nginx, "-p", folder, "-c", "conf", "-e", "stderr"]) as process:
        try:
            until((folder / "pid").exists)
            yield f"http://127.0.0.1:{port}/lab"
        finally:
            process.terminate()
