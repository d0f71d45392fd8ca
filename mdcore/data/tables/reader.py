"""From a person's table to X and y, with an account of all that was left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdcore._util import checks
from mdcore._util.checks import Array
from mdcore._util.notation import plural, shortened
from mdcore.data.scaling import SCALINGS, scaled
from mdcore.data.tables.cells import looks_numeric
from mdcore.data.tables.formats import Source, load_sheet
from mdcore.data.tables.labels import beside, guess_column, joined, load_labels
from mdcore.data.tables.roles import (
    Features,
    class_counts,
    class_key,
    class_numbers,
    find,
    guess_label,
    id_warnings,
    usable_features,
)
from mdcore.data.tables.sheet import Mask, Sheet, check_size, fold, is_missing, listing, quote
from mdcore.models.model import Model
from mdcore.models.multiclass import MOST_CLASSES, labels_for, model_for

Columns = Sequence[str | int]


@dataclass(frozen=True, eq=False)
class Table:
    """What `read_table` returns.

    Attributes:
        X: The points, of shape (n, d).
        y: ±1 for two classes, 0 to k − 1 for more, or in regression the label's own numbers.
        features: A name for each column of X.
        label: The name of y's column.
        classes: The names of +1 and −1, or of 0 to k − 1. None in regression.
        rows: Each row's number in the file, from 1.
        notes: What was left out or assumed, and why.
        doubts: Those of the notes that you should check.
    """

    X: Array
    y: Array
    features: tuple[str, ...]
    label: str
    classes: tuple[str, ...] | None
    rows: NDArray[np.int64]
    notes: tuple[str, ...]
    doubts: tuple[str, ...] = ()

    @property
    def model(self) -> Model:
        """`Multiclass` for more than two classes, and otherwise `Linear`."""
        return model_for(len(self.classes or ()))


def read_table(
    path: Source,
    label: str | int | None = None,
    classes: Sequence[object] | None = None,
    features: Columns | None = None,
    *,
    intercept: bool = False,
    scaling: str = "none",
    regression: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
    separator: str | None = None,
    transpose: bool = False,
    labels: Any = None,
    exclude: Columns = (),
    one_hot: bool | Columns = False,
) -> Table:
    """Read a table from a file or a pandas DataFrame. docs/tables.md gives the formats and rules.

    Anything ambiguous raises a ValueError that names the row and column.

    Args:
        path: A file's path, an open file, or a DataFrame.
        label: The column to predict, by its name or as a Python index. None looks for it.
        classes: The label's values to keep, or "all". Of two, the first becomes +1.
        features: The columns to use. None takes those that hold numbers.
        intercept: Add a column of ones.
        scaling: "none", "standard" (mean 0 and deviation 1) or "max" (largest magnitude 1).
        regression: y is the label column's numbers, and not two classes.
        header: Whether a row holds the columns' names. None works it out.
        decimal: "." or ",". None works it out.
        worksheet: Of a workbook.
        separator: Between the columns of a text file. None works it out.
        transpose: The file's columns are the examples.
        labels: A second file, or a sequence, that holds the label.
        exclude: Columns to leave out.
        one_hot: Turn each column of text, or those that it names, into one feature for each value.
    """
    sheet = load_sheet(
        path,
        header=header,
        decimal=decimal,
        separator=separator,
        worksheet=worksheet,
        transpose=transpose,
    )
    if labels is not None:
        apart = beside(sheet, load_labels(labels))
        column = guess_column(apart, regression) if label is None else find(apart, [label])[0]
        sheet, label = joined(sheet, apart, column), -1
        width = len(sheet.names) - 1  # An index from the end does not count the labels.
        features, exclude = features and _from_start(features, width), _from_start(exclude, width)
    return select(
        sheet,
        label,
        classes,
        features,
        intercept=intercept,
        scaling=scaling,
        regression=regression,
        exclude=exclude,
        one_hot=one_hot,
    )


def _from_start(columns: Columns, width: int) -> Columns:
    if isinstance(columns, str):
        return columns
    return [c + width if isinstance(c, int) and c < 0 else c for c in columns]


def select(
    sheet: Sheet,
    label: str | int | None = None,
    classes: Sequence[object] | None = None,
    features: Columns | None = None,
    *,
    intercept: bool = False,
    scaling: str = "none",
    regression: bool = False,
    exclude: Columns = (),
    one_hot: bool | Columns = False,
) -> Table:
    """Give the sheet's columns their roles."""
    checks.choice("scaling", scaling, SCALINGS)
    notes, excluded = list(sheet.notes), {*find(sheet, exclude)}
    if label is None:
        target = guess_label(sheet, regression, excluded, None if _is_all(classes) else classes)
        notes.append(f"The label is taken from the column {quote(sheet.names[target])}.")
    else:
        (target,) = find(sheet, [label])
    chosen, coded = _features(sheet, target, features, excluded, one_hot)
    notes += chosen.notes
    if not (columns := chosen.columns):
        advice = " To use columns of text, make them one-hot." * (not one_hot)
        told = " ".join(note for note in notes if note.startswith("Left out"))
        raise ValueError(
            f"There is no feature: no column of numbers besides the label.{advice} {told}".strip()
        )

    keep = np.ones(len(sheet.lines), dtype=bool)

    def leave_out(rows: Mask, why: str) -> None:
        if lines := sheet.lines[rows & keep].tolist():
            notes.append(f"Left out {plural(len(lines), 'row')} {why}: {listing(lines)}.")
        keep[rows] = False

    empty: Any = np.isnan(sheet.numbers).take(columns, axis=1)
    for k, column in enumerate(columns):
        if column in coded:
            empty[:, k] = class_numbers(sheet, column, class_counts(sheet, column)) < 0
        elif sheet.text_counts[column]:
            empty[:, k] &= ~sheet.has_text(column)
    kept_classes, y = None, sheet.numbers[:, target]
    if regression:
        leave_out(np.isnan(y) & ~sheet.has_text(target), "with no label")
    else:
        named = [] if classes is None or _is_all(classes) else [*map(class_key, classes)]
        known = class_counts(sheet, target, ~empty.all(axis=1), named)
        every = {*known, *class_counts(sheet, target)}
        leave_out(class_numbers(sheet, target, every) < 0, "with no label")
    leave_out(empty.all(axis=1), "with no values")
    if not regression:
        kept_classes = _classes(sheet, target, known, classes)
        y = np.append(labels_for(len(kept_classes)), np.nan)[
            class_numbers(sheet, target, kept_classes)
        ]
        leave_out(np.isnan(y), "of other classes")
    measured = [j for j in columns if j not in coded]
    _refuse_text(sheet, measured + [target] * regression, keep)
    gaps = [sheet.names[columns[k]] for k in np.flatnonzero(empty.any(axis=0, where=keep[:, None]))]
    leave_out(empty.any(axis=1), f"with a missing value in {listing(gaps, 3)}")
    for sign, name in zip(labels_for(len(kept_classes or ())), kept_classes or (), strict=False):
        if not (y[keep] == sign).any():
            raise ValueError(f"No complete row of the class {quote(name)} is left. {notes[-1]}")
    if not keep.any():
        raise ValueError(f"No complete row is left. {notes[-1]}")

    X, names = _matrix(sheet, columns, coded, keep)
    if coded:
        notes.append(f"Made one-hot: {listing([sheet.names[j] for j in columns if j in coded])}.")
    X = scaled(X, scaling, X)
    if intercept:
        X, names = np.column_stack([X, np.ones(len(X))]), (*names, "intercept")
    X, doubts = np.ascontiguousarray(X), (*sheet.doubts, *id_warnings(sheet, measured))
    return Table(
        X,
        y[keep],
        names,
        sheet.names[target],
        kept_classes,
        sheet.lines[keep],
        (*notes, *doubts),
        doubts,
    )


