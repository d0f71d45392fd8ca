"""Colours, dashes and number formats, shared by every figure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike

from mdcore.checks import Array
from mdcore.linear.limits import Norm
from mdcore.scenes.scene import RunSpec

NEUTRAL = "#8a8f9c"
_NO_P = "#96785e"
# Each has a contrast of 3:1 or more on the light and on the dark background.
_COLOURS = {
    1.0: (200, 62, 24),
    1.1: (224, 96, 22),
    1.5: (176, 138, 0),
    2.0: (16, 154, 122),
    3.0: (38, 134, 232),
    6.0: (132, 104, 240),
    10.0: (206, 76, 190),
    math.inf: (226, 62, 118),
}
# In pixels. Even dashes are kept for targets, and dots for guides.
_DASHES = ((), (12, 3, 2, 3), (18, 4), (10, 3, 2, 3, 2, 3), (4, 2), (16, 3, 6, 3))
TARGET_DASH, GUIDE_DASH = (7, 6), (2, 4)
_POWERS = 10.0 ** np.arange(-300, 301)
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Pen:
    label: str
    color: str
    dash: tuple[int, ...] = ()
    mark: str = ""  # written on the line, to say what its colour says


@lru_cache(maxsize=256)
def colour(p: float) -> str:
    """The one colour that this p has everywhere."""
    places = [1 - 1 / anchor for anchor in _COLOURS]
    channels = (np.interp(1 - 1 / p, places, values) for values in np.array([*_COLOURS.values()]).T)
    return "#" + "".join(f"{round(channel):02x}" for channel in channels)


def _mark(run: RunSpec) -> str:
    return f"{run.exponent:g}".replace("inf", "∞") if run.exponent else run.label[0]


def pens(runs: Sequence[RunSpec]) -> list[Pen]:
    """Runs that share a p, and so a colour, differ by their dashes. A run with no p is brown."""
    colours = [colour(run.exponent) if run.exponent else _NO_P for run in runs]
    marks = [_mark(run) if len(set(colours)) > 1 else "" for run in runs]
    return [
        Pen(run.label, colours[k], _DASHES[colours[:k].count(colours[k])], marks[k])
        for k, run in enumerate(runs)
    ]


@lru_cache(maxsize=256)
def power_of_ten(exponent: float) -> str:
    if abs(exponent) >= 1e5:
        return f"10^{exponent:.0e}".replace("e+0", "e").replace("e+", "e")
    return {0: "1", 1: "10"}.get(round(exponent), "10" + f"{exponent:.0f}".translate(_SUPERSCRIPTS))


def norm_name(p: float) -> str:
    return Norm(p).name


@lru_cache(maxsize=4096)
def time_label(log10_step: float) -> str:
    """A step count as people write it: 1,234 or 3.2 × 10¹²."""
    if log10_step <= 7:
        return f"{10**log10_step:,.0f}"
    whole = math.floor(log10_step + 1e-9)
    factor = f"{10 ** (log10_step - whole):.2g}"
    return power_of_ten(whole) if factor == "1" else f"{factor} × {power_of_ten(whole)}"


# It keeps the GIL, since taking that back would cost more than the work.
@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _round(values: Array, digits: int) -> bool:
    """In place. Returns whether all of them are finite."""
    finite = True
    for k in range(len(values)):
        if values[k] != 0 and math.isfinite(values[k]):
            shift = digits - 1 - math.floor(math.log10(abs(values[k])))
            scale = _POWERS[min(max(shift, -300), 300) + 300]
            values[k] = np.rint(values[k] * scale) / scale
        finite &= math.isfinite(values[k])
    return finite


def numbers(values: ArrayLike, digits: int = 6) -> Any:
    """Nested lists for JSON, kept to `digits` significant digits, with None where not finite."""
    array = np.array(values, dtype=np.float64, order="C")
    if _round(array.reshape(-1), digits):
        return array.tolist()
    return np.where(np.isfinite(array), array, np.array(None)).tolist()
