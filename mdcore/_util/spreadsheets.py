"""Rows as the text of a CSV file."""

import csv
import io
from collections.abc import Mapping, Sequence


def as_csv(rows: Sequence[Mapping[str, object]]) -> str:
    """A text that a spreadsheet would run as a formula gets a quote before it."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0] if rows else ())
    for row in rows:
        risky = [
            isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") for cell in row.values()
        ]
        writer.writerow(f"'{c}" if r else c for c, r in zip(row.values(), risky, strict=True))
    return text.getvalue()