def _features(
    sheet: Sheet, label: int, features: Columns | None, excluded: set[int], one_hot: bool | Columns
) -> tuple[Features, set[int]]:
    """The features, and those of them that become one-hot."""
    named = set() if isinstance(one_hot, bool) else {*find(sheet, one_hot)}
    if features is None:
        chosen = usable_features(sheet, label, excluded, one_hot is True, named)
    else:
        chosen = Features([j for j in find(sheet, features) if j not in excluded])
        used = {*chosen.columns, label}
        if rest := [name for j, name in enumerate(sheet.names) if j not in used]:
            count = plural(len(rest), "column")
            chosen.notes.append(f"Left out {count} not chosen: {listing(rest)}.")
    if label in (*chosen.columns, *excluded, *named):
        role = "be left out" if label in excluded else "be a feature"
        raise ValueError(f"{quote(sheet.names[label])} is the label; it cannot {role}.")
    coded = {j for j in chosen.columns if j in named or (one_hot is True and sheet.is_text(j))}
    return chosen, coded


def _matrix(
    sheet: Sheet, columns: list[int], coded: set[int], keep: Mask
) -> tuple[Array, tuple[str, ...]]:
    if not coded:
        X = sheet.numbers.take(columns, axis=1)
        return X if keep.all() else X[keep], tuple(sheet.names[j] for j in columns)
    values = {j: [*class_counts(sheet, j)] for j in coded}
    places = {j: class_numbers(sheet, j, values[j])[keep] for j in coded}
    present = {j: np.unique(places[j]) for j in coded}
    check_size(int(keep.sum()), len(columns) + sum(len(found) - 1 for found in present.values()))
    parts, names = [], []
    for j in columns:
        if j in coded:
            parts.append(places[j][:, None] == present[j])
            names += [f"{sheet.names[j]}={shortened(values[j][k], 45)}" for k in present[j]]
        else:
            parts.append(sheet.numbers[keep, j])
            names.append(sheet.names[j])
    return np.column_stack(parts).astype(np.float64), tuple(names)


