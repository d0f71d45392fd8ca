"""Whether many visitors are at work. Long work then rests: a low priority is not enough."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

REST, _BURST = 2.0, 0.1  # While crowded, long work rests this long between bursts of this length.
_crowded_until = 0.0


def crowd(seconds: float) -> None:
    global _crowded_until
    _crowded_until = time.time() + seconds
    with suppress(OSError):
        os.utime(_file().name, (_crowded_until, _crowded_until))


def crowded() -> bool:
    return time.time() < _crowded_until


@cache
def _file() -> IO[bytes]:
    return NamedTemporaryFile(prefix="mdcore-")


@dataclass
class Signal:
    """A file whose time of change tells other processes until when the server is crowded."""

    path: Path
    _rested: float = 0.0

    def crowded(self) -> bool:
        with suppress(OSError):
            return time.time() < self.path.stat().st_mtime
        return False

    def __call__(self) -> None:
        """Rest, if it is time to."""
        if time.monotonic() > self._rested + _BURST and self.crowded():
            time.sleep(REST)
            self._rested = time.monotonic()


def signal() -> Signal:
    return Signal(Path(_file().name))
