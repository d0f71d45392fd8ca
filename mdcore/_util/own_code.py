"""Importing and calling a person's own code."""

import pkgutil
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_NOT_THEIRS = (str(Path(__file__).parents[1]), sysconfig.get_path("stdlib"), "<")


@contextmanager
def blamed(doing: str) -> Iterator[None]:
    """Turn an error in their code into one message, with the line that raised it."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        torch = [*getattr(sys.modules.get("torch"), "__path__", ())]
        own = [frame for frame in frames if not frame.filename.startswith((*_NOT_THEIRS, *torch))]
        where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        raise ValueError(f"{doing}{where}: {type(error).__name__}: {error}") from error


def find(name: str) -> Any:
    """Import a module, or module:name, from what is installed or else from the current folder."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    with blamed(f"Cannot import {name} from the installed packages or the current folder"):
        return pkgutil.resolve_name(name)
