"""The file that holds the classes."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

VERSION = 1
FILE = "classes.sqlite"
# An answer's kind is "vote", "line", or the number of a question in a homework.
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS classes (code TEXT PRIMARY KEY, state TEXT, begun REAL, used REAL);
    CREATE TABLE IF NOT EXISTS students (
        class TEXT REFERENCES classes ON DELETE CASCADE, digest TEXT, student INTEGER,
        PRIMARY KEY (class, digest));
    CREATE TABLE IF NOT EXISTS answers (
        class TEXT REFERENCES classes ON DELETE CASCADE, place TEXT, kind TEXT, student INTEGER,
        lesson TEXT, question TEXT, name TEXT, answer, expected, score INTEGER, time REAL,
        PRIMARY KEY (class, place, kind, student));
    PRAGMA user_version = {VERSION};
"""


class StorageError(ValueError):
    """Trying again may help, as when the disk has room again."""


class Database:
    """Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        with self._explained():
            self._file = sqlite3.connect(path, check_same_thread=False)
            if (version := self._file.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise ValueError(f"{FILE} has version {version}. Upgrade Mirror Lab.")
            # With its log, a commit outlasts the process without waiting for the disk.
            for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
                self._file.execute(f"PRAGMA {pragma}")
            self._file.executescript(f"PRAGMA foreign_keys = ON; {_TABLES}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            raise StorageError(f"The server cannot use {FILE}: {error}.") from None

    def read(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._file.execute(query, values).fetchall()

    def write(self, query: str, *rows: Sequence[object]) -> None:
        """All of the rows, or none."""
        with self._explained(), self._file:
            self._file.executemany(query, rows)

    def erase(self, code: str) -> None:
        """A class with all its answers, also from the file's log."""
        self.write("DELETE FROM classes WHERE code = ?", [code])
        self.read("PRAGMA wal_checkpoint(TRUNCATE)")
