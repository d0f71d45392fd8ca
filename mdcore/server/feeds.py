"""A feed keeps one part of a page up to date, with no rerun of Streamlit's script."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic_core import to_json

from mdcore._util.progress import Pace
from mdcore.server.crowding import crowded
from mdcore.server.shelf import digest

BUSY = "The server is busy. Your turn is coming."
WHILE_WORKING = 0.2  # seconds between two looks


def as_text(value: Any) -> str:
    return to_json(value, inf_nan_mode="null").decode()


@dataclass(frozen=True)
class Sight:
    """What a feed shows now. Each part goes to the browser only if it has changed.

    A stage keeps its zoom for as long as the state's "subject" stays.
    """

    state: dict[str, Any] = field(default_factory=dict)
    key: Any = None  # tells figures apart; None while there are none
    figures: Callable[[], str] = lambda: "null"  # their JSON, which may be costly
    again: float = math.inf  # seconds until the next look, unless something happens first


@dataclass
class Sent:
    """What the browser has of one feed."""

    state: dict[str, Any] | None = None
    key: Any = None
    pace: Pace = field(default_factory=partial(Pace, crowded))  # of drawing its figures


class Feed:
    def look(self, sent: Sent) -> Sight:
        raise NotImplementedError

    def act(self, action: dict[str, Any]) -> None:
        """Do what a button on this part of the page asks. A ValueError is told to the visitor."""


class Still(Feed):
    """Figures that do not change."""

    def __init__(self, figures: Any) -> None:
        self._text = as_text(figures)
        self._name = digest(self._text)

    def look(self, sent: Sent) -> Sight:
        return Sight({"subject": self._name}, self._name, lambda: self._text)


class Polled(Feed):
    """A state that is read again every few seconds."""

    def __init__(self, read: Callable[[], dict[str, Any]], seconds: float) -> None:
        self._read, self._seconds = read, seconds
        self._state: dict[str, Any] = {}
        self._due = 0.0

    def look(self, sent: Sent) -> Sight:
        if time.monotonic() >= self._due:
            self._state, self._due = self._read(), time.monotonic() + self._seconds
        return Sight(self._state, again=self._due - time.monotonic())

    def refresh(self) -> None:
        self._due = 0.0
