"""Tells this release from any other."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from mdcore._util.paths import ASSETS


@cache
def fingerprint() -> str:
    """A digest of the code, the stage's files and Plotly's version."""
    paths = [*Path(__file__).parents[1].rglob("*.py"), *(ASSETS / "stage").rglob("*.*")]
    contents = b"".join(path.read_bytes() for path in sorted(paths))
    return hashlib.sha256(contents + version("plotly").encode()).hexdigest()[:12]
