"""Turns pydantic's reports into one plain sentence."""

from typing import Any

from pydantic import ValidationError

from mdcore._util.notation import scientific

_NUMBER = "must be a number"
_COMPLAINTS = {
    "greater_than": "must be greater than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "too_long": "must be at most {max_length} in number, not {actual_length}",
    "too_short": "must be at least {min_length} in number",
    "string_too_long": "must have at most {max_length} characters",
    "literal_error": "must be {expected}",
    "finite_number": "must be a finite number",
    "float_type": _NUMBER,
    "float_parsing": _NUMBER,
    "int_type": "must be a whole number",
    "int_parsing": "must be a whole number",
    "int_from_float": "must be a whole number",
    "missing": "must be given",
    "extra_forbidden": "is not a known setting",
}


def _written(value: Any) -> str:
    if not isinstance(value, int | float):
        return str(value)
    return f"{value:,.0f}" if 1e4 <= value < 1e10 else scientific(value, 6)


def explain(error: ValueError, label: str = "") -> str:
    """One sentence from an error. `label` is the name of its control, in place of the field's."""
    cause = error.__cause__ if isinstance(error.__cause__, ValidationError) else error
    if not isinstance(cause, ValidationError) or (cause is not error and not label):
        return str(error)
    first = cause.errors()[0]
    names = [part for part in first["loc"] if isinstance(part, str)]
    name = label or (names[-1][:40] if names else "")
    if name and (complaint := _COMPLAINTS.get(first["type"])):
        limits = {key: _written(value) for key, value in first.get("ctx", {}).items()}
        return f"{name} {complaint.format(**limits)}."
    message = first["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{name}: {message[0].lower()}{message[1:]}." if name else f"{message}."
