"""Reads CSV, TSV, XLSX, Parquet and NPZ files into a `Sheet`."""

import csv
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from mdcore import checks
from mdcore.data import grid
from mdcore.data.sheet import (
    MOST_CELLS,
    MOST_COLUMNS,
    Sheet,
    check_size,
    fold,
    listing,
    name_columns,
    quote,
    too_large,
)

TEXT_SUFFIXES = ("csv", "tsv", "txt", "tab", "data", "dat")
SUFFIXES = (*TEXT_SUFFIXES, "xlsx", "parquet", "npz")
_SEPARATORS = "\t;,| "
_SNIFFED_COLUMNS = 200

Progress: TypeAlias = Callable[[float], object]


def load_sheet(
    source: str | Path | IO[bytes],
    *,
    header: bool | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
    progress: Progress = lambda fraction: None,
) -> Sheet:
    """Read a path, or a binary file whose `name` ends in its format. Anything else is text.

    `progress` receives the fraction read. It may raise an exception to stop the reading.
    """
    if decimal is not None:
        checks.choice("decimal", decimal, (".", ","))
    if isinstance(source, str | Path):
        try:
            with Path(source).open("rb") as file:
                return load_sheet(
                    file, header=header, decimal=decimal, worksheet=worksheet, progress=progress
                )
        except OSError as error:
            raise ValueError(f"Cannot read {source}: {error.strerror}.") from None
    size = source.seek(0, io.SEEK_END)
    check_size(size=size)
    source.seek(0)
    suffix = Path(str(getattr(source, "name", ""))).suffix.lower().lstrip(".")
    if suffix in ("xls", "ods", "numbers", "npy", "gz", "zip", "json", "pkl"):
        raise ValueError(f".{suffix} files are not read. Use CSV, TSV, XLSX, Parquet or NPZ.")
    if suffix not in ("xlsx", "parquet", "npz"):
        return _text(source, size, header, decimal, progress)
    try:
        if suffix == "xlsx":
            return _workbook(source, header, decimal, worksheet, progress)
        return _parquet(source) if suffix == "parquet" else _npz(source)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, SyntaxError) as error:
        raise _damaged(suffix, error) from None


def _damaged(suffix: str, error: Exception) -> ValueError:
    return ValueError(f"The file is damaged, or is not really .{suffix}: {error!s:.120}")


def _text(
    file: IO[bytes], size: int, header: bool | None, decimal: str | None, progress: Progress
) -> Sheet:
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")

    def rows(separator: str) -> Iterator[grid.Row]:
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        line, opened = 1, 0
        try:
            for cells in reader:
                if reader.line_num > line:
                    opened = _runaway_quote(cells, line, reader.line_num, separator)
                if opened:
                    break
                yield line, cells
                line = reader.line_num + 1
                if line % 32 == 0:
                    progress(file.tell() / size)
        except csv.Error:
            opened = line
        if opened:
            raise ValueError(f"Row {opened}: a quotation mark opens a cell and does not close it.")

    try:
        head = list(islice(filter(str.strip, iter(lambda: text.readline(2**22), "")), 40))
        if any("\0" in line for line in head):
            raise UnicodeError
        separator = max(_SEPARATORS, key=lambda candidate: _plausibility(head, candidate))
        _refuse_early(file, head, separator)
        text.seek(0)
        return grid.read_grid(rows(separator), header, decimal, "," if separator == ";" else ".")
    except UnicodeError:
        raise ValueError('The file is not UTF-8 text. Save it as "CSV UTF-8".') from None
    finally:
        text.detach()


def _runaway_quote(cells: list[str], first: int, last: int, separator: str) -> int:
    """`first` if a cell that spans lines has swallowed rows of numbers, else 0."""
    swallowed = (line.split(separator) for cell in cells for line in cell.splitlines()[1:])
    rows = sum(sum(map(grid.looks_numeric, parts)) >= 2 for parts in swallowed)
    return first if 2 * rows >= last - first else 0


def _plausibility(lines: list[str], separator: str) -> float:
    """The share of cells that are numbers, among rows of the usual length."""
    rows = [[c for c in line.split(separator, _SNIFFED_COLUMNS) if c.strip()] for line in lines]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    cells = [cell.strip().strip('"') for row in rows for cell in row]
    if width < 2:
        return -1.0 if separator != "," else -0.5
    # A quoted "5,1" falls into two halves here, and a space may only follow the real separator.
    return sum(map(grid.looks_numeric, cells)) / len(cells) * (0.5 if separator == " " else 1)


