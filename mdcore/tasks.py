"""Work in a background thread that reports its progress and can be stopped."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, TypeAlias, TypeVar

T = TypeVar("T")
Report: TypeAlias = Callable[[float], None]


class _Stopped(BaseException):
    """Unwinds the work. It is no Exception, so that the work cannot catch it by accident."""


class Task(Generic[T]):
    """Runs `work(report)`. The work calls `report` with the fraction done, and stops there."""

    def __init__(self, work: Callable[[Report], T]) -> None:
        self.progress = 0.0
        self.result: T | None = None
        self.error = ""
        self.stopped = False
        self._thread = threading.Thread(target=self._run, args=(work,), name="task", daemon=True)
        self._thread.start()

    def done(self, patience: float = 0.0) -> bool:
        self._thread.join(patience)
        return not self._thread.is_alive()

    def stop(self) -> None:
        self.stopped = True

    def _report(self, fraction: float) -> None:
        if self.stopped:
            raise _Stopped
        self.progress = min(1.0, max(0.0, fraction))

    def _run(self, work: Callable[[Report], T]) -> None:
        try:
            self.result = work(self._report)
        except _Stopped:
            pass
        except Exception as error:
            if not isinstance(error, ValueError):
                logging.getLogger(__name__).exception("A task failed.")
            self.error = str(error) or type(error).__name__