def _is_all(classes: Sequence[object] | None) -> bool:
    return isinstance(classes, str) and fold(classes) == "all"


def _classes(
    sheet: Sheet, column: int, counts: dict[str, int], classes: Sequence[object] | None
) -> tuple[str, ...]:
    """Their names in order, as the column spells them."""
    where = f"The column {quote(sheet.names[column])}"
    if classes is None or _is_all(classes):
        if len(counts) < 2:
            signs = [cell for cell in set(sheet.spelled(column)) if cell and is_missing(cell)]
            advice = f"If {listing(signs)} is a class, name" if signs else "Choose another label"
            raise ValueError(
                f"{where} needs two classes, but has {listing([*counts]) or 'none'}. "
                f"{advice}{' both classes' * bool(signs)}."
            )
        if len(counts) > (2 if classes is None else MOST_CLASSES):
            rarest = min(counts, key=counts.__getitem__)
            line = sheet.lines[class_numbers(sheet, column, [rarest]).argmax()]
            raise ValueError(
                f"{where} has {len(counts):,} classes: {listing([*counts])}. The rarest, "
                f"{quote(rarest)}, first stands in row {line}. Choose two classes, or "
                + ("all." if len(counts) <= MOST_CLASSES else f"up to {MOST_CLASSES}.")
            )
        return (*counts,)
    if isinstance(classes, str) or not 2 <= len(classes) <= MOST_CLASSES:
        raise ValueError(
            f"classes must name two classes, or up to {MOST_CLASSES}, or be 'all', "
            f"not {classes!r:.200}."
        )
    known, keys = {fold(name): name for name in counts}, [*map(class_key, classes)]
    for key, name in zip(keys, classes, strict=True):
        if key not in known:
            raise ValueError(f"{where} has no class {name!r}. It has {listing([*counts])}.")
    if len(set(keys)) < len(keys):
        raise ValueError("The classes must differ.")
    return tuple(known[key] for key in keys)


def _refuse_text(sheet: Sheet, columns: list[int], keep: Mask) -> None:
    for column in filter(sheet.text_counts.__getitem__, columns):
        for row in np.flatnonzero(sheet.has_text(column) & keep)[:1]:
            cell = sheet.words[sheet.codes[row, column]]
            remedy = "Correct or empty the cell, or leave the column out."
            if sheet.is_text(column):
                remedy = "Make the column one-hot, or leave it out."
            elif looks_numeric(cell) and cell.isascii():
                remedy = "Use one decimal mark throughout, or say which one the file uses."
            raise ValueError(
                f"{sheet.place(row, column)}: {quote(cell)} is not a finite number. {remedy}"
            )
