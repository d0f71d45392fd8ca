"""The server's working copy of what a visitor has stored in their browser.

Values are small and have names. Texts may be large and are named by their digest; the server holds
the recent ones, and asks the browser for any other when it needs it.
"""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")
TAB_ONLY = "tab."  # A value whose name begins so is not passed on to the browser's other tabs.
_HELD = 50_000  # characters of texts that the browser has too
_adapter = cache(TypeAdapter)


class AwayError(ConnectionError):
    """A text is needed while the browser is not connected."""


class LostError(ValueError):
    """The browser does not have a text that one of its values names."""


@dataclass(frozen=True)
class Changes:
    version: int
    values: dict[str, Any]
    texts: dict[str, str]


def digest(text: str) -> str:
    """assets/stage/desk/storage.js finds the texts that are in use by this form."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Shelf:
    """Any thread may use it. `changed` is called when there is something new to save."""

    def __init__(self, values: dict[str, Any], changed: Callable[[], None]) -> None:
        self._values, self._changed = values, changed
        self._texts: dict[str, str] = {}  # the most recently used last
        self._version = 0
        # The version of each change that the browser has not confirmed.
        self._new_values: dict[str, int] = {}
        self._new_texts: dict[str, int] = {}
        self._ask: Callable[[list[str]], None] | None = None
        self._requests: list[dict[str, str | None]] = []
        self._lock = threading.Condition()

    def get(self, name: str, kind: Any, default: T) -> T:
        """The value as that type, or `default` if there is none that fits."""
        try:
            return _adapter(kind).validate_python(self._values[name])
        except (KeyError, ValidationError):
            return default

    def put(self, name: str, value: Any) -> None:
        """Store anything that JSON can hold. None removes the value."""
        with self._lock:
            if self._values.get(name) == value:
                return
            self._version += 1
            self._values[name], self._new_values[name] = value, self._version
            if value is None:
                del self._values[name]
        self._changed()

    def store(self, text: str) -> str:
        """Returns its digest. The browser keeps a text for as long as a value holds that."""
        name = digest(text)
        with self._lock:
            self._texts.pop(name, None)
            self._texts[name], self._new_texts[name] = text, self._version + 1
        return name

    def load(self, *names: str) -> list[str]:
        """The texts with these digests. It may wait for the browser to send them."""
        with self._lock:
            found: dict[str, str | None] = {n: self._texts[n] for n in names if n in self._texts}
            if missing := [name for name in names if name not in found]:
                self._fetch(missing, found)
        if None in found.values():
            raise LostError("This browser no longer has all of it.")
        return [found[name] or "" for name in names]

    def _fetch(self, missing: list[str], found: dict[str, str | None]) -> None:
        if (ask := self._ask) is None:
            raise AwayError
        answers: dict[str, str | None] = dict.fromkeys(missing, "")
        self._requests.append(answers)
        ask(missing)
        self._lock.wait_for(lambda: "" not in answers.values() or self._ask is not ask)
        self._requests = [request for request in self._requests if request is not answers]
        if "" in answers.values():
            raise AwayError
        found |= answers

    def receive(self, name: str, text: str) -> None:
        """Take the browser's answer to `ask`. An empty text means that it has none."""
        whole = text if digest(text) == name else None
        with self._lock:
            for answers in self._requests:
                if name in answers:
                    answers[name] = whole
            if whole:
                self._texts[name] = whole
                self._trim()
            self._lock.notify_all()

    def connect(self, ask: Callable[[list[str]], None] | None) -> None:
        """`ask` sends the browser a list of digests. None says that it has gone."""
        with self._lock:
            self._ask = ask
            self._lock.notify_all()

    def changes(self, since: int) -> Changes:
        with self._lock:
            values = {n: self._values.get(n) for n, at in self._new_values.items() if at > since}
            new = (n for n, at in self._new_texts.items() if since < at <= self._version)
            return Changes(self._version, values, {name: self._texts[name] for name in new})

    def confirm(self, version: int) -> None:
        """The browser has saved everything up to that version."""
        with self._lock:
            self._new_values = {n: at for n, at in self._new_values.items() if at > version}
            self._new_texts = {n: at for n, at in self._new_texts.items() if at > version}
            self._trim()

    def clear(self) -> None:
        with self._lock:
            self._values, self._texts, self._new_values, self._new_texts = {}, {}, {}, {}

    def _trim(self) -> None:
        room = _HELD
        for name in reversed([name for name in self._texts if name not in self._new_texts]):
            if len(self._texts[name]) > room:
                del self._texts[name]
            else:
                room -= len(self._texts[name])
