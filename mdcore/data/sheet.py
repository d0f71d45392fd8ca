"""A file's cells as numbers and text, before any column is given a role; and the size limits."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mdcore.checks import Array

MOST_ROWS = 500_000
MOST_COLUMNS = 50_000
MOST_CELLS = 20_000_000
MOST_MEGABYTES = 500
LIMITS = (
    f"{MOST_ROWS:,} rows, {MOST_COLUMNS:,} columns, {MOST_CELLS:,} cells and {MOST_MEGABYTES} MB"
)

# In lower case.
MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "<na>", "null", "?", ".", "-", "–", "—"])


@dataclass(frozen=True, eq=False)
class Sheet:
    names: tuple[str, ...]
    numbers: Array  # rows × columns; NaN where a cell is not a number
    text: dict[int, NDArray[np.object_]]  # by column; "" where a cell is a number or is missing
    lines: NDArray[np.int64]  # each row's number in the file, from 1
    notes: tuple[str, ...] = ()

    def has_text(self, column: int) -> NDArray[np.bool_]:
        if column in self.text:
            return self.text[column] != ""
        return np.zeros(len(self.numbers), dtype=bool)

    def is_numeric(self, column: int) -> bool:
        """At least half of what the column holds is numbers."""
        numbers = np.count_nonzero(~np.isnan(self.numbers[:, column]))
        return bool(numbers and numbers >= np.count_nonzero(self.has_text(column)))

    def spelled(self, column: int, rows: slice = slice(None)) -> NDArray[np.object_]:
        """The column as text, with 1.0 and +1 both as "1" and missing cells as ""."""
        values, index = np.unique(self.numbers[rows, column], return_inverse=True)
        spellings = ["" if np.isnan(value) else f"{value + 0:.15g}" for value in values]
        cells = np.array(spellings, dtype=object)[index]
        return cells + self.text[column][rows] if column in self.text else cells


@dataclass(frozen=True)
class Allowance:
    """Lower limits, for the visitors of a shared server."""

    cells: int
    columns: int
    megabytes: int

    def __str__(self) -> str:
        return f"{self.cells:,} cells, {self.columns:,} columns and {self.megabytes} MB"


_allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


@contextmanager
def within(allowance: Allowance) -> Iterator[None]:
    token = _allowance.set(allowance)
    try:
        yield
    finally:
        _allowance.reset(token)


def check_size(rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Refuse a table past the limits. `size` is in bytes."""
    if (a := _allowance.get()) and (
        rows * columns > a.cells or columns > a.columns or size > a.megabytes * 1e6
    ):
        raise ValueError(
            f"The table is too large for this shared server, where visitors get up to {a}. "
            "Sign in under Deep networks, or run Mirror Lab on your own machine."
        )
    for found, most, unit in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
        (size / 1e6, MOST_MEGABYTES, "MB"),
    ):
        if found > most:
            raise too_large(f"{most:,} {unit}")


def too_large(what: str) -> ValueError:
    return ValueError(f"The table is too large: it has more than {what}. The limits are {LIMITS}.")


def fold(text: str) -> str:
    """Text as it is compared: without case or stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def quote(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")


def listing(items: Sequence[object], most: int = 8) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(quote(i) if isinstance(i, str) else str(i) for i in items[:most]) + more


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def name_columns(header: Sequence[str], width: int) -> tuple[str, ...]:
    """A distinct name for each column. One without a name is column_1, column_2, …"""
    names: dict[str, None] = {}
    for j in range(width):
        name = " ".join(header[j].split())[:150] if j < len(header) else ""
        name = name or f"column_{j + 1}"
        while name in names:
            name = f"{name} (column {j + 1})"
        names[name] = None
    return tuple(names)
