"""Finds the table in rows of text cells: titles, header, decimal mark, then the numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mdcore.checks import Array
from mdcore.data.sheet import (
    MISSING,
    Sheet,
    check_size,
    fold,
    listing,
    name_columns,
    plural,
    quote,
)

Row: TypeAlias = tuple[int, list[str]]  # its number in the file, and its cells

SAMPLE_ROWS = 200
_BATCH_CELLS = 200_000
_LOOKS_NUMERIC = re.compile(r"\s*[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")
_WITH_COMMA = re.compile(r"[-+−]?(\d*|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_WITH_POINT = re.compile(r"[-+−]?(\d*|\d{1,3}(,\d{3})+)\.\d+([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


def looks_numeric(cell: str) -> bool:
    return _LOOKS_NUMERIC.fullmatch(cell) is not None


def read_grid(
    rows: Iterable[Row], header: bool | None, decimal: str | None, usual_decimal: str = "."
) -> Sheet:
    """`header` and `decimal` are found from the cells when they are None."""
    filled = ((line, cells) for line, cells in rows if any(map(str.strip, cells)))
    sample = _take(filled, SAMPLE_ROWS)
    if not sample:
        raise ValueError("The file is empty.")
    titles, head, body = _split(sample, header)
    width = max(_length(cells) for _, cells in [*body[:1], *([head] if head else [])])
    width = max(width, Counter(_length(cells) for _, cells in body).most_common(1)[0][0])
    check_size(columns=width)
    heading = head[1] if head else []
    if head and len(heading) == width - 1:  # R writes no name above its row names.
        heading = ["", *heading]
    names = name_columns(heading, width)
    notes = [f"Skipped as a title: row {listing([line for line, _ in titles])}."] * bool(titles)
    if not head:
        notes.append(f"There is no header, so the columns are column_1 to column_{width}.")
    mark = decimal or _decimal_mark(body, names, usual_decimal)
    if mark == ",":
        notes.append("Commas in numbers are read as decimal marks.")

    data = chain(body, filled)
    blocks, lines, repeats = [], [], []
    while batch := _take(data, _BATCH_CELLS):
        repeats += [line for line, cells in batch if head and cells == head[1]]
        batch = [row for row in batch if not (head and row[1] == head[1])]
        lines += [line for line, _ in batch]
        check_size(len(lines), width)
        cells = list(chain.from_iterable(_fitted(row, width) for row in batch))
        blocks.append(parse_cells(cells, width, mark, grouped=decimal is not None))
    if repeats:
        notes.append(
            f"Left out {plural(len(repeats), 'repeat')} of the header: {listing(repeats)}."
        )
    text = {
        column: np.concatenate([t.get(column, np.full(len(n), "", object)) for n, t in blocks])
        for column in {column for _, texts in blocks for column in texts}
    }
    numbers = np.concatenate([numbers for numbers, _ in blocks])
    return Sheet(names, numbers, text, np.array(lines, dtype=np.int64), tuple(notes))


def parse_cells(
    cells: list[str], width: int, mark: str = ".", *, grouped: bool = False
) -> tuple[Array, dict[int, NDArray[np.object_]]]:
    """Row-major cells as a `Sheet`'s numbers and text.

    1,234.5 is always a number. A bare 1,234 is a thousand only if `grouped`.
    """
    group = "," if mark == "." else "."
    plain = rf"(\d+[{mark}]?\d*|[{mark}]\d+)([eE][-+]?\d+)?"
    thousands = rf"[1-9]\d{{0,2}}([{group}]\d{{3}})+([{mark}]\d+){'?' if grouped else ''}"
    trimmed = pc.utf8_trim_whitespace(pa.array(cells, pa.large_string()))
    numeric = pc.match_substring_regex(trimmed, rf"^[-+−]?({plain}|{thousands})$")
    digits = pc.if_else(numeric, trimmed, "nan")
    for old, new in ((group, ""), (mark, "."), ("−", "-")):
        digits = digits if old == new else pc.replace_substring(digits, old, new)
    numbers = pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False, writable=True)

    other = np.flatnonzero(~np.isfinite(numbers))
    numbers[other] = np.nan
    text: dict[int, NDArray[np.object_]] = {}
    for index, cell in zip(other.tolist(), trimmed.take(other).to_pylist(), strict=True):
        if cell.lower() not in MISSING:
            row, column = divmod(index, width)
            if column not in text:
                text[column] = np.full(len(cells) // width, "", dtype=object)
            text[column][row] = cell
    return numbers.reshape(-1, width), text


def _take(rows: Iterator[Row], most_rows: int) -> list[Row]:
    """The next rows: a batch's worth of cells, but no fewer than ten rows."""
    taken, cells = [], 0
    for row in rows:
        taken.append(row)
        cells += len(row[1])
        if len(taken) >= most_rows or (cells >= _BATCH_CELLS and len(taken) >= 10):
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
        raise ValueError("The table has no column of numbers, or no rows below its header.")
    most = max(votes.values())
    numeric = {j for j, count in votes.items() if count >= most / 2}
    width = Counter(map(_length, later)).most_common(1)[0][0]

    def content(row: Row) -> int:
        return sum(1 for cell in row[1] if cell.strip())

    def is_data(row: Row) -> bool:
        found = [row[1][j] for j in numeric if j < len(row[1]) and fold(row[1][j]) not in MISSING]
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


def _is_numbered_header(row: Row, below: list[Row], numeric: set[int]) -> bool:
    """Whether a first row that is mostly numbers names the columns, as pandas' 0, 1, 2 does."""
    line, cells = row[0], [cell.strip() for cell in row[1]]

    def is_odd(j: int) -> bool:
        if j in numeric:
            return True
        column = Counter(fold(other[j]) for _, other in below if j < len(other))
        return len(below) >= 10 and fold(cells[j]) not in column and min(column.values() or [0]) > 1

    words = [
        j for j, cell in enumerate(cells) if not (looks_numeric(cell) or fold(cell) in MISSING)
    ]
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


def _decimal_mark(body: list[Row], names: tuple[str, ...], usual: str) -> str:
    """The mark that the cells show. Where they could mean either, the file's `usual` one."""
    seen: dict[str, list[tuple[int, int, str]]] = {",": [], ".": []}
    for line, cells in body:
        for j, cell in enumerate(map(str.strip, cells[: len(names)])):
            if (
                mark := "."
                if _WITH_POINT.fullmatch(cell)
                else "," * bool(_WITH_COMMA.fullmatch(cell))
            ):
                seen[mark].append((line, j, cell))
    clear = {m: sum(not _MAYBE_THOUSANDS.fullmatch(c) for *_, c in seen[m]) for m in seen}
    if any(clear.values()):
        return max(clear, key=clear.__getitem__)
    if seen[","] and (usual != "," or seen["."]):
        line, j, cell = seen[","][0]
        raise ValueError(
            f"Row {line}, column {quote(names[j])}: the comma in {quote(cell)} may be a decimal "
            "mark or may separate thousands. Say which decimal mark the file uses."
        )
    return "," if seen[","] else "."
