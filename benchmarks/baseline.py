"""The first release, from the git history, to be measured beside this one."""

import importlib.util
import io
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path
from types import ModuleType

RELEASE = "42a17cc"


@cache
def folder() -> Path:
    """A server that starts in this folder is that release. It stays, with its compiled loops."""
    target = Path(tempfile.gettempdir(), f"mdcore-{RELEASE}")
    if not target.exists():
        command = ["git", "-C", str(Path(__file__).parents[1]), "archive", RELEASE]
        archive = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        tarfile.open(fileobj=io.BytesIO(archive)).extractall(target, filter="data")  # noqa: SIM115
    return target


def module(path: str) -> ModuleType:
    """One of its files, such as the client that speaks its protocol."""
    spec = importlib.util.spec_from_file_location(f"release_{RELEASE}", folder() / path)
    assert spec and spec.loader
    spec.loader.exec_module(loaded := importlib.util.module_from_spec(spec))
    return loaded
