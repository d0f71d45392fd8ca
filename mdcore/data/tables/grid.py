"""Finds the table in rows of text cells: titles, header, decimal mark, then the numbers."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import TypeAlias

import numpy as np

from mdcore._util.checks import Array
from mdcore._util.notation import plural
from mdcore.data.tables.cells import Parser, looks_numeric, mark_of, may_be_thousands
from mdcore.data.tables.sheet import (
    Codes,
    Sheet,
    check_size,
    fold,
    is_missing,
    listing,
    name_columns,
    quote,
)

Row: TypeAlias = tuple[int, list[str]]  # its number in the file, and its cells

_SAMPLE_ROWS, _SAMPLE_MARKS, _BATCH_CELLS = 200, 2_000, 50_000


@dataclass(frozen=True)
class Reading:
    """What a person has said about a file. What is None is found from the file."""

    header: bool | None = None
    decimal: str | None = None
    separator: str | None = None
    worksheet: str | None = None
    transpose: bool = False
    laid_out: bool = False  # The first row is the header, and all others are data.


class Grid:
    """Takes its layout from the first rows that it is given. The rest are added."""

    def __init__(self, rows: Iterator[Row], reading: Reading, usual_decimal: str = ".") -> None:
        sample = _take(rows, _SAMPLE_ROWS)
        if not sample:
            raise ValueError("The file is empty.")
        plain: tuple[list[Row], Row | None, list[Row]] = [], sample[0], sample[1:]
        titles, head, body = plain if reading.laid_out else _split(sample, reading.header)
        if not body:
            raise ValueError("The table has no column of numbers, and no rows below its header.")
        usual = Counter(_length(cells) for _, cells in body).most_common(1)[0][0]
        self._head = head[1] if head else []
        self.width = max(usual, _length(body[0][1]), _length(self._head))
        # R writes no name above its row names.
        self._heading = [""] * (0 < len(self._head) == self.width - 1) + self._head
        self._notes: list[str] = []
        self._doubts: list[str] = []
        if titles:
            self._notes.append(f"Skipped as a title: row {listing([n for n, _ in titles])}.")
        if not head:
            last = f"column_{self.width}"
            self._notes.append(f"There is no header, so the columns are column_1 to {last}.")
        mark = reading.decimal or self._decimal_mark(body, usual_decimal)
        if mark == ",":
            self._notes.append("Commas in numbers are read as decimal marks.")
        self.parser = Parser(mark, grouped=reading.decimal is not None)
        self.blocks: list[tuple[Array, Codes]] = []
        self.lines: list[int] = []
        self._repeats: list[int] = []
        self.add(iter(body))

    def add(self, rows: Iterator[Row]) -> None:
        while batch := _take(rows, _BATCH_CELLS // self.width + 1):
            self._repeats += [line for line, cells in batch if cells == self._head]
            batch = [row for row in batch if row[1] != self._head]
            cells = chain.from_iterable(_fitted(row, self.width) for row in batch)
            numbers, codes = self.parser.parse(cells)
            shape = len(batch), self.width
            self.add_block([n for n, _ in batch], numbers.reshape(shape), codes.reshape(shape))

    def add_block(self, lines: Iterable[int], numbers: Array, codes: Codes) -> None:
        self.lines += lines
        check_size(len(self.lines), self.width)
        self.blocks.append((numbers, codes))

    def sheet(self) -> Sheet:
        notes = self._notes.copy()
        if repeats := self._repeats:
            count = plural(len(repeats), "repeat")
            notes.append(f"Left out {count} of the header: {listing(repeats)}.")
        shape, top = (len(self.lines), self.width), 0
        numbers, codes = np.empty(shape), np.zeros(shape, np.int32)
        for block, coded in self.blocks:
            rows, top, worded = slice(top, top + len(block)), top + len(block), coded.any(axis=0)
            numbers[rows], codes[rows, worded] = block, coded[:, worded]
        heading, lines = tuple(self._heading[: self.width]), np.array(self.lines, dtype=np.int64)
        told = tuple(notes), tuple(self._doubts)
        return Sheet(heading, numbers, codes, self.parser.words, lines, *told)

    def _decimal_mark(self, body: list[Row], usual: str) -> str:
        """The mark that the cells show. Where they could mean either, the file's `usual` one."""
        seen: dict[str, list[tuple[int, int, str]]] = {",": [], ".": []}
        for line, cells in body:
            for j, cell in enumerate(map(str.strip, cells[: self.width])):
                if looks_numeric(cell) and (mark := mark_of(cell)):
                    seen[mark].append((line, j, cell))
            if sum(map(len, seen.values())) > _SAMPLE_MARKS:
                break
        clear = {m: sum(not may_be_thousands(cell) for *_, cell in seen[m]) for m in seen}
        if any(clear.values()):
            return max(clear, key=clear.__getitem__)

        def doubt(mark: str, word: str) -> str:
            (line, j, cell), names = seen[mark][0], name_columns(self._heading, self.width)
            return (
                f"Row {line}, column {quote(names[j])}: the {word} in {quote(cell)} may be a "
                "decimal mark or may separate thousands. Say which decimal mark the file uses."
            )

        if seen[","] and (usual != "," or seen["."]):
            raise ValueError(doubt(",", "comma"))
        if seen["."] and usual != ".":
            self._doubts.append(f"{doubt('.', 'point')} It is read as a decimal point.")
        return "," if seen[","] else "."


