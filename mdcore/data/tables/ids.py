"""Recognizes a column of numbers that names the rows, and measures nothing."""

import re
from enum import IntEnum

import numpy as np

from mdcore._util.checks import Array
from mdcore.data.tables.sheet import Sheet

_THING = (
    "(sample|specimen|patient|subject|participant|person|individual|respondent|customer|student"
    "|animal|case|record|row|line|item|entry|instance|observation|obs|serial|seq|sequence|accession)"
)
_NUMBER = "(numbers?|num|no|nr|#|code|key|index|idx|names?|ids?)"
_ID_NAME = re.compile(
    rf"(.* )?(ids?|uid|identifier|identification)( .*)?|{_THING}s?( ?{_NUMBER})*"
    r"|unnamed \d+|index level \d+|level 0|index|idx|key|pk|#|no|nr|num|number|s ?no|s n|code|name"
)
_NUMBERED = re.compile(rf".* {_NUMBER}")  # such as a ticket number, but also an atomic number


class Likelihood(IntEnum):
    NONE = 0
    DOUBTFUL = 1
    SURE = 2


def as_id(sheet: Sheet, column: int) -> Likelihood:
    """Ids are whole numbers. Some repeat, as when a patient was measured twice."""
    heading = sheet.heading[column] if column < len(sheet.heading) else ""
    name = _words(heading[:150])
    first = not sheet.number_counts[:column].any() if column < 10 else False
    named = _ID_NAME.fullmatch(name)
    if not (named or first or _NUMBERED.fullmatch(name)):
        return Likelihood.NONE
    values = sheet.numbers[:, column]
    values = values[~np.isnan(values)]
    if len(values) < 2 or (values % 1).any() or values.min() < 0:
        return Likelihood.NONE
    distinct = len(np.unique(values)) / len(values)
    if named:
        if distinct > 0.5:
            return Likelihood.SURE
        return Likelihood.DOUBTFUL if "id" in name.split() or distinct > 0.1 else Likelihood.NONE
    if distinct < 0.9:
        return Likelihood.NONE
    has_header = any(cell for j, cell in enumerate(sheet.heading) if j != sheet.label)
    if first and not heading.strip() and (has_header or _stands_apart(sheet, column, values)):
        return Likelihood.SURE
    return Likelihood.DOUBTFUL if len(values) >= 5 else Likelihood.NONE


def _words(heading: str) -> str:
    """row.names, Row_Names and rowNames all as "row names"."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))).lower()


def _stands_apart(sheet: Sheet, column: int, values: Array) -> bool:
    """With no header, an id counts the rows, or is far larger than every other number."""
    if len(values) >= 5 and values[0] in (0, 1) and (np.diff(values) == 1).all():
        return True
    some = np.nan_to_num(np.abs(sheet.numbers[:: len(values) // 100 + 1]))
    sizes = np.median(some, axis=0)
    return bool(sizes[column] >= max(1e5, 1000 * np.delete(sizes, column).max(initial=0)))
