"""What ships with the package: results that we recorded, and apart from them the paper's."""

import csv
from dataclasses import dataclass
from functools import cache

from mdcore._util.paths import ASSETS
from mdcore.deep.results import Result


@dataclass(frozen=True)
class Published:
    """One cell of a table of test accuracy in Sun et al. (2023)."""

    table: int
    dataset: str
    model: str
    method: str
    p: float
    percent: float
    deviation: float | None
    trials: int


@cache
def recorded_results() -> tuple[Result, ...]:
    return tuple(Result.load(path) for path in sorted((ASSETS / "recorded").glob("*.json")))


@cache
def published_accuracies() -> tuple[Published, ...]:
    from pydantic import TypeAdapter

    _credit, *lines = (ASSETS / "published/accuracy.csv").read_text("utf-8").splitlines()
    rows = [{name: text or None for name, text in row.items()} for row in csv.DictReader(lines)]
    return TypeAdapter(tuple[Published, ...]).validate_python(rows)
