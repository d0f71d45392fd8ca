"""From a person's table to X and y, with an account of all that was left out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from mdcore import checks
from mdcore.checks import Array
from mdcore.data.formats import load_sheet
from mdcore.data.grid import looks_numeric, parse_cells
from mdcore.data.scaling import SCALINGS, scaled
from mdcore.data.sheet import Sheet, fold, listing, plural, quote

_LABEL_NAMES = ("label", "labels", "class", "target", "y")
_INDEX_NAME = re.compile(r"unnamed: ?\d+|__index_level_\d+__|index|#|no\.?|row|(row|.*[ _.])?id")


@dataclass(frozen=True, eq=False)
class Table:
    X: Array
    y: Array  # ±1, or the label's own numbers if `classes` is None
    features: tuple[str, ...]  # one name for each column of X
    label: str
    classes: tuple[str, str] | None  # those of +1 and −1
    rows: NDArray[np.int64]  # each row's number in the file, from 1
    notes: tuple[str, ...]  # what was left out or assumed, and why


def read_table(
    path: str | Path | IO[bytes],
    label: str | int | None = None,
    classes: Sequence[object] | None = None,
    features: Sequence[str | int] | None = None,
    *,
    intercept: bool = False,
    scaling: str = "none",
    regression: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
) -> Table:
    """Read a CSV, TSV, XLSX, Parquet or NPZ file. docs/tables.md gives the rules.

    A column is given by its name, or as a Python index. The first of `classes` becomes +1.
    With `regression`, y is the label column's numbers. Anything ambiguous raises a ValueError
    that names the row and the column.
    """
    sheet = load_sheet(path, header=header, decimal=decimal, worksheet=worksheet)
    return select(
        sheet, label, classes, features, intercept=intercept, scaling=scaling, regression=regression
    )


def select(
    sheet: Sheet,
    label: str | int | None = None,
    classes: Sequence[object] | None = None,
    features: Sequence[str | int] | None = None,
    *,
    intercept: bool = False,
    scaling: str = "none",
    regression: bool = False,
) -> Table:
    """Give the sheet's columns their roles."""
    checks.choice("scaling", scaling, SCALINGS)
    notes = list(sheet.notes)
    target = guess_label(sheet, regression) if label is None else _find(sheet, [label])[0]
    if label is None:
        notes.append(f"The label is taken from the column {quote(sheet.names[target])}.")
    if features is None:
        columns, reasons = usable_features(sheet, target)
        notes += reasons
    else:
        columns = _find(sheet, [features] if isinstance(features, str) else features)
        if target in columns:
            raise ValueError(f"{quote(sheet.names[target])} is the label; it cannot be a feature.")
        used = {*columns, target}
        if rest := [name for j, name in enumerate(sheet.names) if j not in used]:
            notes.append(f"Left out {plural(len(rest), 'column')} not chosen: {listing(rest)}.")
    if not columns:
        raise ValueError("There is no feature: no column of numbers besides the label.")

    keep = np.ones(len(sheet.lines), dtype=bool)

    def leave_out(rows: NDArray[np.bool_], why: str) -> None:
        if lines := sheet.lines[rows & keep].tolist():
            notes.append(f"Left out {plural(len(lines), 'row')} {why}: {listing(lines)}.")
        keep[rows] = False

    X = sheet.numbers[:, columns]
    empty = np.isnan(X)
    for k, column in enumerate(columns):
        if column in sheet.text:
            empty[:, k] &= ~sheet.has_text(column)
    leave_out(np.isnan(sheet.numbers[:, target]) & ~sheet.has_text(target), "with no label")
    leave_out(empty.min(axis=1), "with no values")
    pair = None
    if regression:
        y = sheet.numbers[:, target]
    else:
        y, pair = _signs(sheet, target, classes, keep)
        leave_out(y == 0, "of other classes")
    _refuse_text(sheet, [*columns, target] if regression else columns, keep)
    gaps = [sheet.names[columns[k]] for k in np.flatnonzero(empty[keep].any(axis=0))]
    leave_out(empty.max(axis=1), f"with a missing value in {listing(gaps, 3)}")
    for sign, name in zip((1, -1), pair or (), strict=False):
        if not (y[keep] == sign).any():
            raise ValueError(f"No complete row of the class {quote(name)} is left. {notes[-1]}")
    if not keep.any():
        raise ValueError(f"No complete row is left. {notes[-1]}")

    X = X[keep]
    X, names = scaled(X, scaling, X), tuple(sheet.names[column] for column in columns)
    if intercept:
        X, names = np.column_stack([X, np.ones(len(X))]), (*names, "intercept")
    X = np.ascontiguousarray(X)
    return Table(X, y[keep], names, sheet.names[target], pair, sheet.lines[keep], tuple(notes))


def guess_label(sheet: Sheet, regression: bool = False) -> int:
    """A column called label or the like, else the only one that could be a label."""
    named = [j for j, name in enumerate(sheet.names) if fold(name) in _LABEL_NAMES]
    if named:
        return min(named, key=lambda j: _LABEL_NAMES.index(fold(sheet.names[j])))
    filled = np.flatnonzero(~np.isnan(sheet.numbers).all(axis=0)).tolist()
    if regression and filled:
        return filled[-1]
    words = [j for j in sorted(sheet.text) if not sheet.is_numeric(j)]
    candidates = [j for j in words if len(class_counts(sheet, j)) < max(3, len(sheet.lines) / 2)]
    ends = dict.fromkeys(filled[-1:] + filled[:1])
    candidates += [j for j in ends if j not in words and len(class_counts(sheet, j)) == 2]
    if len(candidates) != 1:
        names = [sheet.names[j] for j in candidates] or sheet.names
        raise ValueError(f"Say which column is the label. It could be {listing(names)}.")
    return candidates[0]


