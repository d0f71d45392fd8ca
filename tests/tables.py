"""A small table, and ways to hand it to the reader."""

import io

import numpy as np
import pandas as pd

from mdcore import read_table

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "height": RANDOM.normal(5, 2, 12).round(2),
        "weight": RANDOM.normal(0, 900, 12).round(1),
        "count": RANDOM.integers(0, 9, 12),
        "kind": ["cat", "dog", "dog"] * 4,
    }
)
X, Y = FRAME.iloc[:, :3].to_numpy(), np.where(FRAME.kind == "cat", 1, -1)
CLEAN = FRAME.to_csv(index=False)
HEAD, BODY = CLEAN.split("\n", 1)


def as_file(content, name="table.csv"):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = name
    return file


def read(content, name="table.csv", **options):
    return read_table(as_file(content, name), **options)


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def assert_clean(table):
    np.testing.assert_array_equal(table.X, X)
    np.testing.assert_array_equal(table.y, Y)
