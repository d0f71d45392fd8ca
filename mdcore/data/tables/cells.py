"""Tells the numbers among text cells from the words, and how the numbers are written."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdcore._util.checks import Array
from mdcore.data.tables.sheet import Codes

_GAPS = " \u00a0\u2009\u202f'’"  # These set off thousands, and are never a decimal mark.
_SIGN, _EXPONENT = "[-+−]?", r"([eE][-+]?\d+)?"


def _thousands(separators: str) -> str:
    return rf"[1-9]\d{{0,2}}([{separators}]\d{{3}})+"


_LOOKS_NUMERIC = re.compile(
    rf"\s*{_SIGN}([.,]?\d[\d.,]*{_EXPONENT}|{_thousands(_GAPS)}([.,]\d+)?)\s*"
)
_WITH_MARK = {
    mark: re.compile(rf"{_SIGN}(\d*|{_thousands(group + _GAPS)})[{mark}]\d+{_EXPONENT}")
    for mark, group in (".,", ",.")
}
_MAYBE_THOUSANDS = re.compile(rf"{_SIGN}[1-9]\d{{0,2}}[.,]\d{{3}}")
_LONGEST_NUMBER = 1000


def looks_numeric(cell: str) -> bool:
    return len(cell) < _LONGEST_NUMBER and _LOOKS_NUMERIC.fullmatch(cell) is not None


def mark_of(cell: str) -> str | None:
    """The decimal mark, if the cell is a number with one."""
    return next((mark for mark, form in _WITH_MARK.items() if form.fullmatch(cell)), None)


def may_be_thousands(cell: str) -> bool:
    return _MAYBE_THOUSANDS.fullmatch(cell) is not None


class Parser:
    """Turns cells into a `Sheet`'s numbers and codes, and collects its words.

    1,234.5 and 1 234 are always numbers. A bare 1,234 is a thousand only if `grouped`.
    """

    def __init__(self, mark: str = ".", *, grouped: bool = False, words: Sequence[str] = ("",)):
        self.mark, self._group = mark, "," if mark == "." else "."
        forms = (
            rf"(\d+[{mark}]?\d*|[{mark}]\d+){_EXPONENT}",
            rf"{_thousands(self._group)}([{mark}]\d+){'?' * grouped}",
            rf"{_thousands(_GAPS)}([{mark}]\d+)?",
        )
        self._number = f"^{_SIGN}({'|'.join(forms)})$"
        self._codes = {word: code for code, word in enumerate(words)}

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self._codes)

    def parse(self, cells: Iterable[str]) -> tuple[Array, Codes]:
        """A text that many cells share is copied only once."""
        distinct: dict[str, int] = {}
        places = np.fromiter((distinct.setdefault(cell, len(distinct)) for cell in cells), np.intp)
        numbers, codes = self._parse(pa.array([*distinct], pa.large_string()))
        return numbers[places], codes[places]

    def parse_arrow(self, cells: Any) -> tuple[Array, Codes]:
        """The same for an Arrow array, whose values are read as they would be written."""
        coded = pc.dictionary_encode(cells)
        values = coded.dictionary.cast(pa.large_string()).fill_null("")
        numbers, codes = self._parse(pa.concat_arrays([values, pa.array([""], values.type)]))
        places = coded.indices.cast(pa.int64()).fill_null(len(values)).to_numpy()
        return numbers[places], codes[places]

    def _parse(self, cells: Any) -> tuple[Array, Codes]:
        trimmed = pc.utf8_trim_whitespace(cells)
        digits = pc.if_else(pc.match_substring_regex(trimmed, self._number), trimmed, "nan")
        digits = pc.replace_substring_regex(digits, f"[{self._group}{_GAPS}]", "")
        for old, new in ((",", "."), ("−", "-")):
            digits = pc.replace_substring(digits, old, new)
        numbers = pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False, writable=True)
        other, codes = np.flatnonzero(~np.isfinite(numbers)), np.zeros(len(numbers), np.int32)
        words, known = trimmed.take(other).to_pylist(), self._codes
        numbers[other], codes[other] = np.nan, [known.setdefault(w, len(known)) for w in words]
        return numbers, codes
