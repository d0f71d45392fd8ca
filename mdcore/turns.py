"""Shares the cores between all the background work of one server. Short work goes first."""

import contextlib
import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import cache

from mdcore.cores import REST, core_count, crowd, crowded

_SHORT = 0.5  # seconds of computing, after which work counts as long
_SLICE = 0.25  # how long that computes before the next in line may
_CROWD = 10  # This many starts within REST seconds make the server crowded.
_BUSY = 0.35  # a wait that is worth telling of

_changed = threading.Condition()
_line: list["Work"] = []
_starts = deque([-math.inf], maxlen=_CROWD)
_places = cache(core_count)


class Work:
    """A thread that computes only in its turn. It must call `pause` several times a second."""

    def __init__(self) -> None:
        self.stopped = False
        self._thread: threading.Thread | None = None
        self._spent, self._since, self._waiting = 0.0, 0.0, True
        self._slice_began = 0.0

    def start(self, target: Callable[[], object], name: str) -> None:
        self._thread = threading.Thread(target=target, name=name, daemon=True)
        self._thread.start()

    def done(self, patience: float = 0.0) -> bool:
        if self._thread:
            self._thread.join(patience)
        return not (self._thread and self._thread.is_alive())

    def stop(self) -> None:
        with _changed:
            self.stopped = True
            _changed.notify_all()

    @property
    def busy(self) -> bool:
        """Whether other work has kept this waiting for a while."""
        return self in _line and self._waiting and time.monotonic() - self._since > _BUSY

    @property
    def short(self) -> bool:
        """Whether it has not yet computed for long."""
        return self._short(time.monotonic())

    def __enter__(self) -> None:
        """Join the line, and wait for a turn."""
        with _changed:
            self._since, self._waiting = time.monotonic(), True
            _line.append(self)
            _starts.append(self._since)
            if self._since - _starts[0] < REST:
                crowd(REST)
            self._wait()

    def __exit__(self, *error: object) -> None:
        with _changed:
            _line.remove(self)
            _changed.notify_all()

    def pause(self) -> None:
        """Let others go first, if it is their turn. Outside the line it does nothing."""
        now = time.monotonic()
        if self not in _line or self._short(now):
            return
        if sys.platform == "linux":  # There each thread has a priority, which its own inherit.
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
        with _changed:
            self._spent, self._since, self._waiting = _SHORT, now, True
            if now - self._slice_began > _SLICE:
                _line.remove(self)
                _line.append(self)
                self._slice_began = 0.0
                _changed.notify_all()
            self._wait()

    def _short(self, now: float) -> bool:
        return self._spent + (0 if self._waiting else now - self._since) < _SHORT

    def _has_turn(self) -> bool:
        now = time.monotonic()
        short = [work for work in _line if work._short(now)]
        if self in short:
            return short.index(self) < _places()
        place = [work for work in _line if work not in short].index(self)
        if short or crowded():
            return place == 0 and now - self._since > REST
        return place < _places()

    def _wait(self) -> None:
        while not (self.stopped or self._has_turn()):
            _changed.wait(0.25)
        self._since, self._waiting = time.monotonic(), False
        self._slice_began = self._slice_began or self._since