def usable_features(sheet: Sheet, label: int) -> tuple[list[int], list[str]]:
    """The columns that are features unless the user says otherwise, and why others are not."""
    numbers = np.count_nonzero(~np.isnan(sheet.numbers), axis=0)
    first = int(np.argmax(numbers > 0))
    columns: list[int] = []
    left_out: dict[str, list[str]] = {}
    for j, name in enumerate(sheet.names):
        if j == label:
            continue
        if j in sheet.text and not sheet.is_numeric(j):
            left_out.setdefault("of text", []).append(name)
        elif 2 * numbers[j] < numbers.max():
            left_out.setdefault("with half or more of the cells empty", []).append(name)
        elif _is_index(sheet, j, j == first):
            left_out.setdefault("of row numbers", []).append(name)
        else:
            columns.append(j)
    return columns, [
        f"Left out {plural(len(names), 'column')} {why}: {listing(names)}."
        for why, names in left_out.items()
    ]


def class_counts(
    sheet: Sheet, column: int, rows: NDArray[np.bool_] | slice = slice(None)
) -> dict[str, int]:
    """The column's classes in their default order, each under its most common spelling."""
    spellings: dict[str, Counter[str]] = {}
    for cell, count in Counter(sheet.spelled(column)[rows]).items():
        if cell:
            spellings.setdefault(fold(cell), Counter())[" ".join(cell.split())] += count
    order = sorted(spellings)
    if column not in sheet.text:
        order.sort(key=float)
    if order in (["0", "1"], ["-1", "1"], ["false", "true"]):
        order.reverse()
    return {spellings[key].most_common(1)[0][0]: spellings[key].total() for key in order}


def _find(sheet: Sheet, wanted: Sequence[str | int]) -> list[int]:
    exact = {name: j for j, name in enumerate(sheet.names)}
    loose: dict[str, list[int]] = {}
    for j, known in enumerate(sheet.names):
        loose.setdefault(fold(known).replace(" ", "_"), []).append(j)
    found = []
    for name in wanted:
        if not isinstance(name, str):
            matches = [name % len(exact)] if -len(exact) <= name < len(exact) else []
        elif name in exact:
            matches = [exact[name]]
        else:
            key = fold(name).replace(" ", "_")
            matches = loose.get(key) or loose.get(f"column_{key}", [])
        if len(matches) != 1:
            problem = "There is more than one" if matches else "There is no"
            raise ValueError(f"{problem} column {name!r}. The columns: {listing(sheet.names, 12)}.")
        found += matches
    if len(set(found)) < len(found):
        raise ValueError("A feature is named twice.")
    return found


def _is_index(sheet: Sheet, column: int, first: bool) -> bool:
    name = fold(sheet.names[column])
    named, nameless = _INDEX_NAME.fullmatch(name), first and name == f"column_{column + 1}"
    if not (named or nameless):
        return False
    values = sheet.numbers[:, column]
    values = values[~np.isnan(values)]
    if (values % 1).any() or len(np.unique(values)) < len(values):
        return False
    if named or sheet.names[-1] != f"column_{len(sheet.names)}":
        return True
    # With no header at all, only a plain count is taken for an index.
    return len(values) >= 5 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _signs(
    sheet: Sheet, column: int, classes: Sequence[object] | None, keep: NDArray[np.bool_]
) -> tuple[Array, tuple[str, str]]:
    """+1, −1 or, for another class, 0 in each row; and the two classes' names."""
    counts, cells = class_counts(sheet, column, keep), sheet.spelled(column)
    where = f"The column {quote(sheet.names[column])}"
    known = {fold(name): name for name in counts}
    if classes is None:
        if len(counts) < 2:
            raise ValueError(f"{where} needs two classes, but has {listing([*counts]) or 'none'}.")
        if len(counts) > 2:
            rarest = min(counts, key=counts.__getitem__)
            line = next(
                n for n, c in zip(sheet.lines, cells, strict=True) if fold(c) == fold(rarest)
            )
            raise ValueError(
                f"{where} has {len(counts):,} classes: {listing([*counts])}. The rarest, "
                f"{quote(rarest)}, first stands in row {line}. Choose two classes."
            )
        classes = [*counts]
    if isinstance(classes, str) or len(classes) != 2:
        raise ValueError(f"classes must name two classes, not {classes!r}.")
    keys = [_class_key(name) for name in classes]
    for key, name in zip(keys, classes, strict=True):
        if key not in known:
            raise ValueError(f"{where} has no class {name!r}. It has {listing([*counts])}.")
    if keys[0] == keys[1]:
        raise ValueError("The two classes must differ.")
    sign = {cell: (fold(cell) == keys[0]) - (fold(cell) == keys[1]) for cell in set(cells)}
    return np.array([sign[cell] for cell in cells], float), (known[keys[0]], known[keys[1]])


def _class_key(name: object) -> str:
    number = parse_cells([str(name)], 1)[0].item()
    return fold(str(name)) if np.isnan(number) else f"{number + 0:.15g}"


def _refuse_text(sheet: Sheet, columns: list[int], keep: NDArray[np.bool_]) -> None:
    for column in filter(sheet.text.__contains__, columns):
        for row in np.flatnonzero(sheet.has_text(column) & keep)[:1]:
            cell = sheet.text[column][row]
            remedy = "Correct or empty the cell, or leave the column out."
            if looks_numeric(cell):
                remedy = "Use one decimal mark throughout, or say which one the file uses."
            raise ValueError(
                f"Row {sheet.lines[row]}, column {quote(sheet.names[column])}: "
                f"{quote(cell)} is not a finite number. {remedy}"
            )
