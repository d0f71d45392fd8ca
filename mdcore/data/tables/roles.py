"""What each column of a sheet is: the label, an id, a feature; and what its classes are."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from mdcore._util.notation import plural
from mdcore.data.tables.cells import Parser
from mdcore.data.tables.ids import Likelihood, as_id
from mdcore.data.tables.sheet import DASHES, Mask, Sheet, fold, is_missing, listing, quote

LABEL_NAMES = ("label", "labels", "class", "target", "y")
_MOST_CATEGORIES = 50  # of a column that is made one-hot without being named
_FEW_CLASSES = 10


def find(sheet: Sheet, wanted: Sequence[str | int]) -> list[int]:
    """Columns by name or by index. One name alone is not taken for its letters."""
    exact = {name: j for j, name in enumerate(sheet.names)}
    loose: dict[str, list[int]] = {}
    for j, known in enumerate(sheet.names):
        loose.setdefault(fold(known).replace(" ", "_"), []).append(j)
    found = []
    for name in [wanted] if isinstance(wanted, str) else wanted:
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
        raise ValueError("A column is named twice.")
    return found


def guess_label(
    sheet: Sheet,
    regression: bool = False,
    excluded: Collection[int] = (),
    classes: Sequence[object] | None = None,
) -> int:
    """A column called label or the like, else the only one that could be a label."""
    columns = [j for j in range(len(sheet.names)) if j not in excluded]
    named = [j for j in columns if fold(sheet.names[j]) in LABEL_NAMES]
    named.sort(key=lambda j: LABEL_NAMES.index(fold(sheet.names[j])))
    if sheet.label in columns and (sheet.label in named or not named):
        return sheet.label
    if named and (regression or not _is_coordinate(sheet, named[0])):
        return named[0]
    wanted = set() if classes is None else {*map(class_key, classes)}
    if named and wanted and wanted <= {*class_counts(sheet, named[0])}:
        return named[0]
    filled = [j for j in columns if sheet.number_counts[j]]
    if regression and filled:
        return next((j for j in filled[::-1] if as_id(sheet, j) < Likelihood.SURE), filled[-1])
    candidates = label_candidates(sheet, excluded, *named[:1])
    # With one of these, the message can say what is wrong with its classes.
    poor = named[:1] or [j for j in columns if sheet.is_text(j) and sheet.variety(j) == 1]
    if len(candidates := candidates or poor) != 1:
        names = [sheet.names[j] for j in candidates] or sheet.names
        advice = "" if candidates else " If the labels are in another file, add that."
        if looks_transposed(sheet):
            advice = " The examples seem to stand in columns: if so, transpose the table."
        raise ValueError(f"Say which column is the label. It could be {listing(names)}.{advice}")
    return candidates[0]


def label_candidates(
    sheet: Sheet, excluded: Collection[int] = (), coordinate: int | None = None
) -> list[int]:
    """Text with few values, and a first or last column with two. Beside a `coordinate`, any."""
    columns = [j for j in range(len(sheet.names)) if j not in excluded]
    few = max(3, len(sheet.lines) / 2, 0 if coordinate is None else sheet.variety(coordinate))
    words = [j for j in columns if sheet.is_text(j) and 1 < len(class_counts(sheet, j)) < few]
    filled = [j for j in columns if sheet.number_counts[j]]
    others = dict.fromkeys(filled[-1:] + filled[:1]) if coordinate is None else filled
    return words + [j for j in others if not sheet.is_text(j) and sheet.variety(j) == 2]


def _is_coordinate(sheet: Sheet, column: int) -> bool:
    """Whether it is a y that measures something, and names no class."""
    count = sheet.variety(column)
    if fold(sheet.names[column]) != "y" or not sheet.is_numeric(column) or count <= 2:
        return False
    return (
        count > min(_FEW_CLASSES, len(sheet.lines) / 2)
        or "x" in map(fold, sheet.names)
        or bool(np.nansum(sheet.numbers[:, column] % 1))
    )


def looks_transposed(sheet: Sheet) -> bool:
    """As a table of genes does: a name for each row, then numbers, and no column of labels."""
    if sheet.transposed or sheet.label is not None or {*map(fold, sheet.names)} & {*LABEL_NAMES}:
        return False
    named = sheet.is_text(0) and 2 * sheet.variety(0) > len(sheet.lines)
    numeric = sum(map(sheet.is_numeric, range(len(sheet.names))))
    return named and numeric >= 2 and not label_candidates(sheet)


@dataclass
class Features:
    columns: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # why others are left out


def usable_features(
    sheet: Sheet,
    label: int,
    excluded: Collection[int] = (),
    one_hot: bool = False,
    wanted: Collection[int] = (),
) -> Features:
    """The columns that are features unless a person names others. Those `wanted` are among them."""
    found, left_out = Features(), dict[str, list[str]]()
    most, few = sheet.number_counts.max(), min(_MOST_CATEGORIES + 1, max(3, len(sheet.lines)))
    for j, name in enumerate(sheet.names):
        if j == label:
            continue
        why = ""
        if j in excluded:
            why = "on request"
        elif j in wanted:
            pass
        elif sheet.is_text(j):
            if not (one_hot and sheet.variety(j) < few):
                why = "of text with too many values for one-hot" if one_hot else "of text"
        elif 2 * sheet.number_counts[j] < max(1, most):
            why = "with half or more of the cells empty"
        elif as_id(sheet, j) == Likelihood.SURE:
            why = "of ids or row numbers"
        if why:
            left_out.setdefault(why, []).append(name)
        else:
            found.columns.append(j)
    for why, names in left_out.items():
        found.notes.append(f"Left out {plural(len(names), 'column')} {why}: {listing(names)}.")
    return found


def id_warnings(sheet: Sheet, features: Iterable[int]) -> list[str]:
    return [
        f"The column {quote(sheet.names[j])} looks like an id, but is used as a feature. If it is "
        "an id, leave it out: it would change the margin."
        for j in islice((j for j in features if as_id(sheet, j)), 3)
    ]


def class_counts(
    sheet: Sheet, column: int, rows: Mask | slice = slice(None), named: Collection[str] = ()
) -> dict[str, int]:
    """The column's classes in their default order, each under its most common spelling.

    A sign for a missing value is a class if its key is `named`. A dash also is beside a plus, or
    beside only one other class.
    """
    spellings: dict[str, Counter[str]] = {}
    for cell, count in Counter(sheet.spelled(column, rows)).items():
        spellings.setdefault(fold(cell), Counter())[" ".join(cell.split())] += count
    order = sorted(key for key in spellings if not is_missing(key))
    if not sheet.text_counts[column]:
        order.sort(key=float)
    if order in (["0", "1"], ["-1", "1"], ["false", "true"]):
        order.reverse()
    signs = {*named, *(DASHES if "+" in order or len(order) == 1 else ())}
    order += sorted(key for key in spellings if key and is_missing(key) and key in signs)
    return {spellings[key].most_common(1)[0][0]: spellings[key].total() for key in order}


def class_numbers(sheet: Sheet, column: int, classes: Collection[str]) -> np.ndarray:
    """Each row's place among the `classes`, or −1."""
    places, cells = {fold(name): k for k, name in enumerate(classes)}, sheet.spelled(column)
    of_cell = {cell: places.get(fold(cell), -1) for cell in set(cells)}
    return np.array([of_cell[cell] for cell in cells])


def class_key(name: object) -> str:
    """A class as a person names it, in the form in which classes are compared."""
    number = Parser().parse([str(name)])[0].item()
    return fold(str(name)) if np.isnan(number) else f"{number + 0:.15g}"
