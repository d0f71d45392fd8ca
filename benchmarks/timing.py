"""Timing on a machine that may be doing other things."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The shortest of several times, in seconds, and the result."""
    times = []
    for _ in range(repeats):
        begun = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - begun)
    return min(times), result


def in_turns(*works: Callable[[], object], repeats: int = 7) -> list[float]:
    """The shortest time of each, with pauses in which each side's threads stop spinning."""
    times = np.empty((repeats, len(works)))
    for turn, k in np.ndindex(times.shape):
        time.sleep(0.2)
        times[turn, k] = timed(works[k])[0]
    return times.min(axis=0).tolist()
