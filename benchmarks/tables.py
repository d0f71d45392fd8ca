"""Time and memory to read, solve and run tables as they double, and to refuse one too large."""

import io
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.timing import timed
from mdcore import Potential, descend, max_margin, read_table
from mdcore.data import samplers
from mdcore.data.sheet import MOST_CELLS


def _measure(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the peak in MB of what Python and NumPy allocate in a second go."""
    seconds, _ = timed(work)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return seconds, peak


def _one_size(n: int, d: int) -> dict[str, tuple[float, float]]:
    X, response = samplers.teacher(n, d, d, 0)
    y = np.sign(response)
    file = io.BytesIO(pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(index=False).encode())
    return {
        "pandas.read_csv": _measure(lambda: pd.read_csv(io.BytesIO(file.getvalue()))),
        "read_table": _measure(partial(read_table, file)),
        "max_margin": _measure(partial(max_margin, X, y, 3)),
        "200 steps": _measure(partial(descend, X, y, Potential(3), steps=200)),
    }


def main() -> None:
    descend(np.ones((1000, 1000)), np.ones(1000), Potential(3), steps=1)  # Compile first.
    tall, wide = (
        [(n, 100) for n in (25_000, 50_000, 100_000)],
        [(200, d) for d in (5000, 10_000, 20_000)],
    )
    for n, d in tall + wide:
        figures = (f"{name} {s:.2f} s, {mb:.0f} MB" for name, (s, mb) in _one_size(n, d).items())
        print(f"{n:,} × {d:,}: {'; '.join(figures)}")
    for name, row, rows in (
        ("cells", b"1.5," * 199, MOST_CELLS // 190),
        ("rows", b"1.5,", 2_000_000),
    ):
        file = io.BytesIO((row + b"1\n") * rows)
        print(f"Too many {name}: refused in {timed(partial(_refuse, file))[0]:.2f} s")


def _refuse(file: io.BytesIO) -> None:
    try:
        read_table(file)
    except ValueError as error:
        if "too large" in str(error):
            return
    raise RuntimeError("The table was not refused for its size.")


if __name__ == "__main__":
    main()