def _refuse_early(file: IO[bytes], head: list[str], separator: str) -> None:
    """Count separators, which is far quicker than parsing a table that is past the limits."""
    if separator == " " or any('"' in line for line in head[1:]):
        return
    if head and min(line.count(separator) for line in head[-3:]) >= MOST_COLUMNS:
        raise too_large(f"{MOST_COLUMNS:,} columns")
    file.seek(0)
    blocks = iter(lambda: file.read(2**22), b"")
    if sum(block.count(separator.encode()) for block in blocks) > MOST_CELLS:
        raise too_large(f"{MOST_CELLS:,} cells")


def _unpacked_size(file: IO[bytes]) -> int:
    with zipfile.ZipFile(file) as archive:
        return sum(member.file_size for member in archive.infolist())


def _workbook(
    file: IO[bytes], header: bool | None, decimal: str | None, name: str | None, progress: Progress
) -> Sheet:
    import openpyxl

    check_size(size=_unpacked_size(file) // 2)  # XML takes about twice the room of CSV.
    book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    pages = [page for page in book.worksheets if name is None or fold(page.title) == fold(name)]
    if not pages:
        raise ValueError(f"There is no worksheet {name!r}. Choose from {listing(book.sheetnames)}.")
    page = max(pages, key=lambda page: (page.max_row or 0) * (page.max_column or 0))
    height = page.max_row or 1
    page.reset_dimensions()  # Some programs store wrong ones.

    def rows() -> Iterator[grid.Row]:
        for line, values in enumerate(page.iter_rows(values_only=True), start=1):
            if line == grid.SAMPLE_ROWS and height < 2**20:
                check_size(height - grid.SAMPLE_ROWS, sum(value is not None for value in values))
            if line % 32 == 0:
                progress(min(1.0, line / height))
            yield line, ["" if value is None else str(value) for value in values]

    sheet = grid.read_grid(rows(), header, decimal)
    if len(pages) > 1:
        note = (
            f"Read {quote(page.title)}, the largest of the worksheets {listing(book.sheetnames)}."
        )
        return replace(sheet, notes=(note, *sheet.notes))
    return sheet


def _parquet(file: IO[bytes]) -> Sheet:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(file)
        check_size(parquet.metadata.num_rows, parquet.metadata.num_columns)
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        check_size(size=sum(group.total_byte_size for group in groups))
        table = parquet.read()
    except pa.ArrowException as error:
        raise _damaged("parquet", error) from None
    columns = [column.to_numpy(zero_copy_only=False) for column in table.columns]
    return _from_columns(table.column_names, columns)


def _npz(file: IO[bytes]) -> Sheet:
    check_size(size=_unpacked_size(file))
    file.seek(0)
    with np.load(file, allow_pickle=False) as archive:
        keys = {key.lower(): key for key in archive.files}
        pair = next((p for p in (("x", "y"), ("arr_0", "arr_1")) if set(p) <= set(keys)), None)
        if pair is None:
            raise ValueError(
                f"An NPZ file needs the arrays X and y. Found: {listing(archive.files)}."
            )
        try:
            X, y = (np.asarray(archive[keys[key]]) for key in pair)
        except (ValueError, MemoryError) as error:
            raise ValueError(
                f"X and y must be plain arrays of numbers or strings, not pickled objects: {error}"
            ) from None
    if X.ndim != 2 or y.shape not in ((len(X),), (len(X), 1)):
        raise ValueError(f"X must be n × d and y of length n, not {X.shape} and {y.shape}.")
    check_size(len(X), X.shape[1] + 1)
    names = [f"x{j + 1}" for j in range(X.shape[1])]
    return _from_columns([*names, "y"], [*X.T, y.ravel()])


def _from_columns(names: list[str], columns: list[Any]) -> Sheet:
    height = len(columns[0]) if columns else 0
    if not height:
        raise ValueError("The file has no rows.")
    numbers, text = np.empty((height, len(columns)), order="F"), {}
    for j, column in enumerate(columns):
        if column.dtype.kind in "biuf" and not np.isinf(column).any():
            numbers[:, j] = column
            continue
        values = column.astype(str) if column.dtype.kind in "SMm" else column
        parsed, words = grid.parse_cells(["" if v is None else str(v) for v in values], 1)
        numbers[:, j] = parsed[:, 0]
        if words:
            text[j] = words[0]
    return Sheet(name_columns(names, len(names)), numbers, text, np.arange(1, height + 1))