def read_grid(rows: Iterator[Row], reading: Reading) -> Sheet:
    grid = Grid(rows, reading)
    grid.add(rows)
    return grid.sheet()


def _take(rows: Iterator[Row], most_rows: int) -> list[Row]:
    """The next rows that are not empty: a batch's worth of cells, but ten rows at least."""
    taken, count = [], 0
    for line, cells in rows:
        if length := _length(cells):
            check_size(columns=length)
            taken.append((line, cells))
            count += len(cells)
            if len(taken) >= most_rows or (count >= _BATCH_CELLS and len(taken) >= 10):
                break
    return taken


def _length(cells: list[str]) -> int:
    """The number of cells, not counting empty ones at the end."""
    return len(cells) - sum(1 for _ in takewhile(lambda cell: not cell.strip(), reversed(cells)))


def _fitted(row: Row, width: int) -> list[str]:
    line, cells = row
    if len(cells) == width:
        return cells
    if _length(cells) > width:
        raise ValueError(
            f"Row {line}, column {_length(cells)}: the row has {_length(cells)} cells, but the "
            f"table has {width} columns. Look for a stray separator or an unquoted decimal comma."
        )
    return (cells + [""] * width)[:width]


def _split(sample: list[Row], header: bool | None) -> tuple[list[Row], Row | None, list[Row]]:
    """The rows above the table, its header if it has one, and its first rows of data."""
    later = [cells for _, cells in sample[len(sample) // 2 :]]
    votes = Counter(j for cells in later for j, cell in enumerate(cells) if looks_numeric(cell))
    if not votes:
        return _split_words(sample, header)
    most = max(votes.values())
    numeric = {j for j, count in votes.items() if count >= most / 2}
    width = Counter(map(_length, later)).most_common(1)[0][0]

    def content(row: Row) -> int:
        return sum(1 for cell in row[1] if cell.strip())

    def is_data(row: Row) -> bool:
        found = [row[1][j] for j in numeric if j < len(row[1]) and not is_missing(row[1][j])]
        return 2 * sum(map(looks_numeric, found)) > len(found) and 2 * _length(row[1]) > width

    first = next((i for i, row in enumerate(sample) if is_data(row)), 0)
    top = max(range(first), key=lambda i: content(sample[i]), default=None)
    if top is not None and header is not False and content(sample[top]) > max(1, width / 2):
        return sample[:top], sample[top], sample[top + 1 :]
    if top is not None and header is None and width == 2 and _length(sample[top][1]) == 2:
        return sample[:top], sample[top], sample[top + 1 :]
    if header is None:
        header = _is_numbered_header(sample[first], sample[first + 1 :], numeric)
    if header and first + 1 == len(sample):
        raise ValueError("The table has no rows below its header.")
    return sample[:first], sample[first] if header else None, sample[first + header :]


def _split_words(sample: list[Row], header: bool | None) -> tuple[list[Row], Row | None, list[Row]]:
    """The same for a table with no numbers, whose header repeats nothing."""
    width = Counter(_length(cells) for _, cells in sample[len(sample) // 2 :]).most_common(1)[0][0]
    first = next(i for i, (_, cells) in enumerate(sample) if _length(cells) >= width)
    top, below = sample[first], sample[first + 1 :]
    if header is None:
        pairs = (pair for _, cells in below for pair in zip(top[1], cells, strict=False))
        names = [*filter(str.strip, top[1])]
        header = len({*names}) == len(names) and not any(a and a == b for a, b in pairs)
    return (sample[:first], top, below) if header else (sample[:first], None, [top, *below])


def _is_numbered_header(row: Row, below: list[Row], numeric: set[int]) -> bool:
    """Whether a first row that is mostly numbers names the columns, as pandas' 0, 1, 2 does."""
    line, cells = row[0], [cell.strip() for cell in row[1]]

    def is_odd(j: int) -> bool:
        if j in numeric:
            return True
        column = Counter(fold(other[j]) for _, other in below if j < len(other))
        return len(below) >= 10 and fold(cells[j]) not in column and min(column.values() or [0]) > 1

    words = [j for j, cell in enumerate(cells) if not (looks_numeric(cell) or is_missing(cell))]
    odd = [j for j in words if is_odd(j)]
    numbers = [cell for cell in cells if looks_numeric(cell)]
    counts = any(numbers == [str(k + j) for j in range(len(numbers))] for k in (0, 1))
    fractions = any(looks_numeric(c) and "." in c.replace(",", ".") for _, r in below for c in r)
    if counts and (odd or len(numbers) >= (3 if fractions else 5)):
        return True
    if odd:
        raise ValueError(
            f"Row {line}, column {odd[0] + 1}: {quote(cells[odd[0]])} looks like a column's name, "
            "but the rest of its row is numbers. Say whether the table has a header."
        )
    return False
