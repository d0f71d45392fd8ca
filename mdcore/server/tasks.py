"""Work in a background thread that reports its progress and can be stopped."""

import contextvars
import logging
from collections.abc import Callable
from typing import Generic, TypeVar

from mdcore._util.progress import Report
from mdcore.server.turns import Work

T = TypeVar("T")
FAILED = "Something went wrong on the server, and its log says what. Your work is kept."


def reported(error: Exception, expected: tuple[type[Exception], ...] = (ValueError,)) -> str:
    """What a visitor is told. An `expected` error is written for them; others go to the log."""
    if isinstance(error, expected):
        return str(error)
    logging.getLogger(__name__).error("A visitor's request failed.", exc_info=error)
    return FAILED


class _Stopped(BaseException):
    """Unwinds the work. It is no Exception, so that the work cannot catch it by accident."""


class Task(Work, Generic[T]):
    """Runs `work(report)`. The work calls `report` with the fraction done, and stops there."""

    def __init__(self, work: Callable[[Report], T]) -> None:
        super().__init__()
        self.progress = 0.0
        self.result: T | None = None
        self.error = ""
        context = contextvars.copy_context()
        self.start(lambda: context.run(self._run, work), "task")

    def _report(self, fraction: float) -> None:
        self.pause()
        if self.stopped:
            raise _Stopped
        self.progress = min(1.0, max(0.0, fraction))

    def _run(self, work: Callable[[Report], T]) -> None:
        try:
            with self:
                self.result = work(self._report)
        except _Stopped:
            pass
        except Exception as error:
            self.error = reported(error) or FAILED
