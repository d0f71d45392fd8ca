"""The features that a vector of weights leans on, by name and heaviest first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mdcore._util.checks import Array
from mdcore.geometry.lp import unit


@dataclass(frozen=True)
class Ranked:
    rank: int  # from 1
    feature: str
    weight: float
    share: float  # of Σ|w|


def heaviest_first(weights: Array) -> NDArray[np.intp]:
    return np.argsort(-np.abs(weights), kind="stable")


def rank_features(
    weights: ArrayLike, features: Sequence[str], most: int | None = None
) -> list[Ranked]:
    """The features that the weights lean on, heaviest first.

    Args:
        weights: Such as `run.weights` or `max_margin(X, y).direction`.
        features: A name for each, such as `table.features`.
        most: How many to list. None is all.

    Returns:
        Entries with `.rank` (from 1), `.feature`, `.weight` and `.share` (of Σ|w|).

    Examples:
        >>> [(entry.feature, entry.share) for entry in rank_features([1, -3], ["age", "dose"])]
        [('dose', 0.75), ('age', 0.25)]
    """
    w = np.asarray(weights, dtype=np.float64)
    if w.shape != (len(features),):
        raise ValueError(f"There are {len(features)} features for weights of shape {w.shape}.")
    shares, order = unit(np.abs(w), 1), heaviest_first(w)[:most]
    return [Ranked(k, features[j], float(w[j]), float(shares[j])) for k, j in enumerate(order, 1)]


def carrying(shares: Array, part: float = 0.9) -> int:
    """How many features carry that part of the weight."""
    return min(len(shares), int(np.searchsorted(np.cumsum(np.sort(shares)[::-1]), part)) + 1)


def share_text(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 or not share else f"{100 * share:.2g}%"


def tie_text(shares: Array, named: int) -> str:
    """Where more than `named` features are heaviest, no list of that many means anything."""
    equal = np.count_nonzero(shares >= 0.999 * shares.max())
    return f"{equal:,} features share the largest weight" * bool(equal > named)


def weight_names(features: Sequence[str], classes: Sequence[str] | None) -> tuple[str, ...]:
    """Many classes have a weight for each class and feature."""
    return (
        (*(f"{name}: {feature}" for name in classes for feature in features),)
        if classes
        else (*features,)
    )
