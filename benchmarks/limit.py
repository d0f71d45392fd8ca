"""A seeded sweep of separable scenes: how near their targets they end, and what that costs."""

import math
import sys
from collections import defaultdict
from functools import partial

import numpy as np

from benchmarks.timing import timed
from mdcore import Potential, descend, fast_forward, max_margin
from mdcore._util.checks import Array
from mdcore.data import samplers
from mdcore.geometry.lp import degrees_between, norm

SCENES = 1000
KINDS = ("drawn", "drawn", "drawn, with an intercept", "sparse 15 × 100", "Gaussian 40 × 100")
_EASY = 0.1  # the ℓ2 margin, as a share of the longest row


def scene(seed: int) -> tuple[Array, Array, Potential, Array]:
    """The points, a potential and a start."""
    chance, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    p = float(chance.choice([1.1, 1.2, 1.5, 2, 3, 6, 10]))
    psi = Potential(p, p if chance.random() < 0.5 else 2)
    if kind.startswith("sparse"):
        return *samplers.sparse_rows(15, 100, 10, seed), psi, samplers.start(100, 0.1, seed)
    if kind.startswith("Gaussian"):
        X, y = samplers.teacher(40, 100, 3, seed)
        return X, np.sign(y), psi, samplers.start(100, 0.1, seed)
    X = chance.uniform(-3, 3, (chance.integers(1, 21), 2)).round(2)
    X = np.column_stack([X, np.ones(len(X))]) if "intercept" in kind else X
    normal, w0 = chance.normal(size=(2, X.shape[1]))
    return X, np.sign(X @ normal), psi, w0


def main(scenes: int = SCENES) -> None:
    rows, separated = defaultdict(list), []
    fast_forward(descend([[1.0]], [1], Potential(3), steps=10), math.inf)
    for seed in range(scenes):
        X, y, psi, w0 = scene(seed)
        if max_margin(X, y, 2).margin > _EASY * norm(X, 2).max():
            separated.append(descend(X, y, psi, "nmd", steps=10**4, w0=w0).trace.worst[-1] > 0)
        run = descend(X, y, psi, steps=10**4, w0=w0)
        usual, _ = timed(partial(fast_forward, run, 100))
        whole, far = timed(partial(fast_forward, run, math.inf))
        off = float(degrees_between(far.weights, max_margin(X, y, psi.p).direction))
        rows[KINDS[seed % len(KINDS)]].append(
            (off, usual, whole - usual, far.jumps_from < math.inf)
        )
        if off > 0.5 or far.status != "finished":
            print(f"  seed {seed}, {psi}: {off:.2f}° off, {far.status}. {far.cause}")
    for kind, found in rows.items():
        angles, before, added, jumps = np.array(found).T
        print(
            f"{kind}: {np.sum(angles <= 0.5)} of {len(found)} within 0.5° (median "
            f"{np.median(angles):.3f}°, worst {angles.max():.2f}°); {jumps.sum():.0f} by the "
            f"small-step flow; adds a median {1e3 * np.median(added):.1f} ms, at most "
            f"{1e3 * added.max():.0f} ms, to the {1e3 * np.median(before):.1f} ms up to 10¹⁰⁰"
        )
    print(f"N-MD separates {sum(separated)} of the {len(separated)} easy scenes in 10⁴ steps.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
